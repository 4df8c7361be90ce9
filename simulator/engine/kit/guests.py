"""Ask a compiled bot for a decision or an evaluation, outside the game loop.

A *guest* is a compiled bot that is asked by another bot, its *host*, or by Python. `api.load_bot`
makes them. A guest has its own mind, so that neither disturbs the other, but it draws from its
host's random stream. The built-in bots check nothing, so a guest is always shown a fresh copy of
the position.
"""

from collections.abc import Callable
from ctypes import c_int64
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import referee, samples, scoring, turns
from simulator.engine.core.grid import spot_at
from simulator.engine.core.placements import count_placements, placement_of
from simulator.engine.core.state import OVER, PLACE, SECURE, Hand, Table, World
from simulator.engine.core.streams import Stream, derive_state
from simulator.engine.core.table import tiles_fit_turn
from simulator.engine.core.tiles import FACE_BY_NUMBER, NONE
from simulator.engine.core.turns import default_choice
from simulator.engine.kit.batch import USE_DEFAULT
from simulator.engine.kit.mind import Mind
from simulator.engine.native.calls import call_at, call_at_with_int
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import entry, inline, kernel, nogil_entry, with_checks
from simulator.engine.native.structs import Row, Struct, at_address, clear, struct

#: What `evaluate` gives for a placement that is worth one point.
POINT = 1024


@struct
class Guest(Struct):
    """A guest's functions and memory. A host's guests form a linked list."""

    key: int  # identifies the bot
    next: int  # the address of its host's next guest, or 0
    deciders: Annotated[Row[int], c_int64 * OVER]  # the address of its function for each phase
    evaluator: int  # the address of its `evaluate`, or 0
    placed_on: int  # the turn of the last placement that it chose
    placement: int
    world: World  # the position that it was last shown
    mind: Mind


_guest_at = at_address(Guest)


@kernel
def _find_guest(mind: Mind, key: int) -> int:
    """Return the address of the mind's guest with this key, or 0 if it has none."""
    address = mind.guests
    while address and _guest_at(address).key != key:
        address = _guest_at(address).next
    return address


@kernel
def _may_ask(table: Table, hand: Hand, phase: int) -> bool:
    """Return whether a real game could ask this hand for this decision. A draft may not fit."""
    now = table.now
    fits = (now.phase == phase) & (now.asked == hand.seat) & tiles_fit_turn(table)
    picks = now.turn + (phase == SECURE)
    fits &= now.picked == (picks if picks < 2 else table.rules.sides)
    for seat in range(table.rules.players):
        fits &= now.smarties[seat] >= (phase == SECURE and seat == hand.seat)
    return fits and samples.hand_is_possible(table, hand)


@kernel
def _show_position(guest: Guest, table: Table, hand: Hand, game: int) -> bool:
    """Copy a position into the guest's world, and clear its notes if they are out of date.

    Returns False if the position is impossible, because a tile on offer is not in its hand.
    """
    samples.sample(guest.world, table, hand, Stream())
    if table.now.phase == PLACE:
        count_placements(guest.world.table, guest.world.hands[hand.seat])
    if guest.mind.game != game or (table.now.phase == SECURE and _was_overruled(guest, table)):
        guest.mind.game = game
        clear(guest.mind.notes)
    return samples.offers_are_held(guest.world)


@inline
def _was_overruled(guest: Guest, table: Table) -> bool:
    """Return whether this turn's placement is not the guest's choice, which its notes assume."""
    past, turn = table.history, table.now.turn
    made = placement_of(spot_at(past.x[turn], past.y[turn]), FACE_BY_NUMBER[past.face[turn]])
    return guest.placed_on != turn or guest.placement != made


@kernel
def decide(guest: Guest, world: World, stream: Stream) -> int:
    """Return the guest's choice for the decision that is due in a world."""
    table = world.table
    hand, decider = world.hands[table.now.asked], guest.deciders[table.now.phase]
    if decider == USE_DEFAULT:
        return default_choice(table, hand, stream)
    guest.mind.stream.state = stream.state
    choice: int = call_at(decider, table, hand, guest.mind)
    stream.state = guest.mind.stream.state
    if table.now.phase == PLACE:
        guest.placed_on, guest.placement = table.now.turn, choice
    return choice


@inline
def _is_legal(guest: Guest, placement: int) -> bool:
    table = guest.world.table
    hand = guest.world.hands[table.now.asked]
    return referee.rule_broken(table, hand, placement) == referee.LEGAL


@inline
def evaluate_placement(guest: Guest, placement: int) -> int:
    """Return the guest's evaluation of a legal placement in its world. POINT is one point."""
    table = guest.world.table
    hand = guest.world.hands[table.now.asked]
    worth: int = call_at_with_int(guest.evaluator, table, hand, guest.mind, placement)
    return worth


def ask_first_guest(table: Table, hand: Hand, mind: Mind) -> int:
    """Leave a decision to the bot's first guest, which is its `BASE`."""
    guest = _guest_at(mind.guests)
    _show_position(guest, table, hand, mind.game)
    return decide(guest, guest.world, mind.stream)


def decision_kernel(name: str, key: int, phase: int) -> object:
    """Return the kernel, such as `choose`, by which a compiled bot asks a guest to decide."""

    def decision(table: Table, hand: Hand, mind: Mind) -> int:
        """The table, a game's or a world's, must be waiting for this decision from this hand."""
        address = _find_guest(mind, key)
        require(address != 0 and _may_ask(table, hand, phase))
        require(_show_position(_guest_at(address), table, hand, mind.game))
        return decide(_guest_at(address), _guest_at(address).world, mind.stream)

    return _as_checked_method(name, decision)


def evaluation_kernel(key: int) -> object:
    """Return the kernel by which a compiled bot calls a guest's `evaluate`."""

    def evaluation(table: Table, hand: Hand, mind: Mind, placement: int) -> int:
        """The table must be waiting for this hand to place, and the placement must be legal."""
        address = _find_guest(mind, key)
        require(address != 0 and _may_ask(table, hand, PLACE))
        guest = _guest_at(address)
        require(_show_position(guest, table, hand, mind.game) and _is_legal(guest, placement))
        return evaluate_placement(guest, placement)

    return _as_checked_method("evaluate", evaluation)


def _as_checked_method(name: str, function: Callable[..., Any]) -> Any:
    function.__name__, function.__qualname__ = name, f"LoadedBot.{name}"
    return with_checks(name, inline(function))


@entry
def ask_guest(guest: Guest, table: Table, hand: Hand, game: int, state: int) -> int:
    """Return a guest's choice. `game` numbers the game, and `state` seeds the random stream."""
    stream = Stream()
    stream.state = state
    _show_position(guest, table, hand, game)
    return decide(guest, guest.world, stream)


@entry
def evaluate_placements(
    guest: Guest, table: Table, hand: Hand, game: int, chosen: NDArray[np.int64]
) -> int:
    """Replace each placement in `chosen` by the guest's evaluation of it.

    Returns NONE, or stops at the first illegal placement and returns its index.
    """
    _show_position(guest, table, hand, game)
    for i in range(len(chosen)):
        if not _is_legal(guest, chosen[i]):
            return i
        chosen[i] = evaluate_placement(guest, chosen[i])
    return NONE


@inline
def _guest_in_seat(first: Guest, seat: int) -> Guest:
    """Return the guest at this place in a list, or the last one if the list is shorter."""
    guest = first
    for _ in range(seat):
        if guest.next:
            guest = _guest_at(guest.next)
    return guest


@nogil_entry
def play_worlds(
    first: Guest,
    game: World,
    keep_hands: bool,
    answers: NDArray[np.int64],
    state: int,
    horizon: int,
    worths: NDArray[np.int64],
    scores: NDArray[np.int64],
    winners: NDArray[np.int64],
) -> None:
    """Give the `answers` of the seat that must decide in many worlds, and play on.

    The guests from `first` on take the seats. A world fits what that seat knows, or with
    `keep_hands` it is the game itself with its pile shuffled. A playout stops at the end of the
    game, or at the seat's first placement from the turn `horizon` on.

    For each world, `worths` gets the seat's final lead, or the first guest's evaluation of that
    placement, with POINT as one point. `scores` gets each side's score where the playout stopped,
    and `winners` a bit for each side that was winning there.

    The same `state` gives the same worlds, so luck cancels out between two sets of answers.
    """
    stream, world, rules, seat = Stream(), first.world, game.table.rules, game.table.now.asked
    for i in range(len(worths)):
        stream.state = derive_state(state, i)
        if keep_hands:
            samples.copy_game(world, game)
            turns.shuffle(world, world.drawn, rules.deck.size, stream)
        else:
            samples.sample(world, game.table, game.hands[seat], stream)
        for answer in answers:
            turns.answer(world, answer)
        now = world.table.now
        while now.phase != OVER:
            choice = decide(_guest_in_seat(first, now.asked), world, stream)
            if now.phase == PLACE and now.turn >= horizon and now.asked == seat:
                worths[i] = evaluate_placement(first, choice)
                break
            turns.answer(world, choice)
        else:
            worths[i] = POINT * scoring.lead_now(world.table, rules.side_of[seat])
        for side in range(rules.sides):
            scores[i * rules.sides + side] = scoring.score(world.table, side)
        winners[i] = scoring.winners(world.table)
