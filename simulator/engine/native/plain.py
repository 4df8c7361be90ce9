"""Compiling a file of ordinary Python, whose author has never heard of Numba."""

import ast
import inspect
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from numba import types
from numba.core.registry import CPUDispatcher
from numba.extending import overload_method

#: As in Python, a bad index or a division by zero raises.
_OPTIONS = {
    "nopython": True,
    "boundscheck": True,
    "error_model": "python",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}
#: Numba's messages, and what they mean.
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
    r"operation: unknown operation": "a function here uses :=; assign on a line of its own instead",
    r"[Ii]mprecise type|Cannot infer the type": "the type of a list or dict there cannot be told",
    r">>> (\w+\(.*\))": "there is no {}",
}
_TYPES = {
    r"Literal\[(\w+)\]\(.*?\)": r"\1",
    r"\b(int|float)64\b": r"\1",
    r"\bunicode_type\b": "str",
    r"\b(Uni)?Tuple\b": "tuple",
}


class NotCompilableError(Exception):
    def __init__(self, line: int | None, reason: str) -> None:
        super().__init__(reason)
        self.line = line


class _Eager(ast.NodeTransformer):
    """Numba knows list comprehensions, but neither generator expressions nor keyword-only names."""

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        self.generic_visit(node)
        return ast.copy_location(ast.ListComp(node.elt, node.generators), node)

    def visit_arguments(self, node: ast.arguments) -> ast.AST:
        node.args += node.kwonlyargs
        node.defaults += (default or ast.Constant(0) for default in node.kw_defaults)
        node.kwonlyargs, node.kw_defaults = [], []
        return node


def _any(values: Iterable[object]) -> bool:
    found = False
    for value in values:
        found |= bool(value)
    return found


def _all(values: Iterable[object]) -> bool:
    found = True
    for value in values:
        found &= bool(value)
    return found


overload_method(types.UniTuple, "count")(
    lambda values, wanted: lambda values, wanted: sum([value == wanted for value in values])
)


def _frozen(value: object) -> object:
    return tuple(map(_frozen, value)) if type(value) in (list, tuple) else value  # type: ignore[call-overload]


def _jitted(function: Callable[..., Any]) -> Any:
    """A function for compiled code to call. It is compiled with its first caller."""
    return CPUDispatcher(function, targetoptions=dict(_OPTIONS))


def run_for_compiling(tree: ast.Module, file: str, names: dict[str, Any]) -> None:
    """Run a file in `names`, and leave there what compiled code can use. The tree is used up."""
    exec(compile(ast.fix_missing_locations(_Eager().visit(tree)), file, "exec"), names)
    for name, value in ({"any": _any, "all": _all} | names).items():
        names[name] = _jitted(value) if inspect.isfunction(value) else _frozen(value)


@contextmanager
def plain_errors(file: str) -> Iterator[None]:
    """Whatever Numba cannot compile raises NotCompilableError, with its line in this file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # a construct that it does not expect may raise anything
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
