"""Helpers that measure how a bot plays, in this process."""

from typing import NamedTuple

import numpy as np

from simulator.api import Rules
from simulator.bots.match.play import play_games

SEED = 7_000_001  # No fitting or tuning has used this seed.


class Outcome(NamedTuple):
    result: float
    error: float  # the half-width of the 95% interval, with each deal as one observation
    margin: float
    seconds_per_move: float
    time_share: float  # the time for a move, as a multiple of the rivals'


def duel(bot, rivals, games, rules=None, seed=SEED):
    """Play the bot against its rivals, with each deal played from every side."""
    rules = rules or Rules()
    sides = rules.sides
    deals, side = np.divmod(np.arange(games - games % sides), sides)
    seatings = (np.arange(sides) != side[:, None]).astype(int)
    played = play_games(rules, [bot, rivals], seed, deals, 0 * deals, seatings)
    assert not played.faults, played.faults[0]
    results, scores = (
        column.reshape(len(deals), -1)[:, :sides]
        for column in (played.seats.result, played.seats.score)
    )
    by_deal = results[seatings == 0].reshape(-1, sides).mean(1)
    margin = scores[seatings == 0] - scores[seatings == 1].reshape(-1, sides - 1).max(1)
    error = 1.96 * by_deal.std(ddof=1) / np.sqrt(len(by_deal))
    own, theirs = np.divide(played.timed_seconds, played.timed_moves)
    return Outcome(by_deal.mean(), error, margin.mean(), own, own / theirs)
