"""Checks that run where a bot's numbers come in, and cost the engine nothing.

A function is compiled with them if it is a bot's own, or the copy of a kernel that `checked` made.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils

from simulator.engine.native.primitives import define, placeholder

#: The module to which a checked copy belongs.
API = "simulator.api"


def in_engine(module: str) -> bool:
    return module.startswith("simulator.")


def is_checked(context: Any) -> bool:
    """Of the function that is being compiled."""
    return bool(context.fndesc.modname == API or not in_engine(context.fndesc.modname))


def misuse(name: str, contract: str) -> ValueError:
    return ValueError(f"api.{name} was called against its contract: {' '.join(contract.split())}")


def raise_unless(context: Any, builder: Any, holds: Any, error: Exception) -> None:
    """In a checked copy, the error is its own: the bot's author knows only its contract."""
    if context.fndesc.modname == API:
        error = misuse(context.fndesc.qualname, context.fndesc.doc)
    with cgutils.if_unlikely(builder, builder.not_(holds)):
        context.call_conv.return_user_exc(builder, type(error), error.args)


def _require(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if is_checked(context):
        raise_unless(context, builder, values[0], ValueError())
    return context.get_dummy_value()


#: `require(condition)` states what a function's docstring asks of its arguments. It need not
#: repeat that an index lies within its row, if that very function does the indexing.
require: Callable[[bool], None] = placeholder()
define(require, [types.void(types.boolean)], _require)
