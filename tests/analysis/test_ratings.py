import itertools

import numpy as np
import pytest

from simulator.analysis.ratings import fit_ratings
from tests.analysis.made_up import ELO, luce_results, round_robin

# The 1987 American League East, as in the R package BradleyTerry2: home wins and away wins.
SEASON = """
    -   4-3 4-2 4-3 6-1 4-2 6-0
    3-3 -   4-2 4-3 6-0 6-1 4-3
    2-5 4-3 -   2-4 4-3 4-2 6-0
    3-3 5-1 2-5 -   4-3 4-2 6-1
    5-1 2-5 3-3 4-2 -   5-2 6-0
    2-5 3-3 3-4 4-3 4-2 -   2-4
    2-5 1-5 1-6 2-4 1-6 3-4 -
"""
FIXTURES = np.array(list(itertools.permutations(range(7), 2)))
WINS = np.array([cell.split("-") for cell in SEASON.split() if cell != "-"], float)


def test_the_baseball_season_with_a_home_term():
    fit = fit_ratings(7, FIXTURES, WINS, np.arange(42))
    strengths = np.exp(fit.elo / ELO)
    assert fit.seat_elo[0] / ELO == pytest.approx(0.302, abs=5e-4)
    published = [0.220, 0.190, 0.164, 0.157, 0.137, 0.088, 0.044]
    assert strengths / strengths.sum() == pytest.approx(published, abs=5e-4)


def test_the_baseball_season_without_one():
    """Given each game at both grounds, the home term is 0."""
    fit = fit_ratings(
        7, np.r_[FIXTURES, FIXTURES[:, ::-1]], np.r_[WINS, WINS[:, ::-1]], np.arange(84)
    )
    published = [1.58, 1.44, 1.29, 1.25, 1.11, 0.68, 0]
    assert fit.interval(anchor=6).value / ELO == pytest.approx(published, abs=5e-3)


@pytest.mark.parametrize(
    ("counts", "elo", "half_width", "superiority"),
    [
        ([96, 111, 136], 40.70, 30.43, 0.9960),
        ([34, 54, 63, 64, 75], 55.58, 27.65, None),
        ([332, 433, 498, 333, 334], -8.64, 10.33, 0.0505),
    ],
)
def test_fastchess_figures(counts, elo, half_width, superiority):
    share = np.repeat(np.linspace(0, 1, len(counts)), counts)
    results = np.r_[np.c_[share, 1 - share], np.c_[1 - share, share]]
    seatings = np.repeat([[0, 1], [1, 0]], len(share), axis=0)
    fit = fit_ratings(2, seatings, results, np.tile(np.arange(len(share)), 2))
    value, _, high = fit.interval(anchor=1)
    assert value[0] == pytest.approx(elo, abs=0.005)
    # Student's t and the one imagined game widen it a little.
    assert half_width <= high[0] - value[0] <= half_width * 1.015
    if superiority:
        assert fit.superiority(0, 1) == pytest.approx(superiority, abs=0.001)


@pytest.mark.parametrize("luck", [0, 0.8])
@pytest.mark.parametrize("sides", [2, 3])
def test_intervals_cover_the_truth(sides, luck):
    rng = np.random.default_rng(sides)
    truth, deals = np.array([0.6, 0.1, -0.7]), 120
    seatings = np.array(round_robin(range(3), sides))
    strengths = truth[seatings] + [-0.4, 0, 0.1][:sides]
    rows, group = np.tile(seatings, (deals, 1)), np.repeat(np.arange(deals), len(seatings))
    covered = []
    for _ in range(600):
        results = luce_results(rng, strengths, deals, luck).reshape(-1, sides)
        _, low, high = fit_ratings(3, rows, results, group).interval()
        covered.append((low <= truth * ELO) & (truth * ELO <= high))
    assert 0.93 <= np.mean(covered) <= 0.97


def test_any_small_set_of_games_gives_finite_ratings():
    rng = np.random.default_rng(0)
    for sides in [2, 3] * 100:
        lineups = rng.integers(0, 4, (rng.integers(1, 4), sides))
        seatings = np.array([s for lineup in lineups for s in itertools.permutations(lineup)])
        results = luce_results(rng, np.zeros(seatings.shape), 1)[0] * 10.0 ** rng.integers(0, 9)
        fit = fit_ratings(4, seatings, results, np.zeros(len(seatings), int))
        assert np.isfinite(fit.interval().value).all()
        assert np.abs(fit.elo).max() < 15_000
