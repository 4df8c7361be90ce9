"""Calls into code that was compiled separately, such as a bot or a house rule.

The engine calls such code by its address, so a new bot or rule does not recompile the engine.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from simulator.engine.native.primitives import I64, INT, Emit


class _Argument:
    """Stands for one argument in `args`, which Numba expects and a function pointer lacks."""

    def __init__(self, llvm_type: Any) -> None:
        self.type = llvm_type


def _call(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    convention, takes = context.call_conv, signature.args[1:]
    function = builder.inttoptr(values[0], convention.get_function_type(INT, takes).as_pointer())
    function.args = [_Argument(each) for each in function.type.pointee.args]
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


def _with_three_arguments(lower: Emit) -> Emit:
    def typer(typing: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
        return INT(INT, first, second, third), lower

    emit: Emit = intrinsic(typer)
    return emit


def _with_three_and_int(
    typing: Any, address: Any, first: Any, second: Any, third: Any, last: Any
) -> Any:
    return INT(INT, first, second, third, INT), _call_or_raise


#: `call_at(address, a, b, c)` calls a function from `address_of`, and passes on its exceptions.
call_at = _with_three_arguments(_call_or_raise)
#: `call_at_with_int(address, a, b, c, n)` does the same with an integer as a fourth argument.
call_at_with_int: Emit = intrinsic(_with_three_and_int)
#: `try_call_at(address, a, b, c)` is like `call_at`, but returns 0 if the function raises.
try_call_at = _with_three_arguments(_call_or_zero)
#: `call_c_function(address, a, b, c)` calls a C function of three pointers: a ctypes callback.
call_c_function = _with_three_arguments(_call_as_c)


class KernelNamespace:
    """A Python object whose methods compiled code can call too.

    Compiled code sees it as a module named `title` that holds `kernels`. `key` goes into the cache
    key of each caller, so it must differ whenever the kernels do.
    """

    def __init__(self, title: str, key: int, kernels: Mapping[str, Any]) -> None:
        self.key = key
        namespace = ModuleType(title)
        vars(namespace).update(kernels)
        self._numba_type_ = types.Module(namespace)
