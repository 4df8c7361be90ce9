"""Faces made ready for previews."""

from ctypes import c_int16
from typing import Annotated, NamedTuple

from simulator.engine.core.state import Table
from simulator.engine.core.tiles import dot
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import WIDTH, Lanes, bits_of, spread, store
from simulator.engine.native.structs import Row, Struct, struct


class Corners(NamedTuple):
    """The corners of each face that show one kind: a fan's `first`, `second` or `third`."""

    side: int  # whose colour it is; 2 may be the neutral kind
    shown: Lanes
    loose: Lanes  # the lower one, where there are just two and they are diagonal
    pieces: Lanes
    digits: Lanes  # see `digits_of`
    diagonal: bool  # whether any lane has a loose corner


class Fan(NamedTuple):
    """Faces side by side, with all that can be worked out before a spot is chosen."""

    faces: Lanes
    first: Corners  # side 0's colour
    second: Corners  # side 1's
    third: Corners  # side 2's, or the neutral kind
    inner_pull: Lanes  # what the face's other pieces add to the pull of its third kind
    beside: Lanes  # a digit for each corner that touches its third kind


@struct
class KeptFan(Struct):
    """A fan in memory, from where one face's numbers are quickly copied to every lane."""

    rows: Annotated[Row[int], c_int16 * (15 * WIDTH)]


@inline
def digits_of(corners: Lanes) -> Lanes:
    """Each corner's bit as a hexadecimal digit, in reverse, for `dot` to weigh contacts with.

    The product lays copies of the four bits at shifts 12, 7 and 2, and `>> 3` is a fourth, so
    corner c lands on bit 12 - 4c. The mask drops the rest.
    """
    return (corners * 0x1084 | corners >> 3) & 0x1111


@inline
def _corners(table: Table, faces: Lanes, side: int) -> Corners:
    shown = faces >> 4 * (table.now.colour[side] - 1) & 15
    loose = shown & 0b1100 & ((shown == 0b1001) | (shown == 0b0110))
    digits = digits_of(shown)
    return Corners(side, shown, loose, dot(digits, 0x1111), digits, bits_of(loose != 0) != 0)


@inline
def fan_of(table: Table, faces: Lanes) -> Fan:
    """Make 32 faces ready for previews on this table. A lane of 0 has no face."""
    first, second = _corners(table, faces, 0), _corners(table, faces, 1)
    third = _corners(table, faces, 2)
    # Each corner touches the two corners of the other diagonal.
    inner = dot(third.digits, 0x1001) * 0x0110 + dot(third.digits, 0x0110) * 0x1001
    pull = dot(first.digits, inner) - dot(second.digits, inner)
    return Fan(faces, first, second, third, pull, (inner | inner >> 1) & 0x1111)


@inline
def keep_fan(kept: KeptFan, fan: Fan) -> None:
    store(kept.rows, 12 * WIDTH, fan.faces)
    store(kept.rows, 13 * WIDTH, fan.inner_pull)
    store(kept.rows, 14 * WIDTH, fan.beside)
    for corners in (fan.first, fan.second, fan.third):
        start = 4 * WIDTH * corners.side
        store(kept.rows, start, corners.shown)
        store(kept.rows, start + WIDTH, corners.loose)
        store(kept.rows, start + 2 * WIDTH, corners.pieces)
        store(kept.rows, start + 3 * WIDTH, corners.digits)


@inline
def one_face(kept: KeptFan, at: int) -> Fan:
    """The face of one lane, in every lane."""
    first, second, third = _one_kind(kept, at, 0), _one_kind(kept, at, 1), _one_kind(kept, at, 2)
    face, inner_pull = spread(kept.rows[12 * WIDTH + at]), spread(kept.rows[13 * WIDTH + at])
    return Fan(face, first, second, third, inner_pull, spread(kept.rows[14 * WIDTH + at]))


@inline
def _one_kind(kept: KeptFan, at: int, side: int) -> Corners:
    rows, at = kept.rows, 4 * WIDTH * side + at
    shown, loose = spread(rows[at]), rows[at + WIDTH]
    pieces, digits = spread(rows[at + 2 * WIDTH]), spread(rows[at + 3 * WIDTH])
    return Corners(side, shown, spread(loose), pieces, digits, loose != 0)


@inline
def undivided(corners: Corners) -> Corners:
    """Corners that have no diagonal, such that the compiler knows it: previews are then shorter."""
    return Corners(corners.side, corners.shown, spread(0), corners.pieces, corners.digits, False)
