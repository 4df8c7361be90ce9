"""A built-in bot is known by the games that it plays, so that rewording it splits no ratings."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from simulator.game.rules import Rules
from simulator.plugins import loading
from simulator.plugins.source import BotSource, Unpacked


class Shipped(NamedTuple):
    text: str  # how the digest of its files begins; with these files, no game need be played
    signature: str


#: A test holds both to the files in strategies/.
SHIPPED = {
    "random": Shipped("646706f77e296108", "cdc42cfb07a747e8"),
    "greedy": Shipped("9a67873b83b1e330", "7c36d7cfb8a7e1da"),
    "thrifty": Shipped("f8fff9f0cba8defe", "66c9bac2d181d25f"),
    "expert": Shipped("d0ce3ea5c2659b17", "6b376e7b31c36de0"),
    "casual": Shipped("01f84dc11f467b28", "9fd5bcaeb175a9e0"),
    "master": Shipped("132ae26a2d04fe2c", "5e49a9b5065dd220"),
    "mcts": Shipped("276304d8571ca4ef", "956725bb0e4d9313"),
}

#: By signature, what version 0.1.0 called a bot that plays so. Never change these.
_FIRST_NAMES = {
    "cdc42cfb07a747e8": "646706f77e29610862ffd537ec7643cf19d377a7783cc07853c9094915ad21b8",
    "7c36d7cfb8a7e1da": "9a67873b83b1e330ee5ee556a737c917b5f2d66267ec1610d85094ac92e4181a",
    "66c9bac2d181d25f": "f8fff9f0cba8defe0032fad138076e70cdb6e0518493838fbcd0f325fd6e413c",
    "6b376e7b31c36de0": "33c6bdd73b9cf275a049b1ef4d74753a36340d70a40b78f1c2d066eb654b8d9e",
    "956725bb0e4d9313": "526f60a78c1af37469097d3b0b63bb438ce6c6f5faec6d78674dcfa95c6b5356",
}

_WITHOUT = [{"stack": False}, {"secure": False}, {"trade": False}]
#: What a signature is taken from: so many games with these parameters, under each of the rules.
_TRIALS: dict[str, list[tuple[int, Mapping[str, Any]]]] = {
    "random": [(200, {}), (50, {"secure": 0.5, "trade": 1})],
    "greedy": [(200, {})],
    "thrifty": [(100, {}), *((25, {"price": price}) for price in (-5, 0, 3, 1000))],
    "expert": [(16, {}), (4, {"width": 1}), (2, {"width": 64}), *((4, each) for each in _WITHOUT)],
    "casual": [*((8, {"level": n}) for n in range(1, 6)), *((4, each) for each in _WITHOUT)],
    "master": [
        (1, {"effort": 20}),
        (2, {"effort": 1}),
        *((1, {"effort": 6} | e) for e in _WITHOUT),
    ],
    "mcts": [(1, {}), *((1, {"iterations": 6} | each) for each in _WITHOUT)],
}
_RULES: list[dict[str, Any]] = [
    {"players": 2},
    {"players": 3},
    {"players": 4},
    {"hand_size": 2, "unplayed_tiles": 20, "stack_match": "none", "stack_min_tiles": 1},
]


def is_as_shipped(source: BotSource) -> bool:
    return source.stem in SHIPPED and source.digest.startswith(SHIPPED[source.stem].text)


def identity_of_play(name: str) -> str:
    """What stands for this shipped bot in an identity, in place of the digest of its files."""
    return _FIRST_NAMES.get(SHIPPED[name].signature, SHIPPED[name].signature)


def signature(bot: Unpacked, name: str) -> str:
    """A hash of a shipped bot's defaults, and of its decisions in fixed games against itself."""
    defaults = loading.describe(bot).defaults
    digest = hashlib.sha256()
    for games, parameters in _TRIALS[name]:
        digest.update(repr([defaults.get(key) for key in parameters]).encode())
        for settings in _RULES:
            dealt = loading.DealtGames.of_one_bot(Rules(**settings), games)
            played = loading.play([loading.UnpackedBot(name, bot, parameters)], dealt)
            moves = played.moves
            placed = moves.face, moves.x, moves.y, moves.secured
            traded = moves.trade_with, moves.trade_offered, moves.trade_counter, moves.trade_done
            for column in (played.turns, played.seats.colour, *placed, *traded):
                digest.update(np.asarray(column, "<i2").tobytes())
    return digest.hexdigest()[:16]
