"""What each of up to 32 faces would do at a surveyed spot, all at once: one face a lane."""

from typing import NamedTuple

from simulator.engine.borders import find_borders
from simulator.engine.cuts import find_cuts
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, maximum, ones, spread
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.scoring import neutral_shares, neutrals_score
from simulator.engine.shores import Neighbours, Shore
from simulator.engine.sites import Neighbour, Site, count_in, look_beside, look_under
from simulator.engine.state import Table

#: Numba compiles a preview for each. They have the same fields, with numbers or with lanes.
Surveyed = Site | Shore
Scores = tuple[Lanes, Lanes, Lanes]


class Corners(NamedTuple):
    """The corners of each face that show one kind."""

    kind: int
    shown: Lanes
    loose: Lanes  # the lower one, where there are just two and they are diagonal
    pieces: Lanes


class Fan(NamedTuple):
    """Faces side by side, with all that can be worked out before a spot is chosen."""

    faces: Lanes
    first: Corners  # side 0's colour
    second: Corners  # side 1's
    third: Corners  # side 2's, or the neutral kind
    sway: Lanes  # see `_sway`
    inner_pull: Lanes  # what the face's other pieces add to the pull of its third kind


class Areas(NamedTuple):
    """One area for each face, of size 0 where there is none."""

    size: Lanes
    pull: Lanes


@inline
def survey(site: Site, table: Table, spot: int, every_cut: bool) -> None:
    """Describe an open spot. Without `every_cut`, an area may be left whole if no score changes."""
    begin_survey(site, table, spot)
    finish_survey(site, table, spot, every_cut)


@inline
def begin_survey(site: Site, table: Table, spot: int) -> None:
    """The cheap half, which floods no area."""
    if table.cells[spot]:
        look_under(site, table, spot)
    else:
        look_beside(site, table, spot)


@inline
def finish_survey(site: Site, table: Table, spot: int, every_cut: bool) -> None:
    if table.cells[spot]:
        find_cuts(site, table, spot, every_cut)
    if table.rules.contacts_by_piece:
        find_borders(site, table, spot)


@inline
def _corners(table: Table, faces: Lanes, side: int, diagonals: bool) -> Corners:
    kind = table.now.colour[side]
    shown = faces >> 4 * (kind - 1) & 15
    loose = shown & 0b1100 & ((shown == 0b1001) | (shown == 0b0110))
    return Corners(kind, shown, loose if diagonals else spread(0), ones(shown))


@inline
def _next_to(corners: Lanes) -> Lanes:
    """The edges within a tile, numbered as those that lead out, that lead to these corners."""
    sideways = (corners & 0b0101) << 1 | (corners & 0b1010) >> 1
    return sideways | (corners & 0b0011) << 6 | (corners & 0b1100) << 2


@inline
def fan_of(table: Table, faces: Lanes) -> Fan:
    return fan_with(table, faces, True)


@inline
def fan_with(table: Table, faces: Lanes, diagonals: bool) -> Fan:
    """For faces known to have no diagonals, the compiler drops a third of each preview."""
    first, second = _corners(table, faces, 0, diagonals), _corners(table, faces, 1, diagonals)
    third = _corners(table, faces, 2, diagonals)
    sway = first.shown * 0x11 | ~(second.shown * 0x11) << 8
    inner = _next_to(third.shown)
    return Fan(faces, first, second, third, sway, ones(sway & inner * 0x101) - ones(inner))


@inline
def _sway(fan: Fan, edges: Lanes | int) -> Lanes:
    """Of these edges, how many leave a corner in side 0's colour, less those in side 1's.

    `fan.sway` has a byte for the edges of the one, and a byte for all but those of the other, so
    that one count of bits does for both.
    """
    return ones(fan.sway & edges * 0x101) - ones(spread(edges))


@inline
def _groups(site: Surveyed, corners: Corners) -> tuple[Lanes, Lanes]:
    """A kind's corners as they would belong to areas: two groups for an unbridged diagonal."""
    loose = corners.loose & ~site.around[corners.kind].bridged
    return corners.shown ^ loose, loose


@inline
def sizes_made(site: Surveyed, corners: Corners) -> tuple[Lanes, Lanes]:
    """The sizes of the one or two areas that a face's pieces of one kind would be part of."""
    main, loose = _groups(site, corners)
    other = (loose != 0) & 1
    size = corners.pieces - other
    for index in range(count_in(site.around[corners.kind])):
        near = site.around[corners.kind].neighbours[index]
        size += ((main & near.corners) != 0) & near.size
        other += ((loose & near.corners) != 0) & near.size
    return size, other


@inline
def largest_after(site: Surveyed, corners: Corners) -> Lanes:
    size, other = sizes_made(site, corners)
    return maximum(maximum(size, other), site.around[corners.kind].largest)


@inline
def areas_near(site: Surveyed, corners: Corners) -> int:
    """How many areas of one kind a tile would touch or cover. Some may be blank."""
    return count_in(site.around[corners.kind])


@inline
def area_before(site: Surveyed, corners: Corners, index: int) -> Areas:
    """One of the areas near, as it is now: the same in every lane."""
    near = site.around[corners.kind].neighbours[index]
    return Areas(spread(near.was_size), spread(near.was_pull))


@inline
def area_left(site: Surveyed, fan: Fan, corners: Corners, index: int) -> Areas:
    """What a face would leave of one of the areas near: nothing if its own pieces join it."""
    near = site.around[corners.kind].neighbours[index]
    apart = (corners.shown & near.corners) == 0
    return Areas(apart & near.size, _pull_after(fan, near))


@inline
def _pull_after(fan: Fan, near: Neighbour | Neighbours) -> Lanes:
    return _sway(fan, near.edges) + near.pull


@inline
def neutral_made(table: Table, site: Surveyed, fan: Fan) -> tuple[Areas, Areas]:
    """The one or two areas that a face's neutral pieces would be part of."""
    main, loose = _groups(site, fan.third)
    if table.rules.contacts_by_piece:
        return _made_by_piece(site, fan, main), _made_by_piece(site, fan, loose)
    other_size = (loose != 0) & 1
    size = fan.third.pieces - other_size
    # The two pieces of a diagonal touch the same two corners, so each has half the inner pull.
    other_inner = (loose != 0) & fan.inner_pull >> 1
    pull = ones(main * 0x1111 & site.outside) - size - size + fan.inner_pull - other_inner
    other_pull = ones(loose * 0x1111 & site.outside) - other_size - other_size + other_inner
    for index in range(areas_near(site, fan.third)):
        near = site.around[fan.third.kind].neighbours[index]
        joins, other_joins = (main & near.corners) != 0, (loose & near.corners) != 0
        after = _pull_after(fan, near)
        size, pull = size + (joins & near.size), pull + (joins & after)
        other_size += other_joins & near.size
        other_pull += other_joins & after
    return Areas(size, pull), Areas(other_size, other_pull)


@inline
def _made_by_piece(site: Surveyed, fan: Fan, group: Lanes) -> Areas:
    size, touched = ones(group), _next_to(group)
    touched = (touched | touched >> 4) & 15
    for index in range(site.around[fan.third.kind].found):
        near = site.around[fan.third.kind].neighbours[index]
        joins = (group & near.corners) != 0
        size += joins & near.size
        touched |= joins & near.corners
    pull = ones(touched & fan.first.shown) - ones(touched & fan.second.shown)
    borders = site.borders
    while borders:
        corners = lowest_bit(borders)
        borders &= borders - 1
        pull += ((group & corners) != 0) & site.border[corners]
    return Areas(size, pull)


@inline
def neutral_points_elsewhere(table: Table, site: Surveyed) -> tuple[Lanes, Lanes]:
    """Each side's points from the neutral areas that a tile here would not touch."""
    now, around = table.now, site.around[table.now.colour[2]]
    first, second = spread(now.neutral_points[0]), spread(now.neutral_points[1])
    for index in range(count_in(around)):
        near = around.neighbours[index]
        shares = neutral_shares(table, spread(near.was_size), spread(near.was_pull), now.visible)
        first, second = first - shares[0], second - shares[1]
    return first, second


@inline
def scores_after(table: Table, site: Surveyed, fan: Fan) -> Scores:
    """Each side's score after each face. A side with no colour, or that does not exist, has 0."""
    return scores_given(table, site, fan, neutral_points_elsewhere(table, site))


@inline
def scores_given(table: Table, site: Surveyed, fan: Fan, elsewhere: tuple[Lanes, Lanes]) -> Scores:
    handicap, picked = table.rules.handicap, table.now.picked
    first = largest_after(site, fan.first) + handicap[0]
    second = largest_after(site, fan.second) + handicap[1]
    if not neutrals_score(table):
        third = largest_after(site, fan.third) + handicap[2]
        return first & -int(picked > 0), second & -int(picked > 1), third & -int(picked > 2)
    made, other = neutral_made(table, site, fan)
    shares = neutral_shares(table, made.size, made.pull, site.visible)
    more = neutral_shares(table, other.size, other.pull, site.visible)
    first += elsewhere[0] + shares[0] + more[0]
    second += elsewhere[1] + shares[1] + more[1]
    for index in range(areas_near(site, fan.third)):
        left = area_left(site, fan, fan.third, index)
        shares = neutral_shares(table, left.size, left.pull, site.visible)
        first, second = first + shares[0], second + shares[1]
    return first, second, spread(0)


@inline
def lead_of(table: Table, side: int, scores: Scores) -> Lanes:
    """A side's score less its best opponent's."""
    first, second, third = scores
    if table.rules.sides == 2:
        return second - first if side else first - second
    if side == 0:
        return first - maximum(second, third)
    return second - maximum(first, third) if side == 1 else third - maximum(first, second)
