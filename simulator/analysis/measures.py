"""What a metric is made of, and how it is summed over a run, part by part."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.sparse import csc_array

from simulator.analysis.formulas import Formula
from simulator.analysis.games import ALIKE, MOVE_COLUMNS, Games, read_games
from simulator.analysis.intervals import (
    FEW_DEALS,
    GROUPS,
    Array,
    Difference,
    Estimate,
    Floats,
    Interval,
    are_enough,
    ratio,
    unseen,
)
from simulator.analysis.runs import PartBatch, Readable, Runs
from simulator.records.reading_ahead import ahead

#: A share is a mean of outcomes from 0 to 1, and a portion any other figure in that range. An
#: amount is never negative. A gap is the largest of its figures, and has no keys.
Kind = Literal["share", "portion", "gap", "amount", "signed"]
_LIMITS = {"portion": (0, 1), "gap": (0, 1), "amount": (0, np.inf), "signed": (-np.inf, np.inf)}

_THREADS = min(4, os.cpu_count() or 1)
_GAMES_AT_ONCE = 20_000
_FEWEST_GROUPS = 32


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


@dataclass(frozen=True)
class Figures:
    """One metric of one lineup in one variant."""

    kind: Kind
    keys: list[str | None]
    estimate: Estimate
    trials: Floats  # how many independent observations there are at most, by key

    def interval(self) -> Interval:
        if self.kind == "share":
            return self.estimate.share_interval(self.trials)
        if self.kind != "gap":
            ends = _allowing_for_the_rare(*self.estimate.interval(), self.estimate.groups)
            return Interval(*np.clip(ends, *_LIMITS[self.kind]))
        value, low, high = self.estimate.largest_interval()
        if not self.estimate.varied.any():
            reach = 2 * unseen(self.trials)  # each deal of the other kind moves the gap by 2
            low, high = low - reach, high + reach
        return Interval(*np.clip((value, low, high), *_LIMITS["gap"]))

    def less(self, base: "Figures") -> Difference:
        """The paired difference for each key; NaN for one that the base lacks."""
        value, low, high, p_value = self._less(base)
        groups = min(self.estimate.groups, base.estimate.groups)
        return Difference(*_allowing_for_the_rare(value, low, high, groups), p_value)

    def _less(self, base: "Figures") -> Difference:
        if self.kind == "gap":
            return self.estimate.largest_less(base.estimate)
        if self.keys == base.keys:
            return self.estimate.less(base.estimate)
        shared = np.array([key in base.keys for key in self.keys])
        places = [base.keys.index(key) if key in base.keys else 0 for key in self.keys]
        difference = self.estimate.less(base.estimate[places])
        return Difference(*(np.where(shared, column, np.nan) for column in difference))


def _allowing_for_the_rare(value: Floats, low: Floats, high: Floats, deals: int) -> Interval:
    """A few deals that all agree do not rule out others, which are taken to differ by 1."""
    reach = unseen(deals) * (high - low < 1e-9) * (deals < FEW_DEALS)
    return Interval(value, low - reach, high + reach)


@dataclass
class _Sums:
    """A measure without its games: each of its arrays summed by group, as `[group, column]`."""

    kind: Kind
    keys: list[str | None]
    figure: Callable[..., Floats]
    arrays: list[Floats]
    blank: int  # the games in which a user's metric is null


@dataclass
class Measured:
    """One lineup in one variant."""

    variant: int
    lineup: str
    bots: tuple[str, ...]
    games: int
    forfeits: int
    deals: int
    _counts: Floats
    _sums: dict[str, _Sums] = field(default_factory=dict)

    @classmethod
    def of(cls, games: Games, metrics: Iterable[Metric], groups: int = GROUPS) -> "Measured":
        rows = len(games)
        by_game = _summing(games.group, groups)
        counts = by_game(np.ones(rows))
        deals = int(np.count_nonzero(np.diff(games.deal, prepend=-1)))
        measured = cls(games.variant, games.lineup, games.bots, rows, games.forfeits, deals, counts)
        for metric in metrics:
            if (measure := metric.measure(games)) and len(measure.keys):
                summed = by_game if measure.group is None else _summing(measure.group, groups)
                among = counts if measure.among is None else summed(measure.among)
                arrays = [summed(measure.values), among, *map(summed, measure.more)]
                blank = int(np.sum(measure.among == 0)) if metric.formula else 0
                keys = [None if key is None else str(key) for key in measure.keys]
                measured._sums[metric.name] = _Sums(
                    metric.kind, keys, measure.figure, arrays, blank
                )
        return measured

    @property
    def self_play(self) -> bool:
        return len(self.bots) == 1

    def add(self, other: "Measured") -> None:
        self.games += other.games
        self.forfeits += other.forfeits
        self.deals += other.deals
        self._counts = self._counts + other._counts
        # Runs that differ in their repeats may differ in their metrics.
        for name, sums in other._sums.items():
            if (own := self._sums.setdefault(name, sums)) is not sums:
                own.blank += sums.blank
                own.arrays = [a + b for a, b in zip(own.arrays, sums.arrays, strict=True)]

    def figures(self) -> dict[str, Figures]:
        """By metric, leaving out those that have no meaning here."""
        return {name: self._figures(sums) for name, sums in self._sums.items()}

    def gaps(self, name: str) -> dict[str, int]:
        """For a user's metric: the games in which it is `null`, and whether any is `not finite`."""
        sums = self._sums[name]
        return {"null": sums.blank, "not finite": int(np.isnan(sums.arrays[0]).any())}

    def _figures(self, sums: _Sums) -> Figures:
        ends = np.cumsum([array.shape[1] for array in sums.arrays])

        def figure(totals: Floats) -> Floats:
            return sums.figure(*(totals[:, a:b] for a, b in zip((0, *ends), ends, strict=False)))

        among = sums.arrays[1]
        used = (self._counts[:, 0] > 0) | among.any(axis=1)
        # A figure that compares within strata is as weak as the weakest that has any games.
        strata = among.reshape(len(among), -1, min(among.shape[1], len(sums.keys)))
        absent = strata.sum(axis=(0, 2))[:, None] == 0
        enough = (are_enough(strata) | absent).all(axis=0) & ~absent.all()
        estimate = Estimate.of(figure, np.hstack(sums.arrays), used, np.asarray(enough))
        weights = strata.sum(axis=1)
        deals = (weights > 0).sum(axis=0) * max(self.deals / max(used.sum(), 1), 1)
        trials = np.minimum(weights.sum(axis=0), deals)
        return Figures(sums.kind, sums.keys, estimate, trials)


def _summing(group: Array, groups: int) -> Callable[[Array], Floats]:
    rows = len(group)
    grouping = csc_array((np.ones(rows), group % groups, np.arange(rows + 1)), (groups, rows))
    return lambda values: np.asarray(grouping @ (values[:, None] if values.ndim == 1 else values))


def measure_variants(
    run: Readable, variants: Iterable[int], metrics: Sequence[Metric], ladder: Sequence[str] = ()
) -> Iterator[tuple[int, list[Measured]]]:
    """Each of these variants that has games, in turn, with its lineups: self-play first.

    A metric that needs the moves is left out of a variant that lacks some.
    """
    runs = Runs.of(run)
    groups, least_seed = _groups_for(runs), min(folder.manifest.seed for folder in runs.folders)

    def usable(has_moves: bool) -> list[Metric]:
        return [metric for metric in metrics if has_moves or not metric.needs_moves]

    def measure(batch: PartBatch) -> list[Measured]:
        reads = {name for metric in usable(batch.run.has_moves) for name in metric.reads}
        formulas = [metric.formula for metric in usable(batch.run.has_moves) if metric.formula]
        return [
            Measured.of(games, usable(runs.pools[games.variant].has_moves), groups)
            for games in read_games(batch, reads, ladder, formulas, least_seed)
        ]

    pieces = ahead(measure, runs.batches(variants, games=_GAMES_AT_ONCE, alike=ALIKE), _THREADS)
    for variant, own in itertools.groupby(
        itertools.chain.from_iterable(pieces), lambda m: m.variant
    ):
        lineups: dict[tuple[str, tuple[str, ...]], Measured] = {}
        for piece in own:
            if (total := lineups.setdefault((piece.lineup, piece.bots), piece)) is not piece:
                total.add(piece)
        yield variant, sorted(lineups.values(), key=lambda m: (not m.self_play, m.lineup))


def _groups_for(runs: Runs) -> int:
    """Every lineup has sums for every group, so a crowd of bots makes do with fewer groups."""
    seatings = max(
        holding.entry.games_per_deal // holding.run.manifest.config.get("repeats", 1)
        for holding in runs.holdings
    )
    groups = GROUPS
    while groups > _FEWEST_GROUPS and groups * seatings > _FEWEST_GROUPS * GROUPS:
        groups //= 2
    return groups
