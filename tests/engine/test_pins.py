"""Behaviour that no tuning may change.

If a signature has to change, raise ENGINE_BEHAVIOUR too, unless only a bot's own files changed.
"""

import hashlib
import random

import pytest

from simulator.api import Game, Rules
from simulator.game.played import HOUSE_COLUMNS
from simulator.records.manifest import ENGINE_BEHAVIOUR
from tests.engine.helpers import built_in, columns_of, play, random_rules


def perft(game, depth):
    """How many lines of so many placements there are."""
    if depth == 1:
        return len(game.moves())
    lines = 0
    for move in game.moves():
        after = game.copy()
        after.play(move)
        lines += perft(after, depth - 1)
    return lines


@pytest.mark.parametrize(
    ("settings", "counts"),
    [
        ({}, [12, 432, 23744]),
        (
            {"min_contacts": 1, "stack_min_tiles": 1, "stack_match": "none", "hand_size": 1},
            [4, 96, 3184, 137200],
        ),
        ({"players": 3, "half_offsets": False, "hand_size": 2}, [4, 64, 2192, 90360]),
    ],
)
def test_perft(settings, counts):
    game = Game(Rules(**settings), seed=1)
    assert [perft(game, depth + 1) for depth in range(len(counts))] == counts


def signature(bot, games, **parameters):
    rng, digest = random.Random(1), hashlib.sha256()
    for rules in [
        Rules(),
        Rules(players=3),
        Rules(players=4),
        *(random_rules(rng) for _ in range(20)),
    ]:
        played = play([built_in(bot, **parameters)], games, rules)
        assert played.faults == []
        columns = columns_of(played)
        assert not any(any(columns.pop(name)) for name in HOUSE_COLUMNS)
        digest.update(repr(columns).encode())
    return digest.hexdigest()[:16]


@pytest.mark.parametrize(
    ("bot", "games", "parameters", "expected"),
    [
        ("random", 40, {}, "e4f0f0f40c3879da"),
        ("greedy", 40, {}, "96301737f91c8950"),
        ("thrifty", 40, {}, "9a1dd3233815c562"),
        ("expert", 8, {}, "35da511d468ea027"),
        ("mcts", 1, {"iterations": 24}, "05f387982988268e"),
    ],
)
def test_the_records_of_a_fixed_seed(bot, games, parameters, expected):
    assert (ENGINE_BEHAVIOUR, signature(bot, games, **parameters)) == (1, expected)
