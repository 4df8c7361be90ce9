"""Fits weights to a set of rules, in rounds, until they stop improving.

Each round collects data by self-play, refits the weights by regression, keeps those parts of the
result that win matches, and then tunes the weights further by SPSA.

A fit plays no games itself. It is a generator that yields lists of jobs, which may run anywhere and
in any order, and is sent each list's results.
"""

import time
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from simulator.bots.supervise.client import run_with_rules
from simulator.game.rules import Rules
from simulator.learning import regression, spsa
from simulator.learning.evaluation import weights
from simulator.learning.planning import relative_game_cost
from simulator.learning.regression import Floats
from simulator.learning.self_play import self_play
from simulator.records.weights import LearntWeights

Job = Callable[[], Any]
#: Each step yields jobs, and is sent their results in the same order.
Fitting = Generator[list[Job], list[Any], LearntWeights]


class _Budget(NamedTuple):
    """The size of one step under the default rules."""

    games: int
    games_per_job: int


_SELF_PLAY = _Budget(280, 20)
_SPSA = _Budget(1200, 24)
_CHECK = _Budget(800, 100)  # against the previous round's weights
_FINAL = _Budget(1200, 100)  # against the shipped weights
_SELF_PLAY_COST = 8  # A game of self-play takes as long as this many plain games.

MIN_ROUNDS, MAX_ROUNDS = 3, 4
_SPSA_STEPS = 2  # in each round
#: The most lists of jobs that a fit yields, at an effort of 1.
MAX_STEPS = MAX_ROUNDS * (3 + _SPSA_STEPS) + 1
#: Learning plays the deals from this one on, which no run reaches.
FIRST_DEAL = 2 * 10**12
#: In each round, the data of earlier rounds is discounted by this factor.
_DECAY = 0.6
#: The weights have settled if their result against the previous round's is at most this above even.
_SETTLED_WITHIN = 0.035


def fit_weights(rules: Rules, seed: int, effort: float = 1) -> Fitting:
    """Fit weights to the rules, starting from the shipped ones. `effort` multiplies the rounds."""
    games = _Games(rules, seed)
    shipped = weights.shipped_fit(rules)
    fit = regression.to_fit(regression.to_array(shipped))
    moments: Any = 0
    sample_size, settled = 0.0, False
    for round_number in range(1, round(MAX_ROUNDS * effort) + 1):
        previous = fit

        new_moments, new_games = yield from games.self_play(fit)
        moments, sample_size = _DECAY * moments + new_moments, _DECAY * sample_size + new_games
        proposed = regression.refit(fit, moments, sample_size)
        gains = yield from games.gradient(partial(spsa.accept_parts, fit, proposed))
        fit = spsa.accept_parts(fit, proposed, gains)

        for _ in range(_SPSA_STEPS):
            gradient = yield from games.gradient(partial(spsa.perturb, fit))
            # Ever smaller steps let the noise of the matches average out.
            fit = spsa.step(fit, gradient, min(2 / round_number, 1))

        if round_number >= MIN_ROUNDS * effort:
            result, _ = yield from games.match(fit, previous, _CHECK)
            if settled := result <= 1 / rules.sides + _SETTLED_WITHIN:
                break
    result, margin_of_error = yield from games.match(fit, shipped, _FINAL)
    return LearntWeights(
        games=games.count,
        settled=settled,
        against_shipped={"master": [result, margin_of_error]},  # run.json's name for those weights
        weights=dict(fit),
    )


def estimate_seconds(rules: Rules) -> float:
    """Estimate how long a fit's whole budget takes on one core, by timing a few games."""
    fit = weights.shipped_fit(rules)
    _job(spsa.play_match, rules, fit, fit, 0, range(1))()  # It may have to compile first.
    began, deals = time.perf_counter(), range(20)
    _job(spsa.play_match, rules, fit, fit, 0, deals)()
    seconds_per_game = (time.perf_counter() - began) / len(deals) / rules.sides
    per_round = _SELF_PLAY.games * _SELF_PLAY_COST + (1 + _SPSA_STEPS) * _SPSA.games
    checks = (MAX_ROUNDS - MIN_ROUNDS + 1) * _CHECK.games + _FINAL.games
    return seconds_per_game * (MAX_ROUNDS * per_round + checks) / relative_game_cost(rules)


def _job(function: Callable[..., Any], rules: Rules, *arguments: object) -> Job:
    return partial(run_with_rules, rules, function, rules, *arguments)


class _Games:
    """The games of one fit. Each method is one step, on deals that no earlier step has used."""

    def __init__(self, rules: Rules, seed: int) -> None:
        self._rules, self._seed, self._next_deal = rules, seed, FIRST_DEAL
        self.count = 0

    def self_play(self, fit: weights.Fit) -> Generator[list[Job], list[Any], tuple[Floats, int]]:
        """Return the moments for the regression, and the number of games behind them."""
        by_job = self._take_deals(_SELF_PLAY, games_per_deal=1)
        sums = yield [_job(self_play, self._rules, fit, self._seed, deals) for deals in by_job]
        return regression.to_moments(np.sum(sums, axis=0)), sum(map(len, by_job))

    def gradient(
        self, change: Callable[[Floats], weights.Fit]
    ) -> Generator[list[Job], list[Any], Floats]:
        """Play `change(signs)` against `change(-signs)`, and return what each sign gains."""
        by_job = self._take_deals(_SPSA, self._rules.sides)
        all_signs = [spsa.random_signs(self._seed, deals.start) for deals in by_job]
        matches = yield [
            self._match_job(change(signs), change(-signs), deals)
            for signs, deals in zip(all_signs, by_job, strict=True)
        ]
        return spsa.estimate_gradient(all_signs, matches, self._rules.sides)

    def match(
        self, first: weights.Fit, second: weights.Fit, budget: _Budget
    ) -> Generator[list[Job], list[Any], tuple[float, float]]:
        """Return the first weights' mean result against the second, and its margin of error."""
        by_job = self._take_deals(budget, self._rules.sides)
        matches = yield [self._match_job(first, second, deals) for deals in by_job]
        return spsa.mean_result(matches, self._rules.sides)

    def _match_job(self, first: weights.Fit, second: weights.Fit, deals: range) -> Job:
        return _job(spsa.play_match, self._rules, first, second, self._seed, deals)

    def _take_deals(self, budget: _Budget, games_per_deal: int) -> list[range]:
        """Return the deals of each job. There are fewer jobs under rules whose games cost more."""
        jobs = max(round(budget.games / relative_game_cost(self._rules) / budget.games_per_job), 2)
        size, first = budget.games_per_job // games_per_deal, self._next_deal
        self._next_deal += jobs * size
        self.count += jobs * size * games_per_deal
        return [range(start, start + size) for start in range(first, self._next_deal, size)]
