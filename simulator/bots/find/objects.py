"""Turns a function or a class into the three files that `load.objects` describes and reads."""

import functools
import inspect
import math
import pickle
import re
from dataclasses import replace
from typing import Any

import numpy as np

from simulator.bots.find import spelt_paths
from simulator.bots.find.pickling import pickle_by_value
from simulator.bots.find.targets import with_loaded_bots
from simulator.bots.load.objects import PYTHON_VERSION, STUB_MODULES
from simulator.bots.parameters import NO_COPY
from simulator.bots.source import IN_MEMORY, MAX_BYTES, BotSource, Entry
from simulator.errors import BadInputError
from simulator.specs import BotSpec

_STUB = f'''\
"""A bot that was given as a Python object. The .txt file shows what the .pickle holds."""

from {STUB_MODULES[0]} import restore  # schokoly provides this module when it loads a bot

restore(globals(), python="{PYTHON_VERSION}")
'''


def from_object(bot: object) -> tuple[str, BotSource]:
    """Return the text that stands for this bot in a config, and the source of that text's target.

    Simple keywords of a `functools.partial` become parameters in the text. The others are pickled.
    """
    bot, keywords = _unwrap_partials(bot)
    name = keywords.pop("name", None)
    parameters = {key: value for key, value in keywords.items() if _is_simple(value)}
    others = {key: value for key, value in sorted(keywords.items()) if key not in parameters}
    definition, declared = _definition_of(bot)
    stem = _stem_for(definition)
    files = _files_for(stem, (bot, others, declared))
    outside = frozenset(spelt_paths.in_pickle(files[f"{stem}.pickle"], files[f"{stem}.txt"]))
    source = BotSource("", stem, IN_MEMORY, Entry(f"{stem}.py"), files, outside=outside)
    source = with_loaded_bots(source)
    source = replace(source, target=f"{stem}@{source.digest[:12]}")
    return str(BotSpec(source.target, parameters, None if name is None else str(name))), source


def _unwrap_partials(bot: object) -> tuple[object, dict[str, Any]]:
    keywords: dict[str, Any] = {}
    while isinstance(bot, functools.partial):
        if bot.args:
            raise BadInputError("a bot's functools.partial takes keywords only, as in depth=2")
        keywords, bot = bot.keywords | keywords, bot.func
    return bot, {key: v.item() if isinstance(v, np.generic) else v for key, v in keywords.items()}


def _is_simple(value: object) -> bool:
    if type(value) is float:
        return math.isfinite(value)
    if type(value) is str:
        return len(value) <= 100 or value.startswith(NO_COPY)
    return type(value) in (bool, int)


def _definition_of(bot: Any) -> tuple[Any, object]:
    """Return the bot's function or class, and its PARAMETERS if it is compiled.

    Raises BadInputError for an object that cannot be a bot.
    """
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
    from simulator.game.deciders import Decider  # these import Numba, which is slow
    from simulator.game.declarations import CompiledChoice, Parameters

    if isinstance(bot, Decider):
        return getattr(bot, "function", type(bot)), None
    if isinstance(bot, CompiledChoice):
        declared = bot.function.__globals__.get("PARAMETERS")
        return bot.function, declared if isinstance(declared, Parameters) else None
    owner = bot.__self__ if inspect.ismethod(bot) else bot
    if hasattr(owner, "choose") and not inspect.ismodule(owner):
        kind = type(owner).__name__
        advice = f"each game makes its own, so give {kind} or functools.partial({kind}, KEY=VALUE)"
    else:
        advice = "give a name, a path, a function choose(view, moves, rng) or a class that has one"
    raise BadInputError(f"an object of type {type(bot).__name__} cannot be a bot; {advice}")


def _stem_for(definition: Any) -> str:
    """Name a bot after its function or class. A module's `Bot` or `choose` takes the module's."""
    named = definition if hasattr(definition, "__name__") else type(definition)
    name, module = named.__name__, named.__module__ or "__main__"
    if name in ("Bot", "choose") and module != "__main__" and named.__qualname__ == name:
        name = module.rpartition(".")[2]
    return re.sub(r"\W", "", name).strip("_").lower()[:100] or "bot"


def _files_for(stem: str, contents: object) -> dict[str, bytes]:
    try:
        data, listing = pickle_by_value(contents)
    except pickle.PicklingError as error:
        raise BadInputError(
            f"the bot {stem} cannot be sent to another process: {error}; let it make or open that "
            "itself, or put the bot in a file and give its path"
        ) from None
    if len(data) > MAX_BYTES:
        raise BadInputError(
            f"the bot {stem} holds more than {MAX_BYTES >> 20} MB of values; let it open larger "
            "data by an absolute path"
        )
    return {
        f"{stem}.pickle": data,
        f"{stem}.py": _STUB.encode(),
        f"{stem}.txt": listing.encode(errors="replace"),
    }
