"""Makes the manifest of a new run from a config and its variants, and tells the run's size."""

import hashlib
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from rich.filesize import decimal

from simulator.bots.bot import Bot
from simulator.config.model import Config
from simulator.errors import BadInputError
from simulator.game.house_rules import HouseRule
from simulator.locations import Location
from simulator.records.manifest import (
    HUMAN,
    IDS_PER_VARIANT,
    BotEntry,
    Manifest,
    RuleEntry,
    VariantEntry,
)
from simulator.tournament.schedule import make_schedule
from simulator.tournament.variants import Variant

#: A part's name has eleven digits for a deal.
MAX_DEALS = 10**11 - 1

# Measured with the built-in bots, which differ by about a tenth.
_BYTES_PER_SEAT = 5.5
_BYTES_PER_TURN = 5.6
_BYTES_PER_FILE = 3000


def seeded(config: Config) -> Config:
    """Return the config, with a random seed if it has none: a short one, as people retype it."""
    if config.seed is not None:
        return config
    return config.model_copy(update={"seed": secrets.randbelow(10**9)})


def games_per_deal(config: Config, variant: Variant) -> int:
    names = tuple(bot.name for bot in variant.bots)
    return make_schedule(config.schedule, names, variant.rules.sides, config.repeats).games_per_deal


def plan(
    config: Config,
    variants: Sequence[Variant],
    command: str,
    deals: Sequence[range] | None = None,
    seating: Sequence[str] = (),
) -> Manifest:
    """Return the manifest of a run of these variants, which are numbered in the order given.

    `deals` gives each variant its range of deals, in place of those that `config.games` asks for.
    If people play, `seating` names who has each seat, in place of the schedule.
    """
    config = seeded(config)
    assert config.seed is not None
    entries = []
    for number, variant in enumerate(variants):
        bots = [_bot_entry(bot, config) for bot in variant.bots]
        if seating:
            bots.append(BotEntry(name=HUMAN, identity=HUMAN))
        entry = VariantEntry(
            variant=number,
            name=variant.name,
            rules=variant.rules.settings(),
            swept=variant.swept,
            steps=None if variant.steps is None else list(variant.steps),
            deck_remarks=list(variant.deck_remarks),
            bots=bots,
            seating=list(seating) or None,
            first_deal=deals[number].start if deals else 0,
            deal_count=0,
            learns=any(bot.learns for bot in bots),
            fit_count=config.fits,
            first_fit=config.first_fit,
            games_per_deal=1 if seating else games_per_deal(config, variant),
        )
        end_deals_at(entry, deals[number].stop if deals else deals_for(config.games, entry))
        entries.append(entry)
    files = {
        rule.version: RuleEntry(
            path=None if rule.is_shipped else rule.file.path,
            summary=rule.file.summary,
            functions=list(rule.file.takes),
        )
        for rule in house_rules_of(variants)
        if rule.file
    }
    return Manifest(
        command=command,
        seed=config.seed,
        config=config.stored(),
        house_rules=files,
        variants=entries,
    )


def _bot_entry(bot: Bot, config: Config) -> BotEntry:
    entry = BotEntry(
        name=bot.name,
        identity=bot.identity,
        shipped_weights=bot.shipped_weights,
        rung=bot.rung,
        parameters=bot.parameters,
    )
    if config.learn and bot.learns:  # its fits follow from the rules, so they need not be named
        entry.unlearnt = bot.identity
        entry.identity = hashlib.sha256(f"{bot.identity} learns".encode()).hexdigest()[:32]
    return entry


def house_rules_of(variants: Sequence[Variant]) -> list[HouseRule]:
    """Return the variants' house rules, one for each file."""
    return list({rule.file: rule for each in variants for rule in each.rules.house_rules}.values())


def deals_for(games: int, entry: VariantEntry) -> int:
    """Return the fewest whole deals that give at least this many games."""
    return -(-games // entry.games_per_deal)


def end_deals_at(entry: VariantEntry, stop: int) -> None:
    """Make a variant's deals end before `stop`. Raises BadInputError if that is too many."""
    count = max(0, stop - entry.first_deal)
    if count * entry.games_per_deal > IDS_PER_VARIANT or stop > MAX_DEALS:
        limit = IDS_PER_VARIANT // entry.games_per_deal * entry.games_per_deal
        raise BadInputError(
            f"{count * entry.games_per_deal:,} games are too many; "
            f"the most for a variant is {limit:,}"
        )
    entry.deal_count = count


def rounding_notice(manifest: Manifest) -> str | None:
    """Return a notice if the games asked for were rounded up to whole deals."""
    asked = manifest.config["games"]
    counts = sorted({each.games for each in manifest.variants if not each.earlier_bots} - {asked})
    if not counts:
        return None
    rounded = " or ".join(f"{count:,}" for count in counts)
    return (
        f"Games are rounded up from {asked:,} to {rounded}, so that every lineup plays the same "
        "deals in whole blocks."
    )


def disk_bytes(manifest: Manifest) -> int:
    """Estimate the size of the complete run."""
    total = 0.0
    for entry in manifest.variants:
        rules = entry.parsed_rules()
        turns = rules.turns if "moves" in manifest.tables else 0
        total += entry.games * (rules.players * _BYTES_PER_SEAT + turns * _BYTES_PER_TURN)
        total += len(manifest.tables) * _BYTES_PER_FILE
    return int(total)


def disk_warning(path: Location, needed: int) -> str | None:
    """Return a warning if the disk of `path` has fewer free bytes than are needed."""
    if not isinstance(path, Path):
        return None
    existing = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    free = shutil.disk_usage(existing).free
    if needed <= free:
        return None
    return (
        f"Warning: the records need about {decimal(needed)}, and the disk has {decimal(free)} "
        "free. A run that fills the disk stops, and can be resumed; --record scores needs least."
    )
