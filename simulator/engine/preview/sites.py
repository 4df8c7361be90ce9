"""The areas around a spot, as they would be with its four cells empty.

This is the same for every face, so it is found once, and `previews.py` tries all faces on it.
"""

from ctypes import c_int16, c_int32, c_int64, c_uint8
from typing import Annotated

from simulator.engine.core.areas import Queue, block_at
from simulator.engine.core.grid import ACROSS, BLOCK, CORNER, DIAGONAL
from simulator.engine.core.state import KIND_SHIFT, PIECES, Table
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import Lanes, half_bits_of, rearranging
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.native.structs import Lookup, Row, Struct, struct

Small = Annotated[int, c_int16]
#: The sixteen cells of a survey, in the order of their bits in a set.
_CELLS = Lookup((*ACROSS, *CORNER, *DIAGONAL))
EDGES, UNDER = 0x0FF, 0xF00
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
    """Bytes 0 and 2 of `_ends`."""
    sideways = (corners & 0b0101) << 1 | (corners & 0b1010) >> 1
    return corners * 0x11 | (sideways | (corners & 0b0011) << 6 | (corners & 0b1100) << 2) << 16


_ENDING_IN = Lookup(map(_ending_in, range(16)))


@struct
class Neighbour(Struct):
    """An area beside or under the spot or, for a stack, a part of one that the stack cuts."""

    label: Small
    cells: Small  # those of `_CELLS` that it has, of EDGES and UNDER
    corners: Small  # the spot's corners that touch it
    contacts: Small  # see CONTACTS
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
    """The areas around one spot: see `survey`."""

    spot: int
    start: int  # as in a shore, but unused
    visible: int  # pieces, once the tile is there
    around: Annotated[Row[Around], Around * 3]  # by the side whose colour it is; 2 may be neutral
    overlapping: int
    overlaps: Annotated[Row[Overlap], Overlap * (2 * PIECES)]
    # Scratch. Each flood has a higher stamp, which spares it clearing `seen`.
    border: Annotated[Row[int], c_int32 * (2 * PIECES)]
    reach: Annotated[Row[int], c_uint8 * PIECES]  # the corners of the areas so far that touch it
    seen: Annotated[Row[int], c_int64 * PIECES]
    stamp: int
    queue: Queue


@inline
def connect(near: Neighbour, cells: int) -> int:
    """Note where a neighbour lies, and return the corners that it bridges."""
    corners = _CORNERS[cells & EDGES]
    near.cells, near.corners, near.contacts = cells, corners & 15, CONTACTS[cells & EDGES]
    return corners >> 4


@inline
def arcs_of(edges: int, cells: int) -> int:
    """How many runs these edges form around a spot: their area falls into no more parts."""
    return _ARCS[cells >> 12 << 8 | edges]


@inline
def labels_around(table: Table, spot: int) -> Lanes:
    """The labels of `_CELLS`, then zeros."""
    return _from_block(block_at(table, spot))


@inline
def cells_of(table: Table, labels: Lanes, side: int) -> int:
    return half_bits_of(labels >> KIND_SHIFT == table.now.colour[side])


@inline
def first_area(table: Table, spot: int, labels: Lanes, cells: int) -> tuple[int, int]:
    """The label in the first of these cells, and all the cells that have it."""
    label = table.labels[spot + _CELLS[lowest_bit(cells)]]
    return label, half_bits_of(labels == label)


@kernel
def look_around(site: Site, table: Table, spot: int) -> None:
    """Find the neighbours of a spot, less any pieces in it, as if none fell apart."""
    labels, covered = labels_around(table, spot), table.cells[spot] != 0
    site.spot, site.visible = spot, table.now.visible + (0 if covered else 4)
    _list_areas(site.around[0], table, spot, labels, 0)
    _list_areas(site.around[1], table, spot, labels, 1)
    _list_areas(site.around[2], table, spot, labels, 2)
    if covered:
        _lose_contacts(site)


@inline
def _list_areas(around: Around, table: Table, spot: int, labels: Lanes, side: int) -> None:
    cells = cells_of(table, labels, side)
    around.cells, around.contacts = cells, CONTACTS[cells & EDGES]
    left, found, bridged = cells & (EDGES | UNDER), 0, 0
    while left:
        near, (label, its) = around.neighbours[found], first_area(table, spot, labels, left)
        found, left = found + 1, left & ~its
        bridged |= connect(near, its & (EDGES | UNDER))
        near.label, near.was_size = label, table.size[label]
        near.size = near.was_size - count_bits(its & UNDER)
        near.pull = near.was_pull = table.pull[label]
    around.found, around.bridged = found, bridged
    around.largest = table.now.largest[table.now.colour[side]]


@inline
def _lose_contacts(site: Site) -> None:
    """Take from the neutral areas' pulls the contacts that end in a covered piece."""
    first, second = _ends(site.around[0].cells), _ends(site.around[1].cells)
    neutral = site.around[2]
    for index in range(neutral.found):
        near = neutral.neighbours[index]
        # The contacts that start in it, laid out as by `_ends`: a corner starts four.
        ends = near.cells & EDGES | (near.cells >> 8) * 0x111100
        near.pull -= count_bits(ends & first) - count_bits(ends & second)


@inline
def _ends(cells: int) -> int:
    """The contacts that end in these cells, as bits, so that `&` and a count compare two sets.

    Byte 0 has the edges that lead in to a corner among them, byte 1 the edges that lead out to one
    of them, and byte 2 the spot's own contacts that end in one: sideways, then up or down.
    """
    return _ENDING_IN[cells >> 8 & 15] | (cells & EDGES) << 8
