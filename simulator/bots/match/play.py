"""Play games between bots. Whatever a bot does wrong costs it that one game."""

import ctypes
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.bots.match.loaded import Lodging
from simulator.bots.match.processes import ProgramError
from simulator.bots.match.programs import Program
from simulator.bots.match.python_seats import IllegalAnswerError, OutOfTime, PythonSeats
from simulator.bots.match.shortage import OnShortage, WornOutError, is_shortage
from simulator.bots.match.strategy import FUNCTIONS, Player, prepare_engine
from simulator.engine.core.columns import PLAYED
from simulator.engine.core.tiles import NONE
from simulator.engine.kit.batch import (
    FINISHED,
    PAUSED,
    REFUSED,
    RULED_ON,
    TOO_SLOW,
    Batch,
    Beacon,
    Entrant,
    play_on,
)
from simulator.engine.native.primitives import clock_address
from simulator.errors import HouseRuleError
from simulator.game.batches import (
    batch_for,
    blank_columns,
    filled,
    point_at,
    pointer_to,
    whole_numbers,
)
from simulator.game.choices import reason
from simulator.game.house import failure_here
from simulator.game.played import ENDS, End, Fault, Played, storable
from simulator.game.rules import Rules

BEACON_SIZE = ctypes.sizeof(Beacon) // 8


class Thinking(NamedTuple):
    game: int
    decision: int
    seat: int


class Verdict(NamedTuple):
    """Forfeit a game at this decision, without asking the bot."""

    decision: int
    end: End
    detail: str


def read_beacon(beacon: NDArray[np.int64]) -> Thinking | None:
    """The decision that a bot is making now, if any."""
    thinking, *who = beacon.tolist()
    return Thinking(*who) if thinking else None


def play_games(
    rules: Rules,
    players: Sequence[Player],
    seed: int,
    deals: ArrayLike,
    repeats: ArrayLike,
    seatings: ArrayLike,
    *,
    move_seconds: float | None = None,
    beacon: NDArray[np.int64] | None = None,
    verdicts: Mapping[int, Verdict] | None = None,
    debug: bool = False,
    shortage: OnShortage = "forfeit",
) -> Played:
    """Play one game for each deal, repeat and row of `seatings`, which names a player a side.

    No process survives `os._exit` or an endless compiled loop: for those a supervisor watches
    `beacon`, in shared memory, and plays again with `verdicts`. With `debug`, a bot's exception is
    raised instead of forfeiting. A house rule that fails raises HouseRuleError.
    """
    deals, repeats, seatings = map(whole_numbers, (deals, repeats, seatings))
    if repeats.shape != deals.shape or seatings.shape != (len(deals), rules.sides):
        raise ValueError("each game needs a deal, a repeat, and a player for each side")
    if seatings.size and not 0 <= seatings.min() <= seatings.max() < len(players):
        raise ValueError("a seating names a player that is not there")
    prepare_engine()
    weights = [player.strategy.weights(rules, player.learnt) for player in players]
    for player in players:
        player.strategy.prepare()
    Program.start_all(rules.players)
    lodgings = [[Lodging(p.strategy.guests, rules) for _ in range(rules.players)] for p in players]
    entrants = (Entrant * len(players))(*map(_entrant, players, weights, lodgings))
    verdicts = verdicts or {}
    rulings = np.full(len(deals), NONE, np.int64)
    rulings[list(verdicts)] = [verdict.decision for verdict in verdicts.values()]
    played = blank_columns(rules, len(deals))
    with batch_for(rules, seed, deals) as batch:
        batch.repeats, batch.seatings = pointer_to(repeats), pointer_to(seatings)
        batch.rulings = pointer_to(rulings)
        batch.entrants = ctypes.cast(entrants, ctypes.POINTER(Entrant))
        batch.clock = clock_address()
        batch.limit = max(1, int(min(move_seconds, 1e9) * 1e9)) if move_seconds else 0
        point_at(batch.columns, played)
        seconds = move_seconds and min(move_seconds, 1e6)
        seats = PythonSeats(batch, rules, players, seconds, watch_room=shortage == "watch")
        shared = Beacon() if beacon is None else Beacon.from_buffer(beacon.data)
        with seats.watched():
            faults = _play(batch, rules, shared, seats, verdicts, debug, shortage)
        return replace(
            filled(played, batch.columns, faults),
            timed_seconds=[entrant.timed_ns / 1e9 for entrant in entrants],
            timed_moves=[entrant.timed_moves for entrant in entrants],
        )


def _play(
    batch: Batch,
    rules: Rules,
    beacon: Beacon,
    seats: PythonSeats,
    verdicts: Mapping[int, Verdict],
    debug: bool,
    shortage: OnShortage,
) -> list[Fault]:
    faults: list[Fault] = []
    now, choice, ending = batch.game.table.now, NONE, PLAYED
    end: End
    failure_here()
    while True:
        try:
            stop = play_on(batch, beacon, choice, ending)
            while stop < FINISHED:
                choice = seats.ask(stop)
                if rules.house_rules and (caught := failure_here()):
                    raise caught
                stop = play_on(batch, beacon, choice, PLAYED)
            if stop == FINISHED:
                return faults
            if stop == PAUSED:
                ending = PLAYED
                continue
            end, detail = _why_stopped(batch, rules, stop, verdicts)
        except (Exception, SystemExit, GeneratorExit, OutOfTime) as error:
            # A bot may have caught a rule's failure, and then gone wrong itself.
            failure = failure_here() or error
            if rules.house_rules and isinstance(failure, HouseRuleError):
                raise failure.in_game(batch.columns.games) from failure.__cause__
            if isinstance(error, IllegalAnswerError):
                end, detail = "illegal", str(error)
            elif debug or not batch.waiting or (shortage == "raise" and is_shortage(error)):
                raise
            elif isinstance(error, OutOfTime):
                end, detail = "timeout", f"{_overrun(batch)}\n{bots_traceback(error)}".rstrip()
            else:
                end, detail = "crash", bots_traceback(error)
        faults.append(Fault(batch.columns.games, now.asked, now.turn, end, storable(detail)))
        ending, beacon.thinking = ENDS.index(end), 0
        Program.start_all(rules.players)


def _why_stopped(
    batch: Batch, rules: Rules, stop: int, verdicts: Mapping[int, Verdict]
) -> tuple[End, str]:
    if stop == RULED_ON:
        verdict = verdicts[batch.columns.games]
        return verdict.end, verdict.detail
    if stop == TOO_SLOW:
        return "timeout", _overrun(batch)
    assert stop == REFUSED
    function = FUNCTIONS[batch.game.table.now.phase]
    return "illegal", f"{function}: {batch.choice} is illegal: {reason(batch.broken, rules)}"


def _overrun(batch: Batch) -> str:
    return f"one decision took more than {batch.limit / 1e9:g} s"


def bots_traceback(error: BaseException) -> str:
    """From the bot's own first frame on."""
    if isinstance(error, ProgramError | WornOutError):
        return str(error)
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("simulator."):
        frames = frames.tb_next
    report = traceback.TracebackException(type(error), error, frames)
    if isinstance(error, OutOfTime):
        del report.stack[-1:]  # the signal handler
        if not report.stack:
            return "\n".join(getattr(error, "__notes__", ()))  # a program's standard error
    return "".join(report.format()).rstrip()


def _entrant(player: Player, weights: NDArray[np.int32], lodgings: list[Lodging]) -> Entrant:
    return Entrant(
        name_key=player.key,
        deciders=player.strategy.deciders,
        parameters=player.strategy.numbers(player.parameters),
        weights=pointer_to(weights),
        weight_count=len(weights),
        guests=tuple(lodging.address for lodging in lodgings),
    )
