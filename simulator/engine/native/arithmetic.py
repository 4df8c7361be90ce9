"""Arithmetic for a house rule's compiled code: it gives Python's result, or it raises.

A compiled whole number has 64 bits, a variable that is ever given a fraction holds a float, and
`math` returns NaN where Python raises. The functions here raise wherever that could show. The
engine then runs the call again in Python, whose result or error counts.
"""

import ast
import math
import operator
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from numba import types
from numba.extending import overload, register_jitable

from simulator.engine.native.checks import raise_unless
from simulator.engine.native.primitives import INT, define, placeholder

#: Up to here a float holds every whole number.
_EXACT_BELOW = 2.0**53
_SUM_IS_COMPENSATED = sys.version_info >= (3, 12)
INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_helper = register_jitable(**INLINED)


def python_unless(holds: bool) -> None:
    """In compiled code, leave the call to Python unless a condition holds."""


def _python_unless(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    raise_unless(context, builder, values[0], ArithmeticError())
    return context.get_dummy_value()


define(python_unless, [types.void(types.boolean)], _python_unless)


def _without_overflow(instruction: str) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = getattr(builder, f"{instruction}_with_overflow")(*values)
        fits = builder.not_(builder.extract_value(result, 1))
        raise_unless(context, builder, fits, ArithmeticError())
        return builder.extract_value(result, 0)

    define(function := placeholder(), [INT(INT, INT)], lower)
    return function


_add, _subtract, _multiply = map(_without_overflow, ("sadd", "ssub", "smul"))


def _is_of(kinds: Any, *values: Any) -> bool:
    """Return whether all these Numba types, or what they hold unless None, are of these kinds."""
    held = (each.type if isinstance(each, types.Optional) else each for each in values)
    return all(isinstance(each, kinds) for each in held)


def _exact(value: Any) -> Any:
    """Return a value, unless it is a float that is too large to be sure of, or NaN."""
    return value


@overload(_exact, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _overload_exact(value: Any) -> Any:
    def checked(value: float) -> float:
        python_unless(abs(value) < _EXACT_BELOW)
        return value

    return checked if _is_of(types.Float, value) else lambda value: value


@_helper  # type: ignore[untyped-decorator]
def _divide(a: int, b: int) -> float:
    return float(_exact(float(a)) / _exact(float(b)))


@_helper  # type: ignore[untyped-decorator]
def _floor_divide(a: int, b: int) -> int:
    return int(_subtract(0, a)) if b == -1 else a // b


@_helper  # type: ignore[untyped-decorator]
def _power(a: int, b: int) -> int:
    python_unless(b >= 0)
    power = 1
    while b:
        power, b = _multiply(power, a) if b & 1 else power, b >> 1
        a = _multiply(a, a) if b else a
    return power


@_helper  # type: ignore[untyped-decorator]
def _shift_left(a: int, b: int) -> int:
    python_unless(0 <= b < 63)
    return int(_multiply(a, 1 << b))


@_helper  # type: ignore[untyped-decorator]
def _shift_right(a: int, b: int) -> int:
    python_unless(b >= 0)
    return a >> min(b, 63)


def _binary(operation: Any, on_whole: Any, on_floats: Any = None) -> Callable[[Any, Any], Any]:
    """Return `operation` in a form that compiles to `on_whole`, or to `on_floats` with checks."""
    on_floats = on_floats or operation

    def checked(a: Any, b: Any) -> Any:
        return operation(a, b)

    def choose(a: Any, b: Any) -> Any:
        if _is_of(types.Integer | types.Boolean, a, b):
            return lambda a, b: on_whole(a + 0, b + 0)
        if not _is_of(types.Number | types.Boolean, a, b):
            return lambda a, b: operation(a, b)
        if on_whole not in (_shift_left, _shift_right):
            return lambda a, b: _exact(on_floats(_exact(a * 1.0), _exact(b * 1.0)))
        return None

    checked.__name__ = checked.__qualname__ = operation.__name__  # for Numba's messages
    overload(checked, jit_options=INLINED, strict=False)(choose)
    return checked


_OPERATORS: dict[type[ast.operator], tuple[str, Any]] = {
    ast.Add: ("add", _add),
    ast.Sub: ("sub", _subtract),
    ast.Mult: ("mul", _multiply),
    ast.Div: ("truediv", _divide),
    ast.FloorDiv: ("floordiv", _floor_divide),
    ast.Mod: ("mod", operator.mod),
    ast.Pow: ("pow", _power),
    ast.LShift: ("lshift", _shift_left),
    ast.RShift: ("rshift", _shift_right),
}
#: By the operator's node, what replaces `a + b`, and what replaces `a += b`.
BINARY, IN_PLACE = (
    {
        node: _binary(getattr(operator, prefix + name), on_whole)
        for node, (name, on_whole) in _OPERATORS.items()
    }
    for prefix in ("", "i")
)
_plus, _minus, _to_the_power = BINARY[ast.Add], BINARY[ast.Sub], BINARY[ast.Pow]
_over, _modulo = BINARY[ast.FloorDiv], BINARY[ast.Mod]


def negative(value: Any) -> Any:
    return -value


@overload(negative, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _overload_negative(value: Any) -> Any:
    if _is_of(types.Float, value):
        return lambda value: -value
    return lambda value: _subtract(0, value + 0)


def _abs(value: Any) -> Any:
    return negative(value) if value < 0 else value + 0


def _divmod(a: Any, b: Any) -> Any:
    return _over(a, b), _modulo(a, b)


def _pow(a: Any, b: Any) -> Any:
    return _to_the_power(a, b)


def _sum(values: Iterable[Any], start: Any = 0) -> Any:
    total, lost = start + 0, 0
    for value in values:
        before, total = total, _plus(total, value)
        if _SUM_IS_COMPENSATED:  # as Python adds up floats; whole numbers lose nothing
            first_is_larger = abs(before) >= abs(value)
            lost += (before - total) + value if first_is_larger else (value - total) + before
    return total + lost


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


def _with_checks(function: Any) -> Callable[..., Any]:
    """Return a function of one or two numbers that checks its arguments and its result."""

    def checked(*values: Any) -> Any:
        return function(*values)

    def choose(*values: Any) -> Any:
        if len(values) == 1:
            return lambda *values: _exact(function(_exact(values[0] + 0)))
        return lambda *values: _exact(function(*values))

    checked.__name__ = checked.__qualname__ = function.__name__
    overload(checked, jit_options=INLINED, strict=False)(choose)
    return checked


#: What a rule's compiled code finds under the names of Python's built-in functions.
BUILT_INS: dict[str, Any] = {
    function.__name__[1:]: register_jitable(function)
    for function in (_abs, _all, _any, _divmod, _pow, _sum)
} | {function.__name__: _with_checks(function) for function in (int, round)}

#: What it finds under the name of `math`. The functions that test a number need no checks.
MATH = ModuleType("math")
vars(MATH).update(
    (name, _with_checks(each) if callable(each) and not name.startswith(("is", "_")) else each)
    for name, each in vars(math).items()
)
