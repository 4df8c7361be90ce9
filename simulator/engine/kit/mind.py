"""A compiled bot's own memory, and the functions of `simulator.api` that use it.

Each seat has a *mind*, which holds its random stream, its parameters and its working memory. That
includes *drafts*, which are copies of the table to place tiles on, and *worlds*, which are whole
games to play on in.

A bot can change only its drafts and worlds, never the real table. The engine trusts every table
that it is given, so no function here may let a bot make one that would be unsafe to use.

These docstrings are what a bot's author sees in `help`, and in the error for a bad argument.
"""

from ctypes import c_double, c_int16, c_int32, c_int64
from typing import Annotated

from simulator.engine.core import referee, samples, turns
from simulator.engine.core.grid import CELLS, ORIGIN, contacts_in, covered_in
from simulator.engine.core.limits import MAX_PARAMETERS, MAX_TILES
from simulator.engine.core.placements import face_in, nth_bit, spot_in
from simulator.engine.core.state import OVER, PLACE, Hand, Table, World
from simulator.engine.core.streams import Stream, random_below
from simulator.engine.core.table import can_secure, colour_is_free, copy_table, tiles_fit_turn
from simulator.engine.core.tiles import NONE, NUMBER_OF
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import WIDTH, Lanes, load, store
from simulator.engine.native.primitives import count_bits
from simulator.engine.native.structs import Row, Struct, copy_struct, struct
from simulator.engine.preview import previews
from simulator.engine.preview.greedy import Best, greedy_placement
from simulator.engine.preview.shores import Shore
from simulator.engine.preview.sites import Site

NOTES = 64
WORKSPACE = 2**18
MOST_WEIGHTS = 2**14
DRAFTS = WORLDS = 16  # those that a bot never uses take no memory
_CHANCE_STEPS = 2**30


@struct
class Draft(Struct):
    """A bot's own copy of a table, on which it can try placements. `draft_of` returns one.

    A draft has no hands, and its turn never ends. Read it through `table_of`.
    """

    table: Table


@struct
class Mind(Struct):
    """One seat's own memory: its random stream, parameters, notes, drafts and worlds.

    Its fields are private. Pass it to functions such as `draw`, `notes`, `survey` and `sample`.
    """

    stream: Stream
    game: int  # a number that changes with each game
    guests: int  # the address of the first `Guest`, or 0
    parameters: Annotated[Row[float], c_double * MAX_PARAMETERS]
    notes: Annotated[Row[int], c_int64 * NOTES]
    site: Site
    shore: Shore
    best: Best
    workspace: Annotated[Row[int], c_int64 * WORKSPACE]
    by_spot: Annotated[Row[int], c_int16 * (CELLS * WIDTH)]  # only the part in use takes memory
    weights: Annotated[Row[int], c_int32 * MOST_WEIGHTS]
    drafts: Annotated[Row[Draft], Draft * DRAFTS]
    worlds: Annotated[Row[World], World * WORLDS]


@inline
def notes(mind: Mind) -> Row[int]:
    """Return the mind's row of 64 integers, which start each game at 0 and last until it ends."""
    return mind.notes


@inline
def workspace(mind: Mind) -> Row[int]:
    """Return the mind's row of WORKSPACE integers.

    The row is never cleared, so in each decision, write an item before you read it.
    """
    return mind.workspace


@inline
def remember(mind: Mind, spot: int, values: Lanes) -> None:
    """Keep 32 values under a spot from `open_spot` or `spot_at`, for `remembered` to return."""
    require(0 <= spot < CELLS)
    store(mind.by_spot, WIDTH * spot, values)


@inline
def remembered(mind: Mind, spot: int) -> Lanes:
    """Return the values that `remember` last kept under a spot from `open_spot` or `spot_at`.

    They are never cleared, so in each decision, remember a spot's values before you read them.
    """
    require(0 <= spot < CELLS)
    return load(mind.by_spot, WIDTH * spot)


@inline
def weights(mind: Mind) -> Row[int]:
    """Return the mind's row of MOST_WEIGHTS int32. It begins with the bot's `WEIGHTS`."""
    return mind.weights


@inline
def parameter(mind: Mind, index: int) -> float:
    """Return the value of a parameter. `index`, 0 to 15, is what `Parameters.add` returned."""
    return mind.parameters[index]


@inline
def draw(mind: Mind, limit: int) -> int:
    """Return a random integer from 0 to `limit` - 1. `limit` must be from 1 to 2**31."""
    require(1 <= limit <= 2**31)
    return random_below(mind.stream, limit)


@inline
def chance(mind: Mind, probability: float) -> bool:
    """Return True with this probability: never at 0 or less, and always at 1 or more."""
    return random_below(mind.stream, _CHANCE_STEPS) < probability * _CHANCE_STEPS


@inline
def draw_bit(mind: Mind, bits: int) -> int:
    """Return the index of a random set bit of `bits`, which must be from 1 to 2**32 - 1."""
    require(0 < bits < 2**32)
    return nth_bit(bits, random_below(mind.stream, count_bits(bits)))


@inline
def best_scoring(table: Table, hand: Hand, mind: Mind, price: int) -> int:
    """Return the placement that leaves the best lead. The hand must be the one asked to place.

    `price`, from -30,000 to 2**62, is subtracted from the lead of every stack. Ties are broken at
    random. On turns 0 and 1 the colours are still open, so all placements tie.
    """
    require((table.now.phase == PLACE) & (-30_000 <= price <= 2**62))
    best = greedy_placement(table, hand, mind.stream, mind.site, mind.shore, mind.best, price)
    require(best != NONE)
    return best


@inline
def survey_shore(table: Table, mind: Mind, start: int) -> Shore:
    """Return the areas around 32 spots for laying, from the open spot with the index `start` on.

    `start` must be from 0 to `shore_spots`. Previews take the result in place of a site, with one
    spot in each lane. It is valid until the next `survey_shore` or `best_scoring`.
    """
    require(0 <= start <= table.now.lay_count)
    previews.survey_shore(mind.shore, table, start)
    return mind.shore


@inline
def survey(table: Table, mind: Mind, spot: int, every_cut: bool) -> Site:
    """Return the areas around an open spot, for previews such as `scores_after`.

    A stack may cut an area into parts. Unless `every_cut` is true, cuts that change no score may be
    left out. The result is valid until the next `survey` or `best_scoring`.
    """
    # Cheaper than asking the referee. This admits some closed spots, but their surveys are valid.
    word = table.words[spot]
    require(contacts_in(word) > 0 or spot == ORIGIN)
    require(covered_in(word) & ~4 == 0)
    previews.survey(mind.site, table, spot, every_cut)
    return mind.site


@inline
def draft_of(seen: Table, mind: Mind, number: int) -> Draft:
    """Copy a table into one of the mind's drafts, and return that draft.

    `number` says which draft to overwrite, and must be from 0 to below DRAFTS.
    """
    copy_table(mind.drafts[number].table, seen)
    return mind.drafts[number]


@inline
def place(draft: Draft | World, placement: int) -> None:
    """Place a tile on a draft or a world, for the seat on turn, without ending the turn.

    The spot must be open, and the table must have fewer than 96 tiles. No match, tile in hand or
    smartie is needed, so you can also try an opponent's reply. After this, a world accepts no
    `answer`.
    """
    spot, room = spot_in(placement), draft.table.now.placed < MAX_TILES
    require(room & (0 <= spot < CELLS) & (NUMBER_OF[face_in(placement)] != NONE))
    require(referee.why_closed(draft.table, spot) == referee.LEGAL)
    turns.play_tile(draft.table, placement)


@inline
def secure(draft: Draft | World, turn: int) -> None:
    """Put a smartie on the tile placed on `turn`, in a draft or a world.

    `can_secure` must be true for that turn, and the game must not be over.
    """
    require(0 <= turn < draft.table.now.placed and draft.table.now.phase != OVER)
    require(can_secure(draft.table, turn))
    turns.secure_tile(draft.table, turn)


@inline
def pick_colour(draft: Draft | World, kind: int) -> None:
    """Give a kind, 1 to 3, to the first side without a colour, in a draft or a world.

    `colour_is_free` must be true for that kind.
    """
    require(1 <= kind <= 3 and colour_is_free(draft.table, kind))
    turns.take_colour(draft.table, kind)


@inline
def table_of(copy: Draft | World) -> Table:
    """Return the table of a draft or a world. It is not a copy, so it shows later changes."""
    return copy.table


@inline
def sample(seen: Table, hand: Hand, mind: Mind, number: int) -> World:
    """Return a world with this table and hand, in which the unseen tiles are dealt at random.

    `number` says which of the mind's worlds to overwrite, and must be from 0 to below WORLDS. The
    hand must be one that its seat could hold at this table, so the table must not have a tile from
    `place`.
    """
    require(tiles_fit_turn(seen) and samples.hand_is_possible(seen, hand))
    own = Hand()
    copy_struct(own, hand)  # the hand may be in the world that is about to be overwritten
    samples.sample(mind.worlds[number], seen, own, mind.stream)
    require(samples.offers_are_held(mind.worlds[number]))
    return mind.worlds[number]


@inline
def copy_of(world: World, mind: Mind, number: int) -> World:
    """Copy a world into one of the mind's worlds, and return the copy.

    `number` says which world to overwrite, and must be from 0 to below WORLDS.
    """
    samples.copy_game(mind.worlds[number], world)
    return mind.worlds[number]


@inline
def hand_of(world: World, seat: int) -> Hand:
    """Return the hand of a seat, below `players`, in a world. It shows later changes too."""
    require(0 <= seat < world.table.rules.players)
    return world.hands[seat]


@inline
def answer(world: World, choice: int) -> None:
    """Make the decision that is due in a world, and go on to the next.

    `choice` is what a bot's function for that phase would return, and must be legal.
    """
    require(tiles_fit_turn(world.table))
    hand = world.hands[world.table.now.asked]
    require(referee.rule_broken(world.table, hand, choice) == referee.LEGAL)
    turns.answer(world, choice)
