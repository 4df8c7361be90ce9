"""The search, on made-up variants whose true figures are known."""

import numpy as np
import pytest

from simulator.analysis.metrics import METRICS
from simulator.analysis.targets import Target, evaluate_targets
from simulator.experiments.tuning.race import race
from tests.analysis.made_up import measured

FAIR = Target(METRICS["seat_gap"], 0, 0)
FEW_DRAWS = Target(METRICS["draw_rate"], 0, 0.05)


def search(chances, changes=None, *, draws=None, targets=(FAIR,), max_games=5000, seed=0):
    """`chances[variant][bot]` is seat 0's chance. Return the ranking, and each variant's games."""
    rng, chances = np.random.default_rng(seed), np.array(chances).reshape(len(chances), -1)
    dice, played = rng.random((2, max_games, 1)), [0] * len(chances)

    def lineup(variant, chance, games):
        drawn = dice[1, :games] < (draws[variant] if draws else 0)
        first = np.where(drawn, 0.5, dice[0, :games] < chance)
        return measured([t.metric for t in targets], np.stack([first, 1 - first], axis=2))

    def play_round(variants, games):
        for variant in variants:
            played[variant] = games
        return {
            v: evaluate_targets([lineup(v, c, games) for c in chances[v]], targets)
            for v in variants
        }

    budget = len(chances) * max_games // 4
    changes = changes or [1] * len(chances)
    ranking = race(play_round, changes, budget=budget, min_games=30, max_games=max_games)
    order = [candidate.variant for candidate in ranking]
    assert sum(played) <= budget
    assert sorted(order) == list(range(len(chances)))
    return order, played


@pytest.mark.parametrize("seed", range(10))
def test_the_fairest_is_found_and_the_hopeless_get_few_games(seed):
    order, played = search(0.5 + 0.03 * np.arange(-8, 9), seed=seed)
    assert order[0] == 8
    assert played[0] < played[8] / 8


def test_a_variant_is_as_good_as_its_worst_bot():
    assert search([(0.3, 0.3), (0.5, 0.65), (0.45, 0.55), (0.4, 0.6)] * 2)[0][0] in (2, 6)


def test_a_tie_goes_to_the_fewest_changes_but_never_to_a_worse_variant():
    chances = [0.4] + [0.5, 0.501, 0.499] * 6 + [0.502]
    assert search(chances, [0] + [2] * 18 + [1])[0][0] == 19


def test_a_range_comes_before_a_value():
    settings = {"draws": [0.07, 0.02, 0.02], "targets": (FAIR, FEW_DRAWS), "max_games": 40_000}
    assert search([0.5, 0.45, 0.3], **settings)[0][0] == 1


def test_the_target_may_be_a_gap_above_zero():
    wide = Target(METRICS["seat_gap"], 0.2, 0.2)
    assert search([0.5, 0.45, 0.4, 0.35, 0.3], targets=(wide,), max_games=20_000)[0][0] == 2


@pytest.mark.parametrize("seed", range(5))
def test_the_variant_furthest_inside_a_range_wins(seed):
    middling = Target(METRICS["first_seat_result"], 0.4, 0.6)
    chances, changes = [0.405, 0.595, 0.5, 0.42, 0.3], [0, 1, 1, 1, 1]
    assert search(chances, changes, targets=(middling,), seed=seed)[0][0] == 2


def test_well_inside_a_range_the_fewest_changes_win():
    middling = Target(METRICS["first_seat_result"], 0.2, 0.8)
    assert search([0.4, 0.5, 0.55], [0, 1, 1], targets=(middling,))[0][0] == 0


@pytest.mark.parametrize(
    ("metric", "end", "key", "winner"),
    [
        ("seat_result", np.inf, "0", 3),
        ("seat_result", np.inf, "1", 1),
        ("seat_result", -np.inf, "0", 1),
        ("seat_result", np.inf, None, 0),  # the worst seat's
        ("seat_gap", np.inf, None, 1),
        ("seat_gap", -np.inf, None, 0),
    ],
)
def test_max_and_min_of_a_metric_or_of_one_key(metric, end, key, winner):
    target = Target(METRICS[metric], end, end, key)
    assert search([0.5, 0.2, 0.4, 0.7, 0.6], targets=(target,))[0][0] == winner


def judged(target, chance, games, rng):
    first = (rng.random((games, 1)) < chance).astype(float)
    return evaluate_targets(
        [measured([target.metric], np.stack([first, 1 - first], axis=2))], [target]
    )


@pytest.mark.parametrize(
    ("chance", "games", "usual", "wrong"),
    [
        (0.54, 100, "undecided", "meets"),
        (0.54, 50_000, "misses", "meets"),
        (0.5, 100, "undecided", "misses"),
        (0.5, 20_000, "meets", "misses"),
    ],
)
def test_a_verdict_waits_for_enough_games(chance, games, usual, wrong):
    rng = np.random.default_rng(1)
    verdicts = [judged(FAIR, chance, games, rng).judgement for _ in range(20)]
    assert verdicts.count(usual) >= 17 and verdicts.count(wrong) <= 1


def test_a_reading_within_a_range_is_of_the_bot_that_leaves_it_undecided():
    def lineup(wins):
        first = np.random.default_rng(0).permutation(np.arange(10_000) < wins)[:, None]
        return measured([FAIR.metric], np.stack([first, ~first], axis=2).astype(float))

    standing = evaluate_targets([lineup(5010), lineup(5250)], [Target(FAIR.metric, 0, 0.06)])
    assert standing.judgement == "undecided"
    assert standing.readings[0].value == pytest.approx(0.05)


def test_the_estimate_of_games_to_decide_is_enough():
    def standing(hundreds):
        first = np.random.default_rng(0).permutation(np.arange(100 * hundreds) % 100 < 54)
        results = np.stack([first[:, None], ~first[:, None]], axis=2).astype(float)
        return evaluate_targets([measured([FAIR.metric], results)], [FAIR])

    few = standing(5)
    hundreds = few.games_to_decide(few.readings[0]) // 100
    assert few.judgement == standing(hundreds * 3 // 8).judgement == "undecided"
    assert standing(hundreds * 5 // 8).judgement == "misses"
