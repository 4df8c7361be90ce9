"""What one seat may see of a game. These jobs run house rules, so may be sent to the guard."""

from collections import defaultdict
from typing import Any, NamedTuple

from simulator.game.choices import IllegalMoveError
from simulator.game.game import Game, View
from simulator.game.notation import Phase, Placement
from simulator.game.transcript import Transcript
from simulator.report.replay.scenes import Scene, events_of


class Position(NamedTuple):
    turn: int
    seat: int  # that must decide
    phase: Phase
    #: By seat, and under None for onlookers. Each is made from that seat's view alone.
    seen: dict[int | None, dict[str, Any]]


def position_of(transcript: Transcript, people: list[int]) -> Position:
    game = transcript.game()
    seen: dict[int | None, dict[str, Any]] = {None: (public := _public(game.view()))}
    for seat in people:
        view = game.view(seat)
        hands = [view.hand if s == seat else h for s, h in enumerate(public["scene"]["hands"])]
        seen[seat] = public | {"scene": public["scene"] | {"hands": hands}}
        if seat == game.seat and not game.over:
            seen[seat] |= _choices(game)
    return Position(game.turn, game.seat, game.phase, seen)


def answers_for(transcript: Transcript, phase: Phase, choice: Any) -> list[object] | str:
    """What a person's choice comes to, or else the rule that it breaks.

    A placement is (face, x, y), and passes on any offer.
    """
    game, answers = transcript.game(), [choice]
    if phase == "place":
        face, x, y = choice
        answers = [
            *[None] * (game.phase == "offer"),
            Placement(face, x, y, game.kind_at(x, y) is not None),
        ]
    if phase != game.phase and not answers[1:]:
        return f"the turn is at its {game.phase} step, not at {phase}"
    try:
        for answer in answers:
            game.answer(answer)
    except IllegalMoveError as error:
        return error.rule
    return answers


def _public(view: View) -> dict[str, Any]:
    scoring = [rule for rule in view.rules.house_rules if "points" in rule.file.takes]
    turns = range(min(view.turn + 1, view.rules.turns))
    before = view.history[len(view.tiles) - 2].scores if len(view.tiles) > 2 else None
    return {
        "tiles": [tile._asdict() for tile in view.tiles],
        "scene": Scene.of(view, scoring, view.scores).data(),
        "before": before and {"scores": before},
        "log": [list(events_of(view, turn)) for turn in turns],
        "offer": view.offer and view.offer._asdict(),
        "trader": view.rules.seat_on(view.turn),
    }


def _choices(game: Game) -> dict[str, Any]:
    options = [option for option in game.options() if option is not None]
    if game.phase == "secure":
        return {"options": [tile.turn for tile in options]}
    if game.phase == "offer":
        placing = game.copy()
        placing.answer(None)
        seats = sorted({offer.seat for offer in options})
        return {"options": seats, "moves": _moves(placing.view())}
    return {"moves": _moves(game.view())} if game.phase == "place" else {"options": options}


def _moves(view: View) -> dict[str, list[Any]]:
    """By face, each placement with the scores that it would give."""
    moves, by_face = view.moves(), defaultdict(list)
    for move, scores in zip(moves, view.scores_after(moves).tolist(), strict=True):
        by_face[move.face].append(move._asdict() | {"scores": scores})
    return dict(by_face)
