"""The balance intervals, by seeded simulation from known chances."""

from collections import defaultdict

import numpy as np
import pytest
from polars.testing import assert_frame_equal
from scipy.special import stdtrit

from simulator.analysis.balance import Balance
from simulator.analysis.intervals import GROUPS, holm
from simulator.analysis.measures import Measure, Metric
from simulator.analysis.metrics import METRICS
from simulator.analysis.ratings import fit_ratings
from simulator.analysis.runs import Runs
from simulator.analysis.sequential import elo_interval
from tests.analysis.made_up import GROUP, luce_results, measured, write_run
from tests.analysis.test_balance import variant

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
    ("name", "base", "other", "truth", "max_coverage"),
    [
        ("first_seat_result", (0.4, 0.6), (0.45, 0.55), 0.05, 0.97),
        ("seat_gap", (0.35, 0.65), (0.4, 0.6), -0.1, 0.97),
        ("seat_gap", (0.4, 0.6), (0.5, 0.5), -0.2, 0.97),
        ("seat_gap", (0.2, 0.3, 0.5), (1 / 3,) * 3, -0.3, 0.99),
    ],
)
def test_paired_differences(name, base, other, truth, max_coverage):
    rng = np.random.default_rng(0)

    def interval():
        results = luce_results(rng, np.log([base, other]), 400, luck=0.7)
        return figures(name, results[:, 1:]).minus(figures(name, results[:, :1]))

    assert 0.93 <= coverage(interval, truth) <= max_coverage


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


def few_deals(rng, deals, repeats=30):
    """Each kind of interval, with its truth, on deals that suit one of two equal bots or seats."""
    chance = rng.beta(2, 2, (deals, 1))
    won = rng.random((2, deals, 2 * repeats)) < [chance, 0.8 * chance]
    base, other = (np.stack([own, ~own], axis=2) * 1.0 for own in won)
    for name, truth, change in (("first_seat_result", 0.5, -0.1), ("seat_gap", 0, 0.2)):
        yield name, truth, figures(name, base).interval()
        yield f"{name} difference", change, figures(name, other).minus(figures(name, base))[:3]
    luck = np.array(figures("luck", base, 2 * repeats).interval())
    yield "portion", 0.05 / 0.25, luck[:, 0]
    for kind in ("amount", "signed"):
        often = Metric(kind, "", kind, "", (), lambda games: Measure(5 * games.result[:, 0]))
        yield kind, 2.5, measured([often], base).figures()[kind].interval()
    rare = np.repeat(rng.random(deals) < 0.05, 2 * repeats)
    seldom = Metric("rare", "", "amount", "", (), lambda _: Measure(rare))
    yield "rare", 0.05, measured([seldom], base).figures()["rare"].interval()

    seatings = np.tile([[0, 1], [1, 0]], (deals * repeats, 1))
    results = np.where(seatings == 0, base.reshape(-1, 2)[:, :1], base.reshape(-1, 2)[:, 1:])
    fit = fit_ratings(2, seatings, results, np.arange(deals).repeat(2 * repeats))
    yield "elo", 0, np.array(fit.interval())[:, 0]
    chance = fit.superiority(0, 1) or np.nan
    yield "superiority", 0, (0, chance - 0.975, chance - 0.025)
    yield "compare", 0, elo_interval(np.bincount(won[0].sum(axis=1), minlength=2 * repeats + 1))


@pytest.mark.parametrize("deals", [1, 2, 5])
def test_a_handful_of_deals_gives_no_interval_however_many_repeats(deals):
    rng = np.random.default_rng(deals)
    for name, _, (_, low, high) in few_deals(rng, deals, 500):
        assert np.isnan([low, high]).all(), name
    won, lost = (figures("first_seat_result", np.full((deals, 500, 2), r)) for r in (1.0, 0.0))
    assert np.isnan(won.minus(lost).p_value).all()


def test_twenty_deals_with_many_repeats_keep_their_coverage():
    rng, held = np.random.default_rng(0), defaultdict(list)
    for _ in range(400):
        for name, truth, (_, low, high) in few_deals(rng, 20):
            held[name].append(low <= truth <= high)
    assert {name: np.mean(own) for name, own in held.items() if np.mean(own) < 0.91} == {}


def test_the_detailed_table_has_the_errors_behind_the_intervals(tmp_path):
    variants = variant({"a": 0.5}), variant({"a": 0.4}, seed=1, handicap=[1, 0])
    runs = Runs.open(write_run(tmp_path, *variants))
    found = Balance(runs, ["first_seat_result", {"mean": "score_0"}, "seat_gap,mean_margin"])
    assert_frame_equal(found.detailed.select(found.table.columns), found.table)
    share, mean, gap, constant = found.detailed.filter(variant=1).rows(named=True)
    t = stdtrit(399, 0.975)
    assert share["degrees_of_freedom"] == 399
    for end in (share["low"], share["high"]):
        error = np.sqrt(end * (1 - end) / share["sample_size"])
        assert abs(share["value"] - end) == pytest.approx(t * error)
    assert share["difference_high"] - share["difference"] == pytest.approx(
        t * share["difference_error"]
    )
    assert mean["high"] - mean["value"] == pytest.approx(t * mean["standard_error"])
    assert mean["sample_size"] is None
    # What 400 deals never showed may yet happen in about one of a hundred.
    for end in (constant["high"] - constant["value"], constant["difference_high"]):
        assert end == pytest.approx(1 - 0.025 ** (1 / 400))
    for name in ("standard_error", "difference_error"):
        assert gap[name] == pytest.approx(2 * share[name])
