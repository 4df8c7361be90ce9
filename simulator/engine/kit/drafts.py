"""Where a compiled bot tries things out: *drafts* of the table, and *worlds*: whole games.

Only these can be changed, and a real table is neither. The engine trusts every table, so
nothing here may let one become what no game could lead to.
"""

from simulator.engine.core import referee, samples, table, turns
from simulator.engine.core.choosing import colour_is_free
from simulator.engine.core.grid import CELLS
from simulator.engine.core.limits import MAX_TILES
from simulator.engine.core.placements import face_in, spot_in
from simulator.engine.core.state import OVER, Hand, Table, World
from simulator.engine.core.tiles import NONE, NUMBER_OF
from simulator.engine.kit.mind import Draft, Mind
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline
from simulator.engine.native.structs import copy_struct


@inline
def draft_of(seen: Table, mind: Mind, number: int) -> Draft:
    """Copy a table into the mind's draft of this number, below DRAFTS, and return that."""
    table.copy_table(mind.drafts[number].table, seen)
    return mind.drafts[number]


@inline
def place(draft: Draft | World, placement: int) -> None:
    """Place any face in an open spot, for the seat on turn. The turn does not end.

    It needs no match, tile in hand or smartie, so it can also try a reply. A table holds 96 tiles.
    A world takes no `answer` after this.
    """
    spot, room = spot_in(placement), draft.table.now.placed < MAX_TILES
    require(room & (0 <= spot < CELLS) & (NUMBER_OF[face_in(placement)] != NONE))
    require(referee.why_closed(draft.table, spot) == referee.LEGAL)
    turns.play_tile(draft.table, placement)


@inline
def secure(draft: Draft | World, turn: int) -> None:
    """Before the game is over, put a smartie on the tile of a turn that you `can_secure`."""
    require(0 <= turn < draft.table.now.placed and draft.table.now.phase != OVER)
    require(table.can_secure(draft.table, turn))
    turns.secure_tile(draft.table, turn)


@inline
def pick_colour(draft: Draft | World, kind: int) -> None:
    """Give a kind, 1 to 3, for which `colour_is_free` to the first side that has none."""
    require(1 <= kind <= 3 and colour_is_free(draft.table, kind))
    turns.take_colour(draft.table, kind)


@inline
def table_of(copy: Draft | World) -> Table:
    """The table of a draft or a world. It follows their changes."""
    return copy.table


@inline
def sample(seen: Table, hand: Hand, mind: Mind, number: int) -> World:
    """Deal the unseen tiles at random into the mind's world of this number, below WORLDS.

    The hand must be one that its seat could hold at this table, so no tile may have been placed on
    it with `place`.
    """
    require(table.in_step(seen) and samples.could_hold(seen, hand))
    own = Hand()
    copy_struct(own, hand)  # it may lie in the world that is about to be overwritten
    samples.sample(mind.worlds[number], seen, own, mind.stream)
    require(samples.offers_are_held(mind.worlds[number]))
    return mind.worlds[number]


@inline
def copy_of(world: World, mind: Mind, number: int) -> World:
    """Copy a world into the mind's world of this number, below WORLDS, and return that."""
    samples.copy_game(mind.worlds[number], world)
    return mind.worlds[number]


@inline
def hand_of(world: World, seat: int) -> Hand:
    """The hand of a seat, below `players`, in a world. It follows the world's changes."""
    require(0 <= seat < world.table.rules.players)
    return world.hands[seat]


@inline
def answer(world: World, choice: int) -> None:
    """Make a world's decision at hand, with a legal choice, as its phase's `choose` returns it."""
    require(table.in_step(world.table))
    hand = world.hands[world.table.now.asked]
    require(referee.rule_broken(world.table, hand, choice) == referee.LEGAL)
    turns.answer(world, choice)
