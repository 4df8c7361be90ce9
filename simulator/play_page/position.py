"""What each seat may see of a game, and whether a choice is legal.

These functions execute house rules, so they may be sent to another process, which then imports
this module. That is why it stands alone and imports little.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from simulator.game.choices import IllegalMoveError, house_rule_of, rule_in_words
from simulator.game.game import Game, View
from simulator.game.notation import Phase, Placement
from simulator.game.recorded import Transcript
from simulator.records.labels import rule_sentence
from simulator.records.manifest import RuleEntry
from simulator.report.replay.scenes import Scene, describe_turn


class Position(NamedTuple):
    turn: int
    seat: int  # the one that must decide
    seat_on_turn: int  # another one while an offer is being answered
    phase: Phase
    #: What the page may show each person, by seat. Under None is what anyone may see.
    shown: dict[int | None, dict[str, Any]]


def position_of(transcript: Transcript, people: list[int]) -> Position:
    game, trades = _replay(transcript)
    public = _public_state(game.view())
    shown: dict[int | None, dict[str, Any]] = {None: public}
    for seat in people:
        hands = list(public["scene"]["hands"])
        hands[seat] = game.view(seat).hand
        shown[seat] = public | {"scene": public["scene"] | {"hands": hands}}
        shown[seat]["trade"] = trades.get(seat)
        if seat == game.seat and not game.over:
            shown[seat] |= _choices(game)
    return Position(game.turn, game.seat, game.seat_on(game.turn), game.phase, shown)


def check_choice(
    transcript: Transcript, phase: Phase, choice: Any, files: Mapping[str, RuleEntry]
) -> list[object] | str:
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
        if rule := house_rule_of(error.code, game.rules):
            return f"a house rule forbids it. {rule_sentence(rule, files.get(rule.version))}"
        return rule_in_words(error.code, game.rules)
    return answers


def _replay(transcript: Transcript) -> tuple[Game, dict[int, dict[str, Any]]]:
    """Return the game, and for each seat what it knows of its latest trade since it last placed.

    That is the other `seat`, the tile that it `offered`, the tile that it `got`, and the `outcome`.
    """
    game = transcript._replace(answers=()).game()
    trades: dict[int, dict[str, Any]] = {}
    answer: Any
    for answer in transcript.answers:
        phase, seat = game.phase, game.seat
        game.answer(answer)
        if phase == "place":
            trades.pop(seat, None)
        elif phase == "offer" and answer is not None:
            trades[seat] = {"seat": game.seat, "offered": answer[1]}
            trades[game.seat] = {"seat": seat}
        elif phase in ("counter", "accept"):
            own, other = trades[seat], trades[trades[seat]["seat"]]
            if not answer:
                own["outcome"], other["outcome"] = "you refused", "they refused"
            elif phase == "counter":
                own["offered"] = answer
            else:
                own |= {"outcome": "done", "got": other["offered"]}
                other |= {"outcome": "done", "got": own["offered"]}
    return game, trades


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
