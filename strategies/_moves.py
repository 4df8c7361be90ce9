"""A *move*: an answer, and if that is a placement, the tile that is then secured."""

from typing import NamedTuple

from simulator import api
from simulator.api import Hand, Mind, Row, Table, World
from strategies import _features as f
from strategies import _planning, _trading

_SECURED_SHIFT = 32

# Budgets are in *work*, which is counted and never timed. A unit takes about a microsecond.
MAKING = 1
LISTING_LAYS = 2
LAST_PLACEMENT = 5
LISTING = EVALUATING = 11


class Searcher(NamedTuple):
    """The seat that searches, and what its side may do."""

    fitted: Row[int]
    seat: int
    side: int
    stacks: bool
    secures: bool


@api.inline
def move_of(answer: int, secured: int) -> int:
    return secured + 1 << _SECURED_SHIFT | answer + 1


@api.inline
def answer_in(move: int) -> int:
    return (move & (1 << _SECURED_SHIFT) - 1) - 1


@api.inline
def secured_in(move: int) -> int:
    return (move >> _SECURED_SHIFT) - 1


@api.inline
def side_asked(table: Table) -> int:
    return api.side_of(table, api.seat_asked(table))


@api.inline
def hand_asked(world: World) -> Hand:
    return api.hand_of(world, api.seat_asked(api.table_of(world)))


@api.inline
def may_stack(table: Table, searcher: Searcher) -> bool:
    """Whether the side that is asked ever stacks."""
    return searcher.stacks or side_asked(table) != searcher.side


@api.kernel
def usual_answer(table: Table, hand: Hand, mind: Mind, searcher: Searcher) -> int:
    """`expert`'s colour, or its reply in a trade. It makes no offer and does not secure."""
    weights, phase = f.weights_for(searcher.fitted, table), api.phase(table)
    if phase == api.COLOUR:
        return _planning.best_colour(table, hand, mind, weights, may_stack(table, searcher))
    if phase == api.COUNTER:
        return _trading.best_exchange(table, hand, weights, api.tiles_in(hand))
    if phase == api.ACCEPT:
        offered = 1 << api.tile_offered(hand)
        return int(_trading.best_exchange(table, hand, weights, offered) != api.NONE)
    return api.NONE


@api.kernel
def make(world: World, mind: Mind, searcher: Searcher, move: int) -> bool:
    """Make a move and go on to the next placement. Return whether it passed up a securing."""
    table = api.table_of(world)
    api.answer(world, answer_in(move))
    could_secure = api.phase(table) == api.SECURE
    if could_secure:
        api.answer(world, secured_in(move))
    while api.phase(table) != api.PLACE and api.phase(table) != api.OVER:
        api.answer(world, usual_answer(table, hand_asked(world), mind, searcher))
    return could_secure and secured_in(move) == api.NONE


@api.kernel
def tiles_under(table: Table, spot: int) -> int:
    """The tiles that a placement here would cover, a byte each: one more than its turn."""
    tiles = 0
    for corner in range(4):
        tile = api.turn_under(table, spot, corner) + 1
        if tile != tiles & 255 and tile != tiles >> 8 & 255:
            tiles = tiles << 8 | tile
    return tiles


@api.inline
def first_turn_in(tiles: int) -> int:
    """Of `tiles_under`; `tiles >> 8` holds the others."""
    return (tiles & 255) - 1
