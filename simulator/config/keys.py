"""A config as a flat list of settings, each under the one spelling of its key.

`[rules]` with `Players = 3`, `rules.players = 3` and `"rules.players" = 3` all give the setting
`("rules", "players")`, so the file, `--set` and the options can override each other by key.
"""

import re
from collections.abc import Iterator
from typing import Any

from simulator.errors import BadInputError, nearest, unknown
from simulator.game.faces import FACE_NUMBER
from simulator.game.rules import RULE_NAMES

Key = tuple[str, ...]

SINGLE_VALUES = ("games", "seed", "bots", "schedule", "repeats", "record", "move_seconds", "learn")
TABLES = ("rules", "sweep", "variants", "metrics", "target")
RANGE_KEYS = ("from", "to", "step")

#: A bot's name may hold a comma, so one parts two keys only where it cannot be in such a name.
_BETWEEN_KEYS = re.compile(r"""\s*,\s*(?=(?:rules|bots|house_rules)\s*\.)""", re.IGNORECASE)


def split_key(written: str) -> Key:
    """The parts of a dotted key. A part in quotes may hold dots."""
    parts = re.findall(r"""\s*("[^"]*"|'[^']*'|[^.]*?)\s*(?:\.|$)""", written.strip())[:-1]
    return tuple(part[1:-1] if part[:1] in "\"'" else part for part in parts) or ("",)


def settings_in(written: Key, value: Any) -> Iterator[tuple[Key, Any]]:
    """Every setting that `written = value` makes. BadInputError for a key that is none."""
    if not isinstance(value, dict) or _takes_table(written, value):
        yield _spelt(written), value
        return
    if not value and written and word(written[0]) not in TABLES:
        _spelt(written)  # an empty table may be misspelt too
    for key, inner in value.items():
        is_name = [word(part) for part in written] == ["variants"]
        names_only = is_name and not re.search(
            r"\.(rules|bots|house_rules)(\.|$)", key, re.IGNORECASE
        )
        if is_name and inner == {}:
            raise BadInputError(f"variant {key!r} changes nothing; give it a rule, or remove it")
        yield from settings_in((*written, *((key,) if names_only else split_key(key))), inner)


def keys_of(axis: str) -> list[str]:
    """The keys that an axis moves together: usually just one."""
    return _BETWEEN_KEYS.split(axis)


def word(written: str) -> str:
    return re.sub(r"[\s-]+", "_", written.strip().lower())


def _takes_table(written: Key, value: dict[str, Any]) -> bool:
    """Whether this table is one value: a whole deck, or a range."""
    words = [word(part) for part in written]
    if words[:1] == ["sweep"]:
        return len(words) > 2 and (not value or any(word(key) in RANGE_KEYS for key in value))
    return words[-2:] == ["rules", "deck"]


def _spelt(written: Key) -> Key:
    first, rest = word(written[0]), written[1:]
    if first in SINGLE_VALUES and not rest:
        return (first,)
    if first in TABLES and len(rest) < 1 + (first == "variants"):
        raise BadInputError(f"{'.'.join(written)} must be a table, as in [{'.'.join(written)}]")
    if first in ("rules", "bots") or (first == "house_rules" and rest):
        return _change(written)
    if first == "sweep" and len(keys := keys_of(".".join(rest))) > 1:
        return (first, ", ".join(".".join(_change(split_key(key))) for key in keys))
    if first == "sweep":
        is_end = len(rest) > 2 and word(rest[-1]) in RANGE_KEYS and word(rest[0]) == "rules"
        is_end = is_end and word(rest[1]) != "house_rules"  # its parameter may be called `step`
        return (first, *_change(rest[:-1]), word(rest[-1])) if is_end else (first, *_change(rest))
    if first == "variants":
        return (first, rest[0], *_change(rest[1:]))
    if first == "target":  # a metric's key may be a bot's name, which stays as typed
        _refuse_if_misplaced(rest)
        return (first, ".".join([word(rest[0]), *rest[1:]]))
    if first == "metrics" and len(rest) <= 2:
        _refuse_if_misplaced(rest)
        return (first, *map(word, rest))
    if first == "metrics":
        raise BadInputError(f"{'.'.join(written)}: a metric's name cannot hold a dot")
    raise _unknown_key(written, (*SINGLE_VALUES, *TABLES))


def _change(written: Key) -> Key:
    """`rules.RULE`, `rules.deck.FACE`, `house_rules.NAME.PARAMETER` or `bots.NAME.PARAMETER`."""
    match [word(part) for part in written]:
        case ["rules", rule] if rule in RULE_NAMES:
            return ("rules", rule)
        case ["rules", "deck", _]:
            if (face := "".join(written[2].split()).upper()) not in FACE_NUMBER:
                _refuse_if_misplaced(written[2:])
                raise BadInputError(f"{written[2]!r} is not a face: four of D, M and W, as in DDMW")
            return ("rules", "deck", face)
        case ["rules", "house_rules", _, *_]:
            return _change(written[1:])
        case ["house_rules", _, _, *_]:
            return ("house_rules", ".".join(written[1:-1]), written[-1])
        case ["house_rules", _]:
            raise BadInputError(
                f"{'.'.join(written)} needs a parameter, as in house_rules.calm_finish.turns"
            )
        case ["rules", _, *_]:
            _refuse_if_misplaced(written[1:])
            raise unknown("rule", ".".join(written[1:]), RULE_NAMES)
        case ["bots", _, _, *_]:
            return ("bots", ".".join(written[1:-1]), written[-1])
        case ["bots", _]:
            raise BadInputError(f"{'.'.join(written)} needs a parameter, as in bots.thrifty.price")
    _refuse_if_misplaced(written)
    raise _unknown_key(written, ("rules", "bots"))


def _refuse_if_misplaced(written: Key) -> None:
    if len(written) == 1 and word(written[0]) in SINGLE_VALUES:
        raise BadInputError(
            f"{written[0]} holds for the whole run: put it at the top, above the first [table]"
        )


def _unknown_key(written: Key, firsts: tuple[str, ...]) -> BadInputError:
    if not (first := nearest(word(written[0]), [*firsts, *RULE_NAMES])):
        return BadInputError(f"unknown key {'.'.join(written)!r}; choose from {', '.join(firsts)}")
    meant = ".".join([*(["rules"] if first in RULE_NAMES else []), first, *written[1:]])
    return BadInputError(f"unknown key {'.'.join(written)!r}; did you mean {meant!r}?")
