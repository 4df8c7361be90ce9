"""Hash a bot's function, with all the code and constants that it uses, for the cache's key.

Numba compiles the values of global variables into a function's code. A bot may have computed those
from anything, such as a data file or another package, so a hash of its sources is not enough.
"""

import hashlib
from collections.abc import Iterator
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from simulator.engine.native.calls import KernelNamespace
from simulator.engine.native.checks import in_engine
from simulator.engine.native.structs import Lookup


def fingerprint(function: Any) -> str:
    """Return a hash that is the same in every process for the same code and constants."""
    parts = _parts(function, (), set())
    parts = (part for part in parts if not isinstance(part, Dispatcher))
    values = (part.key if isinstance(part, KernelNamespace) else part for part in parts)
    return hashlib.sha256("\0".join(map(repr, values)).encode()).hexdigest()


def namespaces_used_by(function: Any) -> list[Any]:
    """Return each `KernelNamespace` that a function refers to, directly or through others."""
    return [each for each in _parts(function, (), set()) if isinstance(each, KernelNamespace)]


def jitted_functions_in(function: Any) -> list[Any]:
    """Return each function under one of Numba's decorators that a function may call."""
    return [each for each in _parts(function, (), set()) if isinstance(each, Dispatcher)]


def _parts(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """Yield everything about a value that can affect the code compiled from it.

    `names` are the global and attribute names that the enclosing function uses. Only those members
    of a module or a class are followed.
    """
    if isinstance(value, Dispatcher):
        yield value
    value = getattr(value, "py_func", value) if callable(value) else value
    if isinstance(value, KernelNamespace):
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
    elif isinstance(value, int | float | complex | str | bytes | Enum | np.generic | np.dtype):
        yield value
    else:
        yield type(value).__name__


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for nested in code.co_consts:
        if isinstance(nested, CodeType):
            yield from _names_in(nested)
