"""Play a batch of games. The loop stops whenever it needs Python, and goes on where it stopped."""

from ctypes import POINTER, c_double, c_int32, c_int64
from typing import Annotated

from simulator.engine.core.choosing import default_choice
from simulator.engine.core.columns import PLAYED, Columns, record
from simulator.engine.core.limits import MAX_PARAMETERS
from simulator.engine.core.referee import LEGAL, rule_broken
from simulator.engine.core.state import MAX_SEATS, OVER, PLACE, BySeat, Settings, World
from simulator.engine.core.streams import branched
from simulator.engine.core.tiles import NONE
from simulator.engine.core.turns import answer, shuffle_deck, start_game
from simulator.engine.kit.mind import Mind
from simulator.engine.native.calls import call_at
from simulator.engine.native.compiler import inline, kernel, long_entry
from simulator.engine.native.primitives import read_clock
from simulator.engine.native.structs import Row, Struct, clear, copy_items, struct

# Why the loop stopped. The first six are the phases: a bot in Python must decide.
FINISHED, PAUSED, REFUSED, TOO_SLOW, RULED_ON = range(OVER, OVER + 5)
# In place of a compiled function's address.
LEFT_OUT, IN_PYTHON = 0, 1

_PAUSE_AFTER = 50_000_000  # ns; Python handles signals only between calls
_SLOW_GAME = 500_000  # ns
_TIME_ONE_IN = 16

Numbers = Annotated[Row[int], POINTER(c_int64)]


@struct
class Beacon(Struct):
    """Who is deciding, for a supervisor in another process to see."""

    thinking: int
    game: int
    decision: int
    seat: int


@struct
class Entrant(Struct):
    name_key: int
    deciders: Annotated[Row[int], c_int64 * OVER]  # by phase
    parameters: Annotated[Row[float], c_double * MAX_PARAMETERS]
    weights: Annotated[Row[int], POINTER(c_int32)]
    weight_count: int
    guests: BySeat  # as a mind holds them
    timed_ns: int
    timed_moves: int


@struct
class Batch(Struct):
    rules: Settings
    seed: int
    games: int
    deals: Numbers
    repeats: Numbers
    seatings: Numbers
    rulings: Numbers  # for each game the decision at which to stop, or NONE
    entrants: Annotated[Row[Entrant], POINTER(Entrant)]
    clock: int  # the address of one that counts nanoseconds
    limit: int  # for a decision in ns, or 0
    columns: Columns
    # The game under way.
    waiting: bool  # for a decision
    timed: bool
    decision: int
    choice: int
    broken: int
    asked_at: int
    started_at: int
    entrant_at: BySeat
    game: World
    minds: Annotated[Row[Mind], Mind * MAX_SEATS]


@long_entry
def play_on(batch: Batch, beacon: Beacon, choice: int, end: int) -> int:
    """Play until Python is needed, and say why.

    If a decision was awaited, `choice` is that decision, unless `end` says that it is forfeited.
    """
    game, now, entered = batch.game, batch.game.table.now, 0
    if end != PLAYED:
        beacon.thinking = 0
        batch.waiting = False
        record(batch.columns, game, end, now.asked)
        now.phase = OVER
    while True:
        if batch.waiting:
            fault = _judge(batch, beacon, choice)
            if fault != NONE:
                return fault
            answer(game, choice)
            if now.phase == OVER:
                record(batch.columns, game, PLAYED, NONE)
        if now.phase == OVER:
            time = read_clock(batch.clock)
            entered = entered or time
            if batch.columns.games == batch.games:
                return FINISHED
            if time - entered > _PAUSE_AFTER:
                return PAUSED
            _start(batch, time)
        batch.waiting = True
        batch.decision += 1
        if batch.decision == batch.rulings[batch.columns.games]:
            return RULED_ON
        seat = now.asked
        decider = batch.entrants[batch.entrant_at[seat]].deciders[now.phase]
        beacon.game, beacon.decision, beacon.seat = batch.columns.games, batch.decision, seat
        beacon.thinking = 1
        if batch.timed:
            batch.asked_at = read_clock(batch.clock)
        if decider == IN_PYTHON:
            return now.phase
        if decider != LEFT_OUT:
            choice = call_at(decider, game.table, game.hands[seat], batch.minds[seat])
        else:
            choice = default_choice(game.table, game.hands[seat], batch.minds[seat].stream)


@inline
def _judge(batch: Batch, beacon: Beacon, choice: int) -> int:
    game, now = batch.game, batch.game.table.now
    beacon.thinking = 0
    if batch.timed:
        taken = read_clock(batch.clock) - batch.asked_at
        entrant = batch.entrants[batch.entrant_at[now.asked]]
        entrant.timed_ns += taken
        entrant.timed_moves += now.phase == PLACE
        if 0 < batch.limit < taken and entrant.deciders[now.phase] != LEFT_OUT:
            return TOO_SLOW
    broken = rule_broken(game.table, game.hands[now.asked], choice)
    if broken != LEGAL:
        batch.choice, batch.broken = choice, broken
        return REFUSED
    batch.waiting = False
    return NONE


@kernel
def _start(batch: Batch, time: int) -> None:
    game, rules, number = batch.game, batch.rules, batch.columns.games
    deal = batch.deals[number]
    shuffle_deck(game, rules, batch.seed, deal)
    start_game(game, rules)
    # Reading the clock costs as much as a tenth of a random move, so quick games are sampled.
    slow = time - batch.started_at > _SLOW_GAME
    batch.timed = slow or batch.limit > 0 or deal % _TIME_ONE_IN == 0
    batch.started_at, batch.decision = time, NONE
    state = branched(branched(batch.seed, deal), batch.repeats[number])
    for seat in range(rules.players):
        batch.entrant_at[seat] = batch.seatings[number * rules.sides + rules.side_of[seat]]
        entrant = batch.entrants[batch.entrant_at[seat]]
        copy_items(batch.minds[seat].parameters, 0, entrant.parameters, 0, MAX_PARAMETERS)
        copy_items(batch.minds[seat].weights, 0, entrant.weights, 0, entrant.weight_count)
        batch.minds[seat].game, batch.minds[seat].guests = number, entrant.guests[seat]
        state = branched(state, entrant.name_key)
        batch.timed |= entrant.timed_moves == 0
    for seat in range(rules.players):
        clear(batch.minds[seat].notes)
        batch.minds[seat].stream.state = branched(state, seat)
