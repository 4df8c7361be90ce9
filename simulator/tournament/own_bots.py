"""A run's bots, made again from the copies that it keeps."""

from collections.abc import Callable
from pathlib import Path

from simulator.config import Config
from simulator.errors import BadInputError
from simulator.plugins import (
    Bot,
    BotSpec,
    as_recorded,
    distinct,
    edited_since,
    plain_bots,
    restore_sources,
    save_bots,
)
from simulator.records.manifest import BotEntry, Manifest
from simulator.records.writer import BOTS


def own_bots(
    path: Path, manifest: Manifest, notify: Callable[[str], None], folder: Path | None = None
) -> list[tuple[Bot, ...]]:
    """Each variant's bots, from the run's own copies. BadInputError if one has changed.

    Files that only newly added variants name are looked for, also in `folder`, and kept.
    """
    copies = restore_sources(path / BOTS)
    specs = list(map(BotSpec.parse, Config.checked(manifest.config).bots))
    plain = plain_bots(specs, copies, folder)
    for edited in dict.fromkeys(each.path for each in copies.values() if edited_since(each)):
        notify(
            f"{edited} has been edited or removed since the run began; the run's own copy plays."
        )
    made: dict[str, Bot] = {}

    def restored(bot: Bot, entry: BotEntry) -> Bot:
        if (key := repr([entry.name, entry.parameters, entry.identity])) not in made:
            made[key] = as_recorded(bot, entry.name, entry.parameters, entry.identity)
        if made[key].identity != entry.identity:
            raise BadInputError(
                f"cannot resume: the bot {entry.name} has changed since schokoly "
                f"{manifest.version} began the run; use that version, or start a new run"
            )
        return made[key]

    if any(len(entry.bots) != len(plain) for entry in manifest.variants):
        raise BadInputError(
            "cannot resume: the config in run.json has other bots than its variants"
        )
    bots = [tuple(map(restored, plain, entry.bots)) for entry in manifest.variants]
    save_bots(distinct(bots), path / BOTS)
    return bots
