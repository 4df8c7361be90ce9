"""A config's `[target]`, and how far a variant is from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simulator.analysis.cautions import NEEDS
from simulator.analysis.intervals import Estimate
from simulator.analysis.measures import Figures, Measured, Metric
from simulator.analysis.metrics import find_metric
from simulator.config import Config
from simulator.errors import BadInputError

#: A miss is the largest of many figures. Only so many of the largest have a say in its error.
_CONTENDERS = 12


class Target(NamedTuple):
    """A range to stay within, or with `low == high` a value to approach."""

    metric: Metric
    low: float
    high: float

    def __str__(self) -> str:
        wanted = f"{self.low:g}" if self.low == self.high else f"[{self.low:g}, {self.high:g}]"
        return f"{self.metric.name} = {wanted}"

    @property
    def scale(self) -> float:
        """What makes misses of different metrics comparable: a share is its own scale."""
        return max(1, abs(self.low), abs(self.high))


class TargetReading(NamedTuple):
    """A target's figure for the lineup and key that are farthest from it."""

    target: Target
    lineup: str
    key: str | None
    value: float
    low: float
    high: float
    #: Whether the interval of every lineup and key reaches the target.
    met: bool


@dataclass(frozen=True)
class Standing:
    """How one variant does against the targets."""

    readings: list[TargetReading]
    games: int
    #: The largest of these figures is the sum of the targets' misses, each for its worst bot.
    miss: Estimate

    @property
    def met(self) -> bool:
        return all(reading.met for reading in self.readings)

    @property
    def out_of_range(self) -> bool:
        return any(not r.met and r.target.low < r.target.high for r in self.readings)

    @property
    def order(self) -> tuple[bool, float]:
        """Less is better. Staying within the ranges comes before approaching the values."""
        return self.out_of_range, float(self.miss.value.max())

    def behind(self, leader: "Standing", level: float) -> bool:
        """Whether this is worse than `leader`, with a chance of `level` of being wrong."""
        if self.out_of_range != leader.out_of_range:
            return self.out_of_range
        difference = self.miss.largest_less(leader.miss)
        return bool(difference.value[0] > 0 and difference.p_value[0] < level)


def read_targets(config: Config) -> list[Target]:
    """BadInputError for a metric that does not exist."""
    targets = []
    for name, wanted in config.target.items():
        low, high = wanted if isinstance(wanted, tuple) else (wanted, wanted)
        try:
            targets.append(Target(find_metric(name), low, high))
        except BadInputError as error:
            raise BadInputError(f"[target]: {error}") from None
    return targets


def check_measurable(targets: Sequence[Target], config: Config) -> None:
    """BadInputError if the config's games cannot give a target's metric."""
    alone = config.schedule == "self-play" or len(config.bots) == 1
    lacking = {"luck": config.repeats == 1} | dict.fromkeys(
        ("skill", "bot_result", "bot_margin"), alone
    )
    for metric, _, _ in targets:
        if metric.needs_moves and config.record == "scores":
            raise BadInputError(f"[target]: {metric.name} needs the moves; give --record all")
        if lacking.get(metric.name):
            raise BadInputError(f"[target]: {metric.name} needs {NEEDS[metric.name]}")


def standing_of(lineups: Sequence[Measured], targets: Sequence[Target]) -> Standing | None:
    """None if the games give no figure for some target."""
    measured = [(lineup, lineup.figures()) for lineup in lineups]
    readings, total = [], None
    for target in targets:
        name = target.metric.name
        having = [(lineup, figures[name]) for lineup, figures in measured if name in figures]
        # Strength masks everything else, so self-play has the say wherever it gives the metric.
        having = [pair for pair in having if pair[0].self_play] or having
        if not having or any(np.isnan(figures.estimate.value).all() for _, figures in having):
            return None
        readings.append(_reading(target, having))
        miss = _joined([miss for _, figures in having for miss in _misses(target, figures)])
        total = miss if total is None else _added(total, miss)
    assert total is not None
    return Standing(readings, sum(lineup.games + lineup.forfeits for lineup in lineups), total)


def _reading(target: Target, having: Sequence[tuple[Measured, Figures]]) -> TargetReading:
    rows = [
        TargetReading(
            target,
            lineup.lineup,
            key,
            value,
            low,
            high,
            not (low > target.high or high < target.low),
        )
        for lineup, figures in having
        for key, value, low, high in zip(
            figures.keys, *np.array(figures.interval()).tolist(), strict=True
        )
        if not np.isnan(value)
    ]
    worst = max(rows, key=lambda row: max(target.low - row.value, row.value - target.high))
    return worst._replace(met=all(row.met for row in rows))


def _misses(target: Target, figures: Figures) -> list[Estimate]:
    """Figures whose largest is how far the metric lies outside the target."""
    own = figures.estimate[~np.isnan(figures.estimate.value)]

    def beyond(some: Estimate, edge: float, sign: int) -> Estimate:
        factor = sign / target.scale
        return Estimate((some.value - edge) * factor, some.deviations * factor, some.groups)

    misses = [beyond(own, target.high, 1)]
    if figures.kind != "gap":
        misses.append(beyond(own, target.low, -1))
    elif target.low > 0:
        misses.append(beyond(own[[own.value.argmax()]], target.low, -1))
    if target.low < target.high:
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
