"""The areas around a spot, as they would be with its four cells empty.

This is the same for every face, so it is found once, and `previews.py` tries all faces on it.
"""

from ctypes import c_int16, c_int64, c_uint8
from typing import Annotated, Protocol

from simulator.engine.areas import Queue, area_at, kind_at
from simulator.engine.grid import ACROSS, AROUND_BITS, CORNER, EDGE_OF_BIT, edges_to
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import Lanes, bits_of, spread, with_four
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.native.structs import Lookup, Row, Struct, clear, struct
from simulator.engine.state import PIECES, Table
from simulator.engine.table import face_at
from simulator.engine.tiles import corners_showing

Small = Annotated[int, c_int16]
#: A colour always has at least this many neighbours, blank ones if need be. More are rare, so the
#: CPU can foresee where a loop over them ends.
USUAL = 2
#: The cells that a stack looks at: across the eight edges, then the four corners; then a spare.
_CELLS = Lookup((*ACROSS, *CORNER, 0))
#: For a set of corners, those of them that lie on a whole diagonal.
_DIAGONALS = Lookup(
    (sum(pair for pair in (0b1001, 0b0110) if corners & pair == pair) for corners in range(16)),
    "int8",
)


@struct
class Neighbour(Struct):
    """An area beside or under the spot or, for a stack, a part of one that the stack cuts."""

    label: Small
    edges: Small  # the spot's edges that lead to it
    corners: Small  # the spot's corners that touch it
    under: Small  # the spot's corners that cover it
    size: Small
    pull: Small
    # The whole area as it now lies on the table. Of its parts, only the first has these.
    was_size: Small
    was_pull: Small


class Counted(Protocol):
    found: int


@struct
class Around(Struct):
    """What a spot has around it of one kind."""

    found: int
    largest: int  # on the whole table
    bridged: int  # opposite corners that touch one and the same neighbour
    neighbours: Annotated[Row[Neighbour], Neighbour * 12]


@struct
class Site(Struct):
    #: A byte for the edges that meet side 0's colour, and one for all but those that meet side 1's.
    outside: int
    visible: int  # pieces, once the tile is there
    around: Annotated[Row[Around], Around * 4]  # by kind
    #: Where contacts are pieces: by a set of corners, the pull of the pieces on the table that a
    #: neutral piece in any of those corners would come to touch.
    border: Annotated[Row[int], c_int16 * 16]
    borders: int  # a bit for each set in use
    # Scratch. Each survey has a higher stamp, which spares it clearing these.
    listed: Annotated[Row[int], c_int64 * PIECES]  # by area: stamp << 4 | its place as a neighbour
    edges_of: Annotated[Row[int], c_uint8 * PIECES]
    seen: Annotated[Row[int], c_int64 * PIECES]
    stamp: int
    queue: Queue


@inline
def count_in(around: Counted) -> int:
    return max(USUAL, around.found)


@inline
def corners_of(edges: int) -> int:
    return (edges | edges >> 4) & 15


@inline
def connect(around: Around, near: Neighbour, edges: int) -> None:
    near.edges, near.corners = edges, corners_of(edges)
    around.bridged |= _DIAGONALS[corners_of(edges)]


@inline
def _begin(site: Site, table: Table, word: int) -> None:
    colour = table.now.colour
    site.outside = edges_to(word, colour[0]) | ~edges_to(word, colour[1]) << 8
    site.stamp += 1
    for kind in range(1, 4):
        around = site.around[kind]
        around.found, around.bridged, around.largest = 0, 0, table.now.largest[kind]


@inline
def _describe(near: Neighbour, table: Table, label: int) -> None:
    near.label = label
    near.size = near.was_size = table.size[label]
    near.pull = near.was_pull = table.pull[label]


@inline
def look_beside(site: Site, table: Table, spot: int) -> None:
    """Find the neighbours of an empty spot. It has few contacts, so this goes by contact."""
    _begin(site, table, table.words[spot])
    site.visible = table.now.visible + 4
    for kind in range(1, 4):
        for index in range(USUAL):
            clear(site.around[kind].neighbours[index])
    contacts = table.words[spot] & AROUND_BITS
    while contacts:
        edge = EDGE_OF_BIT[lowest_bit(contacts)]
        contacts &= contacts - 1
        label = area_at(table, spot + ACROSS[edge])
        around = site.around[kind_at(table, spot + ACROSS[edge])]
        # Whether the area is new cannot be foreseen, so it is a mask and not a branch.
        listed = site.listed[label]
        new = (listed >> 4) - site.stamp >> 63
        listed ^= (listed ^ (site.stamp << 4 | around.found)) & new
        site.listed[label] = listed
        around.found -= new
        near = around.neighbours[listed & 15]
        _describe(near, table, label)
        connect(around, near, near.edges & ~new | 1 << edge)


@kernel
def look_under(site: Site, table: Table, spot: int) -> None:
    """Find the neighbours of a covered spot, less its four pieces, as if none fell apart.

    It has more contacts than areas around it, so this goes by area.
    """
    word, under, colour = table.words[spot], face_at(table, spot), table.now.colour
    _begin(site, table, word)
    site.visible = table.now.visible
    labels = _labels(table, spot)
    for kind in range(1, 4):
        around, cells = site.around[kind], edges_to(word, kind) | corners_showing(under, kind) << 8
        for _ in range(USUAL):
            cells = _add_area(around, table, spot, labels, cells)
        while cells:
            cells = _add_area(around, table, spot, labels, cells)
    neutral = site.around[colour[2]]
    for index in range(neutral.found):
        near = neutral.neighbours[index]
        for side in range(2):
            lifted = corners_showing(under, colour[side])
            lost = count_bits(near.edges & lifted * 0x11)
            lost += count_bits(near.under * 0x11 & edges_to(word, colour[side]))
            lost += count_bits(near.under & 0b1001) * count_bits(lifted & 0b0110)
            lost += count_bits(near.under & 0b0110) * count_bits(lifted & 0b1001)
            near.pull -= lost * (1 - 2 * side)


@inline
def _labels(table: Table, spot: int) -> Lanes:
    labels = spread(0)
    for group in range(3):
        packed = 0
        for i in range(4):
            packed |= (area_at(table, spot + _CELLS[4 * group + i]) & 0xFFFF) << 16 * i
        labels = with_four(labels, group, packed)
    return labels


@inline
def _add_area(around: Around, table: Table, spot: int, labels: Lanes, cells: int) -> int:
    """Add the area at the first of these `_CELLS`, or a blank one. Return the cells left."""
    label = area_at(table, spot + _CELLS[lowest_bit(cells | 1 << 12)]) & -int(cells != 0)
    its, near = bits_of(labels == label) & cells, around.neighbours[around.found]
    around.found += 1
    _describe(near, table, label)
    connect(around, near, its & 0xFF)
    near.under = its >> 8
    near.size -= count_bits(its >> 8)
    return cells ^ its
