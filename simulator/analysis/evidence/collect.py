"""Measuring everything that a report needs, in one pass over the runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import polars as pl

from simulator.analysis.balance import Balance, skill_ranking
from simulator.analysis.evidence.claims import Claims
from simulator.analysis.evidence.measurements import VariantGroup, read_measurements
from simulator.analysis.evidence.play import GameScan, Highlight, HighlightKind, typical_game
from simulator.analysis.evidence.sweep import SweepShape, changes, quoted_label
from simulator.analysis.leaderboard import Leaderboard
from simulator.analysis.learning import doubt_remarks, spread_remarks
from simulator.analysis.measures import Focus, Metric, measure_variants
from simulator.analysis.metric_selection import MetricSelection, select_metrics, stored_metrics
from simulator.analysis.metrics import HEADLINE, METRICS
from simulator.analysis.remarks import (
    base_remarks,
    few_deals_remarks,
    house_rule_remarks,
    metrics_needed,
    unused_rule_remarks,
)
from simulator.analysis.runs import Runs
from simulator.analysis.targets import Standing, evaluate_targets, read_targets, with_known_keys
from simulator.analysis.variants import find_variant
from simulator.config.model import Config
from simulator.errors import BadInputError
from simulator.records.folder import RunFolder
from simulator.records.manifest import CONFIRMATION, MANIFEST, VariantEntry

#: These are measured in every variant, besides `Evidence.metrics`.
_EXTRA_METRICS = ("seat_result", "bot_result", "skill")
#: These are measured only in the base variant.
_BASE_METRICS = (
    "colour_result",
    "tile_effect",
    "opening_result",
    "late_smarties",
    "stacks",
    "secures",
    "stacks_by_turn",
    "secures_by_turn",
    "luck",
    "comeback_rate",
    "decisive_round",
    "game_length",
    "first_seat_edge",
    "winner_lead",
    "leader_result",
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
        default = runs.base if self.games[runs.base] else min(self.games, default=0)
        self.base = find_variant(runs.entries, default if base is None else base)
        if base is not None and not self.games[self.base.variant]:
            raise BadInputError(f"variant {base!r} has no games yet; choose another --base")

        self.requested_metrics = select_metrics(runs, metrics)
        _check_one_figure_each(self.requested_metrics)
        targets = [
            name for table in runs.configured("target") for name in table if _has_one_figure(name)
        ]
        self.metrics = select_metrics(
            runs, [*HEADLINE, *targets, *stored_metrics(runs), *self.requested_metrics]
        )
        self.own_metrics = [metric for metric in self.metrics if metric.formula]

        self.leaderboard = Leaderboard(runs, variant=self.base.variant)
        #: The base's ratings, without the bots that met no other.
        self.ratings = self.leaderboard.ratings.filter(pl.len().over("league") > 1)
        base_pool = runs.pools[self.base.variant]
        self.scan = GameScan(base_pool.has_moves)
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
        if self.base_group and (typical := typical_game(self.runs, self.base_group)):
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
        standing = self._judge_by_targets(run, winner) if run.games else None
        return Tuning(self.runs.entries[winner.variant], run.games, not run.missing(), standing)

    @cached_property
    def doubts(self) -> list[str]:
        """Which variants get no verdict, or a provisional one, and why."""
        return list(doubt_remarks(self.runs.entries, self.games, self._quoted))

    def _quoted(self, variant: int) -> str:
        return quoted_label(self.runs.entries[variant], self.base)

    def warnings(self) -> Iterator[str]:
        """Yield what a reader must know before trusting the findings. No warning names a path."""
        runs = self.runs
        yield from base_remarks(runs, self.base.variant)
        for run in runs.folders:
            yield from self._run_warnings(run)
        yield from runs.pooling_remarks
        yield from self._metric_warnings
        yield from spread_remarks(runs.entries, self.games)
        yield from house_rule_remarks(runs, self.games, self._quoted)
        if self._tables:
            table = pl.concat(self._tables)
            yield from few_deals_remarks(table, (pool.deals for pool in runs.pools))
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
        played = [entry for entry in self.runs.entries if self.games[entry.variant]]
        played = [entry for entry in played if entry is self.base or not entry.beaten_by]
        counts = {entry.rules["players"] for entry in played}
        for players in sorted(counts, key=lambda n: (n != self.base.rules["players"], n)):
            entries = [entry for entry in played if entry.rules["players"] == players]
            base = min(entries, key=lambda e: (e is not self.base, len(changes(e, self.base))))
            yield [base, *(entry for entry in entries if entry is not base)]

    def _measure(self, entries: Sequence[VariantEntry]) -> VariantGroup:
        """Measure these variants against the first of them."""
        runs, base = self.runs, entries[0]
        metrics = select_metrics(
            runs, [*self.metrics, *_EXTRA_METRICS, *metrics_needed(runs.entries)]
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
        self._tables.append(table)
        self._metric_warnings += balance.user_metric_remarks()
        self.any_forfeits |= balance.any_forfeits

        # The closer two bots are, the less their strength hides a seat's advantage.
        margins = table.filter(variant=base.variant, metric="mean_margin").drop_nulls("low")
        mixed = tuple(margins.filter(~pl.col("self_play")).sort("value", "lineup")["lineup"])
        self_playing = set(margins.filter("self_play")["lineup"])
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

    def _judge_by_targets(self, run: RunFolder, entry: VariantEntry) -> Standing | None:
        try:
            config = Config.checked(run.manifest.config | {"metrics": dict(self.runs.definitions)})
            bots = [bot.name for bot in entry.bots]
            targets = with_known_keys(read_targets(config), [entry.parsed_rules()], bots)
        except BadInputError:  # a metric that was a polars expression is not stored
            return None
        metrics = list(dict.fromkeys(target.metric for target in targets))
        runs = Runs([run])
        [(_, lineups)] = measure_variants(
            runs, [entry.variant], metrics, skill_ranking(runs, metrics)
        )
        return evaluate_targets(lineups, targets)


def _has_one_figure(name: str) -> bool:
    return name in METRICS and not METRICS[name].key


def _check_one_figure_each(metrics: Sequence[Metric]) -> None:
    for metric in metrics:
        if metric.key:
            raise BadInputError(
                f"{metric.name} has a figure for each {metric.key}, and a chart follows one "
                f"figure; choose from {', '.join(filter(_has_one_figure, METRICS))}"
            )
