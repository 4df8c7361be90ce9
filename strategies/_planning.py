"""The decisions of a turn, each made by comparing the worth of what it would lead to."""

from simulator import api
from simulator.api import Hand, Mind, Row, Table, World
from strategies import _features as f
from strategies import _full, _quick
from strategies._features import Weights
from strategies._quick import choice_in, worth_in

#: For each place in the shortlist, how far behind by quick worth a placement may be.
_REACH = f.POINT // 2 >> _quick.COARSE
#: A note of the threat that this turn's placement leaves, which spares most turns a second look.
#: It counts down from UNBEATEN, so that a blank note asks for that look.
THREAT_LEFT = 0
UNBEATEN = 1 << 60


@api.kernel
def rank(
    table: Table,
    hand: Hand,
    mind: Mind,
    weights: Weights,
    stacks: bool,
    ranked: Row[int],
    width: int,
) -> int:
    """As `shortlist`, but in the order of their full worths."""
    listed, outlook = api.scratch(), _full.outlook_for(table, hand)
    count = _quick.shortlist(table, hand, mind, weights, stacks, listed, width)
    for i in range(count):
        if worth_in(listed[0]) - worth_in(listed[i]) > _REACH * width:
            return i
        placement = choice_in(listed[i])
        worth, threat = _full.worth_after(table, hand, mind, weights, outlook, placement, stacks)
        # The last bits are random, so that no direction is favoured among equals.
        _quick.insert(ranked, i + 1, _quick.entry(worth & ~15 | api.draw(mind, 16), placement))
        if choice_in(ranked[0]) == placement:
            api.notes(mind)[THREAT_LEFT] = UNBEATEN - threat.excess
    return count


@api.kernel
def _with_colours(table: Table, mind: Mind, own: int, reply: int) -> Table:
    """The table, in draft 1, once this seat has picked and on turn 0 the next has too."""
    draft = api.draft_of(table, mind, 1)
    api.pick_colour(draft, own)
    if api.turn(table) == 0:
        api.pick_colour(draft, (own + reply) % 3 + 1)
    return api.table_of(draft)


@api.kernel
def worth_of(
    table: Table, hand: Hand, mind: Mind, weights: Weights, placement: int, stacks: bool
) -> int:
    """A placement's full worth: with the best colour, if the next seat picks what hurts most."""
    most, picks = -UNBEATEN, api.turn(table) < 2
    for own in range(1, 4 if picks else 2):
        if api.colour_is_free(table, own) or not picks:
            worth = UNBEATEN
            for reply in range(max(2 - api.turn(table), 1)):
                seen = _with_colours(table, mind, own, reply) if picks else table
                outlook = _full.outlook_for(seen, hand)
                after = _full.worth_after(seen, hand, mind, weights, outlook, placement, stacks)
                worth = min(worth, after[0])
            most = max(most, worth)
    return most


@api.kernel
def _first_placement(table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool) -> int:
    chosen, most, tile = api.NONE, -UNBEATEN, api.NONE
    for index in range(api.legal_count(hand)):
        placement = api.nth_placement(table, hand, index)
        if api.tile_of(api.face_in(placement)) == tile:
            continue  # on an empty table, a tile's rotations are all alike
        tile = api.tile_of(api.face_in(placement))
        worth = worth_of(table, hand, mind, weights, placement, stacks)
        chosen, most = (placement, worth) if worth > most else (chosen, most)
    return chosen


@api.kernel
def best_placement(
    table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool, width: int
) -> int:
    if api.turn(table) == 0:
        return _first_placement(table, hand, mind, weights, stacks)
    ranked, best = api.scratch(), -UNBEATEN
    if api.turn(table) > 1:
        rank(table, hand, mind, weights, stacks, ranked, width)
        return choice_in(ranked[0])
    for own in range(1, 4):
        if api.colour_is_free(table, own):
            rank(_with_colours(table, mind, own, 0), hand, mind, weights, stacks, ranked, width)
            best = max(best, ranked[0])
    return choice_in(best)


@api.kernel
def best_colour(table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool) -> int:
    kinds, most = 0, -UNBEATEN
    for own in range(1, 4):
        if api.colour_is_free(table, own):
            worth = UNBEATEN
            for reply in range(2 - api.turn(table)):
                coloured = _with_colours(table, mind, own, reply)
                worth = min(worth, _full.worth_now(coloured, hand, mind, weights, stacks)[0])
            if worth >= most:
                kinds, most = 1 << own | (kinds if worth == most else 0), worth
    return api.draw_bit(mind, kinds)


@api.kernel
def best_securing(table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool) -> int:
    """A tile under the next seat's best stack, if closing that is worth a smartie."""
    if api.turn(table) == 0:
        return api.NONE  # the next seat has no colour yet, so there is no threat to measure
    price = f.smartie_price(table, weights, api.seat(hand)) if stacks else 0
    if api.turn(table) > 1 and UNBEATEN - api.notes(mind)[THREAT_LEFT] < price // 2:
        return api.NONE
    most, threat = _full.worth_now(table, hand, mind, weights, stacks)
    chosen = last = api.NONE
    for corner in range(4 if threat.spot != api.NONE else 0):
        turn = api.turn_under(table, threat.spot, corner)
        if turn != last:
            draft, last = api.draft_of(table, mind, 0), turn
            api.secure(draft, turn)
            worth = _full.worth_now(api.table_of(draft), hand, mind, weights, stacks)[0]
            chosen, most = (turn, worth) if worth > most else (chosen, most)
    return chosen


@api.inline
def to_placement(world: World) -> bool:
    """Pass on securing and trading until a tile is to be placed. False if the game ends first."""
    table = api.table_of(world)
    while api.phase(table) != api.PLACE and api.phase(table) != api.OVER:
        api.answer(world, api.NONE)
    return api.phase(table) == api.PLACE


@api.kernel
def play_until(world: World, mind: Mind, fitted: Row[int], barred: int, turn: int) -> None:
    """Play by the quick evaluation up to a turn, or to the end. The side `barred` never stacks."""
    table, best = api.table_of(world), api.scratch()
    while to_placement(world) and api.turn(table) != turn:
        hand, weights = api.hand_of(world, api.seat_asked(table)), f.weights_for(fitted, table)
        stacks = api.side_of(table, api.seat(hand)) != barred
        _quick.shortlist(table, hand, mind, weights, stacks, best, 1)
        api.answer(world, choice_in(best[0]))
