"""A view and its options as JSON. A request has hundreds, too many for Python to spell out.

Every value is written after a *word*: a fixed text, named by where it lies in `_WORDS`. Every item
ends with a comma, and closing a list takes the last one back.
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

_LONGEST = 32
_texts: list[bytes] = []


def _words(texts: str) -> range:
    first = len(_texts)
    _texts.extend(text.encode() for text in texts.split())
    return range(first, len(_texts))


_COMMA, _QUOTE, _OPEN, _CLOSE, _CLOSE_OBJECT, _COLON, _NULL = _words(', " [ ], }, : null')
_FALSE, _TRUE, _DARK, _, _ = _words('false true "dark", "milk", "white",')
_SEAT, _SIDE, _TURN, _HAND, _UNSEEN = _words(
    '"view":{"seat": ,"side": ,"turn": ,"hand":[ "unseen":{'
)
_KNOWN, _SMARTIES, _HAND_SIZES = _words('"known":[ "smarties":[ "hand_sizes":[')
_COLOURS, _SCORES, _TRADES, _TILES = _words('"colours":[ "scores":[ "trades":[ "tiles":[')
_ITS_TURN, _ITS_SEAT, _FACE, _FIRST_FACE = _words('{"turn": ,"seat": ,"face": {"face":')
_X, _Y, _STACKED, _SECURED = _words(',"x": ,"y": ,"stacked": ,"secured":')
_ANNOUNCED, _COUNTER, _DONE = _words(',"announced": ,"counter_announced": ,"done":')
_NOTHING = len(_texts)
_LENGTHS = Lookup([*map(len, _texts), 0])
_WORDS = Lookup(b"".join(text.ljust(_LONGEST) for text in [*_texts, b""]), np.uint8)
_LETTERS = Lookup(b" DMW", np.uint8)
_MINUS, _ZERO, _A_COMMA = b"-0,"


@struct
class JsonText(Struct):
    end: int
    chars: Annotated[Row[int], c_uint8 * (100 * WIDTH * (MAX_LAYS + 5 * MAX_TILES))]


@inline
def _word(text: JsonText, word: int) -> None:
    copy_items(text.chars, text.end, _WORDS, word * _LONGEST, _LONGEST)
    text.end += _LENGTHS[word]


@kernel
def _number(text: JsonText, word: int, number: int) -> None:
    _word(text, word)
    text.chars[text.end], rest = _MINUS, abs(number)
    at = text.end + (number < 0) + (rest > 9) + (rest > 99) + (rest > 999) + (rest > 9999)
    text.end = at + 1
    while True:
        text.chars[at], rest, at = _ZERO + rest % 10, rest // 10, at - 1
        if rest == 0:
            return


@kernel
def _face(text: JsonText, word: int, number: int) -> None:
    _word(text, word)
    _word(text, _QUOTE)
    for corner in range(4):
        text.chars[text.end + corner] = _LETTERS[KIND_IN[4 * number + corner]]
    text.end += 4
    _word(text, _QUOTE)


@kernel
def _two(text: JsonText, word: int, other: int) -> None:
    _word(text, word)
    _word(text, other)


@kernel
def _close(text: JsonText, word: int) -> None:
    text.end -= text.chars[text.end - 1] == _A_COMMA
    _word(text, word)


@kernel
def _item(text: JsonText, number: int) -> None:
    _number(text, _NOTHING, number)
    _word(text, _COMMA)


@kernel
def _bag(text: JsonText, word: int, table: Table, bag: Bag) -> None:
    _word(text, word)
    for tile in range(TILE_TYPES):
        for _ in range(bag.copies[tile]):
            _face(text, _NOTHING, table.rules.spelling[tile])
            _word(text, _COMMA)
    _close(text, _CLOSE)


@kernel
def _by_seat(text: JsonText, word: int, table: Table, numbers: Row[int]) -> None:
    _word(text, word)
    for seat in range(table.rules.players):
        _item(text, numbers[seat])
    _close(text, _CLOSE)


@kernel
def _tile(text: JsonText, table: Table, turn: int) -> None:
    past = table.history
    _number(text, _ITS_TURN, turn)
    _number(text, _ITS_SEAT, table.rules.seat_on[turn])
    _face(text, _FACE, past.face[turn])
    _number(text, _X, past.x[turn])
    _number(text, _Y, past.y[turn])
    _two(text, _STACKED, _FALSE + past.stacked[turn])
    _two(text, _SECURED, _FALSE + past.marked[turn] - past.stacked[turn])
    _close(text, _CLOSE_OBJECT)


@inline
def _trade(text: JsonText, table: Table, turn: int) -> None:
    past = table.history
    _number(text, _ITS_TURN, turn)
    _number(text, _ITS_SEAT, past.trade_with[turn])
    _number(text, _ANNOUNCED, past.offer_count[turn])
    if past.counter_count[turn] == NONE:
        _two(text, _COUNTER, _NULL)
    else:
        _number(text, _COUNTER, past.counter_count[turn])
    _two(text, _DONE, _FALSE + past.trade_done[turn])
    _close(text, _CLOSE_OBJECT)


@entry
def write_view(text: JsonText, table: Table, hand: Hand) -> None:
    """The key `view`, with its object left open after a comma."""
    now, rules, text.end = table.now, table.rules, 0
    _number(text, _SEAT, hand.seat)
    _number(text, _SIDE, rules.side_of[hand.seat])
    _number(text, _TURN, now.turn)
    _bag(text, _HAND, table, hand.tiles)
    _word(text, _UNSEEN)
    for tile in range(TILE_TYPES):
        if unseen_copies(table, hand, tile):
            _face(text, _NOTHING, rules.spelling[tile])
            _word(text, _COLON)
            _item(text, unseen_copies(table, hand, tile))
    _close(text, _CLOSE_OBJECT)
    _word(text, _KNOWN)
    for seat in range(rules.players):
        _bag(text, _OPEN, table, hand.known[seat])
    _close(text, _CLOSE)
    _by_seat(text, _SMARTIES, table, now.smarties)
    _by_seat(text, _HAND_SIZES, table, now.held)
    _word(text, _COLOURS)
    for side in range(rules.sides):
        if side < now.picked:
            _word(text, _DARK + now.colour[side] - 1)
        else:
            _two(text, _NULL, _COMMA)
    _close(text, _CLOSE)
    _word(text, _SCORES)
    for side in range(rules.sides):
        _item(text, score(table, side))
    _close(text, _CLOSE)
    _word(text, _TRADES)
    for turn in range(now.turn + 1):
        if table.history.trade_with[turn] != NONE:
            _trade(text, table, turn)
    _close(text, _CLOSE)
    _word(text, _TILES)
    for turn in range(now.placed):
        _tile(text, table, turn)
    _close(text, _CLOSE)


@entry
def write_options(
    text: JsonText, table: Table, options: NDArray[np.int64], scores: NDArray[np.int64]
) -> None:
    """A list's items: placements with each side's score after them, or the tiles of turns."""
    sides, text.end = table.rules.sides, 0
    for i in range(len(options)):
        if table.now.phase == SECURE:
            _tile(text, table, options[i])
        else:
            x, y = coordinates(table, spot_in(options[i]))
            _face(text, _FIRST_FACE, NUMBER_OF[face_in(options[i])])
            _number(text, _X, x)
            _number(text, _Y, y)
            _two(text, _STACKED, _TRUE if table.cells[spot_in(options[i])] else _FALSE)
            _two(text, _COMMA, _SCORES)
            for side in range(sides):
                _item(text, scores[i * sides + side])
            _close(text, _CLOSE)
            _close(text, _CLOSE_OBJECT)
    text.end -= len(options) > 0
