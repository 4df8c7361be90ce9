"""Classes and functions that are written once, and run both in plain Python and compiled."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, dataclass_transform

from numba import types
from numba.core import cgutils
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

from simulator.engine.native.compiler import type_of
from simulator.engine.native.primitives import INT, define

Declared = TypeVar("Declared", bound=type)

#: What `whole_number` makes of anything else.
NO_NUMBER = -(2**62)
_INLINE = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@dataclass_transform(frozen_default=True)
def facade(cls: Declared) -> Declared:
    """A frozen dataclass that compiled code can make too, with its properties and methods."""
    hints = inspect.get_annotations(cls)
    members = [(name.lstrip("_"), type_of(hint)) for name, hint in hints.items()]
    kind = type(f"{cls.__name__}Type", (types.Type,), {})
    own = cls._facade_type = kind(cls.__name__)  # type: ignore[attr-defined]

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
            overload_attribute(kind, name, jit_options=_INLINE)(_as_itself(member.fget))
        elif inspect.isfunction(member) and not name.startswith("__"):
            overload_method(kind, name, jit_options=_INLINE)(_as_itself(member))
    return dataclass(frozen=True, eq=False, repr=False)(cls)  # type: ignore[return-value]


def _as_itself(function: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(function)(lambda *arguments, **keywords: function)


def first_bit(bits: int) -> int:
    """The index of the lowest set bit."""
    return (bits & -bits).bit_length() - 1


define(first_bit, [INT(INT)], lambda c, builder, _, bits: builder.cttz(*bits, cgutils.false_bit))


def whole_number(value: object) -> int:
    """A flag, an integer or a float without a fraction as an integer, else NO_NUMBER."""
    if isinstance(value, int | float) and abs(value) < -NO_NUMBER and value == int(value):
        return int(value)
    return NO_NUMBER


def _whole_number(value: Any) -> Callable[[Any], int]:
    if isinstance(value, types.Optional) and isinstance(value.type, types.Number | types.Boolean):
        return lambda value: NO_NUMBER if value is None else whole_number(value + 0)
    if isinstance(value, types.Integer | types.Boolean):
        return lambda value: int(value)
    if isinstance(value, types.Float):
        return lambda value: int(value) if abs(value) < 2.0**62 and value % 1 == 0 else NO_NUMBER
    return lambda value: NO_NUMBER


overload(whole_number, jit_options=_INLINE, strict=False)(_whole_number)
