"""What each seat may see of a game, and whether a choice is legal.

These functions execute house rules, so they may be sent to another process, which then imports
this module. That is why it stands alone and imports little.
"""

from collections import defaultdict
from typing import Any, NamedTuple

from simulator.game.choices import IllegalMoveError, rule_in_words
from simulator.game.game import Game, View
from simulator.game.notation import Phase, Placement
from simulator.game.recorded import Transcript
from simulator.report.replay.scenes import Scene, describe_turn


class Position(NamedTuple):
    turn: int
    seat: int  # the one that must decide
    phase: Phase
    #: What the page may show each person, by seat. Under None is what anyone may see.
    shown: dict[int | None, dict[str, Any]]


def position_of(transcript: Transcript, people: list[int]) -> Position:
    game = transcript.game()
    public = _public_state(game.view())
    shown: dict[int | None, dict[str, Any]] = {None: public}
    for seat in people:
        hands = list(public["scene"]["hands"])
        hands[seat] = game.view(seat).hand
        shown[seat] = public | {"scene": public["scene"] | {"hands": hands}}
        if seat == game.seat and not game.over:
            shown[seat] |= _choices(game)
    return Position(game.turn, game.seat, game.phase, shown)


def check_choice(transcript: Transcript, phase: Phase, choice: Any) -> list[object] | str:
    """Turn a person's choice into the game's answers. If it is illegal, return the reason instead.

    A placement is (face, x, y). Placing when an offer could be made first declines to make one.
    """
    game, answers = transcript.game(), [choice]
    if phase == "place":
        face, x, y = choice
        answers = [Placement(face, x, y, game.kind_at(x, y) is not None)]
    if phase == "place" and game.phase == "offer":
        answers.insert(0, None)
    elif phase != game.phase:
        return f"the turn is at its {game.phase} step, not at {phase}"
    try:
        for answer in answers:
            game.answer(answer)
    except IllegalMoveError as error:
        return rule_in_words(error.code, game.rules)
    return answers


def _public_state(view: View) -> dict[str, Any]:
    scoring = view.rules.rules_with("points")
    turns = range(view.turn + (not view.over))
    before = view.history[len(view.tiles) - 2].scores if len(view.tiles) > 2 else None
    return {
        "tiles": [tile._asdict() for tile in view.tiles],
        "scene": Scene.from_board(view, scoring, view.scores).data(),
        "before": before and {"scores": before},
        "log": [list(describe_turn(view, turn)) for turn in turns],
        "offer": view.offer and view.offer._asdict(),
        "trader": view.seat_on(view.turn),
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
    """Return the legal placements by face, each with the scores that it would give."""
    moves, by_face = view.moves(), defaultdict(list)
    for move, scores in zip(moves, view.scores_after(moves).tolist(), strict=True):
        by_face[move.face].append(move._asdict() | {"scores": scores})
    return dict(by_face)
