"""`schokoly bots` and `bots check`: describe bots, and test how one plays."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from simulator.bots.bot import Bot
from simulator.bots.find.targets import built_in_bots, installed_bots
from simulator.bots.load.jobs import DealtGames
from simulator.bots.make import base_bots, make_bots
from simulator.bots.supervise.client import SupervisorClient, play_supervised, prepare_bots
from simulator.errors import BadInputError, SchokolyError
from simulator.game.played import FAULTS, Fault, PlayedGames
from simulator.game.rules import Rules
from simulator.specs import BotSpec
from simulator.typed_values import as_label

PLAYER_COUNTS = (2, 3, 4)
_MAX_GAMES = 200


class BotRow(NamedTuple):
    """A row of `schokoly bots`."""

    bot: str
    source: str
    compiled: bool
    parameters: str
    summary: str


def describe_bot(text: str) -> BotRow:
    """Describe a bot written as for `--bot`. Each parameter shows its given or default value."""
    spec = BotSpec.parse(text)
    (bot,) = make_bots([text]) if spec.parameters else base_bots([spec])
    description = bot.description
    values = description.defaults | bot.parameters
    parameters = ", ".join(
        f"{name}={as_label(values[name])}" if name in values else name
        for name in dict.fromkeys([*description.parameters, *values])
    )
    source = "built in" if bot.source.built_in else "file" if spec.is_path else "installed"
    return BotRow(spec.target, source, description.compiled, parameters, description.summary)


def describe_all_bots() -> tuple[list[BotRow], list[str]]:
    """Return a row for each built-in and installed bot, and a warning for each broken one."""
    rows, warnings = [], []
    for name in dict.fromkeys([*built_in_bots(), *sorted(installed_bots())]):
        try:
            rows.append(describe_bot(name))
        except BadInputError as error:
            warnings.append(f"The bot {name} is broken: {error}")
    return rows, warnings


@dataclass(frozen=True)
class BotTrial:
    """How a bot played with one number of players."""

    players: int
    games: int
    result: float
    seconds_per_move: float | None
    faults: list[Fault]
    remarks: list[str]
    #: Whether another process played the same games, when given them in the opposite order.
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
    text: str, *, seed: int, seconds: float, move_seconds: float, notify: Callable[[str], None]
) -> tuple[Bot, list[BotTrial]]:
    """Play a bot for about `seconds` with each number of players, at least once on each side.

    The opponent is `random`, which secures and trades, so that every kind of decision comes up.
    """
    if math.isnan(seconds + move_seconds):
        raise BadInputError("a number of seconds cannot be nan")
    (bot,) = make_bots([text])
    bots = [bot, replace(make_bots(["random"])[0], name=f"opponent of {bot.name}")]
    prepare_bots(bots, notify)
    # Another hash seed exposes a bot that depends on the order of a set.
    second_process = SupervisorClient(hash_seed="1")
    trials, deals = [], np.arange(_MAX_GAMES)
    try:
        for players in PLAYER_COUNTS:
            rules = Rules(players=players)
            # In game N, side N (modulo the sides) has bot 0, and the others have bot 1.
            seatings = np.resize(1 - np.eye(rules.sides, dtype=np.int64), (_MAX_GAMES, rules.sides))
            games = DealtGames(rules, seed, deals, np.zeros_like(deals), seatings, move_seconds)
            trials.append(_run_trial(bots, games, seconds, second_process))
    finally:
        second_process.stop()
    return bot, trials


def bot_verdict(bot: Bot, trials: Sequence[BotTrial], notify: Callable[[str], None]) -> str:
    """Return a sentence if the bot passes. Otherwise give the details and raise SchokolyError."""
    causes = []
    for remark in dict.fromkeys(remark for trial in trials for remark in trial.remarks):
        if remark not in bot.group.shown_remarks:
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
            "do not depend on the clock, the order of a set, or earlier games."
        )
        causes.append("its games cannot be repeated")
    if causes:
        raise SchokolyError(f"{bot.name} fails the check: {', and '.join(causes)}")
    return f"{bot.name} passes: every move was legal, and every game the same in two processes."


def same_games(one: PlayedGames, other: PlayedGames) -> bool:
    pairs: Iterator[Any] = zip(one.seats + one.moves, other.seats + other.moves, strict=True)
    return all(np.array_equal(*columns) for columns in pairs)


def _run_trial(
    bots: list[Bot], games: DealtGames, seconds: float, second_process: SupervisorClient
) -> BotTrial:
    play_supervised(bots, games.between(0, 0))  # load the bots before the clock starts
    deadline = time.monotonic() + seconds
    played: list[PlayedGames] = []
    results = []
    for index in range(_MAX_GAMES):
        game = play_supervised(bots, games.between(index, index + 1))
        side = index % games.rules.sides
        played.append(game)
        results.append(game.seats.result[games.rules.side_by_seat.index(side)])
        if time.monotonic() > deadline and (side == games.rules.sides - 1 or game.faults):
            break
    repeatable = all(
        same_games(game, second_process.request_for(bots, "play", games.between(index, index + 1)))
        for index, game in reversed(list(enumerate(played)))
        if not any(fault.end == "timeout" for fault in game.faults)
    )
    moves = sum(game.timed_moves[0] for game in played)
    return BotTrial(
        players=games.rules.players,
        games=len(played),
        result=float(np.mean(results)),
        seconds_per_move=sum(game.timed_seconds[0] for game in played) / moves if moves else None,
        faults=[fault for game in played for fault in game.faults],
        remarks=[remark for game in played for remark in game.remarks],
        repeatable=repeatable,
    )
