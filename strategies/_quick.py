"""The quick evaluation: all the faces at a spot at once, by what they do to the areas."""

from typing import NamedTuple

from simulator import api
from simulator.api import Areas, Corners, Fan, Hand, Lanes, Mind, Row, Shore, Site, Table
from strategies import _features as f
from strategies._features import Weights

COARSE = 3  # lanes hold 16 bits, so their worths are shifted down by this many
WORST = -30000
_MAX_HOUSE_GAIN = 60  # in points; more might not fit a lane


class Scales(NamedTuple):
    """The quick weights of the areas, for one side, in the lanes' units."""

    side: int
    own: int
    leading: int
    trailing: int
    now: int  # the worth of the largest areas as they are
    neutral: tuple[int, int, int, int, int]
    own_bulk: int  # these two are small, so they keep the finer unit
    rival_bulk: int


@api.inline
def coarse(worth: int) -> int:
    return (worth + (1 << COARSE - 1)) >> COARSE


@api.inline
def _scale(weights: Weights, feature: int) -> int:
    return coarse(f.quick(weights, feature))


@api.inline
def scales_for(table: Table, weights: Weights, side: int) -> Scales:
    own, leading = _scale(weights, f.OWN_AREA), _scale(weights, f.LEADING_RIVAL)
    trailing, rivals = _scale(weights, f.TRAILING_RIVAL), f.rival_scores(table, side)
    now = own * f.area_score(table, side) + leading * rivals[0] + trailing * rivals[1]
    sign = 1 - 2 * side
    neutral = (
        sign * _scale(weights, f.NEUTRAL),
        sign * _scale(weights, f.NEUTRAL + 1),
        sign * _scale(weights, f.NEUTRAL + 2),
        sign * _scale(weights, f.NEUTRAL + 3),
        sign * _scale(weights, f.NEUTRAL + 4),
    )
    bulks = f.quick(weights, f.OWN_BULK), f.quick(weights, f.RIVAL_BULK)
    return Scales(side, own, leading, trailing, now, neutral, bulks[0], bulks[1])


@api.inline
def _neutral_worth(scales: Scales, areas: Areas) -> Lanes:
    (a, b, c, d, e), by = f.neutral_features(areas), scales.neutral
    return a * by[0] + b * by[1] + c * by[2] + d * by[3] + e * by[4]


@api.inline
def _bulk_gain(site: Site | Shore, fan: Fan, corners: Corners, scales: Scales) -> Lanes:
    size, other = api.sizes_made(site, corners)
    gain = f.bulk(size) + f.bulk(other)
    for index in range(api.areas_near(site, corners)):
        gain += f.bulk(api.area_left(site, fan, corners, index).size)
        gain -= f.bulk(api.area_before(site, corners, index).size)
    return gain * (scales.own_bulk if corners.side == scales.side else scales.rival_bulk) >> COARSE


@api.inline
def survey(table: Table, mind: Mind, spot: int) -> Site:
    """Only `bulk` looks at the cuts that change no score."""
    return api.survey(table, mind, spot, not api.neutral_scoring_is_on(table))


@api.inline
def gains(table: Table, site: Site | Shore, fan: Fan, scales: Scales) -> Lanes:
    """How much each face would change the areas' worth to `scales.side`."""
    first = api.largest_after(site, fan.first) + api.handicap(table, 0)
    second = api.largest_after(site, fan.second) + api.handicap(table, 1)
    own, rival = (second, first) if scales.side else (first, second)
    if api.neutral_scoring_is_on(table):
        made, other_made = api.neutral_made(table, site, fan)
        gain = _neutral_worth(scales, made) + _neutral_worth(scales, other_made)
        for index in range(api.areas_near(site, fan.third)):
            gain += _neutral_worth(scales, api.area_left(site, fan, fan.third, index))
            gain -= _neutral_worth(scales, api.area_before(site, fan.third, index))
    else:
        gain = _bulk_gain(site, fan, fan.first, scales)
        gain += _bulk_gain(site, fan, fan.second, scales)
    if api.sides(table) == 3:
        other = api.largest_after(site, fan.third) + api.handicap(table, 2)
        own, other = (other, own) if scales.side == 2 else (own, other)
        gain += _bulk_gain(site, fan, fan.third, scales)
        gain += api.minimum(rival, other) * scales.trailing
        rival = api.maximum(rival, other)
    return gain + own * scales.own + rival * scales.leading - scales.now


@api.kernel
def _house_gains(
    table: Table, site: Site, fan: Fan, legal: Lanes, weights: Weights, side: int
) -> Lanes:
    """What each legal face's change of `house_lead` is worth."""
    after, rivals = api.house_points_after(table, site, fan, legal), api.sides(table) - 1
    gain = api.spread(0)
    for each in range(api.sides(table)):
        gain += (after[each] - api.house_points(table, each)) * (rivals if each == side else -1)
    limit = _MAX_HOUSE_GAIN * rivals
    point = max(min(f.POINT + f.quick(weights, f.HOUSE_LEAD), 2 * f.POINT), 0)
    return api.maximum(api.minimum(gain, limit), -limit) * (coarse(point) // rivals)


@api.inline
def parting_costs(table: Table, hand: Hand, weights: Weights) -> Lanes:
    """For each of the hand's faces, what keeping its tile would be worth."""
    parting, tiles, side = api.spread(0), api.tiles_in(hand), api.side_of(table, api.seat(hand))
    for place in range(api.count_bits(tiles)):
        worth = f.tile_worth(table, weights, side, api.lowest_bit(tiles))
        parting = api.with_tile_value(parting, place, coarse(worth))
        tiles &= tiles - 1
    return parting


@api.inline
def worths_at(
    table: Table,
    hand: Hand,
    mind: Mind,
    weights: Weights,
    fan: Fan,
    scales: Scales,
    parting: Lanes,
    price: int,
    index: int,
) -> Lanes:
    """The worth of each of the hand's faces in an open spot, and WORST where it is not legal."""
    spot = api.open_spot(table, index)
    legal = api.legal_faces(table, index, fan.faces, api.match_waived(hand))
    site, cost = survey(table, mind, spot), price if api.is_stack(table, spot) else 0
    worths = gains(table, site, fan, scales) - parting - cost
    if api.house_points_are_on(table):
        worths += _house_gains(table, site, fan, legal, weights, scales.side)
    return _if(legal, worths)


@api.kernel
def shortlist(
    table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool, best: Row[int], room: int
) -> int:
    """Put the `room` best placements in `best` as entries, and return how many there are.

    No spot has more than two, since a spot's faces tend to be alike.
    """
    seat, fan = api.seat(hand), api.fan_of(table, api.faces_in(hand))
    scales = scales_for(table, weights, api.side_of(table, seat))
    price = coarse(f.smartie_price(table, weights, seat))
    parting = parting_costs(table, hand, weights)
    for i in range(room):
        best[i] = entry(WORST, 0)
    by_shore = 0 if api.house_points_are_on(table) else api.shore_spots(table)
    for start in range(0, by_shore, api.WIDTH):
        _list_lays(table, hand, mind, scales, parting, start, best, room)
    for index in range(by_shore, api.spot_count(table, api.smarties(table, seat) > 0)):
        # Without `stacks`, it still stacks if the house rules leave nothing else.
        if index == api.shore_spots(table) and not stacks and worth_in(best[0]) > WORST:
            break
        spot = api.open_spot(table, index)
        worths = worths_at(table, hand, mind, weights, fan, scales, parting, price, index)
        for _ in range(2):
            if not api.bits_of(worths > worth_in(best[room - 1])):
                break
            at = best_lane(worths)
            placement = api.placement_of(spot, api.lane(fan.faces, at))
            insert(best, room, entry(api.lane(worths, at), placement))
            worths = api.where(api.numbered() == at, WORST, worths)
    count = 0
    while count < room and worth_in(best[count]) > WORST:
        count += 1
    return count


@api.inline
def _list_lays(
    table: Table,
    hand: Hand,
    mind: Mind,
    scales: Scales,
    parting: Lanes,
    start: int,
    best: Row[int],
    room: int,
) -> None:
    """Do as `shortlist` does for 32 spots at once: here a lane is a spot."""
    shore, faces = api.survey_shore(table, mind, start), api.faces_in(hand)
    first = second = api.spread(WORST)
    first_face = second_face = api.spread(0)
    lanes = api.bits_of(faces != 0)
    while lanes:
        at = api.lowest_bit(lanes)
        face, cost = api.lane(faces, at), api.lane(parting, at)
        lanes &= lanes - 1
        worths = gains(table, shore, api.fan_of(table, api.spread(face)), scales) - cost
        worths = _if(api.fits_shore(shore, face, api.match_waived(hand)), worths)
        second_face = api.where(
            worths > first, first_face, api.where(worths > second, face, second_face)
        )
        first_face = api.where(worths > first, face, first_face)
        first, second = api.maximum(first, worths), api.maximum(second, api.minimum(first, worths))
    while api.bits_of(first > worth_in(best[room - 1])):
        at = best_lane(first)
        placement = api.placement_of(api.open_spot(table, start + at), api.lane(first_face, at))
        insert(best, room, entry(api.lane(first, at), placement))
        taken = api.numbered() == at
        first, second = api.where(taken, second, first), api.where(taken, WORST, second)
        first_face = api.where(taken, second_face, first_face)


@api.inline
def _if(legal: Lanes, worths: Lanes) -> Lanes:
    return api.where(legal, api.maximum(worths, WORST + 1), WORST)


@api.inline
def best_lane(worths: Lanes) -> int:
    return api.lowest_bit(api.bits_of(worths == api.highest(worths)))


@api.inline
def entry(worth: int, choice: int) -> int:
    return worth << 32 | choice


@api.inline
def worth_in(listed: int) -> int:
    return listed >> 32


@api.inline
def choice_in(listed: int) -> int:
    return listed & 0xFFFF_FFFF


@api.inline
def insert(best: Row[int], count: int, new: int) -> None:
    """Put an entry in its place among the first `count`, the best first, dropping the last."""
    at = count - 1
    while at > 0 and worth_in(best[at - 1]) < worth_in(new):
        best[at] = best[at - 1]
        at -= 1
    best[at] = new
