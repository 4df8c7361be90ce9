"""The traps in a balance table, each put as a sentence where a run falls into it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from simulator.analysis.intervals import FEW_DEALS, MIN_DEALS
from simulator.analysis.variants import differing_rules
from simulator.records.manifest import VariantEntry
from simulator.words import listed

_SEVERAL_BOTS = 'games between different bots, as with schedule = "all"'
#: What a run must have for a metric that not every run gives.
NEEDS = {
    "luck": "repeats = 2 or more, and results that vary",
    "colour_result": "games in which each seat has had the colour, as it compares within a seat",
    "neutral_share": "two or four players",
    **dict.fromkeys(("skill", "bot_result", "bot_margin"), _SEVERAL_BOTS),
    **dict.fromkeys(("trades_offered", "trades_done"), "three players"),
    **dict.fromkeys(("house_points", "house_waived"), "a house rule"),
}

#: The actions, each named by the metric that counts it, that some rules are about.
_ACTIONS = {
    ("stacks",): ("stacked", ("stacking", "stack_min_tiles", "stack_match", "stack_and_secure")),
    ("secures",): ("secured", ("securing", "stack_and_secure")),
    ("trades_offered",): ("offered a trade", ("trading",)),
    ("stacks", "secures"): ("spent a smartie", ("smarties", "shared_smarties")),
}
_FAIRNESS = ("first_seat_result", "seat_gap", "seat_result", "seat_margin", "colour_result")


def metrics_for(entries: Sequence[VariantEntry]) -> list[str]:
    """The metrics that these cautions read."""
    swept = _swept_rules(entries)
    counted = (names for names, (_, rules) in _ACTIONS.items() if swept.intersection(rules))
    return ["seat_result", *itertools.chain(*counted)]


def on_forfeits(measured: pl.DataFrame) -> Iterator[str]:
    lineups = measured.unique(["variant", "lineup"], maintain_order=True).filter(
        pl.col("forfeits") > 0
    )
    if count := lineups["forfeits"].sum():
        names = listed(lineups["lineup"].unique(maintain_order=True))
        yield f"{count:,} forfeited game{' is' if count == 1 else 's are'} left out, of {names}."


def on_few_deals(measured: pl.DataFrame, deals: Iterable[int]) -> Iterator[str]:
    """`deals` are those of each variant measured."""
    if len(bare := measured.filter(pl.col("value").is_not_null(), pl.col("low").is_null())):
        some = len(bare) < measured["value"].count()
        which = f", as for {listed(bare['metric'].unique(maintain_order=True), 4)}" * some
        yield (
            f"Intervals are left out where a figure rests on fewer than {MIN_DEALS} deals, "
            f"however many repeats{which}."
        )
    if any(MIN_DEALS <= count < FEW_DEALS for count in deals):
        yield f"With fewer than {FEW_DEALS} deals, intervals are a rough guide."


def on_mixed_lineups(table: pl.DataFrame) -> Iterator[str]:
    if len(table.filter(~pl.col("self_play"), pl.col("metric").is_in(_FAIRNESS))):
        advice = "" if table["self_play"].any() else ', with schedule = "self-play" or "all"'
        yield (
            "Where different bots meet, strength masks a seat's advantage: the stronger wins from "
            f"any seat. Judge fairness on self-play{advice}."
        )


def on_disagreement(measured: pl.DataFrame, entries: Sequence[VariantEntry]) -> Iterator[str]:
    """Two bots disagree if they favour different seats and some seat's intervals lie apart."""
    seats = measured.filter(pl.col("self_play"), metric="seat_result").drop_nulls("low")
    if seats["lineup"].n_unique() < 2:
        return
    found = []
    for (variant,), rows in seats.partition_by("variant", as_dict=True).items():
        sides = entries[variant].parsed_rules().sides
        bots = rows.rows_by_key("lineup", named=True)
        favoured = {}
        for bot, own in bots.items():
            best = max(own[:sides], key=lambda row: row["value"])
            favoured[bot] = f"seat {best['key']}" if best["low"] > 1 / sides else "no seat clearly"
        for one, other in itertools.permutations(bots, 2):
            apart = any(a["low"] > b["high"] for a, b in zip(bots[one], bots[other], strict=True))
            if apart and favoured[one] != favoured[other]:
                found.append(
                    (variant, f"{favoured[one]} if {one} plays, {favoured[other]} if {other} does")
                )
                break
    if found:
        (variant, example), others = found[0], [variant for variant, _ in found[1:]]
        where = f" in variant {variant}" if len(entries) > 1 else ""
        also = f" They disagree in variant{'s' * (len(others) > 1)} {listed(others)} too."
        yield f"The bots disagree about who is favoured{where}: {example}.{also * bool(others)}"


def on_idle_rules(
    measured: pl.DataFrame, entries: Sequence[VariantEntry], has_moves: bool
) -> Iterator[str]:
    swept = _swept_rules(entries)
    for metrics, (did, rules) in _ACTIONS.items():
        if not (names := listed(rule for rule in rules if rule in swept)) or measured.is_empty():
            continue
        if not has_moves:
            yield f"Without the moves, nothing shows whether the bots ever {did}, as {names} needs."
            continue
        active = measured.filter(pl.col("metric").is_in(metrics), pl.col("value") > 0)["lineup"]
        lineups = measured.filter(pl.col("games") > 0)["lineup"].unique(maintain_order=True)
        if idle := [lineup for lineup in lineups if lineup not in active]:
            yield f"{listed(idle)} never {did}, so those games cannot show the worth of {names}."


def _swept_rules(entries: Sequence[VariantEntry]) -> set[str]:
    """The rules that differ between variants of the same number of players."""
    counts = {entry.rules["players"] for entry in entries}
    alike = ([entry for entry in entries if entry.rules["players"] == n] for n in counts)
    return {rule for some in alike for rule in differing_rules(some)}
