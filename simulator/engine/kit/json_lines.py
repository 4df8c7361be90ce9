"""Writes a view and its options as JSON, for bots that are programs.

This is compiled because a request has hundreds of options, and formatting those in Python makes a
move of a typical program about 60% slower.

The fixed pieces of text are *literals*, each known by its index. Every helper writes a literal and
then its value. Every item ends with a comma, and closing a list or an object removes the last one.
"""

from ctypes import c_uint8
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core.limits import MAX_TILES
from simulator.engine.core.placements import face_in, spot_in
from simulator.engine.core.samples import unseen_copies
from simulator.engine.core.scoring import score
from simulator.engine.core.state import MAX_LAYS, SECURE, Hand, Table
from simulator.engine.core.table import coordinates
from simulator.engine.core.tiles import KIND_IN, NONE, NUMBER_OF, TILE_TYPES, Bag
from simulator.engine.native.compiler import entry, inline, kernel
from simulator.engine.native.lanes import WIDTH
from simulator.engine.native.structs import Lookup, Row, Struct, copy_items, struct

_MAX_LITERAL = 32
_texts: list[bytes] = []


def _literals(texts: str) -> range:
    """Register the space-separated texts as literals, and return their indices."""
    first = len(_texts)
    _texts.extend(text.encode() for text in texts.split())
    return range(first, len(_texts))


_COMMA, _QUOTE, _OPEN, _CLOSE, _CLOSE_OBJECT, _COLON, _NULL = _literals(', " [ ], }, : null')
_FALSE, _TRUE, _DARK, _, _ = _literals('false true "dark", "milk", "white",')
_SEAT, _SIDE, _TURN, _HAND, _UNSEEN = _literals(
    '"view":{"seat": ,"side": ,"turn": ,"hand":[ "unseen":{'
)
_KNOWN, _SMARTIES, _HAND_SIZES = _literals('"known":[ "smarties":[ "hand_sizes":[')
(_NEXT_SEATS,) = _literals('"next_seats":[')
_COLOURS, _SCORES, _TRADES, _TILES = _literals('"colours":[ "scores":[ "trades":[ "tiles":[')
_TURN_OF_ITEM, _SEAT_OF_ITEM, _FACE, _FIRST_FACE = _literals('{"turn": ,"seat": ,"face": {"face":')
_X, _Y, _STACKED, _SECURED = _literals(',"x": ,"y": ,"stacked": ,"secured":')
_ANNOUNCED, _COUNTER, _DONE = _literals(',"announced": ,"counter_announced": ,"done":')
_EMPTY = len(_texts)
_LENGTHS = Lookup([*map(len, _texts), 0])
_LITERALS = Lookup(b"".join(text.ljust(_MAX_LITERAL) for text in [*_texts, b""]), np.uint8)
_LETTERS = Lookup(b" DMW", np.uint8)
_MINUS_CHAR, _ZERO_CHAR, _COMMA_CHAR = b"-0,"


@struct
class JsonText(Struct):
    """A buffer that is large enough for any request. The text is `chars[:end]`."""

    end: int
    chars: Annotated[Row[int], c_uint8 * (100 * WIDTH * (MAX_LAYS + 5 * MAX_TILES))]


@inline
def _literal(text: JsonText, literal: int) -> None:
    copy_items(text.chars, text.end, _LITERALS, literal * _MAX_LITERAL, _MAX_LITERAL)
    text.end += _LENGTHS[literal]


@kernel
def _number(text: JsonText, literal: int, number: int) -> None:
    """Write a literal, and then an integer of up to five digits."""
    _literal(text, literal)
    text.chars[text.end], rest = _MINUS_CHAR, abs(number)
    # Find the place of the last digit, and write backwards. A sign not needed is overwritten.
    at = text.end + (number < 0) + (rest > 9) + (rest > 99) + (rest > 999) + (rest > 9999)
    text.end = at + 1
    while True:
        text.chars[at], rest, at = _ZERO_CHAR + rest % 10, rest // 10, at - 1
        if rest == 0:
            return


@kernel
def _face(text: JsonText, literal: int, number: int) -> None:
    _literal(text, literal)
    _literal(text, _QUOTE)
    for corner in range(4):
        text.chars[text.end + corner] = _LETTERS[KIND_IN[4 * number + corner]]
    text.end += 4
    _literal(text, _QUOTE)


@kernel
def _two_literals(text: JsonText, literal: int, other: int) -> None:
    _literal(text, literal)
    _literal(text, other)


@kernel
def _close(text: JsonText, literal: int) -> None:
    if text.chars[text.end - 1] == _COMMA_CHAR:
        text.end -= 1
    _literal(text, literal)


@kernel
def _item(text: JsonText, number: int) -> None:
    _number(text, _EMPTY, number)
    _literal(text, _COMMA)


@kernel
def _bag(text: JsonText, literal: int, table: Table, bag: Bag) -> None:
    _literal(text, literal)
    for tile in range(TILE_TYPES):
        for _ in range(bag.copies[tile]):
            _face(text, _EMPTY, table.rules.deck_face[tile])
            _literal(text, _COMMA)
    _close(text, _CLOSE)


@kernel
def _by_seat(text: JsonText, literal: int, table: Table, numbers: Row[int]) -> None:
    _literal(text, literal)
    for seat in range(table.rules.players):
        _item(text, numbers[seat])
    _close(text, _CLOSE)


@kernel
def _tile(text: JsonText, table: Table, turn: int) -> None:
    history = table.history
    _number(text, _TURN_OF_ITEM, turn)
    _number(text, _SEAT_OF_ITEM, table.rules.seat_on[turn])
    _face(text, _FACE, history.face[turn])
    _number(text, _X, history.x[turn])
    _number(text, _Y, history.y[turn])
    _two_literals(text, _STACKED, _TRUE if history.stacked[turn] else _FALSE)
    _two_literals(text, _SECURED, _TRUE if history.marked[turn] > history.stacked[turn] else _FALSE)
    _close(text, _CLOSE_OBJECT)


@inline
def _trade(text: JsonText, table: Table, turn: int) -> None:
    history = table.history
    _number(text, _TURN_OF_ITEM, turn)
    _number(text, _SEAT_OF_ITEM, history.trade_with[turn])
    _number(text, _ANNOUNCED, history.offer_count[turn])
    if history.counter_count[turn] == NONE:
        _two_literals(text, _COUNTER, _NULL)
    else:
        _number(text, _COUNTER, history.counter_count[turn])
    _two_literals(text, _DONE, _TRUE if history.trade_done[turn] else _FALSE)
    _close(text, _CLOSE_OBJECT)


@entry
def write_view(text: JsonText, table: Table, hand: Hand) -> None:
    """Replace the text with the key `view` and its object, which is left open after a comma."""
    now, rules, text.end = table.now, table.rules, 0
    _number(text, _SEAT, hand.seat)
    _number(text, _SIDE, rules.side_of[hand.seat])
    _number(text, _TURN, now.turn)
    _bag(text, _HAND, table, hand.tiles)
    _literal(text, _UNSEEN)
    for tile in range(TILE_TYPES):
        if unseen_copies(table, hand, tile):
            _face(text, _EMPTY, rules.deck_face[tile])
            _literal(text, _COLON)
            _item(text, unseen_copies(table, hand, tile))
    _close(text, _CLOSE_OBJECT)
    _literal(text, _KNOWN)
    for seat in range(rules.players):
        _bag(text, _OPEN, table, hand.known[seat])
    _close(text, _CLOSE)
    _literal(text, _NEXT_SEATS)
    for turn in range(now.turn, min(now.turn + 2 * rules.players, rules.turns)):
        _item(text, rules.seat_on[turn])
    _close(text, _CLOSE)
    _by_seat(text, _SMARTIES, table, now.smarties)
    _by_seat(text, _HAND_SIZES, table, now.held)
    _literal(text, _COLOURS)
    for side in range(rules.sides):
        if side < now.picked:
            _literal(text, _DARK + now.colour[side] - 1)
        else:
            _two_literals(text, _NULL, _COMMA)
    _close(text, _CLOSE)
    _literal(text, _SCORES)
    for side in range(rules.sides):
        _item(text, score(table, side))
    _close(text, _CLOSE)
    _literal(text, _TRADES)
    for turn in range(now.turn + 1):
        if table.history.trade_with[turn] != NONE:
            _trade(text, table, turn)
    _close(text, _CLOSE)
    _literal(text, _TILES)
    for turn in range(now.placed):
        _tile(text, table, turn)
    _close(text, _CLOSE)


@entry
def write_options(
    text: JsonText, table: Table, options: NDArray[np.int64], scores: NDArray[np.int64]
) -> None:
    """Replace the text with the items of the list `options`, without its brackets.

    The options are placements, with a run of `scores` by side for each; or, when securing, turns.
    """
    sides, text.end = table.rules.sides, 0
    for i in range(len(options)):
        if table.now.phase == SECURE:
            _tile(text, table, options[i])
        else:
            x, y = coordinates(table, spot_in(options[i]))
            _face(text, _FIRST_FACE, NUMBER_OF[face_in(options[i])])
            _number(text, _X, x)
            _number(text, _Y, y)
            _two_literals(text, _STACKED, _TRUE if table.cells[spot_in(options[i])] else _FALSE)
            _two_literals(text, _COMMA, _SCORES)
            for side in range(sides):
                _item(text, scores[i * sides + side])
            _close(text, _CLOSE)
            _close(text, _CLOSE_OBJECT)
    if len(options) > 0:
        text.end -= 1  # the last comma
