"""Survey a spot, and preview the areas that each placement there would leave.

Every preview gives one result in each lane. Its argument `site` may be a site, with a fan of
different faces, or a shore, with a fan that has the same face in all lanes.

A face's pieces of one kind normally end up in one area. The exception is two pieces in opposite
corners that are not bridged. The bottom one is then *loose*, and is in a second area.
"""

from typing import NamedTuple

from simulator.engine.core.scoring import neutral_areas_score, neutral_shares
from simulator.engine.core.state import Table
from simulator.engine.core.tiles import dot
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, maximum, minimum, spread
from simulator.engine.preview.fans import Corners, Fan, digits_of
from simulator.engine.preview.piece_contacts import find_borders, find_shore_borders
from simulator.engine.preview.shores import Shore, contacts_of, find_shore_neighbours
from simulator.engine.preview.sites import Site, find_cuts, find_neighbours

#: The two have the same fields, and Numba compiles each preview once for each.
Surveyed = Site | Shore
#: The scores of sides 0, 1 and 2.
Scores = tuple[Lanes, Lanes, Lanes]


class Areas(NamedTuple):
    """One area in each lane. A lane with no area has a `size` of 0.

    An area's `pull` is its contacts with side 0's colour minus its contacts with side 1's. It is
    valid only for a neutral area, which side 0 scores if it is positive, and side 1 if negative.
    """

    size: Lanes
    pull: Lanes


@inline
def survey(site: Site, table: Table, spot: int, every_cut: bool) -> None:
    """Fill in a site for an open spot.

    Unless `every_cut` is true, an area that a stack cuts may be left whole if no score changes.
    """
    find_neighbours(site, table, spot)
    if table.cells[spot]:
        find_cuts(site, table, spot, every_cut | table.rules.ranks_areas)
    if table.rules.contacts_by_piece:
        find_borders(site, table, spot)


@inline
def survey_shore(shore: Shore, table: Table, start: int) -> None:
    """Fill in a shore for up to 32 lay spots, from the index `start` on."""
    find_shore_neighbours(shore, table, start)
    if table.rules.contacts_by_piece:
        find_shore_borders(shore, table, start)


@inline
def neutral_lead(areas: Areas) -> Lanes:
    """Return what neutral areas add to side 0's lead. A tied area adds nothing under any rule."""
    return areas.size * maximum(minimum(areas.pull, 1), -1)


@inline
def _pull_from_face(fan: Fan, contacts: Lanes | int) -> Lanes:
    """Return the pull that each face adds to an area that has these contacts with the spot."""
    return dot(fan.first.digits, contacts) - dot(fan.second.digits, contacts)


@inline
def _groups(site: Surveyed, corners: Corners) -> tuple[Lanes, Lanes]:
    """Split a kind's corners into the main group, and the loose corner if it is not bridged."""
    loose = corners.loose & ~site.around[corners.side].bridged
    return corners.shown ^ loose, loose


@inline
def sizes_made(site: Surveyed, corners: Corners) -> tuple[Lanes, Lanes]:
    """Return the sizes of the two areas in which each face's pieces of one kind would end up.

    `corners` is the fan's `first`, `second` or `third`. The second size is 0 unless the kind shows
    in two opposite corners that nothing connects.
    """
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
    """Return the size of a kind's largest area on the table after each face.

    `corners` is the fan's `first`, `second` or `third`, and selects the kind.
    """
    require(0 <= corners.side <= 2)
    size, other = sizes_made(site, corners)
    return maximum(maximum(size, other), site.around[corners.side].largest)


@inline
def areas_near(site: Surveyed, corners: Corners) -> int:
    """Return how many areas of one kind lie beside or under a site's spot.

    `corners` is a fan's `first`, `second` or `third`. For a shore, this is the most at any spot.
    """
    return site.around[corners.side].found


@inline
def area_before(site: Surveyed, corners: Corners, index: int) -> Areas:
    """Return a nearby area as it is now. `index` must be from 0 to below `areas_near`.

    If a stack would cut the area, its parts have an index each, and all but one give size 0 here.
    """
    require(0 <= index < site.around[corners.side].found)
    near = site.around[corners.side].neighbours[index]
    return Areas(spread(near.old_size), spread(near.old_pull))


@inline
def area_left(site: Surveyed, fan: Fan, corners: Corners, index: int) -> Areas:
    """Return what each face would leave of a nearby area, by an index below `areas_near`.

    The size is 0 where the face's own pieces join the area: `sizes_made` counts it then.
    """
    require(0 <= index < site.around[corners.side].found)
    near = site.around[corners.side].neighbours[index]
    apart = (corners.shown & near.corners) == 0
    return Areas(apart & near.size, _pull_from_face(fan, near.contacts) + near.pull)


@inline
def neutral_made(table: Table, site: Surveyed, fan: Fan) -> tuple[Areas, Areas]:
    """Return the two areas in which each face's neutral pieces would end up, with their pulls.

    The second has size 0 unless those pieces are in two opposite corners that nothing connects.
    """
    require(fan.third.side == 2)
    made, other, _ = neutral_after(table, site, fan, fan.third)
    return made, other


@inline
def neutral_after(
    table: Table, site: Surveyed, fan: Fan, third: Corners
) -> tuple[Areas, Areas, Lanes]:
    """Return the two areas of `neutral_made`, and side 0's lead from the other nearby ones."""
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
        after = _pull_from_face(fan, near.contacts) + near.pull
        pieces, pull = pieces + (joins & near.size), pull + (joins & after)
        loose_pieces += loose_joins & near.size
        loose_pull += loose_joins & after
        held += neutral_lead(Areas(~(joins | loose_joins) & near.size, after))
    return Areas(pieces, pull), Areas(loose_pieces, loose_pull), held


@inline
def _made_by_piece(
    site: Surveyed, fan: Fan, group: Lanes, digits: Lanes, size: Lanes
) -> tuple[Areas, Lanes]:
    """Do the work of `neutral_after` for one group of corners, when contacts count by piece.

    Returns the group's area, and side 0's lead from the neutral areas that the face does not join.
    See `piece_contacts.py` for rims and overlaps.
    """
    touched = fan.beside
    pull = counted = held = spread(0)
    for index in range(areas_near(site, fan.third)):
        near = site.around[2].neighbours[index]
        joins = (group & near.corners) != 0
        size, pull = size + (joins & near.size), pull + (joins & near.pull)
        touched, counted = touched | joins & near.contacts, counted | joins & near.rim
        held += neutral_lead(area_left(site, fan, fan.third, index))
    for index in range(site.overlapping):
        overlap = site.overlaps[index]
        pull -= ((group & overlap.one) != 0) & ((group & overlap.other) != 0) & overlap.pull
    pull += dot(digits, contacts_of(~counted & site.around[0].rim))
    pull -= dot(digits, contacts_of(~counted & site.around[1].rim))
    return Areas(size, pull + _pull_from_face(fan, touched)), held


@inline
def area_points_after(table: Table, site: Surveyed, fan: Fan) -> Scores:
    """Return each side's `area_points` after each face of a fan."""
    now, first, second = table.now, largest_after(site, fan.first), largest_after(site, fan.second)
    if not neutral_areas_score(table):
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
