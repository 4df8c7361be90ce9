"""Trades, by what each tile is worth to each of the two seats."""

from simulator import api
from simulator.api import Hand, Row, Table
from strategies import _features as f
from strategies._features import Weights


@api.inline
def _appraise(
    net: Row[int], theirs: Row[int], table: Table, hand: Hand, weights: Weights, partner: int
) -> None:
    """By tile: its worth to the partner, and our gain if it moves from their hand to ours."""
    side, their_side = api.side_of(table, api.seat(hand)), api.side_of(table, partner)
    for tile in range(api.TILE_TYPES):
        if api.copies_in(hand, tile) or api.unseen_copies(table, hand, tile):
            theirs[tile] = f.tile_worth(table, weights, their_side, tile)
            # The partner is one of two rivals, so its loss is half a gain.
            net[tile] = f.tile_worth(table, weights, side, tile) + theirs[tile] // 2


@api.kernel
def _gain(table: Table, hand: Hand, net: Row[int], given: int, announced: int) -> int:
    """The gain of giving this tile for one announced so, summed over the unseen tiles."""
    gain, ours = 0, api.colour(table, api.side_of(table, api.seat(hand)))
    for tile in range(api.TILE_TYPES):
        if api.count_bits(api.corners_of(tile, ours)) == announced:
            gain += api.unseen_copies(table, hand, tile) * (net[tile] - net[given])
    return gain


@api.kernel
def best_offer(table: Table, hand: Hand, weights: Weights) -> int:
    """The offer with most to gain from the tiles that the recipient would gladly give for it."""
    net, theirs = api.scratch(), api.scratch()
    chosen, most = api.NONE, 0
    for partner in range(3):
        if not api.can_offer_to(table, partner):
            continue
        _appraise(net, theirs, table, hand, weights, partner)
        for given in range(api.TILE_TYPES):
            gain = 0
            for tile in range(api.TILE_TYPES if api.copies_in(hand, given) else 0):
                if theirs[given] > theirs[tile]:
                    gain += api.unseen_copies(table, hand, tile) * max(net[tile] - net[given], 0)
            chosen, most = (api.offer_of(partner, given), gain) if gain > most else (chosen, most)
    return chosen


@api.kernel
def best_exchange(table: Table, hand: Hand, weights: Weights, tiles: int) -> int:
    """Which of these tiles to give for the one announced, or NONE if none gains."""
    net, theirs = api.scratch(), api.scratch()
    _appraise(net, theirs, table, hand, weights, api.trading_partner(table, hand))
    chosen, most = api.NONE, 0
    for given in range(api.TILE_TYPES):
        if tiles >> given & 1:
            gain = _gain(table, hand, net, given, api.announced(table))
            chosen, most = (given, gain) if gain > most else (chosen, most)
    return chosen
