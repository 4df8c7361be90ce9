"""Survey 32 empty spots at once, one in each lane. The result is a *shore*.

A `Shore` has the fields of a `Site` (see `sites.py`), but holds lanes where a site holds numbers.
So the formulas in `previews.py` serve both: with a site the lanes are faces, and with a shore they
are spots. Shores are much faster for lays, because there are more spots than faces, and no branch
depends on a single spot.
"""

from ctypes import c_int16
from typing import Annotated

from simulator.engine.core.areas import label_range
from simulator.engine.core.grid import ACROSS
from simulator.engine.core.house import allowed_lays, house_at, may_forbid
from simulator.engine.core.state import Question, Table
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
from simulator.engine.native.primitives import unlikely
from simulator.engine.native.structs import Lookup, Row, Struct, address, at_address, struct

ByEdge = Annotated[Row[int], c_int16 * (8 * WIDTH)]
#: Each edge's bit in a *rim*: a set of edges in which each corner's two share a hexadecimal digit.
RIM_BIT = Lookup(1 << 4 * (edge % 4) + edge // 4 for edge in range(8))
_table_at = at_address(Table)


@struct
class ShoreNeighbour(Struct):
    """One `Neighbour` of each spot. A spot that has no more neighbours has a size of 0."""

    label: StoredLanes
    corners: StoredLanes
    contacts: StoredLanes
    size: StoredLanes
    pull: StoredLanes
    old_size: StoredLanes
    old_pull: StoredLanes
    rim: StoredLanes


@struct
class ShoreSurroundings(Struct):
    """The `Surroundings` of each spot."""

    bridged: StoredLanes
    contacts: StoredLanes
    rim: StoredLanes
    #: Each of a spot's four sides touches at most one area of a kind.
    neighbours: Annotated[Row[ShoreNeighbour], ShoreNeighbour * 4]
    found: int  # the most neighbours that any of the spots has
    largest: int


@struct
class ShoreOverlap(Struct):
    """One `Overlap` of each spot."""

    one: StoredLanes
    other: StoredLanes
    pull: StoredLanes


@struct
class Shore(Struct):
    """The areas around 32 empty spots, one spot in each lane. `survey_shore` returns one."""

    match_bits: StoredLanes  # `kinds_beside`, or 0 if the lane's spot is missing or forbidden
    #: Four areas can overlap in 11 combinations.
    overlaps: Annotated[Row[ShoreOverlap], ShoreOverlap * 11]
    # Working memory: the labels across, beyond and diagonal, at `WIDTH * edge or corner + lane`.
    labels: ByEdge
    beyond: ByEdge
    diagonal: Annotated[Row[int], c_int16 * (4 * WIDTH)]
    around: Annotated[Row[ShoreSurroundings], ShoreSurroundings * 3]
    overlapping: int
    visible: int
    spot: int  # always 0, which tells a shore from a site
    start: int  # the index of the first lane's spot
    table_address: int  # the table's address if house rules must judge each face, or else 0
    question: Question


@inline
def contacts_of(rim: Lanes) -> Lanes:
    """Return how many of a rim's edges lead out of each corner, one hexadecimal digit a corner."""
    return rim - (rim >> 1 & 0x1111)


@inline
def shore_spots(table: Table) -> int:
    """Return how many open spots `survey_shore` can cover. They are the spots for laying."""
    return table.now.lay_count


@inline
def fits_shore(shore: Shore, face: int, waived: bool) -> Lanes:
    """Return a mask of the shore's spots where a face, 0 to 4095, may be laid.

    If `waived` is true, the face needs no match.
    """
    require(0 <= face <= ANY_FACE)
    return allowed_spots(shore, face, matching_spots(shore, face, waived))


@inline
def matching_spots(shore: Shore, face: int, waived: bool) -> Lanes:
    """Return `fits_shore`, but without asking the house rules that look at a move's pieces."""
    return (shore.match_bits & (ANY_FACE if waived else face)) != 0


@inline
def allowed_spots(shore: Shore, face: int, spots: Lanes) -> Lanes:
    """Reduce a mask of spots to where the house rules that look at pieces allow a face."""
    if unlikely(shore.table_address != 0):
        table = _table_at(shore.table_address)
        return mask_of(allowed_lays(table, shore.start, face, bits_of(spots)))
    return spots


@kernel
def find_shore_neighbours(shore: Shore, table: Table, start: int) -> None:
    """Fill in a shore for the lay spots from the index `start` on."""
    count = min(table.now.lay_count - start, WIDTH)
    for at in range(count):
        spot = table.lays[start + at]
        for edge in range(8):
            shore.labels[WIDTH * edge + at] = table.labels[spot + ACROSS[edge]]
    shore.match_bits = load(table.match_bits, start) & (numbered() < count)
    shore.start, shore.table_address, shore.visible = start, 0, table.now.visible + 4
    if may_forbid(table):
        if house_at(table.rules.house).allows_by_face:
            shore.table_address = address(table)
        else:
            shore.match_bits &= mask_of(allowed_lays(table, start, 0, (1 << count) - 1))
    for side in range(3):
        _list_shore_areas(shore, table, side, numbered() < count)


@inline
def _list_shore_areas(shore: Shore, table: Table, side: int, in_use: Lanes) -> None:
    """List each spot's areas of one kind, the highest label first."""
    around, kind = shore.around[side], table.now.colour[side]
    first, end = label_range(table, kind)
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
        # Weighting the digits by 1, 2, 4 and 8 packs them into one bit for each corner.
        corners = dot((rim | rim >> 1) & 0x1111, 0x1248)
        near = around.neighbours[found]
        near.label, near.corners, near.contacts = label, corners, contacts_of(rim)
        near.size = near.old_size = size
        near.pull = near.old_pull = pull
        bridged |= ((corners & 0b1001) == 0b1001) & 0b1001 | ((corners & 0b0110) == 0b0110) & 0b0110
        whole_rim |= rim
        found, label = found + 1, _next_label(shore, first, maximum(label, 0))
    around.found, around.bridged, around.largest = found, bridged, table.now.largest[kind]
    around.rim, around.contacts = whole_rim, contacts_of(whole_rim)


@inline
def _next_label(shore: Shore, first: int, end: Lanes) -> Lanes:
    """Return each spot's highest label from `first` to below `end`, or -1 if it has none."""
    shift = LOWEST - end  # labels from `end` on overflow, and so fall below all the others
    top = spread(LOWEST)
    for edge in range(8):
        top = maximum(top, load(shore.labels, WIDTH * edge) + shift)
    label = top - shift
    return label | (label < first) | (top < 0)
