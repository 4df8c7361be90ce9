"""A bot's trial: does it play legally, how fast, and the same way in another process?"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simulator.bots.bot import Bot
from simulator.bots.entering import make_bots
from simulator.bots.guard import Guard, play_guarded, prepare_bots
from simulator.bots.imported import Notify
from simulator.bots.loading import DealtGames
from simulator.errors import BadInputError, SchokolyError
from simulator.game.played import FAULTS, Fault, Played
from simulator.game.rules import Rules

PLAYER_COUNTS = (2, 3, 4)
MAX_GAMES = 200


@dataclass(frozen=True)
class Trial:
    """The bot against `random`, which secures and trades, so that every decision comes up."""

    players: int
    games: int
    result: float
    seconds_per_move: float | None
    faults: list[Fault]
    remarks: list[str]
    #: Whether another process, playing the games in the opposite order, played them alike.
    repeatable: bool

    def row(self) -> dict[str, Any]:
        return {
            "players": self.players,
            "games": self.games,
            "result": self.result,
            **{end: sum(fault.end == end for fault in self.faults) for end in FAULTS},
            "seconds_per_move": self.seconds_per_move,
            "repeatable": self.repeatable,
            "passed": self.repeatable and not self.faults,
        }


def check_bot(
    written: str, *, seed: int, seconds: float, move_seconds: float, notify: Notify = None
) -> tuple[Bot, list[Trial]]:
    """A trial for each number of players: about `seconds` of games, and one a side at least."""
    if math.isnan(seconds + move_seconds):
        raise BadInputError("a number of seconds cannot be nan")
    (bot,) = make_bots([written])
    bots = [bot, replace(make_bots(["random"])[0], name=f"opponent of {bot.name}")]
    prepare_bots(bots, notify)
    elsewhere = Guard(hash_seed="1")  # as under another version of Python
    trials, deals = [], np.arange(MAX_GAMES)
    try:
        for rules in (Rules(players=players) for players in PLAYER_COUNTS):
            seatings = np.resize(1 - np.eye(rules.sides, dtype=np.int64), (MAX_GAMES, rules.sides))
            games = DealtGames(rules, seed, deals, np.zeros_like(deals), seatings, move_seconds)
            trials.append(_trial(bots, games, seconds, elsewhere))
    finally:
        elsewhere.stop()
    return bot, trials


def verdict(bot: Bot, trials: Sequence[Trial], notify: Callable[[str], None]) -> str:
    """A sentence if the bot passes. Otherwise the details are told, and SchokolyError raised."""
    causes = ["it has a function that is never called"] * bool(bot.near_misses())
    for remark in dict.fromkeys(remark for trial in trials for remark in trial.remarks):
        if remark not in bot.occasion.told:
            notify(remark)
    if failed := next((trial for trial in trials if trial.faults), None):
        fault = failed.faults[0]
        notify(f"First forfeit ({fault.end}), on turn {fault.turn} with {failed.players} players:")
        for line in fault.detail.splitlines():
            notify(f"    {line}")
        causes.append("it forfeits games")
    if not all(trial.repeatable for trial in trials):
        notify(
            "The same seed gave another game in another process. Take all chance from `rng`, and "
            "depend on neither the clock, nor the order of a set, nor earlier games."
        )
        causes.append("its games cannot be repeated")
    if causes:
        raise SchokolyError(f"{bot.name} fails the check: {', and '.join(causes)}")
    return f"{bot.name} passes: every move was legal, and every game the same in two processes."


def _trial(bots: list[Bot], games: DealtGames, seconds: float, elsewhere: Guard) -> Trial:
    play_guarded(bots, games.between(0, 0))  # load the bots before the clock starts
    deadline = time.monotonic() + seconds
    played: list[Played] = []
    results = []
    for game, seating in enumerate(games.seatings):
        played.append(play_guarded(bots, games.between(game, game + 1)))
        side = seating.argmin()
        results.append(played[-1].seats.result[games.rules.side_by_seat.index(side)])
        if time.monotonic() > deadline and (side == len(seating) - 1 or played[-1].faults):
            break
    repeatable = all(
        alike(played[game], elsewhere.play(bots, games.between(game, game + 1)))
        for game in reversed(range(len(played)))
        if not any(fault.end == "timeout" for fault in played[game].faults)
    )
    moves = sum(one.timed_moves[0] for one in played)
    return Trial(
        players=games.rules.players,
        games=len(played),
        result=float(np.mean(results)),
        seconds_per_move=sum(one.timed_seconds[0] for one in played) / moves if moves else None,
        faults=[fault for one in played for fault in one.faults],
        remarks=[remark for one in played for remark in one.remarks],
        repeatable=repeatable,
    )


def alike(one: Played, other: Played) -> bool:
    columns: Iterator[Any] = zip(one.seats + one.moves, other.seats + other.moves, strict=True)
    return all(np.array_equal(*pair) for pair in columns)
