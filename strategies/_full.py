"""The full evaluation: make the placement, and use the quick one on what could come next."""

from typing import NamedTuple

from simulator import api
from simulator.api import Hand, Lanes, Mind, Row, Table
from strategies import _features as f
from strategies import _quick
from strategies._features import Weights
from strategies._quick import WORST, coarse

_POINT = f.POINT >> _quick.COARSE
_SIXTEENTHS = 3  # the shift from the lanes' unit


class Outlook(NamedTuple):
    """Up to eight tiles that may come next, from either side."""

    tiles: int
    unseen: Lanes  # how many copies of each lane's tile


class Chances(NamedTuple):
    """For each face, over the spots seen so far: its best gain, and a quarter of all its gains."""

    best: Lanes
    breadth: Lanes


class Threat(NamedTuple):
    """The next seat's best stack, and by how much it beats laying once the smartie is paid."""

    spot: int
    excess: int


@api.kernel
def outlook_for(table: Table, hand: Hand) -> Outlook:
    """The hand's tiles, up to five, then the unseen ones that the next seat is likeliest to use."""
    tiles = api.tiles_in(hand)
    while api.count_bits(tiles) > 5:
        tiles &= tiles - 1
    rival = api.colour(table, api.side_of(table, f.next_rival(table)))
    likely, count, room = api.scratch(), 0, 8 - api.count_bits(tiles)
    for tile in range(api.TILE_TYPES):
        copies = api.unseen_copies(table, hand, tile)
        if copies > 0 and not tiles >> tile & 1:
            count += 1
            appeal = copies + api.count_bits(api.corners_of(tile, rival))
            _quick.insert(likely, count, _quick.entry(appeal, tile))
    for i in range(min(count, room)):
        tiles |= 1 << _quick.choice_in(likely[i])
    unseen, rest = api.spread(0), tiles
    for place in range(api.count_bits(tiles)):
        copies = api.unseen_copies(table, hand, api.lowest_bit(rest))
        unseen = api.with_tile_value(unseen, place, min(copies, 3))
        rest &= rest - 1
    return Outlook(tiles, unseen)


@api.inline
def _kept(hand: Hand, outlook: Outlook, played: int) -> Lanes:
    kept, rest = api.spread(0), outlook.tiles
    for place in range(api.count_bits(rest)):
        tile = api.lowest_bit(rest)
        kept = api.with_tile_value(kept, place, int(api.copies_in(hand, tile) > (tile == played)))
        rest &= rest - 1
    return kept


@api.inline
def _with(chances: Chances, gain: Lanes) -> Chances:
    return Chances(api.maximum(chances.best, gain), chances.breadth + (api.maximum(gain, 0) >> 2))


@api.inline
def _second(second: Lanes, chances: Chances, gain: Lanes) -> Lanes:
    return api.maximum(second, api.minimum(chances.best, gain))


@api.inline
def _usual(gain: Lanes, copies: Lanes) -> int:
    """The mean, over tiles, of what a tile's best face gains."""
    eighths = api.minimum(api.best_of_four(gain) >> _SIXTEENTHS + 1, 255)  # so that the sum fits
    return 2 * api.total(eighths * copies) // max(api.total(copies), 1)


@api.inline
def _note(features: Row[int], at: int, chances: Chances, copies: Lanes) -> None:
    features[at], features[at + 1] = _usual(chances.best, copies), _usual(chances.breadth, copies)


@api.kernel
def describe(
    features: Row[int],
    table: Table,
    hand: Hand,
    mind: Mind,
    weights: Weights,
    outlook: Outlook,
    played: int,
    stacks: bool,
) -> Threat:
    """Fill in zeroed features. `played` is a tile on the table that `hand` still lists, or NONE."""
    seat = api.seat(hand)
    side = api.side_of(table, seat)
    f.describe_areas(features, table, side)
    f.describe_smarties(features, table, weights, seat, stacks)
    features[f.HOUSE_LEAD] = f.house_lead(table, side) // f.POINT
    f.describe_hand(features, table, hand, played)
    if api.turns_left(table) == 0:
        return Threat(api.NONE, 0)
    fan = api.fan_of(table, api.faces_of(outlook.tiles))
    scales = _quick.scales_for(table, weights, side)
    our_lay = their_lay = our_stack = their_stack = Chances(api.spread(-2 * _POINT), api.spread(0))
    we_stack, they_stack = features[f.OWN_SMARTIES] > 0, features[f.NEXT_SMARTIES] > 0
    worst_spot, worst = api.NONE, 0
    our_second = their_second = their_second_lay = api.spread(0)
    for index in range(api.spot_count(table, we_stack | they_stack)):
        spot = api.open_spot(table, index)
        legal = api.legal_faces(table, index, fan.faces, False)
        gain = _quick.gains(table, _quick.survey(table, mind, spot), fan, scales)
        ours, theirs = api.where(legal, gain, WORST), api.where(legal, -gain, WORST)
        if api.is_stack(table, spot):
            our_second = _second(our_second, our_stack, ours)
            their_second = _second(their_second, their_stack, theirs)
            our_stack, their_stack = _with(our_stack, ours), _with(their_stack, theirs)
            threat = api.highest(theirs)
            worst_spot, worst = (spot, threat) if threat > worst else (worst_spot, worst)
        else:
            their_second_lay = _second(their_second_lay, their_lay, theirs)
            our_lay, their_lay = _with(our_lay, ours), _with(their_lay, theirs)
    kept = _kept(hand, outlook, played)
    our_move, their_move, excess = our_lay.best, their_lay.best, 0
    _note(features, f.OUR_LAY, our_lay, outlook.unseen + kept)
    _note(features, f.THEIR_LAY, their_lay, outlook.unseen)
    if we_stack:
        price = coarse(f.smartie_price(table, weights, seat))
        our_move = api.maximum(our_move, our_stack.best - price)
        _note(features, f.OUR_STACK, our_stack, outlook.unseen + kept)
    if they_stack:
        price = coarse(f.smartie_price(table, weights, f.next_rival(table)))
        their_move = api.maximum(their_move, their_stack.best - price)
        excess = worst - price - (features[f.THEIR_LAY] << _SIXTEENTHS)
        _note(features, f.THEIR_STACK, their_stack, outlook.unseen)
    features[f.OUR_MOVE] = _usual(our_move, outlook.unseen + kept)
    features[f.THEIR_MOVE] = _usual(their_move, outlook.unseen)
    features[f.OUR_KEPT_LAY] = api.highest(our_lay.best & (kept > 0)) >> _SIXTEENTHS
    features[f.OUR_KEPT_MOVE] = api.highest(our_move & (kept > 0)) >> _SIXTEENTHS
    if f.is_aware(weights):
        features[f.SECOND] = _usual(our_second, outlook.unseen + kept) * we_stack
        features[f.SECOND + 1] = _usual(their_second, outlook.unseen) * they_stack
        features[f.SECOND + 2] = _usual(their_second_lay, outlook.unseen)
        f.describe_spread(features, table, side)
        _describe_order(features, table, side)
    return Threat(worst_spot if they_stack else api.NONE, excess << _quick.COARSE)


@api.inline
def _describe_order(features: Row[int], table: Table, side: int) -> None:
    turn = api.turn(table)
    if api.side_of(table, api.seat_on(table, turn + 1)) == side:
        features[f.AGAIN], features[f.AGAIN + 1] = features[f.OUR_MOVE], features[f.OUR_KEPT_MOVE]
        features[f.AGAIN + 2] = features[f.THEIR_MOVE]
    elif api.turns_left(table) > 1 and api.side_of(table, api.seat_on(table, turn + 2)) != side:
        features[f.TWICE], features[f.TWICE + 1] = features[f.THEIR_MOVE], features[f.THEIR_LAY + 1]
        features[f.TWICE + 2] = features[f.THEIR_STACK + 1]


@api.inline
def _worth(features: Row[int], weights: Weights, table: Table, hand: Hand) -> int:
    return f.weighed(features, weights) + f.house_lead(table, api.side_of(table, api.seat(hand)))


@api.kernel
def worth_now(
    table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool
) -> tuple[int, Threat]:
    """The worth once this turn's tile has left the hand."""
    features, outlook = api.scratch(), outlook_for(table, hand)
    threat = describe(features, table, hand, mind, weights, outlook, api.NONE, stacks)
    return _worth(features, weights, table, hand), threat


@api.kernel
def worth_after(
    table: Table,
    hand: Hand,
    mind: Mind,
    weights: Weights,
    outlook: Outlook,
    placement: int,
    stacks: bool,
) -> tuple[int, Threat]:
    """The worth of a placement. It uses draft 0."""
    draft, features = api.draft_of(table, mind, 0), api.scratch()
    api.place(draft, placement)
    played = api.tile_of(api.face_in(placement))
    threat = describe(features, api.table_of(draft), hand, mind, weights, outlook, played, stacks)
    return _worth(features, weights, api.table_of(draft), hand), threat
