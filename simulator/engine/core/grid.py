"""The geometry of the table.

A *cell* is an index into a flat grid, whose rows are wide enough that the widest legal table never
meets itself. A *spot* is where a tile may lie, named by its top left cell. Eight *edges* lead out
of a spot: edge c sideways from corner c, and edge 4 + c up or down from it.

Each spot has a word that says all that the rules ask about it, so placing a tile only adds a
constant to the words of the 21 spots nearby:

    bits 0-11   the kinds across the sideways edges, as a face
    bits 12-23  the kinds across the other edges, as a face
    bits 24-27  how many edges meet a piece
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
_REACH = STRIDE - 2  # of x and y, within the grid

CORNER = Lookup((0, 1, STRIDE, STRIDE + 1))
STEP = Lookup((-1, 1, -STRIDE, STRIDE))
ACROSS = Lookup((-1, 2, STRIDE - 1, STRIDE + 2, -STRIDE, 1 - STRIDE, 2 * STRIDE, 2 * STRIDE + 1))
#: The cell past the one across an edge, and the other edge on the same side.
BEYOND = Lookup(2 * ACROSS[edge] - CORNER[edge % 4] for edge in range(8))
PARTNER = Lookup(edge ^ (2 if edge < 4 else 1) for edge in range(8))
#: The cells that touch a spot only at a corner.
DIAGONAL = Lookup((-STRIDE - 1, -STRIDE + 2, 2 * STRIDE - 1, 2 * STRIDE + 2))
#: A spot and the ring of cells around it, in reading order.
BLOCK = Lookup(y * STRIDE + x for y in range(-1, 3) for x in range(-1, 3))
#: The edge that each of the low 24 bits of a word speaks of.
EDGE_OF_BIT = Lookup((bit // FACE_BITS * 4 + bit % 4 for bit in range(2 * FACE_BITS)), np.int8)
_BEFORE, _AFTER = min(ACROSS) - 1, max(ACROSS) + 1
_EDGE_AT = Lookup(
    (1 << ACROSS.index(at) if at in ACROSS else 0 for at in range(_BEFORE, _AFTER + 1)), "uint8"
)

_NEARBY = [(x, y) for y in range(-2, 3) for x in range(-2, 3) if abs(x) + abs(y) < 4]
_TOUCHING = [(x, y) for x, y in _NEARBY if 2 in (abs(x), abs(y))]
#: The spots that a tile touches, and those that it overlaps, in reading order.
TOUCHING = Lookup(y * STRIDE + x for x, y in _TOUCHING)
OVERLAPPING = Lookup(y * STRIDE + x for x, y in _NEARBY if (x, y) not in _TOUCHING)
#: How many contacts a tile gives each spot that it touches. Only those in line with it get two.
CONTACTS_GIVEN = Lookup(1 if x and y else 2 for x, y in _TOUCHING)
NEARBY = Lookup(y * STRIDE + x for x, y in _NEARBY)

AROUND_BITS = (1 << 2 * FACE_BITS) - 1
BLOCKED = 1 << 31


def _word_given(number: int, spot: int) -> int:
    """What a face at cell 0 adds to the word of a nearby spot."""
    word = 0
    for corner, cell in enumerate(CORNER):
        if cell - spot in CORNER:
            word += 1 << 28
        elif cell - spot in ACROSS:
            edge, kind = ACROSS.index(cell - spot), KIND_IN[4 * number + corner]
            word += 1 << 24 | 1 << edge // 4 * FACE_BITS + 4 * (kind - 1) + edge % 4
    return word


#: At `21 * the face's number + the spot's place in NEARBY`.
WORD_GIVEN = Lookup(_word_given(number, spot) for number in range(81) for spot in NEARBY)


@inline
def spot_at(x: int, y: int) -> int:
    """The spot whose top left cell is at (x, y), each from -198 to 198."""
    require((-_REACH <= x <= _REACH) & (-_REACH <= y <= _REACH))
    return ORIGIN + y * STRIDE + x


@inline
def edge_to(spot: int, cell: int) -> int:
    """The bit of the spot's edge that leads to this cell, or 0."""
    return _EDGE_AT[max(min(cell - spot - _BEFORE, _AFTER - _BEFORE), 0)]


@inline
def contacts_in(word: int) -> int:
    """Each covered cell counts as sixteen more, so one comparison can ask for an empty spot too."""
    return word >> 24


@inline
def covered_in(word: int) -> int:
    """A smartie counts as eight more, so 4 means that a tile may be stacked here."""
    return word >> 28


@inline
def kinds_beside(word: int) -> int:
    """For each corner the kinds that it touches: a face has a match if it shares a bit.

    The bits above a face's twelve mean nothing.
    """
    return word | word >> FACE_BITS
