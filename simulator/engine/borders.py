"""The part of a survey that only `neutral_contacts = "pieces"` needs.

When a tile joins neutral areas, a piece that touches several of them still counts once.

- The tile itself may touch the eight pieces across its edges. A neutral area's `rim` says which of
  those it touches already, and a colour's which are of that colour.
- An *overlap* is the pull of pieces that would count twice if a tile joined both the areas that
  touch `one` set of its corners, and the area that touches the `other`.
"""

from simulator.engine.areas import kind_at
from simulator.engine.grid import ACROSS, BEYOND, CORNER, DIAGONAL, PARTNER, STEP, spot_at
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
from simulator.engine.shores import RIM_BIT, Shore
from simulator.engine.sites import CONTACTS, Neighbour, Site
from simulator.engine.state import KIND_SHIFT, Table


@kernel
def find_borders(site: Site, table: Table, spot: int) -> None:
    for side in range(2):
        cells = site.around[side].cells
        site.around[side].rim = CONTACTS[cells & 0x0F] | CONTACTS[cells & 0xF0] << 1
    site.overlapping = 0
    if site.around[2].found == 1:
        _mend_only_area(site, table, spot)
    elif site.around[2].found:
        _walk_borders(site, table, spot)


@inline
def _mend_only_area(site: Site, table: Table, spot: int) -> None:
    """A lone neutral neighbour needs no flood: it loses only pieces in and beside the spot."""
    near, rim, lost = site.around[2].neighbours[0], 0, 0
    for edge in range(8):
        touches = table.labels[spot + BEYOND[edge]] == near.label
        touches |= table.labels[spot + ACROSS[PARTNER[edge]]] == near.label
        touches |= table.labels[spot + DIAGONAL[edge % 4]] == near.label
        rim |= RIM_BIT[edge] * touches
    under = near.cells >> 8
    touched = near.corners | (under & 0b1001 != 0) * 0b0110 | (under & 0b0110 != 0) * 0b1001
    for side in range(2):
        around = site.around[side]
        pieces = count_bits(touched & around.cells >> 8)
        pieces += count_bits(3 * CONTACTS[under] & around.rim & ~rim)
        lost += pieces * (1 - 2 * side)
    near.pull, near.rim, near.contacts = near.was_pull - lost, rim, CONTACTS[near.corners]


@inline
def _walk_borders(site: Site, table: Table, spot: int) -> None:
    neutral, reach, listed = site.around[2], site.reach, 0
    for index in range(neutral.found):
        near, pull = neutral.neighbours[index], 0
        end = _list_border(site, table, spot, near, listed) if near.corners else listed
        for i in range(listed, end):
            piece, overlap = table.cells[site.border[i]], site.overlaps[site.overlapping]
            overlap.one, overlap.other = reach[piece], near.corners
            overlap.pull = table.now.sign[kind_at(table, site.border[i])]
            site.overlapping += reach[piece] != 0
            reach[piece] |= near.corners
            pull += overlap.pull
        near.pull, near.contacts, listed = pull, CONTACTS[near.corners], end
    for i in range(listed):
        reach[table.cells[site.border[i]]] = 0


@inline
def _list_border(site: Site, table: Table, spot: int, near: Neighbour, listed: int) -> int:
    """Flood a neutral area, add the pieces beside it to `site.border`, and find its rim."""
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
    """A mask of the pieces, from this cell on, that touch two neutral areas or more."""
    first, many = table.now.colour[2] << KIND_SHIFT, 1 << KIND_SHIFT
    low, high = spread(many), spread(0)
    for step in range(4):
        number = load(table.labels, start + STEP[step]) ^ first  # below `many` if it is neutral
        low, high = minimum(low, number), maximum(high, number & (number < many))
    return (low < high) & (load(table.labels, start) != 0)


@inline
def _note_piece(shore: Shore, table: Table, cell: int) -> None:
    neutral, reach = shore.around[2], spread(0)
    # Few spots have a second area, so begin with the last: most pieces touch none of those.
    for index in range(neutral.found - 1, -1, -1):
        if index == 0 and not bits_of(reach != 0):
            return
        near, touches = neutral.neighbours[index], spread(0)
        for step in range(4):
            touches |= near.label == table.labels[cell + STEP[step]]
        again, slot = touches & (reach != 0), 0
        while bits_of(again):
            overlap = shore.overlaps[slot]
            if slot == shore.overlapping:
                clear(overlap)
                shore.overlapping += 1
            alike = (overlap.one == reach) & (overlap.other == near.corners)
            here = again & (alike | (overlap.other == 0))
            overlap.one = where(here, reach, overlap.one)
            overlap.other = where(here, near.corners, overlap.other)
            overlap.pull += here & table.now.sign[kind_at(table, cell)]
            again, slot = again & ~here, slot + 1
        reach |= touches & near.corners
