"""Ways of choosing that the engine needs for its playouts and defaults, and that bots share."""

from simulator.engine.core.areas import labels_of
from simulator.engine.core.placements import nth_bit, nth_placement
from simulator.engine.core.state import ACCEPT, COLOUR, Hand, Table
from simulator.engine.core.streams import Stream, below
from simulator.engine.core.tiles import NONE, TILE_TYPES, corners_showing, face_of
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.primitives import count_bits


@inline
def any_placement(table: Table, hand: Hand, stream: Stream) -> int:
    return nth_placement(table, hand, below(stream, hand.legal))


@inline
def colour_is_free(table: Table, kind: int) -> bool:
    """Whether a kind, 1 to 3, may still be picked."""
    require(1 <= kind <= 3)
    return table.now.picked == 0 or (table.now.picked == 1 and kind != table.now.colour[0])


@kernel
def commonest_colour(table: Table, hand: Hand, stream: Stream) -> int:
    """The free kind with most pieces on the table and in the hand; ties at random."""
    most, kinds = -1, 0
    for kind in range(1, 4):
        pieces, (first, end) = 0, labels_of(table, kind)
        for area in range(first, end):
            pieces += table.size[area]
        for tile in range(TILE_TYPES):
            pieces += hand.tiles.copies[tile] * count_bits(corners_showing(face_of(tile), kind))
        if colour_is_free(table, kind) and pieces >= most:
            kinds = 1 << kind | (kinds if pieces == most else 0)
            most = pieces
    return nth_bit(kinds, below(stream, count_bits(kinds)))


@inline
def default_choice(table: Table, hand: Hand, stream: Stream) -> int:
    """The answer of a seat that only places tiles: it never secures or trades."""
    if table.now.phase == COLOUR:
        return commonest_colour(table, hand, stream)
    return 0 if table.now.phase == ACCEPT else NONE
