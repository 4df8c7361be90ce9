"""Calls by address, by which the engine reaches code that was compiled without it."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from simulator.engine.native.primitives import I64, INT, Emit


class _Typed:
    """Numba reads the types of a function's arguments from `args`, which a pointer lacks."""

    def __init__(self, llvm_type: Any) -> None:
        self.type = llvm_type


def _call(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    convention, takes = context.call_conv, signature.args[1:]
    function = builder.inttoptr(values[0], convention.get_function_type(INT, takes).as_pointer())
    function.args = [_Typed(each) for each in function.type.pointee.args]
    status, result = convention.call_function(builder, function, INT, takes, values[1:])
    return status, result


def _call_or_raise(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    status, result = _call(context, builder, signature, values)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return result


def _call_or_zero(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    status, result = _call(context, builder, signature, values)
    return builder.select(status.is_error, I64(0), result)


def _call_as_c(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    shape = ir.FunctionType(I64, [value.type for value in values[1:]])
    return builder.call(builder.inttoptr(values[0], shape.as_pointer()), values[1:])


def _of_three(lower: Emit) -> Emit:
    def typer(typing: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
        return INT(INT, first, second, third), lower

    emit: Emit = intrinsic(typer)
    return emit


def _with_number(typing: Any, address: Any, first: Any, second: Any, third: Any, last: Any) -> Any:
    return INT(INT, first, second, third, INT), _call_or_raise


#: `call_at(address, a, b, c)` calls what `address_of` compiled. Its exceptions pass through.
call_at = _of_three(_call_or_raise)
#: The same, with an integer after the three.
call_with_number: Emit = intrinsic(_with_number)
#: As `call_at`, but an exception gives 0.
try_at = _of_three(_call_or_zero)
#: The same for a C function of three pointers, such as ctypes makes of a Python function.
call_back = _of_three(_call_as_c)
