"""Plays games between bots. Whatever a bot does wrong costs it only that game.

`play_games` plays whole batches. `decide_once` makes one decision, for games with people.
"""

import ctypes
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.bots.match.faults import (
    IllegalAnswerError,
    MoveTimeout,
    OnResourceError,
    describe_error,
    is_resource_error,
)
from simulator.bots.match.loaded import GuestList, LoadedBot
from simulator.bots.match.programs import Program
from simulator.bots.match.python_seats import PythonSeats
from simulator.bots.match.strategy import FUNCTIONS, Player, prepare_engine
from simulator.engine.core.columns import PLAYED, Columns, record
from simulator.engine.core.tiles import NONE
from simulator.engine.kit.batch import (
    FINISHED,
    FORFEIT_DUE,
    ILLEGAL_CHOICE,
    PAUSED,
    TOO_SLOW,
    Batch,
    BotActivity,
    Entrant,
    play_batch,
)
from simulator.engine.native.compiler import entry
from simulator.engine.native.primitives import clock_address
from simulator.errors import HouseRuleError
from simulator.game.batches import (
    as_int64,
    batch_for,
    blank_columns,
    point_at,
    pointer_to,
    trim_columns,
)
from simulator.game.choices import IllegalMoveError, choice_from_number, explain_refusal
from simulator.game.house import take_rule_failure
from simulator.game.notation import PlacedTile
from simulator.game.played import ENDS, End, Fault, PlayedGames, storable
from simulator.game.recorded import Transcript
from simulator.game.rules import Rules

_record = entry(record)


class ForcedForfeit(NamedTuple):
    """Tells `play_games` to forfeit a game at this decision, without asking the bot."""

    decision: int
    end: End
    detail: str


def play_games(
    rules: Rules,
    players: Sequence[Player],
    seed: int,
    deals: ArrayLike,
    repeats: ArrayLike,
    seatings: ArrayLike,
    *,
    move_seconds: float | None = None,
    activity: BotActivity | None = None,
    forfeits: Mapping[int, ForcedForfeit] | None = None,
    debug: bool = False,
    on_resource_error: OnResourceError = "forfeit",
) -> PlayedGames:
    """Play one game for each deal, repeat and row of `seatings`, which has a player per side.

    This process cannot survive a bot that calls `os._exit` or loops forever in compiled code. For
    those, a supervisor watches `activity`, in shared memory, and plays again with
    `forfeits`, which are keyed by game. With `debug`, a bot's exception is raised and forfeits
    nothing. A house rule that fails raises HouseRuleError.
    """
    deals, repeats, seatings = map(as_int64, (deals, repeats, seatings))
    if repeats.shape != deals.shape or seatings.shape != (len(deals), rules.sides):
        raise ValueError("each game needs a deal, a repeat, and a player for each side")
    if seatings.size and not 0 <= seatings.min() <= seatings.max() < len(players):
        raise ValueError("a seating names a player that is not there")
    activity = activity or BotActivity()
    prepare_engine()
    weights = [player.strategy.weights(rules, player.learnt) for player in players]
    for player in players:
        player.strategy.prepare()
    Program.start_all(rules.players)
    guest_lists = [
        [GuestList(p.strategy.guests, rules) for _ in range(rules.players)] for p in players
    ]
    entrants = (Entrant * len(players))(*map(_entrant, players, weights, guest_lists))
    forfeits = forfeits or {}
    forfeit_at = np.full(len(deals), NONE, np.int64)
    forfeit_at[list(forfeits)] = [forfeit.decision for forfeit in forfeits.values()]
    played = blank_columns(rules, len(deals))
    with batch_for(rules, seed, deals) as batch:
        batch.repeats, batch.seatings = pointer_to(repeats), pointer_to(seatings)
        batch.forfeit_at = pointer_to(forfeit_at)
        batch.entrants = ctypes.cast(entrants, ctypes.POINTER(Entrant))
        batch.clock = clock_address()
        batch.limit = max(1, int(min(move_seconds, 1e9) * 1e9)) if move_seconds else 0
        point_at(batch.columns, played)
        seconds = move_seconds and min(move_seconds, 1e6)
        seats = PythonSeats(
            batch, rules, players, seconds, watch_resources=on_resource_error == "watch"
        )
        with seats.time_limit():
            faults = _run_batch(batch, rules, activity, seats, forfeits, debug, on_resource_error)
        return replace(
            trim_columns(played, batch.columns, faults),
            timed_seconds=[entrant.timed_ns / 1e9 for entrant in entrants],
            timed_moves=[entrant.timed_moves for entrant in entrants],
        )


def _run_batch(
    batch: Batch,
    rules: Rules,
    activity: BotActivity,
    seats: PythonSeats,
    forfeits: Mapping[int, ForcedForfeit],
    debug: bool,
    on_resource_error: OnResourceError,
) -> list[Fault]:
    """Run the compiled loop to the batch's end, answering for Python bots. Return the faults."""
    faults: list[Fault] = []
    now, choice, ending = batch.game.table.now, NONE, PLAYED
    end: End
    take_rule_failure()  # Discard any that is left from before.
    while True:
        try:
            stop = play_batch(batch, activity, choice, ending)
            while stop < FINISHED:  # It is a phase, in which a Python bot must decide.
                choice = seats.ask(stop)
                if rules.house_rules and (rule_failure := take_rule_failure()):
                    raise rule_failure
                stop = play_batch(batch, activity, choice, PLAYED)
            if stop == FINISHED:
                return faults
            if stop == PAUSED:
                ending = PLAYED
                continue
            end, detail = _why_stopped(batch, rules, stop, forfeits)
        except (Exception, SystemExit, GeneratorExit, MoveTimeout) as error:
            # A bot may have caught a rule's exception and then failed itself: blame the rule.
            failure = take_rule_failure() or error
            if rules.house_rules and isinstance(failure, HouseRuleError):
                raise failure.in_game(batch.columns.games) from failure.__cause__
            if isinstance(error, IllegalAnswerError):
                end, detail = "illegal", str(error)
            elif (
                debug
                or not batch.waiting
                or (on_resource_error == "raise" and is_resource_error(error))
            ):
                raise
            elif isinstance(error, MoveTimeout):
                end = "timeout"
                detail = f"{_timeout_message(batch.limit / 1e9)}\n{describe_error(error)}".rstrip()
            else:
                end, detail = "crash", describe_error(error)
        faults.append(Fault(batch.columns.games, now.asked, now.turn, end, storable(detail)))
        ending, activity.thinking = ENDS.index(end), 0
        Program.start_all(rules.players)


def _why_stopped(
    batch: Batch, rules: Rules, stop: int, forfeits: Mapping[int, ForcedForfeit]
) -> tuple[End, str]:
    """Return the end and the detail of a forfeit that the compiled loop has detected."""
    if stop == FORFEIT_DUE:
        forfeit = forfeits[batch.columns.games]
        return forfeit.end, forfeit.detail
    if stop == TOO_SLOW:
        return "timeout", _timeout_message(batch.limit / 1e9)
    assert stop == ILLEGAL_CHOICE
    function = FUNCTIONS[batch.game.table.now.phase]
    why = explain_refusal(batch.broken, rules)
    return "illegal", f"{function}: {batch.choice} is illegal: {why}"


def _timeout_message(seconds: float) -> str:
    return f"one decision took more than {seconds:g} s"


def _entrant(player: Player, weights: NDArray[np.int32], guest_lists: list[GuestList]) -> Entrant:
    return Entrant(
        name_key=player.key,
        deciders=player.strategy.deciders,
        parameters=player.strategy.parameter_values(player.parameters),
        weights=pointer_to(weights),
        weight_count=len(weights),
        guests=tuple(guests.address for guests in guest_lists),
    )


def decide_once(
    bot: LoadedBot, transcript: Transcript, limit: float, activity: BotActivity | None
) -> object:
    """Return the bot's legal answer to the current decision, or the Fault that forfeits it."""
    game, (rules, seed, deal, answers) = transcript.game(), transcript
    if game.turn < rules.players:
        Program.start_all(rules.players)
    activity = activity or BotActivity()
    activity.decision, activity.seat, activity.thinking = len(answers), game.seat, 1
    has_answered, began = False, time.monotonic()
    try:
        choice = bot.decide(game.view(), random.Random(f"{seed} {deal} {len(answers)}"))
        if time.monotonic() - began > limit:
            return Fault(0, game.seat, game.turn, "timeout", _timeout_message(limit))
        has_answered = True
        answer = choice_from_number(game, game._legal_number(choice))
    except (Exception, SystemExit) as error:
        if isinstance(failure := take_rule_failure() or error, HouseRuleError):
            raise failure from failure.__cause__
        # From a Python bot, an IllegalMoveError is about a move that it tried out: a crash.
        refused = isinstance(error, IllegalMoveError) and bot.is_compiled(game._table.now.phase)
        if has_answered or refused or isinstance(error, IllegalAnswerError):
            return Fault(0, game.seat, game.turn, "illegal", storable(str(error)))
        return Fault(0, game.seat, game.turn, "crash", storable(describe_error(error)))
    finally:
        activity.thinking = 0
    return answer.turn if isinstance(answer, PlacedTile) else answer


def transcript_columns(transcript: Transcript, end: End) -> PlayedGames:
    """Return the columns of a game that is over, or that the seat to decide has forfeited."""
    game, columns, played = transcript.game(), Columns(), blank_columns(transcript.rules, 1)
    point_at(columns, played)
    _record(columns, game._game, ENDS.index(end), game.seat)
    return trim_columns(played, columns, [])
