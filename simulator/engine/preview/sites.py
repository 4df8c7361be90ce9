"""Survey one spot: find the areas around it, as they would be with its four cells empty.

The result is a *site*. Each area in it is a *neighbour* of the spot. A stack may *cut* an area
under it into parts, and each part is then a neighbour of its own.

A survey looks at 16 cells, and keeps sets of them as bits. Bits 0 to 7 are the cells across the
edges, bits 8 to 11 the spot's own, and bits 12 to 15 the cells diagonally outside its corners.

Two opposite corners of a spot are *bridged* if they touch the same neighbour. Pieces placed in them
would then be in one area, although they do not touch each other.
"""

from ctypes import c_int16, c_int32, c_int64, c_uint8
from typing import Annotated

from simulator.engine.core.areas import Queue, block_at, flood, label_range
from simulator.engine.core.grid import ACROSS, BLOCK, CORNER, DIAGONAL
from simulator.engine.core.state import KIND_SHIFT, PIECES, Question, Table
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    WIDTH,
    Lanes,
    half_bits_of,
    highest,
    load,
    maximum,
    numbered,
    permutation,
    spread,
)
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.native.structs import Lookup, Row, Struct, clear, scratch, struct

Small = Annotated[int, c_int16]
#: The offsets from the spot to the 16 cells, in the order of their bits.
_CELLS = Lookup((*ACROSS, *CORNER, *DIAGONAL))
EDGES, UNDER = 0x0FF, 0xF00
#: A number that no area's label has. A flood marks cells with it.
_SEEN = (1 << KIND_SHIFT) - 1
_from_block = permutation([BLOCK.index(cell) for cell in _CELLS])

#: For a set of edges, how many of them lead out of each corner: one hexadecimal digit a corner.
CONTACTS = Lookup(
    (sum(1 << 4 * (edge % 4) for edge in range(8) if edges >> edge & 1) for edges in range(256)),
    "int16",
)


def _corners(edges: int) -> int:
    corners = (edges | edges >> 4) & 15
    return corners | sum(pair for pair in (0b1001, 0b0110) if corners & pair == pair) << 4


#: For a set of edges: their corners in bits 0 to 3, and those that they bridge in bits 4 to 7.
_CORNERS = Lookup(map(_corners, range(256)), "uint8")


def _arcs(diagonals: int) -> list[int]:
    """Return `arcs_of` for every set of edges, given which diagonal cells link two of them."""
    links = [0b0101, 0b1010, 0b0011_0000, 0b1100_0000]  # the two edges of each side
    links += [0x11 << corner for corner in range(4) if diagonals >> corner & 1]
    return [edges.bit_count() - sum(edges & link == link for link in links) for edges in range(256)]


_ARCS = Lookup((arcs for diagonals in range(16) for arcs in _arcs(diagonals)), "int8")


def _ending_in(corners: int) -> int:
    """Return bytes 0 and 2 of the result of `_ends`, for a set of corners."""
    sideways = (corners & 0b0101) << 1 | (corners & 0b1010) >> 1
    return corners * 0x11 | (sideways | (corners & 0b0011) << 6 | (corners & 0b1100) << 2) << 16


_ENDING_IN = Lookup(map(_ending_in, range(16)))


@struct
class Neighbour(Struct):
    """An area beside or under the spot, or one part of an area that a stack cuts."""

    label: Small
    cells: Small  # the set of its cells among EDGES and UNDER
    corners: Small  # the spot's corners that touch it
    contacts: Small  # see CONTACTS
    size: Small
    pull: Small
    # The whole area as it is now. If it is cut, one part has these values and the rest have 0.
    old_size: Small
    old_pull: Small
    rim: Small  # see piece_contacts.py


@struct
class Surroundings(Struct):
    """The areas of one kind around a spot."""

    found: int  # how many neighbours there are
    largest: int  # the size of the kind's largest area on the whole table
    bridged: int  # the set of bridged corners
    cells: int  # the set of cells that show this kind
    contacts: int
    rim: int
    neighbours: Annotated[Row[Neighbour], Neighbour * 12]


@struct
class Overlap(Struct):
    """Pieces that two neutral areas both touch: see piece_contacts.py."""

    one: Small
    other: Small
    pull: Small


@struct
class Site(Struct):
    """The areas around one spot, as they would be with its cells empty. `survey` returns one."""

    spot: int
    start: int  # always 0: it is here so that a site has every field of a shore
    visible: int  # how many pieces will show once the tile is placed
    #: By the side whose colour the kind is. With two sides, 2 is the neutral kind.
    around: Annotated[Row[Surroundings], Surroundings * 3]
    overlapping: int  # how many overlaps there are
    overlaps: Annotated[Row[Overlap], Overlap * (2 * PIECES)]
    # Working memory. Each flood marks `seen` with a higher `stamp`, so `seen` is never cleared.
    border: Annotated[Row[int], c_int32 * (2 * PIECES)]
    #: For each piece, the spot's corners whose areas have been found to touch it.
    touching: Annotated[Row[int], c_uint8 * PIECES]
    seen: Annotated[Row[int], c_int64 * PIECES]
    stamp: int
    queue: Queue
    question: Question


@inline
def _connect(near: Neighbour, cells: int) -> int:
    """Set a neighbour's cells, corners and contacts. Return the corners that it bridges."""
    corners = _CORNERS[cells & EDGES]
    near.cells, near.corners, near.contacts = cells, corners & 15, CONTACTS[cells & EDGES]
    return corners >> 4


@inline
def arcs_of(edges: int, cells: int) -> int:
    """Return how many unbroken runs these edges form around a spot, linked through `cells`.

    A stack cannot cut the area across those edges into more parts than that.
    """
    return _ARCS[cells >> 12 << 8 | edges]


@inline
def labels_around(table: Table, spot: int) -> Lanes:
    """Return the labels of the survey's 16 cells, followed by zeros."""
    return _from_block(block_at(table, spot))


@inline
def cells_of(table: Table, labels: Lanes, side: int) -> int:
    """Return the set of cells that show a side's colour, given `labels_around`."""
    return half_bits_of(labels >> KIND_SHIFT == table.now.colour[side])


@inline
def first_area(table: Table, spot: int, labels: Lanes, cells: int) -> tuple[int, int]:
    """Return the label in the first of these cells, and the set of all cells with that label."""
    label = table.labels[spot + _CELLS[lowest_bit(cells)]]
    return label, half_bits_of(labels == label)


@kernel
def find_neighbours(site: Site, table: Table, spot: int) -> None:
    """Fill in a site, assuming that a stack cuts no area. `find_cuts` then corrects that."""
    labels, covered = labels_around(table, spot), table.cells[spot] != 0
    site.spot, site.visible = spot, table.now.visible + (0 if covered else 4)
    _list_areas(site.around[0], table, spot, labels, 0)
    _list_areas(site.around[1], table, spot, labels, 1)
    _list_areas(site.around[2], table, spot, labels, 2)
    if covered:
        _lose_contacts(site)


@inline
def _list_areas(around: Surroundings, table: Table, spot: int, labels: Lanes, side: int) -> None:
    cells = cells_of(table, labels, side)
    around.cells, around.contacts = cells, CONTACTS[cells & EDGES]
    left, found, bridged = cells & (EDGES | UNDER), 0, 0
    while left:
        near, (label, area_cells) = around.neighbours[found], first_area(table, spot, labels, left)
        found, left = found + 1, left & ~area_cells
        bridged |= _connect(near, area_cells & (EDGES | UNDER))
        near.label, near.old_size = label, table.size[label]
        near.size = near.old_size - count_bits(area_cells & UNDER)
        near.pull = near.old_pull = table.pull[label]
    around.found, around.bridged = found, bridged
    around.largest = table.now.largest[table.now.colour[side]]


@inline
def _lose_contacts(site: Site) -> None:
    """Subtract from the neutral areas' pulls each contact that involves a covered piece."""
    first, second = _ends(site.around[0].cells), _ends(site.around[1].cells)
    neutral = site.around[2]
    for index in range(neutral.found):
        near = neutral.neighbours[index]
        # The contacts that start in this area, in the layout of `_ends`. A corner starts four.
        ends = near.cells & EDGES | (near.cells >> 8) * 0x111100
        near.pull -= count_bits(ends & first) - count_bits(ends & second)


@inline
def _ends(cells: int) -> int:
    """Return the set of contacts that end in these cells.

    Byte 0 has the edges that lead inwards to one of the cells, and byte 1 those that lead outwards
    to one. Byte 2 has the contacts within the spot: first sideways, then up or down.
    """
    return _ENDING_IN[cells >> 8 & 15] | (cells & EDGES) << 8


@kernel
def find_cuts(site: Site, table: Table, spot: int, every_cut: bool) -> None:
    """Split a site's neighbours into the parts that a stack would leave, and update `largest`.

    Unless `every_cut` is true, cuts that cannot change a score are skipped. For speed, the floods
    mark the table's own labels, and restore them afterwards.
    """
    # First collect the neighbours that may be cut, as bits. One loop over them mispredicts less.
    maybe_cut = lost_largest = 0
    for side in range(3):
        around = site.around[side]
        cut, lost, joined = 0, False, 4
        for index in range(around.found):
            near = around.neighbours[index]
            covered = near.cells & UNDER != 0
            cut |= (covered & (arcs_of(near.cells & EDGES, around.cells) > 1)) << index
            lost |= covered & (near.old_size == around.largest)
            joined += near.size
        neutral = (side == 2) & table.rules.neutral_scoring
        matters = every_cut | neutral | lost | (joined > around.largest)
        maybe_cut |= cut * matters << 16 * side
        lost_largest |= (lost & (every_cut | (not neutral))) << side
    if maybe_cut:
        under = scratch()
        for corner in range(4):
            under[corner] = table.labels[spot + CORNER[corner]]
            table.labels[spot + CORNER[corner]] = 0
        while maybe_cut:
            side, index = lowest_bit(maybe_cut) >> 4, lowest_bit(maybe_cut) & 15
            maybe_cut &= maybe_cut - 1
            around = site.around[side]
            _split(site.queue, table, spot, around, around.neighbours[index])
        for corner in range(4):
            table.labels[spot + CORNER[corner]] = under[corner]
    while lost_largest:
        side = lowest_bit(lost_largest)
        lost_largest &= lost_largest - 1
        site.around[side].largest = _largest_left(site.around[side], table, table.now.colour[side])


@inline
def _split(queue: Queue, table: Table, spot: int, around: Surroundings, rest: Neighbour) -> None:
    """Flood each part of a covered area but the last, which is whatever remains in `rest`."""
    left = rest.cells & EDGES
    while arcs_of(left, around.cells) > 1:
        queue.cells[0], label = spot + ACROSS[lowest_bit(left)], rest.label
        edges, size, pull = flood(table, queue, label | _SEEN, spot, left)
        for i in range(size):
            table.labels[queue.cells[i]] = label
        if edges == left:
            break
        part = around.neighbours[around.found]
        around.found += 1
        clear(part)
        part.label, part.cells, part.size, part.pull = rest.label, edges, size, pull
        left ^= edges
        rest.cells ^= edges
        rest.size -= size
        rest.pull -= pull
    bridged = 0
    for index in range(around.found):
        bridged |= _connect(around.neighbours[index], around.neighbours[index].cells)
    around.bridged = bridged


@inline
def _largest_left(around: Surroundings, table: Table, kind: int) -> int:
    """Return the size of a kind's largest area once the spot's cells are emptied."""
    largest, (first, end) = spread(0), label_range(table, kind)
    for start in range(first, end, WIDTH):
        sizes = load(table.size, start)
        for index in range(around.found):
            near = around.neighbours[index]
            sizes &= numbered() != near.label - start
            largest = maximum(largest, near.size)
        largest = maximum(largest, sizes)
    return highest(largest)
