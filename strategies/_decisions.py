"""The decisions that need no search: each option is valued by the evaluation, and the best wins.

These are `expert`'s decisions. The other bots use them wherever they do not search.
"""

from simulator import api
from simulator.api import Hand, Mind, Row, Table, World
from strategies import _features as f
from strategies import _full, _quick
from strategies._features import Weights
from strategies._quick import choice_in, worth_in

#: Per unit of width, how far a placement's quick worth may trail the best and still be evaluated.
_MAX_GAP = f.POINT // 2 >> f.LANE_SHIFT
#: The note that holds INFINITY minus the threat left by this turn's placement. If the threat is
#: small, `best_securing` evaluates nothing. A blank note reads as an infinite threat.
THREAT_NOTE = 0
INFINITY = 1 << 60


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
    """Shortlist `width` placements, and fill `ranked` with them in order of full worth.

    Those far behind in quick worth are left out. Returns how many were ranked.
    """
    listed, next_tiles = api.scratch(), _full.next_tiles_for(table, hand)
    count = _quick.shortlist_ahead(
        table, hand, mind, weights, stacks, listed, width, next_tiles.tiles
    )
    # A long list is for a search, which gains more from exact worths than from the time saved.
    trusted = _full.SMALL_GAINS if width <= _quick.SHORT else _full.NO_GAINS
    for i in range(count):
        if worth_in(listed[0]) - worth_in(listed[i]) > _MAX_GAP * width:
            return i
        placement = choice_in(listed[i])
        worth, threat = _full.worth_after(
            table, hand, mind, weights, next_tiles, placement, stacks, trusted
        )
        if threat.has_won:
            ranked[0] = _quick.pack(worth, placement)
            return 1
        # The last bits are random, so that no direction is favoured among equals.
        _quick.insert(ranked, i + 1, _quick.pack(worth & ~15 | api.draw(mind, 16), placement))
        if choice_in(ranked[0]) == placement:
            api.notes(mind)[THREAT_NOTE] = INFINITY - threat.excess
    return count


@api.kernel
def _with_colours(table: Table, mind: Mind, own: int, reply: int) -> Table:
    """Return draft 1 after this seat picks the colour `own`.

    On turn 0 the next seat picks too: `reply`, 0 or 1, says which of the other two colours.
    """
    draft = api.draft_of(table, mind, 1)
    api.pick_colour(draft, own)
    if api.turn(table) == 0:
        api.pick_colour(draft, (own + reply) % 3 + 1)
    return api.table_of(draft)


@api.kernel
def worth_of(
    table: Table, hand: Hand, mind: Mind, weights: Weights, placement: int, stacks: bool
) -> int:
    """Return a placement's full worth.

    On turns 0 and 1 this assumes the seat's best colour, and the reply that hurts it most.
    """
    if api.turn(table) > 1:
        next_tiles = _full.next_tiles_for(table, hand)
        return _full.worth_after(
            table, hand, mind, weights, next_tiles, placement, stacks, _full.NO_GAINS
        )[0]
    best_worth = -INFINITY
    for own in range(1, 4):
        if api.colour_is_free(table, own):
            worth = INFINITY
            for reply in range(2 - api.turn(table)):
                coloured = _with_colours(table, mind, own, reply)
                next_tiles = _full.next_tiles_for(coloured, hand)
                after = _full.worth_after(
                    coloured, hand, mind, weights, next_tiles, placement, stacks, _full.NO_GAINS
                )
                worth = min(worth, after[0])
            best_worth = max(best_worth, worth)
    return best_worth


@api.kernel
def _first_placement(table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool) -> int:
    chosen, best_worth, tile = api.NONE, -INFINITY, api.NONE
    for index in range(api.legal_count(hand)):
        placement = api.nth_placement(table, hand, index)
        if api.tile_of(api.face_in(placement)) == tile:
            continue  # on an empty table, a tile's rotations are all alike
        tile = api.tile_of(api.face_in(placement))
        worth = worth_of(table, hand, mind, weights, placement, stacks)
        chosen, best_worth = (placement, worth) if worth > best_worth else (chosen, best_worth)
    return chosen


@api.kernel
def best_placement(
    table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool, width: int
) -> int:
    if api.turn(table) == 0:
        return _first_placement(table, hand, mind, weights, stacks)
    ranked, best = api.scratch(), -INFINITY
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
    """Return the colour that is worth most after the worst reply. Ties are broken at random."""
    kinds, best_worth = 0, -INFINITY
    for own in range(1, 4):
        if api.colour_is_free(table, own):
            worth = INFINITY
            for reply in range(2 - api.turn(table)):
                coloured = _with_colours(table, mind, own, reply)
                worth = min(worth, _full.worth_now(coloured, hand, mind, weights, stacks)[0])
            if worth >= best_worth:
                kinds, best_worth = 1 << own | (kinds if worth == best_worth else 0), worth
    return api.draw_bit(mind, kinds)


@api.kernel
def best_securing(table: Table, hand: Hand, mind: Mind, weights: Weights, stacks: bool) -> int:
    """Return a tile under the next rival's best stack if securing it pays, or else NONE."""
    if api.turn(table) == 0:
        return api.NONE  # the next seat has no colour yet, so there is no threat to measure
    if f.quick_weight(weights, f.NEVER_SECURES) > 0:
        return api.NONE
    price = f.smartie_price(table, weights, api.seat(hand)) if stacks else 0
    if api.turn(table) > 1 and INFINITY - api.notes(mind)[THREAT_NOTE] < price * 3 // 4:
        return api.NONE
    best_worth, threat = _full.worth_now(table, hand, mind, weights, stacks)
    if threat.spot == api.NONE:
        return api.NONE
    chosen = last = api.NONE
    for corner in range(4):
        turn = api.turn_under(table, threat.spot, corner)
        if turn != last:
            worth, last = _full.worth_secured(table, hand, mind, weights, turn, stacks), turn
            chosen, best_worth = (turn, worth) if worth > best_worth else (chosen, best_worth)
    return chosen


@api.inline
def _can_lead(table: Table, hand: Hand, mind: Mind, stacks: bool) -> bool:
    """Return whether any placement takes the lead or a share of it."""
    seat, fan = api.seat(hand), api.fan_of(table, api.faces_in(hand))
    for index in range(api.spot_count(table, stacks and api.smarties(table, seat) > 0)):
        site = api.survey(table, mind, api.open_spot(table, index), False)
        leads = api.lead_of(table, api.side_of(table, seat), api.scores_after(table, site, fan))
        legal = api.legal_faces(table, index, fan.faces, api.match_waived(hand))
        if api.bits_of(legal & (leads >= 0)):
            return True
    return False


@api.kernel
def hopeless_placement(table: Table, hand: Hand, mind: Mind, stacks: bool) -> int:
    """Return a random placement if the seat cannot win, and otherwise NONE.

    It cannot win if this is its last turn and no placement takes the lead or a share of it. With
    two sides a loser's move decides nothing, so the answer is always NONE.
    """
    if api.sides(table) == 2 or api.own_turns_left(table) > 0 or api.turn(table) < 2:
        return api.NONE
    if _can_lead(table, hand, mind, stacks):
        return api.NONE
    count = api.legal_count(hand)
    while True:  # Lays come first, so drawing again below a stack ends at a lay if there is one.
        count = api.draw(mind, count)
        placement = api.nth_placement(table, hand, count)
        if stacks or count == 0 or not api.is_stack(table, api.spot_in(placement)):
            return placement


@api.inline
def skip_to_placement(world: World) -> bool:
    """Pass on securing and trading until a tile is to be placed. False if the game ends first."""
    table = api.table_of(world)
    while api.phase(table) != api.PLACE and api.phase(table) != api.OVER:
        api.answer(world, api.NONE)
    return api.phase(table) == api.PLACE


@api.kernel
def play_until(
    world: World, mind: Mind, all_weights: Row[int], no_stack_side: int, seat: int, turn: int
) -> None:
    """Play by the quick evaluation up to the seat's first turn from `turn` on.

    If `seat` is NONE, play to the game's end. `no_stack_side` does not stack; it may be NONE.
    """
    table, best = api.table_of(world), api.scratch()
    while skip_to_placement(world) and (api.turn(table) < turn or api.seat_asked(table) != seat):
        hand, weights = api.hand_of(world, api.seat_asked(table)), f.weights_for(all_weights, table)
        stacks = api.side_of(table, api.seat(hand)) != no_stack_side
        _quick.shortlist(table, hand, mind, weights, stacks, best, 1)
        api.answer(world, choice_in(best[0]))


@api.inline
def _value_tiles(
    net: Row[int], theirs: Row[int], table: Table, hand: Hand, weights: Weights, partner: int
) -> None:
    """Fill two rows by tile: its worth to the partner, and our net gain in taking it from them."""
    side, their_side = api.side_of(table, api.seat(hand)), api.side_of(table, partner)
    for tile in range(api.TILE_TYPES):
        if api.copies_in(hand, tile) or api.unseen_copies(table, hand, tile):
            theirs[tile] = f.tile_worth(table, weights, their_side, tile)
            # The partner is one of two rivals, so its loss is half a gain.
            net[tile] = f.tile_worth(table, weights, side, tile) + theirs[tile] // 2


@api.kernel
def _exchange_gain(table: Table, hand: Hand, net: Row[int], given: int, announced: int) -> int:
    """Sum the gain of swapping `given` over all unseen tiles that fit the announcement."""
    gain, ours = 0, api.colour(table, api.side_of(table, api.seat(hand)))
    for tile in range(api.TILE_TYPES):
        if api.count_bits(api.corners_of(tile, ours)) == announced:
            gain += api.unseen_copies(table, hand, tile) * (net[tile] - net[given])
    return gain


@api.kernel
def best_offer(table: Table, hand: Hand, weights: Weights) -> int:
    """Return the offer that gains most from the tiles its recipient would swap, or NONE."""
    net, theirs = api.scratch(), api.scratch()
    chosen, best_gain = api.NONE, 0
    for partner in range(3):
        if not api.can_offer_to(table, partner):
            continue
        _value_tiles(net, theirs, table, hand, weights, partner)
        for given in range(api.TILE_TYPES):
            if not api.copies_in(hand, given):
                continue
            gain = 0
            for tile in range(api.TILE_TYPES):
                if theirs[given] > theirs[tile]:
                    gain += api.unseen_copies(table, hand, tile) * max(net[tile] - net[given], 0)
            chosen, best_gain = (
                (api.offer_of(partner, given), gain) if gain > best_gain else (chosen, best_gain)
            )
    return chosen


@api.kernel
def best_exchange(table: Table, hand: Hand, weights: Weights, tiles: int) -> int:
    """Return which of `tiles` (as bits) to give for the announced tile, or NONE if none gains."""
    net, theirs = api.scratch(), api.scratch()
    _value_tiles(net, theirs, table, hand, weights, api.trading_partner(table, hand))
    chosen, best_gain = api.NONE, 0
    for given in range(api.TILE_TYPES):
        if tiles >> given & 1:
            gain = _exchange_gain(table, hand, net, given, api.announced(table))
            chosen, best_gain = (given, gain) if gain > best_gain else (chosen, best_gain)
    return chosen
