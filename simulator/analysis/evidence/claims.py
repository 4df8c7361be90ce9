"""Which differences a report may call clear, and how many games would settle the others.

Each topic gets a fixed share of one 5% chance of error. Holm's method spends that share over all of
the topic's tests, whether the report mentions them or not. So a report on a run with nothing to
find claims something at most about 5% of the time, however many variants and bots the run has.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from simulator.analysis.evidence.measurements import Measurement, VariantGroup
from simulator.analysis.intervals import growth_needed, holm
from simulator.analysis.measures import Metric
from simulator.records.manifest import VariantEntry

#: "seats" are the base's. "variants" are the others' seats, and the changes in their seat gap or in
#: a bot's result. "effects" are all other changes. "starts" are openings, colours and first hands.
Topic = Literal["seats", "variants", "effects", "ranking", "starts", "people"]

LEVELS: dict[Topic, float] = {
    "seats": 0.015,
    **dict.fromkeys(("variants", "effects", "ranking"), 0.01),
    **dict.fromkeys(("starts", "people"), 0.0025),
}
#: The games needed for an effect are those that would show it with this probability.
POWER = 0.8
#: A tile is in few first hands, and with few games the jackknife's error can be far too small.
_MIN_DEALS_FOR_TILES = 200

_VERDICT_METRICS = ("seat_gap", "bot_result")
_NORMAL = NormalDist()

#: A measurement, and the p-value of its test.
_Test = tuple[Measurement, float]


class GamesNeeded(NamedTuple):
    """The games that a variant needs to show an effect, and the games that it has."""

    needed: float
    played: int
    effect: float


class Claims:
    """Runs all the tests behind one report, and sets `is_clear` on the measurements that pass.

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
        self._deals = base_deals
        if base_group and base_group.base.beaten_by:  # then nothing can be said of it or against it
            groups, base_group = [], None
        effects = [metric.name for metric in metrics if metric.name not in _VERDICT_METRICS]
        tests: dict[Topic, list[_Test]] = {
            "seats": [test for group in groups for test in _seat_tests(group, group.base)],
            "variants": [
                *(test for g in groups for entry in g.others for test in _seat_tests(g, entry)),
                *_change_tests(groups, _VERDICT_METRICS),
            ],
            "effects": list(_change_tests(groups, effects)),
            "starts": list(_start_tests(base_group, base_deals)) if base_group else [],
        }
        # The order of the bots is itself a result, so every pair counts, and not only neighbours.
        self.counts: dict[Topic, int] = {"ranking": math.comb(rated_bots, 2)}
        for topic, tested in tests.items():
            self.counts[topic] = len(tested)
            passed = holm(np.array([p_value for _, p_value in tested], float), LEVELS[topic])
            for (measurement, _), is_clear in zip(tested, passed.tolist(), strict=True):
                measurement.is_clear = is_clear

    def is_stronger(self, likelihood: float) -> bool:
        """Tell whether a bot that is stronger than another with this likelihood is clearly so."""
        return 2 * (1 - likelihood) * self.counts["ranking"] <= LEVELS["ranking"]

    def games_needed(
        self,
        topic: Topic,
        played: int,
        error: float,
        effect: float,
        like: Measurement | None = None,
    ) -> GamesNeeded:
        """Estimate the games that would show `effect`, if `played` gave this standard error.

        The fits matter as much as they do in the measurement `like`. No number may be enough.
        """
        level = LEVELS[topic] / max(self.counts[topic], 1)
        freedom, fit_share = (like.degrees_of_freedom, like.fit_share) if like else (math.inf, 0)
        errors_needed = float(stdtrit(freedom, 1 - level / 2) + stdtrit(freedom, POWER))
        growth = growth_needed((errors_needed * error / effect) ** 2, fit_share or 0, self._deals)
        return GamesNeeded(played * growth, played, effect)

    def games_to_rank(self, played: int, likelihood: float) -> float:
        """Estimate the games that would settle a pair of bots: at least twice as many."""
        gap = _NORMAL.inv_cdf(min(max(likelihood, 0.6), 1 - 1e-12))  # in standard errors
        return max(self.games_needed("ranking", played, 1, gap).needed, 2 * played)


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


def _change_tests(groups: Sequence[VariantGroup], metrics: Sequence[str]) -> Iterator[_Test]:
    for group, metric in product(groups, metrics):
        for entry, lineup in product(group.others, group.lineups_for(metric)):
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


def _share_p_value(share: Measurement, expected: float) -> float:
    """Test a share against `expected` by the score test, the inverse of Wilson's interval."""
    return _p_value(share, expected, share_error(share, expected))


def _p_value(measurement: Measurement, expected: float, error: float) -> float:
    if not error > 0:
        return 1.0
    t = abs(measurement.value - expected) / error
    return float(2 * stdtr(measurement.degrees_of_freedom, -t))
