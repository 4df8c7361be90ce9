"""The base class of bots that are objects, such as loaded bots, policies and programs."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from simulator.engine.core import state
from simulator.engine.kit import entries
from simulator.game.choices import IllegalMoveError, choice_from_number
from simulator.game.faces import Colour
from simulator.game.game import Game, View, options_for
from simulator.game.notation import PHASES, Offer, PlacedTile, Placement


class Decider(ABC):
    """Provides all of a bot's `choose` functions, given one method that answers any decision.

    Each function takes the view of the seat that must make that decision now.
    """

    def choose(self, view: View, moves: Sequence[Placement], rng: random.Random) -> Placement:
        placement: Placement = self._check_and_answer(state.PLACE, view, moves, rng)
        return placement

    def choose_colour(self, view: View, colours: Sequence[Colour], rng: random.Random) -> Colour:
        colour: Colour = self._check_and_answer(state.COLOUR, view, colours, rng)
        return colour

    def choose_secure(
        self, view: View, tiles: Sequence[PlacedTile], rng: random.Random
    ) -> PlacedTile | None:
        tile: PlacedTile | None = self._check_and_answer(state.SECURE, view, tiles, rng)
        return tile

    def choose_offer(self, view: View, offers: Sequence[Offer], rng: random.Random) -> Offer | None:
        offer: Offer | None = self._check_and_answer(state.OFFER, view, offers, rng)
        return offer

    def choose_counter(
        self, view: View, announced: int, faces: Sequence[str], rng: random.Random
    ) -> str | None:
        face: str | None = self._check_and_answer(state.COUNTER, view, faces, rng)
        return face

    def choose_accept(self, view: View, announced: int, rng: random.Random) -> bool:
        accepted: bool = self._check_and_answer(state.ACCEPT, view, (True, False), rng)
        return accepted

    def decide(self, view: View, rng: random.Random) -> Any:
        """Answer whichever decision the view awaits, with a value that `Game.answer` takes."""
        check_asked(view)
        options = options_for(view, view._hand)
        return self._answer(view, options, rng) if options else None

    def play_out(self, game: Game, rng: random.Random) -> tuple[float, ...]:
        """Play every seat of a game to its end, and return the results."""
        while not game.over:
            game.answer(self.decide(self._view_for_deciding(game), rng))
        return game.results

    def makes(self, phase: int) -> bool:
        """Return whether the bot makes this phase's decision, or leaves it to the default."""
        return True

    def is_compiled(self, phase: int) -> bool:
        """Return whether compiled code can ask the bot for this phase's decision."""
        return False

    @abstractmethod
    def _answer(self, view: View, options: Sequence[Any], rng: random.Random) -> Any:
        """Choose among the options of the decision that the view awaits."""

    def _check_and_answer(
        self, phase: int, view: View, options: Sequence[Any], rng: random.Random
    ) -> Any:
        check_asked(view, phase)
        return self._answer(view, options, rng)

    def _view_for_deciding(self, game: Game) -> View:
        return game.view()


def check_asked(view: View, phase: int | None = None) -> None:
    """Raise an error unless the view's seat must decide now, and in `phase` if that is given."""
    if not isinstance(view, View):
        raise TypeError(f"a bot takes a View, as game.view() gives, not a {type(view).__name__}")
    now = view._table.now
    if now.phase == state.OVER:
        raise IllegalMoveError("the game is over")
    if now.asked != view.seat:
        raise IllegalMoveError(f"this is seat {view.seat}'s view, and seat {now.asked} must decide")
    if phase is not None and now.phase != phase:
        raise IllegalMoveError(
            f"the turn is at its {view.phase} step, not at {PHASES[phase]}; decide() answers any"
        )


def arguments_for(view: View, options: Sequence[Any]) -> tuple[object, ...]:
    """Return the arguments that the current `choose` function takes between `view` and `rng`."""
    now, past = view._table.now, view._table.history
    if now.phase == state.COUNTER:
        return past.offer_count[now.turn], options
    if now.phase == state.ACCEPT:
        return (past.counter_count[now.turn],)
    return (options,)


def default_answer(view: View, rng: random.Random) -> Any:
    """Return the answer of a bot that has no function for the current decision."""
    number = entries.choose_by_default(view._table, view._hand, rng.getrandbits(63))
    return choice_from_number(view, number)


def is_among(choice: Any, options: Sequence[Any], view: View) -> bool:
    """Return whether a legal choice is a pass or one of `options`, which may omit legal ones."""
    if choice is None or (view.phase == "place" and len(options) == view._hand.legal):
        return True
    return choice in options
