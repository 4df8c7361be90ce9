"""Find the placement that leaves the best lead, for bots and for playouts.

Lays are previewed 32 spots at a time. Each stack needs a slower survey of its own, so an upper
bound on its lead is tried first, and that rules out most of them.
"""

from ctypes import c_int16, c_int32, c_uint32
from typing import Annotated, NamedTuple

from simulator.engine.core.areas import label_range
from simulator.engine.core.house import house_at
from simulator.engine.core.limits import MAX_TILES
from simulator.engine.core.placements import (
    legal_faces,
    nth_bit,
    placement_of,
    random_placement,
    stack_spot_count,
)
from simulator.engine.core.state import Hand, Table
from simulator.engine.core.streams import Stream, random_below
from simulator.engine.core.tiles import NONE
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    HALF,
    LOWEST,
    WIDTH,
    Lanes,
    bits_of,
    half_bits_of,
    highest,
    lane,
    load,
    maximum,
    minimum,
    spread,
    store,
    where,
)
from simulator.engine.native.primitives import count_bits, lowest_bit, unlikely
from simulator.engine.native.structs import Lookup, Row, Struct, struct
from simulator.engine.preview.effects import house_points_after, no_points
from simulator.engine.preview.fans import Fan, StoredFan, fan_of, one_face, store_fan
from simulator.engine.preview.previews import Scores, survey, survey_shore
from simulator.engine.preview.scores import lead_elsewhere, lead_near
from simulator.engine.preview.shores import Shore, allowed_spots, fits_shore, matching_spots
from simulator.engine.preview.sites import (
    EDGES,
    UNDER,
    Site,
    arcs_of,
    cells_of,
    first_area,
    labels_around,
)

_MAX_SPOTS = 16 * MAX_TILES + 1
#: No two leads differ by this much, and a lead minus this still fits in a lane.
_MAX_PRICE = 10_000
#: 256 // parts, so that a multiplication and a shift can replace a division.
_SHARE = Lookup((256 // max(parts, 1) for parts in range(9)), "int16")


class Rival(NamedTuple):
    """An opposing side, as far as the bound on a stack needs to know it."""

    label: int  # the label of its largest area, or of one of them
    largest: int
    other_points: int  # its handicap and neutral points


class StackBound(NamedTuple):
    """The inputs of `may_lead_by` that are the same for every spot on a turn."""

    side: int
    own_pieces: int  # the most pieces of the side's colour on any tile in the hand
    leading: Rival
    trailing: Rival  # the same as `leading` if there are two sides


@inline
def stack_bound(table: Table, side: int, fan: Fan) -> StackBound:
    own = fan.first if side == 0 else fan.second if side == 1 else fan.third
    one = _rival(table, 1 if side == 0 else 0)
    other = _rival(table, 1 if side == 2 else 2) if table.rules.sides == 3 else one
    if one.largest + one.other_points < other.largest + other.other_points:
        one, other = other, one
    return StackBound(side, highest(own.pieces), one, other)


@inline
def _rival(table: Table, side: int) -> Rival:
    now, (first, end), label = table.now, label_range(table, table.now.colour[side]), NONE
    largest = now.largest[now.colour[side]]
    for start in range(first, end, WIDTH):
        bits = bits_of(load(table.size, start) == largest)
        label = start + lowest_bit(bits) if bits else label
    return Rival(label, largest, table.rules.handicap[side] + now.neutral_points[side])


@inline
def may_lead_by(table: Table, spot: int, bound: StackBound, lead: int) -> bool:
    """Return False if no stack in this spot can give the side a lead of at least `lead`.

    True means only that the bound cannot rule it out. House points are ignored.
    """
    rules, now, side, labels = table.rules, table.now, bound.side, labels_around(table, spot)
    joined, largest = _all_joined(table, spot, labels, side), now.largest[now.colour[side]]
    if rules.neutral_scoring:
        # Each of the four new pieces adds to the side's own area or to a neutral one, not to both.
        max_score = max(joined, largest) + 4 + _neutral_swing(table, spot, labels, side)
    else:
        max_score = max(joined + bound.own_pieces, largest)
    max_score += now.neutral_points[side] + rules.handicap[side] - lead
    return max_score >= _min_score(labels, bound.leading) and (
        rules.sides == 2 or max_score >= _min_score(labels, bound.trailing)
    )


@inline
def _all_joined(table: Table, spot: int, labels: Lanes, side: int) -> int:
    """Return the total size of the side's areas beside a spot, without their pieces in the spot."""
    pieces, left = 0, cells_of(table, labels, side) & EDGES
    while left:
        area, area_cells = first_area(table, spot, labels, left)
        pieces = pieces + table.size[area] - count_bits(area_cells & UNDER)
        left &= ~area_cells
    return pieces


@inline
def _min_score(labels: Lanes, rival: Rival) -> int:
    """Return a lower bound on a rival's score after a stack.

    At worst, its largest area is cut into as many parts as possible, all of the same size.
    """
    area_cells = half_bits_of(labels == rival.label)
    parts = arcs_of(area_cells & EDGES, area_cells) * (area_cells & UNDER != 0)
    uncovered = rival.largest - count_bits(area_cells & UNDER)
    return (uncovered * _SHARE[parts] >> 8) + rival.other_points


@inline
def _neutral_swing(table: Table, spot: int, labels: Lanes, side: int) -> int:
    """Return how much the side's lead would grow if it took every neutral area near the spot."""
    swing, left = 0, cells_of(table, labels, 2) & (EDGES | UNDER)
    while left:
        area, area_cells = first_area(table, spot, labels, left)
        held = max(min(table.pull[area], 1), -1) * (1 - 2 * side)
        swing = swing + table.size[area] * (1 - held) - count_bits(area_cells & UNDER)
        left &= ~area_cells
    return swing


@struct
class Best(Struct):
    """The placements with the highest value so far, in the order in which they were tried."""

    value: int
    count: int  # of spots
    spots: Annotated[Row[int], c_int32 * _MAX_SPOTS]
    lanes: Annotated[Row[int], c_uint32 * _MAX_SPOTS]  # for each spot, a bit for each best face
    # Working memory: the hand's faces, and each face's values at the 32 spots of a shore.
    fan: StoredFan
    house_points: Annotated[Row[int], c_int16 * (3 * WIDTH)]  # by face, if the spot has no say
    by_face: Annotated[Row[int], c_int16 * (WIDTH * WIDTH)]


@inline
def _try_spot(best: Best, spot: int, values: Lanes, legal: Lanes) -> None:
    """Update `best` with the values of the legal faces in one spot."""
    values = where(legal, values, LOWEST)
    if bits_of(values >= best.value):
        top = highest(values)
        count = best.count if top == best.value else 0
        best.spots[count], best.lanes[count] = spot, bits_of(values == top)
        best.value, best.count = top, count + 1


@inline
def _pick_best(best: Best, hand: Hand, stream: Stream) -> int:
    """Return one of the best placements at random, in one draw, or NONE if there are none."""
    ties = 0
    for i in range(best.count):
        ties += count_bits(best.lanes[i])
    if ties == 0:  # a bot may ask about a hand that has no legal placement here
        return NONE
    n, i = random_below(stream, ties), 0
    while n >= count_bits(best.lanes[i]):
        n -= count_bits(best.lanes[i])
        i += 1
    return placement_of(best.spots[i], hand.faces[nth_bit(best.lanes[i], n)])


@kernel
def _try_lays(best: Best, table: Table, hand: Hand, shore: Shore, start: int) -> None:
    """Update `best` with the 32 lay spots from the index `start` on, trying one face at a time."""
    survey_shore(shore, table, start)
    side, faces = table.rules.side_of[hand.seat], bits_of(load(hand.faces, 0) != 0)
    top, left = spread(LOWEST), faces
    if unlikely(table.rules.gives_points):
        top = _leads_with_house_points(best, table, hand, shore)
    else:
        while left:
            at = lowest_bit(left)
            left &= left - 1
            values = lead_near(table, shore, one_face(best.fan, at), side, no_points())
            values = where(matching_spots(shore, hand.faces[at], hand.waived), values, LOWEST)
            store(best.by_face, WIDTH * at, values)
            top = maximum(top, values)
    elsewhere = lead_elsewhere(table, shore, one_face(best.fan, 0), side)
    if unlikely(shore.table_address != 0):
        top = _drop_forbidden(best, hand, shore, elsewhere)
    leads = top + ((top != LOWEST) & elsewhere)
    value = highest(leads)
    if value >= best.value:
        best.value, best.count = value, best.count if value == best.value else 0
        lanes = 4 * count_bits(hand.tiles.types)
        low, high = _tied(best, top, 0, min(lanes, HALF)), _tied(best, top, HALF, lanes)
        spots = bits_of(leads == value)
        while spots:
            index = lowest_bit(spots)
            spots &= spots - 1
            best.spots[best.count] = table.lays[start + index]
            best.lanes[best.count] = (lane(low, index) & 0xFFFF | lane(high, index) << HALF) & faces
            best.count += 1


@kernel
def _leads_with_house_points(best: Best, table: Table, hand: Hand, shore: Shore) -> Lanes:
    """Fill `best.by_face` as `_try_lays` does but with house points, and return each spot's top."""
    top, left, house = spread(LOWEST), bits_of(load(hand.faces, 0) != 0), best.house_points
    side = table.rules.side_of[hand.seat]
    while left:
        at = lowest_bit(left)
        left &= left - 1
        fan, legal = one_face(best.fan, at), fits_shore(shore, hand.faces[at], hand.waived)
        if house_at(table.rules.house).by_spot:
            points = house_points_after(table, shore, fan, legal)
        else:
            points = spread(house[at]), spread(house[WIDTH + at]), spread(house[2 * WIDTH + at])
        leads = where(legal, lead_near(table, shore, fan, side, points), LOWEST)
        store(best.by_face, WIDTH * at, leads)
        top = maximum(top, leads)
    return top


@kernel
def _drop_forbidden(best: Best, hand: Hand, shore: Shore, elsewhere: Lanes) -> Lanes:
    """Remove forbidden placements from `best.by_face`, and return each spot's top value.

    The house rules are asked about the highest values first, and only until one is allowed.
    """
    faces, value = bits_of(load(hand.faces, 0) != 0), -LOWEST - 1
    while True:
        top, left = spread(LOWEST), faces
        while left:
            at = lowest_bit(left)
            left &= left - 1
            values = load(best.by_face, WIDTH * at)
            tied = (values != LOWEST) & (values + elsewhere == value)
            if bits_of(tied):
                values = where(tied & ~allowed_spots(shore, hand.faces[at], tied), LOWEST, values)
                store(best.by_face, WIDTH * at, values)
            top = maximum(top, values)
        asked, value = value, highest(top + ((top != LOWEST) & elsewhere))
        if value == asked or value < best.value:
            return top


@inline
def _tied(best: Best, top: Lanes, start: int, end: int) -> Lanes:
    """Return for each spot a bit for each face that has its top value, among up to 16 faces."""
    tied = spread(0)
    for at in range(end - 1, start - 1, -1):
        tied += tied - (load(best.by_face, WIDTH * at) == top)
    return tied


@inline
def _try_stacks(best: Best, table: Table, side: int, site: Site, fan: Fan, price: int) -> None:
    """Update `best` with each stack spot that the bound does not rule out."""
    bound = stack_bound(table, side, fan)
    for index in range(table.now.stack_count):
        spot = table.stacks[index]
        if may_lead_by(table, spot, bound, best.value + price):
            survey(site, table, spot, False)
            leads = lead_near(table, site, fan, side, no_points())
            leads += lead_elsewhere(table, site, fan, side)
            legal = legal_faces(table, table.now.lay_count + index, fan.faces, False)
            _try_spot(best, spot, leads - price, legal)


@kernel
def _house_points_by_face(table: Table, site: Site, fan: Fan, spot: int) -> Scores:
    """Return the house points after each face in one spot, which stands for all of its sort."""
    survey(site, table, spot, False)
    return house_points_after(table, site, fan, spread(-1))


@kernel
def _try_stacks_with_house_points(
    best: Best, table: Table, side: int, site: Site, fan: Fan, price: int
) -> None:
    """Do the work of `_try_stacks`. House points that depend on the spot have no bound."""
    bound, by_spot = stack_bound(table, side, fan), house_at(table.rules.house).by_spot
    points, most = no_points(), 0
    if not by_spot:
        points = _house_points_by_face(table, site, fan, table.stacks[0])
        rivals = (
            minimum(points[(side + 1) % 3], points[(side + 2) % 3])
            if table.rules.sides == 3
            else points[1 - side]
        )
        most = highest(where(fan.faces != 0, points[side] - rivals, LOWEST))
    for index in range(table.now.stack_count):
        spot = table.stacks[index]
        if by_spot or may_lead_by(table, spot, bound, best.value + price - most):
            legal = legal_faces(table, table.now.lay_count + index, fan.faces, False)
            if not bits_of(legal):
                continue
            survey(site, table, spot, False)
            if by_spot:
                points = house_points_after(table, site, fan, legal)
            leads = lead_near(table, site, fan, side, points)
            leads += lead_elsewhere(table, site, fan, side)
            _try_spot(best, spot, leads - price, legal)


@kernel
def greedy_placement(
    table: Table, hand: Hand, stream: Stream, site: Site, shore: Shore, best: Best, price: int
) -> int:
    """Return the placement with the best lead, less `price` for a stack. Ties are random.

    `site`, `shore` and `best` are working memory.
    """
    if table.now.turn < 2:
        return random_placement(table, hand, stream)
    fan = fan_of(table, load(hand.faces, 0))
    best.value, best.count = LOWEST + 1, 0
    price = max(min(price, _MAX_PRICE), -_MAX_PRICE)
    has_points, side = unlikely(table.rules.gives_points), table.rules.side_of[hand.seat]
    if has_points and not house_at(table.rules.house).by_spot:
        points = _house_points_by_face(table, site, fan, table.lays[0])
        for each in range(3):
            store(best.house_points, WIDTH * each, points[each])
    store_fan(best.fan, fan)
    for start in range(0, table.now.lay_count, WIDTH):
        _try_lays(best, table, hand, shore, start)
    if stack_spot_count(table, hand.seat) and has_points:
        _try_stacks_with_house_points(best, table, side, site, fan, price)
    elif stack_spot_count(table, hand.seat):
        _try_stacks(best, table, side, site, fan, price)
    return _pick_best(best, hand, stream)
