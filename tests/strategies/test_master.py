"""`master` is strong, exact at the very end, and legal under any rules."""

import random

import numpy as np
import pytest

import simulator
from simulator.api import Rules
from simulator.game.replays import replay_games
from tests.engine.helpers import built_in, columns_of, play
from tests.house_rules.helpers import random_house
from tests.strategies.duels import duel

SMALL = {"DDDM": 2, "MMWW": 2, "DMWD": 2, "WWWD": 2, "MMMD": 2}


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_small_effort_beats_expert(players):
    rules = Rules(players=players)
    outcome = duel(built_in("master", effort=8), built_in("expert"), 150, rules, seed=1)
    assert outcome.result - outcome.error > 1 / rules.sides


def after(game, choice):
    copy = game.copy()
    copy.answer(choice)
    return copy


def lead_after_the_best_reply(game):
    scores = game.view().scores_after(game.moves())
    return (scores[:, 0] - scores[:, 1]).min()


def test_the_last_two_turns_match_brute_force_even_where_only_securing_wins(tmp_path):
    run = simulator.run(
        bots=["master:effort=100", "expert"],
        rules={"deck": SMALL, "hand_size": 2, "smarties": 40},
        games=80,
        seed=1,
        learn=False,
        out=tmp_path,
        workers=0,
        progress=False,
    )
    games = run.games.filter(bot_1="expert").select("game_id", "score_0", "score_1").collect()
    assert len(games) == 40
    wins_by_securing = 0
    for game_id, first, second in games.rows():
        record = run.game(game_id)
        game, unsecured, secured = record.after(record.turns - 2), [], []
        for placed in (after(game, placement) for placement in game.moves()):
            for tile in placed.options():
                lead = lead_after_the_best_reply(after(placed, tile))
                (unsecured if tile is None else secured).append(lead)
        assert first - second == max(unsecured + secured)
        wins_by_securing += max(secured) > 0 >= max(unsecured)
    assert wins_by_securing > 0


@pytest.mark.parametrize(
    "parameters",
    [{"effort": 1}, {"effort": 70}, {"effort": 20, "stack": False, "secure": False}],
)
def test_master_breaks_no_rule_under_random_settings_orders_and_house_rules(parameters):
    rng = random.Random(parameters["effort"])
    for _ in range(12):
        rules = random_house(rng, probing=False)
        played = play([built_in("master", **parameters)], 1, rules)
        assert played.faults == []
        assert columns_of(replay_games(rules, 1, [0], played)) == columns_of(played)


def test_each_action_is_taken_unless_it_is_switched_off():
    rules = Rules(players=3, smarties=48)

    def taken(**switch):
        moves = play([built_in("master", effort=20, **switch)], 5, rules).moves
        done = {
            "stack": moves.stacked > 0,
            "secure": moves.secured >= 0,
            "trade": moves.trade_with >= 0,
        }
        return {action for action, turns in done.items() if turns.any()}

    assert taken() == {"stack", "secure", "trade"}
    for action in ("stack", "secure", "trade"):
        assert action not in taken(**{action: False})


def outcomes_with_three(game, seat):
    """For each placement on the last turn but one, the seat's result after the best last move."""
    for placed in (after(game, placement) for placement in game.moves()):
        scores = placed.view().scores_after(placed.moves())
        last = placed.seat
        leads = scores[:, last] - np.delete(scores, last, axis=1).max(axis=1)
        yield {bool(row[seat] > np.delete(row, seat).max()) for row in scores[leads == leads.max()]}


def test_of_three_the_last_but_one_takes_a_sure_win_against_a_rival_who_plays_for_itself(tmp_path):
    rules = {"players": 3, "deck": SMALL, "hand_size": 1, "smarties": 0}
    keys = {"games": 200, "seed": 1, "workers": 0, "progress": False}
    run = simulator.run(bots=["master"], rules=rules | {"trading": False}, out=tmp_path, **keys)
    sure_wins = 0
    for record in map(run.game, range(200)):
        game = record.after(record.turns - 2)
        if {True} in outcomes_with_three(game, game.seat):
            sure_wins += 1
            assert record.scores[game.seat]["result"] == 1
    assert sure_wins > 10
