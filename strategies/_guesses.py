"""Worlds in which the other seats hold the kind of tiles that a good player keeps."""

from simulator import api
from simulator.api import Hand, Mind, Row, Table, World
from strategies import _features as f
from strategies._moves import knob
from strategies._planning import UNBEATEN


@api.kernel
def _kept_worth(world: World, fitted: Row[int], viewer: int) -> int:
    """What the others' hands are worth to them, but for the worst tile: it may be newly drawn."""
    table, total = api.table_of(world), 0
    weights = f.weights_for(fitted, table)
    for seat in range(api.players(table)):
        hand = api.hand_of(world, seat)
        tiles, least = api.tiles_in(hand), UNBEATEN
        if seat == viewer or not tiles:
            continue
        while tiles:
            tile = api.lowest_bit(tiles)
            tiles &= tiles - 1
            worth = f.tile_worth(table, weights, api.side_of(table, seat), tile)
            total, least = total + worth * api.copies_in(hand, tile), min(least, worth)
        total -= least
    return total


@api.kernel
def guess(table: Table, hand: Hand, mind: Mind, fitted: Row[int]) -> World:
    """World 0: of a few samples, the one whose hands were best worth keeping. It uses world 1."""
    world = api.sample(table, hand, mind, 0)
    most = _kept_worth(world, fitted, api.seat(hand))
    for _ in range(min(api.turn(table) // 2, knob(mind, 9) - 1)):
        other = api.sample(table, hand, mind, 1)
        worth = _kept_worth(other, fitted, api.seat(hand))
        if worth > most:
            world, most = api.copy_of(other, mind, 0), worth
    return world
