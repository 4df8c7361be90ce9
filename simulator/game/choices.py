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
from simulator.game.house_rules import HouseRule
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
from simulator.words import counted


class IllegalMoveError(ValueError):
    """A choice against the rules. The message names the rule."""

    #: The referee's code for that rule.
    code = referee.NOT_A_CHOICE


_REASONS = {
    referee.GAME_OVER: "the game is over",
    referee.NOT_A_CHOICE: "it is not one of the options",
    referee.NOT_IN_HAND: "that tile is not in the hand",
    referee.NOT_AT_ORIGIN: "the first tile goes in the middle of the table",
    referee.OVERHANG: (
        "a tile cannot overhang: it needs four empty cells, or four covered ones for a stack"
    ),
    referee.HALF_OFFSET: "a tile must be laid in line with the others, not half a tile out",
    referee.FEW_CONTACTS: "a laid tile must touch the other tiles along at least {edges}",
    referee.NO_MATCH_BESIDE: (
        "a laid tile needs a match: one of its pieces must touch a piece of the same colour"
    ),
    referee.STACKING_OFF: "stacking is off",
    referee.NO_SMARTIE: "stacking costs a smartie, and none is left",
    referee.ON_A_SMARTIE: "nothing may be stacked on a tile that has a smartie",
    referee.FEW_TILES_UNDER: "a stack must rest on at least {tiles}",
    referee.NO_STACK_MATCH: "a stack needs a match: one of its pieces must {meet} the same colour",
    referee.COLOUR_TAKEN: "that colour is taken",
    referee.NO_SUCH_TILE: "only a tile on the table can be secured",
    referee.ALREADY_MARKED: "a tile that has a smartie cannot be secured",
    referee.HIDDEN_TILE: "a tile that shows no piece cannot be secured",
    referee.NOT_ANOTHER_SEAT: "an offer goes to another player",
    referee.EMPTY_HANDED: "an offer goes to a player who holds a tile",
}
#: What a programmer needs to know besides.
_DETAILS = {
    referee.NOT_AT_ORIGIN: ", so it lies at (0, 0)",
    referee.HALF_OFFSET: ", so at even x and y (half_offsets)",
    referee.FEW_CONTACTS: " (min_contacts)",
    referee.FEW_TILES_UNDER: " (stack_min_tiles)",
    referee.NO_STACK_MATCH: " (stack_match)",
}
_EXPECTED = {
    state.OFFER: "an Offer or None",
    state.COUNTER: "a face or None",
    state.ACCEPT: "True or False",
    state.PLACE: "a Placement",
    state.COLOUR: "a colour: dark, milk or white",
    state.SECURE: "a PlacedTile, the turn of one, or None",
}


def house_rule_of(rule_broken: int, rules: Rules) -> HouseRule | None:
    """Return the house rule that one of the referee's codes stands for, if it is one."""
    number = rule_broken - referee.FORBIDDEN
    return rules.house_rules[number] if number >= 0 else None


def rule_in_words(rule_broken: int, rules: Rules) -> str:
    """Put one of the referee's codes into words for someone who plays."""
    if rule := house_rule_of(rule_broken, rules):
        return f"the house rule {rule.label} forbids it"
    return _REASONS[rule_broken].format(
        edges=counted(rules.min_contacts, "edge"),
        tiles=counted(rules.stack_min_tiles, "tile"),
        meet="cover" if rules.stack_match == "beneath" else "lie beside",
    )


def explain_refusal(rule_broken: int, rules: Rules) -> str:
    """Like `rule_in_words`, for a programmer: it also names the setting."""
    return rule_in_words(rule_broken, rules) + _DETAILS.get(rule_broken, "")


def illegal_move(choice: object, why: str) -> IllegalMoveError:
    """Return the error to raise for an illegal choice."""
    return IllegalMoveError(f"{choice!r:.200} is illegal: {why}")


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
        error = illegal_move(choice, explain_refusal(broken, rules))
        error.code = broken
        raise error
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
