"""Survey 32 empty spots at once, one a lane.

A `Shore` has the fields of a `Site`, with lanes where that has numbers. So `previews.py` serves
both: with a site its lanes are faces, and with a shore they are spots. There are more spots than
faces, and here no branch depends on any one of them, so this way is more than twice as fast.
"""

from ctypes import c_int16
from typing import Annotated

from simulator.engine.areas import area_at
from simulator.engine.grid import ACROSS
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    WIDTH,
    Lanes,
    StoredLanes,
    bits_of,
    load,
    numbered,
    spread,
    where,
)
from simulator.engine.native.structs import Row, Struct, struct
from simulator.engine.sites import USUAL
from simulator.engine.state import Table
from simulator.engine.tiles import ANY_FACE, FACE_BITS

ByEdge = Annotated[Row[int], c_int16 * (8 * WIDTH)]


@struct
class Neighbours(Struct):
    edges: StoredLanes
    corners: StoredLanes
    size: StoredLanes
    pull: StoredLanes
    was_size: StoredLanes
    was_pull: StoredLanes


@struct
class Arounds(Struct):
    bridged: StoredLanes
    neighbours: Annotated[Row[Neighbours], Neighbours * 8]
    found: int  # by the spot that has most
    largest: int


@struct
class Shore(Struct):
    wants: StoredLanes  # as `kinds_beside`; 0 in a lane with no spot
    outside: StoredLanes
    around: Annotated[Row[Arounds], Arounds * 4]
    visible: int
    # Never in use: where contacts are pieces, spots are surveyed one by one.
    border: Annotated[Row[int], c_int16 * 16]
    borders: int
    # Scratch: by edge, then by spot.
    labels: ByEdge
    sizes: ByEdge
    pulls: ByEdge
    sideways: Annotated[Row[int], c_int16 * WIDTH]
    upright: Annotated[Row[int], c_int16 * WIDTH]


@inline
def shore_spots(table: Table) -> int:
    """How many of the open spots, from the first on, can be surveyed 32 at a time."""
    return 0 if table.rules.contacts_by_piece else table.now.lay_count


@inline
def fits_shore(shore: Shore, face: int, waived: bool) -> Lanes:
    """A mask of the spots where a face may be laid."""
    return (shore.wants & (ANY_FACE if waived else face)) != 0


@kernel
def survey_shore(shore: Shore, table: Table, start: int) -> None:
    """Describe the spots open for laying, from the one of this index on."""
    count = min(table.now.lay_count - start, WIDTH)
    for at in range(count):
        spot = table.lays[start + at]
        shore.sideways[at], shore.upright[at] = table.words[spot], table.words[spot] >> FACE_BITS
        for edge in range(8):
            area = area_at(table, spot + ACROSS[edge])
            shore.labels[WIDTH * edge + at] = area
            shore.sizes[WIDTH * edge + at] = table.size[area]
            shore.pulls[WIDTH * edge + at] = table.pull[area]
    in_use = (numbered() < count) & ANY_FACE
    sideways, upright = load(shore.sideways, 0) & in_use, load(shore.upright, 0) & in_use
    shore.wants, shore.visible = sideways | upright, table.now.visible + 4
    first = _edges_to(sideways, upright, table.now.colour[0])
    shore.outside = first | ~_edges_to(sideways, upright, table.now.colour[1]) << 8
    for kind in range(1, 4):
        shore.around[kind].largest = table.now.largest[kind]
        _group(shore, shore.around[kind], _edges_to(sideways, upright, kind))


@inline
def _edges_to(sideways: Lanes, upright: Lanes, kind: int) -> Lanes:
    return sideways >> 4 * (kind - 1) & 15 | (upright >> 4 * (kind - 1) & 15) << 4


@inline
def _group(shore: Shore, around: Arounds, left: Lanes) -> None:
    """Sort each spot's edges to one kind into the areas that they lead to."""
    found, bridged = 0, spread(0)
    while found < USUAL or bits_of(left != 0):
        label = size = pull = edges = spread(0)
        first = left & -left
        for edge in range(8):
            here = (first & 1 << edge) != 0
            label = where(here, load(shore.labels, WIDTH * edge), label)
            size = where(here, load(shore.sizes, WIDTH * edge), size)
            pull = where(here, load(shore.pulls, WIDTH * edge), pull)
        for edge in range(8):
            edges |= (load(shore.labels, WIDTH * edge) == label) & 1 << edge
        edges &= left
        left ^= edges
        near, corners = around.neighbours[found], (edges | edges >> 4) & 15
        near.edges, near.corners = edges, corners
        near.size = near.was_size = size
        near.pull = near.was_pull = pull
        bridged |= ((corners & 0b1001) == 0b1001) & 0b1001 | ((corners & 0b0110) == 0b0110) & 0b0110
        found += 1
    around.found, around.bridged = found, bridged
