"""What each of up to 32 faces would do at a surveyed spot, all at once: one face a lane."""

from typing import NamedTuple

from simulator.engine.core.scoring import neutral_shares, neutrals_score
from simulator.engine.core.state import Table
from simulator.engine.core.tiles import dot
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, maximum, minimum, spread
from simulator.engine.preview.fans import Corners, Fan, digits_of
from simulator.engine.preview.shores import Shore, contacts_of
from simulator.engine.preview.sites import Site

#: Numba compiles a preview for each. They have the same fields, with numbers or with lanes.
Surveyed = Site | Shore
#: Those of sides 0 to 2.
Scores = tuple[Lanes, Lanes, Lanes]


class Areas(NamedTuple):
    """One area for each face, of size 0 where there is none."""

    size: Lanes
    pull: Lanes


@inline
def held_by_first(areas: Areas) -> Lanes:
    """What neutral areas add to side 0's lead. A tie adds nothing, whoever scores it."""
    return areas.size * maximum(minimum(areas.pull, 1), -1)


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
    """The sizes of the one or two areas that these corners of a fan would be part of."""
    require(0 <= corners.side <= 2)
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
    """The size of the largest area of the kind in these corners of a fan, after each face."""
    require(0 <= corners.side <= 2)
    size, other = sizes_made(site, corners)
    return maximum(maximum(size, other), site.around[corners.side].largest)


@inline
def areas_near(site: Surveyed, corners: Corners) -> int:
    """How many areas of the kind in a fan's corners lie at a site; in a shore, at most."""
    return site.around[corners.side].found


@inline
def area_before(site: Surveyed, corners: Corners, index: int) -> Areas:
    """One of the areas near, by an index below `areas_near`, as it is now."""
    require(0 <= index < site.around[corners.side].found)
    near = site.around[corners.side].neighbours[index]
    return Areas(spread(near.was_size), spread(near.was_pull))


@inline
def area_left(site: Surveyed, fan: Fan, corners: Corners, index: int) -> Areas:
    """What each face would leave of an area near, by an index below `areas_near`.

    That is nothing if the face's own pieces join it.
    """
    require(0 <= index < site.around[corners.side].found)
    near = site.around[corners.side].neighbours[index]
    apart = (corners.shown & near.corners) == 0
    return Areas(apart & near.size, _sway(fan, near.contacts) + near.pull)


@inline
def neutral_made(table: Table, site: Surveyed, fan: Fan) -> tuple[Areas, Areas]:
    """The one or two areas that each face of a fan would put its neutral pieces in."""
    require(fan.third.side == 2)
    made, other, _ = neutral_after(table, site, fan, fan.third)
    return made, other


@inline
def neutral_after(
    table: Table, site: Surveyed, fan: Fan, third: Corners
) -> tuple[Areas, Areas, Lanes]:
    """As `neutral_made`, and what the other neutral areas near would add to side 0's lead."""
    main, loose = _groups(site, third)
    loose_digits, loose_pieces = digits_of(loose), (loose != 0) & 1
    digits, pieces = third.digits - loose_digits, third.pieces - loose_pieces
    if table.rules.contacts_by_piece:
        made, held = _made_by_piece(site, fan, main, digits, pieces)
        if not third.diagonal:
            return made, Areas(spread(0), spread(0)), held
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
        held += held_by_first(Areas(~(joins | loose_joins) & near.size, after))
    return Areas(pieces, pull), Areas(loose_pieces, loose_pull), held


@inline
def _made_by_piece(
    site: Surveyed, fan: Fan, group: Lanes, digits: Lanes, size: Lanes
) -> tuple[Areas, Lanes]:
    """See borders.py."""
    touched = fan.beside
    pull = counted = held = spread(0)
    for index in range(areas_near(site, fan.third)):
        near = site.around[2].neighbours[index]
        joins = (group & near.corners) != 0
        size, pull = size + (joins & near.size), pull + (joins & near.pull)
        touched, counted = touched | joins & near.contacts, counted | joins & near.rim
        held += held_by_first(area_left(site, fan, fan.third, index))
    for index in range(site.overlapping):
        overlap = site.overlaps[index]
        pull -= ((group & overlap.one) != 0) & ((group & overlap.other) != 0) & overlap.pull
    pull += dot(digits, contacts_of(~counted & site.around[0].rim))
    pull -= dot(digits, contacts_of(~counted & site.around[1].rim))
    return Areas(size, pull + _sway(fan, touched)), held


@inline
def area_points_after(table: Table, site: Surveyed, fan: Fan) -> Scores:
    """Each side's `area_points` after each face of a fan."""
    now, first, second = table.now, largest_after(site, fan.first), largest_after(site, fan.second)
    if not neutrals_score(table):
        return first, second, largest_after(site, fan.third)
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
