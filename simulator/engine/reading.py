"""What `simulator.api` gives a compiled bot in place of the fields of the engine's memory."""

from simulator.engine import choosing, samples, sites, turns
from simulator.engine.mind import Mind
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, load
from simulator.engine.native.primitives import count_bits
from simulator.engine.placements import nth_bit
from simulator.engine.state import Game, Hand, Table
from simulator.engine.streams import below
from simulator.engine.table import copy_table

_FINEST_CHANCE = 2**30


@inline
def turn(table: Table) -> int:
    return table.now.turn


@inline
def turns_in_all(table: Table) -> int:
    return table.rules.turns


@inline
def players(table: Table) -> int:
    return table.rules.players


@inline
def sides(table: Table) -> int:
    return table.rules.sides


@inline
def seat(hand: Hand) -> int:
    return hand.seat


@inline
def own_turns_left(table: Table) -> int:
    """How many turns the seat on turn has after this one."""
    return (table.rules.turns - 1 - table.now.turn) // table.rules.players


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
    return choosing.greedy_placement(table, hand, mind.stream, mind.site, mind.best, price)


@inline
def survey(table: Table, mind: Mind, spot: int) -> sites.Site:
    """The areas around an open spot. The result holds until the next survey."""
    sites.survey(mind.site, table, spot)
    return mind.site


@inline
def table_after(table: Table, mind: Mind, placement: int) -> Table:
    """A copy of the table with a legal placement made. It holds until the next call."""
    copy_table(mind.draft, table)
    turns.play_tile(mind.draft, placement)
    return mind.draft


@inline
def sample(table: Table, hand: Hand, mind: Mind) -> Game:
    """A whole game that fits what the seat knows. It holds until the next call."""
    samples.sample(mind.world, table, hand, mind.stream)
    return mind.world
