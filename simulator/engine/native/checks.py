"""Checks that run where a bot's numbers come in, and cost the engine nothing.

A function is compiled with them if it is a user's own, or the copy of a kernel that `checked` made.
The built-in bots do without, except under NUMBA_BOUNDSCHECK, which is how the tests vouch for them.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import config, types
from numba.core import cgutils

from simulator.engine.native.primitives import define, placeholder
from simulator.shipped_files import STRATEGIES

#: The module to which a checked copy belongs.
API = "simulator.api"


def in_engine(module: str) -> bool:
    return module.startswith("simulator.")


def is_trusted(module: str) -> bool:
    """Whether this is a built-in bot's own file, and not a user's copy."""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return Path(file).parent == STRATEGIES and not config.BOUNDSCHECK


def is_checked(context: Any) -> bool:
    """Of the function that is being compiled."""
    module = context.fndesc.modname
    return module == API if in_engine(module) else not is_trusted(module)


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
