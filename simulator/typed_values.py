"""Values as people type them, in a config, after `--set` or as a parameter.

`parse_value` reads text whose type is not known. `check_value` converts a value to the types that
a setting or a parameter takes. `as_toml` and `as_label` write a value back.
"""

import ast
import json
import math
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

from simulator.errors import BadInputError

ValueType = Literal["flag", "integer", "number", "list", "table", "text"]

_DESCRIPTIONS: dict[ValueType, str] = {
    "flag": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "list": "a list, such as [1, 2]",
    "table": "a table, such as {a = 1}",
    "text": "text",
}
_OTHER_TYPES: dict[type, ValueType] = {bool: "flag", list: "list", dict: "table", str: "text"}
_FLAG_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}
_GROUPED_DIGITS = re.compile(r"\d{1,3}(?:(?:[,\s'’]\d{3})+|(?:\.\d{3}){2,})")
_COUNT = re.compile(r"([+-]?\d{1,30}(?:\.\d{1,30})?(?:e[+-]?\d{1,2})?)\s*([kmbg]?)")
_MAX_NAME_LENGTH = 200


class Spelt:
    """A number that remembers how it was typed, since a text parameter needs 1.10 and not 1.1."""

    text: str

    def __str__(self) -> str:
        return self.text


class _SpeltDecimal(Spelt, Decimal): ...


class _SpeltFloat(Spelt, float): ...


class _SpeltInt(Spelt, int): ...


class _SpeltFlag(Spelt, int): ...  # bool cannot be subclassed


def _spelt(kind: Callable[[Any], Spelt], number: object, text: str) -> Any:
    spelt = kind(number)
    spelt.text = text
    return spelt


def _decimal(text: str) -> Any:
    return _spelt(_SpeltDecimal, text, text)


# Reading text


def parse_toml(text: str) -> dict[str, Any]:
    """Parse a TOML document, or raise ValueError.

    Floats are returned as Decimal, which keeps 1.000 apart from 1.0 and makes ranges exact.
    """
    try:
        return tomllib.loads(text, parse_float=_decimal)
    except RecursionError:
        raise ValueError("values are nested too deeply") from None
    except ArithmeticError:
        raise ValueError("a number is too large") from None


def parse_toml_value(text: str) -> Any:
    """Parse one TOML value. Return None if the text is not one."""
    try:
        document = parse_toml(f"value = {text}")
    except ValueError:
        return None
    return document["value"] if len(document) == 1 else None


def parse_value(text: str) -> Any:
    """Parse a value as TOML does, and also `.5` and `True`. Anything else is returned as text."""
    text = text.strip()
    has_comment = "#" in re.sub(r"\".*\"|'.*'", "", text)  # TOML would read `1#2` as 1
    if not has_comment and (value := parse_toml_value(text)) is not None:
        is_unusual = type(value) is int and str(value) != text  # such as 0x10
        return _spelt(_SpeltInt, value, text) if is_unusual else value
    if re.fullmatch(r"[+-]?\.\d+", text):
        return _decimal(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def parse_unquoted_list(text: str) -> list[Any]:
    """Parse a list whose quotes the shell has removed: `a,b`, `(a,b)`, `[a,b]` or `[[a],[]]`."""
    items = text.strip()
    if items[:1] + items[-1:] in ("[]", "()"):
        items = items[1:-1]
    if re.fullmatch(r"\s*(\[[^][]*\]\s*(,\s*)?)+", items):
        return [parse_unquoted_list(inner) for inner in re.findall(r"\[.*?\]", items)]
    items = items.strip(", ")
    return [parse_value(item) for item in items.split(",")] if items else []


def parse_count(key: str, value: object) -> int:
    """Read a whole number that may be written as 1000000, 1e6, 1_000_000, "1,000,000" or "1M"."""
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)
    text = str(value).strip().lower().replace("_", "")
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise BadInputError(
            f"{key} = {text} is ambiguous; write {text.replace('.', '')} if you mean thousands"
        )
    if _GROUPED_DIGITS.fullmatch(text):
        text = re.sub(r"\D", "", text)
    if found := _COUNT.fullmatch(text):
        number = Decimal(found[1]) * _MULTIPLES[found[2]]
        if number == int(number):
            return int(number)
    raise BadInputError(f"{key} must be a whole number, not {as_toml(value)}")


def json_value(key: str, value: Any) -> Any:
    """Convert a parsed value to the types that JSON holds. Refuse dates, infinity and the like."""
    if isinstance(value, list | tuple):
        return [json_value(key, item) for item in value]
    if isinstance(value, dict):
        return {name: json_value(key, item) for name, item in value.items()}
    if isinstance(value, Decimal | float):
        if not math.isfinite(value):
            raise BadInputError(f"{key} must be a finite number, not {float(value)}")
        if isinstance(value, Spelt) and str(float(value)) != value.text:
            return _spelt(_SpeltFloat, value, value.text)
        return float(value)
    if not isinstance(value, int | str):
        raise BadInputError(f"{key} cannot be {value}; put it in quotes if it is text")
    return value


def parse_parameter(key: str, text: str) -> Any:
    """Parse a bot's parameter, in which even `True` keeps its spelling until its type is known."""
    value = json_value(key, parse_value(text))
    is_unusual = isinstance(value, bool) and text != as_toml(value)
    return _spelt(_SpeltFlag, value, text) if is_unusual else value


def without_spelling(value: Any) -> Any:
    """Return a value from `json_value` with ordinary values in place of `Spelt` ones."""
    if isinstance(value, list):
        return list(map(without_spelling, value))
    if isinstance(value, dict):
        return {name: without_spelling(item) for name, item in value.items()}
    if isinstance(value, _SpeltFloat):
        return float(value)
    if isinstance(value, _SpeltFlag):
        return bool(value)
    return int(value) if isinstance(value, _SpeltInt) else value


# Checking against a type


def check_value(
    key: str, value: Any, *types: ValueType, bounds: tuple[float, float] | None = None
) -> Any:
    """Return the value as one of `types`, or raise a BadInputError that names `key`.

    Text is converted: "off" is a flag, "4" a number and "(1,2)" a list. 4.0 counts as an integer.
    A flag is never a number, nor a number a flag. `bounds` are the min and max of a number.
    """
    for reading in _readings(key, value) if isinstance(value, str) else [value]:
        is_number = isinstance(reading, Real) and not isinstance(reading, bool)
        if is_number and (not bounds or bounds[0] <= reading <= bounds[1]):
            if "integer" in types and reading % 1 == 0:
                return int(reading)
            if "number" in types:
                return without_spelling(reading)
        elif _OTHER_TYPES.get(type(reading)) in types:
            return reading
    wanted = " or ".join(words for name, words in _DESCRIPTIONS.items() if name in types)
    if bounds:
        wanted += f" from {bounds[0]:,} to {bounds[1]:,}"
    given = repr(value) if isinstance(value, str) else as_toml(value)
    raise BadInputError(f"{key} must be {wanted}, not {given}")


def check_parameter(key: str, value: object, default: float, low: float, high: float) -> Any:
    """Return a compiled function's parameter in the type of its default: bool, int or float."""
    if isinstance(default, bool):
        return check_value(key, value, "flag")
    if isinstance(default, int):
        return check_value(key, value, "integer", bounds=(low, high))
    return float(check_value(key, value, "number", bounds=(low, high)))


def check_name(what: str, name: str) -> str:
    """Return a user's name for a bot, a variant or a house rule unchanged, if it can be shown."""
    has_control = re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", name)
    if not name.strip() or len(name) > _MAX_NAME_LENGTH or has_control:
        raise BadInputError(
            f"a {what}'s name needs from 1 to {_MAX_NAME_LENGTH} printable characters, "
            f"not {name[:_MAX_NAME_LENGTH]!r}"
        )
    return name


def _readings(key: str, text: str) -> Iterator[Any]:
    """Yield what a text may stand for. The first that has a wanted type is the one that counts."""
    yield _FLAG_WORDS.get(text.strip().lower())
    is_list = re.search(r",|^\s*[(\[].*[)\]]\s*$", text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        parsed = parse_value(text)
        if isinstance(parsed, str) and (is_list or "{" in text):
            parsed = ast.literal_eval(text.strip())
        if not isinstance(parsed, str):
            yield json_value(key, parsed)
    yield text
    # These come last, so that `a,b` and `007` stay text where text is allowed.
    with suppress(ValueError):
        yield json_value(key, parse_unquoted_list(text) if is_list else float(text))


# Writing text


def as_toml(value: object) -> str:
    """Write a value as TOML, which `parse_value` reads back."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    if isinstance(value, dict):
        pairs = (f"{as_toml(key)} = {as_toml(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)


def as_label(value: object) -> str:
    """Write a value for a bot's or a variant's name: as TOML, without needless quotes or spaces."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_toml, value))}]"
    if isinstance(value, str) and value and "," not in value and parse_value(value) == value:
        return value
    return as_toml(value)
