"""Which of a report's many possible claims may be made.

Each topic has a fixed share of one 5% chance of error, and Holm's method spends that share over all
of the topic's tests, stated or not. So on a run with nothing to find, the chance that the report
claims anything at all is at most about 5%, however many variants and bots it has.
"""

import math
from collections.abc import Iterable, Iterator
from statistics import NormalDist

import numpy as np

from simulator.analysis.evidence import Evidence, Family, Reading
from simulator.analysis.intervals import holm
from simulator.records.manifest import VariantEntry

SEATS, VARIANTS, RANKING, STARTS = 0.02, 0.015, 0.01, 0.005
#: "So many games would show it" means with this chance.
POWER = 0.8

_NORMAL = NormalDist()
_REACH = _NORMAL.inv_cdf(0.975)


class Topic:
    """Some readings, each with the p-value of its test."""

    def __init__(self, tests: Iterable[tuple[Reading, float]], level: float) -> None:
        tested = list(tests)
        stands = holm(np.array([p_value for _, p_value in tested], float), level)
        self.tests = len(tested)
        self._standing = {r for (r, _), stood in zip(tested, stands, strict=True) if stood}
        self._errors_needed = _errors_needed(level, self.tests)

    def __contains__(self, reading: object) -> bool:
        return reading in self._standing

    def growth(self, low: float, high: float, effect: float) -> float:
        """How many times the games would show `effect`, where these gave that interval."""
        return (self._errors_needed * standard_error(low, high) / effect) ** 2


class Claims:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        families = evidence.families
        self._seats = Topic((test for f in families for test in self._seat_tests(f, f.base)), SEATS)
        #: A difference from the base, or for a seat's result one from the fair share.
        self.variants = Topic((test for f in families for test in self._variant_tests(f)), VARIANTS)
        #: Colours, openings and first hands.
        self.starts = Topic(self._start_tests(), STARTS)
        # The order is itself a result, so every pair counts as tested, and not neighbours alone.
        self._pairs = math.comb(len(evidence.ratings), 2)

    @property
    def tests(self) -> int:
        return self._seats.tests + self.variants.tests + self.starts.tests + self._pairs

    def on_seats(self, family: Family, entry: VariantEntry) -> Topic:
        return self._seats if entry is family.base else self.variants

    def is_biased(self, family: Family, entry: VariantEntry, lineup: str) -> bool:
        topic = self.on_seats(family, entry)
        return any(seat in topic for seat in self._evidence.seats(family, entry, lineup))

    def is_stronger(self, superiority: float) -> bool:
        """For a bot with this likelihood of being stronger than another."""
        return 2 * (1 - superiority) * self._pairs <= RANKING

    def ranking_growth(self, superiority: float) -> float:
        """How many times the games would settle such a pair, if the gap is as it seems."""
        errors = _NORMAL.inv_cdf(min(max(superiority, 0.6), 1 - 1e-12))
        return (_errors_needed(RANKING, self._pairs) / errors) ** 2

    def _seat_tests(self, family: Family, entry: VariantEntry) -> Iterator[tuple[Reading, float]]:
        for lineup in family.lineups:
            seats = self._evidence.seats(family, entry, lineup)
            # Of two sides, one's gain is the other's loss: a single test.
            for seat in seats[:1] if family.sides == 2 else seats:
                yield seat, _share_p_value(seat, family.fair)

    def _variant_tests(self, family: Family) -> Iterator[tuple[Reading, float]]:
        compared = [(one, m.name) for one in family.lineups for m in self._evidence.metrics]
        compared += [(lineup, m) for lineup in family.mixed for m in ("skill", "bot_result")]
        for entry in family.others:
            yield from self._seat_tests(family, entry)
            for lineup, metric in compared:
                for reading in self._evidence.readings(entry, lineup, metric):
                    if reading.p_value is not None:
                        yield reading, reading.p_value

    def _start_tests(self) -> Iterator[tuple[Reading, float]]:
        if not (home := self._evidence.home):
            return
        for lineup in self._evidence.strongest_alone:
            usual = self._evidence.seats(home, home.base, lineup)[0].value
            for opening in self._evidence.readings(home.base, lineup, "opening_result"):
                yield opening, _share_p_value(opening, usual)
            for colour in self._evidence.readings(home.base, lineup, "colour_result"):
                yield colour, _share_p_value(colour, home.fair)
            for tile in self._evidence.readings(home.base, lineup, "tile_effect"):
                # With a handful of games a jackknife's error can be far too small.
                if self._evidence.run.pools[home.base.variant].deals >= 200:
                    yield tile, _p_value(tile.value, standard_error(tile.low, tile.high))


def standard_error(low: float, high: float) -> float:
    return (high - low) / (2 * _REACH)


def _errors_needed(level: float, tests: int) -> float:
    return _NORMAL.inv_cdf(1 - level / 2 / max(tests, 1)) + _NORMAL.inv_cdf(POWER)


def _share_p_value(share: Reading, even: float) -> float:
    """The score test, of which Wilson's interval is the inverse."""
    end = share.low if share.value >= 0.5 else share.high
    if not 0 < end < 1:
        return 1.0
    error_at_end = abs(share.value - end) / _REACH
    error = error_at_end * math.sqrt(even * (1 - even) / (end * (1 - end)))
    return _p_value(share.value - even, error)


def _p_value(effect: float, error: float) -> float:
    return math.erfc(abs(effect) / error / math.sqrt(2)) if error > 0 else 1.0
