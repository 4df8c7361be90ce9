"""Trading, and what each seat learns from it. Only three players trade.

An *offer* is `recipient << TILE_BITS | tile`. Only the two traders ever see the tiles, but everyone
hears each *announcement*: how many of a tile's pieces are in its recipient's colour. The third seat
is the *onlooker*.
"""

from simulator.engine.core.state import MAX_SEATS, Hand, Table, World
from simulator.engine.core.tiles import TILE_TYPES, corners_showing, face_of, put, take
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.primitives import count_bits, lowest_bit

TILE_BITS = 5


@inline
def offer_of(recipient: int, tile: int) -> int:
    """Return the offer of a tile, 0 to 23, to a seat, 0 to 3."""
    require((0 <= recipient < MAX_SEATS) & (0 <= tile < TILE_TYPES))
    return recipient << TILE_BITS | tile


@inline
def recipient_in(offer: int) -> int:
    return offer >> TILE_BITS


@inline
def tile_in(offer: int) -> int:
    return offer & (1 << TILE_BITS) - 1


@inline
def can_offer_to(table: Table, seat: int) -> bool:
    """Return whether a seat, below `players`, holds a tile and is not on turn."""
    require(0 <= seat < table.rules.players)
    return (seat != table.now.seat) & (table.now.held[seat] > 0)


@inline
def announcement(table: Table, tile: int, recipient: int) -> int:
    """Return how many of a tile's pieces are in the recipient's colour."""
    kind = table.now.colour[table.rules.side_of[recipient]]
    return count_bits(corners_showing(face_of(tile), kind))


@kernel
def tiles_announced(table: Table, recipient: int, count: int) -> int:
    """Return the set of tiles that would be announced to this recipient with this count."""
    tiles = 0
    for tile in range(TILE_TYPES):
        tiles |= int(announcement(table, tile, recipient) == count) << tile
    return tiles


@kernel
def exchange(game: World) -> None:
    """Swap the two tiles of an accepted trade, and update what all three seats know."""
    table, history, turn = game.table, game.table.history, game.table.now.turn
    first, second = table.now.seat, history.trade_with[turn]
    _swap(game.hands[first], second, game.hands[second].offered)
    _swap(game.hands[second], first, game.hands[first].offered)
    onlooker = game.hands[3 - first - second]
    to_second = _forget_announced(table, onlooker, first, second, history.offer_count[turn])
    to_first = _forget_announced(table, onlooker, second, first, history.counter_count[turn])
    if to_second:
        put(onlooker.known[second], lowest_bit(to_second))
    if to_first:
        put(onlooker.known[first], lowest_bit(to_first))


@inline
def _swap(hand: Hand, partner: int, received: int) -> None:
    take(hand.tiles, hand.offered)
    put(hand.tiles, received)
    forget_known_tile(hand, partner, received)
    put(hand.known[partner], hand.offered)


@inline
def forget_known_tile(hand: Hand, seat: int, tile: int) -> None:
    """Note that a copy of a tile left another seat's hand. It may have been the known one."""
    if hand.known[seat].copies[tile]:
        take(hand.known[seat], tile)


@kernel
def _forget_announced(table: Table, onlooker: Hand, giver: int, recipient: int, count: int) -> int:
    """Make the onlooker forget each known tile of the giver's that fits the announcement.

    Returns the bit of the tile that was given, if the onlooker can be sure of it, or else 0.
    """
    known = onlooker.known[giver]
    fitting = known.types & tiles_announced(table, recipient, count)
    surely = known.size == table.now.held[giver] and count_bits(fitting) == 1
    for tile in range(TILE_TYPES):
        if fitting >> tile & 1:
            take(known, tile)
    return fitting if surely else 0
