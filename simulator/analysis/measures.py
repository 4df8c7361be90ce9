"""What a metric is made of, and how it is summed over a run in flat memory.

A metric turns some `Games` into a `Measure`, with a row for each game. Those rows are summed by
group of deals into `LineupSums`, which add up from batch to batch and at last give `Figures`.
"""

import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csc_array

from simulator.analysis.formulas import Formula
from simulator.analysis.games import MOVE_COLUMNS, SHAPE_RULES, Games, read_games
from simulator.analysis.intervals import (
    GROUPS,
    Array,
    Figures,
    Floats,
    Kind,
    allow_for_fits,
    deal_group,
    effective_count,
    has_enough_deals,
    jackknife,
    ratio,
)
from simulator.analysis.runs import Runs
from simulator.analysis.tables import PartBatch
from simulator.records.folder import map_ahead
from simulator.records.manifest import NOT_IMPORTED

_THREADS = min(4, (os.cpu_count() or 1) + 1)  # one is usually waiting for the GIL
_GAMES_PER_BATCH = 20_000
#: Parts with fewer games than this keep Python busy, and threads would only fight over the GIL.
_SMALL_PART = 500
_MIN_GROUPS = 32
_OTHER_HUNDREDTHS = ("tile_effect", "relative_margin")


class SumRows(NamedTuple):
    """The rows of an array of sums: those of the groups of deals, and then one for each fit."""

    by_group: Array  # each group's row
    fits: int = 0

    @property
    def first_fit(self) -> int:
        return int(self.by_group.max()) + 1


_ROW_PER_GROUP = SumRows(np.arange(GROUPS))


@dataclass(frozen=True)
class Measure:
    """Arrays with a row for each game, and how their sums become a figure for each key.

    With only `values`, the figure is their mean. With `weights`, it is the sum of `values` over
    the sum of `weights`. A custom `figure` is given the sums of `values`, of `weights` (or the
    number of games) and of each array in `extra`, every one as `[any, column]`. A figure that
    compares within strata, such as seats, has its keys' columns once for each stratum.
    """

    values: Array
    weights: Array | None = None
    keys: Sequence[object] = (None,)
    extra: tuple[Array, ...] = ()
    figure: Callable[..., Floats] = ratio
    #: Each row's group, as in `Games`. It is needed only if the rows include forfeited games.
    group: Array | None = None


@dataclass(frozen=True)
class Metric:
    name: str
    summary: str
    kind: Kind
    key: str  # what its keys are, such as "seat"; empty if it has none
    reads: tuple[str, ...]  # the columns that it needs beyond `bot`, `result` and `score`
    #: Returns None where the metric has no meaning for the lineup or the rules.
    measure: Callable[[Games], Measure | None]
    formula: Formula | None = None  # only a user's metric has one

    @property
    def in_hundredths(self) -> bool:
        """Whether it is a share or a difference of shares, and so can be shown as a percentage."""
        return self.kind in ("share", "portion", "gap") or self.name in _OTHER_HUNDREDTHS

    @property
    def needs_moves(self) -> bool:
        if self.formula:
            return self.formula.table == "moves"
        return any(name in MOVE_COLUMNS for name in self.reads)


@dataclass
class MetricSums:
    """A measure summed by group of deals."""

    kind: Kind
    keys: tuple[str | None, ...]
    figure: Callable[..., Floats]
    arrays: list[Floats]  # `values`, `weights` and each of `extra`, as [row, column]
    null_games: int | None  # for a user's metric, the number of games in which it is null

    def add(self, other: "MetricSums") -> None:
        self.arrays = [a + b for a, b in zip(self.arrays, other.arrays, strict=True)]
        if self.null_games is not None:
            self.null_games += other.null_games or 0


@dataclass
class LineupSums:
    """The sums of some metrics over the games of one lineup in one variant."""

    variant: int
    sides: int
    lineup: str
    bots: tuple[str, ...]
    games: int
    forfeits: int
    deals: int
    games_by_row: Floats
    fit_rows: int  # how many of the rows, at their end, are for fits
    #: By name, the metrics that have a meaning for this lineup.
    metrics: dict[str, MetricSums]
    error_factor: float = 1  # as in `Pool`

    @classmethod
    def from_games(
        cls, games: Games, metrics: Iterable[Metric], rows: SumRows = _ROW_PER_GROUP
    ) -> "LineupSums":
        """Measure and sum some games."""
        sum_games = _GroupSummer(games.group, rows)
        counts = sum_games(np.ones(len(games)))
        sums = {}
        for metric in metrics:
            measure = metric.measure(games)
            if measure is None or not len(measure.keys):
                continue
            summed = sum_games if measure.group is None else _GroupSummer(measure.group, rows)
            weights = counts if measure.weights is None else summed(measure.weights)
            sums[metric.name] = MetricSums(
                metric.kind,
                tuple(None if key is None else str(key) for key in measure.keys),
                measure.figure,
                [summed(measure.values), weights, *map(summed, measure.extra)],
                int(np.sum(measure.weights == 0)) if metric.formula else None,
            )
        return cls(
            variant=games.variant,
            sides=games.rules.sides,
            lineup=games.lineup,
            bots=games.bots,
            games=len(games),
            forfeits=games.forfeits,
            deals=1 + int(np.count_nonzero(np.diff(games.deal))) if len(games) else 0,
            games_by_row=counts[:, 0],
            fit_rows=rows.fits,
            metrics=sums,
        )

    @property
    def self_play(self) -> bool:
        return len(self.bots) == 1

    @property
    def fits(self) -> int:
        """The effective number of fits that played. It is 0 if no bot of the lineup learns."""
        return effective_count(self.games_by_row[len(self.games_by_row) - self.fit_rows :])

    @property
    def size(self) -> int:
        """How many numbers it holds."""
        return sum(array.size for sums in self.metrics.values() for array in sums.arrays)

    def add(self, other: "LineupSums") -> None:
        self.games += other.games
        self.forfeits += other.forfeits
        self.deals += other.deals
        self.games_by_row = self.games_by_row + other.games_by_row
        for name, sums in other.metrics.items():
            if name in self.metrics:
                self.metrics[name].add(sums)
            else:  # pooled runs that differ in their repeats may differ in their metrics
                self.metrics[name] = sums

    def figures(self) -> dict[str, Figures]:
        """Each metric's figures, by its name."""
        return {
            name: _figures(self, name, sums.arrays, np.array([self.deals]))
            for name, sums in self.metrics.items()
        }

    def used_rows(self, name: str) -> Array:
        """Which rows count for a metric. A user's metric may count forfeited games too."""
        sums, played = self.metrics[name], self.games_by_row > 0
        return played if sums.null_games is None else played | sums.arrays[1].any(axis=1)


def stacked_figures(lineups: Sequence[LineupSums]) -> Iterator[tuple[str, list[int], Figures]]:
    """Compute the figures of many lineups, stacking those whose sums have the same layout.

    For small variants this saves most of NumPy's overhead. Yields a metric's name, indices into
    `lineups`, and those lineups' figures along a leading axis.
    """
    stacks: dict[tuple[str, Hashable], list[int]] = defaultdict(list)
    for index, lineup in enumerate(lineups):
        fits = lineup.fits
        for name, sums in lineup.metrics.items():
            shapes = tuple(array.shape for array in sums.arrays)
            layout = sums.figure, sums.keys, shapes, lineup.used_rows(name).tobytes(), fits
            stacks[name, (layout, lineup.error_factor)].append(index)
    for (name, _), indices in stacks.items():
        stack = [lineups[index] for index in indices]
        by_lineup = (lineup.metrics[name].arrays for lineup in stack)
        arrays = [np.array(each) for each in zip(*by_lineup, strict=True)]
        deals = np.array([[lineup.deals] for lineup in stack])
        yield name, indices, _figures(stack[0], name, arrays, deals)


def _figures(like: LineupSums, name: str, arrays: Sequence[Floats], deals: Array) -> Figures:
    """Estimate a metric from `arrays[..., row, column]`, which are laid out as in `like`."""
    layout, groups = like.metrics[name], len(like.games_by_row) - like.fit_rows
    used, used_fits = np.split(like.used_rows(name), [groups])
    ends = list(itertools.accumulate((array.shape[-1] for array in arrays), initial=0))

    def figure(totals: Floats) -> Floats:
        return layout.figure(*(totals[:, start:stop] for start, stop in itertools.pairwise(ends)))

    weights = np.moveaxis(arrays[1], -2, 0)[:groups]
    keys = min(weights.shape[-1], len(layout.keys))
    strata = weights.reshape(*weights.shape[:-1], -1, keys)  # [group, ..., stratum, key]
    # A figure that compares within strata needs enough deals in every stratum that has games.
    empty = strata.sum(axis=(0, -1))[..., None] == 0
    enough = (has_enough_deals(strata) | empty).all(axis=-2) & ~empty.all(axis=-2)
    sums, fit_sums = np.split(np.concatenate(arrays, axis=-1), [groups], axis=-2)
    estimate = jackknife(figure, sums, used, np.asarray(enough))
    if like.fit_rows:
        by_fit = jackknife(figure, fit_sums, used_fits, np.asarray(enough))
        estimate = allow_for_fits(estimate, by_fit, like.fits, deals)

    by_key = strata.sum(axis=-2)
    deals_by_key = (by_key > 0).sum(axis=0) * np.maximum(deals / max(used.sum(), 1), 1)
    max_trials = np.minimum(by_key.sum(axis=0), deals_by_key)
    return Figures(layout.kind, list(layout.keys), estimate.times(like.error_factor), max_trials)


class _GroupSummer:
    """Sums an array with a row for each game into its group's row, and also into its fit's."""

    def __init__(self, group: Array, rows: SumRows) -> None:
        fit_from_1, group = np.divmod(group, GROUPS)
        self._count = rows.first_fit + rows.fits
        self._rows = [rows.by_group[group]]
        if fit_from_1.any():
            self._rows.append(rows.first_fit + fit_from_1 - 1)

    def __call__(self, values: Array) -> Floats:
        if values.ndim == 1:
            sums = sum(np.bincount(row, values, self._count) for row in self._rows)
            return np.asarray(sums, float)[:, None]
        return np.asarray(self._matrix @ values)

    @cached_property
    def _matrix(self) -> csc_array:
        rows = np.column_stack(self._rows)
        games, each = rows.shape
        starts = each * np.arange(games + 1)
        return csc_array((np.ones(rows.size), rows.ravel(), starts), (self._count, games))


class Focus(NamedTuple):
    """Extra work on one variant, to be done while its games are being read anyway."""

    variant: int
    metrics: Sequence[Metric]
    watch: Callable[[Games], None]  # is given all of its games, from several threads


def measure_variants(
    runs: Runs,
    variants: Iterable[int],
    metrics: Sequence[Metric],
    ranking: Sequence[str] = (),
    *,
    focus: Focus | None = None,
    compact: bool = False,
) -> Iterator[tuple[int, list[LineupSums]]]:
    """Yield each of these variants that has games, with its lineups' sums, self-play first.

    `ranking` has the bots, strongest first, for `skill`. A metric that needs the moves is left
    out of a variant that lacks some. `compact` is quicker on few deals, but its figures can be
    paired only with others from the same call.
    """
    seed_offset = min(folder.manifest.seed for folder in runs.folders)
    group_rows = _group_rows(runs)
    if compact:
        group_rows = _without_empty_rows(group_rows, runs, seed_offset)
    fits = (fit for o in runs.origins for fit in o.entry.fits_in(o.entry.deals)[-1:])
    rows = SumRows(group_rows, max(fits, default=-1) + 1)

    def metrics_for(variants: Container[int], has_moves: bool) -> list[Metric]:
        extra = focus.metrics if focus and focus.variant in variants else ()
        return [m for m in dict.fromkeys((*metrics, *extra)) if has_moves or not m.needs_moves]

    def measure(batch: PartBatch) -> list[LineupSums]:
        wanted = metrics_for({o.pool.number for o in batch.origins.values()}, batch.run.has_moves)
        if batch.run.manifest.is_import:
            wanted = [metric for metric in wanted if set(metric.reads).isdisjoint(NOT_IMPORTED)]
        columns = {name for metric in wanted for name in metric.reads}
        formulas = [metric.formula for metric in wanted if metric.formula]
        sums = []
        for games in read_games(batch, columns, ranking, formulas, seed_offset):
            usable = metrics_for({games.variant}, runs.pools[games.variant].has_moves)
            sums.append(LineupSums.from_games(games, [m for m in usable if m in wanted], rows))
            if focus and focus.variant == games.variant:
                focus.watch(games)
        return sums

    parts = sum(len(folder.parts) for folder in runs.folders)
    threads = 1 if runs.games < _SMALL_PART * parts else _THREADS
    batches = runs.batches(variants, games=_GAMES_PER_BATCH, same_rules=SHAPE_RULES)
    pieces = itertools.chain.from_iterable(map_ahead(measure, batches, threads))
    for variant, in_variant in itertools.groupby(pieces, lambda piece: piece.variant):
        totals: dict[tuple[str, tuple[str, ...]], LineupSums] = {}
        for piece in in_variant:
            if (key := (piece.lineup, piece.bots)) in totals:
                totals[key].add(piece)
            else:
                totals[key] = piece
        yield variant, sorted(totals.values(), key=lambda sums: (not sums.self_play, sums.lineup))


def _group_rows(runs: Runs) -> Array:
    """Map each group of deals to its row of sums.

    Every lineup has every row, so with many lineups the groups share rows, to bound the memory.
    """
    seatings = max(
        origin.entry.games_per_deal // origin.run.manifest.config.get("repeats", 1)
        for origin in runs.origins
    )
    rows = GROUPS
    while rows > _MIN_GROUPS and rows * seatings > _MIN_GROUPS * GROUPS:
        rows //= 2
    return np.arange(GROUPS) % rows


def _without_empty_rows(group_rows: Array, runs: Runs, seed_offset: int) -> Array:
    """Renumber the rows, leaving out those in which no deal falls."""
    dealt = {(o.run.manifest.seed - seed_offset, o.entry.deals) for o in runs.origins}
    if any(len(deals) >= GROUPS for _, deals in dealt):
        return group_rows
    used = np.zeros(GROUPS, bool)
    for seed, deals in dealt:
        groups = pl.select(deal_group(pl.int_range(deals.start, deals.stop), seed))
        used[group_rows[groups.to_series().to_numpy()]] = True
    return np.asarray(np.maximum(used.cumsum() - 1, 0)[group_rows])
