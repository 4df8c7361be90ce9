"""Compile the ordinary Python of a house rule, whose author need not know Numba.

`run_for_compiling` prepares the rule's file, and `plain_errors` turns Numba's errors into plain
words. A rule must also run uncompiled, so the classes and functions around it are written once for
both: see `jit_dataclass`, `first_bit` and `as_whole_number`.
"""

import ast
import inspect
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, dataclass_transform

from numba import types
from numba.core import cgutils
from numba.core.registry import CPUDispatcher
from numba.extending import (
    lower_builtin,
    make_attribute_wrapper,
    models,
    overload,
    overload_attribute,
    overload_method,
    register_model,
    type_callable,
)

from simulator.engine.native.arithmetic import BUILT_INS, INLINED, MATH
from simulator.engine.native.compiler import type_of
from simulator.engine.native.primitives import INT, define
from simulator.engine.native.rewriting import (
    HELPERS,
    LIST_LENGTHS,
    TOO_LARGE,
    CheckedCompiler,
    NotExactError,
    rewrite,
)

#: As in Python, a bad index or a division by zero raises.
_OPTIONS = {"nopython": True, "boundscheck": True, "error_model": "python"} | INLINED
#: Patterns of Numba's error messages, and what to tell the author. The first that matches wins.
_REASONS = {
    r"Untyped global name '(\w+)'.*'(?:dict|set)'|reflected set": (
        "a dict or set at the top of the file cannot be compiled; use a tuple"
    ),
    r"Untyped global name '(\w+)'": "{} cannot be used in compiled code",
    r"name '(\w+)' is not defined": "{} is not defined",
    r"Unknown attribute '(\w+)' of type (\w+)": "{1} has no attribute {0}",
    r"Cannot unify (\S+) and (\S+) for '([^'.]+)": "{2} holds values of two types, {0} and {1}",
    r"Can't unify return type": "it returns values of different types",
    r"Invalid use of (?:int64|bool|UniTuple)": "it calls something that is not a function",
    r"Invalid use of BoundFunction\(\(.*?, '(\w+)'\)": "{} is given the wrong arguments",
    r"Cannot resolve setattr": "it changes an attribute, and those can only be read",
    r"(?:too many positional|missing a required|unexpected keyword) argument": (
        "a function is given the wrong arguments"
    ),
    r">>> \w+\(.*?BoundFunction\(\(.*?, '(\w+)'\)": "{} is a function, so it needs brackets",
    r">>> getitem\(Tuple": "a tuple of mixed types is indexed by a variable",
    r">>> setitem\((?:Uni)?Tuple": "a tuple cannot be changed",
    r"[Ii]mprecise type|Cannot infer the type": "the type of a list or dict there cannot be told",
    r">>> (\w+\(.*\))": "there is no {}",
}
#: Patterns of Numba's names for types, and Python's names for them.
_TYPES = {
    r"Literal\[(\w+)\]\(.*?\)": r"\1",
    r"\b(int|float)64\b": r"\1",
    r"\bunicode_type\b": "str",
    r"\b(Uni)?Tuple\b": "tuple",
}


class NotCompilableError(Exception):
    """A file cannot be compiled. `line` is the line at fault, if that is known."""

    def __init__(self, line: int | None, reason: str) -> None:
        super().__init__(reason)
        self.line = line


def _count(values: Any, wanted: Any) -> int:
    count = 0
    for value in values:
        count += value == wanted
    return count


# Numba lacks `tuple.count`.
overload_method(types.UniTuple, "count", jit_options=INLINED, strict=False)(
    lambda values, wanted: _count
)


def _frozen(value: Any, list_lengths: set[int]) -> object:
    """Return what compiled code is to see of a value at the top of a file.

    Numba cannot read a global list, so each becomes a tuple, and its length is noted.
    """
    if type(value) is int and not -(2**63) <= value < 2**63:
        raise NotExactError(None, TOO_LARGE)
    if type(value) is list:
        list_lengths.add(len(value))
    if type(value) in (list, tuple):
        return tuple(_frozen(each, list_lengths) for each in value)
    if inspect.isfunction(value):  # it is compiled together with its first compiled caller
        return CPUDispatcher(value, targetoptions=dict(_OPTIONS), pipeline_class=CheckedCompiler)
    if inspect.isbuiltin(value) and value.__module__ == "math":
        return getattr(MATH, value.__name__)
    return MATH if value is math else value


def run_for_compiling(tree: ast.Module, file: str, names: dict[str, Any]) -> None:
    """Run a parsed file in the namespace `names`, and make what it defines compilable.

    Raises NotExactError if it would then mean something else. This modifies `tree`.
    """
    names.update(HELPERS)
    exec(compile(rewrite(tree), file, "exec"), names)
    list_lengths = set[int]()
    own = {name: _frozen(names[name], list_lengths) for name in names.keys() - HELPERS.keys()}
    names.update(BUILT_INS | own | {LIST_LENGTHS: list_lengths})


@contextmanager
def plain_errors(file: str) -> Iterator[None]:
    """Turn any failure to compile into a NotCompilableError with the line of `file` at fault."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except NotExactError:
        raise
    except Exception as error:  # Numba may raise anything on code that it does not expect
        message = re.sub(r"\x1b\[\d+m", "", str(error))
        name = re.escape(file.rpartition("/")[2])
        line = re.search(rf'{name}(?:", line | \()(\d+)', message)
        raise NotCompilableError(line and int(line[1]), _reason(message)) from error


def _reason(message: str) -> str:
    for pattern, reason in _REASONS.items():
        if found := re.search(pattern, message):
            reason = reason.format(*found.groups())
            for numba_type, name in _TYPES.items():
                reason = re.sub(numba_type, name, reason)
            return reason
    return "compiled code cannot do this; keep to numbers, tuples, loops and functions"


Declared = TypeVar("Declared", bound=type)

#: What `as_whole_number` returns for a value that is not a whole number.
NOT_WHOLE = -(2**62)


@dataclass_transform(frozen_default=True)
def jit_dataclass(cls: Declared) -> Declared:
    """Make a class a frozen dataclass that also works in compiled code, with all its methods."""
    hints = inspect.get_annotations(cls)
    members = [(name.lstrip("_"), type_of(hint)) for name, hint in hints.items()]
    kind = type(f"{cls.__name__}Type", (types.Type,), {})
    own = cls._jit_type = kind(cls.__name__)  # type: ignore[attr-defined]

    def construct(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        made = cgutils.create_struct_proxy(own)(context, builder)
        for (name, wanted), value, given in zip(members, values, signature.args, strict=True):
            setattr(made, name, context.cast(builder, value, given, wanted))
        return made._getvalue()

    def typer(*values: Any) -> Any:
        return own

    taken = (inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name, _ in members)
    vars(typer)["__signature__"] = inspect.Signature(list(taken))
    register_model(kind)(lambda manager, each: models.StructModel(manager, each, members))
    type_callable(cls)(lambda context: typer)
    lower_builtin(cls, types.VarArg(types.Any))(construct)
    for name in hints:
        make_attribute_wrapper(kind, name.lstrip("_"), name)
    for name, member in vars(cls).items():
        if isinstance(member, property) and member.fget:
            overload_attribute(kind, name, jit_options=INLINED)(_overload_by_itself(member.fget))
        elif inspect.isfunction(member) and not name.startswith("__"):
            overload_method(kind, name, jit_options=INLINED)(_overload_by_itself(member))
    return dataclass(frozen=True, eq=False, repr=False)(cls)  # type: ignore[return-value]


def _overload_by_itself(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a Numba overload that implements a function by the function's own code."""
    return wraps(function)(lambda *arguments, **keywords: function)


def first_bit(bits: int) -> int:
    """Return the index of the lowest set bit. Unlike `lowest_bit`, this also runs in Python."""
    return (bits & -bits).bit_length() - 1


define(first_bit, [INT(INT)], lambda c, builder, _, bits: builder.cttz(*bits, cgutils.false_bit))


def as_whole_number(value: object) -> int:
    """Convert a bool, an int or a float with no fraction to an int. Otherwise give NOT_WHOLE."""
    if isinstance(value, int | float) and abs(value) < -NOT_WHOLE and value == int(value):
        return int(value)
    return NOT_WHOLE


def _overload_as_whole_number(value: Any) -> Callable[[Any], int]:
    """Pick the compiled form of `as_whole_number` for a Numba type."""
    if isinstance(value, types.Optional) and isinstance(value.type, types.Number | types.Boolean):
        return lambda value: NOT_WHOLE if value is None else as_whole_number(value + 0)
    if isinstance(value, types.Integer | types.Boolean):
        return lambda value: int(value)
    if isinstance(value, types.Float):
        return lambda value: int(value) if abs(value) < 2.0**62 and value % 1 == 0 else NOT_WHOLE
    return lambda value: NOT_WHOLE


overload(as_whole_number, jit_options=INLINED, strict=False)(_overload_as_whole_number)
