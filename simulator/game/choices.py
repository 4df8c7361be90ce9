"""Converts choices between Python values and the engine's numbers, and explains illegal ones."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import referee, state
from simulator.engine.core.tiles import FACE_BITS, NONE
from simulator.engine.core.trades import TILE_BITS
from simulator.engine.kit import entries
from simulator.game.board import Board
from simulator.game.faces import COLOURS, FACES
from simulator.game.moves import Moves
from simulator.game.notation import (
    TILE_OF_FACE,
    Offer,
    PlacedTile,
    Placement,
    number_of,
    placement_from,
    spot_of,
)
from simulator.game.rules import Rules


class IllegalMoveError(ValueError):
    """A choice against the rules. The message names the rule."""

    rule = ""


_REASONS = {
    referee.GAME_OVER: "the game is over",
    referee.NOT_A_CHOICE: "it is not one of the options",
    referee.NOT_IN_HAND: "that tile is not in the hand",
    referee.NOT_AT_ORIGIN: "the first tile lies at (0, 0)",
    referee.OVERHANG: "a tile needs four empty cells to be laid, or four covered to be stacked",
    referee.HALF_OFFSET: "with half_offsets off, tiles are laid at even x and y",
    referee.FEW_CONTACTS: "a laid tile needs more contacts with the table (min_contacts)",
    referee.NO_MATCH_BESIDE: "a laid tile needs a match: a contact between pieces of one kind",
    referee.STACKING_OFF: "stacking is off",
    referee.NO_SMARTIE: "stacking costs a smartie, and none is left",
    referee.ON_A_SMARTIE: "nothing may be stacked on a tile that has a smartie",
    referee.FEW_TILES_UNDER: "a stack must cover more tiles (stack_min_tiles)",
    referee.NO_STACK_MATCH: "a stack needs a match (stack_match)",
    referee.COLOUR_TAKEN: "that colour is taken",
    referee.NO_SUCH_TILE: "only a tile on the table can be secured",
    referee.ALREADY_MARKED: "a tile that has a smartie cannot be secured",
    referee.HIDDEN_TILE: "a tile that shows no piece cannot be secured",
    referee.NOT_ANOTHER_SEAT: "an offer goes to another player",
    referee.EMPTY_HANDED: "an offer goes to a player who holds a tile",
}
_EXPECTED = {
    state.OFFER: "an Offer or None",
    state.COUNTER: "a face or None",
    state.ACCEPT: "True or False",
    state.PLACE: "a Placement",
    state.COLOUR: "a colour: dark, milk or white",
    state.SECURE: "a PlacedTile, the turn of one, or None",
}


def explain_refusal(rule_broken: int, rules: Rules) -> str:
    """Put one of the referee's codes for a broken rule into words."""
    if rule_broken >= referee.FORBIDDEN:
        rule = rules.house_rules[rule_broken - referee.FORBIDDEN]
        return f"the house rule {rule.label} forbids it"
    return _REASONS[rule_broken]


def illegal_move(choice: object, why: str) -> IllegalMoveError:
    """Return the error to raise for an illegal choice."""
    error = IllegalMoveError(f"{choice!r:.200} is illegal: {why}")
    error.rule = why
    return error


def to_legal_number(rules: Rules, table: state.Table, hand: state.Hand, choice: object) -> int:
    """Return the engine's number for a choice, or raise IllegalMoveError if it is illegal now."""
    if table.now.phase == state.OVER:
        raise illegal_move(choice, explain_refusal(referee.GAME_OVER, rules))
    try:
        number = _to_number(table, choice)
    except IllegalMoveError:
        raise
    except (TypeError, ValueError, KeyError):
        raise illegal_move(choice, f"the choice must be {_EXPECTED[table.now.phase]}") from None
    if broken := entries.rule_broken(table, hand, number):
        raise illegal_move(choice, explain_refusal(broken, rules))
    return number


def _to_number(table: state.Table, choice: Any) -> int:
    phase = table.now.phase
    if phase == state.PLACE:
        face, x, y, stacked = choice
        spot = spot_of(table.now, x, y)
        if bool(stacked) != bool(table.cells[spot]):
            needs = "a stack needs four covered" if stacked else "a laid tile needs four empty"
            raise illegal_move(choice, f"{needs} cells")
        return number_of(spot, face)
    if phase == state.COLOUR:
        return COLOURS.index(choice) + 1
    if phase == state.ACCEPT:
        if not isinstance(choice, bool | np.bool_):
            raise TypeError
        return int(choice)
    if choice is None:
        return NONE
    if phase == state.COUNTER:
        return TILE_OF_FACE[choice]
    if phase == state.OFFER:
        seat, face = Offer(*choice)
        return _index(seat) << TILE_BITS | TILE_OF_FACE[face]
    return _index(choice.turn if isinstance(choice, PlacedTile) else choice)


def _index(value: Any) -> int:
    """Convert a seat or a turn, such that a value far out of range cannot wrap to a valid one."""
    if isinstance(value, bool):
        raise TypeError
    index = operator.index(value)
    return index if 0 <= index < 1000 else 1000


def choice_from_number(board: Board, number: int) -> Any:
    """Return the Python value of a legal choice in the current decision, given its number."""
    table, phase = board._table, board._table.now.phase
    if phase == state.PLACE:
        return placement_from(number, table.now.left, bool(table.cells[number >> FACE_BITS]))
    if phase == state.COLOUR:
        return COLOURS[number - 1]
    if phase == state.ACCEPT:
        return bool(number)
    if number == NONE:
        return None
    if phase == state.SECURE:
        return board.tiles[number]
    seat, tile = divmod(number, 1 << TILE_BITS)
    face = FACES[table.rules.deck_face[tile]]
    return face if phase == state.COUNTER else Offer(seat, face)


def placement_numbers(
    rules: Rules, table: state.Table, hand: state.Hand, moves: Sequence[Placement]
) -> NDArray[np.int64]:
    """Return the engine's numbers for these placements, in a new array.

    A `Moves` is not checked here, so the caller must allow for its being from another turn.
    """
    if isinstance(moves, Moves):
        return moves._numbers & entries.STACKED - 1
    return np.array([to_legal_number(rules, table, hand, move) for move in moves], np.int64)
