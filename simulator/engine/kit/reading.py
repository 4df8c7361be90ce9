"""What `simulator.api` gives a compiled bot in place of the fields of the engine's memory."""

from simulator.engine.core.areas import labels_of
from simulator.engine.core.grid import CELLS, CORNER, ORIGIN, contacts_in, covered_in
from simulator.engine.core.house import allows_a_stack
from simulator.engine.core.placements import nth_bit
from simulator.engine.core.state import COUNTER, KIND_SHIFT, MAX_SEATS, OVER, PLACE, Hand, Table
from simulator.engine.core.streams import below
from simulator.engine.core.tiles import NONE, TILE_TYPES, corners_showing, face_of
from simulator.engine.kit.mind import Mind
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import WIDTH, Lanes, load, with_four
from simulator.engine.native.primitives import count_bits, rarely, wrapping_product
from simulator.engine.native.structs import Row
from simulator.engine.preview import greedy, shores, sites, surveys
from simulator.engine.preview.previews import Areas

_FINEST_CHANCE = 2**30


@inline
def turn(table: Table) -> int:
    """The turn under way, from 0; once the game is over, how many it had."""
    return table.now.turn


@inline
def turns_left(table: Table) -> int:
    """How many turns come after this one: -1 once the game is over."""
    return table.rules.turns - 1 - table.now.turn


@inline
def players(table: Table) -> int:
    """How many seats there are: 2 to 4."""
    return table.rules.players


@inline
def sides(table: Table) -> int:
    """How many sides there are: 2 or 3."""
    return table.rules.sides


@inline
def phase(table: Table) -> int:
    """The decision at hand: OFFER, COUNTER, ACCEPT, PLACE, COLOUR or SECURE; or OVER."""
    return table.now.phase


@inline
def seat_asked(table: Table) -> int:
    """The seat that must decide: the one on turn, unless its offer awaits an answer."""
    return table.now.asked


@inline
def stacking_is_on(table: Table) -> bool:
    """Whether the rules allow stacks."""
    return table.rules.stacking


@inline
def stacks_allowed_on(table: Table, turn: int) -> bool:
    """Whether the rules would allow a stack on a turn, from 0 to the last, smarties aside.

    It is a forecast: the house rules are asked about a few stacks on the table as it is now.
    """
    require(0 <= turn < table.rules.turns)
    if rarely(table.rules.forbids) and table.rules.stacking and 0 < table.now.placed <= turn:
        return allows_a_stack(table, turn)
    return table.rules.stacking


@inline
def neutral_scoring_is_on(table: Table) -> bool:
    """Whether neutral areas score. With three sides they never do."""
    return table.rules.neutral_scoring


@inline
def colour(table: Table, side: int) -> int:
    """The kind of a side, 0 to 2, or 0 until it has one. With two sides, 2 gives the neutral."""
    require(0 <= side <= 2)
    return table.now.colour[side] if side < table.now.picked or table.now.picked == 2 else 0


@inline
def handicap(table: Table, side: int) -> int:
    """The points with which a side, 0 to 2, starts."""
    return table.rules.handicap[side]


@inline
def house_rules_forbid(table: Table) -> bool:
    """Whether any house rule may forbid placements."""
    return rarely(table.rules.forbids)


@inline
def house_points_are_on(table: Table) -> bool:
    """Whether any house rule gives points."""
    return rarely(table.rules.gives_points)


@inline
def house_points(table: Table, side: int) -> int:
    """What the house rules now add to the `score` of a side, 0 to 2."""
    return table.now.house_points[side]


@inline
def largest_area(table: Table, side: int) -> int:
    """The size of the largest area of a side's `colour`, for a side from 0 to 2."""
    return table.now.largest[table.now.colour[side]]


@inline
def area_batches(table: Table) -> int:
    """How many batches of `areas_of` hold all the areas of any kind."""
    labelled = table.now.labelled
    return (max(labelled[1], labelled[2], labelled[3]) + WIDTH - 1) // WIDTH


@inline
def areas_of(table: Table, side: int, batch: int) -> Areas:
    """A batch, 0 to 31, of the areas of a side's `colour`, one a lane, for a side from 0 to 2."""
    require(0 <= batch < (1 << KIND_SHIFT) // WIDTH)
    start = labels_of(table, table.now.colour[side])[0] + WIDTH * batch
    size = load(table.size, start)
    return Areas(size, load(table.pull, start) & (size > 0))


@inline
def is_stack(table: Table, spot: int) -> bool:
    """Whether a tile in an open spot would be stacked: its top left cell is covered."""
    return table.cells[spot] != 0


@inline
def turn_under(table: Table, spot: int, corner: int) -> int:
    """The turn of the tile that shows in a spot's corner, 0 to 3 in reading order, or NONE."""
    require(0 <= spot < CELLS)
    return (table.cells[spot + CORNER[corner]] >> 2) - 1


@inline
def announced(table: Table) -> int:
    """The last count announced in this turn's trade, or NONE. The game must not be over."""
    require(table.now.phase != OVER)
    history, turn = table.history, table.now.turn
    return history.offer_count[turn] if table.now.phase == COUNTER else history.counter_count[turn]


@inline
def trading_partner(table: Table, hand: Hand) -> int:
    """The other seat in the trade under way. The game must not be over."""
    require(table.now.phase != OVER)
    first = table.now.seat
    return table.history.trade_with[table.now.turn] if hand.seat == first else first


@inline
def tile_offered(hand: Hand) -> int:
    """The tile that this hand last offered, first or in return."""
    return hand.offered


@inline
def corners_of(tile: int, kind: int) -> int:
    """A bit for each corner that shows a kind, 0 to 3, in one rotation of a tile, 0 to 23."""
    require((0 <= tile < TILE_TYPES) & (0 <= kind <= 3))
    return corners_showing(face_of(tile), kind)


@inline
def with_tile_value(values: Lanes, place: int, value: int) -> Lanes:
    """Set to an int16 the four lanes of the tile at this place, 0 to 7, in `faces_of`."""
    require(0 <= place < 8)
    return with_four(values, place, wrapping_product(value & 0xFFFF, 0x0001_0001_0001_0001))


@inline
def seat(hand: Hand) -> int:
    """The seat that holds this hand."""
    return hand.seat


@inline
def side_of(table: Table, seat: int) -> int:
    """The side that a seat, below `players`, is on."""
    require(0 <= seat < table.rules.players)
    return table.rules.side_of[seat]


@inline
def seat_on(table: Table, turn: int) -> int:
    """The seat that plays a turn, from 0 to the last; or that would play the one after that."""
    require(turn <= table.rules.turns)
    return table.rules.seat_on[turn]


@inline
def turns_left_to(table: Table, seat: int) -> int:
    """How many turns a seat, below `players`, has after this one."""
    require(0 <= seat < table.rules.players)
    return table.rules.turns_after[MAX_SEATS * table.now.turn + seat]


@inline
def own_turns_left(table: Table) -> int:
    """How many turns the seat on turn has after this one: -1 once the game is over."""
    return min(turns_left_to(table, table.now.seat), turns_left(table))


@inline
def smarties(table: Table, seat: int) -> int:
    """How many smarties a seat, below `players`, has left."""
    require(0 <= seat < table.rules.players)
    return table.now.smarties[seat]


@inline
def tiles_held(table: Table, seat: int) -> int:
    """How many tiles a seat, below `players`, holds."""
    require(0 <= seat < table.rules.players)
    return table.now.held[seat]


@inline
def tiles_placed(table: Table) -> int:
    """How many tiles are on the table, covered or not."""
    return table.now.placed


@inline
def tiles_in(hand: Hand) -> int:
    """A bit for each tile of which the hand holds a copy."""
    return hand.tiles.types


@inline
def copies_in(hand: Hand, tile: int) -> int:
    """How many copies of a tile, 0 to 23, the hand holds."""
    return hand.tiles.copies[tile]


@inline
def faces_in(hand: Hand) -> Lanes:
    """`faces_of` the hand's tiles, as of the last time that its seat was asked to place."""
    return load(hand.faces, 0)


@inline
def legal_count(hand: Hand) -> int:
    """How many legal placements the seat had when it was last asked to place."""
    return hand.legal


@inline
def match_waived(hand: Hand) -> bool:
    """Whether no lay had a match when the seat was last asked to place, so that none needs one."""
    return hand.waived


@inline
def notes(mind: Mind) -> Row[int]:
    """64 integers, from index 0, that are 0 when a game starts and last until it ends."""
    return mind.notes


@inline
def workspace(mind: Mind) -> Row[int]:
    """WORKSPACE integers, never cleared: in every decision, write each before reading it."""
    return mind.workspace


@inline
def weights(mind: Mind) -> Row[int]:
    """MOST_WEIGHTS int32, from index 0, that begin with what the bot's `WEIGHTS` gave."""
    return mind.weights


@inline
def parameter(mind: Mind, index: int) -> float:
    """The value of the parameter for which `Parameters.add` gave this index, 0 to 15."""
    return mind.parameters[index]


@inline
def draw(mind: Mind, limit: int) -> int:
    """A random whole number from 0 to `limit` - 1, for a limit from 1 to 2**31."""
    require(1 <= limit <= 2**31)
    return below(mind.stream, limit)


@inline
def chance(mind: Mind, probability: float) -> bool:
    """True with this probability: never at 0 or less, always at 1 or more."""
    return below(mind.stream, _FINEST_CHANCE) < probability * _FINEST_CHANCE


@inline
def draw_bit(mind: Mind, bits: int) -> int:
    """The index of one of the set bits, at random, for `bits` from 1 to 2**32 - 1."""
    require(0 < bits < 2**32)
    return nth_bit(bits, below(mind.stream, count_bits(bits)))


@inline
def best_scoring(table: Table, hand: Hand, mind: Mind, price: int) -> int:
    """The placement that leaves the best lead, for a hand that is asked to place.

    A stack counts `price` less, which is from -30,000 to 2**62. Ties are broken at random. On turns
    0 and 1, with the colours still open, all placements tie.
    """
    require((table.now.phase == PLACE) & (-30_000 <= price <= 2**62))
    best = greedy.greedy_placement(
        table, hand, mind.stream, mind.site, mind.shore, mind.best, price
    )
    require(best != NONE)
    return best


@inline
def survey_shore(table: Table, mind: Mind, start: int) -> shores.Shore:
    """The areas around 32 spots open for laying, from an index of 0 to `shore_spots` on.

    It serves wherever a site does, until the next `survey_shore` or `best_scoring`.
    """
    require(0 <= start <= table.now.lay_count)
    surveys.survey_shore(mind.shore, table, start)
    return mind.shore


@inline
def survey(table: Table, mind: Mind, spot: int, every_cut: bool) -> sites.Site:
    """The areas around an open spot. The result holds until the next `survey` or `best_scoring`.

    Without `every_cut`, an area that a stack would cut is left whole if no score depends on that.
    """
    # Cheaper than asking the referee, and wherever a tile could rest, the survey is true.
    word = table.words[spot]
    require(contacts_in(word) > 0 or spot == ORIGIN)
    require(covered_in(word) & ~4 == 0)
    surveys.survey(mind.site, table, spot, every_cut)
    return mind.site
