"""What a run shows about its bots: their ranking, best parameters, forfeits and versions."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import polars as pl

from simulator.analysis.evidence.claims import GamesNeeded
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Measurement, VariantGroup
from simulator.analysis.evidence.sweep import bot_of_key, changed_bots, swept_keys
from simulator.analysis.tables import PartBatch
from simulator.records.league import BotVersion
from simulator.records.manifest import VariantEntry

#: The gain in a bot's result for which the games needed are given.
_MIN_GAIN = 0.01

#: A row of one of the leaderboard's tables.
Row = dict[str, Any]


class Ranking(NamedTuple):
    """The bots that can be compared with the strongest, in order."""

    rows: list[Row]
    unsettled: list[tuple[str, str]]  # neighbours whose order is not clear
    games_needed: float  # to settle the first of those pairs


class BestParameters(NamedTuple):
    """The best of the variants that change only one bot's parameters."""

    bot: str
    entry: VariantEntry
    results: list[Measurement]  # the bot's, in each lineup
    is_gain: bool
    games_needed: GamesNeeded | None  # only if no change is clear


class VersionRecord(NamedTuple):
    """A version of a league's bot, with its rating and its result against the version before."""

    version: BotVersion
    rating: Row | None
    against_previous: Row | None


def rank_bots(evidence: Evidence) -> Ranking | None:
    """Return None unless two or more bots have ratings with intervals."""
    ratings = evidence.ratings.drop_nulls(["elo_low", "elo_high", "result_low"])
    if len(ratings) < 2:
        return None
    rows = ratings.filter(league=ratings["league"][0]).to_dicts()
    likelihoods = {(a["bot"], b["bot"]): a["stronger_than_next"] or 0.5 for a, b in pairwise(rows)}
    unsettled = [pair for pair, p in likelihoods.items() if not evidence.claims.is_stronger(p)]
    if not unsettled:
        return Ranking(rows, [], 0)
    played = evidence.games[evidence.base.variant]
    return Ranking(
        rows, unsettled, evidence.claims.games_to_rank(played, likelihoods[unsettled[0]])
    )


def head_to_head_pairs(evidence: Evidence) -> list[Row]:
    """Return each pair of bots once, the stronger first, with the `other_wins` of a third bot."""
    rank = {bot: place for place, bot in enumerate(evidence.ratings["bot"])}
    table = evidence.leaderboard.head_to_head.with_columns(
        other_wins=pl.col("games") - pl.col("wins") - pl.col("opponent_wins")
    )
    return [row for row in table.iter_rows(named=True) if rank[row["bot"]] < rank[row["opponent"]]]


def best_parameters(evidence: Evidence, group: VariantGroup) -> Iterator[BestParameters]:
    """Yield the best parameters under the base's rules, for each bot that has swept ones."""
    for bot in dict.fromkeys(filter(None, map(bot_of_key, swept_keys(group.entries)))):
        candidates = [
            (entry, results)
            for entry in group.others
            if changed_bots(entry, group.base) == {bot}
            and (results := group.by_lineup(entry, group.mixed, "bot_result", bot))
        ]
        if not candidates:
            continue
        best, results = max(candidates, key=lambda found: fmean(m.low for m in found[1]))
        if gains := [m.change.value > 0 for m in results if m.is_clear]:
            yield BestParameters(bot, best, results, all(gains), None)
        else:
            played, error = evidence.games[best.variant], results[0].difference_error or 0
            size = evidence.claims.games_needed("variants", played, error, _MIN_GAIN, results[0])
            yield BestParameters(bot, best, results, False, size)


def count_forfeits(evidence: Evidence) -> list[tuple[str, int]]:
    """Count the games that each bot forfeited in all variants, the most first."""
    if not evidence.any_forfeits:
        return []

    def forfeits(batch: PartBatch) -> pl.LazyFrame:
        at_fault = pl.col("score").is_null() & (pl.col("result") == 0)
        sides = batch.stored_scores().filter(at_fault, pl.col("seat") == pl.col("side"))
        return sides.group_by("bot").len()

    counts = evidence.runs.totals(evidence.games, forfeits, by=["bot"])
    return sorted(counts.rows(), key=lambda count: (-count[1], count[0]))


def league_history(evidence: Evidence) -> list[VersionRecord]:
    """Return the versions in the first league among the runs, in the order they entered."""
    roster = next(iter(evidence.runs.leagues.values()), None)
    if roster is None:
        return []
    ratings = {row["bot"]: row for row in evidence.ratings.iter_rows(named=True)}
    pairs = evidence.leaderboard.head_to_head.iter_rows(named=True)
    results = {(row["bot"], row["opponent"]): row for row in pairs}
    names = {(version.bot, version.number): version.name for version in roster.versions}
    return [
        VersionRecord(
            version,
            ratings.get(version.name),
            results.get((version.name, names.get((version.bot, version.number - 1)))),
        )
        for version in roster.versions
    ]
