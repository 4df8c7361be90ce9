"""What learning finds. benchmarks/learning.py measures it at its whole budget."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from simulator.api import Rules
from simulator.game.fitting import rules_for_fitting
from simulator.learning import fitting, regression, spsa
from simulator.learning.challengers import challengers_of
from simulator.learning.evaluation import features, weights
from simulator.learning.fitting import FIRST_DEAL, fit_weights
from simulator.learning.known_fits import known_fit
from simulator.learning.matches import play_match
from simulator.learning.self_play import self_play
from simulator.shipped_files import STRATEGIES
from simulator.tournament.plan import MAX_DEALS
from tests.engine.helpers import built_in, columns_of, play, random_rules
from tests.house_rules.helpers import random_house, rule_in
from tests.learning.payoffs import PAYOFFS, wordings
from tests.strategies.duels import duel
from training import fit_weights as shipping

SHIPPED = regression.to_fit(regression.to_array(weights.starting_fit(Rules())))
SHORT = {"unplayed_tiles": 32}
HASTY = 0.01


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
    matches = [
        play_match(
            rules,
            spsa.perturb(fit, signs),
            spsa.perturb(fit, -signs),
            1,
            range(20 * row, 20 * row + 20),
        )
        for row, signs in enumerate(spsa.GROUP_SIGNS)
    ]
    better = spsa.step(fit, spsa.estimate_gains(spsa.GROUP_SIGNS, matches))
    before, after = (regression.to_array(each)[-4, 0, features.KEPT + 2] for each in (fit, better))
    assert after / before > 1.1


def test_spsa_can_move_a_weight_of_zero_and_leaves_alone_what_may_be_noise():
    gains = np.full(spsa.GROUP_SIGNS.shape[1], -1.3)
    assert spsa.step(SHIPPED, gains) == SHIPPED
    gains[-1] = -5
    assert "own_hoard" not in SHIPPED["quick"]
    assert spsa.step(SHIPPED, gains)["quick"]["own_hoard"][-1] < 0


def test_a_fit_follows_from_the_rules_and_its_number():
    rules = Rules(turn_order="snake", **SHORT)
    first = fit_weights(rules, 1, HASTY)
    assert first == fit_weights(rules, 1, HASTY) != fit_weights(rules, 2, HASTY)
    assert FIRST_DEAL > MAX_DEALS


@pytest.mark.parametrize(
    "text", ["def allowed(table, move): return True", "def points(table, side): return 0"]
)
def test_a_rule_that_changes_nothing_is_learnt_as_the_rules_without_it(tmp_path, text):
    plain, placebo = Rules(**SHORT), Rules(house_rules=[rule_in(tmp_path, text)], **SHORT)
    learnt = [fitting._Fitting(rules, 0, HASTY)._learn(SHIPPED) for rules in (plain, placebo)]
    games = [play([expert_with(fit)], 10, plain) for fit in (*learnt, SHIPPED)]
    assert columns_of(games[0]) == columns_of(games[1]) != columns_of(games[2])


@pytest.mark.parametrize("name", PAYOFFS)
def test_two_wordings_of_a_delayed_payoff_get_the_same_play(tmp_path, name):
    both = wordings(tmp_path, name, **SHORT)
    assert np.array_equal(*(self_play(rules, SHIPPED, 1, range(2)) for rules in both))
    for bot in (built_in("casual"), built_in("expert"), built_in("master", effort=5)):
        at_end, running = (columns_of(play([bot], 4, rules)) for rules in both)
        assert at_end["score_0"] != running["score_0"]
        for column in ("face", "x", "y", "secured", "score"):
            assert at_end[column] == running[column]


def test_smarties_that_pay_only_at_the_end_are_kept(tmp_path):
    rules, _ = wordings(tmp_path, "kept_smarties")
    learnt = expert_with(fit_weights(rules, 0, 0.08).weights)
    miser = built_in("expert", stack=False, secure=False)
    assert duel(miser, learnt, 200, rules).result < 0.55


@pytest.mark.parametrize("uncompiled", ["", "1"])
def test_a_rule_may_fail_on_a_table_that_cannot_be_the_last(tmp_path, monkeypatch, uncompiled):
    monkeypatch.setenv("SCHOKOLY_UNCOMPILED_RULES", uncompiled)
    text = (
        "def points(table, side):\n"
        "    if table.turn < table.turns - 1:\n"
        "        return 0\n"
        "    return 60 // max(table.right + table.bottom - table.left - table.top - 5, 0)\n"
    )
    rules = Rules(house_rules=[rule_in(tmp_path, text)], unplayed_tiles=36, stacking=False)
    played = play([built_in("expert")], 1, rules)
    assert played.faults == [] and played.seats.house_points.min() > 0


def test_the_challengers_spend_as_their_names_say():
    def median_turn_of_spending(name):
        moves = play([expert_with(challengers_of(SHIPPED, Rules())[name])], 10).moves
        spent = moves.turn[(moves.stacked > 0) | (moves.secured >= 0)]
        return np.median(spent)

    assert median_turn_of_spending("spends its smarties at once") < 10
    assert median_turn_of_spending("never spends a smartie") == 47  # where nothing is left to plan


def test_where_a_rule_ends_the_game_a_challenger_stacks_but_never_secures():
    rules = Rules(players=3, house_rules=["target_score"])
    challenger = challengers_of(weights.starting_fit(rules), rules)["never secures"]
    usual, moves = (play([expert_with(fit)], 10, rules).moves for fit in (None, challenger))
    assert (usual.secured >= 0).any() and moves.stacked.any() and (moves.secured < 0).all()


def test_learning_goes_on_from_a_challenger_that_wins(monkeypatch):
    rules = Rules(**SHORT)
    miser = challengers_of(SHIPPED, rules)["never spends a smartie"]
    monkeypatch.setattr(weights, "starting_fit", lambda rules: miser)
    monkeypatch.setattr(fitting._Fitting, "_learn", lambda self, fit: fit)
    fit = fit_weights(rules, 0, 0.3)
    assert fit.beaten_by is None
    assert duel(expert_with(fit.weights), expert_with(miser, "miser"), 200, rules).result > 0.6


def test_weights_that_are_worse_than_those_they_began_with_are_not_used(monkeypatch):
    monkeypatch.setattr(fitting._Fitting, "_learn", lambda self, fit: spoilt("neutral_", 0))
    assert fit_weights(Rules(), 0, 0.1).weights == SHIPPED


def test_a_fit_names_the_challenger_that_it_could_not_catch_up_with(monkeypatch):
    offers = iter([{}, {"knows better": SHIPPED}])
    monkeypatch.setattr(weights, "starting_fit", lambda rules: spoilt("neutral_", 0))
    monkeypatch.setattr(fitting, "challengers_of", lambda fit, rules: next(offers))
    monkeypatch.setattr(fitting, "_MAX_ATTEMPTS", 1)
    monkeypatch.setattr(fitting._Fitting, "_learn", lambda self, fit: fit)
    fit = fit_weights(Rules(), 0, 0.1)
    assert fit.beaten_by == "knows better" and fit.challengers["knows better"] > 0.7


def test_any_rules_can_be_learnt_and_then_played():
    rng = random.Random(4)
    for trial in range(8):
        rules = random_house(rng, probing=trial % 6 == 0)
        learnt = expert_with(fit_weights(rules_for_fitting(rules), 0, HASTY).weights)
        assert play([learnt], 4, rules).faults == []


def test_variants_that_share_a_fit_would_have_learnt_the_same():
    rng = random.Random(1)
    for rules in (random_rules(rng) for _ in range(25)):
        if rules.sides == 2:  # A handicap shifts every worth alike, but changes their rounding.
            rules = replace(rules, handicap=None)
        fit = weights.starting_fit(rules_for_fitting(rules))
        both = (self_play(each, fit, 1, range(1)) for each in (rules, rules_for_fitting(rules)))
        assert np.array_equal(*both), rules
    assert rules_for_fitting(Rules(players=3, handicap=[1, 0, 0])) != Rules(players=3)
    assert rules_for_fitting(Rules(players=3, trading=False)) != rules_for_fitting(Rules(players=3))


def test_the_starting_weights_cover_every_profile_and_name_the_shipped_fits():
    stored = json.loads((STRATEGIES / "weights.json").read_bytes())
    assert stored.pop("shipped fits") == shipping.checksum()
    assert list(stored) == ["2 players", "3 players", "4 players", "no neutral scoring"]
    for fit in stored.values():
        assert list(fit) == ["knots", "quick", "full"]
        assert set(fit["quick"]) <= set(features.NAMES[: features.QUICK_COUNT])


@pytest.mark.slow
@pytest.mark.parametrize("players", shipping.PLAYERS)
def test_a_shipped_fit_is_what_a_run_would_learn(thorough, players):
    """If this fails after a change to the bots, run `python -m training.fit_weights`."""
    rules = Rules(players=players)
    assert known_fit(rules, 1) == fit_weights(rules, 1)
    assert known_fit(rules, 1).weights != known_fit(rules, 0).weights
