"""Measuring everything that a report needs, in one pass over the runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import polars as pl

from simulator.analysis.balance import Balance
from simulator.analysis.evidence.claims import Claims
from simulator.analysis.evidence.measurements import VariantGroup, read_measurements
from simulator.analysis.evidence.play import GameScan, Highlight, HighlightKind, typical_game
from simulator.analysis.evidence.sweep import SweepShape, changes
from simulator.analysis.leaderboard import Leaderboard
from simulator.analysis.learning import doubt_remarks
from simulator.analysis.measures import Focus, Metric
from simulator.analysis.metric_selection import MetricSelection, select_metrics, stored_metrics
from simulator.analysis.metrics import HEADLINE, METRICS
from simulator.analysis.pools import Pool
from simulator.analysis.remarks import (
    few_deals_remarks,
    house_rule_remarks,
    metrics_needed,
    unused_rule_remarks,
)
from simulator.analysis.runs import Runs
from simulator.analysis.targets import Standing, standings, stored_targets
from simulator.analysis.variants import find_variant
from simulator.errors import BadInputError
from simulator.records.folder import RunFolder
from simulator.records.manifest import CONFIRMATION, HUMAN, MANIFEST, VariantEntry

#: An idea is set beside the base for these.
_COMPARED = (
    *HEADLINE,
    *("comeback_rate", "relative_margin", "lucky_result", "luck", "game_length"),
    *("stacks", "secures", "trades_done", "late_smarties"),
)
_SKILL_METRICS = ("skill", "skill_margin")
#: These are measured in every variant too, and their changes are not tested.
_DESCRIBED = ("seat_result", "bot_result", "mean_score")
#: This has a figure for each round. So in a sweep of more variants, it is measured only on request.
_BY_ROUND, _FEW_VARIANTS = "leader_result", 12
#: People's games against a bot are compared by these.
_MARGINS = ("seat_margin", "bot_margin")
#: These are measured only in the base variant.
_BASE_METRICS = (
    *("colour_result", "tile_effect", "opening_result"),
    *("stacks_by_turn", "secures_by_turn", "first_seat_edge", _BY_ROUND),
)


class Tuning(NamedTuple):
    """The variant that `tune` picked, and how it did on the fresh deals of the confirmation."""

    winner: VariantEntry
    games: int
    is_complete: bool
    standing: Standing | None  # None if the targets cannot be measured


class Evidence:
    """The measurements and tests of some runs.

    `base` is the number or name of the variant to describe, and to compare the others with. By
    default it is the runs' base, or else the first that has games. `metrics` are compared across
    the variants, together with the headline metrics, the targets and the user's own.
    """

    def __init__(
        self, runs: Runs, base: int | str | None = None, metrics: MetricSelection = ()
    ) -> None:
        self.runs = runs
        #: The number of games of each variant that has any.
        self.games = Counter({pool.number: pool.games for pool in runs.pools if pool.games})
        #: Where bots played too, people's few games are set beside theirs, and are not mixed in.
        self._judged = [v for v in self.games if _has_bots_games(runs.pools[v])] or [*self.games]
        default = runs.base if runs.base in self._judged else min(self._judged, default=0)
        self.base = find_variant(runs.entries, default if base is None else base)
        if base is not None and not self.games[self.base.variant]:
            raise BadInputError(f"variant {base!r} has no games yet; choose another --base")

        self.requested_metrics = select_metrics(runs, metrics)
        _check_one_figure_each(self.requested_metrics)
        targets = [
            name for table in runs.configured("target") for name in table if _has_one_figure(name)
        ]
        #: Those that the user named, in the config or for this report.
        self.chosen_metrics = select_metrics(
            runs, [*targets, *stored_metrics(runs), *self.requested_metrics]
        )
        self.metrics = select_metrics(runs, [*_COMPARED, *_SKILL_METRICS, *self.chosen_metrics])
        self.own_metrics = [metric for metric in self.metrics if metric.formula]

        self.leaderboard = Leaderboard(runs, variant=self.base.variant)
        #: The base's ratings, without the bots that met no other.
        self.ratings = self.leaderboard.ratings.filter(pl.len().over("league") > 1)
        base_pool = runs.pools[self.base.variant]
        self.scan = GameScan()
        self.any_forfeits = False
        self._metric_warnings: list[str] = []
        self._tables: list[pl.DataFrame] = []
        groups = [self._measure(entries) for entries in self._entries_by_players()]
        #: The base's group comes first. A group is left out if its base has too few games.
        self.groups = [group for group in groups if group.lineups]
        self.base_group = next((group for group in self.groups if group.base is self.base), None)
        self.claims = Claims(
            self.groups, self.metrics, self.base_group, base_pool.deals, len(self.ratings)
        )

    @cached_property
    def sweep(self) -> SweepShape:
        return SweepShape(self.runs, self.groups, self.base)

    @cached_property
    def highlights(self) -> dict[HighlightKind, Highlight]:
        """The base's games to watch."""
        found = dict(self.scan.highlights)
        if self.base_group and (typical := typical_game(self.runs, self.base_group, self.base)):
            found["typical"] = typical
        return found

    @cached_property
    def tuning(self) -> Tuning | None:
        """The outcome of the first run, if it is a `tune` whose confirmation has begun."""
        search = self.runs.folders[0]
        path = search.path / CONFIRMATION
        if search.manifest.command != "tune" or not (path / MANIFEST).exists():
            return None
        run = RunFolder.open(path)
        winner = max(run.manifest.variants, key=lambda entry: entry.deal_count)
        if winner.beaten_by:
            return None
        targets = stored_targets(run, self.runs.definitions) if run.games else []
        standing = dict(standings(run, [winner.variant], targets) if targets else ()).get(
            winner.variant
        )
        return Tuning(self.runs.entries[winner.variant], run.games, not run.missing(), standing)

    @cached_property
    def doubts(self) -> list[str]:
        """Which variants get no verdict, or a provisional one, and why."""
        return list(doubt_remarks(self.runs.entries, self.games, self._quoted))

    def measure_by_round(self, group: VariantGroup, entry: VariantEntry) -> None:
        """Make sure that a variant and its group's base have their `leader_result`."""
        for each in (group.base, entry):
            if not group.get(each, group.lineups[0], _BY_ROUND):
                balance = Balance(self.runs, _BY_ROUND, variants=[each.variant], base=each.variant)
                group.measurements.update(read_measurements(balance.detailed, balance.metrics))

    def _quoted(self, variant: int) -> str:
        return f"“{self.runs.labels[variant]}”"

    def warnings(self) -> Iterator[str]:
        """Yield what a reader must know before trusting the findings. No warning names a path."""
        runs = self.runs
        for run in runs.folders:
            yield from self._run_warnings(run)
        yield from runs.pooling_remarks
        yield from self._metric_warnings
        yield from house_rule_remarks(runs, self._judged, self._quoted, only_faults=True)
        if self._tables:
            table = pl.concat(self._tables)
            headline = table.filter(pl.col("metric").is_in(HEADLINE))
            yield from few_deals_remarks(headline, (runs.pools[v].deals for v in self._judged))
            yield from unused_rule_remarks(table, runs.entries, runs.has_moves)

    def _run_warnings(self, run: RunFolder) -> Iterator[str]:
        name = f"The run {run.path.resolve().name}" if len(self.runs.folders) > 1 else "The run"
        if run.games and run.missing():
            yield (
                f"{name} is unfinished: this report rests on {run.games:,} of its "
                f"{run.manifest.games:,} games."
            )
        if run.unaccounted():
            yield f"{name} has parts that its run.json knows nothing of, which are left out."
        if not run.has_moves and not self.runs.has_moves:
            yield f"{name} holds scores only, so it has no leads over time and no games to watch."

    def _entries_by_players(self) -> Iterator[list[VariantEntry]]:
        """Yield the variants of each number of players, with the one most like the base first.

        Those whose bots were beaten are left out, except for the base.
        """
        judged = {*self._judged, self.base.variant} if self.games else set()
        played = [entry for entry in self.runs.entries if entry.variant in judged]
        played = [entry for entry in played if entry is self.base or not entry.beaten_by]
        counts = {entry.rules["players"] for entry in played}
        for players in sorted(counts, key=lambda n: (n != self.base.rules["players"], n)):
            entries = [entry for entry in played if entry.rules["players"] == players]
            base = min(entries, key=lambda e: (e is not self.base, len(changes(e, self.base))))
            yield [base, *(entry for entry in entries if entry is not base)]

    def _measure(self, entries: Sequence[VariantEntry]) -> VariantGroup:
        """Measure these variants against the first of them."""
        runs, base = self.runs, entries[0]
        more = [_BY_ROUND] if len(entries) <= _FEW_VARIANTS else []
        more += _MARGINS if any(origin.entry.seating for origin in runs.origins) else ()
        metrics = select_metrics(
            runs, [*self.metrics, *_DESCRIBED, *more, *metrics_needed(runs.entries)]
        )
        focus = strongest_first = None
        if base is self.base:
            focus = Focus(base.variant, select_metrics(runs, _BASE_METRICS), self.scan.add)
            strongest_first = self.leaderboard.ratings["bot"].to_list()
        balance = Balance(
            runs,
            metrics,
            variants=[entry.variant for entry in entries],
            base=base.variant,
            focus=focus,
            strongest_first=strongest_first,
        )
        table = balance.table.filter(pl.col("metric").is_in([metric.name for metric in metrics]))
        if _has_bots_games(runs.pools[base.variant]):
            table = table.filter(~pl.col("lineup").str.split(" v ").list.contains(HUMAN))
        self._tables.append(table)
        self._metric_warnings += balance.user_metric_remarks()
        self.any_forfeits |= balance.any_forfeits

        # The closer two bots are, the less their strength hides a seat's advantage.
        closest = table.filter(variant=base.variant, metric="mean_margin").drop_nulls("low")
        mixed = tuple(closest.filter(~pl.col("self_play")).sort("value", "lineup")["lineup"])
        self_playing = set(closest.filter("self_play")["lineup"])
        bots = tuple(bot for bot in self._strongest_first(base) if bot in self_playing)
        return VariantGroup(
            base=base,
            others=tuple(entries[1:]),
            lineups=bots or mixed,
            self_play=bool(self_playing),
            mixed=mixed,
            measurements=read_measurements(balance.detailed, balance.metrics),
        )

    def _strongest_first(self, entry: VariantEntry) -> list[str]:
        """Order a variant's bots by rating. Of bots that never met, the slowest comes first."""
        elo = dict(self.ratings.select("bot", "elo").iter_rows())
        strength = {b.name: (elo.get(b.name, 0), b.seconds_per_move or 0) for b in entry.bots}
        return sorted(strength, key=strength.__getitem__, reverse=True)


def _has_bots_games(pool: Pool) -> bool:
    return any(origin.parts and not origin.entry.seating for origin in pool.origins)


def _has_one_figure(name: str) -> bool:
    return name in METRICS and not METRICS[name].key


def _check_one_figure_each(metrics: Sequence[Metric]) -> None:
    for metric in metrics:
        if metric.key:
            raise BadInputError(
                f"{metric.name} has a figure for each {metric.key}, and a chart follows one "
                f"figure; choose from {', '.join(filter(_has_one_figure, METRICS))}"
            )
