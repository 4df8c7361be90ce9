"""A game under way as plain values, from which any process can make it again."""

from typing import NamedTuple, Self

from simulator.game.game import Game
from simulator.game.rules import Rules


class Transcript(NamedTuple):
    """Unlike a `Game`, it can be made and unpickled without running a house rule."""

    rules: Rules
    seed: int
    deal: int
    answers: tuple[object, ...] = ()  # as `Game.answer` takes them

    def game(self) -> Game:
        game = Game(self.rules, self.seed, self.deal)
        for answer in self.answers:
            game.answer(answer)
        return game

    def plus(self, *answers: object) -> Self:
        return self._replace(answers=(*self.answers, *answers))
