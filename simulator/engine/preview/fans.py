"""Prepare faces for previews.

A *fan* is up to 32 faces, one in each lane, with all that can be worked out about them before a
spot is chosen.
"""

from ctypes import c_int16
from typing import Annotated, NamedTuple

from simulator.engine.core.state import Table
from simulator.engine.core.tiles import dot
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import WIDTH, Lanes, bits_of, spread, store
from simulator.engine.native.structs import Row, Struct, struct


class Corners(NamedTuple):
    """Where one kind shows on each face of a fan. It is a fan's `first`, `second` or `third`.

    Pass it to a preview, such as `largest_after`, to say which kind you are asking about.
    """

    side: int  # the side whose colour this is; with two sides, 2 is the neutral kind
    shown: Lanes  # a bit for each corner that shows the kind
    loose: Lanes  # if it shows in just two opposite corners, the bit of the bottom one
    pieces: Lanes  # how many corners show it
    digits: Lanes  # `digits_of(shown)`
    diagonal: bool  # whether any lane has a loose corner


class Fan(NamedTuple):
    """Up to 32 faces, one in each lane, prepared for previews. `fan_of` returns one.

    `faces` holds the faces. `first`, `second` and `third` are the `Corners` of side 0's colour, of
    side 1's, and of side 2's or the neutral kind.
    """

    faces: Lanes
    first: Corners
    second: Corners
    third: Corners
    inner_pull: Lanes  # what the face's other pieces add to the pull of its third kind
    beside: Lanes  # a hexadecimal digit for each corner: 1 if it touches the face's third kind


@struct
class StoredFan(Struct):
    """A fan in memory, from which `one_face` can quickly copy any one face to all lanes."""

    rows: Annotated[Row[int], c_int16 * (15 * WIDTH)]


@inline
def digits_of(corners: Lanes) -> Lanes:
    """Spread a set of corners into one hexadecimal digit each, in reverse order, for `dot`.

    The product holds copies of the four bits shifted by 12, 7 and 2, and `>> 3` makes a fourth
    copy. That puts corner c on bit 12 - 4c, and the mask drops the rest.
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
    """Prepare 32 faces for previews on this table. A lane that holds 0 has no face."""
    first, second = _corners(table, faces, 0), _corners(table, faces, 1)
    third = _corners(table, faces, 2)
    # Each corner touches the two corners of the other diagonal.
    inner = dot(third.digits, 0x1001) * 0x0110 + dot(third.digits, 0x0110) * 0x1001
    pull = dot(first.digits, inner) - dot(second.digits, inner)
    return Fan(faces, first, second, third, pull, (inner | inner >> 1) & 0x1111)


@inline
def store_fan(stored: StoredFan, fan: Fan) -> None:
    store(stored.rows, 12 * WIDTH, fan.faces)
    store(stored.rows, 13 * WIDTH, fan.inner_pull)
    store(stored.rows, 14 * WIDTH, fan.beside)
    for corners in (fan.first, fan.second, fan.third):
        start = 4 * WIDTH * corners.side
        store(stored.rows, start, corners.shown)
        store(stored.rows, start + WIDTH, corners.loose)
        store(stored.rows, start + 2 * WIDTH, corners.pieces)
        store(stored.rows, start + 3 * WIDTH, corners.digits)


@inline
def one_face(stored: StoredFan, at: int) -> Fan:
    """Return a fan that has, in every lane, the face from lane `at` of a stored fan."""
    first, second = _one_kind(stored, at, 0), _one_kind(stored, at, 1)
    third = _one_kind(stored, at, 2)
    face, inner_pull = spread(stored.rows[12 * WIDTH + at]), spread(stored.rows[13 * WIDTH + at])
    return Fan(face, first, second, third, inner_pull, spread(stored.rows[14 * WIDTH + at]))


@inline
def _one_kind(stored: StoredFan, at: int, side: int) -> Corners:
    rows, at = stored.rows, 4 * WIDTH * side + at
    shown, loose = spread(rows[at]), rows[at + WIDTH]
    pieces, digits = spread(rows[at + 2 * WIDTH]), spread(rows[at + 3 * WIDTH])
    return Corners(side, shown, spread(loose), pieces, digits, loose != 0)


@inline
def without_diagonal(corners: Corners) -> Corners:
    """Return corners that have no loose corner, with that fact as a constant.

    The compiler can then drop the code for loose corners from a preview.
    """
    return Corners(corners.side, corners.shown, spread(0), corners.pieces, corners.digits, False)
