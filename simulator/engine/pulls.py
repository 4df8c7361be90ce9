"""Count neutral areas' pulls afresh, where adding to them will not do."""

from simulator.engine.areas import labels_of
from simulator.engine.grid import ACROSS, CORNER, STEP, spot_at
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, load, minimum, numbered, spread, total
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import Lookup
from simulator.engine.state import KIND_SHIFT, Table

_CELLS = Lookup((*CORNER, *ACROSS))


@inline
def count_all_pulls(table: Table) -> None:
    """Until the colours are picked, every pull is 0."""
    first, end = labels_of(table, table.now.colour[2])
    for area in range(first, end):
        _count_pull(table, area)


@kernel
def count_pulls_near(table: Table, spot: int) -> None:
    """Where contacts are pieces, the pulls of two areas do not add up to that of both together."""
    cells = 0
    for i in range(12):
        cells |= (table.labels[spot + _CELLS[i]] >> KIND_SHIFT == table.now.colour[2]) << i
    while cells:
        area = table.labels[spot + _CELLS[lowest_bit(cells)]]
        _count_pull(table, area)
        for i in range(12):
            cells &= ~((table.labels[spot + _CELLS[i]] == area) << i)


@kernel
def _count_pull(table: Table, area: int) -> None:
    now, pull = table.now, spread(0)
    most = 1 if table.rules.contacts_by_piece else 4
    for x in range(now.left, now.right + 1, WIDTH):
        # Far enough to the right, the next row begins.
        most_here = (numbered() <= now.right - x) & most
        for y in range(now.top, now.bottom + 1):
            contacts, kinds = spread(0), load(table.labels, spot_at(x, y)) >> KIND_SHIFT
            for step in range(4):
                contacts -= load(table.labels, spot_at(x, y) + STEP[step]) == area
            contacts = minimum(contacts, most_here)
            pull += (contacts & (kinds == now.colour[0])) - (contacts & (kinds == now.colour[1]))
    table.pull[area] = total(pull)
