"""Reading the value of a bot's parameter: as which type, and whether it may name a file."""

import inspect
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from simulator.errors import BadInputError
from simulator.typed_values import ValueType, as_toml, check_value, without_spelling

ParameterType = ValueType | Literal["none"]

#: A value such as `path:diary.txt` gives the bot the path of the file itself, and not of a copy.
NO_COPY = "path:"
#: The parameter that holds a program's command-line arguments.
ARGUMENTS = "args"

#: The names by which annotations and classes refer to each type. Annotations are matched as text,
#: since they may be strings that cannot be evaluated.
_TYPE_NAMES: dict[ParameterType, str] = {
    "flag": r"bool_?",
    "number": r"u?int\d*|float\d*",
    "list": r"list|tuple|sequence|iterable|ndarray|(frozen)?set|range",
    "table": r"dict|mapping",
    "none": r"none(type)?|optional",
    "text": r"str|path(like)?|literal|any|object",
}
#: The annotations that allow text and also a number.
_NOT_ONLY_TEXT = re.compile(r"\b(Any|object)\b|Literal\[(.*, )?-?\d")
_CONTAINER = re.compile(rf"(?i)\b({_TYPE_NAMES['list']}|{_TYPE_NAMES['table']})\[.*\]")


def parameter_types(default: object, annotation: object) -> frozenset[ParameterType]:
    """Return the types that a parameter takes. The set is empty if they cannot be told."""
    names = []
    if annotation is not inspect.Parameter.empty:
        names.append(_CONTAINER.sub(r"\1", str(annotation)))  # list[int] takes no int
        if _NOT_ONLY_TEXT.search(names[0]):
            names.append("bool float")
    if isinstance(default, bool):  # which Python also counts as an int
        names.append("bool")
    elif default is not inspect.Parameter.empty:
        names += [base.__name__ for base in type(default).__mro__ if base is not object]
    text = " ".join(names)
    return frozenset(
        name for name, pattern in _TYPE_NAMES.items() if re.search(rf"(?i)\b({pattern})\b", text)
    )


def read_parameter(key: str, value: Any, default: object, types: frozenset[ParameterType]) -> Any:
    """Convert a value to one of the parameter's `types`, as docs/bots.md describes.

    A value that is not text, for a parameter that is not text either, is the bot's to judge.
    """
    if isinstance(value, str):
        value = _read_text(key, value, types)
    elif types - {"none"} == {"text"} and value is not None:
        value = _as_typed(key, value)
    if isinstance(value, list) and _is_list_of(default, int, float):
        number: frozenset[ParameterType] = frozenset({"number"})
        value = [_read_text(key, item, number) if isinstance(item, str) else item for item in value]
    elif isinstance(value, list) and _is_list_of(default, str):
        value = [_as_typed(key, item) for item in value]
    if type(default) is int and isinstance(value, float) and value.is_integer():
        return int(value)
    return without_spelling(value)


def read_arguments(value: object) -> list[str]:
    """Read a program's arguments: a list, or a text that is split as a shell would split it."""
    if not isinstance(value, str):
        items = value if isinstance(value, list) else [value]
        return [_as_typed(ARGUMENTS, item) for item in items]
    try:
        if value.lstrip().startswith("["):
            return read_arguments(check_value(ARGUMENTS, value, "list"))
        return shlex.split(value)
    except ValueError as error:
        raise BadInputError(f"{ARGUMENTS} cannot be split into words: {error}") from None


def strings_in(value: object) -> Iterator[str]:
    """Yield the strings in a value, and in the lists and dict values within it."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def possible_inputs(parameters: Mapping[str, Any]) -> Iterator[str]:
    """Yield the strings in the parameters, except logs and those marked with `NO_COPY`."""
    for name, value in parameters.items():
        for text in strings_in(value):
            is_output = "log" in name.lower().split("_") or is_log(text)
            if not is_output and not text.startswith(NO_COPY):
                yield text


def is_log(path: str) -> bool:
    return path.endswith(".log")


def looks_like_path(text: str) -> bool:
    """Tell whether a text has a slash or a file extension, as opposed to being a bare word."""
    return bool(re.search(r"\w/|/\W*\w|\w\.[^\W\d]", text))


def _as_typed(key: str, value: object) -> str:
    if isinstance(value, list | dict):
        raise BadInputError(f"{key} takes text, not {as_toml(value)}; put it in quotes")
    return value if isinstance(value, str) else as_toml(value)


def _read_text(key: str, text: str, types: frozenset[ParameterType]) -> Any:
    if _means_none(text, types):
        return None
    if known := [name for name in types if name != "none"]:
        return check_value(key, text, *known)
    if text.lstrip().startswith(("(", "[", "{")):
        return check_value(key, text, "list", "table", "text")
    return text


def _means_none(text: str, types: frozenset[ParameterType]) -> bool:
    """Where the word could be meant as text, only Python's own spelling counts."""
    if not types:
        return text == "None"
    if "text" in types:
        return text == "None" and "none" in types
    return text.strip().lower() in ("none", "null")


def _is_list_of(value: object, *types: type) -> bool:
    return isinstance(value, list) and bool(value) and all(type(item) in types for item in value)
