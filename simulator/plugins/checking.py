"""A bot's trial: does it play legally, how fast, and the same way in another process?"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simulator.game.rules import Rules
from simulator.match.played import Fault, Played
from simulator.plugins.bot import Bot
from simulator.plugins.entering import make_bots
from simulator.plugins.guard import Guard, play_guarded, prepare_bots
from simulator.plugins.loading import DealtGames, Notify

PLAYER_COUNTS = (2, 3, 4)
MOST_GAMES = 200


@dataclass(frozen=True)
class Trial:
    """The bot against `random`, which secures and trades, so that every decision comes up."""

    players: int
    games: int
    result: float
    seconds_per_move: float | None
    faults: list[Fault]
    #: Whether another process, playing the games in the opposite order, played them alike.
    repeatable: bool

    @property
    def passed(self) -> bool:
        return self.repeatable and not self.faults


def check_bot(
    bot: Bot, *, seed: int, seconds: float, move_seconds: float, notify: Notify = None
) -> Iterator[Trial]:
    """A trial for each number of players: about `seconds` of games, and one a side at least."""
    bots = [bot, replace(make_bots(["random"])[0], name=f"opponent of {bot.name}")]
    prepare_bots(bots, notify)
    elsewhere = Guard(hash_seed="1")  # as under another version of Python
    try:
        for players in PLAYER_COUNTS:
            rules = Rules(players=players)
            deals = np.arange(MOST_GAMES)
            seatings = (deals[:, None] % rules.sides != np.arange(rules.sides)).astype(np.int64)
            games = DealtGames(rules, seed, deals, np.zeros_like(deals), seatings, move_seconds)
            yield _trial(bots, games, seconds, elsewhere)
    finally:
        elsewhere.stop()


def _trial(bots: list[Bot], games: DealtGames, seconds: float, elsewhere: Guard) -> Trial:
    def play(chosen: DealtGames) -> Played:
        return play_guarded(chosen.rules, bots, *chosen[1:-1], move_seconds=chosen.move_seconds)

    play(games.between(0, 0))  # load the bots before the clock starts
    deadline = time.monotonic() + seconds
    played: list[Played] = []
    for game in range(MOST_GAMES):
        played.append(play(games.between(game, game + 1)))
        out_of_time = time.monotonic() > deadline
        if out_of_time and (len(played) % games.rules.sides == 0 or played[-1].faults):
            break
    repeatable = all(
        _alike(played[game], elsewhere.play(bots, games.between(game, game + 1)))
        for game in reversed(range(len(played)))
        if not any(fault.end == "timeout" for fault in played[game].faults)
    )
    moves = sum(one.timed_moves[0] for one in played)
    return Trial(
        players=games.rules.players,
        games=len(played),
        result=float(
            np.mean([p.seats.result[g % games.rules.sides] for g, p in enumerate(played)])
        ),
        seconds_per_move=sum(one.timed_seconds[0] for one in played) / moves if moves else None,
        faults=[fault for one in played for fault in one.faults],
        repeatable=repeatable,
    )


def _alike(one: Played, other: Played) -> bool:
    columns: Iterator[Any] = zip(one.seats + one.moves, other.seats + other.moves, strict=True)
    return all(np.array_equal(*pair) for pair in columns)
