"""Preview the house points, the scores and the leads that each placement would leave.

Area points come from the vector formulas in `previews.py`. House points can be any function of the
table, so the house rules are called for one lane after another.
"""

from ctypes import c_int16
from typing import Annotated

from simulator.engine.core.areas import add_area, copy_ranking, remove_area
from simulator.engine.core.house import PointsQuery, ask_points, house_at
from simulator.engine.core.state import Ranking, Table
from simulator.engine.core.table import coordinates
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    WIDTH,
    Lanes,
    bits_of,
    lane,
    load,
    maximum,
    numbered,
    spread,
    store,
)
from simulator.engine.native.primitives import lowest_bit, unlikely
from simulator.engine.native.structs import Row, Struct, struct
from simulator.engine.preview.fans import Corners, Fan, without_diagonal
from simulator.engine.preview.previews import (
    Scores,
    Surveyed,
    area_before,
    area_left,
    area_points_after,
    areas_near,
    largest_after,
    neutral_after,
    neutral_lead,
    sizes_made,
)


@struct
class PointsByLane(Struct):
    points: Annotated[Row[int], c_int16 * (3 * WIDTH)]


@inline
def house_points_after(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Scores:
    """Return the house points of sides 0, 1 and 2 after each face of a fan is placed.

    Only the lanes in the mask `wanted` are computed, and the rest hold 0. Each of them costs a call
    of every house rule that gives points.
    """
    require((fan.first.side == 0) & (fan.second.side == 1) & (fan.third.side == 2))
    if unlikely(table.rules.gives_points):
        return _ask_points_by_lane(table, site, fan, wanted, False)
    return spread(0), spread(0), spread(0)


@inline
def final_house_points_after(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Scores:
    """Return `house_points_after` as `final_house_points` counts them: as at the game's end."""
    require((fan.first.side == 0) & (fan.second.side == 1) & (fan.third.side == 2))
    if unlikely(table.rules.gives_points):
        return _ask_points_by_lane(table, site, fan, wanted, True)
    return spread(0), spread(0), spread(0)


@kernel
def _ask_points_by_lane(
    table: Table, site: Surveyed, fan: Fan, wanted: Lanes, final: bool
) -> Scores:
    query, areas, found = PointsQuery(), PointsByLane(), PointsByLane()
    query.final = final
    if table.rules.reads_scores:
        scores = area_points_after(table, site, fan)
        for side in range(3):
            store(areas.points, WIDTH * side, scores[side])
    spots = WIDTH if site.spot else table.now.lay_count - site.start
    asked = wanted & (fan.faces != 0) & (numbered() < spots)
    left = bits_of(asked)
    while left:
        at = lowest_bit(left)
        left &= left - 1
        spot = site.spot or table.lays[site.start + at]
        query.x, query.y = coordinates(table, spot)
        query.face, query.stacked = lane(fan.faces, at), table.cells[spot] != 0
        if table.rules.ranks_areas:
            for corners in (fan.first, fan.second, fan.third):
                _rank_after(query.ranking, table, site, fan, corners, at)
        for side in range(3):
            query.ranking.area_points[side] = areas.points[WIDTH * side + at]
        ask_points(table, query)
        if not house_at(table.rules.house).by_placement:  # one answer serves every lane
            return asked & query.points[0], asked & query.points[1], asked & query.points[2]
        for side in range(3):
            found.points[WIDTH * side + at] = query.points[side]
    return load(found.points, 0), load(found.points, WIDTH), load(found.points, 2 * WIDTH)


@inline
def _rank_after(
    ranking: Ranking, table: Table, site: Surveyed, fan: Fan, corners: Corners, at: int
) -> None:
    """Set one kind's row of `ranking` to the areas that the placement in lane `at` would leave."""
    kind = table.now.colour[corners.side]
    copy_ranking(ranking, table.ranking, kind)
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


@inline
def scores_after(table: Table, site: Surveyed, fan: Fan) -> Scores:
    """Return the scores of sides 0, 1 and 2 after each face of a fan is placed.

    `site` must be a site or a shore of this table. A side that has no colour yet, or does not
    exist, scores 0.
    """
    require((fan.first.side == 0) & (fan.second.side == 1) & (fan.third.side == 2))
    return masked_scores_after(table, site, fan, spread(-1))


@inline
def masked_scores_after(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Scores:
    """Return `scores_after` for the lanes in the mask `wanted`, to save calls of house rules.

    The other lanes are not valid.
    """
    handicap, picked = table.rules.handicap, table.now.picked
    house, areas = house_points_after(table, site, fan, wanted), area_points_after(table, site, fan)
    return (
        house[0] + areas[0] + handicap[0] & -int(picked > 0),
        house[1] + areas[1] + handicap[1] & -int(picked > 1),
        house[2] + areas[2] + handicap[2] & -int(picked > 2),
    )


@inline
def lead_near(table: Table, site: Surveyed, fan: Fan, side: int) -> Lanes:
    """Return the part of a side's lead that depends on the face. Add `lead_elsewhere` to it.

    This is faster than `scores_after`, but ignores house points, and every side must have a colour.
    """
    first, second = _largest(site, fan.first), _largest(site, fan.second)
    if table.rules.sides == 3:
        handicap, third = table.rules.handicap, _largest(site, fan.third)
        scores = first + handicap[0], second + handicap[1], third + handicap[2]
        return lead_of(table, side, scores)
    if table.rules.neutral_scoring and fan.third.diagonal:
        made, other, held = neutral_after(table, site, fan, fan.third)
        first += neutral_lead(made) + neutral_lead(other) + held
    elif table.rules.neutral_scoring:
        made, _, held = neutral_after(table, site, fan, without_diagonal(fan.third))
        first += neutral_lead(made) + held
    return (first - second) * (1 - 2 * side)


@inline
def _largest(site: Surveyed, corners: Corners) -> Lanes:
    if corners.diagonal:
        return largest_after(site, corners)
    return largest_after(site, without_diagonal(corners))


@inline
def lead_elsewhere(table: Table, site: Surveyed, fan: Fan, side: int) -> Lanes:
    """Return the part of a side's lead that is the same for every face."""
    rules, points = table.rules, table.now.neutral_points
    if rules.sides == 3:
        return spread(0)
    lead = spread(rules.handicap[0] - rules.handicap[1] + points[0] - points[1])
    if rules.neutral_scoring:
        for index in range(areas_near(site, fan.third)):
            lead -= neutral_lead(area_before(site, fan.third, index))
    return lead * (1 - 2 * side)


@inline
def lead_of(table: Table, side: int, scores: Scores) -> Lanes:
    """Return a side's score minus its best opponent's, in each lane.

    `scores` is the result of `scores_after`, and the side must be below `sides`.
    """
    require(0 <= side < table.rules.sides)
    first, second, third = scores
    if table.rules.sides == 2:
        return second - first if side else first - second
    if side == 0:
        return first - maximum(second, third)
    return second - maximum(first, third) if side == 1 else third - maximum(first, second)
