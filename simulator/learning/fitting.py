"""Makes one fit: weights for a set of rules that no simple challenger beats.

Learning goes in rounds. Each collects data by self-play, refits the weights by regression, keeps
those parts of the result that win matches, and then tunes the weights further by SPSA. Before and
after, challengers examine the weights.

A fit follows from the rules and its number alone. Its budget is counted in games, and is the same
under all rules, so that no variant has better-trained bots than another.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import numpy as np

from simulator.errors import HouseRuleError
from simulator.game.played import Array
from simulator.game.rules import Rules
from simulator.learning import regression, spsa
from simulator.learning.challengers import challengers_of
from simulator.learning.evaluation import weights
from simulator.learning.matches import Match, play_match
from simulator.learning.regression import Floats
from simulator.learning.self_play import self_play
from simulator.records.fits import Fit

#: The games of each step, at an effort of 1.
_SELF_PLAY_GAMES, _ACCEPTANCE_GAMES, _SPSA_GAMES, _GATE_GAMES = 160, 576, 1152, 600
#: A challenger plays these numbers of games in turn, for as long as it may yet win.
_EXAM_GAMES = (36, 120, 480)
#: A fit usually plays so many games in matches and in self-play. An estimate times a few.
_USUAL_GAMES, _USUAL_SELF_PLAY, _TIMED_GAMES = 5400, 400, 30

_MIN_ROUNDS, _MAX_ROUNDS = 2, 6
#: How often learning begins again from a challenger that has won.
_MAX_ATTEMPTS = 3
#: A lead of so many standard errors is clear.
_CLEAR = 2.5
#: Another round follows one in which some change gained so many.
_STILL_GAINING = 4
#: In each round, the data of earlier rounds is discounted by this factor.
_DECAY = 0.6
#: Learning plays the deals from this one on, which no run reaches.
FIRST_DEAL = 2 * 10**12
_STARTING = "keeps the starting weights"


@contextmanager
def _blaming_practice_games() -> Iterator[None]:
    try:
        yield
    except HouseRuleError as error:
        cause = f"{error.cause}; this was in a game that the bots played to learn it"
        raise HouseRuleError(error.rule, error.turn, cause) from None


@_blaming_practice_games()
def fit_weights(rules: Rules, number: int, effort: float = 1) -> Fit:
    """Make the fit with this number. An `effort` above 1 gives more rounds, and below 1 smaller."""
    return _Fitting(rules, number, effort).run()


@_blaming_practice_games()
def estimate_seconds(rules: Rules, effort: float) -> float:
    """Estimate how long a fit takes on one core, by timing a few games."""
    fit = weights.starting_fit(rules)
    play_match(rules, fit, fit, 0, range(1))  # It may have to compile first.
    self_play(rules, fit, 0, range(1))
    began = time.thread_time()
    play_match(rules, fit, fit, 0, range(_TIMED_GAMES // rules.sides))
    self_play(rules, fit, 0, range(_TIMED_GAMES * _USUAL_SELF_PLAY // _USUAL_GAMES))
    return (time.thread_time() - began) * _USUAL_GAMES / _TIMED_GAMES * effort


class _Fitting:
    """The steps of one fit. Each plays deals that no earlier step has used."""

    def __init__(self, rules: Rules, number: int, effort: float) -> None:
        # The seed is the same under all rules, so that some luck cancels between two variants.
        self._rules, self._seed = rules, number
        self._size, self._length = min(effort, 1), max(effort, 1)
        self._next_deal, self._games = FIRST_DEAL, 0

    def run(self) -> Fit:
        fit = start = regression.to_fit(regression.to_array(weights.starting_fit(self._rules)))
        challengers = challengers_of(fit, self._rules)
        winner = _clear_winner(self._examine(fit, challengers))
        for _ in range(_MAX_ATTEMPTS):
            begun_with = challengers[winner] if winner else fit
            fit = self._learn(begun_with)
            # Weights that do not beat those they began with are never used.
            exam = {}
            for earlier in [begun_with] if begun_with is start else [begun_with, start]:
                exam = {_STARTING: self._match(earlier, fit, self._take_deals(_GATE_GAMES))}
                if exam[_STARTING].lead >= 0:
                    fit, exam = earlier, {}
            challengers = challengers_of(fit, self._rules)
            exam |= self._examine(fit, challengers)
            if not (winner := _clear_winner(exam)):
                break
        results = {name: round(match.result, 3) for name, match in exam.items()}
        return Fit(games=self._games, challengers=results, beaten_by=winner, weights=dict(fit))

    def _learn(self, fit: weights.Fit) -> weights.Fit:
        """Play rounds for as long as they clearly gain, within limits."""
        moments: Floats = np.zeros(1)
        sample_size = 0.0
        for round_number in range(1, round(_MAX_ROUNDS * self._length) + 1):
            deals = self._take_deals(_SELF_PLAY_GAMES, games_per_deal=1)
            self._games += len(deals)
            sums = self_play(self._rules, fit, self._seed, deals)
            moments = _DECAY * moments + regression.to_moments(sums)
            sample_size = _DECAY * sample_size + len(deals)
            proposed = regression.refit(fit, moments, sample_size)
            accept = partial(spsa.accept_parts, fit, proposed)
            by_part = self._gains(accept, spsa.PART_SIGNS, _ACCEPTANCE_GAMES)
            fit = accept(by_part - spsa.ACCEPTED_FROM)
            by_group = self._gains(partial(spsa.perturb, fit), spsa.GROUP_SIGNS, _SPSA_GAMES)
            fit = spsa.step(fit, by_group)
            largest_gain = max(by_part.max(), np.abs(by_group).max())
            if round_number >= _MIN_ROUNDS * self._length and largest_gain < _STILL_GAINING:
                break
        return fit

    def _gains(self, change: Callable[[Floats], weights.Fit], signs: Array, games: int) -> Floats:
        """Play `change(row)` against `change(-row)` for each row, and return each sign's gain."""
        matches = [
            self._match(change(row), change(-row), self._take_deals(games // len(signs)))
            for row in signs
        ]
        return spsa.estimate_gains(signs, matches)

    def _examine(
        self, fit: weights.Fit, challengers: Mapping[str, weights.Fit]
    ) -> dict[str, Match]:
        """Return each challenger's match against the fit."""
        exam: dict[str, Match] = {}
        for deals in map(self._take_deals, _EXAM_GAMES):
            for name, challenger in challengers.items():
                if name not in exam:
                    exam[name] = self._match(challenger, fit, deals)
                elif exam[name].lead > -exam[name].error:
                    exam[name] = exam[name].followed_by(self._match(challenger, fit, deals))
        return exam

    def _match(self, first: weights.Fit, second: weights.Fit, deals: range) -> Match:
        self._games += len(deals) * self._rules.sides
        return play_match(self._rules, first, second, self._seed, deals)

    def _take_deals(self, games: int, games_per_deal: int | None = None) -> range:
        count = max(math.ceil(games * self._size / (games_per_deal or self._rules.sides)), 2)
        self._next_deal += count
        return range(self._next_deal - count, self._next_deal)


def _clear_winner(exam: Mapping[str, Match]) -> str | None:
    """Return the name of the best challenger among those that clearly won, if any did."""
    winners = [name for name, match in exam.items() if match.lead > _CLEAR * match.error]
    return max(winners, key=lambda name: exam[name].lead, default=None)
