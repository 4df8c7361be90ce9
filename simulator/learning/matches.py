"""Matches between two sets of weights, both played by `expert`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.bots.load.imports import first_import
from simulator.bots.match.play import play_games
from simulator.bots.match.strategy import Player
from simulator.errors import SchokolyError
from simulator.game.rules import Rules
from simulator.learning.evaluation import EXPERT, weights

#: A game's *gain* is its margin up to this, so that a rule's rare jackpots do not drown the rest,
_MAX_MARGIN = 24
#: plus this many points for each sixth of a win.
_SIXTH_OF_A_WIN = 2


class Match(NamedTuple):
    """For each deal, the first weights' totals over its games, which they play from every side."""

    sides: int
    gains: NDArray[np.int64]
    sixths: NDArray[np.int64]  # the wins, counted in sixths so that shared wins are whole numbers

    def followed_by(self, other: "Match") -> "Match":
        return Match(self.sides, np.r_[self.gains, other.gains], np.r_[self.sixths, other.sixths])

    @property
    def result(self) -> float:
        return int(self.sixths.sum()) / (6 * self.sides * len(self.sixths))

    @property
    def lead(self) -> float:
        """How far the result lies above an even one."""
        return self.result - 1 / self.sides

    @property
    def error(self) -> float:
        """The result's standard error. The sums are whole, so it is the same on every machine."""
        deals, total = len(self.sixths), int(self.sixths.sum())
        # One imagined upset keeps a few deals that all went one way from leaving no doubt.
        squares = int(self.sixths @ self.sixths) - total * total / deals + 36
        return float(np.sqrt(squares)) / (6 * self.sides * deals)


def play_match(
    rules: Rules, first: weights.Fit, second: weights.Fit, seed: int, deals: range
) -> Match:
    """Play each deal with the first weights on each side in turn, and the second on the others."""
    sides, strategy = rules.sides, first_import(EXPERT).strategy
    seatings = np.tile(1 - np.eye(sides, dtype=np.int64), (len(deals), 1))
    dealt = np.repeat(np.array(deals), sides)
    players = [Player("expert", strategy, {}, learnt=fit) for fit in (first, second)]
    played = play_games(rules, players, seed, dealt, np.zeros_like(dealt), seatings)
    if played.faults:
        raise SchokolyError(f"expert forfeited a game while learning: {played.faults[0].detail}")
    results, scores = (
        column.reshape(-1, rules.players)[:, :sides]
        for column in (played.seats.result, played.seats.score.astype(int))
    )
    leads = scores - np.maximum(np.roll(scores, 1, axis=1), np.roll(scores, -1, axis=1))
    # Three sides' leads are made to sum to 0, or it would pay to keep everyone's score low.
    margins = leads[seatings == 0] - leads.sum(axis=1) // sides
    sixths = np.rint(6 * results[seatings == 0]).astype(int)
    gains = margins.clip(-_MAX_MARGIN, _MAX_MARGIN) + _SIXTH_OF_A_WIN * sixths
    return Match(sides, *(each.reshape(-1, sides).sum(axis=1) for each in (gains, sixths)))
