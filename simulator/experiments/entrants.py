"""A league's bots: entering each version with a copy of its files, and bringing it back."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from simulator.bots.bot import Bot
from simulator.bots.copies import restore_sources, save_bots
from simulator.bots.entering import as_recorded, plain_bots
from simulator.bots.named_files import target_of
from simulator.errors import BadInputError, unknown
from simulator.progress import Progress
from simulator.records.league import Roster, Version
from simulator.records.parts import BOTS
from simulator.specs import BotSpec


def enter(roster: Roster, folder: Path, bot: Bot, progress: Progress) -> None:
    """Add it as a new version, unless it is one of the old."""
    earlier = [version for version in roster.versions if version.bot == bot.name]
    if same := next((version for version in earlier if version.identity == bot.identity), None):
        progress.say(
            f"{same.name} {'plays again' if same.retired else 'is in the league already'}."
        )
        same.retired = False
        return
    taken = {version.name for version in roster.versions}
    names = (bot.name + f"@{n}" * (n > 1) for n in itertools.count(len(earlier) + 1))
    if not bot.source.built_in:  # its path may soon hold another version
        stem = re.sub(r"\W", "_", bot.source.stem)
        source = replace(bot.source, target=f"{stem}@{bot.identity[:12]}")
        named = {t: replace(each, target=target_of(source, t)) for t, each in bot.named.items()}
        save_bots([bot := replace(bot, source=source, named=named)], folder / BOTS)
    version = Version(
        name=next(name for name in names if name not in taken),
        bot=bot.name,
        number=len(earlier) + 1,
        identity=bot.identity,
        target=bot.source.target,
        parameters=bot.parameters,
        entered=date.today(),
    )
    roster.versions.append(version)
    progress.say(f"{version.name} enters the league.")


def retire(roster: Roster, folder: Path, names: Sequence[str]) -> None:
    versions = {version.name: version for version in roster.versions}
    for name in names:
        if name not in versions:
            raise unknown("bot", name, versions)
        versions[name].retired = True
    for run in roster.runs_in(folder) if names else ():
        if run.missing() and any(bot.name in names for bot in run.manifest.variants[0].bots):
            roster.set_aside.append(run.path.name)


def restored(versions: Sequence[Version], folder: Path) -> dict[str, Bot]:
    """From the league's copies, by name. One that is no longer what it was is left out."""
    specs = [BotSpec(version.target, {}) for version in versions]
    try:
        plain = plain_bots(specs, restore_sources(folder / BOTS))
    except BadInputError as error:
        raise BadInputError(f"{error}; a bot that can no longer play needs --retire") from None
    pairs = zip(plain, versions, strict=True)
    bots = ((as_recorded(bot, v.name, v.parameters, v.identity), v) for bot, v in pairs)
    return {bot.name: bot for bot, version in bots if bot.identity == version.identity}
