"""Kinds, faces and tiles as numbers.

A *kind* is 1, 2 or 3, and 0 is an empty cell. A *corner* is 0 to 3 in reading order. A *face* has
twelve bits, four for each kind, that say which corners show that kind: so one `&` tells whether
two faces agree anywhere. A *tile* is the number, 0 to 23, that all rotations of a face share.
A set is an integer with a bit a member, and `bits &= bits - 1` drops its lowest.
"""

from ctypes import c_int8
from itertools import product
from typing import Annotated

import numpy as np

from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, spread, with_four
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import Lookup, Row, Struct, struct

NONE = -1
EMPTY = 0
FACE_BITS = 12
ANY_FACE = (1 << FACE_BITS) - 1


def _turned(face: int) -> int:
    """A quarter turn clockwise. Each mask picks one corner of all three kinds."""
    return (face & 0x111) << 1 | (face & 0x222) << 2 | (face & 0x444) >> 2 | (face & 0x888) >> 1


def _rotations(face: int) -> list[int]:
    faces = [face]
    while (face := _turned(face)) != faces[0]:
        faces.append(face)
    return faces


_SHOWN = list(product((1, 2, 3), repeat=4))
#: Every face by its *number*: the alphabetical order of their texts, as in the records.
FACE_BY_NUMBER = Lookup(
    (sum(1 << 4 * (kind - 1) + corner for corner, kind in enumerate(shown)) for shown in _SHOWN),
    np.int16,
)
_NUMBERS = {face: number for number, face in enumerate(FACE_BY_NUMBER)}
NUMBER_OF = Lookup((_NUMBERS.get(bits, NONE) for bits in range(ANY_FACE + 1)), np.int8)
#: The kind in a corner, at `4 * number + corner`.
KIND_IN = Lookup((kind for shown in _SHOWN for kind in shown), np.int8)

_TILES = [
    _rotations(face)
    for face in FACE_BY_NUMBER
    if face == min(_rotations(face), key=_NUMBERS.__getitem__)
]
TILE_TYPES = len(_TILES)
TILE_BY_NUMBER = Lookup(
    (next(t for t, faces in enumerate(_TILES) if face in faces) for face in FACE_BY_NUMBER), np.int8
)
#: A tile's distinct faces, clockwise, 16 bits each; then one entry with none.
ROTATIONS = Lookup(
    (sum(face << 16 * i for i, face in enumerate(faces)) for faces in [*_TILES, []]), np.int64
)


@inline
def tile_of(face: int) -> int:
    """The tile, 0 to 23, of a face: a lane of `faces_in` or `faces_of` that is not 0."""
    return TILE_BY_NUMBER[NUMBER_OF[face]]


@inline
def face_of(tile: int) -> int:
    """One of a tile's faces."""
    return ROTATIONS[tile] & ANY_FACE


@inline
def corners_showing(face: int, kind: int) -> int:
    """A bit for each corner of this kind. Shifting up first makes kind 0 show nowhere."""
    return face << 4 >> 4 * kind & 15


@inline
def showing(corners: int, kind: int) -> int:
    """The bits of a face in which these corners show this kind."""
    return corners << 4 * kind >> 4


@inline
def dot(digits: Lanes, reversed_digits: Lanes | int) -> Lanes:
    """For two numbers with a hexadecimal digit a corner, the sum of the corners' products.

    Long multiplication leaves it in the top digit, as long as no column's sum exceeds 15.
    """
    return digits * reversed_digits >> 12 & 15


@inline
def faces_of(tiles: int) -> Lanes:
    """The faces of the lowest eight in a set of tiles: four lanes a tile, and 0 where unused.

    `tiles` has a bit for each tile. Its bits from TILE_TYPES on are ignored.
    """
    faces = spread(0)
    for group in range(8):
        faces = with_four(faces, group, ROTATIONS[lowest_bit(tiles | 1 << TILE_TYPES)])
        tiles &= tiles - 1
    return faces


@struct
class Bag(Struct):
    """Tiles in no order."""

    size: int
    types: int  # a bit for each tile of which there is a copy
    copies: Annotated[Row[int], c_int8 * TILE_TYPES]


@inline
def put(bag: Bag, tile: int) -> None:
    bag.size += 1
    bag.types |= 1 << tile
    bag.copies[tile] += 1


@inline
def take(bag: Bag, tile: int) -> None:
    bag.size -= 1
    bag.copies[tile] -= 1
    bag.types ^= int(bag.copies[tile] == 0) << tile
