"""A house rule's trial: does it compile, what does it do, and does it do the same uncompiled?"""

import pdb
import sys
import traceback
from bdb import BdbQuit
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from simulator.authoring.checking import PLAYER_COUNTS, alike
from simulator.bots import loading
from simulator.bots.entering import make_bots
from simulator.bots.guard import play_guarded, prepare_bots, prepare_rules
from simulator.bots.imported import Notify
from simulator.bots.loading import DealtGames
from simulator.errors import HouseRuleError, SchokolyError
from simulator.game.house_rules import HouseRule
from simulator.game.rules import Rules
from simulator.shipped_files import STRATEGIES

#: `random` secures and trades; `greedy` has every placement previewed.
_BOTS = ("random", "greedy")
_UNCOMPILED_GAMES = 2


class RuleTrial(NamedTuple):
    players: int
    bot: str
    games: int
    forbade: float  # the share of games in which it forbade a placement
    waived: float  # the share of turns
    scored: float  # the share of games in which it gave a point
    points: float  # a side's, at the end
    as_in_python: bool


def check_rule(written: str, games: int, notify: Notify) -> tuple[HouseRule, list[RuleTrial]]:
    """BadInputError if it is no rule, and HouseRuleError if it fails in a game."""
    rule, bots = HouseRule.find(written), make_bots(_BOTS)
    prepare_rules([rule])
    prepare_bots(bots, notify)
    trials = []
    for dealt in _deals(rule, games):
        few = dealt.between(0, _UNCOMPILED_GAMES)
        in_python = replace(dealt.rules, house_rules=[replace(rule, uncompiled=True)])
        for bot in bots:
            seats, players = play_guarded([bot], dealt).seats, dealt.rules.players
            forbade, scored = (
                float(bits.reshape(-1, players).any(axis=1).mean())
                for bits in (seats.house_forbade, seats.house_scored)
            )
            waived = int(seats.house_waived.sum()) / games / dealt.rules.turns
            same = alike(*(play_guarded([bot], g) for g in (few, few._replace(rules=in_python))))
            points = float(seats.house_points.mean())
            trials.append(
                RuleTrial(players, bot.name, games, forbade, waived, scored, points, same)
            )
    return rule, trials


def rule_verdict(rule: HouseRule, trials: Sequence[RuleTrial]) -> list[str]:
    """Sentences if the rule passes, else SchokolyError."""
    if not all(trial.as_in_python for trial in trials):
        raise SchokolyError(
            f"{rule.label} fails the check: it answers differently once compiled. There, a whole "
            "number has 64 bits, and its power with a negative exponent is 0"
        )
    functions = rule.file.takes if rule.file else {}
    idle = {
        "forbade anything": "allowed" in functions and not any(t.forbade for t in trials),
        "gave a point": "points" in functions and not any(t.scored for t in trials),
    }
    return [
        f"{rule.label} passes: it compiles, and gives the same games as in plain Python.",
        *(f"But it never {what} in these games." for what in idle if idle[what]),
    ]


def debug_rule(written: str, games: int) -> str:
    """Play with it uncompiled in this process, and open the debugger where it raises."""
    rule = replace(HouseRule.find(written), uncompiled=True)
    bots = [bot.unpacked(lambda source: source.at(STRATEGIES)) for bot in make_bots(_BOTS)]
    try:
        for dealt in _deals(rule, min(games, _UNCOMPILED_GAMES)):
            for bot in bots:
                loading.play([bot], dealt)
    except HouseRuleError as error:
        if (cause := error.__cause__) and not isinstance(cause, BdbQuit) and rule.file:
            links, link = [], cause.__traceback__
            while link:
                links += [link] * (link.tb_frame.f_code.co_filename == rule.file.path)
                link = link.tb_next
            traceback.print_exception(type(cause), cause, links[0], file=sys.stderr)
            links[-1].tb_next = None
            pdb.post_mortem(links[0])
        raise
    return f"{rule.label} raised nothing in plain Python."


def _deals(rule: HouseRule, games: int) -> Iterator[DealtGames]:
    for players in PLAYER_COUNTS:
        yield DealtGames.of_one_bot(Rules(players=players, house_rules=[rule]), games)
