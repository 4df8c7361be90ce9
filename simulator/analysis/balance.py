"""The balance table: every metric for each variant and lineup, and its change from the base."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from simulator.analysis.intervals import Difference, Figures, holm
from simulator.analysis.leaderboard import Leaderboard
from simulator.analysis.learning import doubt_remarks, learning_label, spread_remarks
from simulator.analysis.measures import Focus, LineupSums, Metric, measure_variants, stacked_figures
from simulator.analysis.metric_selection import (
    MetricSelection,
    select_metrics,
    stored_metrics,
    try_metrics,
)
from simulator.analysis.metrics import HEADLINE, MEAN_RESULTS, METRICS, REQUIREMENTS
from simulator.analysis.remarks import (
    base_remarks,
    disagreement_remarks,
    few_deals_remarks,
    forfeit_remarks,
    house_rule_remarks,
    loser_remarks,
    metrics_needed,
    mixed_lineup_remarks,
    unused_rule_remarks,
)
from simulator.analysis.runs import Runs
from simulator.analysis.variants import find_variant, swept_values
from simulator.words import listed

#: The chance that any row is wrongly `significant`: in one metric, or in all headline metrics.
SIGNIFICANCE_LEVEL = 0.05
#: Lineups wait to be computed together until they hold so many sums.
_MAX_PENDING_SUMS = 2**18

_PRECISION = (
    "difference_error",
    "standard_error",
    "sample_size",
    "degrees_of_freedom",
    "fit_share",
)
_COLUMNS: dict[str, Any] = {
    "variant": pl.Int64,
    **dict.fromkeys(("lineup", "metric", "key"), pl.String),
    **dict.fromkeys(("value", "low", "high"), pl.Float64),
    **dict.fromkeys(("difference", "difference_low", "difference_high", "p_value"), pl.Float64),
    **dict.fromkeys(_PRECISION, pl.Float64),
    "self_play": pl.Boolean,
    "games": pl.Int64,
    "forfeits": pl.Int64,
}

Row = tuple[Any, ...]


class Balance:
    """The figures of some metrics, by default all, in some variants, by default all.

    `variants` and `base` take numbers or names. A caller that has the base's leaderboard can pass
    its bots as `strongest_first`, to save computing it again.
    """

    def __init__(
        self,
        runs: Runs,
        metrics: MetricSelection | None = None,
        *,
        variants: Iterable[int | str] = (),
        base: int | str | None = None,
        focus: Focus | None = None,
        strongest_first: Sequence[str] | None = None,
    ) -> None:
        self.run = runs
        entries = runs.entries
        self.base = runs.base if base is None else find_variant(entries, base).variant
        #: `variant`; with several, `variant_name` and the swept values; and perhaps `learnt`.
        self.variants = swept_values(entries)
        if any(learnt := list(map(learning_label, entries))):
            self.variants = self.variants.with_columns(learnt=pl.Series(learnt, dtype=pl.String))

        self._has_all_metrics = metrics is None
        if metrics is None:
            metrics = [*METRICS.values(), *stored_metrics(runs)]
        #: By name, in the order asked for.
        self.metrics = {metric.name: metric for metric in select_metrics(runs, metrics)}
        #: For each user's metric that was measured, the number of games in which it was null.
        self._null_games: Counter[str] = Counter()
        self._not_finite: set[str] = set()

        needed = [*self.metrics.values(), *(METRICS[name] for name in metrics_needed(entries))]
        named = {find_variant(entries, wanted).variant for wanted in variants}
        chosen = sorted(named or range(len(entries)))
        if strongest_first is None:
            strongest_first = skill_ranking(runs, needed, self.base)
        order = dict.fromkeys((self.base, *chosen))
        sums = measure_variants(runs, order, needed, strongest_first, focus=focus, compact=True)
        #: By lineup, the variants in which no difference can be put down to the rules.
        self._untestable: dict[str, set[int]] = defaultdict(set)
        rows = list(self._rows(sums, compare=len(order) > 1))
        measured = self._without_untestable(
            pl.DataFrame(rows, _COLUMNS, orient="row").fill_nan(None)
        )

        self.any_forfeits = bool(measured["forfeits"].sum())
        if focus:
            self.metrics |= {metric.name: metric for metric in focus.metrics}
        #: Includes the metrics that only the remarks need, and rows without a value.
        self._measured = measured.filter(pl.col("variant").is_in(chosen)).sort(
            "variant", maintain_order=True
        )
        asked = self._measured.filter(pl.col("metric").is_in(list(self.metrics)))
        #: `table`, with `standard_error`, `difference_error`, `degrees_of_freedom`, `fit_share`,
        #: and for a share the effective `sample_size` of its Wilson interval.
        self.detailed = _with_significance(asked.drop_nulls("value")).join(
            self.variants, on="variant", maintain_order="left"
        )
        #: A row for each variant, lineup, metric and key. `difference` is from the same row of
        #: the base, and `significant` says whether that survives Holm's correction.
        self.table = self.detailed.drop(_PRECISION)

    @cached_property
    def doubts(self) -> list[str]:
        """The remarks that come before all else: on variants without a verdict, or provisional."""
        variants = self._measured["variant"].unique(maintain_order=True)
        return list(doubt_remarks(self.run.entries, variants))

    @cached_property
    def remarks(self) -> list[str]:
        """What else a reader of the table must know, in sentences."""
        runs, measured = self.run, self._measured
        variants = measured["variant"].unique(maintain_order=True).to_list()
        return [
            *base_remarks(runs, self.base),
            *runs.remarks,
            *self._absent_metric_remarks(),
            *self.user_metric_remarks(),
            *forfeit_remarks(measured),
            *few_deals_remarks(self.table, (runs.pools[v].deals for v in variants)),
            *mixed_lineup_remarks(self.table),
            *disagreement_remarks(measured, runs.entries),
            *unused_rule_remarks(measured, runs.entries, runs.has_moves),
            *house_rule_remarks(runs, variants),
            *loser_remarks(measured, runs.entries),
            *spread_remarks(runs.entries, variants),
        ]

    def user_metric_remarks(self) -> Iterator[str]:
        """Say where a user's metric had no number to give."""
        _, errors = try_metrics(self.run.definitions)
        for error in errors:
            yield f"The tables leave out the stored {error}"
        for name, games in sorted(self._null_games.items()):
            if games:
                yield f"{name} is null in {games:,} of the games, which it leaves out."
            if name in self._not_finite:
                yield (
                    f"{name} has no figure where a game's value is not a finite number, as after "
                    "an overflow or a division by zero; NULLIF(x, 0) leaves such games out."
                )

    def _absent_metric_remarks(self) -> Iterator[str]:
        """Say why a metric that was asked for has no rows."""
        runs = self.run
        need_moves = [m.name for m in self.metrics.values() if m.needs_moves and not runs.has_moves]
        if need_moves:
            need = "needs" if len(need_moves) == 1 else "need"
            holder = "this run holds" if len(runs.folders) == 1 else "some of these runs hold"
            yield (
                f"{listed(need_moves)} {need} the moves, and {holder} scores only; "
                "record it with --record all."
            )
        if self._has_all_metrics or not runs.games:
            return
        skipped = {*self.table["metric"].unique(), *self._null_games, *need_moves, *HEADLINE}
        for name in self.metrics:
            if name not in skipped:
                yield f"{name} needs {REQUIREMENTS.get(name, 'games that this run does not hold')}."

    def _rows(self, sums: Iterable[tuple[int, list[LineupSums]]], compare: bool) -> Iterator[Row]:
        """The table's rows, from the sums of each variant in turn, starting with the base."""
        base_sides = self.run.entries[self.base].parsed_rules().sides
        base: dict[str, dict[str, Figures]] = {}
        pending: list[LineupSums] = []
        pending_sums = 0
        for variant, lineups in sums:
            for lineup in lineups:
                lineup.error_factor = self.run.pools[variant].error_factor
                self._note_missing_values(lineup)
                if lineup.fits == 1 or self.run.entries[variant].beaten_by:
                    self._untestable[lineup.lineup].add(variant)
                pending.append(lineup)
                pending_sums += lineup.size
                if pending_sums > _MAX_PENDING_SUMS:
                    yield from _lineup_rows(pending, base, base_sides)
                    pending, pending_sums = [], 0
            if variant == self.base and compare:
                # The base's own rows must go first, or it would be compared with itself.
                yield from _lineup_rows(pending, base, base_sides)
                pending, pending_sums = [], 0
                base = {lineup.lineup: lineup.figures() for lineup in lineups}
        yield from _lineup_rows(pending, base, base_sides)

    def _without_untestable(self, table: pl.DataFrame) -> pl.DataFrame:
        """Remove the p-values of differences that may be the bots' doing, and so their stars."""
        rows = (
            (pl.col("lineup") == lineup)
            & (pl.col("variant").is_in(variants) | (self.base in variants))
            for lineup, variants in self._untestable.items()
        )
        return table.with_columns(pl.when(~pl.any_horizontal(False, *rows)).then("p_value"))

    def _note_missing_values(self, lineup: LineupSums) -> None:
        for name, sums in lineup.metrics.items():
            if sums.null_games is not None:
                self._null_games[name] += sums.null_games
                if np.isnan(sums.arrays[0]).any():
                    self._not_finite.add(name)


def skill_ranking(runs: Runs, metrics: Sequence[Metric], base: int = 0) -> list[str]:
    """The bots, strongest first, if `skill` is among the metrics and different bots met.

    The base ranks them for all variants, so that every variant's figure is of the same pair.
    """
    if METRICS["skill"] not in metrics:
        return []
    if runs.configured("schedule") == ["self-play"] * len(runs.folders):
        return []
    played = [pool.number for pool in runs.pools if pool.games] or [base]
    board = Leaderboard(runs, variant=base if base in played else played[0])
    return board.ratings["bot"].to_list()


def _lineup_rows(
    lineups: list[LineupSums], base: dict[str, dict[str, Figures]], base_sides: int
) -> Iterator[Row]:
    """The rows of these lineups. `base` has the figures to compare with, by lineup and metric."""
    by_comparison = defaultdict(list)
    for index, lineup in enumerate(lineups):
        by_comparison[lineup.lineup if lineup.lineup in base else "", lineup.sides].append(index)

    numbers = {}  # by the lineup's index and the metric: for each key, the row's numbers
    for (base_lineup, sides), indices in by_comparison.items():
        for name, stacked, figures in stacked_figures([lineups[index] for index in indices]):
            comparable = sides == base_sides or name not in MEAN_RESULTS
            other = base.get(base_lineup, {}).get(name) if comparable else None
            for position, by_key in zip(stacked, _numbers(figures, other), strict=True):
                numbers[indices[position], name] = zip(figures.keys, by_key, strict=True)

    for index, lineup in enumerate(lineups):
        counts = (lineup.self_play, lineup.games, lineup.forfeits)
        for name in lineup.metrics:
            for key, row in numbers[index, name]:
                yield lineup.variant, lineup.lineup, name, key, *row, *counts


def _numbers(figures: Figures, base: Figures | None) -> list[list[list[float]]]:
    """The table's float columns for stacked figures, as `[lineup][key][column]`."""
    interval = figures.interval()
    missing = np.full_like(interval.value, np.nan)
    difference = figures.minus(base) if base else [missing] * len(Difference._fields)
    columns = np.stack([*interval, *difference, *figures.precision()], axis=-1)
    return list(columns.tolist())


def _with_significance(table: pl.DataFrame) -> pl.DataFrame:
    p_values = table["p_value"].to_numpy()
    passed = np.zeros(len(table), bool)
    for name in table["metric"].unique():
        rows = (table["metric"] == name).to_numpy()
        level = SIGNIFICANCE_LEVEL / len(HEADLINE) if name in HEADLINE else SIGNIFICANCE_LEVEL
        passed[rows] = holm(p_values[rows], level)
    significant = pl.when(pl.col("p_value").is_not_null()).then(pl.Series(passed))
    return table.insert_column(table.columns.index("p_value") + 1, significant.alias("significant"))
