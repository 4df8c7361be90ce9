"""Find the parts into which a stack would cut the areas under it."""

from simulator.engine.areas import kind_at, piece_at, pieces_end
from simulator.engine.grid import ACROSS, CORNER, STEP, STRIDE
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, highest, load, maximum, numbered, spread
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.native.structs import Lookup, clear
from simulator.engine.sites import Around, Neighbour, Site, connect, count_in
from simulator.engine.state import Table
from simulator.engine.table import face_at
from simulator.engine.tiles import corners_showing

#: The cells that touch a spot only at a corner.
_DIAGONAL = Lookup((-STRIDE - 1, -STRIDE + 2, 2 * STRIDE - 1, 2 * STRIDE + 2))


def _arcs(diagonals: int) -> list[int]:
    """For each set of edges, how many runs they form in the ring of cells around a spot."""
    links = [0b0101, 0b1010, 0b0011_0000, 0b1100_0000]  # the two edges of each side
    links += [0x11 << corner for corner in range(4) if diagonals >> corner & 1]
    return [edges.bit_count() - sum(edges & link == link for link in links) for edges in range(256)]


_ARCS = Lookup((arcs for diagonals in range(16) for arcs in _arcs(diagonals)), "int8")
#: 256 / arcs, rounded down.
_SHARE = Lookup((256 // max(arcs, 1) for arcs in range(9)), "int16")


@inline
def _ring(table: Table, spot: int, kind: int) -> int:
    """With a neighbour's edges, an index into `_ARCS`: it falls into no more parts than that."""
    corners = 0
    for corner in range(4):
        corners |= int(kind_at(table, spot + _DIAGONAL[corner]) == kind) << corner
    return corners << 8


@inline
def most_gained(table: Table, site: Site, spot: int, side: int) -> int:
    """A bound, from `look_under` alone, on how much any stack here adds to a side's lead."""
    now = table.now
    own, rival_loss, swing = site.around[now.colour[side]], 0, 0
    for step in range(1, table.rules.sides):
        kind = now.colour[side + step - table.rules.sides * (side + step >= table.rules.sides)]
        around, ring = site.around[kind], _ring(table, spot, kind)
        for index in range(count_in(around)):
            near = around.neighbours[index]
            largest_part = near.size * _SHARE[_ARCS[ring | near.edges] if near.under else 1] >> 8
            loss = (near.was_size - largest_part) * (near.was_size == around.largest)
            rival_loss = max(rival_loss, loss)
    if not table.rules.neutral_scoring:
        return max(_all_joined(own) + 4 - own.largest, 0) + rival_loss
    neutral = site.around[now.colour[2]]
    for index in range(count_in(neutral)):
        near = neutral.neighbours[index]
        held = max(min(near.was_pull, 1), -1) * (1 - 2 * side)
        swing += near.size - near.was_size * held
    # Each of the four new pieces adds to the side's own area or to a neutral one, not to both.
    return max(_all_joined(own) - own.largest, 0) + 4 + rival_loss + swing


@inline
def _all_joined(around: Around) -> int:
    pieces = 0
    for index in range(count_in(around)):
        pieces += around.neighbours[index].size
    return pieces


@kernel
def find_cuts(site: Site, table: Table, spot: int, every_cut: bool) -> None:
    """Finish what `look_under` began. Cuts that no score can depend on are found only if asked."""
    # A bit for each neighbour with work to do: one loop over these has fewer branches to miss.
    doubtful = lost_largest = 0
    for side in range(3):
        around = site.around[table.now.colour[side]]
        ring, cut, lost = _ring(table, spot, table.now.colour[side]), 0, False
        for index in range(count_in(around)):
            near = around.neighbours[index]
            cut |= ((near.under != 0) & (_ARCS[ring | near.edges] > 1)) << index
            lost |= (near.under != 0) & (near.was_size == around.largest)
        neutral = (side == 2) & table.rules.neutral_scoring
        matters = every_cut | neutral | lost | (_all_joined(around) + 4 > around.largest)
        doubtful |= cut * matters << 16 * side
        lost_largest |= (lost & (every_cut | (not neutral))) << side
    if doubtful:
        for corner in range(4):
            site.seen[piece_at(table, spot + CORNER[corner])] = site.stamp
        for edge in range(8):
            site.edges_of[piece_at(table, spot + ACROSS[edge])] = 1 << edge
        while doubtful:
            side, index = lowest_bit(doubtful) >> 4, lowest_bit(doubtful) & 15
            doubtful &= doubtful - 1
            kind = table.now.colour[side]
            _split(site, table, spot, kind, site.around[kind].neighbours[index])
        for edge in range(8):
            site.edges_of[piece_at(table, spot + ACROSS[edge])] = 0
    while lost_largest:
        kind = table.now.colour[lowest_bit(lost_largest)]
        lost_largest &= lost_largest - 1
        site.around[kind].largest = _largest_left(site.around[kind], table, kind)


@inline
def _split(site: Site, table: Table, spot: int, kind: int, rest: Neighbour) -> None:
    """Flood the parts of a covered area. The last one needs no flood: it is what remains."""
    around, under = site.around[kind], face_at(table, spot)
    ring, left = _ring(table, spot, kind), rest.edges
    while _ARCS[ring | left] > 1:
        edges, size, pull = _flood(site, table, spot, kind, left)
        if edges == left:
            break
        pull -= count_bits(edges & corners_showing(under, table.now.colour[0]) * 0x11)
        pull += count_bits(edges & corners_showing(under, table.now.colour[1]) * 0x11)
        part = around.neighbours[around.found]
        around.found += 1
        clear(part)
        part.edges, part.size, part.pull = edges, size, pull
        left ^= edges
        rest.size -= size
        rest.pull -= pull
    rest.edges, around.bridged = left, 0
    for index in range(around.found):
        connect(around, around.neighbours[index], around.neighbours[index].edges)


@inline
def _flood(site: Site, table: Table, spot: int, kind: int, wanted: int) -> tuple[int, int, int]:
    """The edges, size and pull of the part at the first edge wanted. It stops if it finds all."""
    queue, stamp = site.queue.cells, site.stamp
    queue[0] = spot + ACROSS[lowest_bit(wanted)]
    site.seen[piece_at(table, queue[0])] = stamp
    edges, done, size, pull = wanted & -wanted, 0, 1, 0
    while (done < size) & (edges != wanted):
        cell = queue[done]
        done += 1
        fresh = 0
        for step in range(4):
            kind_there, piece = (
                kind_at(table, cell + STEP[step]),
                piece_at(table, cell + STEP[step]),
            )
            pull += table.now.sign[kind_there]
            edges |= site.edges_of[piece] & -int(kind_there == kind)
            fresh |= ((kind_there == kind) & (site.seen[piece] != stamp)) << step
        # All the reads come before the writes, so that none waits to see if it is overwritten.
        for step in range(4):
            queue[size] = cell + STEP[step]
            site.seen[piece_at(table, cell + STEP[step]) & -(fresh >> step & 1)] = stamp
            size += fresh >> step & 1
    return edges, size, pull


@inline
def _largest_left(around: Around, table: Table, kind: int) -> int:
    largest = spread(0)
    for start in range(0, pieces_end(table), WIDTH):
        sizes = load(table.size, start) & (load(table.kind, start) == kind)
        for index in range(around.found):
            sizes &= numbered() != around.neighbours[index].label - start
        largest = maximum(largest, sizes)
    for index in range(around.found):
        largest = maximum(largest, around.neighbours[index].size)
    return highest(largest)
