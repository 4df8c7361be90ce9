"""The quick evaluation, which values placements without making them.

It values up to 32 at once, one per lane, by their effect on the areas, the smarties and the hand.
"""

from typing import NamedTuple

from simulator import api
from simulator.api import Areas, Corners, Fan, Hand, Lanes, Mind, Row, Shore, Site, Table
from strategies import _features as f
from strategies import _house
from strategies._features import LANE_SHIFT, Weights, to_lanes
from strategies._house import HouseWeights

WORST = -30000  # the worth of an illegal placement
#: A bot that `_house.spares_rules` asks them about so many lays, and so many stacks.
_SPARING = 24


class AreaWeights(NamedTuple):
    """The quick weights of the area features for one side, in the lanes' unit."""

    side: int
    own: int
    leading: int
    trailing: int
    now: int  # the worth of the largest areas as they are
    neutral: tuple[int, int, int, int, int]
    own_bulk: int  # The two bulk weights are small, so they are not shifted.
    rival_bulk: int


@api.inline
def _lane_weight(weights: Weights, feature: int) -> int:
    return to_lanes(f.quick_weight(weights, feature))


@api.inline
def area_weights_for(table: Table, weights: Weights, side: int) -> AreaWeights:
    own, leading = _lane_weight(weights, f.OWN_AREA), _lane_weight(weights, f.LEADING_RIVAL)
    trailing, rivals = _lane_weight(weights, f.TRAILING_RIVAL), f.rival_scores(table, side)
    now = own * f.area_score(table, side) + leading * rivals[0] + trailing * rivals[1]
    sign = 1 - 2 * side
    neutral = (
        sign * _lane_weight(weights, f.NEUTRAL),
        sign * _lane_weight(weights, f.NEUTRAL + 1),
        sign * _lane_weight(weights, f.NEUTRAL + 2),
        sign * _lane_weight(weights, f.NEUTRAL + 3),
        sign * _lane_weight(weights, f.NEUTRAL + 4),
    )
    bulks = f.quick_weight(weights, f.OWN_BULK), f.quick_weight(weights, f.RIVAL_BULK)
    return AreaWeights(side, own, leading, trailing, now, neutral, bulks[0], bulks[1])


@api.inline
def _neutral_worth(area_weights: AreaWeights, areas: Areas) -> Lanes:
    (a, b, c, d, e), weight = f.neutral_features(areas), area_weights.neutral
    return a * weight[0] + b * weight[1] + c * weight[2] + d * weight[3] + e * weight[4]


@api.inline
def _bulk_gain(site: Site | Shore, fan: Fan, corners: Corners, area_weights: AreaWeights) -> Lanes:
    size, other = api.sizes_made(site, corners)
    gain = f.bulk(size) + f.bulk(other)
    for index in range(api.areas_near(site, corners)):
        gain += f.bulk(api.area_left(site, fan, corners, index).size)
        gain -= f.bulk(api.area_before(site, corners, index).size)
    return (
        gain
        * (area_weights.own_bulk if corners.side == area_weights.side else area_weights.rival_bulk)
        >> LANE_SHIFT
    )


@api.inline
def survey(table: Table, mind: Mind, spot: int) -> Site:
    """Survey a spot. Cuts that change no score are included only if `bulk` needs them."""
    return api.survey(table, mind, spot, not api.neutral_scoring_is_on(table))


@api.inline
def gains(table: Table, site: Site | Shore, fan: Fan, area_weights: AreaWeights) -> Lanes:
    """Return how much each lane's placement changes the areas' worth to `area_weights.side`."""
    first = api.largest_after(site, fan.first) + api.handicap(table, 0)
    second = api.largest_after(site, fan.second) + api.handicap(table, 1)
    own, rival = (second, first) if area_weights.side else (first, second)
    if api.neutral_scoring_is_on(table):
        made, other_made = api.neutral_made(table, site, fan)
        gain = _neutral_worth(area_weights, made) + _neutral_worth(area_weights, other_made)
        for index in range(api.areas_near(site, fan.third)):
            gain += _neutral_worth(area_weights, api.area_left(site, fan, fan.third, index))
            gain -= _neutral_worth(area_weights, api.area_before(site, fan.third, index))
    else:
        gain = _bulk_gain(site, fan, fan.first, area_weights)
        gain += _bulk_gain(site, fan, fan.second, area_weights)
    if api.sides(table) == 3:
        other = api.largest_after(site, fan.third) + api.handicap(table, 2)
        own, other = (other, own) if area_weights.side == 2 else (own, other)
        gain += _bulk_gain(site, fan, fan.third, area_weights)
        gain += api.minimum(rival, other) * area_weights.trailing
        rival = api.maximum(rival, other)
    return gain + own * area_weights.own + rival * area_weights.leading - area_weights.now


@api.inline
def tile_costs(table: Table, hand: Hand, weights: Weights) -> Lanes:
    """Return, for each face in the hand, the worth that is lost by no longer holding its tile."""
    costs, tiles, side = api.spread(0), api.tiles_in(hand), api.side_of(table, api.seat(hand))
    for place in range(api.count_bits(tiles)):
        worth = f.tile_worth(table, weights, side, api.lowest_bit(tiles))
        costs = api.with_tile_value(costs, place, to_lanes(worth))
        tiles &= tiles - 1
    return costs


@api.inline
def worths_at(
    table: Table,
    hand: Hand,
    mind: Mind,
    fan: Fan,
    area_weights: AreaWeights,
    house: HouseWeights,
    costs: Lanes,
    price: int,
    index: int,
) -> Lanes:
    """Return the worth of each of the hand's faces at an open spot, or WORST if it is illegal.

    `price` is what a stack costs, and `index` numbers the spot as `api.open_spot` does.
    """
    spot = api.open_spot(table, index)
    legal = api.legal_faces(table, index, fan.faces, api.match_waived(hand))
    site, cost = survey(table, mind, spot), price if api.is_stack(table, spot) else 0
    worths = gains(table, site, fan, area_weights) - costs - cost
    if house.side != api.NONE:
        worths += _house.gains(table, site, fan, legal, house)
    return _if_legal(legal, worths)


@api.kernel
def shortlist(
    table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool, best: Row[int], limit: int
) -> int:
    """Fill `best` with the `limit` best placements, packed and in order. Return how many.

    At most two are listed per spot, since a spot's faces tend to be alike.
    """
    seat, fan = api.seat(hand), api.fan_of(table, api.faces_in(hand))
    area_weights = area_weights_for(table, weights, api.side_of(table, seat))
    price = to_lanes(f.smartie_price(table, weights, seat))
    costs = tile_costs(table, hand, weights)
    house = _house.weights_for(table, weights, seat)
    spares, asked, listed, room = _house.spares_rules(table, weights), house, best, limit
    if spares:
        asked, listed = HouseWeights(api.NONE, 0, 0, 0, 0, 0), api.scratch()
        room = max(limit, _SPARING)
    for i in range(room):
        listed[i] = best[i] = pack(WORST, 0)
    shore_spots = api.shore_spots(table)
    for start in range(0, shore_spots, api.WIDTH):
        _list_lays(table, hand, mind, area_weights, asked, costs, start, listed, room)
    if spares:
        _ask_about(table, mind, fan, house, listed, room, best, limit)
    # Without `stacks`, it still stacks if the house rules leave nothing else.
    stacks = (stacks or worth_in(best[0]) == WORST) and api.smarties(table, seat) > 0
    for index in range(shore_spots, api.spot_count(table, stacks)):
        spot = api.open_spot(table, index)
        worths = worths_at(table, hand, mind, fan, area_weights, asked, costs, price, index)
        for _ in range(2):
            if not api.bits_of(worths > worth_in(listed[room - 1])):
                break
            at = best_lane(worths)
            placement = api.placement_of(spot, api.lane(fan.faces, at))
            insert(listed, room, pack(api.lane(worths, at), placement))
            worths = api.where(api.numbered() == at, WORST, worths)
    if spares:
        _ask_about(table, mind, fan, house, listed, room, best, limit)
    count = 0
    while count < limit and worth_in(best[count]) > WORST:
        count += 1
    return count


@api.kernel
def _ask_about(
    table: Table,
    mind: Mind,
    fan: Fan,
    house: HouseWeights,
    listed: Row[int],
    room: int,
    best: Row[int],
    limit: int,
) -> None:
    """Move the placements in `listed` to `best`, with the house rules' effects added."""
    for i in range(room):
        worth, placement, listed[i] = worth_in(listed[i]), choice_in(listed[i]), pack(WORST, 0)
        if worth > WORST:
            at = api.lowest_bit(api.bits_of(fan.faces == api.face_in(placement)))
            site, wanted = survey(table, mind, api.spot_in(placement)), api.numbered() == at
            worth += api.lane(_house.gains(table, site, fan, wanted, house), at)
            if max(worth, WORST + 1) > worth_in(best[limit - 1]):
                insert(best, limit, pack(max(worth, WORST + 1), placement))


@api.inline
def _list_lays(
    table: Table,
    hand: Hand,
    mind: Mind,
    area_weights: AreaWeights,
    house: HouseWeights,
    costs: Lanes,
    start: int,
    best: Row[int],
    limit: int,
) -> None:
    """Add to a shortlist the best lays at the 32 shore spots from `start`, one spot per lane."""
    shore, faces = api.survey_shore(table, mind, start), api.faces_in(hand)
    first = second = api.spread(WORST)
    first_face = second_face = api.spread(0)
    lanes = api.bits_of(faces != 0)
    while lanes:
        at = api.lowest_bit(lanes)
        face, cost = api.lane(faces, at), api.lane(costs, at)
        lanes &= lanes - 1
        fan = api.fan_of(table, api.spread(face))
        worths = gains(table, shore, fan, area_weights) - cost
        legal = api.fits_shore(shore, face, api.match_waived(hand))
        if house.side != api.NONE:
            worths += _house.gains(table, shore, fan, legal, house)
        worths = _if_legal(legal, worths)
        second_face = api.where(
            worths > first, first_face, api.where(worths > second, face, second_face)
        )
        first_face = api.where(worths > first, face, first_face)
        first, second = api.maximum(first, worths), api.maximum(second, api.minimum(first, worths))
    while api.bits_of(first > worth_in(best[limit - 1])):
        at = best_lane(first)
        placement = api.placement_of(api.open_spot(table, start + at), api.lane(first_face, at))
        insert(best, limit, pack(api.lane(first, at), placement))
        taken = api.numbered() == at
        first, second = api.where(taken, second, first), api.where(taken, WORST, second)
        first_face = api.where(taken, second_face, first_face)


@api.inline
def _if_legal(legal: Lanes, worths: Lanes) -> Lanes:
    return api.where(legal, api.maximum(worths, WORST + 1), WORST)


@api.inline
def best_lane(worths: Lanes) -> int:
    return api.lowest_bit(api.bits_of(worths == api.highest(worths)))


@api.inline
def pack(worth: int, choice: int) -> int:
    """Combine a worth and a choice in one integer, which sorts by the worth."""
    return worth << 32 | choice


@api.inline
def worth_in(packed: int) -> int:
    return packed >> 32


@api.inline
def choice_in(packed: int) -> int:
    return packed & 0xFFFF_FFFF


@api.inline
def insert(best: Row[int], count: int, new: int) -> None:
    """Insert a packed choice among the first `count`, best first. The last one drops out."""
    at = count - 1
    while at > 0 and worth_in(best[at - 1]) < worth_in(new):
        best[at] = best[at - 1]
        at -= 1
    best[at] = new
