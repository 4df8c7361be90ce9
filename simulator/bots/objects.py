"""A function or a class as a bot: it becomes three files, and is then a bot like any other."""

import functools
import inspect
import math
import pickle
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from simulator.bots import pickling
from simulator.bots.finding import with_loads
from simulator.bots.neighbours import MAX_BYTES
from simulator.bots.source import IN_MEMORY, BotSource, Entry
from simulator.errors import BadInputError
from simulator.specs import BotSpec

_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_MAIN = '''\
"""A bot that was given as a Python object. The .txt file shows what the .pickle holds."""

from simulator.bots.objects import restore

restore(globals(), python="{python}")
'''


def from_object(bot: object) -> tuple[str, BotSource]:
    """The text that stands for this bot in a config, and the source for its target."""
    given: dict[str, Any] = {}
    while isinstance(bot, functools.partial):
        if bot.args:
            raise BadInputError("a bot's functools.partial takes keywords only, as in depth=2")
        given, bot = bot.keywords | given, bot.func
    name = given.pop("name", None)
    given = {key: v.item() if isinstance(v, np.generic) else v for key, v in given.items()}
    written = {key: value for key, value in given.items() if _can_be_written(value)}
    fixed = {key: value for key, value in sorted(given.items()) if key not in written}
    code, declared = _code_of(bot)
    stem = _stem(code)
    try:
        pickled = pickling.dump((bot, fixed, declared))
    except pickle.PicklingError as error:
        raise BadInputError(
            f"the bot {stem} cannot be sent to another process: {error}; let it make or open that "
            "itself, or put the bot in a file and give its path"
        ) from None
    if len(pickled.data) > MAX_BYTES:
        raise BadInputError(
            f"the bot {stem} holds more than {MAX_BYTES >> 20} MB of values; let it open larger "
            "data by an absolute path"
        )
    files = {
        f"{stem}.pickle": pickled.data,
        f"{stem}.py": _MAIN.format(python=_PYTHON).encode(),
        f"{stem}.txt": pickled.listing.encode(errors="replace"),
    }
    source = with_loads(BotSource("", stem, IN_MEMORY, Entry(f"{stem}.py"), files))
    source = replace(source, target=f"{stem}@{source.digest[:12]}")
    return str(BotSpec(source.target, written, None if name is None else str(name))), source


def restore(module: dict[str, Any], python: str) -> None:
    """Fill the module of such a bot. Stored runs call this by name."""
    if python != _PYTHON:
        raise BadInputError(
            f"this bot was given as an object under Python {python}, and cannot play under "
            f"{_PYTHON}; use that Python, or start a new run"
        )
    from simulator.game.deciders import Decider

    main = Path(module["__file__"])
    paths = main.with_suffix(".pickle"), main.with_suffix(".txt")
    bot, fixed, module["PARAMETERS"] = pickling.load(*paths, module["__name__"])
    module["__doc__"] = getattr(bot, "function", bot).__doc__
    if isinstance(bot, Decider):
        module["BASE"] = bot
    elif inspect.isclass(bot):
        module["Bot"] = _with_defaults(bot, fixed) if fixed else bot
    elif callable(bot):
        module["Bot"] = _around(functools.partial(bot, **fixed))
    else:
        module["choose"] = bot


def _code_of(bot: Any) -> tuple[Any, object]:
    """The function or class itself, and the PARAMETERS of a compiled one."""
    if inspect.isclass(bot):
        if not hasattr(bot, "choose"):
            raise BadInputError(f"the class {bot.__name__} has no method choose(view, moves, rng)")
        return bot, None
    if inspect.isfunction(bot):
        try:
            inspect.signature(bot).bind_partial("view", "moves", "rng")
        except TypeError:
            raise BadInputError(f"the bot {bot.__name__} must take (view, moves, rng)") from None
        return bot, None
    from simulator.game.deciders import Decider
    from simulator.game.declarations import CompiledChoice, Parameters

    if isinstance(bot, Decider):
        return getattr(bot, "function", type(bot)), None
    if isinstance(bot, CompiledChoice):
        declared = bot.function.__globals__.get("PARAMETERS")
        return bot.function, declared if isinstance(declared, Parameters) else None
    owner = bot.__self__ if inspect.ismethod(bot) else bot
    if inspect.ismodule(owner):
        advice = "give its file's path, or its function or class"
    elif hasattr(owner, "choose"):
        kind = type(owner).__name__
        advice = f"each game makes its own, so give {kind} or functools.partial({kind}, KEY=VALUE)"
    else:
        advice = "give a name, a path, a function choose(view, moves, rng) or a class that has one"
    raise BadInputError(f"an object of type {type(bot).__name__} cannot be a bot; {advice}")


def _stem(code: Any) -> str:
    code = code if hasattr(code, "__name__") else type(code)
    name, module = code.__name__, code.__module__ or "__main__"
    if name in ("Bot", "choose") and module != "__main__" and code.__qualname__ == name:
        name = module.rpartition(".")[2]  # as its file would be called
    return re.sub(r"\W", "", name).strip("_").lower()[:100] or "bot"


def _can_be_written(value: object) -> bool:
    if type(value) is float:
        return math.isfinite(value)
    return type(value) in (bool, int) or (type(value) is str and len(value) <= 100)


def _with_defaults(base: type, fixed: Mapping[str, Any]) -> type:
    class WithDefaults(base):  # type: ignore[misc]
        __signature__ = inspect.signature(functools.partial(base, **fixed))

        def __init__(self, **parameters: Any) -> None:
            super().__init__(**{**fixed, **parameters})

    return WithDefaults


def _around(function: functools.partial[Any]) -> type:
    """A class whose parameters are the function's arguments after the third."""

    class FromFunction:
        __signature__ = inspect.signature(functools.partial(function, None, None, None))

        def __init__(self, **parameters: Any) -> None:
            self._parameters = parameters

        def choose(self, view: object, moves: object, rng: object) -> object:
            return function(view, moves, rng, **self._parameters)

    return FromFunction
