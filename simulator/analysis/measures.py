"""What a metric is made of, and how it is summed over a run, part by part."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.sparse import csc_array

from simulator.analysis.games import MOVE_COLUMNS, Games, read_games
from simulator.analysis.intervals import (
    GROUPS,
    TAIL,
    Array,
    Difference,
    Estimate,
    Floats,
    Interval,
    ratio,
)
from simulator.analysis.variants import parts_by_variant
from simulator.records.folder import RunFolder
from simulator.records.parts import Part

#: A share is a mean of outcomes from 0 to 1, and a portion any other figure in that range. An
#: amount is never negative. A gap is the largest of its figures, and has no keys.
Kind = Literal["share", "portion", "gap", "amount", "signed"]
_LIMITS = {"portion": (0, 1), "gap": (0, 1), "amount": (0, np.inf), "signed": (-np.inf, np.inf)}

_THREADS = min(4, os.cpu_count() or 1)


@dataclass(frozen=True)
class Measure:
    """Arrays with a row a game, and how their sums become a figure for each key.

    With only `values`, the figure is their mean. With `among`, it is the sum of `values` over
    the sum of `among`. Otherwise `figure` is given the sums of `values`, of `among` (or the count
    of games) and of each of `more`, every one as `[any, column]`.
    """

    values: Array
    among: Array | None = None
    keys: Sequence[object] = (None,)
    more: tuple[Array, ...] = ()
    figure: Callable[..., Floats] = ratio


@dataclass(frozen=True)
class Metric:
    name: str
    summary: str
    kind: Kind
    key: str  # what its keys are, such as "seat"; empty if it has none
    reads: tuple[str, ...]
    #: Gives None where the metric has no meaning for the lineup or the rules.
    measure: Callable[[Games], Measure | None]

    @property
    def needs_moves(self) -> bool:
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
            return Interval(*np.clip(self.estimate.interval(), *_LIMITS[self.kind]))
        value, low, high = self.estimate.largest_interval()
        if not self.estimate.varied.any():
            # So many deals of the other kind could have been missed, each moving the gap by 2.
            reach = 2 * (1 - TAIL ** (1 / np.maximum(self.trials, 1)))
            low, high = value - reach, value + reach
        return Interval(*np.clip((value, low, high), *_LIMITS["gap"]))

    def less(self, base: "Figures") -> Difference:
        """The paired difference for each key; NaN for one that the base lacks."""
        if self.kind == "gap":
            return self.estimate.largest_less(base.estimate)
        if self.keys == base.keys:
            return self.estimate.less(base.estimate)
        shared = np.array([key in base.keys for key in self.keys])
        places = [base.keys.index(key) if key in base.keys else 0 for key in self.keys]
        difference = self.estimate.less(base.estimate[places])
        return Difference(*(np.where(shared, column, np.nan) for column in difference))


@dataclass
class _Sums:
    """A measure without its games: each of its arrays summed by group, as `[group, column]`."""

    kind: Kind
    keys: list[str | None]
    figure: Callable[..., Floats]
    arrays: list[Floats]


@dataclass
class Measured:
    """One lineup in one variant."""

    lineup: str
    bots: tuple[str, ...]
    games: int
    forfeits: int
    deals: int
    _counts: Floats
    _sums: dict[str, _Sums] = field(default_factory=dict)

    @classmethod
    def of(cls, games: Games, metrics: Iterable[Metric]) -> "Measured":
        rows = len(games)
        grouping = csc_array((np.ones(rows), games.group, np.arange(rows + 1)), (GROUPS, rows))

        def summed(values: Array) -> Floats:
            return np.asarray(grouping @ (values[:, None] if values.ndim == 1 else values))

        counts = summed(np.ones(rows))
        deals = int(np.count_nonzero(np.diff(games.deal, prepend=-1)))
        measured = cls(games.lineup, games.bots, rows, games.forfeits, deals, counts)
        for metric in metrics:
            if (measure := metric.measure(games)) and len(measure.keys):
                among = counts if measure.among is None else summed(measure.among)
                arrays = [summed(measure.values), among, *map(summed, measure.more)]
                keys = [None if key is None else str(key) for key in measure.keys]
                measured._sums[metric.name] = _Sums(metric.kind, keys, measure.figure, arrays)
        return measured

    @property
    def self_play(self) -> bool:
        return len(self.bots) == 1

    def add(self, other: "Measured") -> None:
        self.games += other.games
        self.forfeits += other.forfeits
        self.deals += other.deals
        self._counts = self._counts + other._counts
        for name, sums in self._sums.items():
            sums.arrays = [
                a + b for a, b in zip(sums.arrays, other._sums[name].arrays, strict=True)
            ]

    def figures(self) -> dict[str, Figures]:
        """By metric, leaving out those that have no meaning here."""
        return {name: self._figures(sums) for name, sums in self._sums.items()}

    def _figures(self, sums: _Sums) -> Figures:
        ends = np.cumsum([array.shape[1] for array in sums.arrays])

        def figure(totals: Floats) -> Floats:
            return sums.figure(*(totals[:, a:b] for a, b in zip((0, *ends), ends, strict=False)))

        estimate = Estimate.of(figure, np.hstack(sums.arrays), self._counts[:, 0] > 0)
        trials = np.minimum(sums.arrays[1].sum(axis=0), self.deals)
        return Figures(sums.kind, sums.keys, estimate, trials)


def measure_variants(
    run: RunFolder, variants: Iterable[int], metrics: Sequence[Metric], ladder: Sequence[str] = ()
) -> Iterator[tuple[int, list[Measured]]]:
    """Each of these variants that has games, in turn, with its lineups: self-play first."""
    reads = {name for metric in metrics for name in metric.reads}
    parts = parts_by_variant(run)

    def measure_part(part: Part) -> tuple[Part, list[Measured]]:
        rules = run.manifest.variants[part.variant].parsed_rules()
        return part, [Measured.of(g, metrics) for g in read_games(run, part, rules, reads, ladder)]

    lineups: dict[str, Measured] = {}
    for part, found in _ahead(measure_part, (part for v in variants for part in parts[v])):
        for measured in found:
            if (total := lineups.setdefault(measured.lineup, measured)) is not measured:
                total.add(measured)
        if part is parts[part.variant][-1]:
            yield part.variant, sorted(lineups.values(), key=lambda m: (not m.self_play, m.lineup))
            lineups = {}


_Done = tuple[Part, list[Measured]]


def _ahead(work: Callable[[Part], _Done], parts: Iterable[Part]) -> Iterator[_Done]:
    """`map` on several threads, never more than a few parts ahead of the reader."""
    with ThreadPoolExecutor(_THREADS) as threads:
        waiting: deque[Future[_Done]] = deque()
        for part in parts:
            waiting.append(threads.submit(work, part))
            if len(waiting) > _THREADS:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
