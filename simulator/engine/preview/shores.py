"""Survey 32 empty spots at once, one a lane.

A `Shore` has the fields of a `Site`, with lanes where that has numbers. So `previews.py` serves
both: with a site its lanes are faces, and with a shore they are spots. There are more spots than
faces, and here no branch depends on any one of them, so this way is much the faster.
"""

from ctypes import c_int16
from typing import Annotated

from simulator.engine.core.areas import labels_of
from simulator.engine.core.grid import ACROSS
from simulator.engine.core.house import allowed_lays, house_at, may_forbid
from simulator.engine.core.state import Table
from simulator.engine.core.tiles import ANY_FACE, dot
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    HALF,
    LOWEST,
    WIDTH,
    Lanes,
    StoredLanes,
    bits_of,
    load,
    look_up,
    mask_of,
    maximum,
    numbered,
    spread,
)
from simulator.engine.native.primitives import rarely
from simulator.engine.native.structs import Lookup, Row, Struct, address, at_address, struct

ByEdge = Annotated[Row[int], c_int16 * (8 * WIDTH)]
#: An edge's bit in a *rim*: a set with a hexadecimal digit for each corner's two edges.
RIM_BIT = Lookup(1 << 4 * (edge % 4) + edge // 4 for edge in range(8))
_table_at = at_address(Table)


@struct
class Neighbours(Struct):
    label: StoredLanes
    corners: StoredLanes
    contacts: StoredLanes
    size: StoredLanes
    pull: StoredLanes
    was_size: StoredLanes
    was_pull: StoredLanes
    rim: StoredLanes


@struct
class Arounds(Struct):
    bridged: StoredLanes
    contacts: StoredLanes
    rim: StoredLanes
    neighbours: Annotated[Row[Neighbours], Neighbours * 4]  # a side meets one area of a kind
    found: int  # by the spot that has most
    largest: int


@struct
class Overlaps(Struct):
    one: StoredLanes
    other: StoredLanes
    pull: StoredLanes


@struct
class Shore(Struct):
    """The areas around 32 empty spots, one a lane: see `survey_shore`."""

    wants: StoredLanes  # as `kinds_beside`; 0 in a lane with no spot, or a forbidden one
    overlaps: Annotated[Row[Overlaps], Overlaps * 11]  # four areas make so many combinations
    # Scratch: by edge or corner, then by spot.
    labels: ByEdge
    beyond: ByEdge
    diagonal: Annotated[Row[int], c_int16 * (4 * WIDTH)]
    around: Annotated[Row[Arounds], Arounds * 3]
    overlapping: int
    visible: int
    spot: int  # as in a site, but 0
    start: int  # the index of the first lane's spot
    judged_on: int  # the table's address, if the house rules must be asked about each face


@inline
def contacts_of(rim: Lanes) -> Lanes:
    """In each digit, the number of its bits."""
    return rim - (rim >> 1 & 0x1111)


@inline
def shore_spots(table: Table) -> int:
    """How many of the open spots, from the first on, can be surveyed 32 at a time."""
    return table.now.lay_count


@inline
def fits_shore(shore: Shore, face: int, waived: bool) -> Lanes:
    """A mask of the spots where a face, 0 to 4095, may be laid. If `waived`, it needs no match."""
    require(0 <= face <= ANY_FACE)
    return allowed_along(shore, face, matches_along(shore, face, waived))


@inline
def matches_along(shore: Shore, face: int, waived: bool) -> Lanes:
    """As `fits_shore`, but no house rule that looks at the pieces is asked."""
    return (shore.wants & (ANY_FACE if waived else face)) != 0


@inline
def allowed_along(shore: Shore, face: int, spots: Lanes) -> Lanes:
    """Of a mask of spots, those where such rules allow a face."""
    if rarely(shore.judged_on != 0):
        return mask_of(allowed_lays(_table_at(shore.judged_on), shore.start, face, bits_of(spots)))
    return spots


@kernel
def look_along(shore: Shore, table: Table, start: int) -> None:
    """Find the neighbours of the spots open for laying, from the one of this index on."""
    count = min(table.now.lay_count - start, WIDTH)
    for at in range(count):
        spot = table.lays[start + at]
        for edge in range(8):
            shore.labels[WIDTH * edge + at] = table.labels[spot + ACROSS[edge]]
    shore.wants = load(table.wants, start) & (numbered() < count)
    shore.start, shore.judged_on, shore.visible = start, 0, table.now.visible + 4
    if may_forbid(table):
        if house_at(table.rules.house).by_face:
            shore.judged_on = address(table)
        else:
            shore.wants &= mask_of(allowed_lays(table, start, 0, (1 << count) - 1))
    for side in range(3):
        _group(shore, table, side, numbered() < count)


@inline
def _group(shore: Shore, table: Table, side: int, in_use: Lanes) -> None:
    """List each spot's areas of one kind, the highest label first."""
    around, kind = shore.around[side], table.now.colour[side]
    first, end = labels_of(table, kind)
    found, label = 0, _next_label(shore, first, in_use & end)
    bridged = whole_rim = spread(0)
    while found == 0 or bits_of(label > 0):
        size = pull = rim = spread(0)
        for corner in range(3, -1, -1):
            rim = (rim << 3) - (load(shore.labels, WIDTH * (corner + 4)) == label)
            rim = (rim << 1) - (load(shore.labels, WIDTH * corner) == label)
        for start in range(first, end, HALF):
            size = look_up(table.size, start, label, size)
        for start in range(first, end if side == 2 else first, HALF):
            pull = look_up(table.pull, start, label, pull)
        # Weighing the digits by 1, 2, 4 and 8 packs them back into a bit a corner.
        corners = dot((rim | rim >> 1) & 0x1111, 0x1248)
        near = around.neighbours[found]
        near.label, near.corners, near.contacts = label, corners, contacts_of(rim)
        near.size = near.was_size = size
        near.pull = near.was_pull = pull
        bridged |= ((corners & 0b1001) == 0b1001) & 0b1001 | ((corners & 0b0110) == 0b0110) & 0b0110
        whole_rim |= rim
        found, label = found + 1, _next_label(shore, first, maximum(label, 0))
    around.found, around.bridged, around.largest = found, bridged, table.now.largest[kind]
    around.rim, around.contacts = whole_rim, contacts_of(whole_rim)


@inline
def _next_label(shore: Shore, first: int, end: Lanes) -> Lanes:
    """Each spot's highest label from `first` up to below `end`, or else -1."""
    shift = LOWEST - end  # labels from `end` on wrap around, to below all the others
    most = spread(LOWEST)
    for edge in range(8):
        most = maximum(most, load(shore.labels, WIDTH * edge) + shift)
    label = most - shift
    return label | (label < first) | (most < 0)
