"""The extra part of a survey for `neutral_contacts = "pieces"`.

Under that rule, a piece counts once towards a neutral area's pull, however many edges they share.
So when a tile joins several neutral areas, their pulls cannot simply be added. The survey finds
what would be counted twice:

- An area's *border* is the pieces that touch it.
- A *rim* is a set of the eight pieces across the spot's edges, which the new tile will touch. A
  neutral area's rim is those that already touch the area. A colour's rim is those of that colour.
- An *overlap* is the pull of the pieces that border two groups of areas: the areas at the corners
  in `one`, and the area at the corners in `other`. It is subtracted if a tile joins both.

`find_borders` does this for a site, and `find_shore_borders` for a shore.
"""

from simulator.engine.core.areas import kind_at
from simulator.engine.core.grid import (
    ACROSS,
    BEYOND,
    CORNER,
    DIAGONAL,
    PARTNER,
    STEP,
    edge_to,
    spot_at,
)
from simulator.engine.core.state import KIND_SHIFT, Table
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    WIDTH,
    Lanes,
    bits_of,
    load,
    maximum,
    minimum,
    numbered,
    spread,
    where,
)
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.native.structs import clear
from simulator.engine.preview.shores import RIM_BIT, Shore
from simulator.engine.preview.sites import CONTACTS, Neighbour, Site

#: A flag in `site.touching`: the piece touches a part that was cut from the largest neighbour.
_WAS_JOINED = 16


@kernel
def find_borders(site: Site, table: Table, spot: int) -> None:
    """Add the rims and overlaps to a site, and count its neutral pulls by pieces."""
    for side in range(2):
        site.around[side].rim = _rim_of(site.around[side].cells)
    neutral, site.overlapping = site.around[2], 0
    if neutral.found == 0:
        return
    # The largest neighbour needs no flood, as its pull follows from its old pull and the others'.
    largest_index = 0
    for index in range(1, neutral.found):
        near = neutral.neighbours[index]
        if (near.old_size > 0) & (near.size > neutral.neighbours[largest_index].size):
            largest_index = index
    largest, first_stamp, listed = neutral.neighbours[largest_index], site.stamp + 1, 0
    corners = largest.corners
    for index in range(neutral.found):
        near = neutral.neighbours[index]
        if (index != largest_index) & (near.corners != 0):
            was_joined = near.label == largest.label
            listed = _walk_border(site, table, spot, near, listed, was_joined)
            corners |= near.corners * was_joined
    _count_uncut(site, table, spot, largest, corners)
    for i in range(listed):
        _share_piece(site, table, spot, largest, site.border[i], first_stamp)


@inline
def _walk_border(
    site: Site, table: Table, spot: int, near: Neighbour, listed: int, was_joined: bool
) -> int:
    """Count a neighbour's pull, and note its overlaps with the neighbours before it.

    `listed` is the length of `site.border` so far. Returns the new length.
    """
    end, pull = _list_border(site, table, spot, near, listed), 0
    for i in range(listed, end):
        piece, sign = table.cells[site.border[i]], table.now.sign[kind_at(table, site.border[i])]
        _note_overlap(site, site.touching[piece] & 15, near.corners, sign)
        site.touching[piece] |= near.corners | _WAS_JOINED * was_joined
        pull += sign
    near.pull, near.contacts = pull, CONTACTS[near.corners]
    return end


@inline
def _note_overlap(site: Site, one: int, other: int, pull: int) -> None:
    overlap = site.overlaps[site.overlapping]
    overlap.one, overlap.other, overlap.pull = one, other, pull
    site.overlapping += (one != 0) & (other != 0)


@inline
def _count_uncut(site: Site, table: Table, spot: int, near: Neighbour, corners: int) -> None:
    """Set a neighbour's pull and rim as if the stack did not cut it.

    It then loses contact only with pieces in the spot and across the spot's edges.
    """
    rim = lost = 0
    for edge in range(8):
        touches = table.labels[spot + BEYOND[edge]] == near.label
        touches |= table.labels[spot + ACROSS[PARTNER[edge]]] == near.label
        touches |= table.labels[spot + DIAGONAL[edge % 4]] == near.label
        rim |= RIM_BIT[edge] * touches
    under = near.cells >> 8
    touched = corners | (under & 0b1001 != 0) * 0b0110 | (under & 0b0110 != 0) * 0b1001
    for side in range(2):
        around = site.around[side]
        pieces = count_bits(touched & around.cells >> 8)
        pieces += count_bits(3 * CONTACTS[under] & around.rim & ~rim)
        lost += pieces * (1 - 2 * side)
    near.pull, near.rim, near.contacts = near.old_pull - lost, rim, CONTACTS[near.corners]


@inline
def _share_piece(
    site: Site, table: Table, spot: int, largest: Neighbour, cell: int, first_stamp: int
) -> None:
    """Account for one piece that borders the smaller neighbours.

    If it touches the largest too, that is an overlap. If it touches only a part that was cut from
    the largest, the largest loses it.
    """
    touching = site.touching[table.cells[cell]]
    sign, touches = table.now.sign[kind_at(table, cell)], 0
    site.touching[table.cells[cell]] = 0
    for step in range(4):
        unflooded = site.seen[table.cells[cell + STEP[step]]] < first_stamp
        touches |= unflooded & (table.labels[cell + STEP[step]] == largest.label)
    _note_overlap(site, touching & 15, largest.corners * touches, sign)
    cut_off = (touching >= _WAS_JOINED) & (touches == 0)
    largest.pull -= sign * cut_off
    largest.rim &= ~_rim_of(edge_to(spot, cell) * cut_off)


@inline
def _rim_of(edges: int) -> int:
    """Convert a set of edges to a rim: see RIM_BIT."""
    return CONTACTS[edges & 0x0F] | CONTACTS[edges & 0xF0] << 1


@inline
def _list_border(site: Site, table: Table, spot: int, near: Neighbour, listed: int) -> int:
    """Flood a neutral area, set its rim, and append its border to `site.border`.

    `listed` is the length of `site.border` so far. Returns the new length.
    """
    # `areas.flood` would not do, because the same pass must list each bordering piece once.
    queue, seen, label = site.queue.cells, site.seen, near.label
    stamp = site.stamp = site.stamp + 1
    for corner in range(4):
        seen[table.cells[spot + CORNER[corner]]] = stamp
    queue[0] = spot + ACROSS[lowest_bit(near.cells)]
    seen[0] = seen[table.cells[queue[0]]] = stamp
    done, size = 0, 1
    while done < size:
        cell, fresh, alike = queue[done], 0, 0
        done += 1
        for step in range(4):
            fresh |= (seen[table.cells[cell + STEP[step]]] != stamp) << step
            alike |= (table.labels[cell + STEP[step]] == label) << step
        for step in range(4):
            seen[table.cells[cell + STEP[step]]] = stamp
            queue[size] = site.border[listed] = cell + STEP[step]
            size += (fresh & alike) >> step & 1
            listed += (fresh & ~alike) >> step & 1
    near.rim = 0
    for edge in range(8):
        near.rim |= RIM_BIT[edge] * (seen[table.cells[spot + ACROSS[edge]]] == stamp)
    return listed


@kernel
def find_shore_borders(shore: Shore, table: Table, start: int) -> None:
    """Add the rims and overlaps of the neutral areas to a shore."""
    neutral = shore.around[2]
    spots = bits_of(neutral.neighbours[0].label > 0)
    while spots:
        at = lowest_bit(spots)
        spots &= spots - 1
        spot = table.lays[start + at]
        for edge in range(8):
            shore.beyond[WIDTH * edge + at] = table.labels[spot + BEYOND[edge]]
        for corner in range(4):
            shore.diagonal[WIDTH * corner + at] = table.labels[spot + DIAGONAL[corner]]
    for index in range(neutral.found):
        near, rim = neutral.neighbours[index], spread(0)
        for edge in range(8):
            touches = load(shore.beyond, WIDTH * edge) == near.label
            touches |= load(shore.labels, WIDTH * PARTNER[edge]) == near.label
            touches |= load(shore.diagonal, WIDTH * (edge % 4)) == near.label
            rim |= touches & RIM_BIT[edge]
        near.rim, near.contacts = rim, (near.contacts | near.contacts >> 1) & 0x1111
    shore.overlapping = 0
    if neutral.found > 1:
        _find_overlaps(shore, table)


@inline
def _find_overlaps(shore: Shore, table: Table) -> None:
    now = table.now
    for x in range(now.left, now.right + 1, WIDTH):
        for y in range(now.top, now.bottom + 1):
            cells = bits_of(_between_areas(table, spot_at(x, y)) & (numbered() <= now.right - x))
            while cells:
                _note_piece(shore, table, spot_at(x, y) + lowest_bit(cells))
                cells &= cells - 1


@inline
def _between_areas(table: Table, start: int) -> Lanes:
    """Return a mask of the 32 cells from `start` whose pieces touch two or more neutral areas."""
    first, many = table.now.colour[2] << KIND_SHIFT, 1 << KIND_SHIFT
    low, high = spread(many), spread(0)
    for step in range(4):
        number = load(table.labels, start + STEP[step]) ^ first  # below `many` if it is neutral
        low, high = minimum(low, number), maximum(high, number & (number < many))
    return (low < high) & (load(table.labels, start) != 0)


@inline
def _note_piece(shore: Shore, table: Table, cell: int) -> None:
    """Add a piece to the overlaps of each spot that has several neighbours touching it."""
    neutral, touching = shore.around[2], spread(0)
    # Go backwards: most pieces touch no spot's later neighbours, and then the first can be skipped.
    for index in range(neutral.found - 1, -1, -1):
        if index == 0 and not bits_of(touching != 0):
            return
        near, touches = neutral.neighbours[index], spread(0)
        for step in range(4):
            touches |= near.label == table.labels[cell + STEP[step]]
        again, slot = touches & (touching != 0), 0
        while bits_of(again):
            overlap = shore.overlaps[slot]
            if slot == shore.overlapping:
                clear(overlap)
                shore.overlapping += 1
            alike = (overlap.one == touching) & (overlap.other == near.corners)
            here = again & (alike | (overlap.other == 0))
            overlap.one = where(here, touching, overlap.one)
            overlap.other = where(here, near.corners, overlap.other)
            overlap.pull += here & table.now.sign[kind_at(table, cell)]
            again, slot = again & ~here, slot + 1
        touching |= touches & near.corners
