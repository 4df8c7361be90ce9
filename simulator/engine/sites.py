"""Survey a spot: find the areas around it, as they would be with its four cells empty.

A survey is the same for every face, so it is done once, and `previews.py` tries all faces on it.
"""

from ctypes import c_int8, c_int16, c_int32, c_uint8
from typing import Annotated

from simulator.engine.areas import Queue, area_at, kind_at, piece_at, pieces_end
from simulator.engine.grid import ACROSS, AROUND_BITS, CORNER, EDGE_OF_BIT, STEP
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, highest, load, maximum, numbered, spread
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import Lookup, Row, Struct, clear, copy_items, struct
from simulator.engine.state import PIECES, ByKind, Table

Small = Annotated[int, c_int16]
#: Room for the neighbours of one kind: eight beside the spot, and two wholly under it.
ROOM = 16
#: A loop over a kind's neighbours runs at least this often, over blank ones if need be. More are
#: rare, so the CPU can foresee where the loop ends.
USUAL = 2
#: For a set of corners, those of them that lie on a whole diagonal.
_DIAGONALS = Lookup(
    (sum(pair for pair in (0b1001, 0b0110) if corners & pair == pair) for corners in range(16)),
    "int8",
)


@struct
class Neighbour(Struct):
    """An area beside the spot or, for a stack, a part of one that the stack cuts."""

    label: Small
    edges: Small  # the spot's edges that lead to it
    corners: Small  # the spot's corners that touch it
    size: Small
    pull: Small
    # The whole area as it now lies on the table. Of its parts, only the first has these.
    was_size: Small
    was_pull: Small
    covered: Small


@struct
class Site(Struct):
    word: int
    visible: int  # pieces, once the tile is there
    largest: ByKind
    count: Annotated[Row[int], c_int16 * 4]  # neighbours, by kind
    bridged: Annotated[Row[int], c_int16 * 4]  # by kind: opposite corners that touch one neighbour
    neighbours: Annotated[Row[Neighbour], Neighbour * (4 * ROOM)]  # from ROOM * kind on
    #: Where contacts are pieces: by a set of corners, the pull of the pieces on the table that a
    #: neutral piece in any of those corners would come to touch.
    border: Annotated[Row[int], c_int16 * 16]
    borders: int  # a bit for each set in use
    # Scratch.
    slot_of: Annotated[Row[int], c_int8 * PIECES]
    edge_of: Annotated[Row[int], c_uint8 * PIECES]
    seen: Annotated[Row[int], c_int32 * PIECES]
    stamp: int
    queue: Queue


@inline
def neighbour(site: Site, kind: int, index: int) -> Neighbour:
    return site.neighbours[ROOM * kind + index]


@inline
def neighbour_count(site: Site, kind: int) -> int:
    return max(USUAL, site.count[kind])


@inline
def survey(site: Site, table: Table, spot: int) -> None:
    """Describe an open spot in `site`."""
    site.word = table.words[spot]
    site.visible = table.now.visible + 4
    copy_items(site.largest, 0, table.now.largest, 0, 4)
    clear(site.count)
    clear(site.bridged)
    for kind in range(1, 4):
        for index in range(USUAL):
            clear(neighbour(site, kind, index))
    contacts = site.word & AROUND_BITS
    while contacts:
        edge = EDGE_OF_BIT[lowest_bit(contacts)]
        contacts &= contacts - 1
        near = _enter(site, table, spot + ACROSS[edge])
        _connect(site, near, kind_at(table, spot + ACROSS[edge]), near.edges | 1 << edge)
    if table.cells[spot]:
        _lift(site, table, spot)
    if table.rules.contacts_by_piece:
        _survey_borders(site, table, spot)


@inline
def _enter(site: Site, table: Table, cell: int) -> Neighbour:
    """The neighbour for the area at a cell, added if it is new, with no branch."""
    label, kind = area_at(table, cell), kind_at(table, cell)
    slot, count = site.slot_of[label], site.count[kind]
    known = (slot < count) & (neighbour(site, kind, slot).label == label)
    slot = slot if known else count
    site.slot_of[label] = slot
    site.count[kind] = count + 1 - known
    near = neighbour(site, kind, slot)
    near.label = label
    near.edges *= known
    near.size = near.was_size = table.size[label]
    near.pull = near.was_pull = table.pull[label]
    near.covered = 0
    return near


@inline
def _connect(site: Site, near: Neighbour, kind: int, edges: int) -> None:
    near.edges = edges
    near.corners = (edges | edges >> 4) & 15
    site.bridged[kind] |= _DIAGONALS[near.corners]


@kernel
def _lift(site: Site, table: Table, spot: int) -> None:
    """Take the four covered pieces out of the neighbours."""
    site.visible -= 4
    site.stamp += 1
    for corner in range(4):
        _enter(site, table, spot + CORNER[corner])
    pulls = drawn = 0
    for corner in range(4):
        cell = spot + CORNER[corner]
        kind = kind_at(table, cell)
        near = neighbour(site, kind, site.slot_of[area_at(table, cell)])
        near.covered = 1
        near.size -= 1
        for step in range(4):
            near.pull -= table.now.sign[kind_at(table, cell + STEP[step])]
        site.seen[piece_at(table, cell)] = site.stamp
        pulls |= int(table.now.sign[kind] > 0) * 0x11 << corner
        drawn |= int(table.now.sign[kind] < 0) * 0x11 << corner
    for edge in range(8):
        site.edge_of[piece_at(table, spot + ACROSS[edge])] = 1 << edge
    for kind in range(1, 4):
        lost_largest = False
        for index in range(site.count[kind]):
            near = neighbour(site, kind, index)
            lost_largest |= (near.covered != 0) & (near.was_size == site.largest[kind])
            if (near.covered != 0) & (near.edges & near.edges - 1 != 0):
                _split(site, table, spot, kind, near)
        site.bridged[kind] = 0
        for index in range(site.count[kind]):
            near = neighbour(site, kind, index)
            _connect(site, near, kind, near.edges)
            near.pull -= _EDGE_COUNT[near.edges & pulls] - _EDGE_COUNT[near.edges & drawn]
        if lost_largest:
            site.largest[kind] = _largest_left(site, table, kind)
    for edge in range(8):
        site.edge_of[piece_at(table, spot + ACROSS[edge])] = 0


_EDGE_COUNT = Lookup((edges.bit_count() for edges in range(256)), "int8")


@inline
def _split(site: Site, table: Table, spot: int, kind: int, rest: Neighbour) -> None:
    """Flood the parts of a covered area. The last one needs no flood: it is what remains."""
    queue, stamp = site.queue.cells, site.stamp
    while rest.edges & rest.edges - 1:
        queue[0] = spot + ACROSS[lowest_bit(rest.edges)]
        site.seen[piece_at(table, queue[0])] = stamp
        edges, done, size, pull = rest.edges & -rest.edges, 0, 1, 0
        while (done < size) & (edges != rest.edges):
            cell = queue[done]
            done += 1
            for step in range(4):
                beside = cell + STEP[step]
                piece, seen = piece_at(table, beside), site.seen[piece_at(table, beside)]
                alike = int(kind_at(table, beside) == kind)
                pull += table.now.sign[kind_at(table, beside)]
                edges |= site.edge_of[piece] * alike
                site.seen[piece] = stamp if alike else seen
                queue[size] = beside
                size += alike & (seen != stamp)
        if edges == rest.edges:
            return
        part = neighbour(site, kind, site.count[kind])
        site.count[kind] += 1
        clear(part)
        part.edges, part.size, part.pull = edges, size, pull
        rest.edges ^= edges
        rest.size -= size
        rest.pull -= pull


@inline
def _largest_left(site: Site, table: Table, kind: int) -> int:
    largest = spread(0)
    for start in range(0, pieces_end(table), WIDTH):
        sizes = load(table.size, start) & (load(table.kind, start) == kind)
        for index in range(site.count[kind]):
            sizes &= numbered() != neighbour(site, kind, index).label - start
        largest = maximum(largest, sizes)
    for index in range(site.count[kind]):
        largest = maximum(largest, neighbour(site, kind, index).size)
    return highest(largest)


@kernel
def _survey_borders(site: Site, table: Table, spot: int) -> None:
    """Where contacts are pieces, one piece may touch several areas that a tile then joins."""
    neutral, reach, queue = table.now.colour[2], site.edge_of, site.queue.cells
    listed = PIECES  # the pieces beside the neutral areas fill the queue from its far end
    for index in range(site.count[neutral]):
        near = neighbour(site, neutral, index)
        if near.edges == 0:
            continue
        site.stamp += 1
        for corner in range(4):
            site.seen[piece_at(table, spot + CORNER[corner])] = site.stamp
        queue[0] = spot + ACROSS[lowest_bit(near.edges)]
        site.seen[0] = site.seen[piece_at(table, queue[0])] = site.stamp
        done, size, pull = 0, 1, 0
        while done < size:
            cell = queue[done]
            done += 1
            for step in range(4):
                beside = cell + STEP[step]
                piece, kind = piece_at(table, beside), kind_at(table, beside)
                fresh = int(site.seen[piece] != site.stamp)
                borders = fresh & (kind != neutral)
                site.seen[piece] = site.stamp
                queue[size], queue[listed - 1] = beside, piece
                size += fresh - borders
                listed -= borders & (reach[piece] == 0)
                reach[piece] |= near.corners * borders
                pull += table.now.sign[kind] * borders
        near.pull, near.edges = pull, near.corners
    for edge in range(8):
        piece = piece_at(table, spot + ACROSS[edge])
        queue[listed - 1] = piece
        listed -= reach[piece] == 0
        reach[piece] |= 1 << edge % 4
    clear(site.border)
    site.borders = 0
    for i in range(listed, PIECES):
        piece = queue[i]
        sign = table.now.sign[table.kind[piece]]
        site.border[reach[piece]] += sign
        site.borders |= int(sign != 0) << reach[piece]
        reach[piece] = 0
