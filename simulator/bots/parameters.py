"""A parameter's value as its bot means it, going by the type of its default and its annotation."""

import ast
import inspect
import re
from contextlib import suppress
from typing import Any, Literal

from simulator.errors import BadInputError
from simulator.typed_values import FLAG_WORDS, as_toml, parse_value, plain

Form = Literal["flag", "number", "list", "table", "none", "text"]

#: The types of each form, as annotations and classes name them.
_TYPES: dict[Form, str] = {
    "flag": r"bool_?",
    "number": r"u?int\d*|float\d*",
    "list": r"list|tuple|sequence|iterable|ndarray|(frozen)?set|range",
    "table": r"dict|mapping",
    "none": r"none(type)?|optional",
    "text": r"str|path(like)?|literal|any|object",
}
_WANTED = {
    "flag": "true or false",
    "number": "a number",
    "list": "a list, such as [1, 2]",
    "table": "a table, such as {a = 1}",
}


def forms_of(default: object, annotation: object) -> frozenset[Form]:
    """What a parameter takes. A default of a class that is no form's may stand for any."""
    named = "" if annotation is inspect.Parameter.empty else str(annotation)
    named = re.sub(rf"(?i)\b({_TYPES['list']}|{_TYPES['table']})\[.*\]", r"\1", named)
    if default is not inspect.Parameter.empty:
        own = [each.__name__ for each in type(default).__mro__[:-1]]
        named += " bool" if isinstance(default, bool) else f" {' '.join(own)}"
    return frozenset(k for k, types in _TYPES.items() if re.search(rf"(?i)\b({types})\b", named))


def as_meant(key: str, value: Any, default: object, forms: frozenset[Form]) -> Any:
    """The value in the parameter's own type. BadInputError if it cannot be had in that."""
    if isinstance(value, str):
        value = _from_text(key, value, forms)
    if isinstance(value, list) and isinstance(default, list) and _all_numbers(default):
        numbers: frozenset[Form] = frozenset({"number"})
        return [_from_text(key, v, numbers) if isinstance(v, str) else v for v in value]
    if type(default) is int and isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def doubt(key: str, value: object, forms: frozenset[Form]) -> str | None:
    """A default such as "auto" may stand beside numbers, so those pass, but not in silence."""
    if forms - {"none"} != {"text"} or isinstance(value, str | None):
        return None
    return (
        f"{key} is text by default, and is given {as_toml(value)}, which is not. Put it in quotes "
        f"if it is meant as text, as in {key}='\"1.10\"' in a shell, or else annotate its types."
    )


def _from_text(key: str, text: str, forms: frozenset[Form]) -> Any:
    word, typed = text.strip().lower(), forms - {"none"}
    if word in ("none", "null") and ("text" not in forms or ("none" in forms and text == "None")):
        return None if forms or text == "None" else text
    if "flag" in forms and word in FLAG_WORDS:
        return FLAG_WORDS[word]
    if typed == {"text"}:
        return text
    value = _literal(key, text)
    if isinstance(value, int | float) and forms & {"flag", "number"}:
        return value
    if isinstance(value, list) and ("list" in forms or (not typed and word[0] in "([")):
        return value
    if isinstance(value, dict) and ("table" in forms or not typed):
        return value
    if not typed or "text" in forms:
        return text
    if "list" in forms and ("," in text or re.fullmatch(r"\(.*\)|\[.*\]", word)):
        return [plain(key, parse_value(item)) for item in text.strip("()[], ").split(",")]
    wanted = " or ".join(words for form, words in _WANTED.items() if form in forms)
    raise BadInputError(f"{key} must be {wanted}, not {text!r}")


def _literal(key: str, text: str) -> Any:
    """What it spells in TOML or else in Python, if anything."""
    if not isinstance(value := parse_value(text), str):
        return plain(key, value)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return plain(key, ast.literal_eval(text.strip()))
    return text


def _all_numbers(values: list[Any]) -> bool:
    return bool(values) and all(type(value) in (int, float) for value in values)
