"""Reads each source of a config into flat settings: a TOML file, a dict, `--set` and an option.

The keys are checked here. The values are as TOML would give them, and are checked by `values`.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from simulator.config.keys import Key, Setting, flatten, normalise_word, split_key
from simulator.errors import BadInputError
from simulator.files import read_text
from simulator.game.house_rules import HouseRule
from simulator.game.rules import Rules
from simulator.typed_values import parse_toml, parse_unquoted_list, parse_value

_MAX_DEPTH = 16
_MAX_DIGITS = 30
_MAX_ITEMS = 10**6
#: Fewer dotted faces than this, with no deck to change, are more likely changes than a whole deck.
_MIN_FACES = 3

#: Undoes what word processors and web pages put in place of TOML's own characters.
_TYPOGRAPHY = str.maketrans("“”„‘’−\u00a0\u202f\u2009\u3000", '"""\'\'-    ', "\u200b\ufeff\x1a")
_MARKDOWN_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)
#: A key with very many parts, on which the TOML parser takes quadratic time.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{4 * _MAX_DEPTH}}}"""
)
_DOTTED_FACE = re.compile(
    r"""(?<=[.\s])(["']?)deck\1[ \t]*\.[ \t]*(["']?)([DMW]{4})\2(?=[ \t]*=)""", re.IGNORECASE
)
_ASSIGNMENT = re.compile(r"""(?P<key>(?:"[^"]*"|'[^']*'|[^="'])+)=(?P<value>.*\S.*)""", re.DOTALL)


def read_toml(path: Path) -> dict[str, Any]:
    """Read the tables of a config file, which may have been pasted from a document or a chat."""
    if path.suffix == ".py":
        raise BadInputError(f"{path} is not a config; did you mean --bot {path}?")
    text = read_text(path, "config", ".toml", "`schokoly init` copies examples")
    if _DEEP_KEY.search(text):
        raise BadInputError(f"{path}: keys are nested more than {_MAX_DEPTH} deep")
    try:
        return _parse(text)
    except ValueError as error:
        with suppress(ValueError):  # only now, since valid TOML may have curly quotes in its text
            return _parse(_MARKDOWN_FENCE.sub("", text).translate(_TYPOGRAPHY))
        message = f"{path} is not TOML: {error}"
    if place := re.search(r"\(at line (\d+), column \d+\)$", message):
        line = text.split("\n")[int(place[1]) - 1]
        message += f": {line.strip()[:80]!r}"
    if re.search("TOML: (Invalid value|Expected newline)", message):
        message += "; text needs quotes, and true and false are in lower case"
    raise BadInputError(message)


def read_tables(tables: Mapping[str, Any]) -> list[Setting]:
    """Return the settings of a whole config. A top-level key that is None is not given."""
    given = {key: value for key, value in tables.items() if value is not None}
    settings: dict[Key, Any] = {}
    for key, value in flatten((), _as_toml_types("the config", given)):
        if key in settings:
            earlier = settings[key]
            is_range = key[0] == "sweep" and isinstance(earlier, dict) and isinstance(value, dict)
            if not is_range or earlier.keys() & value.keys():
                raise BadInputError(f"{'.'.join(key)} is given twice")
            value = earlier | value
        settings[key] = value
    # Single faces change the deck, so they come after it. With no deck, they are the deck.
    face_keys = [key for key in settings if key[:-1] == ("rules", "deck")]
    faces = {key: settings.pop(key) for key in face_keys}
    if not faces or ("rules", "deck") in settings:
        return [*settings.items(), *faces.items()]
    if len(faces) < _MIN_FACES:
        face = face_keys[0][-1]
        raise BadInputError(
            f'rules.deck.{face} is ambiguous: add deck = "standard" and put "deck.{face}" in '
            "quotes to change that deck, or list a whole deck under [rules.deck]"
        )
    deck = {key[-1]: copies for key, copies in faces.items()}
    return [*settings.items(), (("rules", "deck"), deck)]


def read_assignment(text: str) -> list[Setting]:
    """Return the settings of one `--set KEY=VALUE`."""
    if not (assignment := _ASSIGNMENT.fullmatch(str(text))):
        raise BadInputError(f"--set takes KEY=VALUE, as in rules.players=3, not {text!r}")
    key, value = split_key(assignment["key"]), parse_value(assignment["value"])
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        value = parse_unquoted_list(value)
    # A part in quotes is a dotted key too, as in a file. Only a variant's name keeps its dots.
    whole = 2 if normalise_word(key[0]) == "variants" else 0
    key = key[:whole] + tuple(part for quoted in key[whole:] for part in split_key(quoted))
    return list(flatten(key, _as_toml_types(assignment["key"], value)))


def read_option(name: str, value: object) -> list[Setting]:
    """Return the settings of a command's option or a function's keyword argument."""
    key = ("rules", name) if name == "players" else split_key(name)
    return list(flatten(key, _as_toml_types(name, value)))


def _parse(text: str) -> dict[str, Any]:
    tables = parse_toml(text)
    # TOML reads `deck.DDMM = 6` as the table `deck = {DDMM = 6}`. To a designer the first changes
    # one face and the second is a whole deck, so put the first in quotes to keep it a single key.
    quoted, count = _DOTTED_FACE.subn(r'"deck.\3"', text)
    with suppress(ValueError):
        return parse_toml(quoted) if count else tables
    return tables


def _as_toml_types(key: str, value: Any, depth: int = 0) -> Any:
    """Check a value's size, and convert a script's types to those of a TOML file.

    Other objects, such as a function that is a bot, stay as they are.
    """
    if depth > _MAX_DEPTH:
        raise BadInputError(f"{key}: values are nested more than {_MAX_DEPTH} deep")
    if isinstance(value, Rules):
        value = value.settings() | {"house_rules": value.house_rules}
    elif isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    match value:
        case Mapping():
            return {_as_key(k): _as_toml_types(key, item, depth + 1) for k, item in value.items()}
        case tuple() if hasattr(value, "function"):  # an `@api.compiled` bot is a named tuple
            return value
        case list() | tuple() | range():
            if value[_MAX_ITEMS:]:  # `len` overflows on a huge range
                raise BadInputError(f"{key}: a list has more than {_MAX_ITEMS:,} values")
            return [_as_toml_types(key, item, depth + 1) for item in value]
        case int() if abs(value) >= 10**_MAX_DIGITS:
            raise BadInputError(f"{key}: a number has more than {_MAX_DIGITS} digits")
        case os.PathLike():
            return os.fspath(value)
        case HouseRule():
            if value.file and HouseRule.find(value.written) != value:
                path = value.file.path
                raise BadInputError(f"{path} has been edited since these rules were made")
            return value.written
    return value


def _as_key(key: object) -> str:
    """A tuple of keys is an axis whose keys change together."""
    return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)
