"""Kinds, faces and tiles as numbers.

- A *kind* is 1 for dark, 2 for milk or 3 for white. 0 stands for an empty cell.
- A *corner* is one of a tile's four pieces, 0 to 3 in reading order.
- A *face* is a tile in one rotation, as twelve bits. Each kind has four of them, which say in which
  corners it shows. So `a & b` is nonzero if two faces agree in any corner.
- A face's *number*, 0 to 80, is its place in alphabetical order. The records store this.
- A *tile* is a number from 0 to 23, which all rotations of a face share.

Throughout the engine, a set is an integer with one bit for each member, and `bits &= bits - 1`
removes its lowest member.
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


def _rotated(face: int) -> int:
    """Turn a face a quarter turn clockwise. Each mask picks one corner in all three kinds."""
    return (face & 0x111) << 1 | (face & 0x222) << 2 | (face & 0x444) >> 2 | (face & 0x888) >> 1


def _rotations(face: int) -> list[int]:
    faces = [face]
    while (face := _rotated(face)) != faces[0]:
        faces.append(face)
    return faces


_SHOWN = list(product((1, 2, 3), repeat=4))
#: The face with each number.
FACE_BY_NUMBER = Lookup(
    (sum(1 << 4 * (kind - 1) + corner for corner, kind in enumerate(shown)) for shown in _SHOWN),
    np.int16,
)
_NUMBERS = {face: number for number, face in enumerate(FACE_BY_NUMBER)}
#: The number of each face, or NONE for twelve bits that are not a face.
NUMBER_OF = Lookup((_NUMBERS.get(bits, NONE) for bits in range(ANY_FACE + 1)), np.int8)
#: The kind in each corner of each face, at `4 * number + corner`.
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
#: Each tile's distinct faces in clockwise order, 16 bits each. An extra last entry has none.
ROTATIONS = Lookup(
    (sum(face << 16 * i for i, face in enumerate(faces)) for faces in [*_TILES, []]), np.int64
)


@inline
def tile_of(face: int) -> int:
    """Return the tile, 0 to 23, of a face. Any nonzero lane of `faces_in` or `faces_of` is one."""
    return TILE_BY_NUMBER[NUMBER_OF[face]]


@inline
def face_of(tile: int) -> int:
    """Return the first of a tile's faces."""
    return ROTATIONS[tile] & ANY_FACE


@inline
def corners_showing(face: int, kind: int) -> int:
    """Return the set of a face's corners that show a kind. For kind 0 the set is empty."""
    return face << 4 >> 4 * kind & 15


@inline
def face_bits(corners: int, kind: int) -> int:
    """Return the bits of a face that say that these corners show this kind."""
    return corners << 4 * kind >> 4


@inline
def dot(digits: Lanes, reversed_digits: Lanes | int) -> Lanes:
    """Return the dot product of two vectors of four values, each held as four hexadecimal digits.

    The second has its digits in reverse order, so multiplying the two leaves the sum of the
    products in the top digit. No column of that long multiplication may add up to more than 15.
    """
    return digits * reversed_digits >> 12 & 15


@inline
def faces_of(tiles: int) -> Lanes:
    """Return the faces of the lowest eight tiles in a set, which has a bit for each tile.

    Each tile takes four lanes, one for each distinct rotation. Unused lanes hold 0. Bits from
    TILE_TYPES upwards are ignored.
    """
    faces = spread(0)
    for group in range(8):
        faces = with_four(faces, group, ROTATIONS[lowest_bit(tiles | 1 << TILE_TYPES)])
        tiles &= tiles - 1
    return faces


@struct
class Bag(Struct):
    """A collection of tiles in no order, such as a hand or a deck."""

    size: int
    types: int  # the set of tiles of which it has at least one copy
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
