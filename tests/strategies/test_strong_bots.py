"""Quick checks that the strong bots are strong. benchmarks/strength.py measures them."""

import pytest

from simulator.api import Rules
from tests.engine.helpers import built_in, play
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
def test_expert_beats_thrifty(settings, goal):
    assert duel(built_in("expert"), built_in("thrifty"), 600, Rules(**settings)).result >= goal


@pytest.mark.parametrize("players", [2, 3, 4])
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


def test_a_search_that_outgrows_its_tree_still_plays():
    rules = Rules(deck={"DDMM": 4, "DMWD": 4, "WWWD": 4, "MMMW": 2})
    assert play([built_in("mcts", iterations=20_000)], 1, rules).faults == []
