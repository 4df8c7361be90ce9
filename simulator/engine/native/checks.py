"""Run-time checks that protect the engine from users' bots, and cost the engine itself nothing.

A function is compiled with checks if a user wrote it, or if it is the copy of a kernel that
`simulator.api` exports. The built-in bots are trusted and run without checks. The tests earn that
trust by running them with NUMBA_BOUNDSCHECK set, which checks them like a user's.

The *contract* of an exported function is its docstring, which states the arguments it accepts.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import config, types
from numba.core import cgutils

from simulator.engine.native.primitives import define, placeholder
from simulator.shipped_files import STRATEGIES

#: The `__module__` of every checked copy of a kernel.
API = "simulator.api"


def in_engine(module: str) -> bool:
    return module.startswith("simulator.")


def is_trusted(module: str) -> bool:
    """Return whether a module is a built-in bot that may run unchecked. A user's copy is not."""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return Path(file).parent == STRATEGIES and not config.BOUNDSCHECK


def is_users(module: str) -> bool:
    return not in_engine(module) and not is_trusted(module)


def is_checked(context: Any) -> bool:
    """Return whether the function that Numba is now compiling gets checks."""
    module = context.fndesc.modname
    return module == API or is_users(module)


def contract_error(name: str, contract: str) -> ValueError:
    return ValueError(f"api.{name} was called against its contract: {' '.join(contract.split())}")


def raise_unless(context: Any, builder: Any, holds: Any, error: Exception) -> None:
    """Emit code that raises `error` unless `holds` is true.

    A checked copy of a kernel raises an error that quotes its contract instead, because that is all
    that a bot's author knows of it.
    """
    if context.fndesc.modname == API:
        error = contract_error(context.fndesc.qualname, context.fndesc.doc)
    with cgutils.if_unlikely(builder, builder.not_(holds)):
        context.call_conv.return_user_exc(builder, type(error), error.args)


def _require(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if is_checked(context):
        raise_unless(context, builder, values[0], ValueError())
    return context.get_dummy_value()


#: `require(condition)` enforces a function's contract in its checked copy, and does nothing
#: elsewhere. An index that the function itself applies to a row is checked without it.
require: Callable[[bool], None] = placeholder()
define(require, [types.void(types.boolean)], _require)
