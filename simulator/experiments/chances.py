"""How each side stands after a turn: its chance of winning, or else its expected final lead.

The game's own bots play it on from the hands as they were, with the pile shuffled. That is how the
game itself went on, so such chances come true under any rules. Nobody can play on as a person or a
user's bot would, and then there is only the lead that equal players would reach.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from simulator.analysis.evidence.review import Mean, sample_worlds
from simulator.bots.make import make_bots
from simulator.bots.match.loaded import Playouts
from simulator.experiments.advice import MASTER, Weights
from simulator.game.recorded import RecordedGame
from simulator.game.rules import Rules
from simulator.load_bot import load_bot
from simulator.records.manifest import BotEntry
from simulator.specs import BotSpec

QUICK_MASTER = "master:effort=1"
#: Less than its moves cost, since its leads and corrected chances settle in fewer worlds.
QUICK_MASTER_COST = 1.5

#: The time of a built-in bot's move, in `expert`'s: a fixed part, and a part for each unit of a
#: parameter. `mcts` is left out, as it is slow at any useful setting.
_COSTS: dict[str, tuple[float, dict[str, float]]] = {
    MASTER: (1.0, {"effort": 1.1}),
    "expert": (0.35, {"width": 1 / 6}),
    **dict.fromkeys(("casual", "thrifty", "greedy", "random"), (0.3, {})),
}
#: A slower bot would leave time for too few worlds.
_MAX_COST = 3.5
#: Large standard deviations between worlds: of a result, and of a final lead in points.
_RESULT_SPREAD, _LEAD_SPREAD = 0.5, 16.0


class Player(NamedTuple):
    """The bot that plays on for a seat."""

    spec: str
    learns: bool
    cost: float = QUICK_MASTER_COST
    stands_in: bool = False  # for the full `master`


class Correction(NamedTuple):
    """How the games of `master` differ from those of its quick stand-in. Gains are in points."""

    blur: float  # the temperature of the softmax that turns scores into chances
    last_word: float  # what it gains in the side that moves last
    edge: float  # what it gains in any side, over a whole game
    turns: int  # the first two fade over so many last turns
    upsets: float = 0.0  # the share of games that go any way, as two sides turn on the leader


#: By the number of players. They were fitted to games under the default rules, and
#: benchmarks/review.py checks them on others.
_CORRECTIONS = {
    2: Correction(blur=3.9, last_word=2.8, edge=10.3, turns=6),
    3: Correction(blur=4.4, last_word=-0.9, edge=6.1, turns=10, upsets=0.18),
    4: Correction(blur=12.6, last_word=9.1, edge=21.6, turns=11),
}


def players_for(seated: Sequence[BotEntry], rules: Rules) -> list[Player | None]:
    """Return who plays on for each seat's bot, or None where nobody can.

    `master` gets its stand-in only at the tables where the benchmark bears the correction out.
    """
    distinct = {bot.name: bot for bot in seated}
    by_name = {name: _player_for(bot, rules) for name, bot in distinct.items()}
    players = [by_name[bot.name] for bot in seated]
    rivals = ["expert"] if rules.players < 4 else []
    if all(each and each.learns and (each.stands_in or each.spec in rivals) for each in players):
        return players
    return [None if player and player.stands_in else player for player in players]


def _player_for(recorded: BotEntry, rules: Rules) -> Player | None:
    """Return a bot that plays as this one did, and quickly enough, or None if there is none."""
    for name, (fixed, by_unit) in _COSTS.items():
        (default,) = make_bots([name])
        bot = replace(default, parameters=recorded.parameters)
        if bot.identity != recorded.base_identity:
            continue
        cost = fixed + sum(each * bot.value(key) for key, each in by_unit.items())
        if cost <= _MAX_COST:
            return Player(str(BotSpec(name, bot.parameters)), recorded.learns, cost)
        if bot.identity == default.identity and rules == Rules(players=rules.players):
            return Player(QUICK_MASTER, recorded.learns, stands_in=True)
    return None


class Forecaster:
    """Works out the outlook after each turn of a game. With no `players`, it gives leads."""

    def __init__(
        self, record: RecordedGame, players: Sequence[Player] | None, weights: Weights, worlds: int
    ) -> None:
        self._record, self._players, self._worlds = record, players, worlds
        self._bots = [
            load_bot(player.spec).with_weights(weights if player.learns else None)
            for player in players or [Player(QUICK_MASTER, learns=True)]
        ]

    def after(self, turn: int) -> tuple[Mean, ...]:
        game = self._record.after(turn + 1)
        playouts = Playouts(game, self._bots)

        def play(batch: int, count: int) -> NDArray[np.float64]:
            endings = playouts.to_the_end(~(turn << 16 | batch), count)  # not the losses' worlds
            if not self._players:
                return _leads(endings.scores)
            # On the last turn the stand-in plays as `master` does.
            if (turns := game.rules.turns - turn - 2) > 0 and (masters := self._masters()).any():
                return _corrected(endings.scores, masters, turns, game.rules)
            return endings.results

        if game.over:
            return tuple(map(Mean, play(0, 1)[0].tolist()))
        spread = _RESULT_SPREAD if self._players else _LEAD_SPREAD
        return tuple(sample_worlds(play, self._worlds, spread))

    def _masters(self) -> NDArray[np.float64]:
        """Return the share of each side's seats in which a stand-in plays."""
        seats = [player.stands_in for player in self._players or ()]
        shares: NDArray[np.float64] = np.reshape(seats, (-1, self._record.rules.sides)).mean(axis=0)
        return shares


def _leads(scores: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return each side's score less its best rival's, for each row of scores."""
    second, best = np.sort(scores, axis=1).T[-2:, :, None]
    return np.asarray(scores - np.where(scores == best, second, best), float)


def _corrected(
    scores: NDArray[np.int64], masters: NDArray[np.float64], turns: int, rules: Rules
) -> NDArray[np.float64]:
    """Turn the stand-ins' final scores into chances, with so many `turns` left to play better."""
    correction = _CORRECTIONS[rules.players]
    fade = min(turns / correction.turns, 1)
    gains = masters * correction.edge * (turns / rules.turns) ** 0.6
    gains[-1] += masters[-1] * correction.last_word * fade
    chances = softmax((scores + gains) / (correction.blur * fade * masters.mean() ** 0.5), axis=1)
    upsets = correction.upsets * masters.mean()
    return np.asarray((1 - upsets) * chances + upsets / rules.sides)
