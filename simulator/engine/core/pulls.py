"""Count neutral areas' pulls where `areas.py`, which adds up edges, would be wrong."""

from simulator.engine.core.areas import block_at, labels_of
from simulator.engine.core.grid import BLOCK, CORNER, DIAGONAL, STEP, spot_at
from simulator.engine.core.state import KIND_SHIFT, Table
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    HALF,
    WIDTH,
    Lanes,
    half_bits_of,
    load,
    maximum,
    minimum,
    numbered,
    spread,
    total,
)
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import Lookup

#: A bit for each cell of BLOCK that is in the spot or touches it.
_TOUCHED = sum(1 << at for at, cell in enumerate(BLOCK) if cell not in DIAGONAL)
#: For each step, a mask of the cells of BLOCK from which it neither enters nor leaves the spot.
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
    """Pulls mean nothing until the colours are picked."""
    first, end = labels_of(table, table.now.colour[2])
    for area in range(first, end):
        _count_pull(table, area)


@kernel
def mend_pulls(table: Table, spot: int, afresh: bool) -> None:
    """Where contacts are pieces, correct the pulls around a new tile.

    They must be counted `afresh` if it has cut or joined neutral areas.
    """
    labels = block_at(table, spot)
    left = half_bits_of(labels >> KIND_SHIFT == table.now.colour[2]) & _TOUCHED
    while left:
        area = table.labels[spot + BLOCK[lowest_bit(left)]]
        left &= ~half_bits_of(labels == area)
        if afresh:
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
    kinds, colour = labels >> KIND_SHIFT, table.now.colour
    return (contacts & (kinds == colour[0])) - (contacts & (kinds == colour[1]))


@kernel
def _count_pull(table: Table, area: int) -> None:
    now, pull = table.now, spread(0)
    most = 1 if table.rules.contacts_by_piece else 4
    for x in range(now.left, now.right + 1, WIDTH):
        # Far enough to the right, the next row begins.
        most_here = (numbered() <= now.right - x) & most
        for y in range(now.top, now.bottom + 1):
            contacts, start = spread(0), spot_at(x, y)
            for step in range(4):
                contacts -= load(table.labels, start + STEP[step]) == area
            pull += _signed(table, load(table.labels, start), minimum(contacts, most_here))
    table.pull[area] = total(pull)
