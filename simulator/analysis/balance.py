"""Is the game fair, and what changes it: every metric, for each variant and lineup."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from simulator.analysis import cautions
from simulator.analysis.figures import Figures
from simulator.analysis.house_rules import on_house_rules
from simulator.analysis.intervals import Difference, holm
from simulator.analysis.leaderboard import Leaderboard
from simulator.analysis.learning import learnt_cell, on_learning
from simulator.analysis.measures import Focus, Measured, Metric, figures_together, measure_variants
from simulator.analysis.metrics import HEADLINE, MEAN_RESULTS, METRICS
from simulator.analysis.runs import Readable, Runs
from simulator.analysis.variants import find_variant, find_variants, swept_values
from simulator.analysis.wanted import Wanted, known_metrics, wanted_metrics
from simulator.words import listed

#: The chance of any wrong mark in one metric, or in the headline ones together.
MARK_LEVEL = 0.05
_SUMS_AT_ONCE = 2**18

_PRECISION = ("difference_error", "standard_error", "sample_size", "degrees_of_freedom")
_COLUMNS: dict[str, Any] = {
    "variant": pl.Int32,
    **dict.fromkeys(("lineup", "metric", "key"), pl.String),
    **dict.fromkeys(("value", "low", "high"), pl.Float64),
    **dict.fromkeys(("difference", "difference_low", "difference_high", "p_value"), pl.Float64),
    **dict.fromkeys(_PRECISION, pl.Float64),
    "self_play": pl.Boolean,
    "games": pl.Int64,
    "forfeits": pl.Int64,
}


class Balance:
    """The runs' metrics: all of them, or those wanted. `variants` and `base` take numbers or names.

    `table` has a row for each variant, lineup, metric and key. Its `difference` is from the same
    row of the base variant, and `significant` says whether that survives Holm's correction.
    `strongest_first` saves making a leaderboard, if the caller has the base's already.
    """

    def __init__(
        self,
        run: Readable,
        metrics: Wanted | None = None,
        *,
        variants: Iterable[int | str] = (),
        base: int | str = 0,
        focus: Focus | None = None,
        strongest_first: Sequence[str] | None = None,
    ) -> None:
        self.run = runs = Runs.of(run)
        entries = runs.entries
        self.base = find_variant(entries, base).variant
        #: `variant`, and with several, `variant_name` and the swept values; `learnt` if any was.
        self.variants = swept_values(entries)
        if any(entry.fit for entry in entries):
            self.variants.insert_column(
                self.variants.width, pl.Series("learnt", map(learnt_cell, entries))
            )
        self._all = metrics is None
        every = [*METRICS.values(), *known_metrics(runs)] if metrics is None else metrics
        #: By name, in the order asked for.
        self.metrics = {metric.name: metric for metric in wanted_metrics(runs, every)}
        self._gaps: dict[str, Counter[str]] = defaultdict(Counter)

        # The cautions draw on a few metrics of their own.
        needed = [
            *self.metrics.values(),
            *(METRICS[name] for name in cautions.metrics_for(entries)),
        ]
        named = {entry.variant for entry in find_variants(entries, variants)}
        chosen = sorted(named or range(len(entries)))
        if strongest_first is None:
            strongest_first = ladder(runs, needed, self.base)
        in_turn = dict.fromkeys((self.base, *chosen))
        sums = measure_variants(runs, in_turn, needed, strongest_first, focus=focus, compact=True)
        rows = self._rows(sums, compared=len(in_turn) > 1)
        measured = pl.DataFrame(list(rows), _COLUMNS, orient="row").fill_nan(None)
        self.any_forfeits = bool(measured["forfeits"].sum())
        self.metrics |= {metric.name: metric for metric in (focus.metrics if focus else ())}
        self._measured = measured.filter(pl.col("variant").is_in(chosen)).sort(
            "variant", maintain_order=True
        )
        asked = pl.col("metric").is_in(list(self.metrics))
        #: `table`, with `standard_error`, `difference_error`, `degrees_of_freedom`, and for a
        #: share the effective `sample_size` of its Wilson interval.
        self.detailed = _marked(self._measured.filter(asked).drop_nulls("value")).join(
            self.variants, on="variant", maintain_order="left"
        )
        self.table = self.detailed.drop(_PRECISION)

    @cached_property
    def remarks(self) -> list[str]:
        """What a reader must know, in sentences."""
        entries, measured = self.run.entries, self._measured
        variants = measured["variant"].unique(maintain_order=True).to_list()
        return [
            *self.run.remarks,
            *self._on_absent_metrics(),
            *self.on_own_metrics(),
            *cautions.on_forfeits(measured),
            *cautions.on_few_deals(
                self.table, (self.run.pools[v].deals for v in measured["variant"].unique())
            ),
            *cautions.on_mixed_lineups(self.table),
            *cautions.on_disagreement(measured, entries),
            *cautions.on_idle_rules(measured, entries, self.run.has_moves),
            *on_house_rules(self.run, variants),
            *on_learning(entries, variants),
        ]

    def _rows(
        self, measured: Iterable[tuple[int, list[Measured]]], compared: bool
    ) -> Iterator[tuple[Any, ...]]:
        """The base comes first. If others follow, they are `compared` with it."""
        sides = self.run.entries[self.base].parsed_rules().sides
        base: dict[str, dict[str, Figures]] = {}
        users = self.metrics.keys() - METRICS.keys()
        waiting: list[Measured] = []
        held = 0
        for variant, lineups in measured:
            for lineup in lineups:
                for name in users.intersection(lineup.metrics):
                    self._gaps[name].update(lineup.gaps(name))
                waiting.append(lineup)
                held += lineup.size
                if held > _SUMS_AT_ONCE:
                    yield from _rows_of(waiting, base, sides)
                    waiting, held = [], 0
            if variant == self.base and compared:
                yield from _rows_of(waiting, base, sides)
                waiting, held = [], 0
                base = {lineup.lineup: lineup.figures() for lineup in lineups}
        yield from _rows_of(waiting, base, sides)

    def on_own_metrics(self) -> Iterator[str]:
        """Where a user's metric had no number to give."""
        for name, gaps in sorted(self._gaps.items()):
            if gaps["null"]:
                yield f"{name} is null in {gaps['null']:,} of the games, which it leaves out."
            if gaps["not finite"]:
                yield (
                    f"{name} has no figure where a game's value is not a finite number, as after "
                    "an overflow or a division by zero; NULLIF(x, 0) leaves such games out."
                )

    def _on_absent_metrics(self) -> Iterator[str]:
        has_moves, asked = self.run.has_moves, self.metrics.values()
        if not has_moves and (names := [metric.name for metric in asked if metric.needs_moves]):
            whose = "this run holds" if len(self.run.folders) == 1 else "some of these runs hold"
            yield (
                f"{listed(names)} need{'s' * (len(names) == 1)} the moves, and {whose} "
                "scores only; record it with --record all."
            )
        for metric in (metric for metric in asked if metric.name not in self.table["metric"]):
            explained = metric.name in self._gaps or (metric.needs_moves and not has_moves)
            if self.run.games and not (self._all or explained or metric.name in HEADLINE):
                need = cautions.NEEDS.get(metric.name, "games that this run does not hold")
                yield f"{metric.name} needs {need}."


def ladder(run: Readable, metrics: Sequence[Metric], base: int = 0) -> list[str]:
    """The bots, strongest first, if `skill` is among the metrics.

    One variant orders them for all, so that every variant's figure is of the same pair.
    """
    if METRICS["skill"] not in metrics:
        return []
    runs = Runs.of(run)
    if runs.configured("schedule") == ["self-play"] * len(runs.folders):
        return []
    played = [pool.number for pool in runs.pools if pool.games] or [base]
    board = Leaderboard(runs, variant=base if base in played else played[0])
    return board.ratings["bot"].to_list()


def _rows_of(
    lineups: list[Measured], base: dict[str, dict[str, Figures]], sides: int
) -> Iterator[tuple[Any, ...]]:
    """Each is compared with the same lineup of the `base`, which has so many `sides`."""
    alike = defaultdict(list)
    for lineup in lineups:
        alike[lineup.lineup if lineup.lineup in base else "", lineup.sides].append(lineup)
    found = {}
    for (called, own_sides), some in alike.items():
        for name, places, own in figures_together(some):
            columns = [*own.interval()]
            other = base.get(called, {}).get(name)
            if other and (own_sides == sides or name not in MEAN_RESULTS):
                columns += own.less(other)
            else:
                columns += [np.full(columns[0].shape, np.nan)] * len(Difference._fields)
            columns += own.precision()
            for place, numbers in zip(places, np.stack(columns, axis=-1).tolist(), strict=True):
                found[id(some[place]), name] = zip(own.keys, numbers, strict=True)
    for lineup in lineups:
        counts = (lineup.self_play, lineup.games, lineup.forfeits)
        for name in lineup.metrics:
            for key, numbers in found[id(lineup), name]:
                yield lineup.variant, lineup.lineup, name, key, *numbers, *counts


def _marked(table: pl.DataFrame) -> pl.DataFrame:
    p_values = table["p_value"].to_numpy()
    stands = np.zeros(len(table), bool)
    for name in table["metric"].unique():
        rows = (table["metric"] == name).to_numpy()
        stands[rows] = holm(p_values[rows], MARK_LEVEL / (len(HEADLINE) if name in HEADLINE else 1))
    significant = pl.when(pl.col("p_value").is_not_null()).then(pl.Series(stands))
    return table.insert_column(table.columns.index("p_value") + 1, significant.alias("significant"))
