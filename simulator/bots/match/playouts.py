"""Trying a turn's answers in many worlds, with a compiled bot playing on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.bots.match.loaded import LoadedBot, Lodging
from simulator.engine.kit.guests import POINT
from simulator.engine.kit.playouts import play_worlds
from simulator.game.choices import checked
from simulator.game.game import Game


class Endings(NamedTuple):
    leads: NDArray[np.float64]  # by world, of the seat that answered
    scores: NDArray[np.int64]  # by world and side, where the playout stopped


class Playouts:
    """For the seat that must decide in `game`, from what it knows. Each thread needs its own."""

    def __init__(self, game: Game, player: LoadedBot) -> None:
        self._game, self._lodging = game, Lodging([player], game.rules)

    def after(self, answers: Iterable[object], seed: int, worlds: int, horizon: int) -> Endings:
        """From the turn `horizon` on, the seat's evaluation stands for the rest of a game."""
        view, game, numbers = self._game.view(), self._game.copy(), []
        for answer in answers:
            numbers.append(checked(game.rules, game._table, game._game.hands[game.seat], answer))
            game.answer(answer)
        worths, scores = np.empty(worlds, np.int64), np.empty((worlds, game.rules.sides), np.int64)
        play_worlds(
            self._lodging.guests[0],
            view._table,
            view._hand,
            np.array(numbers, np.int64),
            seed,
            horizon,
            worths,
            scores.ravel(),
        )
        return Endings(worths / POINT, scores)
