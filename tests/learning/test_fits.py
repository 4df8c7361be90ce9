"""What learning finds. benchmarks/learning.py measures it at its whole budget."""

import random
from dataclasses import replace

import numpy as np
import pytest

from simulator.api import Rules
from simulator.game.fitting import has_shipped_weights, rules_for_fitting
from simulator.learning import regression, spsa
from simulator.learning.evaluation import features, weights
from simulator.learning.fitting import FIRST_DEAL, fit_weights
from simulator.learning.self_play import self_play
from simulator.tournament.plan import MAX_DEALS
from tests.engine.helpers import built_in, columns_of, play, random_rules
from tests.house_rules.helpers import random_house
from tests.strategies.duels import duel

SHIPPED = weights.shipped_fit(Rules())


def learn(rules, seed=1):
    fitting, results = fit_weights(rules, seed), None
    while True:
        try:
            jobs = fitting.send(results)
        except StopIteration as end:
            return end.value
        results = [job() for job in jobs]


def expert_with(fit, name="learnt"):
    return built_in("expert")._replace(name=name, learnt=fit)


def spoilt(prefix, factor):
    """The shipped weights, with those of some features multiplied."""
    array = regression.to_array(SHIPPED)
    array[..., [name.startswith(prefix) for name in features.NAMES]] *= factor
    return regression.to_fit(array)


def refit_by_self_play(rules, start):
    moments = regression.to_moments(self_play(rules, start, 1, range(100)))
    return regression.refit(start, moments, 100)


def test_expert_saves_no_smartie_for_a_turn_that_forbids_stacking():
    """A second seat that did would make the game look fair, at about 0.53."""
    played = play([built_in("expert")], 700, Rules(house_rules=["calm_finish"]))
    assert played.seats.result[::2].mean() < 0.42


def test_regression_adapts_the_weights_to_a_house_rule():
    rules = Rules(house_rules=["calm_finish:turns=16"])
    learnt = expert_with(refit_by_self_play(rules, SHIPPED))
    assert duel(learnt, built_in("expert"), 300, rules).result > 0.65


def test_regression_restores_weights_that_were_erased():
    start = spoilt("neutral_", 0)
    learnt = expert_with(refit_by_self_play(Rules(), start))
    assert duel(learnt, expert_with(start, "spoilt"), 300).result > 0.7


def test_regression_finds_planted_weights():
    rng, knot = np.random.default_rng(1), regression.KNOTS.index(3)
    truth = regression.to_array(SHIPPED)[knot, 1] + rng.normal(size=features.COUNT)
    moments = np.zeros((48, features.COUNT, features.COUNT + 1))
    rows = rng.normal(size=(2000, features.COUNT))
    moments[3] = rows.T @ np.column_stack([rows, rows @ truth])
    found = regression.to_array(regression.refit(SHIPPED, 1e4 * moments, 2e7))
    assert found[knot, 1] == pytest.approx(truth, abs=0.002)


def test_spsa_raises_weights_that_undervalue_the_tiles_kept():
    rules, fit = Rules(), spoilt("kept_", 0.5)
    by_match = [range(start, start + 6) for start in range(0, 480, 6)]
    all_signs = [spsa.random_signs(1, deals.start) for deals in by_match]
    matches = [
        spsa.play_match(rules, spsa.perturb(fit, signs), spsa.perturb(fit, -signs), 1, deals)
        for signs, deals in zip(all_signs, by_match, strict=True)
    ]
    better = spsa.step(fit, spsa.estimate_gradient(all_signs, matches, 2), 1)
    before, after = (regression.to_array(each)[-4, 0, features.KEPT + 2] for each in (fit, better))
    assert after / before > 1.1


def test_the_weights_follow_from_the_rules_and_the_seed(hasty):
    rules = Rules(turn_order="snake", deck="standard-36")
    first = learn(rules)
    assert first == learn(rules) and first.weights != learn(rules, seed=2).weights
    halves = sum(self_play(rules, first.weights, 1, range(n, n + 2)) for n in (0, 2))
    assert (halves == self_play(rules, first.weights, 1, range(4))).all()
    assert FIRST_DEAL > MAX_DEALS


def test_any_rules_can_be_learnt_and_then_played(hasty):
    rng = random.Random(4)
    for trial in range(12):
        rules = random_house(rng, probing=trial % 6 == 0)
        learnt = expert_with(learn(rules_for_fitting(rules)).weights)
        assert play([learnt], 4, rules).faults == []


def test_variants_that_share_a_fit_would_have_learnt_the_same():
    rng = random.Random(1)
    for rules in (random_rules(rng) for _ in range(25)):
        if rules.sides == 2:  # A handicap shifts every worth alike, but changes their rounding.
            rules = replace(rules, handicap=None)
        fit = weights.shipped_fit(rules_for_fitting(rules))
        # Passing on a trade draws no random number, so even trading changes nothing.
        both = (self_play(each, fit, 1, range(1)) for each in (rules, rules_for_fitting(rules)))
        assert np.array_equal(*both), rules
    assert rules_for_fitting(Rules(players=3, handicap=[1, 0, 0])) != Rules(players=3)
    assert has_shipped_weights(Rules(handicap=[7, 0])) and has_shipped_weights(
        Rules(neutral_scoring=False)
    )
    assert not has_shipped_weights(Rules(hand_size=2))


def test_the_shipped_weights_cover_every_profile():
    shipped = weights.shipped_fits()
    assert list(shipped) == ["2 players", "3 players", "4 players", "no neutral scoring"]
    for fit in shipped.values():
        assert list(fit) == ["knots", "quick", "full"]
        assert set(fit["quick"]) <= set(features.NAMES[: features.QUICK_COUNT])


def test_a_stored_fit_may_have_the_key_aware():
    with_key, without = (
        play([expert_with(fit)], 2) for fit in (SHIPPED | {"aware": True}, SHIPPED)
    )
    assert columns_of(with_key) == columns_of(without)
