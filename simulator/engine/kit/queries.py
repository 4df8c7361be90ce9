"""The functions of `simulator.api` with which a compiled bot reads a table or a hand.

Bots use these and not the fields, so the engine's memory layout is free to change. These docstrings
are what a bot's author sees in `help`, and in the error for a bad argument.
"""

from simulator.engine.core.areas import label_range
from simulator.engine.core.grid import CELLS, CORNER
from simulator.engine.core.house import allows_a_stack, house_at
from simulator.engine.core.state import COUNTER, KIND_SHIFT, MAX_SEATS, OVER, Hand, Table
from simulator.engine.core.tiles import TILE_TYPES, corners_showing, face_of
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import WIDTH, Lanes, load, with_four
from simulator.engine.native.primitives import unlikely, wrapping_product
from simulator.engine.preview.previews import Areas


@inline
def turn(table: Table) -> int:
    """Return the current turn, counting from 0. After the game, return how many turns it had."""
    return table.now.turn


@inline
def turns_left(table: Table) -> int:
    """Return how many turns come after this one if all tiles are placed; -1 once it is over."""
    return table.rules.turns - 1 - table.now.turn if table.now.phase != OVER else -1


@inline
def players(table: Table) -> int:
    """Return the number of seats, 2 to 4."""
    return table.rules.players


@inline
def sides(table: Table) -> int:
    """Return the number of sides: 3 with three players, and otherwise 2."""
    return table.rules.sides


@inline
def phase(table: Table) -> int:
    """Return the decision that is due: OFFER, COUNTER, ACCEPT, PLACE, COLOUR, SECURE or OVER."""
    return table.now.phase


@inline
def seat_asked(table: Table) -> int:
    """Return the seat that must decide: the one on turn, unless its offer awaits an answer."""
    return table.now.asked


@inline
def stacking_is_on(table: Table) -> bool:
    """Return whether the rules allow stacking."""
    return table.rules.stacking


@inline
def stacks_allowed_on(table: Table, turn: int) -> bool:
    """Estimate whether the rules will allow a stack on a turn, from 0 to the last.

    It asks the house rules about a few stacks on the table as it is now, and ignores smarties.
    """
    require(0 <= turn < table.rules.turns)
    if unlikely(table.rules.forbids) and table.rules.stacking and 0 < table.now.placed <= turn:
        return allows_a_stack(table, turn)
    return table.rules.stacking


@inline
def neutral_scoring_is_on(table: Table) -> bool:
    """Return whether neutral areas score. With three sides they never do."""
    return table.rules.neutral_scoring


@inline
def colour(table: Table, side: int) -> int:
    """Return the kind, 1 to 3, that is the colour of a side, 0 to 2, or 0 until it has one.

    With two sides, side 2 stands for the neutral kind.
    """
    require(0 <= side <= 2)
    return table.now.colour[side] if side < table.now.picked or table.now.picked == 2 else 0


@inline
def handicap(table: Table, side: int) -> int:
    """Return the points with which a side, 0 to 2, starts the game."""
    return table.rules.handicap[side]


@inline
def house_rules_forbid(table: Table) -> bool:
    """Return whether any house rule can forbid placements."""
    return unlikely(table.rules.forbids)


@inline
def house_points_are_on(table: Table) -> bool:
    """Return whether any house rule can give points."""
    return unlikely(table.rules.gives_points)


@inline
def house_rules_give_smarties(table: Table) -> bool:
    """Return whether any house rule can give smarties."""
    return unlikely(table.rules.gives_smarties)


@inline
def house_rules_end_games(table: Table) -> bool:
    """Return whether any house rule can end the game early."""
    return unlikely(table.rules.ends_game)


@inline
def house_rules_set_order(table: Table) -> bool:
    """Return whether a house rule chooses who begins each round."""
    return unlikely(table.rules.sets_order)


@inline
def house_rules_read_cells(table: Table) -> bool:
    """Return whether a house rule looks at single cells, which makes its previews slow."""
    return unlikely(house_at(table.rules.house).reads_cells)


@inline
def house_points(table: Table, side: int) -> int:
    """Return the points that the house rules now add to the `score` of a side, 0 to 2."""
    return table.now.house_points[side]


@inline
def largest_area(table: Table, side: int) -> int:
    """Return the size of the largest area in the `colour` of a side, 0 to 2."""
    return table.now.largest[table.now.colour[side]]


@inline
def area_batches(table: Table) -> int:
    """Return how many batches of `areas_of` are needed to see all the areas of any kind."""
    labels_used = table.now.labels_used
    return (max(labels_used[1], labels_used[2], labels_used[3]) + WIDTH - 1) // WIDTH


@inline
def areas_of(table: Table, side: int, batch: int) -> Areas:
    """Return up to 32 areas in the `colour` of a side, 0 to 2, one in each lane.

    `batch` must be from 0 to 31. The batches below `area_batches` hold all the areas.
    """
    require(0 <= batch < (1 << KIND_SHIFT) // WIDTH)
    start = label_range(table, table.now.colour[side])[0] + WIDTH * batch
    size = load(table.size, start)
    return Areas(size, load(table.pull, start) & (size > 0))


@inline
def is_stack(table: Table, spot: int) -> bool:
    """Return whether a tile in this open spot would be stacked, and not laid."""
    return table.cells[spot] != 0


@inline
def turn_under(table: Table, spot: int, corner: int) -> int:
    """Return the turn on which the tile that shows in a corner of a spot was placed.

    Corners are 0 to 3 in reading order. The result is NONE if that cell is empty.
    """
    require(0 <= spot < CELLS)
    return (table.cells[spot + CORNER[corner]] >> 2) - 1


@inline
def announced(table: Table) -> int:
    """Return the last count that was announced in this turn's trade, or NONE if there was none.

    It says how many of the offered tile's pieces are in its recipient's colour. The game must not
    be over.
    """
    require(table.now.phase != OVER)
    history, turn = table.history, table.now.turn
    return history.offer_count[turn] if table.now.phase == COUNTER else history.counter_count[turn]


@inline
def trading_partner(table: Table, hand: Hand) -> int:
    """Return the seat with which this hand is now trading. The game must not be over."""
    require(table.now.phase != OVER)
    first = table.now.seat
    return table.history.trade_with[table.now.turn] if hand.seat == first else first


@inline
def tile_offered(hand: Hand) -> int:
    """Return the tile that this hand last offered, in an offer or a counter-offer."""
    return hand.offered


@inline
def corners_of(tile: int, kind: int) -> int:
    """Return a bit for each corner of a tile, 0 to 23, that shows a kind, 0 to 3.

    The tile is taken in the first of its rotations in `faces_of`.
    """
    require((0 <= tile < TILE_TYPES) & (0 <= kind <= 3))
    return corners_showing(face_of(tile), kind)


@inline
def with_tile_value(values: Lanes, place: int, value: int) -> Lanes:
    """Return `values` with one tile's four lanes set to `value`, an int16.

    `place`, 0 to 7, is the tile's position among the tiles in `faces_of`.
    """
    require(0 <= place < 8)
    return with_four(values, place, wrapping_product(value & 0xFFFF, 0x0001_0001_0001_0001))


@inline
def seat(hand: Hand) -> int:
    """Return the seat that holds this hand."""
    return hand.seat


@inline
def side_of(table: Table, seat: int) -> int:
    """Return the side of a seat, which must be below `players`."""
    require(0 <= seat < table.rules.players)
    return table.rules.side_of[seat]


@inline
def seat_on(table: Table, turn: int) -> int:
    """Return the seat that plays a turn. The turn may be from 0 to one past the last.

    For a round that a house rule has yet to decide, this assumes that the latest order stays.
    """
    require(turn <= table.rules.turns)
    return table.rules.seat_on[turn]


@inline
def turns_left_to(table: Table, seat: int) -> int:
    """Return how many turns a seat, below `players`, has after this one."""
    require(0 <= seat < table.rules.players)
    return table.rules.turns_after[MAX_SEATS * table.now.turn + seat]


@inline
def own_turns_left(table: Table) -> int:
    """Return how many turns the seat on turn has after this one, or -1 once the game is over."""
    return min(turns_left_to(table, table.now.seat), turns_left(table))


@inline
def smarties(table: Table, seat: int) -> int:
    """Return how many smarties a seat, below `players`, has left."""
    require(0 <= seat < table.rules.players)
    return table.now.smarties[seat]


@inline
def tiles_held(table: Table, seat: int) -> int:
    """Return how many tiles a seat, below `players`, holds."""
    require(0 <= seat < table.rules.players)
    return table.now.held[seat]


@inline
def tiles_placed(table: Table) -> int:
    """Return how many tiles are on the table, including covered ones."""
    return table.now.placed


@inline
def tiles_in(hand: Hand) -> int:
    """Return a bit for each tile of which the hand holds at least one copy."""
    return hand.tiles.types


@inline
def copies_in(hand: Hand, tile: int) -> int:
    """Return how many copies of a tile, 0 to 23, the hand holds."""
    return hand.tiles.copies[tile]


@inline
def faces_in(hand: Hand) -> Lanes:
    """Return the hand's faces, as `faces_of` does, from when its seat was last asked to place."""
    return load(hand.faces, 0)


@inline
def legal_count(hand: Hand) -> int:
    """Return how many legal placements the hand had when its seat was last asked to place."""
    return hand.legal


@inline
def match_waived(hand: Hand) -> bool:
    """Return whether a lay needs no match, because no lay from this hand has one.

    The answer is from when the hand's seat was last asked to place.
    """
    return hand.waived
