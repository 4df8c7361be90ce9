"""The built-in bots reproduce the figures of benchmarks/baseline.c."""

import numpy as np
import pytest

from tests.engine.helpers import built_in, play

GAMES = 6000


@pytest.mark.parametrize(
    ("first", "second", "games", "result", "draws", "scores", "legal"),
    [
        ("random", "random", 1_000_000, 0.501, 0.026, (32.58, 32.56), 255.1),
        ("greedy", "random", 20_000, 0.995, 0.000, (60.0, 14.0), 242.8),
        ("greedy", "greedy", 100_000, 0.383, 0.021, (26.3, 31.4), 162.8),
        ("thrifty", "greedy", 40_000, 0.855, 0.012, (38.1, 22.6), 196.1),
        ("greedy", "thrifty", 40_000, 0.057, 0.007, (19.5, 42.1), 198.4),
        ("thrifty", "thrifty", 40_000, 0.414, 0.019, (26.2, 30.2), 231.2),
    ],
)
def test_a_matchup_lies_within_four_standard_errors(
    first, second, games, result, draws, scores, legal
):
    players = [built_in(n, secure=0) if n == "random" else built_in(n) for n in (first, second)]
    played = play(players, GAMES)
    seats = played.seats
    for sample, published in [
        (seats.result[::2], result),
        (seats.result[::2] == 0.5, draws),
        (seats.score[::2], scores[0]),
        (seats.score[1::2], scores[1]),
        (played.moves.legal.reshape(GAMES, -1).mean(1), legal),
    ]:
        error = sample.std() * np.sqrt(1 / GAMES + 1 / games)
        assert abs(sample.mean() - published) <= 4 * error
