"""Find the parts into which a stack would cut the areas under it.

The floods mark the table's own labels, as that is quickest, and put them all back.
"""

from simulator.engine.core.areas import Queue, flood, labels_of
from simulator.engine.core.grid import ACROSS, CORNER
from simulator.engine.core.state import KIND_SHIFT, Table
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, highest, load, maximum, numbered, spread
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import clear, scratch
from simulator.engine.preview.sites import EDGES, UNDER, Around, Neighbour, Site, arcs_of, connect

#: A label's number that no area has.
_SEEN = (1 << KIND_SHIFT) - 1


@kernel
def find_cuts(site: Site, table: Table, spot: int, every_cut: bool) -> None:
    """Finish what `look_around` began. Cuts that no score depends on are found only if asked."""
    # A bit for each neighbour with work to do: one loop over these has fewer branches to miss.
    doubtful = lost_largest = 0
    for side in range(3):
        around = site.around[side]
        cut, lost, joined = 0, False, 4
        for index in range(around.found):
            near = around.neighbours[index]
            covered = near.cells & UNDER != 0
            cut |= (covered & (arcs_of(near.cells & EDGES, around.cells) > 1)) << index
            lost |= covered & (near.was_size == around.largest)
            joined += near.size
        neutral = (side == 2) & table.rules.neutral_scoring
        matters = every_cut | neutral | lost | (joined > around.largest)
        doubtful |= cut * matters << 16 * side
        lost_largest |= (lost & (every_cut | (not neutral))) << side
    if doubtful:
        under = scratch()
        for corner in range(4):
            under[corner] = table.labels[spot + CORNER[corner]]
            table.labels[spot + CORNER[corner]] = 0
        while doubtful:
            side, index = lowest_bit(doubtful) >> 4, lowest_bit(doubtful) & 15
            doubtful &= doubtful - 1
            around = site.around[side]
            _split(site.queue, table, spot, around, around.neighbours[index])
        for corner in range(4):
            table.labels[spot + CORNER[corner]] = under[corner]
    while lost_largest:
        side = lowest_bit(lost_largest)
        lost_largest &= lost_largest - 1
        site.around[side].largest = _largest_left(site.around[side], table, table.now.colour[side])


@inline
def _split(queue: Queue, table: Table, spot: int, around: Around, rest: Neighbour) -> None:
    """Flood the parts of a covered area. The last one needs no flood: it is what remains."""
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
        bridged |= connect(around.neighbours[index], around.neighbours[index].cells)
    around.bridged = bridged


@inline
def _largest_left(around: Around, table: Table, kind: int) -> int:
    largest, (first, end) = spread(0), labels_of(table, kind)
    for start in range(first, end, WIDTH):
        sizes = load(table.size, start)
        for index in range(around.found):
            near = around.neighbours[index]
            sizes &= numbered() != near.label - start
            largest = maximum(largest, near.size)
        largest = maximum(largest, sizes)
    return highest(largest)
