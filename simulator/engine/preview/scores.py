"""Preview the scores and the leads that each placement would leave."""

from simulator.engine.core.state import Table
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, maximum, spread
from simulator.engine.preview.effects import house_points_after
from simulator.engine.preview.fans import Corners, Fan, without_diagonal
from simulator.engine.preview.previews import (
    Scores,
    Surveyed,
    area_before,
    area_points_after,
    areas_near,
    largest_after,
    neutral_after,
    neutral_lead,
)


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
def lead_near(table: Table, site: Surveyed, fan: Fan, side: int, house: Scores) -> Lanes:
    """Return the part of a side's lead that depends on the face. Add `lead_elsewhere` to it.

    `house` are the house points after each face. This is faster than `scores_after`, but every side
    must have a colour.
    """
    first, second = _largest(site, fan.first) + house[0], _largest(site, fan.second) + house[1]
    if table.rules.sides == 3:
        handicap, third = table.rules.handicap, _largest(site, fan.third) + house[2]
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
