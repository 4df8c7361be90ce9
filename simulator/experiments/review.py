"""`Run.review`: for each turn of a game, `master`'s choice, the points lost and the outlook.

A loss comes from playouts in "worlds": whole games that agree with what the seat knew. So it holds
under any rules, and blames nobody for what was hidden.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.analysis.evidence.review import Judgement, Mean, sample_worlds
from simulator.analysis.runs import Runs
from simulator.bots.copies import rules_of_run
from simulator.bots.make import make_bots
from simulator.bots.match.loaded import LoadedBot, Playouts
from simulator.bots.supervise.client import prepare_bots, run_with_rules
from simulator.errors import BadInputError
from simulator.experiments.advice import MASTER, Weights, advised_turn
from simulator.experiments.chances import (
    QUICK_MASTER,
    QUICK_MASTER_COST,
    Forecaster,
    Player,
    players_for,
)
from simulator.game.game import Game
from simulator.game.house_rules import check_runnable
from simulator.game.recorded import RecordedGame
from simulator.game.rules import Rules
from simulator.learning.known_fits import first_fit
from simulator.load_bot import load_bot
from simulator.records.fits import load_fit
from simulator.report.replay.game import Replay
from simulator.report.replay.review import Review
from simulator.report.tables import print_remarks
from simulator.workers.resources import usable_cores

_MAX_WORLDS = 100_000
_MIN_DEFAULT_WORLDS, _MAX_DEFAULT_WORLDS = 48, 256
#: Bots whose moves take more of `expert`'s time than this get fewer worlds.
_AFFORDABLE_COST = 0.65
#: A loss is measured this many turns ahead, since a longer playout adds mostly noise.
_LOOKAHEAD_TURNS = 4
#: In this many last turns, a loss is measured at the end of the game instead.
_PLAY_TO_END_TURNS = 10
#: A large standard deviation of a loss between worlds, in points.
_LOSS_SPREAD = 5.0


def review_game(runs: Runs, game_id: int, worlds: int | None, trust: bool) -> Review:
    """Review a recorded game. Its own house rules are executed only with `trust`."""
    if worlds is not None and not (type(worlds) is int and 1 <= worlds <= _MAX_WORLDS):
        raise BadInputError(f"worlds must be from 1 to {_MAX_WORLDS:,}, not {worlds!r}")
    replay = Replay.load(runs, game_id)
    reviewer = Reviewer(runs, game_id, worlds, trust)
    turns = run_with_rules(reviewer.record.rules, reviewer.judge_turns)
    unknown = tuple(seat for seat, player in enumerate(reviewer.players) if not player)
    stands_in = any(player and player.stands_in for player in reviewer.players)
    return Review(replay, turns, unknown, stands_in, reviewer.learns)


class Reviewer:
    """Judges the turns of one game. With users' rules, call its methods by `run_with_rules`."""

    def __init__(self, runs: Runs, game_id: int, worlds: int | None, trust: bool) -> None:
        origin, (_, scores, moves) = runs.game_rows(game_id)
        entry, path, manifest = origin.entry, origin.run.path, origin.run.manifest
        (rules,) = rules_of_run(path, [entry.parsed_rules()], trust)
        check_runnable(rules.house_rules)
        self.record = RecordedGame(rules, scores, moves or ())
        by_name = {bot.name: bot for bot in entry.bots}
        #: By seat, who can play on as its player did.
        self.players = players_for([by_name[row["bot"]] for row in self.record.scores], rules)
        self._lineup: Sequence[Player] | None = None
        if len(known := [player for player in self.players if player]) == rules.players:
            self._lineup = known
        specs = dict.fromkeys([MASTER, *(player.spec for player in self._lineup or ())])
        prepare_bots(make_bots(specs), lambda notice: print_remarks([notice]))

        self.learns = manifest.config.get("learn") is not False
        self._weights: Weights = None
        # Weights from before the column `fit` were learnt for another evaluation.
        fit = str(max(row["fit"] or 0 for row in scores))
        if manifest.fit_column and (name := entry.fits.get(fit)):
            self._weights = load_fit(path, name).weights
        elif self.learns:
            self._weights = run_with_rules(rules, first_fit, rules).weights
        cost = fmean(player.cost for player in self._lineup) if self._lineup else QUICK_MASTER_COST
        self._worlds = worlds or _default_worlds(rules, cost / _AFFORDABLE_COST)
        self._loss_worlds = math.ceil((worlds or _default_worlds(rules, 1)) / 2)

    def judge_turns(self) -> list[Judgement]:
        """Judge each completed turn. The results do not depend on the number of cores."""
        with ThreadPoolExecutor(usable_cores()) as threads:
            return list(threads.map(self.judge, range(self.record.turns)))

    def judge(self, turn: int) -> Judgement:
        """Compare three ways to play the turn.

        They are `master`'s turn, the turn played, and a mixed one: the placement played with
        `master`'s securing. That separates the loss of the placement from that of the securing.
        """
        game, played = self.record.before_placing(turn), tuple(self.record.answers(turn))
        steps = 2 if turn < 2 else 1  # on the first two turns, a colour follows the placement
        mixed = best = advised_turn(game, self._weights)
        if played[:steps] != best[:steps]:
            may_secure = len(played) > steps
            mixed = advised_turn(game, self._weights, played[:steps]) if may_secure else played
        if best[0] == played[0]:  # the colour is not judged
            best = mixed
        loss, secure_loss = self._losses(game, [best, mixed, played])
        return Judgement(
            turn=turn,
            seat=game.seat,
            played=played[0],
            secured=self.record.moves[turn]["secured"],
            best=best[0],
            best_secured=next((answer for answer in mixed if isinstance(answer, int)), None),
            loss=loss,
            secure_loss=secure_loss,
            outlook=self.outlook(turn),
        )

    def outlook(self, turn: int) -> tuple[Mean, ...]:
        return self._forecaster.after(turn)

    # Bots are loaded late, as the reviewer may first be sent to the process that runs the rules.
    @cached_property
    def _forecaster(self) -> Forecaster:
        return Forecaster(self.record, self._lineup, self._weights, self._worlds)

    @cached_property
    def _quick_master(self) -> LoadedBot:
        return load_bot(QUICK_MASTER).with_weights(self._weights)

    def _losses(self, game: Game, lines: list[tuple[Any, ...]]) -> list[Mean]:
        """Play on after each line of answers in the same worlds, and compare it with the next."""
        if len(set(lines)) == 1:
            return [Mean(0.0)] * (len(lines) - 1)
        turn, turns = game.turn, game.rules.turns
        horizon = turns if turn >= turns - _PLAY_TO_END_TURNS else turn + _LOOKAHEAD_TURNS
        playouts = Playouts(game, [self._quick_master])

        def play(batch: int, count: int) -> NDArray[np.float64]:
            seed = turn << 16 | batch
            leads = {line: playouts.after(line, seed, count, horizon).leads for line in set(lines)}
            return -np.diff([leads[line] for line in lines], axis=0).T

        if turn == turns - 1:  # nothing is left to chance
            return list(map(Mean, play(0, 1)[0].tolist()))
        return sample_worlds(play, self._loss_worlds, _LOSS_SPREAD)


def _default_worlds(rules: Rules, slowness: float) -> int:
    """Use fewer worlds where games are slower, so that any review takes about as long."""
    factors = (
        (slowness, slowness > 1),
        (1.1, bool(rules.rules_with("allowed"))),
        (3.2, bool(rules.rules_with("points"))),
        (2.0, bool(rules.rules_with("game_over"))),
        (1.3, rules.neutral_contacts == "pieces"),
        (1.3, rules.stack_min_tiles == 1),
        (1.2, rules.min_contacts == 1),
        (0.6, not rules.half_offsets),
        (1.3, rules.players == 3),
    )
    length = rules.turns / 48  # a longer game has more turns to judge, and more spots on each
    cost = max(length, 0.75) ** 2 * max(length, 1) * math.prod(f for f, on in factors if on)
    return max(min(round(_MAX_DEFAULT_WORLDS / cost), _MAX_DEFAULT_WORLDS), _MIN_DEFAULT_WORLDS)
