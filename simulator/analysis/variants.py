"""Choosing a run's variants, and saying beside a table what sets them apart."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import polars as pl

from simulator.errors import unknown
from simulator.records.manifest import VariantEntry
from simulator.records.variants import variants_table
from simulator.words import listed

#: From a variant's number to what a remark calls it.
Label = Callable[[int], str]


def find_variant(entries: Sequence[VariantEntry], wanted: int | str) -> VariantEntry:
    """The variant of this number, or else of this name."""
    return next(find_variants(entries, [wanted]))


def find_variants(
    entries: Sequence[VariantEntry], all_wanted: Iterable[int | str]
) -> Iterator[VariantEntry]:
    by_label = {entry.name: entry for entry in entries}
    by_label |= {str(entry.variant): entry for entry in entries}
    for wanted in all_wanted:
        if (entry := by_label.get(str(wanted)) or by_label.get(str(wanted).strip())) is None:
            labels = [str(entry.variant) for entry in entries]
            brief = labels if len(labels) < 10 else [f"{labels[0]} to {labels[-1]}"]
            raise unknown("variant", wanted, by_label if not str(wanted).isdigit() else brief)
        yield entry


def swept_values(entries: Sequence[VariantEntry]) -> pl.DataFrame:
    """`variant`; with several, also `variant_name` and each swept key's value."""
    table = variants_table(entries)
    if len(entries) == 1:
        return table.select("variant")
    swept = (key.removeprefix("rules.") for entry in entries for key in entry.swept)
    columns = [
        # Only the copies of one face, "deck.DDMM", have no column of their own.
        table[key]
        if key in table.columns
        else pl.Series(key, [entry.swept.get(f"rules.{key}") for entry in entries])
        for key in dict.fromkeys(swept)
    ]
    return table.select("variant", variant_name="name").hstack(columns)


def differing_rules(entries: Sequence[VariantEntry]) -> list[str]:
    first = entries[0].rules
    return [rule for rule in first if any(e.rules.get(rule) != first[rule] for e in entries)]


def variants_called(variants: Iterable[int], label: Label) -> str:
    """`variants 1 and 2`, or with the labels that a page gives them."""
    labels = list(map(label, variants))
    return f"variant{'s' * (len(labels) > 1)} {listed(labels)}"
