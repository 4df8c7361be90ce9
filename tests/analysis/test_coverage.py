"""The balance intervals, by seeded simulation from known chances."""

import numpy as np
import pytest

from simulator.analysis.intervals import GROUPS, holm
from simulator.analysis.metrics import METRICS
from tests.analysis.made_up import GROUP, luce_results, measured

TRIALS = 1000


def figures(name, results, repeats=1):
    return measured([METRICS[name]], results, repeats).figures()[name]


def coverage(interval, truth):
    ends = np.array([interval()[1:3] for _ in range(TRIALS)])
    return np.mean((ends[:, 0] <= np.add(truth, 1e-12)) & (truth <= ends[:, 1]))


@pytest.mark.parametrize(("chance", "deals"), [(0.38, 200), (0.02, 400), (0.5, 1500)])
def test_a_result_with_repeated_deals(chance, deals):
    rng, strengths = np.random.default_rng(deals), np.log([[chance, 1 - chance]] * 3)

    def interval():
        return figures("first_seat_result", luce_results(rng, strengths, deals, 0.7)).interval()

    assert 0.93 <= coverage(interval, chance) <= 0.97


@pytest.mark.parametrize(
    "chances",
    [
        (0.5, 0.5),
        (0.51, 0.49),
        (0.4, 0.6),
        (1 / 3, 1 / 3, 1 / 3),
        (0.34, 0.335, 0.325),
        (0.4, 0.3, 0.3),
        (0.2, 0.33, 0.47),
    ],
)
def test_seat_gap_at_zero_near_it_and_far_from_it(chances):
    """Between these the interval errs on the safe side: there, one of its ends cannot miss."""
    rng, strengths = np.random.default_rng(0), np.log([chances] * 2)

    def interval():
        return figures("seat_gap", luce_results(rng, strengths, 300, 0.5)).interval()

    assert 0.93 <= coverage(interval, max(chances) - min(chances)) <= 0.985


@pytest.mark.parametrize(
    ("name", "base", "other", "truth", "most"),
    [
        ("first_seat_result", (0.4, 0.6), (0.45, 0.55), 0.05, 0.97),
        ("seat_gap", (0.35, 0.65), (0.4, 0.6), -0.1, 0.97),
        ("seat_gap", (0.4, 0.6), (0.5, 0.5), -0.2, 0.97),
        ("seat_gap", (0.2, 0.3, 0.5), (1 / 3,) * 3, -0.3, 0.99),
    ],
)
def test_paired_differences(name, base, other, truth, most):
    rng = np.random.default_rng(0)

    def interval():
        results = luce_results(rng, np.log([base, other]), 400, luck=0.7)
        return figures(name, results[:, 1:]).less(figures(name, results[:, :1]))

    assert 0.93 <= coverage(interval, truth) <= most


def test_luck_shares():
    rng, deals = np.random.default_rng(0), 300

    def interval():
        # The deal moves seat 0's chance by 0.2 either way, and the seating by 0.1.
        chance = 0.5 + rng.choice([-0.2, 0.2], (deals, 1)) + [0.1, -0.1] * 3
        won = rng.random(chance.shape) < chance
        return figures("luck", np.stack([won, ~won], axis=2) * 1.0, repeats=3).interval()

    assert 0.93 <= coverage(interval, np.array([0.04, 0.01, 0.2]) / 0.25) <= 0.97


def test_holm_by_hand():
    p_values = np.array([0.04, 0.012, np.nan, 0.016, 0.03])
    assert holm(p_values, 0.05).tolist() == [False, True, False, True, False]


def test_each_lap_of_deals_fills_every_group():
    assert all(len(set(GROUP[lap * GROUPS :][:GROUPS])) == GROUPS for lap in range(4))
