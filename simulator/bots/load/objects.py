"""Reads back a bot that was given as a Python object, from the files that `find.objects` wrote.

    NAME.pickle   the function or class, by value
    NAME.txt      the listing: the source of its functions, to which their line numbers refer
    NAME.py       a stub that calls `restore`

Runs and leagues keep these files for good, so they name no internal module of this package. The
stub imports a module that exists only for bots. The pickle has persistent ids, `(kind, key)`:

    api       an object by its name in `simulator.api`
    helper    an object by its key in `HELPERS` or `declaration_helpers`
    listing   the listing's path
    module    one of the user's modules, by number
    globals   the globals of such a module
"""

import functools
import importlib
import inspect
import operator
import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import IO, Any

from simulator.errors import BadInputError

PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
#: The names under which a stub imports this module: today's, and that in the stubs of version 0.1.
STUB_MODULES = ("schokoly_object_bot", "simulator.plugins.objects")
#: The pickles of version 0.1 name the helpers by where they then were.
_OLD_HELPERS = {
    "simulator.plugins.pickling._moved": "relocate_code",
    "simulator.plugins.pickling._same": "identity",
    "simulator.plugins.pickling._cached": "cache",
    "simulator.game.declarations.CompiledChoice": "compiled_function",
    "simulator.game.declarations.Parameter": "declared_parameter",
}


def relocate_code(code: CodeType, lines: int, file: str) -> CodeType:
    """Return the code as if it stood in `file`, that many lines further down."""
    constants = tuple(
        relocate_code(each, lines, file) if isinstance(each, CodeType) else each
        for each in code.co_consts
    )
    first_line = code.co_firstlineno + lines
    return code.replace(co_filename=file, co_firstlineno=first_line, co_consts=constants)


def _identity(value: object) -> object:
    return value


def _cache(function: Any, options: dict[str, Any]) -> object:
    return functools.lru_cache(**options)(function)


HELPERS: dict[str, Any] = {"relocate_code": relocate_code, "identity": _identity, "cache": _cache}


def declaration_helpers() -> dict[str, Any]:
    """Return the classes that a compiled bot holds and `api` does not offer. This imports Numba."""
    from simulator.game.declarations import CompiledChoice, Parameter

    return {"compiled_function": CompiledChoice, "declared_parameter": Parameter}


def restore(module: dict[str, Any], python: str) -> None:
    """Fill the stub's globals with what a bot's file would define. Stored stubs call this."""
    if python != PYTHON_VERSION:
        raise BadInputError(
            f"this bot was given as an object under Python {python}, and cannot play under "
            f"{PYTHON_VERSION}; use that Python, or start a new run"
        )
    from simulator.game.deciders import Decider

    stub = Path(module["__file__"])
    with stub.with_suffix(".pickle").open("rb") as file:
        unpickler = _Unpickler(file, stub.with_suffix(".txt"), module["__name__"])
        bot, keywords, module["PARAMETERS"] = unpickler.load()
    module["__doc__"] = getattr(bot, "function", bot).__doc__
    if isinstance(bot, Decider):
        module["BASE"] = bot
    elif inspect.isclass(bot):
        module["Bot"] = _with_defaults(bot, keywords) if keywords else bot
    elif callable(bot):
        module["Bot"] = _as_class(functools.partial(bot, **keywords))
    else:  # an @api.compiled function
        module["choose"] = bot


class _Unpickler(pickle.Unpickler):
    """Makes new functions, classes and globals, which all claim to be of the stub's module."""

    def __init__(self, file: IO[bytes], listing: Path, module_name: str) -> None:
        super().__init__(file)
        self._listing, self._module_name = listing, module_name
        self._helpers = HELPERS | declaration_helpers()
        self._modules: dict[int, ModuleType] = {}

    def find_class(self, module: str, name: str) -> Any:
        if key := _OLD_HELPERS.get(f"{module}.{name}"):
            return self._helpers[key]
        return super().find_class(module, name)

    def persistent_load(self, reference: tuple[str, Any]) -> object:
        kind, key = reference
        if kind == "api":  # imported on the bot's behalf, as its own file would do
            return operator.attrgetter(key)(importlib.import_module("simulator.api"))
        if kind == "helper":
            return self._helpers[key]
        if kind == "listing":
            return str(self._listing)
        module = self._modules.setdefault(key, ModuleType(self._module_name))
        return module if kind == "module" else vars(module)


def _with_defaults(base: type, defaults: Mapping[str, Any]) -> type:
    class WithDefaults(base):  # type: ignore[misc]
        __signature__ = inspect.signature(functools.partial(base, **defaults))

        def __init__(self, **parameters: Any) -> None:
            super().__init__(**{**defaults, **parameters})

    return WithDefaults


def _as_class(function: functools.partial[Any]) -> type:
    """Wrap a function in a class whose parameters are the function's arguments after the third."""

    class FromFunction:
        __signature__ = inspect.signature(functools.partial(function, None, None, None))

        def __init__(self, **parameters: Any) -> None:
            self._parameters = parameters

        def choose(self, view: object, moves: object, rng: object) -> object:
            return function(view, moves, rng, **self._parameters)

    return FromFunction
