"""The games in games.jsonl, which cover many settings, replay exactly."""

import json
from pathlib import Path

import pytest
from IPython.lib.pretty import pretty

from simulator.api import Offer, Placement, Rules
from simulator.game.recorded import RecordedGame

CASES = [json.loads(line) for line in Path(__file__).with_name("games.jsonl").open()]


@pytest.mark.parametrize("case", CASES, ids=[case["about"] for case in CASES])
def test_a_recorded_game_replays_exactly(case):
    rules, seats = Rules.parse(case["rules"]), case["scores"]
    recorded = RecordedGame(rules, seats, case["moves"])
    game = recorded.after(0)
    for move in case["moves"]:
        assert (game.turn, game.seat) == (move["turn"], move["seat"])
        if move["trade_with"] is not None:
            offer = Offer(move["trade_with"], move["trade_offered"])
            game.trade(offer, move["trade_counter"], move["trade_done"])
        assert len(game.moves()) == len(set(game.moves())) == move["legal"]
        game.play(
            Placement(move["face"], move["x"], move["y"], move["stacked"]),
            colour=seats[game.seat]["colour"] if game.turn < 2 else None,
            secure=move["secured"],
        )
        assert game._game.secrets.waived[move["turn"]] == move["waived"]
        scores = tuple(move[f"score_{side}"] for side in range(rules.sides))
        assert game.history[-1].scores == (scores if move["turn"] else None)
    assert game.over
    assert str(recorded.after(recorded.turns)) == str(game)
    for seat in seats:
        side = seat["side"]
        own, neutral = [], []
        for area in game.areas():
            if side in area.scored_by:
                (own if area.kind == seat["colour"][0].upper() else neutral).extend(area.cells)
        assert (len(own), len(neutral)) == (seat["largest_area"], seat["neutral_points"])
        assert (game.colours[side], game.scores[side]) == (seat["colour"], seat["score"])
        assert game.results[side] == pytest.approx(seat["result"])
        assert game.smarties[seat["seat"]] == seat["smarties_left"]


def test_a_notebook_shows_how_a_recorded_game_ended():
    case = CASES[0]
    ends = [
        {"bot": "a\x1b", "end": "played", "result": 1.0},
        {"bot": "b", "end": "played", "result": 0.0},
    ]
    seats = [row | end for row, end in zip(case["scores"], ends, strict=True)]
    recorded = RecordedGame(Rules.parse(case["rules"]), seats, case["moves"])
    assert pretty(recorded).splitlines() == [
        *str(recorded.after(recorded.turns)).splitlines(),
        "seat 0 was 'a\\x1b': played, result 1",
        "seat 1 was 'b': played, result 0",
    ]
