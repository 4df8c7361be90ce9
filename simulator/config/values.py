"""The value of each kind of setting, from how it was written."""

import os
import re
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from simulator.config.keys import RANGE_KEYS, keys_of, word
from simulator.config.model import MAX_VARIANTS, Wanted
from simulator.errors import BadInputError, unknown
from simulator.files import path_from
from simulator.game.deck_files import read_deck
from simulator.game.decks import deck_text, entered_twice, is_deck_file
from simulator.game.house_rules import listed_rules
from simulator.game.rules import Rules
from simulator.specs import RuleSpec
from simulator.typed_values import FLAG_WORDS, as_toml, parse_value, plain, whole_number

_DEFAULTS = Rules().settings()
_LISTS = {"rules.handicap": "[[0, 0], [2, 0]]", "rules.turn_order": "[[0, 1], [0, 1, 1, 0]]"}


def single_value(key: str, value: Any) -> Any:
    """A setting at the top of the config, `bots` excepted."""
    if key in ("games", "seed", "repeats"):
        return whole_number(key, value)
    if key == "learn" and str(value).strip().lower() in FLAG_WORDS:
        return FLAG_WORDS[str(value).strip().lower()]
    if key == "move_seconds":
        return plain(key, _unquoted(value))
    return word(value).replace("_", "-") if isinstance(value, str) else plain(key, value)


class Origin(NamedTuple):
    """Where settings come from."""

    folder: Path  # that of their paths
    deck_remarks: dict[str, list[str]]  # filled in, by deck, with what only its spelling shows


def change_value(key: str, value: Any, origin: Origin) -> Any:
    """The value of a change to a rule, a deck's face, or a parameter."""
    if not key.startswith("rules."):
        return plain(key, value)
    rule = key.removeprefix("rules.")
    if rule == "deck":
        return _deck(value, origin)
    if rule == "house_rules":
        return [_house_rule(each, origin.folder) for each in listed_rules(_unquoted_list(value))]
    if rule == "turn_order" and isinstance(value := _unquoted_list(value), list):
        return [_whole(key, seat) for seat in value]
    default, value = _DEFAULTS.get(rule), "none" if value is None else value
    if isinstance(default, bool):
        return FLAG_WORDS.get(str(value).strip().lower(), plain(key, value))
    if isinstance(default, str) or (isinstance(value, str) and word(value) == "none"):
        return word(value).replace("_", "-") if isinstance(value, str) else plain(key, value)
    value = _unquoted(value)
    return [_whole(key, item) for item in value] if isinstance(value, list) else _whole(key, value)


def axis_values(key: str, written: Any, origin: Origin) -> list[Any]:
    """The distinct values of an axis, given as a list or as a range."""
    values = _range(key, written) if isinstance(written, dict) else written
    if not isinstance(values, list) or not values:
        raise BadInputError(
            f"sweep: {key} needs a list of values or {{ from = 0, to = 4 }}, not {as_toml(written)}"
        )
    if key in _LISTS and all(type(value) is int for value in values):
        raise BadInputError(f"sweep: {key} needs a list of lists, such as {_LISTS[key]}")
    read = (_step(keys_of(key), value, origin) for value in values)
    return list({as_toml(value): value for value in read}.values())


def target_value(metric: str, written: Any) -> Wanted:
    key = f"target.{metric}"
    if isinstance(written, str) and word(written) in ("max", "min"):
        return "max" if word(written) == "max" else "min"
    value = plain(
        key, list(map(_unquoted, written)) if type(written) is list else _unquoted(written)
    )
    numbers = value if isinstance(value, list) else [value, value]
    if len(numbers) != 2 or any(type(number) not in (int, float) for number in numbers):
        raise BadInputError(
            f'{key} must be a number or [low, high], or "max" or "min", not {as_toml(written)}'
        )
    low, high = map(float, numbers)
    if low > high:
        raise BadInputError(f"{key} must be [low, high]; did you mean {as_toml(numbers[::-1])}?")
    return (low, high) if isinstance(value, list) else low


def _step(keys: list[str], written: Any, origin: Origin) -> Any:
    """One value of an axis: with keys that move together, a list of one value for each."""
    if len(keys) == 1:
        return change_value(keys[0], written, origin)
    if not isinstance(written, list) or len(written) != len(keys):
        raise BadInputError(
            f"sweep: {', '.join(keys)} move together, so each step needs a list of "
            f"{len(keys)} values, not {as_toml(written)}"
        )
    return [change_value(key, value, origin) for key, value in zip(keys, written, strict=True)]


def _deck(written: Any, origin: Origin) -> str:
    remarks: list[str] = []
    if is_deck_file(written):
        written, remarks = read_deck(Path(path_from(origin.folder, os.fspath(written).strip())))
    elif isinstance(written, dict):
        written = {face: _whole(face, copies) for face, copies in written.items()}
    deck = deck_text(written)
    if remarks := remarks or (entered_twice(written) if isinstance(written, dict) else []):
        origin.deck_remarks[deck] = remarks
    return deck


def _house_rule(written: str, folder: Path) -> str:
    """With a path that no longer depends on the working folder. Its file is read later."""
    if re.fullmatch(r"[^/]+@[0-9a-f]{12}", (spec := RuleSpec.parse(written)).target):
        raise BadInputError(f"{spec.target} is how a run names a house rule; give its file's path")
    return str(spec.relative_to(folder))


def _unquoted_list(value: Any) -> Any:
    return parse_value(value) if isinstance(value, str) and value.startswith("[") else value


def _range(key: str, written: dict[str, Any]) -> list[Any]:
    given = {word(name): _unquoted(number) for name, number in written.items()}
    for name, number in given.items():
        if name not in RANGE_KEYS:
            raise BadInputError(f"sweep: {key}: {unknown('key', name, RANGE_KEYS)}")
        if type(number) not in (int, Decimal) or not abs(float(Decimal(number))) < 10**15:
            raise BadInputError(f"sweep: {key}: {name} must be a number, not {as_toml(number)}")
    if "from" not in given or "to" not in given:
        raise BadInputError(f"sweep: {key}: a range needs both from and to")
    first, last = given["from"], given["to"]
    step = given.get("step", 1 if first <= last else -1)
    if not float(step) or (last - first) * step < 0:
        raise BadInputError(f"sweep: {key}: steps of {step} never get from {first} to {last}")
    steps = Decimal(last - first) / step
    if steps >= MAX_VARIANTS:
        raise BadInputError(
            f"sweep: {key} has {steps + 1:,.0f} values; the most variants is {MAX_VARIANTS:,}"
        )
    values = [first + step * count for count in range(int(steps) + 1)]
    if values[-1] != last:
        raise BadInputError(
            f"sweep: {key}: steps of {step} from {first} miss {last}; "
            f"end at {values[-1]} or {values[-1] + step}"
        )
    return values


def _unquoted(value: Any) -> Any:
    return parse_value(value) if isinstance(value, str) else value


def _whole(key: str, value: Any) -> Any:
    """4.0 and "4" as 4. Anything else is left for the rules to refuse, with its range."""
    value = plain(key, _unquoted(value))
    if isinstance(value, str) and re.fullmatch(r"[+-]?\d{1,9}", value):  # TOML has no 04
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
