"""The full evaluation: make a placement, then add what each side could gain with its next tile."""

from typing import NamedTuple

from simulator import api
from simulator.api import Fan, Hand, Lanes, Mind, Row, Table
from strategies import _features as f
from strategies import _house, _quick
from strategies._features import Weights, to_lanes
from strategies._quick import WORST

_POINT = f.POINT >> f.LANE_SHIFT
_SIXTEENTHS = 3  # the right shift from the lanes' unit to sixteenths of a point
#: Surveying spots takes most of a bot's time, and one placement changes little far from it. So the
#: gains that the mind remembers there are used again, if they are below one of these limits.
NO_GAINS, SMALL_GAINS, ALL_GAINS = 0, 5 * _POINT, -WORST


class NextTiles(NamedTuple):
    """Up to eight tiles that either side may place next. Their faces fill the 32 lanes."""

    tiles: int  # as bits
    unseen: Lanes  # the unseen copies of each lane's tile, counted up to 3


class Gains(NamedTuple):
    """What each face could gain, over the spots examined so far."""

    best: Lanes  # the largest gain
    breadth: Lanes  # a quarter of the sum of the positive gains


class Threat(NamedTuple):
    """The next rival's best stack."""

    spot: int  # or NONE
    excess: int  # how much more it gains than laying, once the smartie is paid for
    has_won: bool  # whether a house rule ends the game first, with our side the winner


@api.kernel
def next_tiles_for(table: Table, hand: Hand) -> NextTiles:
    """Pick the tiles of the hand, then the unseen ones that a rival is likeliest to use."""
    tiles = api.tiles_in(hand)
    rival = api.colour(table, api.side_of(table, f.next_rival(table)))
    likely, count, limit = api.scratch(), 0, 8 - api.count_bits(tiles)
    for tile in range(api.TILE_TYPES):
        copies = api.unseen_copies(table, hand, tile)
        if copies > 0 and not tiles >> tile & 1:
            count += 1
            priority = copies + api.count_bits(api.corners_of(tile, rival))
            _quick.insert(likely, count, _quick.pack(priority, tile))
    for i in range(min(count, limit)):
        tiles |= 1 << _quick.choice_in(likely[i])
    unseen, rest = api.spread(0), tiles
    for place in range(api.count_bits(tiles)):
        copies = api.unseen_copies(table, hand, api.lowest_bit(rest))
        unseen = api.with_tile_value(unseen, place, min(copies, 3))
        rest &= rest - 1
    return NextTiles(tiles, unseen)


@api.inline
def _kept_faces(hand: Hand, next_tiles: NextTiles, played: int) -> Lanes:
    """Return 1 in the lanes whose tile is still in the hand once `played` has left it."""
    kept, rest = api.spread(0), next_tiles.tiles
    for place in range(api.count_bits(rest)):
        tile = api.lowest_bit(rest)
        kept = api.with_tile_value(kept, place, int(api.copies_in(hand, tile) > (tile == played)))
        rest &= rest - 1
    return kept


@api.inline
def _with_gain(so_far: Gains, gain: Lanes) -> Gains:
    return Gains(api.maximum(so_far.best, gain), so_far.breadth + (api.maximum(gain, 0) >> 2))


@api.inline
def _second_best(second: Lanes, so_far: Gains, gain: Lanes) -> Lanes:
    return api.maximum(second, api.minimum(so_far.best, gain))


@api.inline
def _mean_gain(gain: Lanes, copies: Lanes) -> int:
    """Return the gain of a tile's best face, averaged over the tiles and weighted by `copies`."""
    eighths = api.minimum(api.best_of_four(gain) >> _SIXTEENTHS + 1, 255)  # so that the sum fits
    return 2 * api.total(eighths * copies) // max(api.total(copies), 1)


@api.inline
def _describe_gains(features: Row[int], at: int, so_far: Gains, copies: Lanes) -> None:
    features[at], features[at + 1] = (
        _mean_gain(so_far.best, copies),
        _mean_gain(so_far.breadth, copies),
    )


@api.inline
def _is_beside(table: Table, spot: int, placement: int) -> bool:
    """Return whether a spot overlaps or touches a placement, which may be NONE."""
    if placement == api.NONE:
        return False
    x, y = api.coordinates(table, spot)
    placed_x, placed_y = api.coordinates(table, api.spot_in(placement))
    return max(abs(x - placed_x), abs(y - placed_y)) <= 2


@api.kernel
def describe(
    features: Row[int],
    table: Table,
    hand: Hand,
    mind: Mind,
    weights: Weights,
    next_tiles: NextTiles,
    placement: int,
    stacks: bool,
    trusted: int,
) -> Threat:
    """Write all features into a row of zeros, and return the threat that the position leaves.

    `placement` is on the table although `hand` still lists its tile, or is NONE. `trusted` says
    which remembered gains to use.
    """
    seat = api.seat(hand)
    side = api.side_of(table, seat)
    played = api.NONE if placement == api.NONE else api.tile_of(api.face_in(placement))
    f.describe_areas(features, table, side)
    f.describe_smarties(features, table, seat, stacks)
    if _house.rules_act(table):
        _house.describe(features, table, side)
    f.describe_hand(features, table, hand, played)
    if api.turns_left(table) == 0 or features[f.GAME_ENDS]:
        return Threat(api.NONE, 0, features[f.GAME_ENDS] > 0)
    fan = api.fan_of(table, api.faces_of(next_tiles.tiles))
    area_weights = _quick.area_weights_for(table, weights, side)
    our_lay = their_lay = our_stack = their_stack = Gains(api.spread(-2 * _POINT), api.spread(0))
    we_stack, they_stack = features[f.OWN_SMARTIES] > 0, features[f.NEXT_SMARTIES] > 0
    worst_spot, worst, worst_lane = api.NONE, 0, 0
    our_second = their_second = their_second_lay = api.spread(0)
    for index in range(api.spot_count(table, we_stack | they_stack)):
        spot = api.open_spot(table, index)
        legal = api.legal_faces(table, index, fan.faces, False)
        gain = api.remembered(mind, spot)
        is_trusted = not api.bits_of(api.maximum(gain, -gain) >= trusted)
        if _is_beside(table, spot, placement) | (not is_trusted):
            gain = _quick.gains(table, _quick.survey(table, mind, spot), fan, area_weights)
            if placement == api.NONE:
                api.remember(mind, spot, gain)
        ours, theirs = api.where(legal, gain, WORST), api.where(legal, -gain, WORST)
        if api.is_stack(table, spot):
            our_second = _second_best(our_second, our_stack, ours)
            their_second = _second_best(their_second, their_stack, theirs)
            our_stack, their_stack = _with_gain(our_stack, ours), _with_gain(their_stack, theirs)
            if api.bits_of(theirs > worst):
                worst_spot, worst = spot, api.highest(theirs)
                worst_lane = _quick.best_lane(theirs)
        else:
            their_second_lay = _second_best(their_second_lay, their_lay, theirs)
            our_lay, their_lay = _with_gain(our_lay, ours), _with_gain(their_lay, theirs)
    kept = _kept_faces(hand, next_tiles, played)
    our_copies = next_tiles.unseen + kept
    our_move, their_move, excess = our_lay.best, their_lay.best, 0
    _describe_gains(features, f.OUR_LAY, our_lay, our_copies)
    _describe_gains(features, f.THEIR_LAY, their_lay, next_tiles.unseen)
    if we_stack:
        price = to_lanes(f.smartie_price(table, weights, seat))
        our_move = api.maximum(our_move, our_stack.best - price)
        _describe_gains(features, f.OUR_STACK, our_stack, our_copies)
        features[f.OUR_SECOND_STACK] = _mean_gain(our_second, our_copies)
    if they_stack:
        price = to_lanes(f.smartie_price(table, weights, f.next_rival(table)))
        if api.house_points_are_on(table) and worst_spot != api.NONE and _rival_is_next(table):
            house_loss = _house_loss(table, mind, fan, weights, seat, worst_spot, worst_lane)
            features[f.THEIR_HOUSE], price = house_loss >> _SIXTEENTHS, price - house_loss
        their_move = api.maximum(their_move, their_stack.best - price)
        excess = worst - price - (features[f.THEIR_LAY] << _SIXTEENTHS)
        _describe_gains(features, f.THEIR_STACK, their_stack, next_tiles.unseen)
        features[f.THEIR_SECOND_STACK] = _mean_gain(their_second, next_tiles.unseen)
    features[f.OUR_MOVE] = _mean_gain(our_move, our_copies)
    features[f.THEIR_MOVE] = _mean_gain(their_move, next_tiles.unseen)
    features[f.OUR_KEPT_LAY] = api.highest(our_lay.best & (kept > 0)) >> _SIXTEENTHS
    features[f.OUR_KEPT_MOVE] = api.highest(our_move & (kept > 0)) >> _SIXTEENTHS
    features[f.THEIR_SECOND_LAY] = _mean_gain(their_second_lay, next_tiles.unseen)
    may_finish = api.house_rules_end_games(table) and _rival_is_next(table)
    if may_finish and not _house.spares_rules(table, weights):
        finishes = _finishing_faces(table, mind, fan, side, they_stack)
        features[f.THEIR_FINISH] = _mean_gain(finishes & _POINT, next_tiles.unseen)
    f.describe_spread(features, table, side)
    _describe_order(features, table, side)
    return Threat(worst_spot if they_stack else api.NONE, excess << f.LANE_SHIFT, False)


@api.inline
def _rival_is_next(table: Table) -> bool:
    """Return whether a rival plays next. The house rules can be asked only about the next turn."""
    now, then = api.seat_on(table, api.turn(table)), api.seat_on(table, api.turn(table) + 1)
    return api.side_of(table, now) != api.side_of(table, then)


@api.kernel
def _house_loss(
    table: Table, mind: Mind, fan: Fan, weights: Weights, seat: int, spot: int, lane: int
) -> int:
    """Return the worth of the house points that a rival's reply would cost our side."""
    site, wanted = _quick.survey(table, mind, spot), api.numbered() == lane
    house = _house.weights_for(table, weights, seat)
    return -api.lane(_house.point_gains(table, site, fan, wanted, house), lane)


@api.kernel
def _finishing_faces(table: Table, mind: Mind, fan: Fan, side: int, stacks: bool) -> Lanes:
    """Return the mask of the faces with which the next seat can end the game to a side's loss."""
    found = api.spread(0)
    for index in range(api.spot_count(table, stacks)):
        site = _quick.survey(table, mind, api.open_spot(table, index))
        wanted = api.legal_faces(table, index, fan.faces, False) & ~found
        found |= _house.endings(table, site, fan, wanted, side) < 0
    return found


@api.inline
def _describe_order(features: Row[int], table: Table, side: int) -> None:
    """Write the `again_*` or `twice_*` features, according to who moves next."""
    turn = api.turn(table)
    if api.side_of(table, api.seat_on(table, turn + 1)) == side:
        features[f.AGAIN], features[f.AGAIN + 1] = features[f.OUR_MOVE], features[f.OUR_KEPT_MOVE]
        features[f.AGAIN + 2] = features[f.THEIR_MOVE]
    elif api.turns_left(table) > 1 and api.side_of(table, api.seat_on(table, turn + 2)) != side:
        features[f.TWICE], features[f.TWICE + 1] = features[f.THEIR_MOVE], features[f.THEIR_LAY + 1]
        features[f.TWICE + 2] = features[f.THEIR_STACK + 1]


@api.inline
def _worth(features: Row[int], weights: Weights, table: Table, hand: Hand) -> int:
    return f.full_worth(features, weights) + _house.face_worth(
        features, table, api.side_of(table, api.seat(hand))
    )


@api.kernel
def worth_now(
    table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool
) -> tuple[int, Threat]:
    """Return the worth of the position and its threat. This turn's tile must have left `hand`."""
    features, next_tiles = api.scratch(), next_tiles_for(table, hand)
    threat = describe(features, table, hand, mind, weights, next_tiles, api.NONE, stacks, NO_GAINS)
    return _worth(features, weights, table, hand), threat


@api.kernel
def worth_secured(
    table: Table, hand: Hand, mind: Mind, weights: Weights, turn: int, stacks: bool
) -> int:
    """Return the worth of the position once the tile of this turn is secured. Uses draft 0.

    `worth_now` must just have found a threat on this table. Securing changes none of its gains.
    """
    draft, features = api.draft_of(table, mind, 0), api.scratch()
    api.secure(draft, turn)
    after, next_tiles = api.table_of(draft), next_tiles_for(table, hand)
    describe(features, after, hand, mind, weights, next_tiles, api.NONE, stacks, ALL_GAINS)
    return _worth(features, weights, after, hand)


@api.kernel
def worth_after(
    table: Table,
    hand: Hand,
    mind: Mind,
    weights: Weights,
    next_tiles: NextTiles,
    placement: int,
    stacks: bool,
    trusted: int,
) -> tuple[int, Threat]:
    """Return the worth of the position after a placement, and its threat. Uses draft 0.

    Unless `trusted` is NO_GAINS, `_quick.shortlist_ahead` must just have examined this table.
    """
    draft, features = api.draft_of(table, mind, 0), api.scratch()
    api.place(draft, placement)
    after = api.table_of(draft)
    threat = describe(features, after, hand, mind, weights, next_tiles, placement, stacks, trusted)
    return _worth(features, weights, after, hand), threat
