"""Flattens a config's tables into settings, and gives each key its standard form.

`[rules]` with `Players = 3`, `rules.players = 3` and `"rules.players" = 3` all give the key
`("rules", "players")`. So the file, `--set` and the options can override each other key by key.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from simulator.errors import BadInputError, closest_name, unknown
from simulator.game.faces import parse_face
from simulator.game.rules import RULE_NAMES
from simulator.specs import RuleSpec

Key = tuple[str, ...]
Setting = tuple[Key, Any]

RULE_PREFIX = "rules."
BOT_PREFIX = "bots."
HOUSE_RULE_PREFIX = "house_rules."
#: These keys change one member of a setting: the copies of a face, or whether a house rule is on.
FACE_PREFIX, SWITCH_PREFIX = "rules.deck.", "rules.house_rules."
RANGE_KEYS = ("from", "to", "step")

_TOP_KEYS = (
    "title",
    "note",
    "games",
    "seed",
    "bots",
    "schedule",
    "repeats",
    "record",
    "move_seconds",
    "learn",
    "fits",
    "first_fit",
    "require",
)
_TABLES = ("rules", "sweep", "variants", "metrics", "target")

_CHANGE = "(?:rules|bots|house_rules)"
#: A bot's name may hold a comma, so a comma separates keys only where a new key begins.
_AXIS_SEPARATOR = re.compile(rf"\s*,\s*(?={_CHANGE}\s*\.)", re.IGNORECASE)
#: Under [variants], "v1.5" is a name, but "few.rules.smarties" is a name and then a change.
_CHANGE_AFTER_NAME = re.compile(rf"\.{_CHANGE}(\.|$)", re.IGNORECASE)
_KEY_PART = re.compile(r"""\s*("[^"]*"|'[^']*'|[^.]*?)\s*(?:\.|$)""")


def flatten(written: Key, value: Any) -> Iterator[Setting]:
    """Yield every setting that `written = value` makes. An unknown key is a BadInputError."""
    words = [normalise_word(part) for part in written]
    if len(words) > 3 and words[0] == "sweep" and _is_range_part(written[-1], value):
        # One part of a range, as in `"rules.smarties.to" = 4`. `read_tables` joins the parts.
        yield _normalise_key(written[:-1]), {written[-1]: value}
        return
    if not isinstance(value, dict) or _is_one_value(words, value):
        yield _normalise_key(written), value
        return
    if not value and words and words[0] not in _TABLES:
        _normalise_key(written)  # an empty table sets nothing, but may still be misspelt
    holds_variants = words == ["variants"]
    for key, inner in value.items():
        if holds_variants and inner == {}:
            raise BadInputError(f"variant {key!r} changes nothing; give it a rule, or remove it")
        is_name = holds_variants and not _CHANGE_AFTER_NAME.search(key)
        yield from flatten(written + ((key,) if is_name else split_key(key)), inner)


def split_key(written: str) -> Key:
    """Split a dotted key into its parts. A part in quotes may hold dots."""
    parts = _KEY_PART.findall(written.strip())[:-1]  # the last match is the empty end
    return tuple(part[1:-1] if part.startswith(('"', "'")) else part for part in parts) or ("",)


def axis_keys(axis: str) -> list[str]:
    """Return the keys that an axis of a sweep changes together. Most axes have one."""
    return _AXIS_SEPARATOR.split(axis)


def split_parameter_key(key: str) -> tuple[str, str]:
    """Return NAME and PARAMETER of `bots.NAME.PARAMETER` or `house_rules.NAME.PARAMETER`."""
    name, _, parameter = key.partition(".")[2].rpartition(".")
    return name, parameter


def switch_key(rule: str) -> str:
    """Return the key that turns a house rule on or off, given the rule as a config lists it."""
    return SWITCH_PREFIX + normalise_word(Path(RuleSpec.parse(rule).target).stem)


def normalise_word(written: str) -> str:
    """Return a word in lower case, with `_` for spaces and dashes."""
    return re.sub(r"[\s-]+", "_", written.strip().lower())


def _is_one_value(words: list[str], table: dict[str, Any]) -> bool:
    """Return whether a table is the value of one setting: a range, or a whole deck."""
    if words[:1] == ["sweep"]:
        is_range = not table or any(_is_range_part(*pair) for pair in table.items())
        return len(words) > 2 and is_range
    return words[-2:] == ["rules", "deck"]


def _is_range_part(key: str, value: object) -> bool:
    """Tell a range's `from`, `to` or `step` from the axis of a parameter that has such a name."""
    return normalise_word(key) in RANGE_KEYS and not isinstance(value, list | dict)


def _normalise_key(written: Key) -> Key:
    """Return a setting's key in its standard form. Users' own names stay as typed."""
    dotted = ".".join(written)
    match words := [normalise_word(part) for part in written]:
        case [key] if key in _TOP_KEYS:
            return (key,)
        case ["rules" | "sweep" | "variants" | "metrics" | "target"] | ["variants", _]:
            raise BadInputError(f"{dotted} must be a table, as in [{dotted}]")
        case ["rules" | "sweep" | "metrics" | "target", key] | ["variants", _, key] if (
            key in _TOP_KEYS
        ):
            raise BadInputError(
                f"{written[-1]} holds for the whole run: put it at the top, above the first [table]"
            )
        case ["rules" | "bots" | "house_rules", _, *_]:
            return _normalise_change(written)
        case ["sweep", *_]:
            keys = axis_keys(".".join(written[1:]))
            changes = [written[1:]] if len(keys) == 1 else map(split_key, keys)
            return ("sweep", ", ".join(".".join(_normalise_change(key)) for key in changes))
        case ["variants", *_]:
            return ("variants", written[1], ".".join(_normalise_change(written[2:])))
        case ["target", metric, *_]:
            return ("target", ".".join([metric, *written[2:]]))
        case ["metrics", *_]:
            return tuple(words)
    raise _unknown_key(written, (*_TOP_KEYS, *_TABLES))


def _normalise_change(written: Key) -> Key:
    """Return the standard form of a key that sets a rule, one member of it, or a parameter."""
    match [normalise_word(part) for part in written]:
        case ["rules", rule] if rule in RULE_NAMES:
            return ("rules", rule)
        case ["rules", "deck", _]:
            return ("rules", "deck", parse_face(written[2]))
        case ["rules", "house_rules", name]:
            return ("rules", "house_rules", name)
        case ["rules", _, *_]:
            raise unknown("rule", ".".join(written[1:]), RULE_NAMES)
        case ["bots" | "house_rules" as owner, _, _, *_]:
            return (owner, ".".join(written[1:-1]), written[-1])
        case ["bots" | "house_rules" as owner, _]:
            switch = f"; {SWITCH_PREFIX}NAME turns a rule on or off" * (owner == "house_rules")
            raise BadInputError(
                f"{'.'.join(written)} needs a parameter, as in {owner}.NAME.PARAMETER{switch}"
            )
    raise _unknown_key(written, ("rules", "bots", "house_rules"))


def _unknown_key(written: Key, choices: tuple[str, ...]) -> BadInputError:
    """Return the error for a key whose first part is not among `choices`."""
    dotted = ".".join(written)
    if not (closest := closest_name(normalise_word(written[0]), [*choices, *RULE_NAMES])):
        return BadInputError(f"unknown key {dotted!r}; choose from {', '.join(choices)}")
    if closest in RULE_NAMES:
        closest = RULE_PREFIX + closest
    suggestion = ".".join([closest, *written[1:]])
    return BadInputError(f"unknown key {dotted!r}; did you mean {suggestion!r}?")
