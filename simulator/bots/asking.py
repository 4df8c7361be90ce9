"""`load_bot`: a bot imported into the caller's own process, to be asked directly."""

import os
import sys
from dataclasses import replace
from pathlib import Path

from simulator.bots.finding import built_in_bots, built_in_files, find_source, near
from simulator.bots.imported import ImportedBot, first_import
from simulator.bots.importing import BotPackage
from simulator.bots.loading import description_of
from simulator.bots.match.loaded import LoadedBot
from simulator.bots.match.strategy import Player
from simulator.bots.source import Unpacked
from simulator.errors import BadInputError
from simulator.shipped_files import STRATEGIES
from simulator.specs import BotSpec


def load_bot(bot: str | os.PathLike[str]) -> LoadedBot:
    """Any bot that `--bot` takes, such as "expert:width=8", as an object to ask.

    A path is looked for beside the calling file, and then in the working folder. The bot runs in
    this process, unguarded, by its shipped weights. Raises BadInputError if it cannot be loaded.
    """
    if not isinstance(bot, str | os.PathLike):
        raise BadInputError(f'load_bot takes a name or a path, such as "expert", not {bot!r:.100}')
    host = BotPackage.calling()
    if host and bot in host.loaded:
        return host.loaded[bot]
    spec = BotSpec.parse(bot if isinstance(bot, str) else os.path.join(".", bot))  # noqa: PTH118
    if spec.target.lower() in built_in_bots():
        imported = first_import(built_in_files(spec.target.lower()).at(STRATEGIES))
    elif host and (copy := _copy_of(spec.target, host.bot)):
        imported = ImportedBot(copy, guest=True)
    else:
        caller = sys._getframe(1).f_globals.get("__file__")
        spec = replace(spec, target=near(spec.target, Path(caller or "").parent))
        source = find_source(spec.target)
        imported = ImportedBot(source.at(Path(source.origin)), guest=True)
    loaded = _prepared(imported, spec)
    if host:
        host.loaded[bot] = loaded
    return loaded


def _copy_of(target: str, host: Unpacked) -> Unpacked | None:
    """A path that was worked out from `__file__` points into the host's copy."""
    beside = os.path.relpath(target, (host.folder / host.entry.main).parent)
    return next(filter(None, map(host.loads.get, (target, beside, f"./{beside}"))), None)


def _prepared(imported: ImportedBot, spec: BotSpec) -> LoadedBot:
    try:
        parameters = imported.strategy.check(description_of(imported).as_meant(spec.parameters))
    except BadInputError as error:
        raise BadInputError(f"bot {spec.target}: {error}") from None
    imported.prepare()
    return LoadedBot(Player(str(spec), imported.strategy, parameters, imported.enter), load_bot)
