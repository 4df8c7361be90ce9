"""What `master` makes of each turn of a game: its own choice, the points lost, and the chances.

Every figure comes from playouts in worlds that fit what the seat knew, so it holds under any rules.
"""

import random
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from scipy.special import softmax

from simulator.analysis.runs import Runs
from simulator.bots.asking import load_bot
from simulator.bots.copies import rules_of_run
from simulator.bots.entering import make_bots
from simulator.bots.guard import prepare_bots, under_rules
from simulator.bots.match.loaded import LoadedBot
from simulator.bots.match.playouts import Playouts
from simulator.errors import BadInputError
from simulator.game.fitting import is_as_fitted
from simulator.game.game import Game
from simulator.game.house_rules import check_runnable
from simulator.game.notation import PlacedTile
from simulator.game.recorded import RecordedGame
from simulator.game.rules import Rules
from simulator.learning.evaluation import shipped_fit
from simulator.learning.lessons import work_for
from simulator.records.weights import from_run
from simulator.report.replay.review import Judgement, Review
from simulator.report.replay.story import Story
from simulator.report.tables import print_remarks
from simulator.workers.machine import usable_cores

MASTER = "master"
MAX_WORLDS = 100_000
_USUAL_WORLDS, _MIN_WORLDS = 256, 32
_PLAYER, _FINISHER = "expert:width=1", "master:effort=1"
_FINISHED_TURNS = 8  # playouts that begin in so many last turns are the finisher's
#: A loss is judged so many turns ahead, as a longer playout adds more noise than news...
_TURNS_AHEAD = 4
#: ...but in the last turns at the game's end.
_LAST_TURNS = 10


class Straying(NamedTuple):
    """How real games differ from the playouts, in points. It fades over the last turns."""

    blur: float
    growth: float  # the power by which the blur grows with the turns left
    flattery: float  # playouts are too kind to the side that has just moved...
    last_stack: float  # ...and make too little of having the last stack


#: Each was fitted to self-play, and `benchmarks/review.py` checks the first two on other games.
_TWO_MASTERS, _TWO_OTHERS = Straying(4.5, 0.9, 0.7, 2.3), Straying(5.9, 1.0, 0.0, 2.2)
_ANY_GAME = Straying(4.0, 0.7, 0.4, 0.0)


def review_game(runs: Runs, game_id: int, worlds: int | None, trust: bool) -> Review:
    if worlds is not None and not (type(worlds) is int and 1 <= worlds <= MAX_WORLDS):
        raise BadInputError(f"worlds must be from 1 to {MAX_WORLDS:,}, not {worlds!r}")
    story = Story.of(runs, game_id)
    holding, (_, scores, moves) = runs.game_rows(game_id)
    entry, path = holding.entry, holding.run.path
    (rules,) = rules_of_run(path, [entry.parsed_rules()], trust)
    check_runnable(rules.house_rules)
    learnt = from_run(path, entry.weights).weights if entry.weights else None
    prepare_bots(make_bots([MASTER]), lambda notice: print_remarks([notice]))
    worlds, record = worlds or usual_worlds(rules), RecordedGame(rules, scores, moves or ())
    judged = under_rules(rules, judgements, record, learnt, worlds)
    return Review(story, judged, worlds, bool(learnt) or is_as_fitted(rules))


def usual_worlds(rules: Rules) -> int:
    """Fewer where games are dearer, so that a review takes about as long under any rules."""
    dearness = work_for(rules) * max(rules.turns / 48, 1) * (1.3 if rules.players == 3 else 1)
    return max(min(round(_USUAL_WORLDS / dearness), _USUAL_WORLDS), _MIN_WORLDS)


def judgements(
    record: RecordedGame, learnt: Mapping[str, Any] | None, worlds: int
) -> list[Judgement]:
    """One for each completed turn. They do not depend on the number of cores."""
    reviewer = Reviewer(record, learnt, worlds)
    with ThreadPoolExecutor(usable_cores()) as threads:
        return list(threads.map(reviewer.judge, range(record.turns)))


class Reviewer:
    """`learnt` are weights for the game's rules."""

    def __init__(self, record: RecordedGame, learnt: Mapping[str, Any] | None, worlds: int) -> None:
        self._record, self._learnt, self._worlds = record, learnt, worlds
        self._master = load_bot(MASTER)
        # Even unlearnt, the player has master's weights, which are the better.
        weights = learnt or shipped_fit(record.rules)
        self._players = [load_bot(name).afresh(weights) for name in (_PLAYER, _FINISHER)]

    def judge(self, turn: int) -> Judgement:
        record, turns = self._record, self._record.rules.turns
        game, played = record.before_placing(turn), record.answers(turn)
        master, rng = self._master.afresh(self._learnt), random.Random(turn)
        best = list(_turn_of(master, game, rng))
        followed = list(_turn_of(master, game, rng, played[: 1 + (turn < 2)]))
        followed = best if followed[: 1 + (turn < 2)] == best[: 1 + (turn < 2)] else followed
        playouts = self._playouts(game)
        horizon = turns if turn >= turns - _LAST_TURNS else turn + _TURNS_AHEAD
        lines = {tuple(answers): 0.0 for answers in (best, followed, played)}
        for line in lines if len(lines) > 1 else ():
            lines[line] = float(
                playouts.after(line, turn, -(-self._worlds // 2), horizon).leads.mean()
            )
        by_best, by_followed, by_played = (lines[tuple(a)] for a in (best, followed, played))
        return Judgement(
            turn=turn,
            seat=game.seat,
            played=played[0],
            secured=record.moves[turn]["secured"],
            best=best[0],
            best_secured=next((a for a in followed if isinstance(a, int)), None),
            loss=max(by_best - by_followed, 0.0) * (best[0] != played[0]),
            secure_loss=max(by_followed - by_played, 0.0),
            chances=self.chances(turn),
        )

    def chances(self, turn: int) -> tuple[float, ...]:
        """Each side's mean result after this turn, for all that its seat knew before it drew."""
        record, rules = self._record, self._record.rules
        if not (left := rules.turns - turn - 1):
            return tuple(row["result"] for row in record.scores[: rules.sides])
        game, share = record.before_placing(turn), min(left / _FINISHED_TURNS, 1)
        endings = self._playouts(game).after(record.answers(turn), ~turn, self._worlds, rules.turns)
        scores, last = endings.scores.astype(float), rules.seat_on(rules.turns - 1)
        blur, growth, flattery, last_stack = _straying(record)
        scores[:, rules.side_of(game.seat)] -= flattery * share
        scores[:, rules.side_of(last)] += last_stack * share * (game.smarties[last] > 0)
        chances = softmax(scores / (blur * share**growth), axis=1)
        return tuple(chances.mean(axis=0).tolist())

    def _playouts(self, game: Game) -> Playouts:
        player, finisher = self._players
        is_late = game.turn >= game.rules.turns - _FINISHED_TURNS
        return Playouts(game, finisher if is_late else player)


def _straying(record: RecordedGame) -> Straying:
    rules = record.rules
    # Under a house rule the last turn may be worth anything, and only the playouts can tell.
    if rules.players > 2 or rules.house_rules or not rules.stacking:
        return _ANY_GAME
    return _TWO_MASTERS if all(row["bot"] == MASTER for row in record.scores) else _TWO_OTHERS


def _turn_of(
    bot: LoadedBot, game: Game, rng: random.Random, begun: list[Any] | None = None
) -> Iterator[Any]:
    """The answers with which a bot would finish the turn, starting with those that are `begun`."""
    game, turn, given = game.copy(), game.turn, iter(begun or ())
    while game.turn == turn:
        answer = next(given, None) or bot.decide(game.view(), rng)
        yield answer.turn if isinstance(answer, PlacedTile) else answer
        game.answer(answer)
