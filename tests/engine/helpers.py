"""Helpers that play games in this process, for the tests of the engine and the bots."""

import hashlib
import importlib
from functools import cache
from itertools import product
from pathlib import Path
from types import ModuleType

import numpy as np

from simulator.api import Rules
from simulator.bots.match.play import play_games
from simulator.bots.match.strategy import Player, Strategy
from simulator.game.decks import DECKS
from simulator.shipped_files import STRATEGIES


@cache
def _built_in(name):
    files = sorted(path for path in STRATEGIES.rglob("*.*") if "__pycache__" not in path.parts)
    key = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return Strategy(importlib.import_module(f"strategies.{name}"), key)


def built_in(name, **parameters):
    strategy = _built_in(name)
    return Player(name + "".join(parameters), strategy, strategy.description.check(parameters))


def plain(name="plain", **functions):
    """Make a player from `choose` functions, or from a class `Bot`."""
    module = ModuleType(f"bot_{name}")
    vars(module).update(functions)
    tests = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return Player(name, Strategy(module, hashlib.sha256(tests).hexdigest()), {})


def play(players, games, rules=None, seed=1, **options):
    """Play deals 0, 1, ... with one player for each side. The last takes any sides left over."""
    rules = rules or Rules()
    seating = [min(side, len(players) - 1) for side in range(rules.sides)]
    deals, seatings = np.arange(games), np.tile(seating, (games, 1))
    return play_games(rules, players, seed, deals, 0 * deals, seatings, **options)


def columns_of(played):
    columns = {"turns": played.turns} | played.seats._asdict() | played.moves._asdict()
    return {name: column.tolist() for name, column in columns.items()}


def random_rules(rng):
    players = rng.choice([2, 2, 3, 4])
    hand_size = rng.randint(1, 8)
    faces = ["".join(kinds) for kinds in product("DMW", repeat=4)]
    deck = rng.choice(list(DECKS))
    if rng.random() < 0.6:
        chosen = rng.sample(faces, rng.choice([1, 2, 3, 8, 30]))
        size = rng.randint(players * hand_size, 40)
        deck = dict.fromkeys(chosen, 0)
        for face in rng.choices(chosen, k=size):
            deck[face] += 1
    spare = len(Rules(players=players, hand_size=hand_size, deck=deck).tiles) - players * hand_size
    usually = ("stacking", "securing", "trading", "neutral_scoring", "half_offsets")
    return Rules(
        players=players,
        hand_size=hand_size,
        deck=deck,
        unplayed_tiles=rng.choice([0, rng.randint(0, spare)]),
        smarties=rng.choice([12, 60, [rng.randint(0, 9) for _ in range(players)]]),
        shared_smarties=rng.random() < 0.5,
        min_contacts=rng.randint(1, 2),
        stack_min_tiles=rng.choice([1, 1, 2, 2, 3, 4]),
        stack_match=rng.choice(["beside", "beneath", "none"]),
        stack_and_secure=rng.random() < 0.5,
        neutral_contacts=rng.choice(["edges", "pieces"]),
        neutral_ties=rng.choice(["nobody", "both"]),
        tie_break=rng.choice(["none", "next-area"]),
        handicap=rng.choice([None, [rng.randint(-3, 3) for _ in range(3 if players == 3 else 2)]]),
        **{name: rng.random() < 0.8 for name in usually},
    )
