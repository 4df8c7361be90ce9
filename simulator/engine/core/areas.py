"""Keep every area's size and pull up to date as pieces come and go."""

from ctypes import c_int32
from typing import Annotated

from simulator.engine.core.grid import (
    ACROSS,
    AROUND_BITS,
    BLOCK,
    CORNER,
    EDGE_OF_BIT,
    STEP,
    STRIDE,
    edge_to,
    spot_at,
)
from simulator.engine.core.state import KIND_SHIFT, PIECES, Table
from simulator.engine.core.tiles import FACE_BITS, FACE_BY_NUMBER, KIND_IN, NONE, NUMBER_OF
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    WIDTH,
    Lanes,
    four_at,
    highest,
    load,
    maximum,
    spread,
    store,
    where,
    with_four,
)
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import Lookup, Row, Struct, struct

#: The cell that each bit of `_JOINING` stands for.
_CELL_OF_BIT = Lookup((*(ACROSS[edge] for edge in EDGE_OF_BIT), *CORNER))


def _joining(number: int, corner: int) -> int:
    kind_shift = 4 * (KIND_IN[4 * number + corner] - 1)
    alike = FACE_BY_NUMBER[number] >> kind_shift & 15
    group = 1 << corner if alike in (0b1001, 0b0110) else alike
    return (group << kind_shift) * 0x1001 | (group & -group) << 2 * FACE_BITS


#: At `4 * the face's number + corner`: the bits of a spot's word by which that piece would join an
#: area, and above them a bit for the first corner that the face itself joins it to.
_JOINING = Lookup(_joining(number, corner) for number in range(81) for corner in range(4))


@struct
class Queue(Struct):
    cells: Annotated[Row[int], c_int32 * PIECES]


@inline
def kind_at(table: Table, cell: int) -> int:
    """The kind that shows in a cell, named as `spot_at` names a spot: 0 if it is empty."""
    return table.labels[cell] >> KIND_SHIFT


@inline
def block_at(table: Table, spot: int) -> Lanes:
    """The labels of the cells in BLOCK, then zeros."""
    block = spread(0)
    for row in range(4):
        block = with_four(block, row, four_at(table.labels, spot + BLOCK[4 * row]))
    return block


@inline
def labels_of(table: Table, kind: int) -> tuple[int, int]:
    """The range of the labels that a kind has used."""
    return kind << KIND_SHIFT, (kind << KIND_SHIFT) + table.now.labelled[kind]


@inline
def add_pieces(table: Table, spot: int, face: int) -> int:
    """Put the newest tile in an empty spot. Return a bit for each kind whose areas it joined."""
    now, at = table.now, 4 * NUMBER_OF[face]
    around, unjoined = table.words[spot] | ~AROUND_BITS, 0
    for corner in range(4):
        kind, cell = KIND_IN[at + corner], spot + CORNER[corner]
        area = table.labels[spot + _CELL_OF_BIT[lowest_bit(around & _JOINING[at + corner])]]
        # Whether the area is new cannot be foreseen, so it is a mask, -1 for label 0, not a branch.
        new = area - 1 >> 63
        area |= labels_of(table, kind)[1] & new
        now.labelled[kind] -= new
        table.cells[cell], table.labels[cell] = 4 * now.placed + corner, area
        pull = now.sign[KIND_IN[at + (corner ^ 1)]] + now.sign[KIND_IN[at + (corner ^ 2)]]
        for edge in range(corner, 8, 4):
            beside = table.labels[spot + ACROSS[edge]]
            table.pull[beside] += now.sign[kind]
            pull += now.sign[beside >> KIND_SHIFT]
            unjoined |= ((beside >> KIND_SHIFT == kind) & (beside != area)) << edge
        table.pull[area] += pull
        _grow(table, area, 1)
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
    """Merge two touching areas of one kind. The first label survives."""
    _grow(table, one, table.size[other])
    table.pull[one] += table.pull[other]
    table.size[other] = 0
    # A pass over the whole table beats walking the area: it has no branch to mispredict.
    now = table.now
    for x in range(now.left, now.right + 1, WIDTH):
        for y in range(now.top, now.bottom + 1):
            labels = load(table.labels, spot_at(x, y))
            store(table.labels, spot_at(x, y), where(labels == other, one, labels))


@kernel
def lift_pieces(table: Table, spot: int) -> None:
    """Empty the four cells of a spot, and count again the areas that this may have cut."""
    for edge in range(8):
        lifted = kind_at(table, spot + CORNER[edge % 4])
        table.pull[table.labels[spot + ACROSS[edge]]] -= table.now.sign[lifted]
    for corner in range(4):
        cell = spot + CORNER[corner]
        table.history.visible[(table.cells[cell] >> 2) - 1] -= 1
        table.size[table.labels[cell]] = 0
        table.labels[cell] = 0
    queue, cut = Queue(), 0
    for edge in range(8):
        area = table.labels[spot + ACROSS[edge]]
        cut |= ((area != 0) & (table.size[area] == 0)) << edge
    while cut:
        outside = spot + ACROSS[lowest_bit(cut)]
        cut &= cut - 1
        if table.size[table.labels[outside]] == 0:
            kind, queue.cells[0] = kind_at(table, outside), outside
            area = labels_of(table, kind)[1]
            table.now.labelled[kind] += 1
            _, table.size[area], table.pull[area] = flood(table, queue, area, spot, NONE)
    for kind in range(1, 4):
        largest, (first, end) = spread(0), labels_of(table, kind)
        for start in range(first, end, WIDTH):
            largest = maximum(largest, load(table.size, start))
        table.now.largest[kind] = highest(largest)


@inline
def flood(table: Table, queue: Queue, mark: int, spot: int, wanted: int) -> tuple[int, int, int]:
    """Relabel with `mark` the area of the queue's first cell, and leave its cells in the queue.

    Returns which of the spot's edges it lies across, its size and its pull. It stops early once it
    has found just the edges `wanted`.
    """
    labels, sign, label = table.labels, table.now.sign, table.labels[queue.cells[0]]
    labels[queue.cells[0]] = mark
    edges, done, size, pull = 0, 0, 1, 0
    while (done < size) & ((wanted == NONE) | (edges != wanted)):
        cell = queue.cells[done]
        done += 1
        edges |= edge_to(spot, cell)
        # All the reads come before the writes, so that none waits to see if it is overwritten.
        beside = labels[cell - 1], labels[cell + 1], labels[cell - STRIDE], labels[cell + STRIDE]
        for step in range(4):
            there = beside[step]
            pull += sign[there >> KIND_SHIFT]
            labels[cell + STEP[step]] = mark if there == label else there
            queue.cells[size] = cell + STEP[step]
            size += there == label
    return edges, size, pull
