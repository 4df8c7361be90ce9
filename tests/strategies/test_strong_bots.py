"""Quick checks that the strong bots are strong. benchmarks/strength.py measures them."""

import numpy as np
import pytest

from simulator.api import Rules
from simulator.bots.match.play import play_games
from tests.engine.helpers import built_in, columns_of, play
from tests.strategies.duels import duel


@pytest.mark.parametrize(
    ("settings", "goal"),
    [
        ({}, 0.97),
        ({"players": 4}, 0.9),
        ({"deck": "two-kind"}, 0.9),
        ({"deck": "three-kind"}, 0.9),
        ({"deck": "standard-36"}, 0.9),
        ({"unplayed_tiles": 1}, 0.9),
        ({"players": 3}, 0.7),
    ],
)
@pytest.mark.slow
def test_expert_beats_thrifty(settings, goal):
    assert duel(built_in("expert"), built_in("thrifty"), 600, Rules(**settings)).result >= goal


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.slow
def test_mcts_beats_expert(players):
    rules = Rules(players=players)
    outcome = duel(built_in("mcts", iterations=16), built_in("expert"), 150, rules)
    assert outcome.result - outcome.error > 1 / rules.sides


@pytest.mark.parametrize("bot", ["expert", "mcts"])
def test_each_action_is_taken_unless_it_is_switched_off(bot):
    rules, budget = Rules(players=3, smarties=48), {"iterations": 20} if bot == "mcts" else {}

    def taken(**switch):
        moves = play([built_in(bot, **budget, **switch)], 20, rules).moves
        done = {
            "stack": moves.stacked > 0,
            "secure": moves.secured >= 0,
            "trade": moves.trade_done > 0,
        }
        return {action for action, turns in done.items() if turns.any()}

    assert taken() == {"stack", "secure", "trade"}
    for action in ("stack", "secure", "trade"):
        assert action not in taken(**{action: False})


@pytest.mark.parametrize(
    "settings",
    [
        {"smarties": [0, 5]},
        {"players": 3, "hand_size": 8},
        {"smarties": 0, "house_rules": ["smartie_back"]},
    ],
)
@pytest.mark.parametrize("stack", [True, False])
def test_gains_remembered_from_an_earlier_game_never_reach_a_later_one(settings, stack):
    rules, deals = Rules(**settings), np.arange(40)
    seatings = np.zeros((len(deals), rules.sides), int)
    forwards, backwards = (
        play_games(rules, [built_in("expert", stack=stack)], 1, order, 0 * deals, seatings).moves.x
        for order in (deals, deals[::-1])
    )
    assert (forwards.reshape(len(deals), -1) == backwards.reshape(len(deals), -1)[::-1]).all()


def test_a_search_that_outgrows_its_tree_still_plays():
    rules = Rules(deck={"DDMM": 4, "DMWD": 4, "WWWD": 4, "MMMW": 2})
    assert play([built_in("mcts", iterations=20_000)], 1, rules).faults == []


@pytest.mark.parametrize("bot", ["casual", "expert", "mcts", "master"])
def test_giving_up_changes_only_the_last_turns_of_those_who_cannot_win(bot):
    quick = {"mcts": {"iterations": 4}, "master": {"effort": 2}}.get(bot, {})

    def both(rules, games):
        players = (built_in(bot, give_up=each, **quick) for each in (False, True))
        return [play([player], games, rules) for player in players]

    fighting, quitting = both(Rules(players=3, deck="standard-36"), 20)
    differs = (fighting.moves.x != quitting.moves.x).reshape(20, 36)
    assert not differs[:, :33].any() and differs[:, 33:].any(axis=0).all()

    def gain_in_the_last_round(moves):
        scores = np.reshape([moves.score_0, moves.score_1, moves.score_2], (3, 20, 36))
        leads = scores - np.maximum(np.roll(scores, 1, axis=0), np.roll(scores, -1, axis=0))
        return sum(
            np.mean(leads[seat, :, 33 + seat] - leads[seat, :, 32 + seat]) for seat in range(3)
        )

    assert gain_in_the_last_round(quitting.moves) < gain_in_the_last_round(fighting.moves)
    assert columns_of((two := both(Rules(deck="standard-36"), 2))[0]) == columns_of(two[1])
