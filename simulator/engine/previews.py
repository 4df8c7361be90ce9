"""What each of up to 32 faces would do at a surveyed spot, all at once: one face a lane."""

from typing import NamedTuple

from simulator.engine.grid import edges_to
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, maximum, ones, spread
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.scoring import neutral_counts, neutral_shares
from simulator.engine.sites import Neighbour, Site, neighbour, neighbour_count
from simulator.engine.state import Table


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
def _corners(faces: Lanes, kind: int) -> Corners:
    shown = faces >> 4 * (kind - 1) & 15
    loose = shown & 0b1100 & ((shown == 0b1001) | (shown == 0b0110))
    return Corners(kind, shown, loose, ones(shown))


@inline
def _next_to(corners: Lanes) -> Lanes:
    """The edges within a tile, numbered as those that lead out, that lead to these corners."""
    sideways = (corners & 0b0101) << 1 | (corners & 0b1010) >> 1
    return sideways | (corners & 0b0011) << 6 | (corners & 0b1100) << 2


@inline
def fan_of(table: Table, faces: Lanes) -> Fan:
    colour = table.now.colour
    first, second = _corners(faces, colour[0]), _corners(faces, colour[1])
    third = _corners(faces, colour[2])
    sway = first.shown * 0x11 | ~(second.shown * 0x11) << 8
    inner = _next_to(third.shown)
    return Fan(faces, first, second, third, sway, ones(sway & inner * 0x101) - ones(inner))


@inline
def _sway(fan: Fan, edges: int) -> Lanes:
    """Of these edges, how many leave a corner in side 0's colour, less those in side 1's.

    `fan.sway` has a byte for the edges of the one, and a byte for all but those of the other, so
    that one count of bits does for both.
    """
    return ones(fan.sway & edges * 0x101) - count_bits(edges)


@inline
def _groups(site: Site, corners: Corners) -> tuple[Lanes, Lanes]:
    """A kind's corners as they would belong to areas: two groups for an unbridged diagonal."""
    loose = corners.loose & ~site.bridged[corners.kind]
    return corners.shown ^ loose, loose


@inline
def grown_size(site: Site, corners: Corners) -> Lanes:
    """The size of the largest area that each face's pieces of one kind would be part of."""
    main, loose = _groups(site, corners)
    other = (loose != 0) & 1
    size = corners.pieces - other
    for index in range(neighbour_count(site, corners.kind)):
        near = neighbour(site, corners.kind, index)
        size += ((main & near.corners) != 0) & near.size
        other += ((loose & near.corners) != 0) & near.size
    return maximum(size, other)


@inline
def largest_after(site: Site, corners: Corners) -> Lanes:
    return maximum(grown_size(site, corners), site.largest[corners.kind])


@inline
def neutral_count(site: Site, fan: Fan) -> int:
    return neighbour_count(site, fan.third.kind)


@inline
def neutral_before(site: Site, fan: Fan, index: int) -> tuple[int, int]:
    """The size and pull now of a neutral area that the tile would touch or cover."""
    near = neighbour(site, fan.third.kind, index)
    return near.was_size, near.was_pull


@inline
def neutral_left(site: Site, fan: Fan, index: int) -> Areas:
    """What a face would leave of a neutral area: nothing if it joins it to its own pieces."""
    near = neighbour(site, fan.third.kind, index)
    apart = (fan.third.shown & near.corners) == 0
    return Areas(apart & near.size, _pull_after(fan, near))


@inline
def _pull_after(fan: Fan, near: Neighbour) -> Lanes:
    return _sway(fan, near.edges) + near.pull


@inline
def neutral_made(table: Table, site: Site, fan: Fan) -> tuple[Areas, Areas]:
    """The one or two areas that a face's neutral pieces would be part of."""
    main, loose = _groups(site, fan.third)
    if table.rules.contacts_by_piece:
        return _made_by_piece(site, fan, main), _made_by_piece(site, fan, loose)
    outside = edges_to(site.word, fan.first.kind) | ~edges_to(site.word, fan.second.kind) << 8
    other_size = (loose != 0) & 1
    size = fan.third.pieces - other_size
    # The two pieces of a diagonal touch the same two corners, so each has half the inner pull.
    other_inner = (loose != 0) & fan.inner_pull >> 1
    pull = ones(main * 0x1111 & outside) - size - size + fan.inner_pull - other_inner
    other_pull = ones(loose * 0x1111 & outside) - other_size - other_size + other_inner
    for index in range(neutral_count(site, fan)):
        near = neighbour(site, fan.third.kind, index)
        joins, other_joins = (main & near.corners) != 0, (loose & near.corners) != 0
        after = _pull_after(fan, near)
        size, pull = size + (joins & near.size), pull + (joins & after)
        other_size += other_joins & near.size
        other_pull += other_joins & after
    return Areas(size, pull), Areas(other_size, other_pull)


@inline
def _made_by_piece(site: Site, fan: Fan, group: Lanes) -> Areas:
    size, touched = ones(group), _next_to(group)
    touched = (touched | touched >> 4) & 15
    for index in range(site.count[fan.third.kind]):
        near = neighbour(site, fan.third.kind, index)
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
def neutral_points_after(table: Table, site: Site, fan: Fan) -> tuple[Lanes, Lanes]:
    now = table.now
    made, other = neutral_made(table, site, fan)
    first, second = neutral_shares(table, made.size, made.pull, site.visible)
    more = neutral_shares(table, other.size, other.pull, site.visible)
    first, second = first + more[0], second + more[1]
    for index in range(neutral_count(site, fan)):
        left = neutral_left(site, fan, index)
        size, pull = neutral_before(site, fan, index)
        gained = neutral_shares(table, left.size, left.pull, site.visible)
        lost = neutral_shares(table, spread(size), spread(pull), now.visible)
        first += gained[0] - lost[0]
        second += gained[1] - lost[1]
    return first + now.neutral_points[0], second + now.neutral_points[1]


@inline
def scores_after(table: Table, site: Site, fan: Fan) -> tuple[Lanes, Lanes, Lanes]:
    """Each side's score after each face. A side with no colour, or that does not exist, has 0."""
    handicap, picked = table.rules.handicap, table.now.picked
    first = largest_after(site, fan.first) + handicap[0]
    second = largest_after(site, fan.second) + handicap[1]
    if neutral_counts(table):
        points = neutral_points_after(table, site, fan)
        return first + points[0], second + points[1], spread(0)
    third = largest_after(site, fan.third) + handicap[2]
    return first & -int(picked > 0), second & -int(picked > 1), third & -int(picked > 2)


@inline
def lead_of(table: Table, side: int, scores: tuple[Lanes, Lanes, Lanes]) -> Lanes:
    """A side's score less its best opponent's."""
    first, second, third = scores
    if table.rules.sides == 2:
        return second - first if side else first - second
    if side == 0:
        return first - maximum(second, third)
    return second - maximum(first, third) if side == 1 else third - maximum(first, second)
