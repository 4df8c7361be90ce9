"""The remarks that go with a balance table or a report.

Each `..._remarks` function looks for one way in which a run's figures could mislead, and yields a
sentence for each case that it finds. Its `table` has the columns of `Balance.table`.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from simulator.analysis.intervals import FEW_DEALS, MIN_DEALS
from simulator.analysis.losers import untested_loser
from simulator.analysis.runs import Runs
from simulator.analysis.tables import PartBatch
from simulator.analysis.variants import Label, differing_rules, name_variants, unusual_rules
from simulator.game.house_rules import HouseRule
from simulator.records.manifest import RuleEntry, VariantEntry
from simulator.typed_values import as_toml
from simulator.words import counted, listed

_FAIRNESS = ("first_seat_result", "seat_gap", "seat_result", "seat_margin", "colour_result")
#: At most so many remarks of one kind are made about house rules.
_MAX_LISTED = 5


class _Action(NamedTuple):
    did: str  # as in "the bot never ..."
    metrics: tuple[str, ...]  # those that count it
    rules: tuple[str, ...]  # those that make no difference to a bot that never does it


_ACTIONS = (
    _Action(
        "stacked", ("stacks",), ("stacking", "stack_min_tiles", "stack_match", "stack_and_secure")
    ),
    _Action("secured", ("secures",), ("securing", "stack_and_secure")),
    _Action("offered a trade", ("trades_offered",), ("trading",)),
    _Action("spent a smartie", ("stacks", "secures"), ("smarties", "shared_smarties")),
)


# The figures


def metrics_needed(entries: Sequence[VariantEntry]) -> list[str]:
    """The metrics that must be in the table for its remarks to be complete."""
    swept = _swept_rules(entries)
    actions = (action for action in _ACTIONS if swept.intersection(action.rules))
    return ["seat_result", *(name for action in actions for name in action.metrics)]


def base_remarks(runs: Runs, base: int) -> Iterator[str]:
    """Give the base's rules if they are unusual, since several runs have no one config to read."""
    if len(runs.folders) > 1 and (rules := unusual_rules(runs.entries[base])):
        settings = ", ".join(f"{rule} = {as_toml(value)}" for rule, value in rules.items())
        yield f"The base, variant {base}, does not have the default rules: it has {settings}."


def forfeit_remarks(table: pl.DataFrame) -> Iterator[str]:
    lineups = table.unique(["variant", "lineup"], maintain_order=True)
    lineups = lineups.filter(pl.col("forfeits") > 0)
    if count := lineups["forfeits"].sum():
        names = listed(lineups["lineup"].unique(maintain_order=True))
        games_are = "game is" if count == 1 else "games are"
        yield f"{count:,} forfeited {games_are} left out, of {names}."


def few_deals_remarks(table: pl.DataFrame, deals: Iterable[int]) -> Iterator[str]:
    """Say where intervals are missing or rough. `deals` has each variant's number of deals."""
    no_interval = table.filter(pl.col("value").is_not_null(), pl.col("low").is_null())
    if len(no_interval):
        which = ""
        if len(no_interval) < table["value"].count():
            which = f", as for {listed(no_interval['metric'].unique(maintain_order=True), 4)}"
        yield (
            f"Intervals are left out where a figure rests on fewer than {MIN_DEALS} deals, "
            f"however many repeats{which}."
        )
    if any(MIN_DEALS <= count < FEW_DEALS for count in deals):
        yield f"With fewer than {FEW_DEALS} deals, intervals are a rough guide."


def mixed_lineup_remarks(table: pl.DataFrame) -> Iterator[str]:
    if len(table.filter(~pl.col("self_play"), pl.col("metric").is_in(_FAIRNESS))):
        advice = "" if table["self_play"].any() else ', with schedule = "self-play" or "all"'
        yield (
            "Where different bots meet, strength masks a seat's advantage: the stronger wins from "
            f"any seat. Judge fairness on self-play{advice}."
        )


def disagreement_remarks(table: pl.DataFrame, entries: Sequence[VariantEntry]) -> Iterator[str]:
    """Say in which variants the favoured seat depends on which bot plays itself."""
    seats = table.filter(pl.col("self_play"), metric="seat_result").drop_nulls("low")
    if seats["lineup"].n_unique() < 2:
        return
    examples = {}
    for (variant,), rows in seats.partition_by("variant", as_dict=True).items():
        by_bot = rows.rows_by_key("lineup", named=True)
        if example := _disagreement(by_bot, entries[variant].parsed_rules().sides):
            examples[variant] = example
    if examples:
        first, *others = examples
        where = f" in variant {first}" if len(entries) > 1 else ""
        also = f" They disagree in {name_variants(others)} too." if others else ""
        yield f"The bots disagree about who is favoured{where}: {examples[first]}.{also}"


def _disagreement(seats: dict[str, list[dict[str, Any]]], sides: int) -> str | None:
    """Describe two bots that favour different seats, and whose intervals for a seat lie apart."""
    favoured = {}
    for bot, rows in seats.items():
        best = max(rows[:sides], key=lambda row: row["value"])
        favoured[bot] = f"seat {best['key']}" if best["low"] > 1 / sides else "no seat clearly"
    for one, other in itertools.permutations(seats, 2):
        apart = any(a["low"] > b["high"] for a, b in zip(seats[one], seats[other], strict=True))
        if apart and favoured[one] != favoured[other]:
            return f"{favoured[one]} if {one} plays, {favoured[other]} if {other} does"
    return None


def loser_remarks(table: pl.DataFrame, entries: Sequence[VariantEntry]) -> Iterator[str]:
    """Say where three players' seats were judged with only one kind of loser."""
    seats = table.filter(pl.col("self_play"), metric="seat_result")
    for (variant,), rows in seats.partition_by("variant", as_dict=True).items():
        if remark := untested_loser(entries[variant], set(rows["lineup"])):
            yield remark
            return


def unused_rule_remarks(
    table: pl.DataFrame, entries: Sequence[VariantEntry], has_moves: bool
) -> Iterator[str]:
    """Say where a swept rule is about an action that some lineup never took."""
    swept = _swept_rules(entries)
    for did, metrics, rules in _ACTIONS:
        names = listed(rule for rule in rules if rule in swept)
        if not names or table.is_empty():
            continue
        if not has_moves:
            yield f"Without the moves, nothing shows whether the bots ever {did}, as {names} needs."
            continue
        active = table.filter(pl.col("metric").is_in(metrics), pl.col("value") > 0)["lineup"]
        lineups = table.filter(pl.col("games") > 0)["lineup"].unique(maintain_order=True)
        if idle := [lineup for lineup in lineups if lineup not in active]:
            yield f"{listed(idle)} never {did}, so those games cannot show the worth of {names}."


def _swept_rules(entries: Sequence[VariantEntry]) -> set[str]:
    """The rules that differ between variants with the same number of players."""
    by_players = defaultdict(list)
    for entry in entries:
        by_players[entry.rules["players"]].append(entry)
    return {rule for same_players in by_players.values() for rule in differing_rules(same_players)}


# House rules


def house_rule_entry(runs: Runs, rule: HouseRule) -> RuleEntry:
    """What the runs' manifests say about a house rule, or an empty entry."""
    known = (folder.manifest.house_rules.get(rule.version) for folder in runs.folders)
    return next(filter(None, known), RuleEntry(path=None, summary="", functions=[]))


def house_rule_remarks(
    runs: Runs, variants: Iterable[int], label: Label = str, *, only_faults: bool = False
) -> Iterator[str]:
    """Say which house rules did nothing, and how often those that forbid had to be waived."""

    def where(variants: Iterable[int]) -> str:
        return f" in {name_variants(variants, label)}" if len(runs.entries) > 1 else ""

    idle = defaultdict(list)
    waivers = {}  # for each variant with a rule that forbids: its waived turns, and all its turns
    for variant, forbade, scored, waived, games in _house_rule_activity(runs, variants):
        rules = runs.entries[variant].parsed_rules()
        for bit, rule in enumerate(rules.house_rules):
            functions = house_rule_entry(runs, rule).functions
            if "allowed" in functions:
                waivers[variant] = waived, games * rules.turns
                if not forbade & (1 << bit):
                    idle[f"The house rule {rule.label} never forbade anything"].append(variant)
            if "points" in functions and not scored & (1 << bit):
                idle[f"The house rule {rule.label} never gave a point"].append(variant)

    for remark in list(idle)[:_MAX_LISTED]:
        yield f"{remark}{where(idle[remark])}."
    if len(idle) > _MAX_LISTED:
        yield f"{len(idle) - _MAX_LISTED:,} more house rules, or values of theirs, did nothing."

    shares = {variant: waived / turns for variant, (waived, turns) in waivers.items() if waived}
    most_first = sorted(shares, key=lambda variant: -shares[variant])
    for variant in most_first[:_MAX_LISTED]:
        waived, turns = waivers[variant]
        often = f"{waived:,} of {turns:,} turns ({100 * shares[variant]:.2g}%)"
        if runs.pools[variant].origins[0].may_end_early:  # only the moves tell how many there were
            often = counted(waived, "turn")
        cause = f"The house rules left no legal placement{where([variant])}"
        yield f"{cause}, and so were set aside, on {often}."
    if rarer := sorted(most_first[_MAX_LISTED:]):
        yield f"They were set aside less often{where(rarer)}; the metric house_waived has all."
    if not only_faults and (never := [variant for variant in waivers if variant not in shares]):
        yield f"The house rules always left a legal placement{where(never)}."


def _house_rule_activity(runs: Runs, variants: Iterable[int]) -> list[tuple[int, ...]]:
    """What the house rules did in the finished games, with a row for each variant that has any.

    A row has the variant, a bit for each rule that ever forbade something, a bit for each that ever
    gave a point, the number of waived turns, and the number of games.
    """
    bits = ("house_forbade", "house_scored")

    def rows(batch: PartBatch) -> pl.LazyFrame:
        finished = batch.table("scores").drop_nulls(["score", *bits])
        games = (pl.col("seat") == 0).cast(pl.Int64)
        return finished.select("variant", *bits, "house_waived", games=games)

    with_rules = [variant for variant in variants if runs.entries[variant].rules["house_rules"]]
    sums = runs.totals(with_rules, rows, by=["variant", *bits])
    if sums.is_empty():
        return []
    by_variant = sums.group_by("variant", maintain_order=True)
    return by_variant.agg(pl.col(bits).bitwise_or(), pl.sum("house_waived", "games")).rows()
