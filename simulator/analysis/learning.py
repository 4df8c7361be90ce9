"""Whether each variant's bots had learnt it, and with what success."""

from collections.abc import Iterable, Iterator, Sequence

from simulator.analysis.variants import Label, variants_called
from simulator.game.fitting import is_as_fitted
from simulator.records.manifest import BotEntry, VariantEntry
from simulator.words import listed


def learnt_cell(entry: VariantEntry) -> str:
    """For a table: `no`, or the learnt weights' result against the shipped ones."""
    if not entry.fit:
        return "no"
    whose = {bot.shipped_weights for bot in entry.bots if bot.unlearnt}
    results = [
        f"{result:.2f} ±{reach:.2f}" + f" v {bot}'s" * (len(whose) > 1)
        for bot, (result, reach) in entry.fit.against_shipped.items()
        if bot in whose
    ]
    return ", ".join(results) + ", unsettled" * (not entry.fit.settled)


def on_learning(
    entries: Sequence[VariantEntry], variants: Iterable[int], label: Label = str
) -> Iterator[str]:
    chosen = [entries[variant] for variant in variants]

    def which(some: list[VariantEntry]) -> str:
        return variants_called((e.variant for e in some), label) if entries[1:] else "these rules"

    learnt = [entry for entry in chosen if entry.fit]
    if len(learnt) == 1:
        yield (
            f"The bots learnt {which(learnt)}. The learnt weights' result against the shipped "
            f"ones, both played by expert, is {learnt_cell(learnt[0])}."
        )
    elif learnt:
        yield (
            f"The bots learnt {which(learnt)}. The column “learnt” has their weights' result "
            "against the shipped ones, both played by expert."
        )
    if abstainers := dict.fromkeys(bot.name for entry in learnt for bot in _as_shipped(entry)):
        yield f"Only {listed(abstainers)} kept the shipped weights, as learn=false asks."
    if unsettled := [entry for entry in learnt if entry.fit and not entry.fit.settled]:
        yield (
            f"Learning had not settled for {which(unsettled)} when its budget ran out, so better "
            "play might move those figures."
        )
    naive = [
        e for e in chosen if _unlearnt(e) and not e.learns and not is_as_fitted(e.parsed_rules())
    ]
    if naive:
        names = listed(dict.fromkeys(name for entry in naive for name in _unlearnt(entry)))
        yield (
            f"The weights of {names} were not fitted for {which(naive)}, which can make a rule "
            "look fairer than it is. --learn fits them to each variant."
        )
    if learnt and (others := [entry for entry in chosen if _unlearnt(entry) and not entry.learns]):
        yield (
            f"In {which(others)} the bots play by their shipped weights, so a difference from "
            "there is partly one of skill. --learn has them learn every variant."
        )


def _as_shipped(entry: VariantEntry) -> list[BotEntry]:
    """Its bots that play by their shipped weights."""
    return [bot for bot in entry.bots if bot.shipped_weights and not bot.unlearnt]


def _unlearnt(entry: VariantEntry) -> list[str]:
    """Its bots that could have learnt it. One with `learn=false` is meant not to."""
    return [bot.name for bot in _as_shipped(entry) if bot.parameters.get("learn", True)]
