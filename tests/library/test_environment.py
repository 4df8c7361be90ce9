"""The environment keeps PettingZoo's contract, and is independent of every other."""

import copy
import os
import pickle

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from pettingzoo.test import api_test, seed_test

import simulator
from simulator import api
from simulator.api import Rules
from tests.bots.helpers import write

#: Its choice depends on how often it has been asked in this game.
COUNTING = """
class Bot:
    asked = 0

    def choose(self, view, moves, rng):
        self.asked += 1
        return moves[(7 * self.asked + rng.randrange(5)) % len(moves)]
"""
COPIERS = [lambda env: pickle.loads(pickle.dumps(env)), copy.deepcopy, copy.copy]


def after_steps(env, count):
    """Take the first legal action so many times, and return the position."""
    for _ in range(count):
        env.step(env.last()[0]["action_mask"].argmax())
    return str(env.view())


def next_deal(env):
    env.reset()
    return after_steps(env, 12)


@pytest.mark.filterwarnings("ignore:Observation is not a NumPy", "ignore:Observation space for")
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"rules": {"players": 3}},
        {"rules": Rules(players=4), "bots": {0: "greedy", 2: "random"}},
    ],
)
def test_the_environment_passes_pettingzoos_tests(arguments):
    api_test(simulator.env(**arguments), num_cycles=200)
    seed_test(lambda: simulator.env(**arguments), num_cycles=200)


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("begun", [False, True])
def test_copies_have_deals_of_their_own_unless_they_are_given_a_seed(copier, begun):
    original, untouched = simulator.env(), simulator.env()
    if begun:
        original.reset(seed=1)
        untouched.reset(seed=1)
    envs = [original, *(copier(original) for _ in range(3))]
    deals = [next_deal(env) for env in envs for _ in range(2)]
    assert len(set(deals)) == 8
    assert (deals[0] == next_deal(untouched)) == begun
    for env in envs:
        env.reset(seed=2)
    assert len(set(map(next_deal, envs))) == 1


def test_a_fork_has_deals_of_its_own(monkeypatch):
    parent, child = simulator.env(), simulator.env()
    parent.reset(seed=1)
    child.reset(seed=1)
    deal = next_deal(parent)
    monkeypatch.setattr(os, "getpid", lambda: -1)
    assert next_deal(child) != deal


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("bot", ["counting.py", "thrifty"])
def test_a_copy_in_mid_game_plays_on_as_the_original_does(copier, bot, tmp_path):
    if bot.endswith(".py"):
        bot = write(tmp_path, {bot: COUNTING})
    alone, original = (simulator.env({"players": 3}, bots={1: bot, 2: bot}) for _ in range(2))
    alone.reset(seed=1)
    expected = [after_steps(alone, 9), after_steps(alone, 9)]
    original.reset(seed=1)
    after_steps(original, 9)
    for env in (copier(original), copier(original), original):
        assert [after_steps(env, 0), after_steps(env, 9)] == expected


def test_environments_that_are_given_one_bot_do_not_share_its_memory(tmp_path):
    bot = api.load_bot(write(tmp_path, {"counting.py": COUNTING}))
    alone, one, other = (simulator.env(bots={1: bot}) for _ in range(3))
    alone.reset(seed=1)
    expected = after_steps(alone, 10)
    one.reset(seed=1)
    other.reset(seed=2)
    for _ in range(10):
        after_steps(one, 1)
        after_steps(other, 1)
    assert after_steps(one, 0) == expected


@pytest.mark.parametrize("main", ["counting.py", "host.py"])
def test_a_reset_clears_the_memory_of_its_own_bots_alone(main, tmp_path):
    host = "from simulator.api import load_bot\nBASE = load_bot('./counting.py')"
    write(tmp_path, {"counting.py": COUNTING, "host.py": host})
    env, other = (simulator.env(bots={0: str(tmp_path / main)}) for _ in range(2))
    env.reset(seed=1)
    expected = after_steps(env, 10)
    for _ in range(2):  # the second game begins like the first, which the bot must still forget
        env.reset(seed=1)
    after_steps(env, 5)
    other.reset()
    assert after_steps(env, 5) == expected


def test_actions_are_drawn_as_gymnasium_draws_them():
    env = simulator.env()
    env.reset(seed=1)
    ours, mask = env.action_space("seat_0"), env.last()[0]["action_mask"]
    theirs = Discrete(ours.n, seed=ours.seed(1))
    for each in (mask, mask, None, mask * 0, mask):
        assert ours.sample(each) == theirs.sample(each)
    for wrong in (mask * 2, mask[1:], mask.astype(np.int64)):
        with pytest.raises(AssertionError):
            ours.sample(wrong)
