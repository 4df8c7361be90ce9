"""A run's bots, made again from the copies that it keeps."""

import json
from collections.abc import Callable
from pathlib import Path

from simulator.config import Config, resolve_variants
from simulator.errors import BadInputError
from simulator.plugins import Bot, edited_since, with_parameters
from simulator.records.manifest import BotEntry, Manifest
from simulator.records.writer import BOTS


def own_bots(
    path: Path, manifest: Manifest, notify: Callable[[str], None]
) -> list[tuple[Bot, ...]]:
    """Each variant's bots, from the run's own copies. BadInputError if one has changed."""
    config = Config.checked(manifest.config)
    base = resolve_variants(config, base_only=True, copies=path / BOTS)[0].bots
    for source in {bot.source.digest: bot.source for bot in base}.values():
        if not source.built_in and edited_since(source):
            notify(
                f"{source.path} has been edited or removed since the run began; "
                "the run's own copy plays."
            )
    by_name = {bot.name: bot for bot in base}
    made: dict[str, Bot] = {}

    def restored(entry: BotEntry) -> Bot:
        key = json.dumps([entry.name, entry.parameters])
        if key not in made and entry.name in by_name:
            made[key] = with_parameters(by_name[entry.name], entry.parameters)
        if key not in made or made[key].identity != entry.identity:
            raise BadInputError(
                f"cannot resume: the bot {entry.name} has changed since schokoly "
                f"{manifest.version} began the run; use that version, or start a new run"
            )
        return made[key]

    return [tuple(map(restored, entry.bots)) for entry in manifest.variants]
