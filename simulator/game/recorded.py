"""Rebuilds games from plain values: from their rows in a run, or from a list of answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, Self

from simulator.engine.core.state import OVER
from simulator.errors import BadInputError
from simulator.game.game import Game, View
from simulator.game.notation import Offer, Placement
from simulator.game.rules import Rules

Row = Mapping[str, Any]


class RecordedGame:
    """One game's rows of `scores` and `moves`, replayed under the rules it was played by."""

    def __init__(self, rules: Rules, scores: Sequence[Row], moves: Sequence[Row]) -> None:
        self.rules = rules
        self.scores = sorted(scores, key=lambda row: row["seat"])
        self.moves = sorted(moves, key=lambda row: row["turn"])

    @property
    def turns(self) -> int:
        """How many turns were completed."""
        return len(self.moves)

    def after(self, turns: int) -> Game:
        """Return the game after this many complete turns. This executes any house rules."""
        if not 0 <= turns <= self.turns:
            raise BadInputError(f"this game has {self.turns} completed turns, not {turns}")
        return next(islice(self._course(self.rules), turns, None))

    def without_house_rules(self) -> Iterator[Game]:
        """Yield one game as dealt, and again after each turn, without executing any house rule.

        So the scores lack the house points. The order of play, the smarties gained and the end are
        taken from the record.
        """
        rules, players = replace(self.rules, house_rules=()), self.rules.players
        if any(row["seat"] != rules.seat_on(row["turn"]) for row in self.moves):
            starters = [row["seat"] for row in self.moves[::players]]
            starters += starters[-1:] * (rules.turns // players - len(starters))
            order = [(first + later) % players for first in starters for later in range(players)]
            rules = replace(rules, turn_order=order)
        for game in self._course(rules):
            if game.turn == self.turns and self.is_finished:
                game._table.now.phase = OVER
            yield game

    @property
    def is_finished(self) -> bool:
        """Whether it was played to its end, and not forfeited."""
        return all(row["end"] == "played" for row in self.scores)

    def _course(self, rules: Rules) -> Iterator[Game]:
        dealt = [face for row in self.scores for face in row["start_hand"]]
        drawn = [row["drawn"] for row in self.moves if row["drawn"]]
        game = Game.from_pile(rules, dealt + drawn)
        yield game
        for row in self.moves:
            _trade(game, row)
            if row.get("gained") and not rules.house_rules:
                _gain_early(game, row["gained"])
            self._finish_turn(game)
            yield game

    def _finish_turn(self, game: Game) -> list[Any]:
        """Play the rest of the current turn as recorded, and return the answers."""
        row, turn = self.moves[game.turn], game.turn
        by_phase = {
            "place": Placement(row["face"], row["x"], row["y"], row["stacked"]),
            "colour": self.scores[game.seat]["colour"],
            "secure": row["secured"],
        }
        answers = []
        while game.turn == turn:
            answers.append(by_phase[game.phase])
            game.answer(answers[-1])
        return answers

    def answers(self, turn: int) -> list[Any]:
        """Return a completed turn's answers after any trade, as `Game.answer` takes them."""
        return self._finish_turn(self.before_placing(turn))

    def view(self, turn: int) -> View:
        """Return what the seat on turn saw when it placed, after any trade.

        The turn on which a game was forfeited has no row, and is shown as if nothing was traded.
        """
        return self.before_placing(turn).view()

    def before_placing(self, turn: int) -> Game:
        """Return the whole game just before this turn's placement, after any trade."""
        last = self.turns - self.is_finished
        if not 0 <= turn <= last:
            raise BadInputError(f"this game has turns 0 to {last}, not {turn}")
        game = self.after(turn)
        _trade(game, self.moves[turn] if turn < self.turns else {"trade_with": None})
        return game

    def __str__(self) -> str:
        """Show the game as it ended, and who played each seat."""
        *_, last = self.without_house_rules()
        lines = [str(last)]
        for row in self.scores:
            line = f"seat {row['seat']} was {row['bot']!r}: {row['end']}"
            line += f", result {row['result']:.3g}"
            if row.get("house_points"):
                line += f", score {row['score']} with house points"
            lines.append(line)
        return "\n".join(lines)

    _repr_pretty_ = Game._repr_pretty_


def _gain_early(game: Game, gained: int) -> None:
    """Give the seat on turn its smarties before it places, so that it may secure with them."""
    table, rules = game._table, game.rules
    table.history.gained[game.turn] = gained
    for seat in range(rules.players):
        is_partner = rules.side_of(seat) == rules.side_of(game.seat)
        if seat == game.seat or (is_partner and table.rules.shared_smarties):
            table.now.smarties[seat] += gained


def _trade(game: Game, row: Row) -> None:
    if row["trade_with"] is not None:
        offer = Offer(row["trade_with"], row["trade_offered"])
        game.trade(offer, row["trade_counter"], row["trade_done"])
    elif game.phase == "offer":
        game.answer(None)


class Transcript(NamedTuple):
    """A game in progress, as its deal and the answers so far.

    Unlike a `Game`, it can be created and unpickled without running a house rule.
    """

    rules: Rules
    seed: int
    deal: int
    answers: tuple[object, ...] = ()  # as `Game.answer` takes them

    def game(self) -> Game:
        """Replay the answers. This executes any house rules."""
        game = Game(self.rules, self.seed, self.deal)
        for answer in self.answers:
            game.answer(answer)
        return game

    def plus(self, *answers: object) -> Self:
        """Return the transcript with these answers appended."""
        return self._replace(answers=(*self.answers, *answers))
