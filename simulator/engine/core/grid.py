"""The geometry of the table.

A *cell* is an index into a flat grid. Its rows are so long that the widest legal table never wraps
around. A *spot* is four cells where a tile may lie, and is named by its top left cell. It has four
*corners*, 0 to 3, and eight *edges*, e0 to e7, which lead to the cells beside it:

        .   e4  e5   .
          +---+---+
       e0 | 0 | 1 | e1
          +---+---+
       e2 | 2 | 3 | e3
          +---+---+
        .   e6  e7   .

So edge c leads sideways from corner c, and edge 4 + c leads up or down from it.

Each spot has a 32-bit *word* that holds all that the rules need to know about it. Placing a tile
only has to add a constant to the words of the 21 spots nearby.

    bits 0-11   the kinds across edges 0 to 3, laid out as a face
    bits 12-23  the kinds across edges 4 to 7, laid out as a face
    bits 24-27  how many edges meet a piece: the spot's *contacts*
    bits 28-30  how many of its cells are covered
    bit  31     whether a smartie forbids stacking here
"""

import numpy as np

from simulator.engine.core.limits import MAX_TILES
from simulator.engine.core.tiles import FACE_BITS, KIND_IN
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline
from simulator.engine.native.structs import Lookup

STRIDE = 2 * MAX_TILES + 8
CELLS = 2 * STRIDE * STRIDE
ORIGIN = CELLS // 2
_MAX_COORDINATE = STRIDE - 2  # x and y up to this, positive or negative, lie in the grid

#: Offsets from a spot to its four corners.
CORNER = Lookup((0, 1, STRIDE, STRIDE + 1))
#: Offsets from a cell to the four that it touches.
STEP = Lookup((-1, 1, -STRIDE, STRIDE))
#: Offsets from a spot to the cell across each edge.
ACROSS = Lookup((-1, 2, STRIDE - 1, STRIDE + 2, -STRIDE, 1 - STRIDE, 2 * STRIDE, 2 * STRIDE + 1))
#: Offsets from a spot to the second cell out across each edge.
BEYOND = Lookup(2 * ACROSS[edge] - CORNER[edge % 4] for edge in range(8))
#: For each edge, the other edge on the same side of the spot.
PARTNER = Lookup(edge ^ (2 if edge < 4 else 1) for edge in range(8))
#: Offsets from a spot to the cell diagonally outside each corner.
DIAGONAL = Lookup((-STRIDE - 1, -STRIDE + 2, 2 * STRIDE - 1, 2 * STRIDE + 2))
#: Offsets to the 16 cells of a spot and the ring around it, in reading order.
BLOCK = Lookup(y * STRIDE + x for y in range(-1, 3) for x in range(-1, 3))
#: The edge that each of the low 24 bits of a word describes.
EDGE_OF_BIT = Lookup((bit // FACE_BITS * 4 + bit % 4 for bit in range(2 * FACE_BITS)), np.int8)
_BEFORE, _AFTER = min(ACROSS) - 1, max(ACROSS) + 1
_EDGE_AT = Lookup(
    (1 << ACROSS.index(at) if at in ACROSS else 0 for at in range(_BEFORE, _AFTER + 1)), "uint8"
)

_NEARBY = [(x, y) for y in range(-2, 3) for x in range(-2, 3) if abs(x) + abs(y) < 4]
_TOUCHING = [(x, y) for x, y in _NEARBY if 2 in (abs(x), abs(y))]
#: Offsets from a tile to the 12 spots that it touches, and to the 9 that it overlaps.
TOUCHING = Lookup(y * STRIDE + x for x, y in _TOUCHING)
OVERLAPPING = Lookup(y * STRIDE + x for x, y in _NEARBY if (x, y) not in _TOUCHING)
#: How many contacts a tile adds to each spot in TOUCHING: two if they are in line, or else one.
CONTACTS_ADDED = Lookup(1 if x and y else 2 for x, y in _TOUCHING)
#: The 21 offsets of TOUCHING and OVERLAPPING together. All three are in reading order.
NEARBY = Lookup(y * STRIDE + x for x, y in _NEARBY)

AROUND_BITS = (1 << 2 * FACE_BITS) - 1
BLOCKED = 1 << 31


def _word_increment(number: int, spot: int) -> int:
    """Return what the face with this number, placed at cell 0, adds to a nearby spot's word."""
    word = 0
    for corner, cell in enumerate(CORNER):
        if cell - spot in CORNER:
            word += 1 << 28
        elif cell - spot in ACROSS:
            edge, kind = ACROSS.index(cell - spot), KIND_IN[4 * number + corner]
            word += 1 << 24 | 1 << edge // 4 * FACE_BITS + 4 * (kind - 1) + edge % 4
    return word


#: What a tile adds to each nearby word, at `21 * the face's number + the spot's index in NEARBY`.
WORD_INCREMENT = Lookup(_word_increment(number, spot) for number in range(81) for spot in NEARBY)


@inline
def spot_at(x: int, y: int) -> int:
    """Return the spot whose top left cell is at (x, y). Both must be from -198 to 198."""
    require((-_MAX_COORDINATE <= x <= _MAX_COORDINATE) & (-_MAX_COORDINATE <= y <= _MAX_COORDINATE))
    return ORIGIN + y * STRIDE + x


@inline
def edge_to(spot: int, cell: int) -> int:
    """Return the bit of the spot's edge that leads to this cell, or 0 if none does."""
    return _EDGE_AT[max(min(cell - spot - _BEFORE, _AFTER - _BEFORE), 0)]


@inline
def contacts_in(word: int) -> int:
    """Return a spot's contacts, plus 16 for each covered cell and 128 if a smartie blocks it.

    So a result below 16 also says that the spot is empty.
    """
    return word >> 24


@inline
def covered_in(word: int) -> int:
    """Return how many of a spot's cells are covered, plus 8 if a smartie blocks it.

    So a result of 4 says that the spot is fully covered and free of smarties.
    """
    return word >> 28


@inline
def kinds_beside(word: int) -> int:
    """Return the kinds that each corner of a spot touches, laid out as a face.

    A face has a match in the spot if it shares a bit with this. Ignore the bits above the twelfth.
    """
    return word | word >> FACE_BITS
