"""What learning finds. benchmarks/learning.py measures it at its whole budget."""

import random
from dataclasses import replace

import numpy as np
import pytest

from simulator.api import Rules
from simulator.game.fitting import is_as_fitted, lesson_of
from simulator.learning import course, regression, sparring
from simulator.learning.evaluation import features, weights
from simulator.learning.lessons import FIRST_DEAL
from simulator.learning.practice import practise
from simulator.shipped_files import SHIPPED_WEIGHTS
from simulator.tournament.plan import MAX_DEALS
from simulator.tournament.teaching import learn_all
from simulator.workers.pool import Workers
from tests.engine.helpers import built_in, play, random_rules
from tests.house_rules.helpers import random_house
from tests.strategies.duels import duel

MASTER = weights.load(SHIPPED_WEIGHTS)
EXPERT = MASTER


def learnt(rules, seed=1):
    with Workers(0) as here:
        return next(learn_all(here, {0: course.course(rules, seed)}))[1]


def expert_with(fit):
    return built_in("expert")._replace(name="learnt", learnt=fit)


def test_a_fix_that_is_an_illusion_is_seen_through():
    rules = Rules(house_rules=["calm_finish"])
    start = MASTER["2 players"]
    moments = regression.in_units(practise(rules, start, 1, range(100)))
    taught = expert_with(regression.refitted(start, moments, 100))
    naive, wise = (
        play([bot], 700, rules).seats.result[::2] for bot in (built_in("expert"), taught)
    )
    assert wise.mean() < 0.42 < 0.47 < naive.mean()
    assert duel(taught, built_in("expert"), 300, rules).result > 0.6


def test_regression_finds_planted_weights():
    rng, start = np.random.default_rng(1), MASTER["2 players"]
    truth = regression.at_knots(start)[regression.KNOTS.index(3), 1] + rng.normal(
        size=features.COUNT
    )
    moments = np.zeros((48, features.COUNT, features.COUNT + 1))
    rows = rng.normal(size=(2000, features.COUNT))
    moments[3] = rows.T @ np.column_stack([rows, rows @ truth])
    found = regression.at_knots(regression.refitted(start, 1e4 * moments, 2e7))
    assert found[regression.KNOTS.index(3), 1] == pytest.approx(truth, abs=0.002)


def test_sparring_mends_weights_that_undervalue_the_tiles_kept():
    rules, fit = Rules(), EXPERT["2 players"]
    deals = [range(start, start + 6) for start in range(0, 480, 6)]
    signs = [sparring.signs_for(1, some.start) for some in deals]
    bouts = [
        sparring.bout(rules, sparring.tried(fit, its), sparring.tried(fit, -its), 1, some)
        for its, some in zip(signs, deals, strict=True)
    ]
    better = sparring.improved(fit, sparring.gains_of(signs, bouts, 2), 1)
    before, after = (regression.at_knots(each)[-4, 0, features.KEPT + 2] for each in (fit, better))
    assert after / before > 1.1


def test_the_weights_follow_from_the_rules_and_the_seed(hasty):
    rules = Rules(turn_order="snake", deck="standard-36")
    first = learnt(rules)
    assert first == learnt(rules) and first.weights != learnt(rules, seed=2).weights
    halves = sum(practise(rules, first.weights, 1, range(n, n + 2)) for n in (0, 2))
    assert (halves == practise(rules, first.weights, 1, range(4))).all()
    assert FIRST_DEAL > MAX_DEALS


def test_any_rules_can_be_learnt_and_then_played(hasty):
    rng = random.Random(4)
    for trial in range(12):
        rules = random_house(rng, probing=trial % 6 == 0)
        taught = expert_with(learnt(lesson_of(rules)).weights)
        assert play([taught], 4, rules).faults == []


def test_variants_that_share_a_lesson_would_have_learnt_the_same():
    rng = random.Random(1)
    for rules in (random_rules(rng) for _ in range(25)):
        if rules.sides == 2:  # a handicap shifts every worth alike, and with it their rounding
            rules = replace(rules, handicap=None)
        fit = MASTER[weights.profile_of(lesson_of(rules))]
        # A trade that is passed draws no chance, so even that changes nothing.
        both = (practise(each, fit, 1, range(1)) for each in (rules, lesson_of(rules)))
        assert np.array_equal(*both), rules
    assert lesson_of(Rules(players=3, handicap=[1, 0, 0])) != Rules(players=3)
    assert is_as_fitted(Rules(handicap=[7, 0])) and is_as_fitted(Rules(neutral_scoring=False))
    assert not is_as_fitted(Rules(hand_size=2))


def test_the_shipped_weights_are_whole():
    for shipped in (MASTER, EXPERT):
        assert list(shipped) == ["2 players", "3 players", "4 players", "no neutral scoring"]
        for fit in shipped.values():
            assert set(fit["quick"]) <= set(features.NAMES[: features.QUICK_COUNT])
            assert fit["aware"] == (shipped is MASTER)
