"""What `master` advises: the one judge behind a hint and a review.

Its advice follows from the weights and from what the seat knows, and from nothing else. So a
review finds the very answer that a hint gave.
"""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from simulator.game.game import Game
from simulator.game.notation import Phase, PlacedTile
from simulator.game.recorded import Transcript
from simulator.load_bot import load_bot

MASTER = "master"

Weights = Mapping[str, Any] | None


class Hint(NamedTuple):
    phase: Phase
    choice: Any  # as `Game.answer` takes it; a tile to secure is named by its turn


def hint(transcript: Transcript, weights: Weights) -> Hint:
    """Advise on the decision that is due. If the advice is not to trade, give the placement."""
    game = Game(transcript.rules, transcript.seed, transcript.deal)
    before_placing, given = game, list[object]()
    for answer in transcript.answers:
        if game.phase == "place":
            before_placing, given = game.copy(), []
        given.append(answer)
        game.answer(answer)
    if game.phase in ("colour", "secure"):
        return Hint(game.phase, advised_turn(before_placing, weights, given)[len(given)])
    if game.phase != "place":
        choice = load_bot(MASTER).with_weights(weights).decide(game.view(), _rng(game))
        if game.phase != "offer" or choice is not None:
            return Hint(game.phase, choice)
        game.answer(None)
    return Hint("place", advised_turn(game, weights)[0])


def advised_turn(game: Game, weights: Weights, given: Sequence[Any] = ()) -> tuple[Any, ...]:
    """Return a turn's answers from its placement on: those `given`, and then `master`'s."""
    master, game, turn = load_bot(MASTER).with_weights(weights), game.copy(), game.turn
    answers: list[Any] = []
    while game.turn == turn:
        # It is asked about a given answer too, as it plans its securing along with its placement.
        answer = master.decide(game.view(), _rng(game))
        if len(answers) < len(given):
            answer = given[len(answers)]
        answers.append(answer.turn if isinstance(answer, PlacedTile) else answer)
        game.answer(answer)
    return tuple(answers)


def _rng(game: Game) -> random.Random:
    return random.Random(game.turn)
