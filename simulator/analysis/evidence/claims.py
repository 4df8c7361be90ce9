"""Which differences a report may call clear, and how many games would settle the others.

Each topic gets a fixed share of one 5% chance of error. Holm's method spends that share over all of
the topic's tests, whether the report mentions them or not. So a report on a run with nothing to
find claims something at most about 5% of the time, however many variants and bots the run has.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from simulator.analysis.evidence.measurements import Measurement, VariantGroup
from simulator.analysis.intervals import holm
from simulator.analysis.measures import Metric
from simulator.records.manifest import VariantEntry

_SEATS_LEVEL, _VARIANTS_LEVEL, _RANKING_LEVEL, _STARTS_LEVEL = 0.02, 0.015, 0.01, 0.005
#: The games needed for an effect are those that would show it with this probability.
_POWER = 0.8
#: A tile is in few first hands, and with few games the jackknife's error can be far too small.
_MIN_DEALS_FOR_TILES = 200

_NORMAL = NormalDist()

#: A measurement, and the p-value of its test.
_Test = tuple[Measurement, float]


class GamesNeeded(NamedTuple):
    """The games that a variant needs to show an effect, and the games that it has."""

    needed: float
    played: int
    effect: float


class Comparisons:
    """Tests that share one chance of error, `level`, by Holm's method."""

    def __init__(self, tests: Iterable[_Test], level: float) -> None:
        tested = list(tests)
        passed = holm(np.array([p_value for _, p_value in tested], float), level)
        self.count = len(tested)
        self._clear = {m for (m, _), is_clear in zip(tested, passed, strict=True) if is_clear}
        self._z_needed = _z_needed(level, self.count)

    def is_clear(self, measurement: Measurement) -> bool:
        return measurement in self._clear

    def games_needed(self, played: int, error: float, effect: float) -> GamesNeeded:
        """Estimate the games that would show `effect`, if `played` gave this standard error."""
        return GamesNeeded(played * (self._z_needed * error / effect) ** 2, played, effect)


class Claims:
    """All the tests behind one report.

    `metrics` are compared across the variants. `base_group` holds the variant that the report
    describes, which was played on `base_deals` deals by `rated_bots` bots that met each other.
    """

    def __init__(
        self,
        groups: Sequence[VariantGroup],
        metrics: Sequence[Metric],
        base_group: VariantGroup | None,
        base_deals: int,
        rated_bots: int,
    ) -> None:
        self._base_seats = Comparisons(
            (test for group in groups for test in _seat_tests(group, group.base)), _SEATS_LEVEL
        )
        #: Differences from the base, and each other variant's seats against the fair share.
        self.variants = Comparisons(
            (test for group in groups for test in _variant_tests(group, metrics)), _VARIANTS_LEVEL
        )
        #: Openings, colours and the tiles of first hands.
        self.starts = Comparisons(
            _start_tests(base_group, base_deals) if base_group else (), _STARTS_LEVEL
        )
        # The order of the bots is itself a result, so every pair counts, and not only neighbours.
        self._pairs = math.comb(rated_bots, 2)

    @property
    def count(self) -> int:
        return self._base_seats.count + self.variants.count + self.starts.count + self._pairs

    def seats(self, group: VariantGroup, entry: VariantEntry) -> Comparisons:
        """Return the comparisons that include this variant's seats."""
        return self._base_seats if entry is group.base else self.variants

    def is_stronger(self, likelihood: float) -> bool:
        """Tell whether a bot that is stronger than another with this likelihood is clearly so."""
        return 2 * (1 - likelihood) * self._pairs <= _RANKING_LEVEL

    def games_to_rank(self, played: int, likelihood: float) -> float:
        """Estimate the games that would settle such a pair, if its gap is as large as it seems."""
        z = _NORMAL.inv_cdf(min(max(likelihood, 0.6), 1 - 1e-12))
        return played * (_z_needed(_RANKING_LEVEL, self._pairs) / z) ** 2


def share_error(share: Measurement, true_share: float) -> float:
    """Return the standard error that a measured share has if its true value is `true_share`."""
    assert share.sample_size
    return math.sqrt(true_share * (1 - true_share) / share.sample_size)


def _seat_tests(group: VariantGroup, entry: VariantEntry) -> Iterator[_Test]:
    for lineup in group.lineups:
        seats = group.seats(entry, lineup)
        # With two sides, one's gain is the other's loss, so they make a single test.
        for seat in seats[:1] if group.sides == 2 else seats:
            yield seat, _share_p_value(seat, group.fair)


def _variant_tests(group: VariantGroup, metrics: Sequence[Metric]) -> Iterator[_Test]:
    compared = [(lineup, metric.name) for lineup in group.lineups for metric in metrics]
    compared += [(lineup, name) for lineup in group.mixed for name in ("skill", "bot_result")]
    for entry in group.others:
        yield from _seat_tests(group, entry)
        for lineup, metric in compared:
            for measurement in group.get_all(entry, lineup, metric):
                if measurement.p_value is not None:
                    yield measurement, measurement.p_value


def _start_tests(group: VariantGroup, deals: int) -> Iterator[_Test]:
    for bot in group.strongest_bots:
        first_seat = group.seats(group.base, bot)[0]
        for opening in group.get_all(group.base, bot, "opening_result"):
            yield opening, _share_p_value(opening, first_seat.value)
        for colour in group.get_all(group.base, bot, "colour_result"):
            yield colour, _share_p_value(colour, group.fair)
        if deals >= _MIN_DEALS_FOR_TILES:
            for tile in group.get_all(group.base, bot, "tile_effect"):
                yield tile, _p_value(tile, 0, tile.standard_error)


def _z_needed(level: float, tests: int) -> float:
    """Return how many standard errors an effect must measure to be found with `_POWER`."""
    return _NORMAL.inv_cdf(1 - level / 2 / max(tests, 1)) + _NORMAL.inv_cdf(_POWER)


def _share_p_value(share: Measurement, expected: float) -> float:
    """Test a share against `expected` by the score test, the inverse of Wilson's interval."""
    return _p_value(share, expected, share_error(share, expected))


def _p_value(measurement: Measurement, expected: float, error: float) -> float:
    if not error > 0:
        return 1.0
    t = abs(measurement.value - expected) / error
    return float(2 * stdtr(measurement.degrees_of_freedom, -t))
