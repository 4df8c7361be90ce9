import numpy as np
import pytest
from scipy.stats import binom

from simulator import BadInputError
from simulator.analysis.sequential import SequentialTest, elo_interval, expected_share
from tests.analysis.made_up import ELO, luce_results, round_robin


def test_fastchess_ratios():
    assert SequentialTest().bounds == pytest.approx((-2.94, 2.94), abs=0.005)
    first = SequentialTest(0.5, 2.5).llr([223, 9863, 21279, 10037, 246])
    second = SequentialTest(0, 2).llr([871, 26175, 55983, 26678, 821])
    assert [first[0], second[0]] == pytest.approx([-3.07, -4.98], abs=0.005)


@pytest.mark.parametrize(
    ("counts", "elo", "half_width"),
    [
        ([96, 111, 136], 40.70, 30.43),
        ([34, 54, 63, 64, 75], 55.58, 27.65),
        ([332, 433, 498, 333, 334], -8.64, 10.33),
    ],
)
def test_fastchess_elo(counts, elo, half_width):
    value, low, high = elo_interval(counts)
    assert (value, (high - low) / 2) == pytest.approx((elo, half_width), abs=0.005)


def test_deals_that_all_go_one_way_decide_and_stay_finite():
    test = SequentialTest()
    won, split, lost = test.llr(200 * np.eye(5)[[4, 2, 0]])
    assert list(map(test.verdict, (won, split, lost))) == ["stronger", *["not stronger"] * 2]
    for counts in np.eye(5):
        value, low, high = elo_interval(200 * counts)
        assert -2000 <= low < value < high <= 2000


def test_three_sides_have_the_leaderboards_scale():
    seatings = np.array(round_robin([1, 0], 3))
    strengths = np.exp(seatings * 100 / ELO)
    share = ((strengths * seatings).sum(axis=1) / strengths.sum(axis=1)).mean()
    assert expected_share(100, 3) == pytest.approx(share)


@pytest.mark.parametrize("sides", [2, 3])
@pytest.mark.parametrize(
    ("elo", "wrong", "rate"), [(0, "stronger", 0.05), (40, "not stronger", 0.1)]
)
@pytest.mark.slow
def test_error_rates(sides, elo, wrong, rate):
    """Each rate is kept, and not by a test that wastes games: it errs at least half as often."""
    rng = np.random.default_rng(elo + sides)
    test, trials = SequentialTest(0, 40, alpha=0.05, beta=0.1), 2000
    new = np.array(round_robin([1, 0], sides))
    counts, verdicts = np.zeros((trials, len(new) + 1)), []
    while len(counts):
        results = luce_results(rng, new * elo / ELO, len(counts), luck=0.5)
        counts[np.arange(len(counts)), (results * new).sum(axis=(1, 2)).astype(int)] += 1
        found = np.array(list(map(test.verdict, test.llr(counts, sides))))
        verdicts += list(found[found != "undecided"])
        counts = counts[found == "undecided"]
    noise = 2 * (rate * (1 - rate) / trials) ** 0.5
    assert rate / 2 < verdicts.count(wrong) / trials < rate + noise


@pytest.mark.parametrize(
    ("elo", "elo1", "max_deals"), [(0, 50, 5000), (25, 50, 150), (50, 50, 5000), (500, 10, 5000)]
)
@pytest.mark.slow
def test_the_lead_is_covered_and_not_flattered_after_stopping(elo, elo1, max_deals):
    """An interval that ignores the stopping rule covers about 91% of the time here."""
    rng, test, trials = np.random.default_rng(elo), SequentialTest(0, elo1), 600
    counts, llr, (lower, upper) = np.zeros((trials, 3)), np.zeros(trials), test.bounds
    chances = binom.pmf(range(3), 2, expected_share(elo))
    while (live := (lower < llr) & (llr < upper) & (counts.sum(axis=1) < max_deals)).any():
        counts[live] += rng.multinomial(3, chances, live.sum())
        llr[live] = test.llr(counts[live])
    ends, first, which = np.unique(counts, axis=0, return_index=True, return_inverse=True)
    found = [elo_interval(c, stopped=(test, r)) for c, r in zip(ends, llr[first], strict=True)]
    value, low, high = np.array(found)[which].T
    assert np.mean((low <= elo) & (elo <= high)) == pytest.approx(0.955, abs=0.022)
    assert np.mean(value > elo) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    "settings", [{"elo0": 10}, {"elo1": float("nan")}, {"alpha": 0}, {"beta": 0.5}, {"elo1": 1e9}]
)
def test_impossible_tests_are_refused(settings):
    with pytest.raises(BadInputError, match=next(iter(settings))):
        SequentialTest(**settings)
