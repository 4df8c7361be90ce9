"""The areas around a spot, as they would be with its four cells empty.

This is the same for every face, so it is found once, and `previews.py` tries all faces on it.
"""

from ctypes import c_int16, c_int32, c_int64, c_uint8
from typing import Annotated

from simulator.engine.areas import Queue, block_at
from simulator.engine.grid import ACROSS, BLOCK, CORNER, DIAGONAL
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    HALF,
    WIDTH,
    Lanes,
    half_bits_of,
    rearranging,
    store,
)
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.native.structs import Lookup, Row, Struct, struct
from simulator.engine.state import KIND_SHIFT, PIECES, Table

Small = Annotated[int, c_int16]
#: The sixteen cells of a survey, in the order of their bits in a set.
_CELLS = (*ACROSS, *CORNER, *DIAGONAL)
_from_block = rearranging([BLOCK.index(cell) for cell in _CELLS])

#: For a set of edges, a hexadecimal digit for each corner: how many of them lead out of it.
CONTACTS = Lookup(
    (sum(1 << 4 * (edge % 4) for edge in range(8) if edges >> edge & 1) for edges in range(256)),
    "int16",
)


def _corners(edges: int) -> int:
    corners = (edges | edges >> 4) & 15
    return corners | sum(pair for pair in (0b1001, 0b0110) if corners & pair == pair) << 4


#: For a set of edges, their corners; and four bits higher, those that lie on a whole diagonal.
_CORNERS = Lookup(map(_corners, range(256)), "uint8")


def _arcs(diagonals: int) -> list[int]:
    links = [0b0101, 0b1010, 0b0011_0000, 0b1100_0000]  # the two edges of each side
    links += [0x11 << corner for corner in range(4) if diagonals >> corner & 1]
    return [edges.bit_count() - sum(edges & link == link for link in links) for edges in range(256)]


_ARCS = Lookup((arcs for diagonals in range(16) for arcs in _arcs(diagonals)), "int8")


def _ending_in(corners: int) -> int:
    sideways = (corners & 0b0101) << 1 | (corners & 0b1010) >> 1
    return corners * 0x11 | (sideways | (corners & 0b0011) << 6 | (corners & 0b1100) << 2) << 16


_ENDING_IN = Lookup(map(_ending_in, range(16)))


@struct
class Neighbour(Struct):
    """An area beside or under the spot or, for a stack, a part of one that the stack cuts."""

    label: Small
    cells: Small  # the low byte is the spot's edges that lead to it, the high one the corners on it
    corners: Small  # the spot's corners that touch it
    contacts: Small  # see CONTACTS
    parts: Small  # it falls into no more than so many
    size: Small
    pull: Small
    # The whole area as it now lies on the table. Of its parts, only the first has these.
    was_size: Small
    was_pull: Small
    rim: Small  # see borders.py


@struct
class Around(Struct):
    """What a spot has around it of one kind."""

    found: int
    listed: int  # with the blank that stands for none
    largest: int  # on the whole table
    bridged: int  # opposite corners that touch one and the same neighbour
    cells: int  # a set of `_CELLS`
    contacts: int
    rim: int
    neighbours: Annotated[Row[Neighbour], Neighbour * 12]


@struct
class Overlap(Struct):
    """See borders.py."""

    one: Small
    other: Small
    pull: Small


@struct
class Site(Struct):
    visible: int  # pieces, once the tile is there
    around: Annotated[Row[Around], Around * 3]  # by the side whose colour it is; 2 may be neutral
    overlapping: int
    overlaps: Annotated[Row[Overlap], Overlap * (2 * PIECES)]
    labels: Annotated[Row[int], c_int16 * WIDTH]  # of `_CELLS`, then zeros
    # Scratch. Each flood has a higher stamp, which spares it clearing `seen`.
    border: Annotated[Row[int], c_int32 * (2 * PIECES)]
    reach: Annotated[Row[int], c_uint8 * PIECES]  # the corners of the areas so far that touch it
    seen: Annotated[Row[int], c_int64 * PIECES]
    stamp: int
    queue: Queue


@inline
def connect(near: Neighbour, cells: int) -> int:
    """Note where a neighbour lies, and return the corners that it bridges."""
    corners = _CORNERS[cells & 0xFF]
    near.cells, near.corners, near.contacts = cells, corners & 15, CONTACTS[cells & 0xFF]
    return corners >> 4


@inline
def arcs_of(edges: int, cells: int) -> int:
    """How many runs these edges form in the ring around a spot, given the cells of their kind."""
    return _ARCS[cells >> 12 << 8 | edges]


@kernel
def look_around(site: Site, table: Table, spot: int) -> None:
    """Find the neighbours of a spot, less any pieces in it, as if none fell apart."""
    labels, covered = _from_block(block_at(table, spot)), table.cells[spot] != 0
    site.visible = table.now.visible + (0 if covered else 4)
    store(site.labels, 0, labels)
    _list_areas(site, table, labels, 0)
    _list_areas(site, table, labels, 1)
    _list_areas(site, table, labels, 2)
    if covered:
        _lose_contacts(site)


@inline
def _list_areas(site: Site, table: Table, labels: Lanes, side: int) -> None:
    kind = table.now.colour[side]
    around, cells = site.around[side], half_bits_of(labels >> KIND_SHIFT == kind)
    around.cells, around.contacts = cells, CONTACTS[cells & 0xFF]
    left, index, found, bridged = cells & 0xFFF, 0, 0, 0
    while index == 0 or left:  # a blank one costs less than a mispredicted branch
        near, label = around.neighbours[index], site.labels[lowest_bit(left | 1 << HALF)]
        its = half_bits_of(labels == label) & left
        index, found, left = index + 1, found + (left != 0), left ^ its
        bridged |= connect(near, its)
        near.label, near.parts = label, arcs_of(its & 0xFF & -(its >> 8) >> 4, cells)
        near.was_size = table.size[label]
        near.size = near.was_size - count_bits(its >> 8)
        near.pull = near.was_pull = table.pull[label]
    around.found, around.listed = found, index
    around.bridged, around.largest = bridged, table.now.largest[kind]


@inline
def _lose_contacts(site: Site) -> None:
    """Take from the neutral areas' pulls the contacts that end in a covered piece."""
    first, second = _ends(site.around[0].cells), _ends(site.around[1].cells)
    neutral = site.around[2]
    for index in range(neutral.listed):
        near = neutral.neighbours[index]
        ends = near.cells & 0xFF | (near.cells >> 8) * 0x111100
        near.pull -= count_bits(ends & first) - count_bits(ends & second)


@inline
def _ends(cells: int) -> int:
    """Three bytes of edges that end in these cells: those leading in, out, and within the spot."""
    return _ENDING_IN[cells >> 8 & 15] | (cells & 0xFF) << 8
