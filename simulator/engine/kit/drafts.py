"""Where a compiled bot tries things out: *drafts* of the table, and *worlds*: whole games.

Only these can be changed, and a real table is neither. A mind has two of each, numbered 0 and 1.
Nothing here checks that a choice is legal.
"""

from simulator.engine.core import samples, table, turns
from simulator.engine.core.state import Hand, Table, World
from simulator.engine.kit.mind import Draft, Mind
from simulator.engine.native.compiler import inline


@inline
def draft_of(seen: Table, mind: Mind, number: int) -> Draft:
    """Copy a table into the mind's draft of this number, 0 or 1, and return that."""
    table.copy_table(mind.drafts[number].table, seen)
    return mind.drafts[number]


@inline
def place(draft: Draft, placement: int) -> None:
    """Place any face in an open spot, for the seat on turn. The turn does not end.

    It needs no match, tile in hand or smartie, so it can also try a reply. A table holds 96 tiles.
    """
    turns.play_tile(draft.table, placement)


@inline
def secure(draft: Draft, turn: int) -> None:
    """Before the game is over, put a smartie on the tile of a turn that you `can_secure`."""
    turns.secure_tile(draft.table, turn)


@inline
def pick_colour(draft: Draft, kind: int) -> None:
    """Give a kind, 1 to 3, for which `colour_is_free` to the first side that has none."""
    table.pick_colour(draft.table, kind)


@inline
def table_of(copy: Draft | World) -> Table:
    """The table of a draft or a world. It follows their changes."""
    return copy.table


@inline
def sample(seen: Table, hand: Hand, mind: Mind, number: int) -> World:
    """Deal the unseen tiles at random into the mind's world of this number, 0 or 1.

    The hand must be one that its seat could hold at this table, so no tile may have been placed on
    it with `place`.
    """
    samples.sample(mind.worlds[number], seen, hand, mind.stream)
    return mind.worlds[number]


@inline
def copy_of(world: World, mind: Mind, number: int) -> World:
    """Copy a world into the mind's world of this number, 0 or 1, and return that."""
    samples.copy_game(mind.worlds[number], world)
    return mind.worlds[number]


@inline
def hand_of(world: World, seat: int) -> Hand:
    """The hand of a seat, below `players`, in a world. It follows the world's changes."""
    return world.hands[seat]


@inline
def answer(world: World, choice: int) -> None:
    """Make a world's decision at hand, with a legal choice, as its phase's `choose` returns it."""
    turns.answer(world, choice)
