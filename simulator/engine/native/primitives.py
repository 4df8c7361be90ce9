"""Integer operations and a clock for kernels, and the means to define more such primitives.

A *primitive* is a function that is written directly in LLVM's instructions. LLVM then picks the
best machine instructions for it on each CPU.
"""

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

#: A function that emits LLVM code. It takes an `IRBuilder` or Numba's context, with the arguments'
#: values, and returns the result's value.
Emit = Callable[..., Any]


def placeholder() -> Any:
    """Return a new function for `define` to give a meaning. Calling it from Python raises."""

    def compiled_only(*arguments: object) -> None:
        raise TypeError("this function can be called only from compiled code")

    return compiled_only


def define(function: Any, signatures: list[Any], lower: Emit) -> None:
    """Tell Numba that `function` has these signatures, and that `lower` emits its code."""
    typing = type(
        "Typing", (ConcreteTemplate,), {"key": staticmethod(function), "cases": signatures}
    )
    infer_global(function, types.Function(typing))
    for signature in signatures:
        lower_builtin(function, *signature.args)(lower)


def primitive(signature: Any, emit: Emit) -> Any:
    """Return a new function of one signature, whose code `emit(builder, *arguments)` emits."""
    function = placeholder()
    define(function, [signature], lambda context, builder, _, values: emit(builder, *values))
    return function


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call one of LLVM's intrinsic functions."""
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def clock_address() -> int:
    """Return the address of the C function behind `time.perf_counter`, which all systems have."""
    name = "PyTime_PerfCounterRaw" if sys.version_info >= (3, 13) else "_PyTime_GetPerfCounter"
    return ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value or 0


def _call_clock(builder: Any, address: Any) -> Any:
    # From Python 3.13 on the clock writes the time through a pointer. Before that it returns it.
    slot = cgutils.alloca_once_value(builder, I64(0))
    clock = builder.inttoptr(address, ir.FunctionType(I64, [slot.type]).as_pointer())
    returned = builder.call(clock, [slot])
    written = builder.load(slot)
    return builder.select(cgutils.is_null(builder, written), returned, written)


count_bits: Callable[[int], int] = primitive(INT(INT), lambda b, x: b.ctpop(x))
count_bits.__doc__ = "`count_bits(bits)`: return how many of an integer's 64 bits are set."
lowest_bit: Callable[[int], int] = primitive(INT(INT), lambda b, x: b.cttz(x, cgutils.false_bit))
lowest_bit.__doc__ = "`lowest_bit(bits)`: return the index of the lowest set bit, or 64 for 0."
#: A right shift that brings in zeros. The engine has no uint64, because Numba turns arithmetic on
#: mixed signs into floats.
shift_right_unsigned: Callable[[int, int], int] = primitive(
    INT(INT, INT), lambda b, x, n: b.lshr(x, n)
)
#: Arithmetic that may overflow. With Numba's own `+` and `*`, LLVM assumes that it never does.
wrapping_sum: Callable[[int, int], int] = primitive(INT(INT, INT), lambda b, x, y: b.add(x, y))
wrapping_product: Callable[[int, int], int] = primitive(INT(INT, INT), lambda b, x, y: b.mul(x, y))
#: `unlikely(condition)` returns the condition, and tells LLVM that it is usually false.
unlikely: Callable[[bool], bool] = primitive(
    types.boolean(types.boolean),
    lambda b, holds: call_llvm(b, "llvm.expect.i1", holds.type, holds, cgutils.false_bit),
)
#: `read_clock(address)` returns the time in nanoseconds. The address comes from `clock_address`.
read_clock: Callable[[int], int] = primitive(INT(INT), _call_clock)
