"""A recorded game as the scenes that a viewer steps through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from simulator.analysis.remarks import house_rule_entry
from simulator.analysis.runs import Runs
from simulator.engine.kit import entries
from simulator.errors import BadInputError, SchokolyError
from simulator.game.house_rules import HouseRule
from simulator.game.recorded import RecordedGame
from simulator.game.rules import Rules
from simulator.records.labels import unusual_rules
from simulator.report.local_paths import PathHider
from simulator.report.replay.scenes import Row, Scene, describe_turn
from simulator.report.rulebook import rulebook
from simulator.report.tables import print_remarks
from simulator.words import capital, counted, listed

_COMPILING = "Compiling the replay for this machine. It happens once, and takes some seconds."
_FAULTS = {"crash": "crashed", "timeout": "ran out of time", "illegal": "made an illegal choice"}


@dataclass(frozen=True)
class Replay:
    game_id: int
    title: str
    subtitle: str  # the game's variant, deal and seed
    unusual_rules: tuple[str, ...]  # a sentence for each way in which they differ from the defaults
    rules: Rules
    rulebook: Sequence[tuple[str, str]]
    bots: tuple[str, ...]  # by seat
    scenes: tuple[Scene, ...]  # the deal, then each completed turn
    ending: str

    @classmethod
    def load(cls, runs: Runs, game_id: int) -> Self:
        """Read and replay a game. Raise BadInputError if the runs lack the game or its moves."""
        source, (entry, scores, moves) = runs.game_rows(game_id)
        if moves is None:
            raise BadInputError(
                f"{source.run.path} holds only the scores of game {game_id}; play with --record all"
            )
        entries.answer.load(lambda: print_remarks([_COMPILING]))
        rules = entry.parsed_rules()
        record = RecordedGame(rules, scores, moves)
        files = {rule: house_rule_entry(runs, rule) for rule in rules.house_rules}
        try:
            scenes = list(_scenes(record, [r for r in files if "points" in files[r].functions]))
        except (ValueError, TypeError, LookupError) as error:
            raise SchokolyError(
                f"the record of game {game_id} breaks the rules ({error}); "
                "`schokoly verify` checks the whole run"
            ) from None

        unusual = tuple(change.sentence for change in unusual_rules(entry, runs.house_rules))
        # A run's only variant has no name but its rules, which have a line of their own.
        facts = [runs.labels[entry.variant]] if len(runs.entries) > 1 or not unusual else []
        facts += [
            f"{rules.players} players",
            f"deal {scores[0]['deal'] - source.deal_shift}",
            f"seed {source.run.manifest.seed}",
        ]
        if aid := source.run.manifest.aids.get(str(game_id - source.id_shift)):
            hints, undos = counted(len(aid.hints), "hint"), counted(len(aid.undos), "undo")
            facts.append(f"with {hints} and {undos}")
            _add_event(scenes, aid.undos, "Play was taken back to here.")
            _add_event(scenes, aid.hints, "A hint was given.")
        hide = PathHider(runs)
        bots = hide(tuple(row["bot"] for row in record.scores))
        return cls(
            game_id=game_id,
            title=f"Game {game_id}: {' v '.join(rules.side_names(bots))}",
            subtitle=hide(" · ".join(facts)),
            unusual_rules=hide(unusual),
            rules=rules,
            rulebook=rulebook(rules, {rule.version: files[rule] for rule in files}),
            bots=bots,
            scenes=tuple(scenes),
            ending=hide(describe_ending(rules, record.scores, record.turns)),
        )

    def scene_after(self, turn: int | None) -> int:
        """Return the index of the scene after `turn`, or of the last scene for None.

        A negative turn counts from the end.
        """
        turns = len(self.scenes) - 1
        if turn is None:
            return turns
        if not -turns <= turn < turns:
            has = f"turns 0 to {turns - 1}" if turns else "no completed turn"
            raise BadInputError(f"game {self.game_id} has {has}, so there is no turn {turn}")
        return turn % turns + 1


def describe_ending(rules: Rules, scores: Sequence[Row], turns: int) -> str:
    """Say who won, given a game's rows of `scores` and the number of turns that were completed."""
    sides, in_teams = scores[: rules.sides], rules.players == 4
    winners = [row["side"] for row in sides if row["result"] > 0]
    bots = rules.side_names([row["bot"] for row in scores])

    def name(side: int) -> str:
        seats = [row["seat"] for row in scores if row["side"] == side]
        return f"{'seats' if in_teams else 'seat'} {listed(seats)} ({bots[side]})"

    verb = "share the win" if len(winners) > 1 else "win" if in_teams else "wins"
    outcome = f"{listed(map(name, winners))} {verb}"
    if fault := next((row for row in scores if row["end"] in _FAULTS), None):
        return (
            f"Seat {fault['seat']} ({fault['bot']}) {_FAULTS[fault['end']]} on turn "
            f"{turns} and forfeits; {outcome}."
        )
    if turns < rules.turns:
        outcome = f"a house rule ends the game after {turns} tiles: {outcome}"
    points = sorted((row["score"] for row in sides), reverse=True)
    if points[0] == points[1] and len(winners) == 1:
        outcome += " on the tie-break"
    return f"{capital(outcome)}, {' to '.join(map(str, points))}."


def _scenes(record: RecordedGame, scoring_rules: Sequence[HouseRule]) -> Iterator[Scene]:
    course = record.without_house_rules()
    game = next(course)
    dealt = Scene.from_board(game, scoring_rules, None)
    yield replace(dealt, hands=game.hands, events=("The hands are dealt.",))
    for turn, (move, game) in enumerate(zip(record.moves, course, strict=True)):
        # Turn 0 has no recorded score.
        scores = [move[f"score_{side}"] for side in range(game.rules.sides)] if turn else None
        trade = {name: move[f"trade_{name}"] for name in ("offered", "counter", "done")}
        yield replace(
            Scene.from_board(game, scoring_rules, scores),
            hands=game.hands,
            events=tuple(describe_turn(game, turn, move)),
            drawn=move["drawn"],
            trade=trade if trade["offered"] else None,
        )


def _add_event(scenes: list[Scene], turns: Sequence[int], event: str) -> None:
    for index, scene in enumerate(scenes):
        if scene.turn in turns:
            scenes[index] = replace(scene, events=(*scene.events, event))
