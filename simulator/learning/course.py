"""The course of one fit: rounds of practice and sparring, until the weights have settled.

It plays nothing itself. It hands out jobs, whose results do not depend on where they run.
"""

import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

import numpy as np

from simulator.bots.guard import under_rules
from simulator.game.rules import Rules
from simulator.learning import regression, sparring
from simulator.learning.evaluation import shipped_fit, weights
from simulator.learning.lessons import FIRST_DEAL, work_for
from simulator.learning.practice import practise
from simulator.learning.regression import Floats
from simulator.records.weights import Learnt

Job = Callable[[], Any]
#: Each step yields jobs, and is sent their results in the same order.
Course = Generator[list[Job], list[Any], Learnt]

MIN_ROUNDS, MAX_ROUNDS = 3, 4
_SPARS = 2  # over the scales, in a round
#: Games of the usual cost in each step, and in each of its jobs.
_PRACTICE, _SPAR, _CHECK, _FINAL = (280, 20), (1200, 24), (800, 100), (1200, 100)
_PRACTICE_COST = 8  # of a game with its siblings, in plain games
STEPS = MAX_ROUNDS * (3 + _SPARS) + 1
#: How much of its weight a round's practice keeps in the next.
_MEMORY = 0.6
#: The weights have settled if a round's beat the last round's by no more than this.
_SETTLED_WITHIN = 0.035


def course(rules: Rules, seed: int, effort: float = 1, start: weights.Fit | None = None) -> Course:
    """`effort` multiplies the rounds. `start` replaces the shipped weights as the beginning."""
    fair = 1 / rules.sides
    shipped = shipped_fit(rules)
    deals = _Deals(rules)
    fit = regression.as_fit(regression.at_knots(start or shipped))
    moments: Any = 0
    practised, settled = 0.0, False

    def duel(one: weights.Fit, other: weights.Fit, games: tuple[int, int]) -> list[Job]:
        return [_job(sparring.bout, rules, one, other, seed, some) for some in deals.bouts(games)]

    def spar(changed: Callable[[Floats], weights.Fit]) -> Generator[list[Job], list[Any], Floats]:
        some = list(deals.bouts(_SPAR))
        signs = [sparring.signs_for(seed, each.start) for each in some]
        bouts = yield [
            _job(sparring.bout, rules, changed(its), changed(-its), seed, each)
            for its, each in zip(signs, some, strict=True)
        ]
        return sparring.gains_of(signs, bouts, rules.sides)

    for rounds in range(1, round(MAX_ROUNDS * effort) + 1):
        before, some = fit, list(deals.take(_PRACTICE))
        sums = yield [_job(practise, rules, fit, seed, each) for each in some]
        moments = _MEMORY * moments + regression.in_units(np.sum(sums, axis=0))
        practised = _MEMORY * practised + sum(map(len, some))
        partly = partial(sparring.partly, fit, regression.refitted(fit, moments, practised))
        fit = partly((yield from spar(partly)))
        for _ in range(_SPARS):
            gains = yield from spar(partial(sparring.tried, fit))
            # Ever smaller steps let the noise of the bouts average out.
            fit = sparring.improved(fit, gains, min(2 / rounds, 1))
        if rounds >= MIN_ROUNDS * effort:
            result, _ = sparring.result_of((yield duel(fit, before, _CHECK)), rules.sides)
            if settled := result <= fair + _SETTLED_WITHIN:
                break
    against = {"master": list(sparring.result_of((yield duel(fit, shipped, _FINAL)), rules.sides))}
    return Learnt(games=deals.games, settled=settled, against_shipped=against, weights=dict(fit))


def seconds_for(rules: Rules) -> float:
    """About how long one core like this one would take over a whole budget, from a few games."""
    fit = shipped_fit(rules)
    _job(sparring.bout, rules, fit, fit, 0, range(1))()  # it may have to compile
    began, deals = time.perf_counter(), range(20)
    _job(sparring.bout, rules, fit, fit, 0, deals)()
    each = (time.perf_counter() - began) / len(deals) / rules.sides
    in_a_round = _PRACTICE[0] * _PRACTICE_COST + (1 + _SPARS) * _SPAR[0]
    checks = (MAX_ROUNDS - MIN_ROUNDS + 1) * _CHECK[0] + _FINAL[0]
    return each * (MAX_ROUNDS * in_a_round + checks) / work_for(rules)


def _job(function: Callable[..., Any], rules: Rules, *arguments: object) -> Job:
    return partial(under_rules, rules, function, rules, *arguments)


class _Deals:
    """Fresh ones for every step, fewer where games cost more."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._next, self.games = rules, FIRST_DEAL, 0

    def take(self, games: tuple[int, int], per_deal: int = 1) -> Iterator[range]:
        wanted, each = games
        for _ in range(max(round(wanted / work_for(self._rules) / each), 2)):
            deals = range(self._next, self._next + each // per_deal)
            self._next, self.games = deals.stop, self.games + len(deals) * per_deal
            yield deals

    def bouts(self, games: tuple[int, int]) -> Iterator[range]:
        return self.take(games, self._rules.sides)
