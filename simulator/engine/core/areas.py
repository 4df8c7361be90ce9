"""Keep each area's label, size and pull up to date as pieces are added and covered.

`add_pieces` and `remove_pieces` update the areas around one tile. They count a pull by edges. Under
`neutral_contacts = "pieces"`, where a touching piece counts only once, `correct_pulls` runs after
them. The functions at the end keep a `Ranking` of the areas by size.
"""

from ctypes import c_int32
from typing import Annotated

from simulator.engine.core.grid import (
    ACROSS,
    AROUND_BITS,
    BLOCK,
    CORNER,
    DIAGONAL,
    EDGE_OF_BIT,
    STEP,
    STRIDE,
    edge_to,
    spot_at,
)
from simulator.engine.core.state import KIND_SHIFT, PIECES, RANKS, Ranking, Table
from simulator.engine.core.tiles import FACE_BITS, FACE_BY_NUMBER, KIND_IN, NONE, NUMBER_OF
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    HALF,
    WIDTH,
    Lanes,
    bits_of,
    four_at,
    half_bits_of,
    highest,
    load,
    maximum,
    minimum,
    numbered,
    spread,
    store,
    total,
    where,
    with_four,
)
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import Lookup, Row, Struct, clear, struct

#: The offset from the spot to the cell that each bit of `_JOINING` stands for.
_CELL_OF_BIT = Lookup((*(ACROSS[edge] for edge in EDGE_OF_BIT), *CORNER))


def _joining(number: int, corner: int) -> int:
    kind_shift = 4 * (KIND_IN[4 * number + corner] - 1)
    alike = FACE_BY_NUMBER[number] >> kind_shift & 15
    group = 1 << corner if alike in (0b1001, 0b0110) else alike
    return (group << kind_shift) * 0x1001 | (group & -group) << 2 * FACE_BITS


#: Where a new piece can find its label, at `4 * the face's number + corner`. The low 24 bits are
#: those of a spot's word that would join the piece to an existing area. Above them is a bit for the
#: first corner of the piece's group within the face, which is used if it joins none.
_JOINING = Lookup(_joining(number, corner) for number in range(81) for corner in range(4))


@struct
class Queue(Struct):
    """The cells of a flood fill."""

    cells: Annotated[Row[int], c_int32 * PIECES]


@inline
def kind_at(table: Table, cell: int) -> int:
    """Return the kind that shows in a cell, or 0 if it is empty. `spot_at(x, y)` gives the cell."""
    return table.labels[cell] >> KIND_SHIFT


@inline
def block_at(table: Table, spot: int) -> Lanes:
    """Return the labels of the 16 cells in BLOCK, followed by zeros."""
    block = spread(0)
    for row in range(4):
        block = with_four(block, row, four_at(table.labels, spot + BLOCK[4 * row]))
    return block


@inline
def label_range(table: Table, kind: int) -> tuple[int, int]:
    """Return the first label of a kind, and its first unused label."""
    return kind << KIND_SHIFT, (kind << KIND_SHIFT) + table.now.labels_used[kind]


@inline
def add_pieces(table: Table, spot: int, face: int) -> int:
    """Put the newest tile in an empty spot. Return a bit for each kind in which areas merged."""
    now, at = table.now, 4 * NUMBER_OF[face]
    around, unjoined = table.words[spot] | ~AROUND_BITS, 0
    for corner in range(4):
        kind, cell = KIND_IN[at + corner], spot + CORNER[corner]
        area = table.labels[spot + _CELL_OF_BIT[lowest_bit(around & _JOINING[at + corner])]]
        # A mask that is -1 if the piece starts a new area. A branch here would be unpredictable.
        new = area - 1 >> 63
        area |= label_range(table, kind)[1] & new
        now.labels_used[kind] -= new
        table.cells[cell], table.labels[cell] = 4 * now.placed + corner, area
        pull = now.sign[KIND_IN[at + (corner ^ 1)]] + now.sign[KIND_IN[at + (corner ^ 2)]]
        for edge in range(corner, 8, 4):
            beside = table.labels[spot + ACROSS[edge]]
            table.pull[beside] += now.sign[kind]
            pull += now.sign[beside >> KIND_SHIFT]
            unjoined |= ((beside >> KIND_SHIFT == kind) & (beside != area)) << edge
        table.pull[area] += pull
        _grow(table, area, 1)
    # Merge the areas across the edges where two labels of one kind now meet.
    kinds = 0
    while unjoined:
        edge = lowest_bit(unjoined)
        unjoined &= unjoined - 1
        theirs, ours = table.labels[spot + ACROSS[edge]], table.labels[spot + CORNER[edge & 3]]
        if theirs != ours:
            _join(table, ours, theirs)
            kinds |= 1 << (ours >> KIND_SHIFT)
    return kinds


@inline
def _grow(table: Table, area: int, pieces: int) -> None:
    size, kind = table.size[area] + pieces, area >> KIND_SHIFT
    table.size[area], table.now.largest[kind] = size, max(size, table.now.largest[kind])


@inline
def _join(table: Table, one: int, other: int) -> None:
    """Merge two touching areas of one kind, under the label `one`."""
    _grow(table, one, table.size[other])
    table.pull[one] += table.pull[other]
    table.size[other] = 0
    # Scanning the whole table is faster than walking the area, as it mispredicts no branch.
    now = table.now
    for x in range(now.left, now.right + 1, WIDTH):
        for y in range(now.top, now.bottom + 1):
            labels = load(table.labels, spot_at(x, y))
            store(table.labels, spot_at(x, y), where(labels == other, one, labels))


@kernel
def remove_pieces(table: Table, spot: int) -> None:
    """Empty the four cells of a spot for a stack, and relabel what is left of their areas."""
    for edge in range(8):
        lifted = kind_at(table, spot + CORNER[edge % 4])
        table.pull[table.labels[spot + ACROSS[edge]]] -= table.now.sign[lifted]
    for corner in range(4):
        cell = spot + CORNER[corner]
        table.history.visible[(table.cells[cell] >> 2) - 1] -= 1
        table.size[table.labels[cell]] = 0
        table.labels[cell] = 0
    # Each area that lost a piece now has size 0. Flood its remains from the edges that reach them.
    queue, cut = Queue(), 0
    for edge in range(8):
        area = table.labels[spot + ACROSS[edge]]
        cut |= ((area != 0) & (table.size[area] == 0)) << edge
    while cut:
        outside = spot + ACROSS[lowest_bit(cut)]
        cut &= cut - 1
        if table.size[table.labels[outside]] == 0:
            kind, queue.cells[0] = kind_at(table, outside), outside
            area = label_range(table, kind)[1]
            table.now.labels_used[kind] += 1
            _, table.size[area], table.pull[area] = flood(table, queue, area, spot, NONE)
    for kind in range(1, 4):
        largest, (first, end) = spread(0), label_range(table, kind)
        for start in range(first, end, WIDTH):
            largest = maximum(largest, load(table.size, start))
        table.now.largest[kind] = highest(largest)


@inline
def flood(table: Table, queue: Queue, mark: int, spot: int, wanted: int) -> tuple[int, int, int]:
    """Flood-fill the area that holds `queue.cells[0]`, and give its cells the label `mark`.

    Returns the set of the spot's edges that lead to the area, its size and its pull. Its cells are
    left in the queue. Unless `wanted` is NONE, the fill stops once it has reached exactly those
    edges.
    """
    labels, sign, label = table.labels, table.now.sign, table.labels[queue.cells[0]]
    labels[queue.cells[0]] = mark
    edges, done, size, pull = 0, 0, 1, 0
    while (done < size) & ((wanted == NONE) | (edges != wanted)):
        cell = queue.cells[done]
        done += 1
        edges |= edge_to(spot, cell)
        # Reading all four before any write keeps the CPU from stalling on the writes.
        beside = labels[cell - 1], labels[cell + 1], labels[cell - STRIDE], labels[cell + STRIDE]
        for step in range(4):
            there = beside[step]
            pull += sign[there >> KIND_SHIFT]
            labels[cell + STEP[step]] = mark if there == label else there
            queue.cells[size] = cell + STEP[step]
            size += there == label
    return edges, size, pull


#: The set of the cells of BLOCK that are in the spot or touch it.
_TOUCHED = sum(1 << at for at, cell in enumerate(BLOCK) if cell not in DIAGONAL)
#: For each STEP, a mask of the cells of BLOCK from which that step stays outside the spot.
_OLD_EDGES = Lookup(
    (
        -(cell not in CORNER and cell + step not in CORNER)
        for step in STEP
        for cell in (*BLOCK, *[0] * HALF)
    ),
    "int16",
)


@inline
def count_all_pulls(table: Table) -> None:
    """Count the pull of every neutral area from scratch, once the colours have been picked."""
    first, end = label_range(table, table.now.colour[2])
    for area in range(first, end):
        _count_pull(table, area)


@kernel
def correct_pulls(table: Table, spot: int, recount: bool) -> None:
    """Correct the pulls around a new tile so that each touching piece counts only once.

    Set `recount` if the tile cut or merged neutral areas. They are then counted from scratch.
    """
    labels = block_at(table, spot)
    left = half_bits_of(labels >> KIND_SHIFT == table.now.colour[2]) & _TOUCHED
    while left:
        area = table.labels[spot + BLOCK[lowest_bit(left)]]
        left &= ~half_bits_of(labels == area)
        if recount:
            _count_pull(table, area)
            continue
        edges = old_edges = spread(0)
        for step in range(4):
            touches = block_at(table, spot + STEP[step]) == area
            edges -= touches
            old_edges -= touches & load(_OLD_EDGES, WIDTH * step)
        repeats = maximum(edges, 1) - maximum(old_edges, 1)
        table.pull[area] -= total(_signed(table, labels, repeats))


@inline
def _signed(table: Table, labels: Lanes, contacts: Lanes) -> Lanes:
    """Keep the contacts of side 0's pieces, negate those of side 1's, and zero the rest."""
    kinds, colour = labels >> KIND_SHIFT, table.now.colour
    return (contacts & (kinds == colour[0])) - (contacts & (kinds == colour[1]))


@kernel
def _count_pull(table: Table, area: int) -> None:
    now, pull = table.now, spread(0)
    max_contacts = 1 if table.rules.contacts_by_piece else 4
    for x in range(now.left, now.right + 1, WIDTH):
        # Lanes beyond the table's right edge may wrap into the next row, so they count nothing.
        limit = (numbered() <= now.right - x) & max_contacts
        for y in range(now.top, now.bottom + 1):
            contacts, start = spread(0), spot_at(x, y)
            for step in range(4):
                contacts -= load(table.labels, start + STEP[step]) == area
            pull += _signed(table, load(table.labels, start), minimum(contacts, limit))
    table.pull[area] = total(pull)


_MAX_AREAS = RANKS - WIDTH - 2


@inline
def add_area(ranking: Ranking, kind: int, size: int) -> None:
    """Insert a size into a kind's ranking."""
    row, count = RANKS * (kind - 1), min(ranking.count[kind], _MAX_AREAS)
    for at in range(row + count // WIDTH * WIDTH, row - 1, -WIDTH):
        larger = load(ranking.sizes, at)
        store(ranking.sizes, at + 1, maximum(load(ranking.sizes, at + 1), minimum(larger, size)))
    ranking.count[kind] = count + 1


@kernel
def rank_areas(table: Table) -> None:
    """Rebuild `table.ranking` from the areas on the table."""
    clear(table.ranking)
    for kind in range(1, 4):
        table.ranking.sizes[RANKS * (kind - 1)] = PIECES
        first, end = label_range(table, kind)
        for start in range(first, end, WIDTH):
            areas = bits_of(load(table.size, start) > 0)
            while areas:
                add_area(table.ranking, kind, table.size[start + lowest_bit(areas)])
                areas &= areas - 1
