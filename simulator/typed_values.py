"""Values as people type them: in a config, after `--set`, or as a bot's parameter."""

import json
import math
import re
import tomllib
from decimal import Decimal
from typing import Any

from simulator.errors import BadInputError

#: For a value that is known to be a flag.
FLAG_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_FLAGS = {"true": True, "false": False}
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}
_GROUPED = re.compile(r"\d{1,3}(?:(?:[,\s'’]\d{3})+|(?:\.\d{3}){2,})")
_NUMBER = re.compile(r"([+-]?\d{1,30}(?:\.\d{1,30})?(?:e[+-]?\d{1,2})?)\s*([kmbg]?)")


def parse_toml(text: str) -> dict[str, Any]:
    """A TOML document, or ValueError. Floats come as Decimal, which keeps 1.000 apart from 1.0."""
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except RecursionError:
        raise ValueError("values are nested too deeply") from None
    except ArithmeticError:
        raise ValueError("a number is too large") from None


def toml_value(text: str) -> Any:
    """The value that `text` spells in TOML, or None if it spells none."""
    try:
        document = parse_toml(f"value = {text}")
    except ValueError:
        return None
    return document["value"] if len(document) == 1 else None


def parse_value(text: str) -> Any:
    """A value as in TOML, or else a bare word."""
    word = text.strip()
    if (value := toml_value(word)) is not None and "#" not in re.sub(r"\".*\"|'.*'", "", word):
        return value
    if re.fullmatch(r"[+-]?\.\d+", word):
        return Decimal(word)
    return _FLAGS.get(word.lower(), word)


def plain(key: str, value: Any) -> Any:
    """The value in types that JSON holds."""
    if isinstance(value, list | tuple):
        return [plain(key, item) for item in value]
    if isinstance(value, dict):
        return {name: plain(key, item) for name, item in value.items()}
    if isinstance(value, Decimal | float):
        if not math.isfinite(value):
            raise BadInputError(f"{key} must be a finite number, not {float(value)}")
        return float(value)
    if not isinstance(value, int | str):
        raise BadInputError(f"{key} cannot be {value}; put it in quotes if it is text")
    return value


def whole_number(key: str, value: object) -> int:
    """A count written as 1000000, 1e6, 1_000_000, "1,000,000" or "1M"."""
    if type(value) is int:
        return value
    text = str(value).strip().lower().replace("_", "")
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise BadInputError(
            f"{key} = {text} is ambiguous; write {text.replace('.', '')} if you mean thousands"
        )
    if _GROUPED.fullmatch(text):
        text = re.sub(r"\D", "", text)
    if found := _NUMBER.fullmatch(text):
        number = Decimal(found[1]) * _MULTIPLES[found[2]]
        if number == int(number):
            return int(number)
    raise BadInputError(f"{key} must be a whole number, not {as_toml(value)}")


def as_toml(value: object) -> str:
    """The text that `parse_value` reads back as this value."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    if isinstance(value, dict):
        pairs = (f"{as_toml(key)} = {as_toml(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)


def as_word(value: object) -> str:
    """Like `as_toml`, without the quotes and spaces that a label can do without."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_toml, value))}]"
    if isinstance(value, str) and value and "," not in value and parse_value(value) == value:
        return value
    return as_toml(value)


def check_name(what: str, name: str) -> str:
    """A user's own name for a bot or a variant. It stays as typed."""
    if not name.strip() or len(name) > 200 or re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", name):
        raise BadInputError(
            f"a {what}'s name needs from 1 to 200 printable characters, not {name[:200]!r}"
        )
    return name
