"""What `simulator.api` gives a compiled bot in place of the fields of the engine's memory."""

from simulator.engine.core.areas import labels_of
from simulator.engine.core.grid import CORNER
from simulator.engine.core.placements import nth_bit
from simulator.engine.core.state import COUNTER, MOST_SEATS, Hand, Table
from simulator.engine.core.streams import below
from simulator.engine.core.tiles import corners_showing, face_of
from simulator.engine.kit.mind import Mind
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import WIDTH, Lanes, load, with_four
from simulator.engine.native.primitives import count_bits, wrapping_product
from simulator.engine.native.structs import Row
from simulator.engine.preview import greedy, shores, sites, surveys
from simulator.engine.preview.previews import Areas

_FINEST_CHANCE = 2**30


@inline
def turn(table: Table) -> int:
    return table.now.turn


@inline
def turns_left(table: Table) -> int:
    """After this one."""
    return table.rules.turns - 1 - table.now.turn


@inline
def players(table: Table) -> int:
    return table.rules.players


@inline
def sides(table: Table) -> int:
    return table.rules.sides


@inline
def phase(table: Table) -> int:
    return table.now.phase


@inline
def seat_asked(table: Table) -> int:
    """The seat that must decide: the one on turn, unless its offer awaits an answer."""
    return table.now.asked


@inline
def stacking_is_on(table: Table) -> bool:
    return table.rules.stacking


@inline
def neutral_scoring_is_on(table: Table) -> bool:
    return table.rules.neutral_scoring


@inline
def colour(table: Table, side: int) -> int:
    """A side's kind, or 0 until it has one. With two sides, "side 2" gives the neutral kind."""
    return table.now.colour[side] if side < table.now.picked or table.now.picked == 2 else 0


@inline
def handicap(table: Table, side: int) -> int:
    return table.rules.handicap[side]


@inline
def largest_area(table: Table, side: int) -> int:
    return table.now.largest[table.now.colour[side]]


@inline
def area_batches(table: Table) -> int:
    labelled = table.now.labelled
    return (max(labelled[1], labelled[2], labelled[3]) + WIDTH - 1) // WIDTH


@inline
def areas_of(table: Table, side: int, batch: int) -> Areas:
    """Some areas of a side's colour, one a lane. The batches below `area_batches` hold them all."""
    start = labels_of(table, table.now.colour[side])[0] + WIDTH * batch
    size = load(table.size, start)
    return Areas(size, load(table.pull, start) & (size > 0))


@inline
def is_stack(table: Table, spot: int) -> bool:
    return table.cells[spot] != 0


@inline
def turn_under(table: Table, spot: int, corner: int) -> int:
    """The turn of the tile that shows in a corner of a spot, or NONE."""
    return (table.cells[spot + CORNER[corner]] >> 2) - 1


@inline
def announced(table: Table) -> int:
    """The last count announced in the trade under way."""
    history, turn = table.history, table.now.turn
    return history.offer_count[turn] if table.now.phase == COUNTER else history.counter_count[turn]


@inline
def trading_partner(table: Table, hand: Hand) -> int:
    first = table.now.seat
    return table.history.trade_with[table.now.turn] if hand.seat == first else first


@inline
def tile_offered(hand: Hand) -> int:
    return hand.offered


@inline
def corners_of(tile: int, kind: int) -> int:
    """A bit for each corner that shows this kind, in one of the tile's rotations."""
    return corners_showing(face_of(tile), kind)


@inline
def with_tile_value(values: Lanes, place: int, value: int) -> Lanes:
    """Set the four lanes of the tile that comes at this place in `faces_of`."""
    return with_four(values, place, wrapping_product(value & 0xFFFF, 0x0001_0001_0001_0001))


@inline
def seat(hand: Hand) -> int:
    return hand.seat


@inline
def side_of(table: Table, seat: int) -> int:
    return table.rules.side_of[seat]


@inline
def seat_on(table: Table, turn: int) -> int:
    """The seat that plays a turn, from 0 to the last; or that would play the one after that."""
    return table.rules.seat_on[turn]


@inline
def turns_left_to(table: Table, seat: int) -> int:
    """How many turns a seat, below `players`, has after this one."""
    return table.rules.turns_after[MOST_SEATS * table.now.turn + seat]


@inline
def own_turns_left(table: Table) -> int:
    """How many turns the seat on turn has after this one: -1 once the game is over."""
    return min(turns_left_to(table, table.now.seat), turns_left(table))


@inline
def smarties(table: Table, seat: int) -> int:
    return table.now.smarties[seat]


@inline
def tiles_held(table: Table, seat: int) -> int:
    return table.now.held[seat]


@inline
def tiles_placed(table: Table) -> int:
    return table.now.placed


@inline
def tiles_in(hand: Hand) -> int:
    """A bit for each tile of which the hand holds a copy."""
    return hand.tiles.types


@inline
def copies_in(hand: Hand, tile: int) -> int:
    return hand.tiles.copies[tile]


@inline
def faces_in(hand: Hand) -> Lanes:
    return load(hand.faces, 0)


@inline
def legal_count(hand: Hand) -> int:
    return hand.legal


@inline
def match_waived(hand: Hand) -> bool:
    return hand.waived


@inline
def notes(mind: Mind) -> Row[int]:
    """64 integers that are 0 when a game starts, and last until it ends."""
    return mind.notes


@inline
def workspace(mind: Mind) -> Row[int]:
    """WORKSPACE integers, never cleared: in every decision, write each before reading it."""
    return mind.workspace


@inline
def parameter(mind: Mind, index: int) -> float:
    return mind.parameters[index]


@inline
def draw(mind: Mind, limit: int) -> int:
    """A random whole number from 0 to `limit` - 1."""
    return below(mind.stream, limit)


@inline
def chance(mind: Mind, probability: float) -> bool:
    return below(mind.stream, _FINEST_CHANCE) < probability * _FINEST_CHANCE


@inline
def draw_bit(mind: Mind, bits: int) -> int:
    """The index of one of the set bits, at random."""
    return nth_bit(bits, below(mind.stream, count_bits(bits)))


@inline
def best_scoring(table: Table, hand: Hand, mind: Mind, price: int) -> int:
    """The placement that leaves the best lead, a stack counting `price` less.

    Ties are broken at random. On turns 0 and 1, with the colours still open, all placements tie.
    """
    return greedy.greedy_placement(
        table, hand, mind.stream, mind.site, mind.shore, mind.best, price
    )


@inline
def survey_shore(table: Table, mind: Mind, start: int) -> shores.Shore:
    """The areas around 32 open spots from this index on. It serves wherever a site does."""
    surveys.survey_shore(mind.shore, table, start)
    return mind.shore


@inline
def survey(table: Table, mind: Mind, spot: int, every_cut: bool) -> sites.Site:
    """The areas around an open spot. The result holds until the next survey.

    Without `every_cut`, an area that a stack would cut is left whole if no score depends on that.
    """
    surveys.survey(mind.site, table, spot, every_cut)
    return mind.site
