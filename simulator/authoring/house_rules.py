"""`schokoly rules check`: see what a house rule does, compiled and in plain Python."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.authoring.bots import PLAYER_COUNTS, same_games
from simulator.bots.bot import Bot
from simulator.bots.load.jobs import DealtGames
from simulator.bots.make import make_bots
from simulator.bots.supervise.client import play_supervised, prepare_bots, prepare_rules
from simulator.errors import SchokolyError
from simulator.game.house_rules import HouseRule
from simulator.game.played import PlayedGames, concatenate_games
from simulator.game.rules import Rules

#: `random` secures and trades, and the others have the rule judge the placements that they weigh.
TRIAL_BOTS = ("random", "greedy", "expert:learn=false,name=expert")
#: An uncompiled rule is slow, so only this many games of each trial are played with it.
UNCOMPILED_GAMES = 1
_STRETCHES = 5


class RuleTrial(NamedTuple):
    """What a rule did with one bot and one number of players."""

    players: int
    bot: str
    games: int
    forbade: float  # the share of games in which it forbade a placement
    waived: float  # the share of turns on which it was waived
    scored: float  # the share of games in which it gave a point
    points: float  # the mean points that it gave a side, at the end
    smarties: float  # the mean smarties that it gave in a game
    ended: float  # the share of games that it ended early
    reordered: float  # the share of games in which it changed the order of play
    slowdown: float  # a turn's time, divided by that without the rule
    as_in_python: bool  # whether it gave the same games uncompiled


#: For each function of a rule, the field of a trial that shows its effect, and words for none.
EFFECTS = {
    "allowed": ("forbade", "forbade anything"),
    "points": ("scored", "gave a point"),
    "smarties_gained": ("smarties", "gave a smartie"),
    "game_over": ("ended", "ended a game early"),
    "starting_seat": ("reordered", "changed the order"),
}


def check_rule(
    text: str, games: int, notify: Callable[[str], None]
) -> tuple[HouseRule, list[RuleTrial]]:
    """Play under a rule with each trial bot and each number of players.

    Raises BadInputError if it cannot be loaded or compiled, and HouseRuleError if it fails in play.
    """
    rule, bots = HouseRule.find(text), make_bots(TRIAL_BOTS)
    prepare_rules([rule])
    prepare_bots(bots, notify)
    trials = [
        _run_trial(rule, bot, dealt, games) for dealt in trial_games(rule, games) for bot in bots
    ]
    return rule, trials


def rule_verdict(rule: HouseRule, trials: Sequence[RuleTrial]) -> list[str]:
    """Return some sentences if the rule passes. Otherwise raise SchokolyError."""
    if not all(trial.as_in_python for trial in trials):
        raise SchokolyError(
            f"{rule.label} fails the check: it answers differently once compiled, which is a fault "
            "of schokoly's. Set SCHOKOLY_UNCOMPILED_RULES=1 to play it as it is meant"
        )
    sentences = [f"{rule.label} passes: it compiles, and gives the same games as in plain Python."]
    for field, words in (EFFECTS[name] for name in (rule.file.takes if rule.file else ())):
        if not any(getattr(trial, field) for trial in trials):
            sentences.append(f"But it never {words} in these games.")
    slowdowns = {trial.bot: trial.slowdown for trial in trials if trial.players == 2}
    sentences.append(
        f"With two players, a turn of greedy takes {slowdowns['greedy']:.1f} times as long under "
        f"it, and one of expert {slowdowns['expert']:.1f} times. Learning slows as expert does."
    )
    return sentences


def trial_games(rule: HouseRule, games: int) -> Iterator[DealtGames]:
    """Yield games of self-play under the rule, for each number of players."""
    for players in PLAYER_COUNTS:
        yield DealtGames.of_one_bot(Rules(players=players, house_rules=[rule]), games)


def _play_timed(bot: Bot, dealt: DealtGames, games: int) -> tuple[PlayedGames, float]:
    """Play the games, and return them with the factor by which the rule slows a turn.

    A machine's speed varies, so short stretches with and without the rule take turns.
    """

    def timed(some: DealtGames) -> tuple[PlayedGames, float]:
        began = time.perf_counter()
        played = play_supervised([bot], some)
        return played, (time.perf_counter() - began) / len(played.moves.turn)

    usual = dealt._replace(rules=replace(dealt.rules, house_rules=()))
    stretches, factors, step = [], [], math.ceil(games / _STRETCHES)
    for start in range(0, games, step):
        played, seconds = timed(dealt.between(start, start + step))
        stretches.append(played)
        factors.append(seconds / timed(usual.between(start, start + step))[1])
    return concatenate_games(stretches), median(factors)


def _run_trial(rule: HouseRule, bot: Bot, dealt: DealtGames, games: int) -> RuleTrial:
    rules = dealt.rules
    played, slowdown = _play_timed(bot, dealt, games)
    seats, moves = played.seats, played.moves
    out_of_order = np.arange(games).repeat(played.turns)[moves.seat != moves.turn % rules.players]

    def share_of_games(by_seat: NDArray[Any]) -> float:
        return float(by_seat.reshape(-1, rules.players).any(axis=1).mean())

    compiled = dealt.between(0, UNCOMPILED_GAMES)
    uncompiled = compiled._replace(
        rules=replace(rules, house_rules=[replace(rule, uncompiled=True)])
    )
    return RuleTrial(
        players=rules.players,
        bot=bot.name,
        games=games,
        forbade=share_of_games(seats.house_forbade),
        waived=int(seats.house_waived.sum()) / len(moves.turn),
        scored=share_of_games(seats.house_scored),
        points=float(seats.house_points.mean()),
        smarties=int(moves.gained.sum()) / games,
        ended=float((played.turns < rules.turns).mean()),
        reordered=len(np.unique(out_of_order)) / games,
        slowdown=slowdown,
        as_in_python=same_games(
            play_supervised([bot], compiled), play_supervised([bot], uncompiled)
        ),
    )
