"""Operations that go straight to LLVM, which picks each CPU's own instructions for them."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin

INT = types.int64
I8, I16, I32, I64 = (ir.IntType(width) for width in (8, 16, 32, 64))

#: Takes an `IRBuilder` and the arguments' values, and returns the result's value.
Emit = Callable[..., Any]


def placeholder() -> Any:
    """A function that has a meaning only in compiled code."""

    def compiled_only(*arguments: object) -> None:
        raise TypeError("this function can be called only from compiled code")

    return compiled_only


def define(function: Any, signatures: list[Any], lower: Emit) -> None:
    """Teach Numba `function` for these signatures."""
    typing = type(
        "Typing", (ConcreteTemplate,), {"key": staticmethod(function), "cases": signatures}
    )
    infer_global(function, types.Function(typing))
    for signature in signatures:
        lower_builtin(function, *signature.args)(lower)


def primitive(signature: Any, emit: Emit) -> Any:
    function = placeholder()
    define(function, [signature], lambda context, builder, _, values: emit(builder, *values))
    return function


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call one of LLVM's intrinsic functions."""
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def clock_address() -> int:
    """CPython's own clock, which every system has. From 3.13 on it answers through a pointer."""
    name = "PyTime_PerfCounterRaw" if sys.version_info >= (3, 13) else "_PyTime_GetPerfCounter"
    return ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value or 0


def _call_clock(builder: Any, address: Any) -> Any:
    slot = cgutils.alloca_once_value(builder, I64(0))
    clock = builder.inttoptr(address, ir.FunctionType(I64, [slot.type]).as_pointer())
    returned = builder.call(clock, [slot])
    written = builder.load(slot)
    return builder.select(cgutils.is_null(builder, written), returned, written)


count_bits: Callable[[int], int] = primitive(INT(INT), lambda b, x: b.ctpop(x))
count_bits.__doc__ = "`count_bits(bits)`: how many of any integer's 64 bits are set."
lowest_bit: Callable[[int], int] = primitive(INT(INT), lambda b, x: b.cttz(x, cgutils.false_bit))
lowest_bit.__doc__ = "`lowest_bit(bits)`: the index of any integer's lowest set bit; 64 for 0."
#: A right shift that brings in zeros. Everything is int64, as Numba makes mixed signs a float.
shift_down: Callable[[int, int], int] = primitive(INT(INT, INT), lambda b, x, n: b.lshr(x, n))
#: Arithmetic that is meant to overflow. Numba's own lets LLVM assume that it never does.
wrapping_sum: Callable[[int, int], int] = primitive(INT(INT, INT), lambda b, x, y: b.add(x, y))
wrapping_product: Callable[[int, int], int] = primitive(INT(INT, INT), lambda b, x, y: b.mul(x, y))
#: `rarely(condition)` is the condition, and has the compiler keep what it guards out of the way.
rarely: Callable[[bool], bool] = primitive(
    types.boolean(types.boolean),
    lambda b, holds: call_llvm(b, "llvm.expect.i1", holds.type, holds, cgutils.false_bit),
)
#: Nanoseconds, from the address that `clock_address` gives.
read_clock: Callable[[int], int] = primitive(INT(INT), _call_clock)
