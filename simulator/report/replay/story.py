"""A recorded game as the scenes that a viewer steps through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from simulator.analysis.house_rules import described
from simulator.analysis.runs import Readable, Runs
from simulator.engine.kit import entries
from simulator.errors import BadInputError, SchokolyError
from simulator.game.house_rules import HouseRule
from simulator.game.recorded import RecordedGame
from simulator.game.rules import Rules
from simulator.report.replay.rulebook import rulebook
from simulator.report.replay.scenes import Exchange, Row, Scene, events_of
from simulator.report.tables import print_remarks
from simulator.words import capital, counted, listed

_COMPILING = "Compiling the replay for this machine. It happens once, and takes some seconds."
_FAULTS = {"crash": "crashed", "timeout": "ran out of time", "illegal": "made an illegal choice"}


@dataclass(frozen=True)
class Story:
    game_id: int
    title: str
    setting: str  # where in the run the game belongs
    rules: Rules
    rulebook: Sequence[tuple[str, str]]
    bots: tuple[str, ...]  # by seat
    scenes: tuple[Scene, ...]  # the deal, then each completed turn
    ending: str

    @classmethod
    def of(cls, run: Readable, game_id: int) -> "Story":
        """BadInputError if the runs lack the game or its moves."""
        runs = Runs.of(run)
        holding, (entry, scores, moves) = runs.game_rows(game_id)
        if moves is None:
            raise BadInputError(
                f"{holding.run.path} holds only the scores of game {game_id}; "
                "play with --record all"
            )
        entries.answer.load(lambda: print_remarks([_COMPILING]))
        record = RecordedGame(rules := entry.parsed_rules(), scores, moves)
        files = {rule: described(runs, rule) for rule in rules.house_rules}
        try:
            scenes = list(_scenes(record, [r for r in files if "points" in files[r].functions]))
        except (ValueError, TypeError, LookupError) as error:
            raise SchokolyError(
                f"the record of game {game_id} breaks the rules ({error}); "
                "`schokoly verify` checks the whole run"
            ) from None
        bots = tuple(row["bot"] for row in record.scores)
        variant = [f"variant {entry.variant} ({entry.name})"] * (len(runs.entries) > 1)
        setting = [
            f"{len(bots)} players",
            *variant,
            *(f"house rule {rule.label}" for rule in rules.house_rules),
            f"deal {scores[0]['deal'] - holding.deal_shift}",
            f"seed {holding.run.manifest.seed}",
        ]
        if aid := holding.run.manifest.aids.get(str(game_id - holding.id_shift)):
            setting.append(
                f"with {counted(len(aid.hints), 'hint')} and {counted(len(aid.undos), 'undo')}"
            )
            for turns, words in (
                (aid.undos, "Play was taken back to here."),
                (aid.hints, "A hint was given."),
            ):
                for at in {turn + 1 for turn in turns} & set(range(1, len(scenes))):
                    scenes[at] = replace(scenes[at], events=(*scenes[at].events, words))
        return cls(
            game_id=game_id,
            title=f"Game {game_id}: {' v '.join(rules.side_names(bots))}",
            setting=", ".join(setting),
            rules=rules,
            rulebook=rulebook(rules, {rule.version: files[rule].summary for rule in files}),
            bots=bots,
            scenes=tuple(scenes),
            ending=ending_of(rules, record.scores, record.turns),
        )

    def scene(self, turn: int | None) -> Scene:
        """The scene after this turn, counted from the end if it is negative; else the last."""
        if turn is None:
            return self.scenes[-1]
        turns = self.scenes[1:]
        if not -len(turns) <= turn < len(turns):
            has = f"turns 0 to {len(turns) - 1}" if turns else "no completed turn"
            raise BadInputError(f"game {self.game_id} has {has}, so there is no turn {turn}")
        return turns[turn]


def ending_of(rules: Rules, scores: Sequence[Row], turns: int) -> str:
    """Who won, from a game's rows of `scores`."""
    sides, partners = scores[: rules.sides], rules.players == 4
    winners = [row for row in sides if row["result"] > 0]
    bots = rules.side_names([row["bot"] for row in scores])

    def seats(row: Row) -> str:
        own = [other["seat"] for other in scores if other["side"] == row["side"]]
        return f"seat{'s' * partners} {listed(own)} ({bots[row['side']]})"

    names = listed(map(seats, winners))
    won = "share the win" if winners[1:] else "win" if partners else "wins"
    if fault := next((row for row in scores if row["end"] in _FAULTS), None):
        return (
            f"Seat {fault['seat']} ({fault['bot']}) {_FAULTS[fault['end']]} on turn "
            f"{turns} and forfeits; {names} {won}."
        )
    points = sorted((row["score"] for row in sides), reverse=True)
    on_tie = " on the tie-break" * (points[0] == points[1] and len(winners) == 1)
    return f"{capital(names)} {won}{on_tie}, {' to '.join(map(str, points))}."


def _scenes(record: RecordedGame, scoring: Sequence[HouseRule]) -> Iterator[Scene]:
    for turns, move in enumerate([None, *record.moves]):
        game = record.without_house_rules(turns)
        # Turn 0 has no recorded score.
        scores = (
            [move[f"score_{s}"] for s in range(game.rules.sides)] if move and turns > 1 else None
        )
        yield replace(
            Scene.of(game, scoring, scores),
            hands=game.hands,
            events=tuple(events_of(game, turns - 1, move)) if move else ("The hands are dealt.",),
            drawn=move["drawn"] if move else None,
            trade=_exchange(move) if move else None,
        )


def _exchange(move: Row) -> Exchange | None:
    if move["trade_with"] is None:
        return None
    trade = (move[f"trade_{name}"] for name in ("with", "offered", "counter", "done"))
    return Exchange(move["seat"], *trade)
