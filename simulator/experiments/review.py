"""`Run.review`: for each turn of a game, `master`'s choice, the points lost and the chances.

Every figure comes from playouts in "worlds": whole games that agree with what the seat knew. So a
review holds under any rules, and never uses hidden information.
"""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from scipy.special import softmax

from simulator.analysis.evidence.review import Judgement
from simulator.analysis.runs import Runs
from simulator.bots.copies import rules_of_run
from simulator.bots.make import make_bots
from simulator.bots.match.loaded import Playouts
from simulator.bots.supervise.client import prepare_bots, run_with_rules
from simulator.errors import BadInputError
from simulator.experiments.advice import MASTER, advised_turn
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
_MIN_DEFAULT_WORLDS, _MAX_DEFAULT_WORLDS = 32, 256
#: Playouts are played by the first bot, or by the second if they begin in the endgame.
_PLAYOUT_BOT, _ENDGAME_BOT = "expert:width=1", "master:effort=1"
_ENDGAME_TURNS = 8
#: A loss is measured this many turns ahead, since a longer playout adds mostly noise.
_LOOKAHEAD_TURNS = 4
#: In this many last turns, a loss is measured at the end of the game instead.
_PLAY_TO_END_TURNS = 10

#: The answers of one turn: a placement, then perhaps a colour, and the turn of a tile to secure.
_Answers = tuple[Any, ...]


class _Calibration(NamedTuple):
    """Corrections, in points, for how real games differ from playouts. They fade in the endgame."""

    temperature: float  # of the softmax that turns final scores into chances
    exponent: float  # the temperature goes with this power of the turns left
    mover_bias: float  # playouts overrate the side that has just moved by this much
    last_stack_bonus: float  # and underrate being able to stack on the last turn by this much


# Each was fitted to self-play. benchmarks/review.py checks the first two on other games.
_TWO_MASTERS = _Calibration(4.5, 0.9, 0.7, 2.3)
_TWO_PLAYERS = _Calibration(5.9, 1.0, 0.0, 2.2)
_ANY_GAME = _Calibration(4.0, 0.7, 0.4, 0.0)


def review_game(runs: Runs, game_id: int, worlds: int | None, trust: bool) -> Review:
    """Review a recorded game. Its own house rules are executed only with `trust`."""
    if worlds is not None and not (type(worlds) is int and 1 <= worlds <= _MAX_WORLDS):
        raise BadInputError(f"worlds must be from 1 to {_MAX_WORLDS:,}, not {worlds!r}")
    replay = Replay.load(runs, game_id)
    origin, (_, scores, moves) = runs.game_rows(game_id)
    entry, path = origin.entry, origin.run.path
    (rules,) = rules_of_run(path, [entry.parsed_rules()], trust)
    check_runnable(rules.house_rules)
    prepare_bots(make_bots([MASTER]), lambda notice: print_remarks([notice]))
    manifest = origin.run.manifest
    weights, learns = None, manifest.config.get("learn") is not False
    # Weights from before the column `fit` were learnt for another evaluation.
    if manifest.fit_column and (name := entry.fits.get(str(max(r["fit"] or 0 for r in scores)))):
        weights = load_fit(path, name).weights
    elif learns:
        weights = run_with_rules(rules, first_fit, rules).weights
    worlds = worlds or _default_worlds(rules)
    record = RecordedGame(rules, scores, moves or ())
    turns = run_with_rules(rules, judge_turns, record, weights, worlds)
    return Review(replay, turns, worlds, learns)


def _default_worlds(rules: Rules) -> int:
    """Use fewer worlds where games are slower, so that any review takes about as long."""
    factors = (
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


def judge_turns(
    record: RecordedGame, weights: Mapping[str, Any] | None, worlds: int
) -> list[Judgement]:
    """Judge each completed turn. The results do not depend on the number of cores."""
    reviewer = Reviewer(record, weights, worlds)
    with ThreadPoolExecutor(usable_cores()) as threads:
        return list(threads.map(reviewer.judge, range(record.turns)))


class Reviewer:
    """Judges the turns of one game. `weights` are those learnt for its rules, if any."""

    def __init__(
        self, record: RecordedGame, weights: Mapping[str, Any] | None, worlds: int
    ) -> None:
        self._record, self._weights, self._worlds = record, weights, worlds
        self._playout_bot = load_bot(_PLAYOUT_BOT).with_weights(weights)
        self._endgame_bot = load_bot(_ENDGAME_BOT).with_weights(weights)

    def judge(self, turn: int) -> Judgement:
        """Compare three ways to play the turn.

        They are `master`'s turn, the turn played, and a mixed one: the placement played with
        `master`'s securing. That separates the loss of the placement from that of the securing.
        """
        record = self._record
        game, played = record.before_placing(turn), tuple(record.answers(turn))
        steps = 2 if turn < 2 else 1  # on the first two turns, a colour follows the placement
        mixed = best = advised_turn(game, self._weights)
        if played[:steps] != best[:steps]:
            mixed = advised_turn(game, self._weights, played[:steps])
        leads = self._mean_leads(game, [best, mixed, played])
        return Judgement(
            turn=turn,
            seat=game.seat,
            played=played[0],
            secured=record.moves[turn]["secured"],
            best=best[0],
            best_secured=next((answer for answer in mixed if isinstance(answer, int)), None),
            loss=0.0 if best[0] == played[0] else max(leads[best] - leads[mixed], 0.0),
            secure_loss=max(leads[mixed] - leads[played], 0.0),
            chances=self.chances(turn),
        )

    def chances(self, turn: int) -> tuple[float, ...]:
        """Return each side's expected result after this turn, from what the mover knew."""
        record, rules = self._record, self._record.rules
        turns_left = rules.turns - turn - 1
        if turn == record.turns - 1 and record.is_finished:
            return tuple(row["result"] for row in record.scores[: rules.sides])
        game, seed = record.before_placing(turn), ~turn  # other worlds than those of the losses
        endings = self._playouts(game).after(record.answers(turn), seed, self._worlds, rules.turns)

        scores, calibration = endings.scores.astype(float), _calibration_for(record)
        fade = min(turns_left / _ENDGAME_TURNS, 1)
        scores[:, rules.side_of(game.seat)] -= calibration.mover_bias * fade
        last_seat = game.seat_on(rules.turns - 1)
        if game.smarties[last_seat] > 0:
            scores[:, rules.side_of(last_seat)] += calibration.last_stack_bonus * fade
        chances = softmax(scores / (calibration.temperature * fade**calibration.exponent), axis=1)
        return tuple(chances.mean(axis=0).tolist())

    def _mean_leads(self, game: Game, lines: list[_Answers]) -> dict[_Answers, float]:
        """Play on after each line of answers in the same worlds, and return the mover's lead."""
        lines = list(dict.fromkeys(lines))
        if len(lines) == 1:  # only differences matter
            return dict.fromkeys(lines, 0.0)
        turn, turns = game.turn, game.rules.turns
        horizon = turns if turn >= turns - _PLAY_TO_END_TURNS else turn + _LOOKAHEAD_TURNS
        playouts, worlds = self._playouts(game), math.ceil(self._worlds / 2)
        return {
            line: float(playouts.after(line, turn, worlds, horizon).leads.mean()) for line in lines
        }

    def _playouts(self, game: Game) -> Playouts:
        is_endgame = game.turn >= game.rules.turns - _ENDGAME_TURNS
        return Playouts(game, [self._endgame_bot if is_endgame else self._playout_bot])


def _calibration_for(record: RecordedGame) -> _Calibration:
    rules = record.rules
    # Under a house rule the last turn may be worth anything, and only the playouts can tell.
    if rules.players > 2 or rules.house_rules or not rules.stacking:
        return _ANY_GAME
    return _TWO_MASTERS if all(row["bot"] == MASTER for row in record.scores) else _TWO_PLAYERS
