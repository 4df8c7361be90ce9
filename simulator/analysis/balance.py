"""Is the game fair, and what changes it: every metric, for each variant and lineup."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from simulator.analysis import cautions
from simulator.analysis.intervals import Difference, holm
from simulator.analysis.leaderboard import Leaderboard
from simulator.analysis.measures import Figures, Measured, Metric, measure_variants
from simulator.analysis.metrics import HEADLINE, MEAN_RESULTS, METRICS, find_metric
from simulator.analysis.variants import find_variant, listed, sides_of, swept_values, unfinished
from simulator.records.folder import RunFolder

#: The chance of any wrong mark in one metric, or in the headline ones together.
MARK_LEVEL = 0.05

_COLUMNS: dict[str, Any] = {
    "variant": pl.Int32,
    **dict.fromkeys(("lineup", "metric", "key"), pl.String),
    **dict.fromkeys(("value", "low", "high"), pl.Float64),
    **dict.fromkeys(("difference", "difference_low", "difference_high", "p_value"), pl.Float64),
    "self_play": pl.Boolean,
    "games": pl.Int64,
    "forfeits": pl.Int64,
}


class Balance:
    """A run's metrics: all of them, or those named. `variants` and `base` take numbers or names.

    `table` has a row for each variant, lineup, metric and key. Its `difference` is from the same
    row of the base variant, and `significant` says whether that survives Holm's correction.
    """

    def __init__(
        self,
        run: RunFolder,
        metrics: Iterable[str] | None = None,
        *,
        variants: Iterable[int | str] = (),
        base: int | str = 0,
    ) -> None:
        entries = run.manifest.variants
        self.run = run
        self.base = find_variant(entries, base).variant
        #: `variant`, and with several, `variant_name` and the swept values.
        self.variants = swept_values(entries)
        self._all = metrics is None
        self._asked = [find_metric(name) for name in (METRICS if metrics is None else metrics)]
        self._has_moves = run.has_moves and all(part.moves for part in run.parts)

        # The cautions draw on a few metrics of their own.
        needed = [*self._asked, *(METRICS[name] for name in cautions.metrics_for(entries))]
        usable = [m for m in dict.fromkeys(needed) if self._has_moves or not m.needs_moves]
        chosen = sorted({find_variant(entries, v).variant for v in variants}) or range(len(entries))
        rows = self._rows(dict.fromkeys((self.base, *chosen)), usable)
        measured = pl.DataFrame(list(rows), _COLUMNS, orient="row").fill_nan(None)
        self._measured = measured.filter(pl.col("variant").is_in(chosen)).sort(
            "variant", maintain_order=True
        )
        asked = pl.col("metric").is_in([metric.name for metric in self._asked])
        self.table = _marked(self._measured.filter(asked).drop_nulls("value")).join(
            self.variants, on="variant", maintain_order="left"
        )

    @cached_property
    def remarks(self) -> list[str]:
        """What a reader must know, in sentences."""
        entries, measured = self.run.manifest.variants, self._measured
        return [
            *unfinished(self.run),
            *self._on_absent_metrics(),
            *cautions.on_forfeits(measured),
            *cautions.on_few_games(measured),
            *cautions.on_mixed_lineups(self.table),
            *cautions.on_disagreement(measured, entries),
            *cautions.on_idle_rules(measured, entries, self._has_moves),
        ]

    def _rows(self, variants: Iterable[int], metrics: list[Metric]) -> Iterator[tuple[Any, ...]]:
        entries = self.run.manifest.variants
        base: dict[str, dict[str, Figures]] = {}
        for variant, lineups in measure_variants(
            self.run, variants, metrics, ladder(self.run, metrics, self.base)
        ):
            unlike = (
                MEAN_RESULTS if sides_of(entries[variant]) != sides_of(entries[self.base]) else ()
            )
            for lineup in lineups:
                figures, others = lineup.figures(), base.get(lineup.lineup, {})
                others = {name: own for name, own in others.items() if name not in unlike}
                yield from _lineup_rows(variant, lineup, figures, others)
                if variant == self.base:
                    base[lineup.lineup] = figures

    def _on_absent_metrics(self) -> Iterator[str]:
        absent = [metric for metric in self._asked if metric.name not in self.table["metric"]]
        if not self._has_moves and (names := [m.name for m in absent if m.needs_moves]):
            yield (
                f"{listed(names)} need{'s' * (len(names) == 1)} the moves, and this run holds "
                "scores only; record it with --record all."
            )
        for metric in absent:
            explained = metric.needs_moves and not self._has_moves
            if self.run.games and not (self._all or explained or metric.name in HEADLINE):
                need = cautions.NEEDS.get(metric.name, "games that this run does not hold")
                yield f"{metric.name} needs {need}."


def ladder(run: RunFolder, metrics: Sequence[Metric], base: int = 0) -> list[str]:
    """The bots, strongest first, if `skill` is among the metrics.

    One variant orders them for all, so that every variant's figure is of the same pair.
    """
    if METRICS["skill"] not in metrics or run.manifest.config.get("schedule") == "self-play":
        return []
    played = [part.variant for part in run.parts] or [base]
    board = Leaderboard([run], variant=base if base in played else played[0])
    return board.ratings["bot"].to_list()


def _lineup_rows(
    variant: int, lineup: Measured, figures: dict[str, Figures], base: dict[str, Figures]
) -> Iterator[tuple[Any, ...]]:
    counts = (lineup.self_play, lineup.games, lineup.forfeits)
    for name, own in figures.items():
        none = Difference(*np.full((4, len(own.keys)), np.nan))
        columns = (*own.interval(), *(own.less(base[name]) if name in base else none))
        for key, *numbers in zip(own.keys, *(column.tolist() for column in columns), strict=True):
            yield variant, lineup.lineup, name, key, *numbers, *counts


def _marked(table: pl.DataFrame) -> pl.DataFrame:
    p_values = table["p_value"].to_numpy()
    stands = np.zeros(len(table), bool)
    for name in table["metric"].unique():
        rows = (table["metric"] == name).to_numpy()
        stands[rows] = holm(p_values[rows], MARK_LEVEL / (len(HEADLINE) if name in HEADLINE else 1))
    significant = pl.when(pl.col("p_value").is_not_null()).then(pl.Series(stands))
    return table.insert_column(table.columns.index("p_value") + 1, significant.alias("significant"))
