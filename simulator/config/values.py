"""Converts the value of each kind of setting from how it was written to how `Config` holds it.

Only types are checked here. `Config` and `Rules` check ranges and choices, and a parameter is
checked once its bot or its house rule is known.
"""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from simulator.config.keys import (
    RANGE_KEYS,
    RULE_PREFIX,
    SWITCH_PREFIX,
    axis_keys,
    normalise_word,
    switch_key,
)
from simulator.config.model import MAX_VARIANTS, TargetValue
from simulator.errors import BadInputError, unknown
from simulator.game.deck_files import read_deck
from simulator.game.decks import add_up, deck_text, duplicate_remarks, is_deck_file
from simulator.game.house_rules import as_rule_list, has_digest
from simulator.game.rules import Rules
from simulator.specs import RuleSpec, Spec
from simulator.typed_values import as_toml, check_value, json_value, parse_count


def read_top_value(key: str, written: Any) -> Any:
    """Read a setting at the top of the config, other than `bots`."""
    if key in ("games", "seed", "repeats", "fits", "first_fit"):
        return parse_count(key, written)
    value = json_value(key, written)
    if key in ("title", "note"):
        return value.strip() if isinstance(value, str) else as_toml(value)  # such as a year
    if key == "require":
        return [value] if isinstance(value, str) else value
    if key == "move_seconds":
        return check_value(key, value, "number")
    if key == "learn":
        with suppress(BadInputError):  # it may also be "auto"
            return check_value(key, value, "flag")
    return _normalise_choice(value)


def read_target(metric: str, written: Any) -> TargetValue:
    key = f"target.{metric}"
    value = json_value(key, written)
    if (direction := _normalise_choice(value)) in ("max", "min"):
        return "max" if direction == "max" else "min"
    is_range = isinstance(value, list)
    ends = value if is_range else [value, value]
    try:
        low, high = (check_value(key, end, "number") for end in ends)
    except ValueError:  # which a list of another length raises too
        raise BadInputError(
            f'{key} must be a number or [low, high], or "max" or "min", not {as_toml(written)}'
        ) from None
    if low > high:
        raise BadInputError(f"{key} must be [low, high]; did you mean {as_toml([high, low])}?")
    return (float(low), float(high)) if is_range else float(low)


class ChangeReader(NamedTuple):
    """Reads the values of changes from one source."""

    folder: Path  # that paths are relative to
    deck_remarks: dict[str, list[str]]  # filled in, by deck, as decks are read
    as_stored: Callable[[Spec], Spec]  # see `load_config`

    def read(self, key: str, written: Any) -> Any:
        """Read the value of a rule, one member of it, or a parameter."""
        if key == "rules.deck":
            return self._read_deck(written)
        if key == "rules.house_rules":
            return [self._read_house_rule(rule) for rule in as_rule_list(written)]
        if key.startswith(SWITCH_PREFIX):
            return self._read_switch(key, written)
        if key.startswith(RULE_PREFIX):
            return _read_rule(key, written)
        return json_value(key, written)

    def read_axis(self, axis: str, written: Any) -> list[Any]:
        """Read the distinct steps of an axis, which is given as a list or as a range."""
        steps = _expand_range(axis, written) if isinstance(written, dict) else written
        if not isinstance(steps, list) or not steps:
            raise BadInputError(
                f"sweep: {axis} needs a list of values or {{ from = 0, to = 4 }}, "
                f"not {as_toml(written)}"
            )
        keys = axis_keys(axis)
        values = (self._read_step(keys, step) for step in steps)
        return list({as_toml(value): value for value in values}.values())

    def _read_step(self, keys: list[str], written: Any) -> Any:
        if len(keys) == 1:
            return self.read(keys[0], written)
        if not isinstance(written, list) or len(written) != len(keys):
            raise BadInputError(
                f"sweep: {', '.join(keys)} move together, so each step needs a list of "
                f"{len(keys)} values, not {as_toml(written)}"
            )
        return [self.read(key, value) for key, value in zip(keys, written, strict=True)]

    def _read_deck(self, written: Any) -> str:
        if is_deck_file(written):
            entries = read_deck(self.folder, written)
        elif isinstance(written, dict):
            entries = [(face, _read_rule(f"rules.deck.{face}", n)) for face, n in written.items()]
        else:
            return deck_text(written)
        deck = deck_text(add_up(entries))
        if remarks := duplicate_remarks(entries):
            self.deck_remarks[deck] = remarks
        return deck

    def _read_switch(self, key: str, written: Any) -> bool | str:
        """Read whether a house rule is on. The path of its file stands for true."""
        if not (isinstance(written, str) and (spec := RuleSpec.parse(written)).is_path):
            return bool(check_value(key, json_value(key, written), "flag"))
        if spec.parameters or switch_key(written) != key:
            raise BadInputError(
                f"{key} must be true, false or the path of {key.removeprefix(SWITCH_PREFIX)}.py, "
                f"not {as_toml(written)}"
            )
        return self._read_house_rule(written)

    def _read_house_rule(self, written: str) -> str:
        """Make a rule's path absolute. Its file is read when the variants are expanded."""
        spec = RuleSpec.parse(written)
        if has_digest(spec.target):
            raise BadInputError(
                f"{spec.target} is how a run names a house rule; give its file's path"
            )
        return str(self.as_stored(spec.relative_to(self.folder)))


def _read_rule(key: str, written: Any) -> Any:
    """Read a rule's value by the type of its default. A face's copies are an integer."""
    rule = key.removeprefix(RULE_PREFIX)
    default = 0 if rule.startswith("deck.") else getattr(Rules, rule)
    value = "none" if written is None else json_value(key, written)
    if isinstance(default, bool):
        return check_value(key, value, "flag")
    if isinstance(value, list) and rule in ("smarties", "handicap", "turn_order"):
        return [check_value(f"each number in {key}", item, "integer") for item in value]
    if isinstance(default, int):
        return check_value(key, value, "integer")
    return _normalise_choice(value)


def _normalise_choice(value: Any) -> Any:
    """Turn " Self Play " into "self-play". Anything but text is left to be refused later."""
    return normalise_word(value).replace("_", "-") if isinstance(value, str) else value


def _expand_range(axis: str, written: dict[str, Any]) -> list[Any]:
    """List the values of `{ from, to, step }`. Fractions are Decimals, so no rounding creeps in."""
    given: dict[str, Any] = {}
    for key, value in written.items():
        if (name := normalise_word(key)) not in RANGE_KEYS:
            raise BadInputError(f"sweep: {axis}: {unknown('key', name, RANGE_KEYS)}")
        where = f"sweep: {axis}: {name}"
        number = check_value(where, json_value(where, value), "number")
        given[name] = number if isinstance(number, int) else Decimal(repr(number))
    if "from" not in given or "to" not in given:
        raise BadInputError(f"sweep: {axis}: a range needs both from and to")
    first, last = given["from"], given["to"]
    step = given.get("step", 1 if first <= last else -1)
    if step == 0 or (last - first) * step < 0:
        raise BadInputError(f"sweep: {axis}: steps of {step} never get from {first} to {last}")
    steps = Decimal(last - first) / step
    if steps >= MAX_VARIANTS:
        raise BadInputError(f"sweep: {axis} is too long; the most variants is {MAX_VARIANTS:,}")
    values = [first + step * count for count in range(int(steps) + 1)]
    if values[-1] != last:
        raise BadInputError(
            f"sweep: {axis}: steps of {step} from {first} miss {last}; "
            f"end at {values[-1]} or {values[-1] + step}"
        )
    return values
