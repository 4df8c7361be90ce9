"""What a bot's function would be compiled from, as it now stands in memory.

Numba freezes the globals that a function reads into its code. A bot may have worked those out from
anything, such as a file or a package that is not among its own, so its sources are not enough.
"""

import hashlib
from collections.abc import Iterator
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from simulator.engine.native.callees import Callee
from simulator.engine.native.checks import in_engine
from simulator.engine.native.structs import Lookup


def fingerprint(function: Any) -> str:
    """The same in every process for the same code and constants."""
    parts = (each.key if isinstance(each, Callee) else each for each in _parts(function, (), set()))
    return hashlib.sha256("\0".join(map(repr, parts)).encode()).hexdigest()


def callees_of(function: Any) -> list[Any]:
    """Each `Callee` that it names, however indirectly."""
    return [each for each in _parts(function, (), set()) if isinstance(each, Callee)]


def _parts(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """`names` are those that the code at hand uses, for globals and for attributes."""
    value = getattr(value, "py_func", value) if callable(value) else value
    if isinstance(value, Callee):
        yield value
    elif isinstance(value, Lookup):
        yield value.dtype, value
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _parts(item, names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _parts(value.co_consts, names, seen)
    elif isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__
        if value not in seen and not in_engine(str(value.__module__)):
            seen.add(value)
            names = tuple(_names_in(value.__code__))
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            read = tuple(map(value.__globals__.get, names))
            yield from _parts((value.__code__, value.__defaults__, cells, read), names, seen)
    elif isinstance(value, ModuleType | type):
        yield value.__name__
        if (value, names) not in seen:
            seen.add((value, names))
            yield from _parts(tuple(map(vars(value).get, names)), names, seen)
    else:
        plain = isinstance(
            value, int | float | complex | str | bytes | Enum | np.generic | np.dtype
        )
        yield value if plain else type(value).__name__


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for nested in code.co_consts:
        if isinstance(nested, CodeType):
            yield from _names_in(nested)
