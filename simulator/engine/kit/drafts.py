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
    table.copy_table(mind.drafts[number].table, seen)
    return mind.drafts[number]


@inline
def place(draft: Draft, placement: int) -> None:
    """Place a tile for the seat on turn. The turn does not end."""
    turns.play_tile(draft.table, placement)


@inline
def secure(draft: Draft, turn: int) -> None:
    turns.secure_tile(draft.table, turn)


@inline
def pick_colour(draft: Draft, kind: int) -> None:
    """Give a free kind to the first side that has none."""
    table.pick_colour(draft.table, kind)


@inline
def table_of(copy: Draft | World) -> Table:
    return copy.table


@inline
def sample(seen: Table, hand: Hand, mind: Mind, number: int) -> World:
    """A world that fits what the seat knows, with the unseen tiles dealt at random."""
    samples.sample(mind.worlds[number], seen, hand, mind.stream)
    return mind.worlds[number]


@inline
def copy_of(world: World, mind: Mind, number: int) -> World:
    samples.copy_game(mind.worlds[number], world)
    return mind.worlds[number]


@inline
def hand_of(world: World, seat: int) -> Hand:
    return world.hands[seat]


@inline
def answer(world: World, choice: int) -> None:
    """Make the decision at hand, as the `choose` function of its phase would return it."""
    turns.answer(world, choice)
