"""Copy a game, or *sample* one: guess the hidden tiles in a way that fits what one seat knows."""

from simulator.engine.core.placements import count_placements
from simulator.engine.core.state import ACCEPT, COUNTER, MAX_SEATS, OFFER, PLACE, Hand, Table, World
from simulator.engine.core.streams import Stream, random_below
from simulator.engine.core.table import copy_table
from simulator.engine.core.tiles import NONE, TILE_TYPES, Bag, put, take
from simulator.engine.core.trades import tiles_announced
from simulator.engine.core.turns import shuffle
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.structs import clear, copy_items, copy_struct

#: With a real hand, so many tries all fail with a probability below e**-100. The limit keeps an
#: impossible hand from hanging the sampler.
_MAX_TRIES = 10_000


@kernel
def copy_game(target: World, source: World) -> None:
    copy_table(target.table, source.table)
    copy_items(target.hands, 0, source.hands, 0, MAX_SEATS)
    copy_items(target.pile, 0, source.pile, 0, source.table.rules.deck.size)
    copy_struct(target.secrets, source.secrets)
    target.drawn = source.drawn


@inline
def unseen_copies(table: Table, hand: Hand, tile: int) -> int:
    """Return how many copies of a tile, 0 to 23, are neither on the table nor in this hand."""
    return table.now.unplaced.copies[tile] - hand.tiles.copies[tile]


@kernel
def hand_is_possible(table: Table, hand: Hand) -> bool:
    """Return whether a hand, and what it knows of the others, fits the unplaced tiles."""
    fits = hand.tiles.size == table.now.held[hand.seat]
    for seat in range(MAX_SEATS):
        fits &= hand.known[seat].size <= table.now.held[seat]
    for tile in range(TILE_TYPES):
        free = unseen_copies(table, hand, tile)
        for seat in range(MAX_SEATS):
            free -= hand.known[seat].copies[tile]
        fits &= free >= 0
    return fits


@kernel
def offers_are_held(game: World) -> bool:
    """Return whether each tile on offer is in its owner's hand.

    This can be false for a sample that was made with a hand from another game.
    """
    now = game.table.now
    for offer in range(now.phase - OFFER if now.phase <= ACCEPT else 0):
        hand = game.hands[game.table.history.trade_with[now.turn] if offer else now.seat]
        if hand.offered == NONE or hand.tiles.copies[hand.offered] == 0:
            return False
    return True


@kernel
def sample(game: World, table: Table, hand: Hand, stream: Stream) -> None:
    """Fill `game` with this table and hand, and deal the unseen tiles at random.

    A tile stays where a trade is known to have put it, and a tile on offer fits its announcement.
    """
    rules, now = table.rules, table.now
    copy_table(game.table, table)
    clear(game.hands)
    clear(game.secrets)
    copy_struct(game.hands[hand.seat], hand)
    free = Bag()
    for tile in range(TILE_TYPES):
        copies = unseen_copies(table, hand, tile)
        for seat in range(rules.players):
            for _ in range(hand.known[seat].copies[tile]):
                put(game.hands[seat].tiles, tile)
                copies -= 1
        for _ in range(copies):
            put(free, tile)
    if COUNTER <= now.phase <= ACCEPT:
        _sample_offers(game, hand.seat, free, stream)
    end = rules.deck.size
    game.drawn = start = end - free.size
    clear(game.pile)
    for tile in range(TILE_TYPES):
        for _ in range(free.copies[tile]):
            game.pile[start] = tile
            start += 1
    shuffle(game, game.drawn, end, stream)
    for seat in range(rules.players):
        game.hands[seat].seat = seat
        while game.hands[seat].tiles.size < now.held[seat]:
            put(game.hands[seat].tiles, game.pile[game.drawn])
            game.drawn += 1
    if now.phase == PLACE and now.seat != hand.seat:
        count_placements(game.table, game.hands[now.seat])


@kernel
def _sample_offers(game: World, viewer: int, free: Bag, stream: Stream) -> None:
    """Choose the tiles on offer that `viewer` cannot see. `free` holds the undealt tiles."""
    table, turn, first = game.table, game.table.now.turn, game.table.now.seat
    second = table.history.trade_with[turn]
    # An onlooker guesses both offers from the same free tiles. The first guess may leave no tile
    # for the second, and must then be made again.
    for _ in range(_MAX_TRIES):
        offered = NONE
        if viewer != first:
            fitting = tiles_announced(table, second, table.history.offer_count[turn])
            offered = _draw_offer(game, first, fitting, free, stream)
        if viewer == second or table.now.phase == COUNTER:
            return
        fitting = tiles_announced(table, first, table.history.counter_count[turn])
        _draw_offer(game, second, fitting, free, stream)
        if game.hands[second].offered != NONE:
            return
        if offered != NONE:
            take(game.hands[first].tiles, offered)
            put(free, offered)


@kernel
def _draw_offer(game: World, seat: int, fitting: int, free: Bag, stream: Stream) -> int:
    """Choose a seat's offer at random from the `fitting` tiles that it holds or that are free.

    If the tile was free, this moves it into the hand and returns it. Otherwise it returns NONE.
    """
    hand = game.hands[seat]
    room = hand.tiles.size < game.table.now.held[seat]
    hand.offered, count, was_free = NONE, 0, False
    for tile in range(TILE_TYPES):
        if fitting >> tile & 1:
            for copy in range(hand.tiles.copies[tile] + room * free.copies[tile]):
                count += 1
                if random_below(stream, count) == 0:
                    hand.offered, was_free = tile, copy >= hand.tiles.copies[tile]
    if not was_free:
        return NONE
    take(free, hand.offered)
    put(hand.tiles, hand.offered)
    return hand.offered
