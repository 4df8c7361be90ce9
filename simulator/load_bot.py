"""`api.load_bot`, which imports a bot into the caller's own process to be asked directly."""

import os
import sys
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from simulator.bots.description import check_function_names
from simulator.bots.find.targets import built_in_bots, built_in_source, find_source, resolve_target
from simulator.bots.load.imports import ImportedBot, first_import
from simulator.bots.load.jobs import with_paths
from simulator.bots.load.package import BotPackage
from simulator.bots.match.loaded import LoadedBot
from simulator.bots.match.strategy import Player
from simulator.bots.source import LocalFiles
from simulator.errors import BadInputError
from simulator.game.rules import Rules
from simulator.specs import BotSpec


def load_bot(bot: str | os.PathLike[str]) -> LoadedBot:
    """Return any bot that `--bot` takes, such as "expert:width=8", as an object to ask.

    A path is looked for beside the calling file, and then in the working folder. The bot runs in
    this process, unsupervised. A built-in bot plays by the fit in play if it is part of a run, and
    otherwise learns any new rules first. Raises BadInputError if it cannot be loaded.
    """
    if not isinstance(bot, str | os.PathLike):
        raise BadInputError(f'load_bot takes a name or a path, such as "expert", not {bot!r:.100}')
    host = BotPackage.calling()  # None unless the caller is itself a bot
    if host and bot in host.loaded_bots:
        return host.loaded_bots[bot]
    spec = BotSpec.parse(bot if isinstance(bot, str) else os.path.join(".", bot))  # noqa: PTH118
    if spec.target.lower() in built_in_bots():
        imported = first_import(built_in_source(spec.target.lower()).at_origin())
    elif host and (copy := _copy_in_host(spec.target, host.files)):
        imported = ImportedBot(copy, own_state=False)
    else:
        calling_file = Path(sys._getframe(1).f_globals.get("__file__") or "")
        spec = replace(spec, target=resolve_target(spec.target, calling_file.parent))
        imported = ImportedBot(find_source(spec.target).at_origin(), own_state=False)
    loaded = _prepare(imported, spec)
    if host:
        host.loaded_bots[bot] = loaded
    return loaded


def _copy_in_host(target: str, host: LocalFiles) -> LocalFiles | None:
    """Find the copy of a loaded bot that travels with the bot that loads it."""
    # A path that the host built from `__file__` points into the host's own copy.
    relative = os.path.relpath(target, host.main.parent)
    return host.loads.get(target) or host.loads.get(relative) or host.loads.get(f"./{relative}")


def _prepare(imported: ImportedBot, spec: BotSpec) -> LoadedBot:
    description = imported.strategy.description
    try:
        check_function_names(imported.files.read_code(), description)
        parameters = description.check(with_paths(description.convert(spec.parameters), {}))
    except BadInputError as error:
        raise BadInputError(f"bot {spec.target}: {error}") from None
    imported.prepare(parameters)
    player = Player(str(spec), imported.strategy, parameters, imported.activate)
    return LoadedBot(player, load_bot, _learn)


@lru_cache(maxsize=64)
def _learn(rules: Rules) -> dict[str, Any]:
    from simulator.learning.known_fits import first_fit  # most scripts never need pydantic

    return first_fit(rules).weights
