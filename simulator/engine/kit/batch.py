"""The game loop, which plays a batch of games and records them.

One loop serves every kind of bot. It calls a compiled bot by address. For anything else it returns
to Python with the reason, and the next call resumes where it stopped.
"""

from ctypes import POINTER, c_double, c_int32, c_int64
from typing import Annotated

from simulator.engine.core.columns import PLAYED, Columns, record
from simulator.engine.core.limits import MAX_PARAMETERS
from simulator.engine.core.referee import LEGAL, rule_broken
from simulator.engine.core.state import MAX_SEATS, OVER, PLACE, BySeat, Settings, World
from simulator.engine.core.streams import derive_state
from simulator.engine.core.tiles import NONE
from simulator.engine.core.turns import answer, default_choice, shuffle_deck, start_game
from simulator.engine.kit.mind import Mind
from simulator.engine.native.calls import call_at
from simulator.engine.native.compiler import inline, kernel, nogil_entry
from simulator.engine.native.primitives import read_clock
from simulator.engine.native.structs import Row, Struct, clear, copy_items, struct

# Why `play_batch` returned. The codes below these are phases, in which a Python bot must decide.
#   FINISHED        every game has been recorded
#   PAUSED          Python gets a chance to handle signals
#   ILLEGAL_CHOICE  `batch.choice` breaks the rule `batch.broken`
#   TOO_SLOW        the decision took longer than `batch.limit`
#   FORFEIT_DUE     the game has reached the decision at which it is to be forfeited
FINISHED, PAUSED, ILLEGAL_CHOICE, TOO_SLOW, FORFEIT_DUE = range(OVER, OVER + 5)
# In place of a function's address: the bot has no function for the phase, or has one in Python.
USE_DEFAULT, IN_PYTHON = 0, 1

_PAUSE_AFTER = 50_000_000  # nanoseconds; Python handles signals only between calls
_SLOW_GAME = 500_000  # nanoseconds
_TIME_ONE_IN = 16

Numbers = Annotated[Row[int], POINTER(c_int64)]


@struct
class BotActivity(Struct):
    """Which bot is deciding. A supervisor in another process reads this after a crash or a hang."""

    thinking: int  # 1 while a bot decides
    game: int
    decision: int
    seat: int


@struct
class Entrant(Struct):
    """One bot of the batch, with its parameters and the time that it has taken."""

    name_key: int  # a hash of its name, which seeds the games that it plays in
    deciders: Annotated[Row[int], c_int64 * OVER]  # the address of its function for each phase
    parameters: Annotated[Row[float], c_double * MAX_PARAMETERS]
    weights: Annotated[Row[int], POINTER(c_int32)]
    weight_count: int
    guests: BySeat  # for each seat, the value of `Mind.guests`
    timed_ns: int
    timed_moves: int


@struct
class Batch(Struct):
    """The games to play, the columns for their records, and the state of the loop."""

    rules: Settings
    seed: int
    games: int
    deals: Numbers  # for each game
    repeats: Numbers  # for each game, a number that varies the bots' random streams
    seatings: Numbers  # for each game and side, the index of an entrant
    forfeit_at: Numbers  # for each game, the decision at which to return FORFEIT_DUE, or NONE
    entrants: Annotated[Row[Entrant], POINTER(Entrant)]
    clock: int  # from `clock_address`
    limit: int  # the nanoseconds allowed for a decision, or 0 for no limit
    columns: Columns
    # The game under way.
    waiting: bool  # whether a decision has been asked for, and not yet applied
    timed: bool
    decision: int  # counted from 0 in each game
    choice: int
    broken: int
    asked_at: int
    started_at: int
    entrant_at: BySeat
    game: World
    minds: Annotated[Row[Mind], Mind * MAX_SEATS]


@nogil_entry
def play_batch(batch: Batch, activity: BotActivity, choice: int, end: int) -> int:
    """Play until Python is needed, and return the reason.

    If the last call stopped at a decision, pass the answer as `choice` and PLAYED as `end`. Any
    other `end` makes the seat that was asked forfeit the game in that way.
    """
    game, now, entered = batch.game, batch.game.table.now, 0
    if end != PLAYED:
        activity.thinking = 0
        batch.waiting = False
        record(batch.columns, game, end, now.asked)
        now.phase = OVER
    while True:
        if batch.waiting:
            fault = _check_choice(batch, activity, choice)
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
            _start_next_game(batch, time)
        batch.waiting = True
        batch.decision += 1
        if batch.decision == batch.forfeit_at[batch.columns.games]:
            return FORFEIT_DUE
        seat = now.asked
        decider = batch.entrants[batch.entrant_at[seat]].deciders[now.phase]
        activity.game, activity.decision, activity.seat = batch.columns.games, batch.decision, seat
        activity.thinking = 1
        if batch.timed:
            batch.asked_at = read_clock(batch.clock)
        if decider == IN_PYTHON:
            return now.phase
        if decider != USE_DEFAULT:
            choice = call_at(decider, game.table, game.hands[seat], batch.minds[seat])
        else:
            choice = default_choice(game.table, game.hands[seat], batch.minds[seat].stream)


@inline
def _check_choice(batch: Batch, activity: BotActivity, choice: int) -> int:
    """Stop the clock and check a choice. Return TOO_SLOW, ILLEGAL_CHOICE, or NONE if it is fine."""
    game, now = batch.game, batch.game.table.now
    activity.thinking = 0
    if batch.timed:
        taken = read_clock(batch.clock) - batch.asked_at
        entrant = batch.entrants[batch.entrant_at[now.asked]]
        entrant.timed_ns += taken
        entrant.timed_moves += now.phase == PLACE
        if 0 < batch.limit < taken and entrant.deciders[now.phase] != USE_DEFAULT:
            return TOO_SLOW
    broken = rule_broken(game.table, game.hands[now.asked], choice)
    if broken != LEGAL:
        batch.choice, batch.broken = choice, broken
        return ILLEGAL_CHOICE
    batch.waiting = False
    return NONE


@kernel
def _start_next_game(batch: Batch, time: int) -> None:
    game, rules, number = batch.game, batch.rules, batch.columns.games
    deal = batch.deals[number]
    shuffle_deck(game, rules, batch.seed, deal)
    start_game(game, rules)
    # Reading the clock costs a tenth of a random move, so only a sample of quick games is timed.
    slow = time - batch.started_at > _SLOW_GAME
    batch.timed = slow or batch.limit > 0 or deal % _TIME_ONE_IN == 0
    batch.started_at, batch.decision = time, NONE
    state = derive_state(derive_state(batch.seed, deal), batch.repeats[number])
    for seat in range(rules.players):
        batch.entrant_at[seat] = batch.seatings[number * rules.sides + rules.side_of[seat]]
        entrant = batch.entrants[batch.entrant_at[seat]]
        copy_items(batch.minds[seat].parameters, 0, entrant.parameters, 0, MAX_PARAMETERS)
        copy_items(batch.minds[seat].weights, 0, entrant.weights, 0, entrant.weight_count)
        batch.minds[seat].game, batch.minds[seat].guests = number, entrant.guests[seat]
        state = derive_state(state, entrant.name_key)
        batch.timed |= entrant.timed_moves == 0
    for seat in range(rules.players):
        clear(batch.minds[seat].notes)
        batch.minds[seat].stream.state = derive_state(state, seat)
