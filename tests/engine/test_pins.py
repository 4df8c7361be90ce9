"""Games that a refactoring or an optimisation must leave exactly as they are.

If a signature has to change, raise ENGINE_BEHAVIOUR too, unless only a bot's own files changed.
"""

import hashlib
import random

import pytest

from simulator.api import Game, Rules
from simulator.bots.find.targets import find_source
from simulator.game.played import HOUSE_COLUMNS
from simulator.records.manifest import ENGINE_BEHAVIOUR
from tests.engine.helpers import built_in, columns_of, play, random_rules


def perft(game, depth):
    """Count the sequences of `depth` placements from this position."""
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
    """Hash the bot's games against itself, under the usual rules and 20 random ones."""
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
        assert not any(any(columns.pop(name)) for name in (*HOUSE_COLUMNS, "gained"))
        digest.update(repr(columns).encode())
    return digest.hexdigest()[:16]


@pytest.mark.parametrize(
    ("bot", "games", "parameters", "expected"),
    [
        ("random", 40, {}, "e4f0f0f40c3879da"),
        ("greedy", 40, {}, "96301737f91c8950"),
        ("thrifty", 40, {}, "9a1dd3233815c562"),
        ("expert", 8, {}, "95b83d4476e39b92"),
        ("mcts", 1, {"iterations": 24}, "5892b8648b3efede"),
        ("casual", 8, {}, "5dfdb9693c3df7a0"),
        ("casual", 2, {"level": 5, "stack": False}, "51fdc8279ef0fe8a"),
        ("master", 1, {"effort": 8}, "94f312c6a939a160"),
        ("master", 1, {"effort": 30}, "c9fffd449f7d1a58"),
    ],
)
def test_a_fixed_seed_gives_the_same_records(bot, games, parameters, expected):
    assert (ENGINE_BEHAVIOUR, signature(bot, games, **parameters)) == (1, expected)


@pytest.mark.parametrize(
    ("bot", "digest"),
    [
        ("random", "646706f77e296108"),
        ("greedy", "9a67873b83b1e330"),
        ("thrifty", "f8fff9f0cba8defe"),
    ],
)
def test_the_bots_that_anchor_leagues_keep_their_files(bot, digest):
    """Never update these digests: with other files, users' leagues would retire the bot."""
    assert find_source(bot).digest.startswith(digest)
