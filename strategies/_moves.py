"""A *move*: one answer, and if that is a placement, the tile that is then secured."""

from typing import NamedTuple

from simulator import api
from simulator.api import Mind, Row, Table, World
from strategies import _features as f
from strategies import _planning

_SECURED_SHIFT = 32


class Searcher(NamedTuple):
    """The seat that searches, and what its side may do."""

    fitted: Row[int]
    seat: int
    side: int
    barred: int  # its side if that never stacks, or else NONE
    secures: bool


@api.inline
def move_of(choice: int, secured: int) -> int:
    return secured + 1 << _SECURED_SHIFT | choice + 1


@api.inline
def answer_in(move: int) -> int:
    return (move & (1 << _SECURED_SHIFT) - 1) - 1


@api.inline
def secured_in(move: int) -> int:
    return (move >> _SECURED_SHIFT) - 1


@api.inline
def side_asked(table: Table) -> int:
    return api.side_of(table, api.seat_asked(table))


@api.kernel
def make(world: World, move: int) -> bool:
    """Make a move and go on to the next placement. Return whether it passed over a securing."""
    api.answer(world, answer_in(move))
    could_secure = api.phase(api.table_of(world)) == api.SECURE
    if could_secure:
        api.answer(world, secured_in(move))
    _planning.to_placement(world)
    return could_secure and secured_in(move) == api.NONE


@api.kernel
def tiles_under(table: Table, spot: int) -> int:
    """The tiles that a stack here would cover, a byte each: one more than its turn."""
    tiles = 0
    for corner in range(4):
        tile = api.turn_under(table, spot, corner) + 1
        if tile != tiles & 255 and tile != tiles >> 8 & 255:
            tiles = tiles << 8 | tile
    return tiles


@api.inline
def knob(mind: Mind, i: int) -> int:
    return int(api.parameter(mind, 4 + i))
