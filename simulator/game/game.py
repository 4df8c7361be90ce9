"""`Game`, a whole game with nothing hidden, and `View`, what one seat knows of it."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import referee, state
from simulator.engine.core.tiles import NONE
from simulator.engine.kit import entries
from simulator.errors import BadInputError
from simulator.game.board import Board
from simulator.game.choices import explain_refusal, illegal_move, placement_numbers, to_legal_number
from simulator.game.faces import COLOURS, FACES, KIND_OF, Colour
from simulator.game.moves import Moves
from simulator.game.notation import (
    TILE_OF_FACE,
    Offer,
    PlacedTile,
    Placement,
    faces_in,
    settings_of,
)
from simulator.game.rules import Rules


class Game(Board):
    """A game with nothing hidden. It refuses an illegal choice, and is then unchanged.

    `play` takes a whole turn. `options` and `answer` take it one decision at a time.
    """

    __slots__ = ("_game",)

    def __init__(self, rules: Rules | None = None, seed: int = 0, deal: int = 0) -> None:
        """Start the game that a run with this seed plays as this deal."""
        self._allocate(rules or Rules())
        entries.shuffle_deck(self._game, settings_of(self._rules), seed, deal)
        entries.start_game(self._game, settings_of(self._rules))

    @classmethod
    def from_pile(cls, rules: Rules, faces: Sequence[str]) -> Self:
        """Start with these tiles on top: the hands seat by seat, then the draws."""
        rest = Counter(TILE_OF_FACE[face] for face in rules.tiles)
        top = [TILE_OF_FACE.get(face, NONE) for face in faces]
        rest.subtract(top)
        for face, tile in zip(faces, top, strict=True):
            if rest[tile] < 0:
                raise BadInputError(f"the deck does not have so many of {face!r}")
        game = cls._blank(rules)
        for i, tile in enumerate([*top, *rest.elements()]):
            game._game.pile[i] = tile
        entries.start_game(game._game, settings_of(rules))
        return game

    @property
    def seat(self) -> int:
        """The seat that must decide: the one on turn, unless its offer awaits an answer."""
        return self._table.now.asked

    @property
    def hands(self) -> tuple[tuple[str, ...], ...]:
        hands, settings = self._game.hands, self._table.rules
        return tuple(faces_in(hands[seat].tiles, settings) for seat in range(settings.players))

    @property
    def results(self) -> tuple[float, ...]:
        """Each side's result were the game to end now: 1, 0, or 1/k in a tie of k."""
        winners = entries.winners(self._table)
        return tuple(
            (winners >> side & 1) / winners.bit_count() for side in range(self._rules.sides)
        )

    def moves(self) -> Sequence[Placement]:
        """The legal placements of this turn, if no trade is offered first."""
        if self.phase == "offer":
            return self._after(None).moves()
        return (
            Moves._legal(self._table, self._game.hands[self.seat]) if self.phase == "place" else ()
        )

    def play(
        self,
        placement: Placement,
        *,
        colour: Colour | None = None,
        secure: PlacedTile | int | None = None,
    ) -> None:
        """Place a tile and finish the turn.

        On turns 0 and 1, `colour` is the pick; by default it is the first that is free. `secure` is
        a tile, or the turn on which it was placed.
        """
        # A turn of several steps is played on a copy, so that a refusal changes nothing.
        if self.phase == "place" and colour is None and secure is None:
            self._play(placement, colour, secure)
        else:
            game = self.copy()
            game._play(placement, colour, secure)
            entries.copy_game(self._game, game._game)

    def trade(self, offer: Offer, counter: str | None = None, accept: bool = False) -> None:
        """Make a whole trade: the offer, any tile offered back, and whether that is accepted."""
        if self.phase != "offer":
            raise illegal_move(offer, self._why_no_offer())
        game = self._after(offer)._after(counter)
        if counter is not None:
            game.answer(accept)
        elif accept:
            raise illegal_move(offer, "an offer that was refused cannot be accepted")
        entries.copy_game(self._game, game._game)

    def options(self) -> Sequence[Any]:
        """Return the legal answers to the current decision, with None last if passing is legal."""
        options = options_for(self, self._game.hands[self.seat])
        return [*options, None] if self.phase in ("offer", "counter", "secure") else options

    def answer(self, choice: object) -> None:
        """Make the current decision."""
        entries.answer(self._game, self._legal_number(choice))

    def play_out(self, rng: random.Random, greedy: bool = False) -> tuple[float, ...]:
        """Play to the end in compiled code, never securing or trading, and return the results."""
        entries.play_out(self._game, rng.getrandbits(63), greedy)
        return self.results

    def view(self, seat: int | None = None) -> "View":
        """Return what a seat knows now; by default, the seat that must decide."""
        seat = self.seat if seat is None else range(self._rules.players)[seat]
        view = View(self._rules, state.Table.allocate(), state.Hand())
        entries.copy_view(view._table, view._hand, self._table, self._game.hands[seat])
        return view

    def copy(self) -> Self:
        game = self._blank(self._rules)
        entries.copy_game(game._game, self._game)
        return game

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __getstate__(self) -> tuple[Rules, bytes]:
        return self._rules, self._game.packed()

    def __setstate__(self, pickled: tuple[Rules, bytes]) -> None:
        self._rules, self._game = pickled[0], state.World.unpacked(pickled[1])
        self._table = self._game.table
        self._table.rules.house = settings_of(self._rules).house  # an address in this process

    def __str__(self) -> str:
        seats = enumerate(zip(self.hands, self.smarties, strict=True))
        hands = (f"seat {seat}: {' '.join(hand)}; {left} smarties" for seat, (hand, left) in seats)
        return "\n".join([super().__str__(), *hands])

    @classmethod
    def _blank(cls, rules: Rules) -> Self:
        game = cls.__new__(cls)
        game._allocate(rules)
        return game

    def _allocate(self, rules: Rules) -> None:
        self._game = state.World.allocate()
        super().__init__(rules, self._game.table)

    def _shared_view(self, seat: int) -> "View":
        """Return a view that shares this game's memory. It must never reach a user's code."""
        return View(self._rules, self._table, self._game.hands[seat])

    def _legal_number(self, choice: object) -> int:
        return to_legal_number(self._rules, self._table, self._game.hands[self.seat], choice)

    def _after(self, choice: object) -> Self:
        game = self.copy()
        game.answer(choice)
        return game

    def _play(self, placement: Placement, colour: object, secure: object) -> None:
        if self.phase == "offer":
            self.answer(None)
        if self._table.now.phase not in (state.PLACE, state.OVER):
            raise illegal_move(placement, f"the turn is at its {self.phase} step: use answer()")
        seat = self.seat
        self.answer(placement)
        if self.phase == "colour":
            self.answer(self.options()[0] if colour is None else colour)
        elif colour is not None:
            raise illegal_move(colour, "colours are picked on turns 0 and 1")
        if self.phase == "secure":
            self.answer(secure)
        elif secure is not None:
            raise illegal_move(secure, self._why_not_secure(seat))

    def _why_no_offer(self) -> str:
        if self._rules.players != 3:
            return "trading is for three players"
        if not self._rules.trading:
            return "trading is off"
        if self.turn < 2:
            return "trading starts on turn 2"
        if self.over:
            return explain_refusal(referee.GAME_OVER, self._rules)
        if sum(self.hand_sizes) == self.hand_sizes[self._table.now.seat]:
            return explain_refusal(referee.EMPTY_HANDED, self._rules)
        return "one offer a turn, before the placement"

    def _why_not_secure(self, seat: int) -> str:
        if not self._rules.securing:
            return "securing is off"
        if not self.smarties[seat]:
            return "securing costs a smartie, and none is left"
        return "with stack_and_secure off, a turn with a stack has no securing"


class View(Board):
    """What one seat knows at one moment. It is a copy, and holds nothing that is hidden."""

    __slots__ = ("_hand",)

    def __init__(self, rules: Rules, table: state.Table, hand: state.Hand) -> None:
        self._rules, self._table, self._hand = rules, table, hand

    def __getstate__(self) -> tuple[Rules, bytes, bytes]:
        return self._rules, self._table.packed(), self._hand.packed()

    def __setstate__(self, pickled: tuple[Rules, bytes, bytes]) -> None:
        self._rules, table, hand = pickled
        self._table, self._hand = state.Table.unpacked(table), state.Hand.unpacked(hand)
        self._table.rules.house = settings_of(self._rules).house

    @property
    def seat(self) -> int:
        return self._hand.seat

    @property
    def side(self) -> int:
        return self._rules.side_of(self._hand.seat)

    @property
    def kind(self) -> str | None:
        """The letter of this seat's colour, as used in faces and by `kind_at`."""
        colour = self.colours[self.side]
        return colour and KIND_OF[colour]

    @property
    def hand(self) -> tuple[str, ...]:
        return faces_in(self._hand.tiles, self._table.rules)

    @property
    def unseen(self) -> Mapping[str, int]:
        """For each face, how many copies are neither on the table nor in this hand."""
        table: Any = self._table
        held: Any = self._hand.tiles
        tiles = zip(
            table.rules.deck_face[:], table.now.unplaced.copies[:], held.copies[:], strict=True
        )
        return Counter({FACES[face]: left - own for face, left, own in tiles if left > own})

    @property
    def known(self) -> tuple[tuple[str, ...], ...]:
        """For each seat, the unseen tiles that a trade is known to have put in its hand."""
        known, settings = self._hand.known, self._table.rules
        return tuple(faces_in(known[seat], settings) for seat in range(settings.players))

    def moves(self) -> Sequence[Placement]:
        """The legal placements, if it is this seat's turn to place."""
        return Moves._legal(self._table, self._hand) if self._is_placing() else ()

    def scores_after(self, moves: Sequence[Placement]) -> NDArray[np.int64]:
        """Return the scores after these legal placements: a row for each, a column per side."""
        if not self._is_placing():
            raise illegal_move(moves, "it is not this seat's turn to place")
        numbers, sides = (
            placement_numbers(self._rules, self._table, self._hand, moves),
            self._rules.sides,
        )
        scores = np.empty(len(numbers) * sides, np.int64)
        if (illegal := entries.score_placements(self._table, self._hand, numbers, scores)) != NONE:
            raise illegal_move(moves[illegal], "it belongs to another turn")
        return scores.reshape(-1, sides)

    def sample(self, rng: random.Random) -> Game:
        """Return a whole game that fits this view, with the unseen tiles dealt at random."""
        game = Game._blank(self._rules)
        entries.sample(game._game, self._table, self._hand, rng.getrandbits(63))
        return game

    def __str__(self) -> str:
        return f"{super().__str__()}\nseat {self.seat}: {' '.join(self.hand)}"

    def _is_placing(self) -> bool:
        now = self._table.now
        return now.phase == state.PLACE and now.seat == self._hand.seat


def options_for(board: Board, hand: state.Hand) -> Sequence[Any]:
    """Return the legal answers of the seat that must decide, without the option to pass."""
    table, phase = board._table, board._table.now.phase
    if phase == state.PLACE:
        return Moves._legal(table, hand)
    if phase == state.SECURE:
        past: Any = table.history
        showing = compress(board.tiles, past.visible[: table.now.placed])
        return tuple(tile for tile in showing if not (tile.stacked or tile.secured))
    if phase == state.COLOUR:
        return tuple(colour for colour in COLOURS if colour not in board.colours)
    if phase in (state.ACCEPT, state.OVER):
        return (True, False) if phase == state.ACCEPT else ()
    faces = tuple(dict.fromkeys(faces_in(hand.tiles, table.rules)))
    if phase == state.COUNTER:
        return faces
    seats = (seat for seat, held in enumerate(board.hand_sizes) if held and seat != hand.seat)
    return tuple(Offer(seat, face) for seat in seats for face in faces)
