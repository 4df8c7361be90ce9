"""What a metric is made of, and how it is summed over a run, part by part."""

import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csc_array

from simulator.analysis.figures import Figures, Kind
from simulator.analysis.formulas import Formula
from simulator.analysis.games import ALIKE, MOVE_COLUMNS, Games, read_games
from simulator.analysis.intervals import (
    GROUPS,
    Array,
    Estimate,
    Floats,
    are_enough,
    group_of,
    ratio,
)
from simulator.analysis.runs import PartBatch, Readable, Runs
from simulator.records.reading_ahead import ahead

_THREADS = min(4, (os.cpu_count() or 1) + 1)  # one is usually waiting for the GIL
_GAMES_AT_ONCE, _SMALL_PART = 20_000, 500
_FEWEST_GROUPS = 32
_OWN_ROWS = np.arange(GROUPS)


@dataclass(frozen=True)
class Measure:
    """Arrays with a row a game, and how their sums become a figure for each key.

    With only `values`, the figure is their mean. With `among`, it is the sum of `values` over
    the sum of `among`. Otherwise `figure` is given the sums of `values`, of `among` (or the count
    of games) and of each of `more`, every one as `[any, column]`. `among` may have its
    keys' columns once for each stratum, such as a seat.
    """

    values: Array
    among: Array | None = None
    keys: Sequence[object] = (None,)
    more: tuple[Array, ...] = ()
    figure: Callable[..., Floats] = ratio
    #: Each row's group of deals, if the rows are not just the games played to the end.
    group: Array | None = None


@dataclass(frozen=True)
class Metric:
    name: str
    summary: str
    kind: Kind
    key: str  # what its keys are, such as "seat"; empty if it has none
    reads: tuple[str, ...]
    #: Gives None where the metric has no meaning for the lineup or the rules.
    measure: Callable[[Games], Measure | None]
    #: That of a user's metric, which `read_games` works out for it.
    formula: Formula | None = None

    @property
    def in_hundredths(self) -> bool:
        """Whether it is a share, or a difference of shares."""
        return self.kind in ("share", "portion", "gap") or self.name == "tile_effect"

    @property
    def needs_moves(self) -> bool:
        if self.formula:
            return self.formula.table == "moves"
        return any(name in MOVE_COLUMNS for name in self.reads)


@dataclass
class _Sums:
    """A measure without its games: each of its arrays summed by group, as `[group, column]`."""

    kind: Kind
    keys: tuple[str | None, ...]
    figure: Callable[..., Floats]
    arrays: list[Floats]
    blank: int | None  # the games in which a user's metric is null


@dataclass
class Measured:
    """One lineup in one variant."""

    variant: int
    sides: int
    lineup: str
    bots: tuple[str, ...]
    games: int
    forfeits: int
    deals: int
    _counts: Floats
    _sums: dict[str, _Sums] = field(default_factory=dict)

    @classmethod
    def of(cls, games: Games, metrics: Iterable[Metric], rows: Array = _OWN_ROWS) -> "Measured":
        """`rows` gives each group of deals the row in which it is summed."""
        by_game = _Summing(games.group, rows)
        counts = by_game(np.ones(len(games)))
        deals = int(np.count_nonzero(games.deal[1:] != games.deal[:-1])) + bool(len(games))
        whose = games.variant, games.rules.sides, games.lineup, games.bots
        measured = cls(*whose, len(games), games.forfeits, deals, counts)
        for metric in metrics:
            if (measure := metric.measure(games)) and len(measure.keys):
                summed = by_game if measure.group is None else _Summing(measure.group, rows)
                among = counts if measure.among is None else summed(measure.among)
                arrays = [summed(measure.values), among, *map(summed, measure.more)]
                blank = int(np.sum(measure.among == 0)) if metric.formula else None
                keys = tuple(None if key is None else str(key) for key in measure.keys)
                measured._sums[metric.name] = _Sums(
                    metric.kind, keys, measure.figure, arrays, blank
                )
        return measured

    @property
    def self_play(self) -> bool:
        return len(self.bots) == 1

    @property
    def metrics(self) -> list[str]:
        """The names of those that have a meaning here."""
        return list(self._sums)

    @property
    def size(self) -> int:
        """How many sums it holds."""
        return sum(array.size for sums in self._sums.values() for array in sums.arrays)

    def add(self, other: "Measured") -> None:
        self.games += other.games
        self.forfeits += other.forfeits
        self.deals += other.deals
        self._counts = self._counts + other._counts
        # Runs that differ in their repeats may differ in their metrics.
        for name, sums in other._sums.items():
            if (own := self._sums.setdefault(name, sums)) is not sums:
                own.blank = None if own.blank is None else own.blank + (sums.blank or 0)
                own.arrays = [a + b for a, b in zip(own.arrays, sums.arrays, strict=True)]

    def figures(self) -> dict[str, Figures]:
        """By metric, leaving out those that have no meaning here."""
        return {
            name: _figures(sums, sums.arrays, self._used(sums), np.array(self.deals))
            for name, sums in self._sums.items()
        }

    def gaps(self, name: str) -> dict[str, int]:
        """For a user's metric: the games in which it is `null`, and whether any is `not finite`."""
        sums = self._sums[name]
        return {"null": sums.blank or 0, "not finite": int(np.isnan(sums.arrays[0]).any())}

    def _used(self, sums: _Sums) -> Array:
        """Which groups count. A user's metric may count games that were forfeited."""
        played = self._counts[:, 0] > 0
        return played if sums.blank is None else np.asarray(played | sums.arrays[1].any(axis=1))


def figures_together(lineups: Sequence[Measured]) -> Iterator[tuple[str, list[int], Figures]]:
    """A metric's name, the places of some of these lineups, and their figures; until all are given.

    A small variant has less arithmetic than overhead, so those that are alike share the overhead.
    """
    alike: dict[tuple[str, Hashable], list[int]] = defaultdict(list)
    for place, lineup in enumerate(lineups):
        for name, sums in lineup._sums.items():
            shapes = tuple(array.shape for array in sums.arrays)
            form = sums.figure, sums.keys, shapes, lineup._used(sums).tobytes()
            alike[name, form].append(place)
    for (name, _), places in alike.items():
        some = [lineups[place] for place in places]
        own = [lineup._sums[name] for lineup in some]
        arrays = [np.array(each) for each in zip(*(sums.arrays for sums in own), strict=True)]
        deals = np.array([[lineup.deals] for lineup in some])
        yield name, places, _figures(own[0], arrays, some[0]._used(own[0]), deals)


def _figures(form: _Sums, arrays: Sequence[Floats], used: Array, deals: Array) -> Figures:
    """From arrays `[..., group, column]`."""
    ends = list(itertools.accumulate((array.shape[-1] for array in arrays), initial=0))

    def figure(totals: Floats) -> Floats:
        return form.figure(*(totals[:, a:b] for a, b in itertools.pairwise(ends)))

    among = np.moveaxis(arrays[1], -2, 0)
    # A figure that compares within strata is as weak as the weakest that has any games.
    strata = among.reshape(*among.shape[:-1], -1, min(among.shape[-1], len(form.keys)))
    absent = strata.sum(axis=(0, -1))[..., None] == 0
    enough = (are_enough(strata) | absent).all(axis=-2) & ~absent.all(axis=-2)
    estimate = Estimate.of(figure, np.concatenate(arrays, axis=-1), used, np.asarray(enough))
    weights = strata.sum(axis=-2)
    spread = (weights > 0).sum(axis=0) * np.maximum(deals / max(used.sum(), 1), 1)
    return Figures(form.kind, list(form.keys), estimate, np.minimum(weights.sum(axis=0), spread))


class _Summing:
    """From an array with a row a game to one with a row a group."""

    def __init__(self, group: Array, rows: Array) -> None:
        self._row, self._rows = rows[group], int(rows.max()) + 1

    def __call__(self, values: Array) -> Floats:
        if values.ndim == 1:
            return np.bincount(self._row, values, self._rows).astype(float, copy=False)[:, None]
        return np.asarray(self._matrix @ values)

    @cached_property
    def _matrix(self) -> csc_array:
        games = len(self._row)
        return csc_array((np.ones(games), self._row, np.arange(games + 1)), (self._rows, games))


class Focus(NamedTuple):
    """More that is wanted of one variant, while its games are being read anyway."""

    variant: int
    metrics: Sequence[Metric]
    watch: Callable[[Games], None]  # it is called from several threads


def measure_variants(
    run: Readable,
    variants: Iterable[int],
    metrics: Sequence[Metric],
    ladder: Sequence[str] = (),
    *,
    focus: Focus | None = None,
    compact: bool = False,
) -> Iterator[tuple[int, list[Measured]]]:
    """Each of these variants that has games, in turn, with its lineups: self-play first.

    A metric that needs the moves is left out of a variant that lacks some. `compact` is quicker on
    few deals, but its figures pair only with each other, and not with those of another call.
    """
    runs = Runs.of(run)
    least_seed = min(folder.manifest.seed for folder in runs.folders)
    rows = _rows_for(runs)
    rows = _compacted(rows, runs, least_seed) if compact else rows

    def usable(variants: Container[int], has_moves: bool) -> list[Metric]:
        more = focus.metrics if focus and focus.variant in variants else ()
        return [m for m in dict.fromkeys((*metrics, *more)) if has_moves or not m.needs_moves]

    def measure(batch: PartBatch) -> list[Measured]:
        wanted = usable({h.pool.number for h in batch.holdings.values()}, batch.run.has_moves)
        reads = {name for metric in wanted for name in metric.reads}
        formulas = [metric.formula for metric in wanted if metric.formula]
        pieces = []
        for games in read_games(batch, reads, ladder, formulas, least_seed):
            own = usable({games.variant}, runs.pools[games.variant].has_moves)
            pieces.append(Measured.of(games, own, rows))
            if focus and focus.variant == games.variant:
                focus.watch(games)
        return pieces

    # Small parts keep Python busy, and threads would only fight over it.
    are_small = runs.games < _SMALL_PART * sum(len(folder.parts) for folder in runs.folders)
    batches = runs.batches(variants, games=_GAMES_AT_ONCE, alike=ALIKE)
    pieces = ahead(measure, batches, 1 if are_small else _THREADS)
    for variant, own in itertools.groupby(
        itertools.chain.from_iterable(pieces), lambda m: m.variant
    ):
        lineups: dict[tuple[str, tuple[str, ...]], Measured] = {}
        for piece in own:
            if (total := lineups.setdefault((piece.lineup, piece.bots), piece)) is not piece:
                total.add(piece)
        yield variant, sorted(lineups.values(), key=lambda m: (not m.self_play, m.lineup))


def _rows_for(runs: Runs) -> Array:
    """Each group's row. Every lineup has every row, so in a crowd of bots groups share them."""
    seatings = max(
        holding.entry.games_per_deal // holding.run.manifest.config.get("repeats", 1)
        for holding in runs.holdings
    )
    rows = GROUPS
    while rows > _FEWEST_GROUPS and rows * seatings > _FEWEST_GROUPS * GROUPS:
        rows //= 2
    return _OWN_ROWS % rows


def _compacted(rows: Array, runs: Runs, least_seed: int) -> Array:
    """The same, without the rows in which no deal falls."""
    dealt = {(h.run.manifest.seed - least_seed, h.entry.deals) for h in runs.holdings}
    if any(len(deals) >= GROUPS for _, deals in dealt):
        return rows
    used = np.zeros(GROUPS, bool)
    for seed, deals in dealt:
        groups = pl.select(group_of(pl.int_range(deals.start, deals.stop), seed))
        used[rows[groups.to_series().to_numpy()]] = True
    return np.asarray(np.maximum(used.cumsum() - 1, 0)[rows])
