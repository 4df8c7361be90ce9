"""From a config and its variants to the manifest of the run that plays them."""

import secrets
from collections.abc import Sequence

from simulator.config.model import Config
from simulator.errors import BadInputError
from simulator.game.house_rules import HouseRule
from simulator.learning.lessons import is_to_learn
from simulator.records.manifest import (
    HUMAN,
    IDS_PER_VARIANT,
    BotEntry,
    Manifest,
    RuleEntry,
    VariantEntry,
)
from simulator.tournament.schedule import schedule_of
from simulator.tournament.variants import Variant

#: The commands whose deals are settled before the first game.
PLANNED = ("run", "sweep")
#: A part's name has eleven digits for a deal.
MAX_DEALS = 10**11 - 1


def seeded(config: Config) -> Config:
    """The config, with a seed drawn if it has none: a short one, since people retype it."""
    if config.seed is not None:
        return config
    return config.model_copy(update={"seed": secrets.randbelow(10**9)})


def games_per_deal(config: Config, variant: Variant) -> int:
    names = tuple(bot.name for bot in variant.bots)
    return schedule_of(config.schedule, names, variant.rules.sides, config.repeats).games_per_deal


def learns(config: Config, variant: Variant) -> bool:
    return is_to_learn(config.learn, variant.rules) and any(bot.learns for bot in variant.bots)


def plan(
    config: Config,
    variants: Sequence[Variant],
    command: str,
    deals: Sequence[range] | None = None,
    seating: Sequence[str] = (),
) -> Manifest:
    """Variants are numbered by their places. `deals` gives each its own, in place of `games`.

    Where people play, `seating` names who has each seat, in place of the schedule.
    """
    config = seeded(config)
    assert config.seed is not None
    entries = []
    for number, variant in enumerate(variants):
        entry = VariantEntry(
            variant=number,
            name=variant.name,
            rules=variant.rules.settings(),
            swept=variant.swept,
            deck_remarks=list(variant.deck_remarks),
            bots=[
                BotEntry(
                    name=bot.name,
                    identity=bot.identity,
                    shipped_weights=bot.shipped_weights,
                    rung=bot.rung,
                    parameters=bot.parameters,
                )
                for bot in variant.bots
            ]
            + [BotEntry(name=HUMAN, identity=HUMAN)] * bool(seating),
            seating=list(seating) or None,
            first_deal=deals[number].start if deals else 0,
            deal_count=0,
            learns=learns(config, variant),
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
        house_columns=True,
        house_rules=files,
        variants=entries,
    )


def house_rules_of(variants: Sequence[Variant]) -> list[HouseRule]:
    """One for each file."""
    return list({rule.file: rule for each in variants for rule in each.rules.house_rules}.values())


def deals_for(games: int, entry: VariantEntry) -> int:
    """The fewest whole deals that give at least so many games."""
    return -(-games // entry.games_per_deal)


def end_deals_at(entry: VariantEntry, stop: int) -> None:
    """Have a variant's deals end before `stop`. BadInputError if that is too many."""
    count = max(0, stop - entry.first_deal)
    if count * entry.games_per_deal > IDS_PER_VARIANT or stop > MAX_DEALS:
        most = IDS_PER_VARIANT // entry.games_per_deal * entry.games_per_deal
        raise BadInputError(
            f"{count * entry.games_per_deal:,} games are too many; "
            f"the most for a variant is {most:,}"
        )
    entry.deal_count = count


def rounding_notice(manifest: Manifest) -> str | None:
    """What to tell a user who asked for games that make no whole number of deals."""
    asked = manifest.config["games"]
    counts = sorted({entry.games for entry in manifest.variants} - {asked})
    if not counts:
        return None
    rounded = " or ".join(f"{count:,}" for count in counts)
    return (
        f"Games are rounded up from {asked:,} to {rounded}, so that every lineup plays the same "
        "deals in whole blocks."
    )
