"""What each of up to 32 faces would do at a surveyed spot, all at once: one face a lane."""

from typing import NamedTuple

from simulator.engine.fans import Corners, Fan, digits_of, undivided
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, maximum, minimum, spread
from simulator.engine.scoring import neutral_shares, neutrals_score
from simulator.engine.shores import Shore, contacts_of
from simulator.engine.sites import Site
from simulator.engine.state import Table
from simulator.engine.tiles import dot

#: Numba compiles a preview for each. They have the same fields, with numbers or with lanes.
Surveyed = Site | Shore
Scores = tuple[Lanes, Lanes, Lanes]


class Areas(NamedTuple):
    """One area for each face, of size 0 where there is none."""

    size: Lanes
    pull: Lanes


@inline
def _sway(fan: Fan, contacts: Lanes | int) -> Lanes:
    """Of these contacts, how many are with a corner in side 0's colour, less those in side 1's."""
    return dot(fan.first.digits, contacts) - dot(fan.second.digits, contacts)


@inline
def _groups(site: Surveyed, corners: Corners) -> tuple[Lanes, Lanes]:
    """A kind's corners as they would belong to areas: two groups for an unbridged diagonal."""
    loose = corners.loose & ~site.around[corners.side].bridged
    return corners.shown ^ loose, loose


@inline
def sizes_made(site: Surveyed, corners: Corners) -> tuple[Lanes, Lanes]:
    """The sizes of the one or two areas that a face's pieces of one kind would be part of."""
    main, loose = _groups(site, corners)
    other = (loose != 0) & 1
    size = corners.pieces - other
    for index in range(site.around[corners.side].found):
        near = site.around[corners.side].neighbours[index]
        size += ((main & near.corners) != 0) & near.size
        other += ((loose & near.corners) != 0) & near.size
    return size, other


@inline
def largest_after(site: Surveyed, corners: Corners) -> Lanes:
    size, other = sizes_made(site, corners)
    return maximum(maximum(size, other), site.around[corners.side].largest)


@inline
def areas_near(site: Surveyed, corners: Corners) -> int:
    """How many areas of one kind a tile would touch or cover. Some may be blank."""
    return site.around[corners.side].found


@inline
def area_before(site: Surveyed, corners: Corners, index: int) -> Areas:
    """One of the areas near, as it is now: the same in every lane."""
    near = site.around[corners.side].neighbours[index]
    return Areas(spread(near.was_size), spread(near.was_pull))


@inline
def area_left(site: Surveyed, fan: Fan, corners: Corners, index: int) -> Areas:
    """What a face would leave of one of the areas near: nothing if its own pieces join it."""
    near = site.around[corners.side].neighbours[index]
    apart = (corners.shown & near.corners) == 0
    return Areas(apart & near.size, _sway(fan, near.contacts) + near.pull)


@inline
def neutral_made(table: Table, site: Surveyed, fan: Fan) -> tuple[Areas, Areas]:
    """The one or two areas that a face's neutral pieces would be part of."""
    made, other, _ = _neutral_after(table, site, fan, fan.third)
    return made, other


@inline
def _neutral_after(
    table: Table, site: Surveyed, fan: Fan, third: Corners
) -> tuple[Areas, Areas, Lanes]:
    """As `neutral_made`, and what the other neutral areas near would add to side 0's lead."""
    main, loose = _groups(site, third)
    loose_digits, loose_pieces = digits_of(loose), (loose != 0) & 1
    digits, pieces = fan.third.digits - loose_digits, fan.third.pieces - loose_pieces
    if table.rules.contacts_by_piece:
        made, held = _made_by_piece(site, fan, main, digits, pieces)
        return made, _made_by_piece(site, fan, loose, loose_digits, loose_pieces)[0], held
    # The two pieces of a diagonal touch the same two corners, so each has half the inner pull.
    loose_inner = (loose != 0) & fan.inner_pull >> 1
    first, second = site.around[0].contacts, site.around[1].contacts
    pull = dot(digits, first) - dot(digits, second) + fan.inner_pull - loose_inner
    loose_pull = dot(loose_digits, first) - dot(loose_digits, second) + loose_inner
    held = spread(0)
    for index in range(areas_near(site, fan.third)):
        near = site.around[2].neighbours[index]
        joins, loose_joins = (main & near.corners) != 0, (loose & near.corners) != 0
        after = _sway(fan, near.contacts) + near.pull
        pieces, pull = pieces + (joins & near.size), pull + (joins & after)
        loose_pieces += loose_joins & near.size
        loose_pull += loose_joins & after
        held += _held(Areas(~(joins | loose_joins) & near.size, after))
    return Areas(pieces, pull), Areas(loose_pieces, loose_pull), held


@inline
def _made_by_piece(
    site: Surveyed, fan: Fan, group: Lanes, digits: Lanes, size: Lanes
) -> tuple[Areas, Lanes]:
    touched = fan.beside
    pull = counted = held = spread(0)
    for index in range(areas_near(site, fan.third)):
        near = site.around[2].neighbours[index]
        joins = (group & near.corners) != 0
        size, pull = size + (joins & near.size), pull + (joins & near.pull)
        touched, counted = touched | joins & near.contacts, counted | joins & near.rim
        held += _held(area_left(site, fan, fan.third, index))
    for index in range(site.overlapping):
        overlap = site.overlaps[index]
        pull -= ((group & overlap.one) != 0) & ((group & overlap.other) != 0) & overlap.pull
    pull += dot(digits, contacts_of(~counted & site.around[0].rim))
    pull -= dot(digits, contacts_of(~counted & site.around[1].rim))
    return Areas(size, pull + _sway(fan, touched)), held


@inline
def scores_after(table: Table, site: Surveyed, fan: Fan) -> Scores:
    """Each side's score after each face. A side with no colour, or that does not exist, has 0."""
    now, handicap = table.now, table.rules.handicap
    first = largest_after(site, fan.first) + handicap[0]
    second = largest_after(site, fan.second) + handicap[1]
    if not neutrals_score(table):
        third, picked = largest_after(site, fan.third) + handicap[2], now.picked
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
def _held(areas: Areas) -> Lanes:
    """What neutral areas add to side 0's lead. A tie adds nothing, whoever scores it."""
    return areas.size * maximum(minimum(areas.pull, 1), -1)


@inline
def lead_near(table: Table, site: Surveyed, fan: Fan, side: int) -> Lanes:
    """With `lead_elsewhere`, a quicker way to a side's lead, once all have their colours."""
    first, second = _largest(site, fan.first), _largest(site, fan.second)
    if table.rules.sides == 3:
        handicap, third = table.rules.handicap, _largest(site, fan.third)
        return lead_of(
            table, side, (first + handicap[0], second + handicap[1], third + handicap[2])
        )
    if table.rules.neutral_scoring and fan.third.diagonal:
        made, other, held = _neutral_after(table, site, fan, fan.third)
        first += _held(made) + _held(other) + held
    elif table.rules.neutral_scoring:
        made, _, held = _neutral_after(table, site, fan, undivided(fan.third))
        first += _held(made) + held
    return (first - second) * (1 - 2 * side)


@inline
def _largest(site: Surveyed, corners: Corners) -> Lanes:
    if corners.diagonal:
        return largest_after(site, corners)
    return largest_after(site, undivided(corners))


@inline
def lead_elsewhere(table: Table, site: Surveyed, side: int) -> Lanes:
    """The part of a side's lead that is the same for every face."""
    rules, points = table.rules, table.now.neutral_points
    if rules.sides == 3:
        return spread(0)
    lead = spread(rules.handicap[0] - rules.handicap[1] + points[0] - points[1])
    if rules.neutral_scoring:
        for index in range(site.around[2].found):
            near = site.around[2].neighbours[index]
            lead -= _held(Areas(spread(near.was_size), spread(near.was_pull)))
    return lead * (1 - 2 * side)


@inline
def lead_of(table: Table, side: int, scores: Scores) -> Lanes:
    """A side's score less its best opponent's."""
    first, second, third = scores
    if table.rules.sides == 2:
        return second - first if side else first - second
    if side == 0:
        return first - maximum(second, third)
    return second - maximum(first, third) if side == 1 else third - maximum(first, second)
