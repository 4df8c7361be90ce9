"""`schokoly rules check`: see what a house rule does, compiled and in plain Python."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from numpy.typing import NDArray

from simulator.authoring.bots import PLAYER_COUNTS, same_games
from simulator.bots.bot import Bot
from simulator.bots.load.jobs import DealtGames
from simulator.bots.make import make_bots
from simulator.bots.supervise.client import play_supervised, prepare_bots, prepare_rules
from simulator.errors import SchokolyError
from simulator.game.house_rules import HouseRule
from simulator.game.rules import Rules

#: `random` secures and trades, and `greedy` has the rule score every possible placement.
TRIAL_BOTS = ("random", "greedy")
#: An uncompiled rule is slow, so only this many games of each trial are played with it.
UNCOMPILED_GAMES = 2


class RuleTrial(NamedTuple):
    """What a rule did with one bot and one number of players."""

    players: int
    bot: str
    games: int
    forbade: float  # the share of games in which it forbade a placement
    waived: float  # the share of turns on which it was waived
    scored: float  # the share of games in which it gave a point
    points: float  # the mean points that it gave a side, at the end
    as_in_python: bool  # whether it gave the same games uncompiled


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
            f"{rule.label} fails the check: it answers differently once compiled. In compiled "
            "code, a whole number has 64 bits, and its power with a negative exponent is 0"
        )
    functions = rule.file.takes if rule.file else {}
    sentences = [f"{rule.label} passes: it compiles, and gives the same games as in plain Python."]
    if "allowed" in functions and not any(trial.forbade for trial in trials):
        sentences.append("But it never forbade anything in these games.")
    if "points" in functions and not any(trial.scored for trial in trials):
        sentences.append("But it never gave a point in these games.")
    return sentences


def trial_games(rule: HouseRule, games: int) -> Iterator[DealtGames]:
    """Yield games of self-play under the rule, for each number of players."""
    for players in PLAYER_COUNTS:
        yield DealtGames.of_one_bot(Rules(players=players, house_rules=[rule]), games)


def _run_trial(rule: HouseRule, bot: Bot, dealt: DealtGames, games: int) -> RuleTrial:
    rules = dealt.rules
    seats = play_supervised([bot], dealt).seats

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
        waived=int(seats.house_waived.sum()) / games / rules.turns,
        scored=share_of_games(seats.house_scored),
        points=float(seats.house_points.mean()),
        as_in_python=same_games(
            play_supervised([bot], compiled), play_supervised([bot], uncompiled)
        ),
    )
