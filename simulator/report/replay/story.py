"""A recorded game as the scenes that a viewer steps through, with what happened in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from simulator.analysis.runs import Readable, Runs
from simulator.analysis.variants import listed
from simulator.engine.kit import entries
from simulator.errors import BadInputError, SchokolyError
from simulator.game.faces import KIND_OF, Colour
from simulator.game.game import Game
from simulator.game.notation import Area, PlacedTile
from simulator.game.recorded import RecordedGame
from simulator.game.rules import Rules
from simulator.report.tables import print_remarks

Row = Mapping[str, Any]

_COMPILING = "Compiling the replay for this machine. It happens once, and takes some seconds."
_FAULTS = {"crash": "crashed", "timeout": "ran out of time", "illegal": "made an illegal choice"}


class Smartie(NamedTuple):
    tile: int  # the turn on which its tile was placed
    seat: int


class Exchange(NamedTuple):
    """A trade with nothing hidden."""

    seat: int
    recipient: int
    offered: str
    counter: str | None
    done: bool


@dataclass(frozen=True)
class Scene:
    """The game after a turn, or with `turn` None as it was dealt."""

    turn: int | None
    tiles: tuple[PlacedTile, ...]
    smarties: tuple[Smartie, ...]  # on the table
    smarties_left: tuple[int, ...]
    hands: tuple[tuple[str, ...], ...]
    drawn: str | None
    pile: int  # tiles still to be drawn
    colours: tuple[Colour | None, ...]
    scores: tuple[int, ...]
    sums: tuple[str, ...]  # by side, what its score is made of
    areas: tuple[Area, ...]  # those that score
    trade: Exchange | None
    events: tuple[str, ...]


@dataclass(frozen=True)
class Story:
    game_id: int
    title: str
    setting: str  # where in the run the game belongs
    rules: Rules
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
        record = RecordedGame(entry.parsed_rules(), scores, moves)
        try:
            scenes = tuple(_scenes(record))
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
            *(f"house rule {rule.label}" for rule in record.rules.house_rules),
            f"deal {scores[0]['deal'] - holding.deal_shift}",
        ]
        return cls(
            game_id=game_id,
            title=f"Game {game_id}: {' v '.join(bots[: record.rules.sides])}",
            setting=", ".join([*setting, f"seed {holding.run.manifest.seed}"]),
            rules=record.rules,
            bots=bots,
            scenes=scenes,
            ending=_ending(record),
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


def _scenes(record: RecordedGame) -> Iterator[Scene]:
    rules, smarties = record.rules, []
    for turns, move in enumerate([None, *record.moves]):
        game = record.without_house_rules(turns)
        # Turn 0 has no recorded score.
        recorded = move and move["turn"] and [move[f"score_{s}"] for s in range(rules.sides)]
        scores = tuple(recorded) if recorded and rules.house_rules else game.scores
        if move and move["stacked"]:
            smarties.append(Smartie(move["turn"], move["seat"]))
        if move and move["secured"] is not None:
            smarties.append(Smartie(move["secured"], move["seat"]))
        areas = tuple(area for area in game.areas() if area.scored_by)
        unknown = " (before any house points)" * (turns == 1 and bool(rules.house_rules))
        yield Scene(
            turn=move["turn"] if move else None,
            tiles=game.tiles,
            smarties=tuple(smarties),
            smarties_left=game.smarties,
            hands=game.hands,
            drawn=move["drawn"] if move else None,
            pile=rules.turns - turns - sum(game.hand_sizes),
            colours=game.colours,
            scores=scores,
            sums=tuple(
                _sum(game, areas, side, scores[side], unknown) for side in range(rules.sides)
            ),
            areas=areas,
            trade=_exchange(move) if move else None,
            events=tuple(_events(game, move)) if move else ("The hands are dealt.",),
        )


def _sum(game: Game, areas: tuple[Area, ...], side: int, score: int, note: str) -> str:
    if (colour := game.colours[side]) is None:
        return "no colour yet"
    own = [area for area in areas if side in area.scored_by]
    largest = sum(len(area.cells) for area in own if area.kind == KIND_OF[colour])
    extras = {
        "neutral": sum(len(area.cells) for area in own) - largest,
        "house rules": score - game.scores[side],
        "handicap": game.rules.handicap[side],
    }
    terms = (f" {'+' if n > 0 else '−'} {name} {abs(n)}" for name, n in extras.items() if n)
    return f"area {largest}{''.join(terms)}{note}"


def _exchange(move: Row) -> Exchange | None:
    if move["trade_with"] is None:
        return None
    trade = (move[f"trade_{name}"] for name in ("with", "offered", "counter", "done"))
    return Exchange(move["seat"], *trade)


def _events(game: Game, move: Row) -> Iterator[str]:
    turn, seat = move["turn"], move["seat"]
    if (trade := _exchange(move)) and (heard := game.history[turn].trade):
        yield (
            f"Seat {seat} offers {trade.offered} to seat {trade.recipient}, "
            f"announcing {heard.announced} {game.colours[trade.recipient]}."
        )
        if trade.counter is None:
            yield f"Seat {trade.recipient} refuses."
        else:
            yield (
                f"Seat {trade.recipient} offers {trade.counter} back, announcing "
                f"{heard.counter_announced} {game.colours[seat]}, and seat {seat} "
                f"{'accepts' if trade.done else 'declines'}."
            )
    deeds = [
        f"{'stacks' if move['stacked'] else 'lays'} {move['face']} at ({move['x']}, {move['y']})"
    ]
    if move["waived"] and turn and not move["stacked"]:
        deeds[0] += " with the match waived"
    if turn < 2:
        deeds.append(f"picks {game.colours[seat]}")
    if move["secured"] is not None:
        tile = game.tiles[move["secured"]]
        deeds.append(
            "secures " + ("it" if tile.turn == turn else f"the tile at ({tile.x}, {tile.y})")
        )
    if move["drawn"]:
        deeds.append(f"draws {move['drawn']}")
    yield f"Seat {seat} {listed(deeds)}."


def _ending(record: RecordedGame) -> str:
    sides = record.scores[: record.rules.sides]
    winners = [row for row in sides if row["result"] > 0]

    def seats(row: Row) -> str:
        own = [other["seat"] for other in record.scores if other["side"] == row["side"]]
        return f"seat{'s' * partners} {listed(own)}"

    partners = record.rules.players == 4
    names = listed(f"{seats(row)} ({row['bot']})" for row in winners)
    won = "share the win" if winners[1:] else "win" if partners else "wins"
    if fault := next((row for row in record.scores if row["end"] in _FAULTS), None):
        return (
            f"Seat {fault['seat']} ({fault['bot']}) {_FAULTS[fault['end']]} on turn "
            f"{record.turns} and forfeits; {names} {won}."
        )
    scores = sorted((row["score"] for row in sides), reverse=True)
    on_tie = " on the tie-break" * (scores[0] == scores[1] and len(winners) == 1)
    return f"{names[0].upper()}{names[1:]} {won}{on_tie}, {' to '.join(map(str, scores))}."
