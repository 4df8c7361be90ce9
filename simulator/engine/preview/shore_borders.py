"""What `borders.py` finds for one spot, for 32 empty ones at once."""

from simulator.engine.core.areas import kind_at
from simulator.engine.core.grid import BEYOND, DIAGONAL, PARTNER, STEP, spot_at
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
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import clear
from simulator.engine.preview.shores import RIM_BIT, Shore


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
