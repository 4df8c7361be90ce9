"""A *guest* is a compiled bot that another bot, or Python, asks for its opinion.

It has a mind of its own, so that neither disturbs the other, and it draws from its host's stream.
The built-in bots check nothing, so it is shown a fresh copy of whatever it is asked about.
"""

from collections.abc import Callable
from ctypes import c_int64
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import referee, samples
from simulator.engine.core.choosing import default_choice
from simulator.engine.core.grid import spot_at
from simulator.engine.core.placements import count_placements, placement_of
from simulator.engine.core.state import OVER, PLACE, SECURE, Hand, Table, World
from simulator.engine.core.streams import Stream
from simulator.engine.core.table import in_step
from simulator.engine.core.tiles import FACE_BY_NUMBER, NONE
from simulator.engine.kit.batch import LEFT_OUT
from simulator.engine.kit.mind import Mind
from simulator.engine.native.calls import call_at, call_with_number
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import checked, entry, inline, kernel
from simulator.engine.native.structs import Row, Struct, at_address, clear, struct

#: What `evaluate` gives for a placement that is worth one point.
POINT = 1024


@struct
class Guest(Struct):
    key: int
    next: int  # the address of its host's next guest, or 0
    deciders: Annotated[Row[int], c_int64 * OVER]  # by phase
    evaluator: int
    placed_on: int  # the turn of the last placement that it chose
    placement: int
    seen: World
    mind: Mind


_guest_at = at_address(Guest)


@kernel
def _address_of(mind: Mind, key: int) -> int:
    address = mind.guests
    while address and _guest_at(address).key != key:
        address = _guest_at(address).next
    return address


@kernel
def _may_ask(table: Table, hand: Hand, phase: int) -> bool:
    """Whether a game could put this decision to this hand. A draft may have been tampered with."""
    now = table.now
    fits = (now.phase == phase) & (now.asked == hand.seat) & in_step(table)
    picks = now.turn + (phase == SECURE)
    fits &= now.picked == (picks if picks < 2 else table.rules.sides)
    for seat in range(table.rules.players):
        fits &= now.smarties[seat] >= (phase == SECURE and seat == hand.seat)
    return fits and samples.could_hold(table, hand)


@kernel
def _show(guest: Guest, table: Table, hand: Hand, game: int) -> bool:
    """Copy the position for the guest. False if the hand cannot have made the offer at hand."""
    samples.sample(guest.seen, table, hand, Stream())
    if table.now.phase == PLACE:
        count_placements(guest.seen.table, guest.seen.hands[hand.seat])
    if guest.mind.game != game or (table.now.phase == SECURE and _was_overruled(guest, table)):
        guest.mind.game = game
        clear(guest.mind.notes)
    return samples.offers_are_held(guest.seen)


@inline
def _was_overruled(guest: Guest, table: Table) -> bool:
    """If so, its notes may be about a placement that was never made."""
    past, turn = table.history, table.now.turn
    made = placement_of(spot_at(past.x[turn], past.y[turn]), FACE_BY_NUMBER[past.face[turn]])
    return guest.placed_on != turn or guest.placement != made


@kernel
def decide(guest: Guest, stream: Stream) -> int:
    """Its answer to the decision at hand in the game that it has been shown."""
    table = guest.seen.table
    hand, decider = guest.seen.hands[table.now.asked], guest.deciders[table.now.phase]
    if decider == LEFT_OUT:
        return default_choice(table, hand, stream)
    guest.mind.stream.state = stream.state
    choice: int = call_at(decider, table, hand, guest.mind)
    stream.state = guest.mind.stream.state
    if table.now.phase == PLACE:
        guest.placed_on, guest.placement = table.now.turn, choice
    return choice


@inline
def _is_legal(guest: Guest, placement: int) -> bool:
    table = guest.seen.table
    return referee.rule_broken(table, guest.seen.hands[table.now.asked], placement) == referee.LEGAL


@inline
def worth_to(guest: Guest, placement: int) -> int:
    table = guest.seen.table
    hand = guest.seen.hands[table.now.asked]
    worth: int = call_with_number(guest.evaluator, table, hand, guest.mind, placement)
    return worth


def ask_first(table: Table, hand: Hand, mind: Mind) -> int:
    """A decision that a bot leaves to its first guest."""
    guest = _guest_at(mind.guests)
    _show(guest, table, hand, mind.game)
    return decide(guest, mind.stream)


def decision_kernel(name: str, key: int, phase: int) -> object:
    """What a compiled bot calls for a decision of the guest with this key."""

    def decision(table: Table, hand: Hand, mind: Mind) -> int:
        """The table, a game's or a world's, must await this decision from this hand."""
        address = _address_of(mind, key)
        require(address != 0 and _may_ask(table, hand, phase))
        require(_show(_guest_at(address), table, hand, mind.game))
        return decide(_guest_at(address), mind.stream)

    return _offered(name, decision)


def evaluation_kernel(key: int) -> object:
    def evaluation(table: Table, hand: Hand, mind: Mind, placement: int) -> int:
        """The table must await a placement from this hand, and this one must be legal."""
        address = _address_of(mind, key)
        require(address != 0 and _may_ask(table, hand, PLACE))
        guest = _guest_at(address)
        require(_show(guest, table, hand, mind.game) and _is_legal(guest, placement))
        return worth_to(guest, placement)

    return _offered("evaluate", evaluation)


def _offered(name: str, function: Callable[..., Any]) -> Any:
    function.__name__, function.__qualname__ = name, f"LoadedBot.{name}"
    return checked(name, inline(function))


@entry
def ask_guest(guest: Guest, table: Table, hand: Hand, game: int, state: int) -> int:
    stream = Stream()
    stream.state = state
    _show(guest, table, hand, game)
    return decide(guest, stream)


@entry
def evaluate_placements(
    guest: Guest, table: Table, hand: Hand, game: int, chosen: NDArray[np.int64]
) -> int:
    """Replace each placement by its worth. Return an illegal one's index, if any."""
    _show(guest, table, hand, game)
    for i in range(len(chosen)):
        if not _is_legal(guest, chosen[i]):
            return i
        chosen[i] = worth_to(guest, chosen[i])
    return NONE
