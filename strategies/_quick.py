"""The quick evaluation, which values placements without making them.

It values up to 32 at once, one per lane, by their effect on the areas, the smarties and the hand.
"""

from typing import NamedTuple

from simulator import api
from simulator.api import Areas, Corners, Fan, Hand, Lanes, Mind, Row, Site, Table
from strategies import _features as f
from strategies import _house
from strategies._features import LANE_SHIFT, Weights, to_lanes
from strategies._house import HouseWeights

WORST = -30000  # the worth of an illegal placement
#: A bot that `_house.spares_rules` asks them about so many lays, and so many stacks.
_SPARING = 24
#: A spot's faces tend to be alike. A list of up to so many placements takes only the best of them.
SHORT = 4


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
def _bulk_gain(site: Site, fan: Fan, corners: Corners, area_weights: AreaWeights) -> Lanes:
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
def gains(table: Table, site: Site, fan: Fan, area_weights: AreaWeights) -> Lanes:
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


class Valuer(NamedTuple):
    """All that `worths_at` needs to know for a turn, worked out once."""

    fan: Fan
    held: Lanes  # the fan's faces that are in the hand, with 0 in the other lanes
    costs: Lanes  # the worth that is lost by no longer holding each face's tile
    price: int  # what a stack costs
    area_weights: AreaWeights
    house: HouseWeights


@api.inline
def valuer_for(
    table: Table, hand: Hand, weights: Weights, tiles: int, house: HouseWeights
) -> Valuer:
    """Prepare to value the faces of up to eight `tiles` (as bits), which include the hand's."""
    seat, fan = api.seat(hand), api.fan_of(table, api.faces_of(tiles))
    held = costs = api.spread(0)
    side = api.side_of(table, seat)
    for place in range(api.count_bits(tiles)):
        tile = api.lowest_bit(tiles)
        tiles &= tiles - 1
        if api.copies_in(hand, tile):
            cost = to_lanes(f.tile_worth(table, weights, side, tile))
            costs = api.with_tile_value(costs, place, cost)
            held = api.with_tile_value(held, place, -1)
    price = to_lanes(f.smartie_price(table, weights, seat))
    area_weights = area_weights_for(table, weights, side)
    return Valuer(fan, fan.faces & held, costs, price, area_weights, house)


@api.inline
def worths_at(table: Table, hand: Hand, mind: Mind, valuer: Valuer, index: int) -> Lanes:
    """Return the worth of each face at the open spot with this index, or WORST if it is illegal.

    The mind remembers every face's `gains` there, legal or not.
    """
    spot, fan = api.open_spot(table, index), valuer.fan
    legal = api.legal_faces(table, index, valuer.held, api.match_waived(hand))
    site, price = survey(table, mind, spot), valuer.price if api.is_stack(table, spot) else 0
    gain = gains(table, site, fan, valuer.area_weights)
    api.remember(mind, spot, gain)
    worths = gain - valuer.costs - price
    if valuer.house.side != api.NONE:
        worths += _house.gains(table, site, fan, legal, valuer.house)
    return api.where(legal, api.maximum(worths, WORST + 1), WORST)


@api.inline
def shortlist(
    table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool, best: Row[int], limit: int
) -> int:
    """Fill `best` with the `limit` best placements, packed and in order. Return how many."""
    return shortlist_ahead(table, hand, mind, weights, stacks, best, limit, 0)


@api.kernel
def shortlist_ahead(
    table: Table,
    hand: Hand,
    mind: Mind,
    weights: Weights,
    stacks: bool,
    best: Row[int],
    limit: int,
    next_tiles: int,
) -> int:
    """Make a `shortlist`, and remember the `gains` of `next_tiles` wherever one could go next.

    `next_tiles` are up to eight tiles as bits, which include those of the hand, or 0.
    """
    seat, tiles = api.seat(hand), next_tiles | api.tiles_in(hand)
    house = _house.weights_for(table, weights, seat)
    spares, asked, listed, room = _house.spares_rules(table, weights), house, best, limit
    if spares:
        asked, listed, room = _house.unasked(), api.scratch(), max(limit, _SPARING)
    for i in range(room):
        listed[i] = best[i] = pack(WORST, 0)
    _list_spots(table, hand, mind, weights, asked, tiles, False, listed, room)
    if spares:
        _ask_about(table, hand, mind, house, listed, room, best, limit)
    # Without `stacks`, it still stacks if the house rules leave nothing else.
    if (stacks or worth_in(best[0]) == WORST) and api.smarties(table, seat) > 0:
        _list_spots(table, hand, mind, weights, asked, tiles, True, listed, room)
        if spares:
            _ask_about(table, hand, mind, house, listed, room, best, limit)
    elif next_tiles and _anyone_may_stack(table):
        _list_spots(table, hand, mind, weights, _house.unasked(), tiles, True, api.scratch(), 1)
    count = 0
    while count < limit and worth_in(best[count]) > WORST:
        count += 1
    return count


@api.inline
def _anyone_may_stack(table: Table) -> bool:
    """Return whether any seat has a smartie, or may have one after this turn."""
    smarties = 0
    for seat in range(api.players(table)):
        smarties += api.smarties(table, seat)
    return smarties > 0 or api.house_rules_give_smarties(table)


@api.kernel
def _list_spots(
    table: Table,
    hand: Hand,
    mind: Mind,
    weights: Weights,
    house: HouseWeights,
    tiles: int,
    stacking: bool,
    best: Row[int],
    limit: int,
) -> None:
    """Add to a list the best lays, or else the best stacks: one or two at each spot."""
    valuer = valuer_for(table, hand, weights, tiles, house)
    for index in range(api.spot_count(table, False) * stacking, api.spot_count(table, stacking)):
        worths = worths_at(table, hand, mind, valuer, index)
        for _ in range(1 if limit <= SHORT else 2):
            if not api.bits_of(worths > worth_in(best[limit - 1])):
                break
            at = best_lane(worths)
            placement = api.placement_of(api.open_spot(table, index), api.lane(valuer.held, at))
            insert(best, limit, pack(api.lane(worths, at), placement))
            worths = api.where(api.numbered() == at, WORST, worths)


@api.kernel
def _ask_about(
    table: Table,
    hand: Hand,
    mind: Mind,
    house: HouseWeights,
    listed: Row[int],
    room: int,
    best: Row[int],
    limit: int,
) -> None:
    """Move the placements in `listed` to `best`, with the house rules' effects added."""
    fan = api.fan_of(table, api.faces_in(hand))
    for i in range(room):
        worth, placement, listed[i] = worth_in(listed[i]), choice_in(listed[i]), pack(WORST, 0)
        if worth > WORST:
            at = api.lowest_bit(api.bits_of(fan.faces == api.face_in(placement)))
            site, wanted = survey(table, mind, api.spot_in(placement)), api.numbered() == at
            worth += api.lane(_house.gains(table, site, fan, wanted, house), at)
            if max(worth, WORST + 1) > worth_in(best[limit - 1]):
                insert(best, limit, pack(max(worth, WORST + 1), placement))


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
