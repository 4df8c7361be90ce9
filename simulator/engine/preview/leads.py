"""The scores and leads that faces would leave at a surveyed spot."""

from simulator.engine.core.state import Table
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, maximum, spread
from simulator.engine.preview.fans import Corners, Fan, undivided
from simulator.engine.preview.house_points import house_points_after
from simulator.engine.preview.previews import (
    Scores,
    Surveyed,
    area_before,
    area_points_after,
    areas_near,
    held_by_first,
    largest_after,
    neutral_after,
)


@inline
def scores_after(table: Table, site: Surveyed, fan: Fan) -> Scores:
    """The scores of sides 0 to 2 after each face of a fan, at a site or shore of this table.

    A side with no colour, or that does not exist, has 0.
    """
    require((fan.first.side == 0) & (fan.second.side == 1) & (fan.third.side == 2))
    return scores_of_some(table, site, fan, spread(-1))


@inline
def scores_of_some(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Scores:
    """As `scores_after`, but right only in the mask `wanted`, which spares the house rules work."""
    handicap, picked = table.rules.handicap, table.now.picked
    house, areas = house_points_after(table, site, fan, wanted), area_points_after(table, site, fan)
    return (
        house[0] + areas[0] + handicap[0] & -int(picked > 0),
        house[1] + areas[1] + handicap[1] & -int(picked > 1),
        house[2] + areas[2] + handicap[2] & -int(picked > 2),
    )


@inline
def lead_near(table: Table, site: Surveyed, fan: Fan, side: int) -> Lanes:
    """With `lead_elsewhere`, a quicker way to a side's lead, once all have their colours.

    Like the bounds, it knows nothing of house points.
    """
    first, second = _largest(site, fan.first), _largest(site, fan.second)
    if table.rules.sides == 3:
        handicap, third = table.rules.handicap, _largest(site, fan.third)
        scores = first + handicap[0], second + handicap[1], third + handicap[2]
        return lead_of(table, side, scores)
    if table.rules.neutral_scoring and fan.third.diagonal:
        made, other, held = neutral_after(table, site, fan, fan.third)
        first += held_by_first(made) + held_by_first(other) + held
    elif table.rules.neutral_scoring:
        made, _, held = neutral_after(table, site, fan, undivided(fan.third))
        first += held_by_first(made) + held
    return (first - second) * (1 - 2 * side)


@inline
def _largest(site: Surveyed, corners: Corners) -> Lanes:
    if corners.diagonal:
        return largest_after(site, corners)
    return largest_after(site, undivided(corners))


@inline
def lead_elsewhere(table: Table, site: Surveyed, fan: Fan, side: int) -> Lanes:
    """The part of a side's lead that is the same for every face."""
    rules, points = table.rules, table.now.neutral_points
    if rules.sides == 3:
        return spread(0)
    lead = spread(rules.handicap[0] - rules.handicap[1] + points[0] - points[1])
    if rules.neutral_scoring:
        for index in range(areas_near(site, fan.third)):
            lead -= held_by_first(area_before(site, fan.third, index))
    return lead * (1 - 2 * side)


@inline
def lead_of(table: Table, side: int, scores: Scores) -> Lanes:
    """From `scores_after`, the score of a side, below `sides`, less its best opponent's."""
    require(0 <= side < table.rules.sides)
    first, second, third = scores
    if table.rules.sides == 2:
        return second - first if side else first - second
    if side == 0:
        return first - maximum(second, third)
    return second - maximum(first, third) if side == 1 else third - maximum(first, second)
