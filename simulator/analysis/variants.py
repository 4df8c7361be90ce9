"""Choosing a run's variants, and saying beside a table what sets them apart."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from simulator.errors import unknown
from simulator.records.folder import RunFolder
from simulator.records.manifest import VariantEntry
from simulator.records.parts import Part
from simulator.records.variants import variants_table

#: In one batch. Each may be of another variant, whose sums are then held at once.
_MOST_PARTS = 16


def find_variant(entries: Sequence[VariantEntry], wanted: int | str) -> VariantEntry:
    """The variant of this number, or else of this name."""
    by_label = {entry.name: entry for entry in entries}
    by_label |= {str(entry.variant): entry for entry in entries}
    if (entry := by_label.get(str(wanted)) or by_label.get(str(wanted).strip())) is None:
        labels = [str(entry.variant) for entry in entries]
        brief = labels if len(labels) < 10 else [f"{labels[0]} to {labels[-1]}"]
        raise unknown("variant", wanted, by_label if not str(wanted).isdigit() else brief)
    return entry


def swept_values(entries: Sequence[VariantEntry], rules: Iterable[str] = ()) -> pl.DataFrame:
    """`variant`; with several, also `variant_name`, each swept key's value, and these `rules`."""
    table = variants_table(entries)
    if len(entries) == 1:
        return table.select("variant")
    swept = (key.removeprefix("rules.") for entry in entries for key in entry.swept)
    columns = [
        # Only the copies of one face, "deck.DDMM", have no column of their own.
        table[key]
        if key in table.columns
        else pl.Series(key, [entry.swept.get(f"rules.{key}") for entry in entries])
        for key in dict.fromkeys((*swept, *rules))
    ]
    return table.select("variant", variant_name="name").hstack(columns)


def sides_of(entry: VariantEntry) -> int:
    """As `Rules.sides`, without the cost of checking every rule."""
    return 3 if entry.rules["players"] == 3 else 2


def differing_rules(entries: Sequence[VariantEntry]) -> list[str]:
    first = entries[0].rules
    return [rule for rule in first if any(e.rules.get(rule) != first[rule] for e in entries)]


def parts_by_variant(run: RunFolder) -> list[list[Part]]:
    parts: list[list[Part]] = [[] for _ in run.manifest.variants]
    for part in run.parts:
        parts[part.variant].append(part)
    return parts


def batches(
    run: RunFolder, parts: Iterable[Part], *, games: int, alike: Sequence[str] = ()
) -> Iterator[list[Part]]:
    """The parts in order, in batches of up to so many games that agree in the rules `alike`."""
    entries = run.manifest.variants
    for _, some in itertools.groupby(parts, lambda p: [entries[p.variant].rules[r] for r in alike]):
        batch: list[Part] = []
        held = 0
        for part in some:
            size = max(len(part.deals) * entries[part.variant].games_per_deal, games // _MOST_PARTS)
            if batch and held + size > games:
                yield batch
                batch, held = [], 0
            batch.append(part)
            held += size
        yield batch


def unfinished(run: RunFolder) -> list[str]:
    """A remark, if the run lacks games that it is meant to hold."""
    if not run.games:
        return [f"{run.path} holds no games yet."]
    if not run.missing():
        return []
    return [
        f"{run.path} is unfinished: these figures rest on {run.games:,} of its "
        f"{run.manifest.games:,} games, in whole blocks."
    ]


def listed(names: Iterable[object], most: int = 6) -> str:
    """`a, b and c`, cut short after `most`."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
