"""The part of a survey that only `neutral_contacts = "pieces"` needs.

When a tile joins neutral areas, a piece that touches several of them still counts once.

- The tile itself may touch the eight pieces across its edges. A neutral area's `rim` says which of
  those it touches already, and a colour's which are of that colour.
- An *overlap* is the pull of pieces that would count twice if a tile joined both the areas that
  touch `one` set of its corners, and the area that touches the `other`.
"""

from simulator.engine.core.areas import kind_at
from simulator.engine.core.grid import ACROSS, BEYOND, CORNER, DIAGONAL, PARTNER, STEP, edge_to
from simulator.engine.core.state import Table
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.preview.shores import RIM_BIT
from simulator.engine.preview.sites import CONTACTS, Neighbour, Site

#: In `site.reach`, above the corners: a part that is cut from the largest neighbour touches it.
_WAS_JOINED = 16


@kernel
def find_borders(site: Site, table: Table, spot: int) -> None:
    for side in range(2):
        site.around[side].rim = _rim_of(site.around[side].cells)
    neutral, site.overlapping = site.around[2], 0
    if neutral.found == 0:
        return
    # The largest neighbour is spared a flood: its pull follows from the others'.
    spared = 0
    for index in range(1, neutral.found):
        near = neutral.neighbours[index]
        if (near.was_size > 0) & (near.size > neutral.neighbours[spared].size):
            spared = index
    largest, first_stamp, listed = neutral.neighbours[spared], site.stamp + 1, 0
    corners = largest.corners
    for index in range(neutral.found):
        near = neutral.neighbours[index]
        if (index != spared) & (near.corners != 0):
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
    """Count the pieces beside a neighbour, and note those that others before it touch too."""
    end, pull = _list_border(site, table, spot, near, listed), 0
    for i in range(listed, end):
        piece, sign = table.cells[site.border[i]], table.now.sign[kind_at(table, site.border[i])]
        _note_overlap(site, site.reach[piece] & 15, near.corners, sign)
        site.reach[piece] |= near.corners | _WAS_JOINED * was_joined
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
    """Were an area not cut, it would lose only pieces in the spot and across its edges."""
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
    near.pull, near.rim, near.contacts = near.was_pull - lost, rim, CONTACTS[near.corners]


@inline
def _share_piece(
    site: Site, table: Table, spot: int, largest: Neighbour, cell: int, first_stamp: int
) -> None:
    """A piece beside the other neighbours touches the largest too, or may have been cut from it."""
    reach, sign, touches = site.reach[table.cells[cell]], table.now.sign[kind_at(table, cell)], 0
    site.reach[table.cells[cell]] = 0
    for step in range(4):
        unflooded = site.seen[table.cells[cell + STEP[step]]] < first_stamp
        touches |= unflooded & (table.labels[cell + STEP[step]] == largest.label)
    _note_overlap(site, reach & 15, largest.corners * touches, sign)
    cut_off = (reach >= _WAS_JOINED) & (touches == 0)
    largest.pull -= sign * cut_off
    largest.rim &= ~_rim_of(edge_to(spot, cell) * cut_off)


@inline
def _rim_of(edges: int) -> int:
    """A set of edges as a rim: see RIM_BIT."""
    return CONTACTS[edges & 0x0F] | CONTACTS[edges & 0xF0] << 1


@inline
def _list_border(site: Site, table: Table, spot: int, near: Neighbour, listed: int) -> int:
    """Flood a neutral area, add the pieces beside it to `site.border`, and find its rim."""
    # Not `areas.flood`: this must also list each piece beside the area once, in the same pass.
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
