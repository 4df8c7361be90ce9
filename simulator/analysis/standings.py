"""How far a variant is from the targets, and how surely."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from simulator.analysis.figures import Figures
from simulator.analysis.intervals import Estimate
from simulator.analysis.measures import Measured
from simulator.analysis.targets import Target

Judgement = Literal["meets", "misses", "undecided"]

#: A miss is the largest of many figures. Only so many of the largest have a say in its error.
_CONTENDERS = 12


class TargetReading(NamedTuple):
    """A target's figure for the lineup and key that are farthest from it."""

    target: Target
    lineup: str
    key: str | None
    value: float
    low: float
    high: float
    #: How far the least sure lineup and key lie inside the target, or if negative outside it, in
    #: arms of their intervals.
    depth: float

    @property
    def judgement(self) -> Judgement | None:
        """None for "max" and "min", which nothing meets."""
        if self.target.direction:
            return None
        return "meets" if self.depth >= 1 else "misses" if self.depth < -1 else "undecided"


@dataclass(frozen=True)
class Standing:
    """How one variant does against the targets."""

    readings: list[TargetReading]
    games: int
    #: The largest of these figures is the sum of the targets' misses, each for its worst bot.
    miss: Estimate

    @property
    def judgement(self) -> Judgement | None:
        found = {reading.judgement for reading in self.readings}
        worst_first: tuple[Judgement, ...] = ("misses", "undecided", "meets")
        return next((judgement for judgement in worst_first if judgement in found), None)

    @property
    def depth(self) -> float:
        """That of the range that it is least surely inside."""
        return min((r.depth for r in self.readings if r.target.is_range), default=math.inf)

    @property
    def out_of_range(self) -> bool:
        return self.depth < -1

    @property
    def order(self) -> tuple[bool, float, float]:
        """Less is better. Staying within the ranges comes before approaching the values."""
        return self.out_of_range, float(self.miss.value.max()), -self.depth

    def behind(self, leader: "Standing", level: float) -> bool:
        """Whether this is worse than `leader`, with a chance of `level` of being wrong."""
        if self.out_of_range != leader.out_of_range:
            return self.out_of_range
        difference = self.miss.largest_less(leader.miss)
        return bool(difference.value[0] > 0 and difference.p_value[0] < level)

    def games_to_decide(self, reading: TargetReading) -> int | None:
        """About how many games would decide an undecided reading, if its figure is the true one."""
        if reading.judgement != "undecided" or abs(reading.depth) < 1e-3:
            return None
        # With half as many, the interval would end at the edge, and decide every other time.
        return math.ceil(2 * self.games / reading.depth**2)


def standing_of(lineups: Sequence[Measured], targets: Sequence[Target]) -> Standing | None:
    """None if the games give no figure for some target."""
    measured = [(lineup, lineup.figures()) for lineup in lineups]
    readings, total = [], None
    for target in targets:
        found = ((lineup, figures.get(target.metric.name)) for lineup, figures in measured)
        having = [(lineup, own) for lineup, own in found if own and target.key in (None, *own.keys)]
        # Strength masks everything else, so self-play has the say wherever it gives the metric.
        having = [pair for pair in having if pair[0].self_play] or having
        estimates = [_counted(target, figures) for _, figures in having]
        if not having or not all(len(estimate.value) for estimate in estimates):
            return None
        readings.append(_reading(target, having))
        miss = _joined([miss for estimate in estimates for miss in _misses(target, estimate)])
        total = miss if total is None else _added(total, miss)
    assert total is not None
    return Standing(readings, sum(lineup.games + lineup.forfeits for lineup in lineups), total)


def _counted(target: Target, figures: Figures) -> Estimate:
    """The figures that the target is about, and that the games give."""
    counted = ~np.isnan(figures.estimate.value)
    if target.key is not None:
        counted &= [key == target.key for key in figures.keys]
    return figures.estimate[counted]


def _reading(target: Target, having: Sequence[tuple[Measured, Figures]]) -> TargetReading:
    rows = [
        TargetReading(
            target, lineup.lineup, key, value, low, high, _depth(target, value, low, high)
        )
        for lineup, figures in having
        for key, value, low, high in zip(
            figures.keys, *np.array(figures.interval()).tolist(), strict=True
        )
        if not np.isnan(value) and target.key in (None, key)
    ]
    if target.direction:
        return min(rows, key=lambda row: target.direction * row.value)
    worst = max(rows, key=lambda row: max(target.low - row.value, row.value - target.high))
    return worst._replace(depth=min(row.depth for row in rows))


def _depth(target: Target, value: float, low: float, high: float) -> float:
    if math.isnan(low + high):
        return 0
    floor, ceiling = target.low - target.tolerance, target.high + target.tolerance
    kind, down, up = target.metric.kind, value - low, high - value
    edges = []  # one that no figure can cross is none
    if kind == "signed" or floor > 0:
        edges.append((value - floor, down if value >= floor else up))
    if kind in ("signed", "amount") or ceiling < 1:
        edges.append((ceiling - value, up if value <= ceiling else down))
    depths = (room / arm if arm > 0 else math.copysign(math.inf, room) for room, arm in edges)
    return min(depths, default=math.inf)


def _misses(target: Target, own: Estimate) -> list[Estimate]:
    """Figures whose largest is how far the metric lies outside the target."""

    def beyond(some: Estimate, edge: float, sign: int) -> Estimate:
        factor = sign / target.scale
        return replace(
            some, value=(some.value - edge) * factor, deviations=some.deviations * factor
        )

    is_gap = target.metric.kind == "gap"
    least = own[[own.value.argmax()]] if is_gap else own  # a gap is the largest of its figures
    if target.direction:
        return [beyond(least if target.direction > 0 else own, 0, -target.direction)]
    misses = [beyond(own, target.high, 1)]
    if not is_gap or target.low > 0:
        misses.append(beyond(least, target.low, -1))
    if target.is_range:
        misses.append(beyond(own[:1], 0, 0))  # anywhere within is as good
    return misses


def _joined(estimates: Sequence[Estimate]) -> Estimate:
    joined = Estimate(
        np.concatenate([estimate.value for estimate in estimates]),
        np.hstack([estimate.deviations for estimate in estimates]),
        min(estimate.groups for estimate in estimates),
    )
    return joined[np.argsort(-joined.value, kind="stable")[:_CONTENDERS]]


def _added(one: Estimate, other: Estimate) -> Estimate:
    """The sum of two largest figures is the largest sum of a figure from each."""
    return _joined(
        [
            Estimate(one.value + value, one.deviations + other.deviations[:, [n]], other.groups)
            for n, value in enumerate(other.value)
        ]
    )
