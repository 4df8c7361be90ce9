"""What the bots' learning means for a variant's figures, and the words that say so."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from simulator.analysis.variants import Label, name_variants
from simulator.records.manifest import VariantEntry
from simulator.words import listed

#: Why a variant's figures may belong to its bots, and not to its rules.
Doubt = Literal["beaten", "one fit", "not learnt"]


def doubt_about(entry: VariantEntry) -> Doubt | None:
    if entry.beaten_by:
        return "beaten"
    if entry.learns and entry.fit_count == 1:
        return "one fit"
    return "not learnt" if _not_learning(entry) else None


def is_provisional(entry: VariantEntry) -> bool:
    return doubt_about(entry) in ("one fit", "not learnt")


def learning_label(entry: VariantEntry) -> str | None:
    """A few words for a table's cell, or None if no bot of the variant has weights."""
    if doubt := doubt_about(entry):
        return f"{doubt}, provisional" if is_provisional(entry) else doubt
    return f"{len(entry.fits)} fits" if entry.learns else None


def doubt_remarks(
    entries: Sequence[VariantEntry], variants: Iterable[int], label: Label = str
) -> Iterator[str]:
    """Say which of these variants have no verdict, or a provisional one. This is said first."""
    chosen = [entries[variant] for variant in variants]

    def named(some: Iterable[VariantEntry]) -> str:
        if len(entries) == 1:
            return "these rules"
        return name_variants((entry.variant for entry in some), label)

    for challenger in dict.fromkeys(entry.beaten_by for entry in chosen if entry.beaten_by):
        beaten = named(entry for entry in chosen if entry.beaten_by == challenger)
        yield (
            f"No verdict on {beaten}: a bot that {challenger} still beats those that learnt them, "
            "so the figures show the bots' mistake and not the rules."
        )
    if single := [entry for entry in chosen if doubt_about(entry) == "one fit"]:
        yield (
            f"Provisional: one set of weights played {named(single)}, and another set would give "
            "other figures. The intervals are widened by the usual spread between sets, and no "
            "difference between variants is called clear. A run with several fits settles it."
        )
    if unlearnt := [entry for entry in chosen if doubt_about(entry) == "not learnt"]:
        bots = listed(dict.fromkeys(name for entry in unlearnt for name in _not_learning(entry)))
        yield (
            f"Provisional: {bots} did not learn {named(unlearnt)}, so the figures may show the "
            "bots' habits and not the rules. Leave out --no-learn or learn=false to find out."
        )


def spread_remarks(entries: Sequence[VariantEntry], variants: Iterable[int]) -> Iterator[str]:
    """Say how many fits the intervals allow for."""
    counts = sorted({len(entries[variant].fits) for variant in variants} - {0, 1})
    if counts:
        many = f"{counts[0]} to {counts[-1]}" if counts[1:] else f"{counts[0]}"
        yield f"The intervals allow for the spread between {many} independent fits of the bots."


def _not_learning(entry: VariantEntry) -> list[str]:
    return [bot.name for bot in entry.bots if bot.shipped_weights and not bot.learns]
