"""The house points that faces would leave at a surveyed spot, asked for one by one."""

from ctypes import c_int16
from typing import Annotated

from simulator.engine.core.house import Reckoning, reckon
from simulator.engine.core.ranking import add_area, remove_area, restore_kind
from simulator.engine.core.state import Ranking, Table
from simulator.engine.core.table import coordinates
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, Lanes, bits_of, lane, load, numbered, spread, store
from simulator.engine.native.primitives import lowest_bit, rarely
from simulator.engine.native.structs import Row, Struct, struct
from simulator.engine.preview.fans import Corners, Fan
from simulator.engine.preview.previews import (
    Scores,
    Surveyed,
    area_before,
    area_left,
    area_points_after,
    areas_near,
    sizes_made,
)


@struct
class ByLane(Struct):
    points: Annotated[Row[int], c_int16 * (3 * WIDTH)]


@inline
def house_points_after(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Scores:
    """The house points of sides 0 to 2 after the faces of a fan that are in the mask `wanted`.

    The other lanes have 0. Each face costs a call of every house rule that gives points.
    """
    require((fan.first.side == 0) & (fan.second.side == 1) & (fan.third.side == 2))
    if rarely(table.rules.gives_points):
        return _reckon_each(table, site, fan, wanted)
    return spread(0), spread(0), spread(0)


@kernel
def _reckon_each(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Scores:
    reckoning, areas, found = Reckoning(), ByLane(), ByLane()
    if table.rules.reads_scores:
        scores = area_points_after(table, site, fan)
        for side in range(3):
            store(areas.points, WIDTH * side, scores[side])
    spots = WIDTH if site.spot else table.now.lay_count - site.start
    left = bits_of(wanted & (fan.faces != 0) & (numbered() < spots))
    while left:
        at = lowest_bit(left)
        left &= left - 1
        spot = site.spot or table.lays[site.start + at]
        reckoning.x, reckoning.y = coordinates(table, spot)
        reckoning.face, reckoning.stacked = lane(fan.faces, at), table.cells[spot] != 0
        if table.rules.ranks_areas:
            for corners in (fan.first, fan.second, fan.third):
                _rank_after(reckoning.ranking, table, site, fan, corners, at)
        for side in range(3):
            reckoning.ranking.area_points[side] = areas.points[WIDTH * side + at]
        reckon(table, reckoning)
        for side in range(3):
            found.points[WIDTH * side + at] = reckoning.points[side]
    return load(found.points, 0), load(found.points, WIDTH), load(found.points, 2 * WIDTH)


@inline
def _rank_after(
    ranking: Ranking, table: Table, site: Surveyed, fan: Fan, corners: Corners, at: int
) -> None:
    """The areas of one kind, as one lane's face would leave them."""
    kind = table.now.colour[corners.side]
    restore_kind(ranking, table.ranking, kind)
    for index in range(areas_near(site, corners)):
        before = lane(area_before(site, corners, index).size, at)
        after = lane(area_left(site, fan, corners, index).size, at)
        if before and before != after:
            remove_area(ranking, kind, before)
        if after and before != after:
            add_area(ranking, kind, after)
    made, other = sizes_made(site, corners)
    for size in (lane(made, at), lane(other, at)):
        if size:
            add_area(ranking, kind, size)
