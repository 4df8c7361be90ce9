"""The scores and leads that faces would leave at a surveyed spot."""

from simulator.engine.core.scoring import neutral_shares, neutrals_score
from simulator.engine.core.state import Table
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, maximum, spread
from simulator.engine.preview.fans import Corners, Fan, undivided
from simulator.engine.preview.house_points import Scores, house_points_after
from simulator.engine.preview.previews import (
    Surveyed,
    area_before,
    area_left,
    areas_near,
    held_by_first,
    largest_after,
    neutral_after,
    neutral_made,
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
    now, handicap = table.now, table.rules.handicap
    first, second, third = house_points_after(table, site, fan, wanted)
    first += largest_after(site, fan.first) + handicap[0]
    second += largest_after(site, fan.second) + handicap[1]
    if not neutrals_score(table):
        third, picked = third + largest_after(site, fan.third) + handicap[2], now.picked
        return first & -int(picked > 0), second & -int(picked > 1), third & -int(picked > 2)
    made, other = neutral_made(table, site, fan)
    shares = neutral_shares(table, made.size, made.pull, site.visible)
    more = neutral_shares(table, other.size, other.pull, site.visible)
    first += now.neutral_points[0] + shares[0] + more[0]
    second += now.neutral_points[1] + shares[1] + more[1]
    for index in range(areas_near(site, fan.third)):
        was, left = area_before(site, fan.third, index), area_left(site, fan, fan.third, index)
        lost = neutral_shares(table, was.size, was.pull, now.visible)
        kept = neutral_shares(table, left.size, left.pull, site.visible)
        first, second = first + kept[0] - lost[0], second + kept[1] - lost[1]
    return first, second, spread(0)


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
