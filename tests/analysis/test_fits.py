"""Intervals, stars and verdicts where fits differ by chance, on games with a known truth."""

import numpy as np
import polars as pl
import pytest
from scipy.special import logit

import simulator
from simulator.analysis.intervals import growth_needed
from simulator.analysis.metrics import METRICS
from simulator.analysis.ratings import fit_ratings
from simulator.analysis.sequential import SequentialTest, design_effect
from simulator.api import Rules
from simulator.records.fits import fits_among, fits_of
from tests.analysis.made_up import ELO, MadeUp, measured, round_robin, self_play, write_run
from tests.analysis.printed import printed
from tests.commands import schokoly
from tests.report.undrawn import report_on
from tests.stored.test_stored import STORED

FIRST_SEAT = [METRICS["first_seat_result"]]


def wins(rng, chances):
    """Results `[..., side]` in which side 0 wins with these chances."""
    first = rng.random(np.shape(chances)) < chances
    return np.stack([first, ~first], axis=-1).astype(float)


def lucky_fits(rng, deals, mean, spread, count=None):
    """Each deal's fit, and its chance, which differs from fit to fit."""
    fits = fits_of(np.arange(deals), count)
    return fits, rng.normal(mean, spread, fits.max() + 1)[fits]


def first_seat(rng, deals, spread):
    fits, chances = lucky_fits(rng, deals, 0.3, spread)
    return measured(FIRST_SEAT, wins(rng, chances[:, None]), fits=fits).figures()[
        "first_seat_result"
    ]


def variant(seed, mean, deals=4000, spread=0.04, learning=None, **rules):
    rng, learning = np.random.default_rng(seed), learning or {}
    _, chances = lucky_fits(rng, deals, mean, spread, learning.get("fit_count"))
    results = np.concatenate([wins(rng, chances[:, None]), wins(rng, np.full((deals, 1), mean))], 1)
    swept = {f"rules.{key}": value for key, value in ({"hand_size": 4} | rules).items()}
    return MadeUp(
        self_play(["learner", "plain"]),
        results,
        rules=Rules(**rules),
        name=f"hand_size={rules['hand_size']}" if rules else "base",
        swept=swept,
        learners=("learner",),
        learning=learning,
    )


def test_more_deals_bring_more_fits_and_no_deal_changes_its_own():
    counts = [
        len(fits_among(range(deals), None)) for deals in (3, 8, 20_000, 100_000, 10**6, 10**9)
    ]
    assert counts == [3, 8, 8, 17, 56, 256]
    assert fits_among(range(10**6), 3) == [0, 1, 2]
    for deals in (range(5, 7), range(25_000, 25_400), range(90_000)):
        assert fits_among(deals, None) == sorted(set(fits_of(np.array(deals), None)))


@pytest.mark.parametrize(
    ("deals", "spread"), [(200, 0.012), (6000, 0.012), (6000, 0.05), (100_000, 0.012)]
)
def test_intervals_cover_the_mean_over_all_fits(deals, spread):
    rng, trials = np.random.default_rng(deals), 200 if deals > 10_000 else 400
    _, low, high = np.hstack([first_seat(rng, deals, spread).interval() for _ in range(trials)])
    assert 0.925 <= np.mean((low <= 0.3) & (high >= 0.3)) <= 0.995
    assert deals < 100_000 or np.mean(high - low) / 2 < 0.009  # more games still buy precision


def test_a_difference_between_independent_fits_is_significant_one_time_in_twenty():
    rng = np.random.default_rng(1)
    pairs = ([first_seat(rng, 3000, 0.04) for _ in range(2)] for _ in range(400))
    assert 0.02 <= np.mean([one.minus(other).p_value < 0.05 for one, other in pairs]) <= 0.075


def test_only_a_lineup_that_learns_pays_for_its_fits(tmp_path):
    placebos = [variant(size, 0.3, hand_size=size) for size in (1, 2, 3, 5, 6, 7)]
    path = write_run(tmp_path, variant(0, 0.3), *placebos, variant(8, 0.6, hand_size=8))
    table, remarks = printed("balance", path, "--metric", "first_seat_result")
    assert table.filter("significant")["variant"].to_list() == [7, 7]
    widths = {
        lineup: np.mean((rows["high"] - rows["low"]).to_numpy()) / 2
        for (lineup,), rows in table.group_by("lineup")
    }
    assert widths["plain"] == pytest.approx(0.0143, rel=0.1)
    assert widths["learner"] == pytest.approx(0.037, rel=0.25)
    assert "The intervals allow for the spread between 8 independent fits of the bots." in remarks


def test_ratings_cover_the_strength_over_all_fits_and_others_keep_their_precision():
    rng, deals, covered, plain_widths = np.random.default_rng(1), 3000, [], []
    seatings = np.tile([[0, 1], [1, 0], [1, 2], [2, 1]], (deals, 1))
    for _ in range(200):
        fits, chances = lucky_fits(rng, deals, 0.6, 0.03)
        even = np.full(deals, 0.5)
        results = wins(rng, np.column_stack([chances, 1 - chances, even, even]).ravel())
        fit = np.where(seatings == 0, fits.repeat(4)[:, None], -1)
        ratings = fit_ratings(3, seatings, results, np.arange(deals).repeat(4) % 1024, fit)
        _, low, high = ratings.interval(anchor=1)
        covered.append(low[0] <= logit(0.6) * ELO <= high[0])
        plain_widths.append(high[2] - low[2])
    assert 0.92 <= np.mean(covered) <= 0.99
    assert np.mean(plain_widths) / 2 == pytest.approx(1.96 * 2 * ELO / 6000**0.5, rel=0.05)


def test_a_leaderboards_results_allow_for_the_fits_of_those_who_have_any(tmp_path):
    rng, deals = np.random.default_rng(2), 4000
    _, chances = lucky_fits(rng, deals, 0.6, 0.06)
    seatings = round_robin("abc")
    by_seating = [
        chances if a == "a" else 1 - chances if b == "a" else 0 * chances + 0.5 for a, b in seatings
    ]
    write_run(tmp_path, MadeUp(seatings, wins(rng, np.column_stack(by_seating)), learners=("a",)))
    pairs = printed("leaderboard", tmp_path, "--head-to-head").table
    arms = {
        (r["bot"], r["opponent"]): (r["result_high"] - r["result_low"]) / 2
        for r in pairs.to_dicts()
    }
    assert arms["b", "c"] == pytest.approx(0.011, rel=0.1)
    assert arms["a", "b"] == pytest.approx(2.365 * chances[:8].std(ddof=1) / 8**0.5, rel=0.2)


def test_the_sequential_test_keeps_its_error_rate_when_fits_differ():
    def is_wrongly_stronger(allow):
        rng, test, found = np.random.default_rng(3), SequentialTest(elo1=20), []
        for _ in range(200):
            fits, chances = lucky_fits(rng, 3000, 0.5, 0.04)
            points = 2 * rng.binomial(2, chances)
            counts = (points[:, None] == np.arange(5)).cumsum(axis=0)[49::50]
            played = fits[:, None] == np.arange(8)
            by_fit = [each.cumsum(axis=0)[49::50] for each in (played, played * points[:, None])]
            ratios = test.llr(counts) / (design_effect(counts, *by_fit) if allow else 1)
            found.append(next((r > 0 for r in ratios if abs(r) >= test.bounds[1]), False))
        return np.mean(found)

    assert is_wrongly_stronger(allow=True) <= 0.08 < is_wrongly_stronger(allow=False)


def test_one_fit_gets_wide_intervals_no_star_and_a_provisional_report(tmp_path):
    single = {"learning": {"fit_count": 1}, "spread": 0, "deals": 20_000}
    path = write_run(tmp_path, variant(0, 0.3, **single), variant(1, 0.26, hand_size=2, **single))
    table, remarks = printed("balance", path, "--metric", "first_seat_result")
    learner, plain = table.filter(variant=1).to_dicts()
    assert (learner["high"] - learner["low"]) / 2 == pytest.approx(0.034, rel=0.1)
    assert (learner["significant"], plain["significant"]) == (None, True)
    assert remarks[0].startswith("Provisional: one set of weights played variants 0 and 1")
    report = report_on(path)
    assert report.answer[0].startswith("Provisional: ") and report.cards[0].is_provisional
    assert report.findings[0].headline.startswith("Provisional: one set of weights")


@pytest.mark.parametrize("name", ["c3032f0/learnt", "f8f0d84/plain"])
def test_a_stored_run_has_one_fit(name):
    run = simulator.open_run(STORED / name)
    fits = dict(run.scores.select("bot", "fit").unique().collect().rows())
    assert fits == {
        bot: 0 if bot.startswith(("expert", "mcts", "casual")) else None for bot in fits
    }
    assert schokoly("balance", STORED / name).err.startswith("Provisional: one set of weights")
    assert not run.balance().filter(pl.col("lineup").str.contains("expert"))["significant"].any()


def test_a_variant_whose_bots_were_beaten_gets_no_star_and_no_verdict(tmp_path):
    beaten = {"learning": {"beaten_by": "never spends a smartie"}, "spread": 0}
    others = variant(1, 0.5, hand_size=2, **beaten), variant(2, 0.42, spread=0, hand_size=3)
    path = write_run(tmp_path, variant(0, 0.3, spread=0), *others)
    shown = schokoly("balance", path)
    assert shown.err.startswith("No verdict on variant 1: a bot that never spends a smartie still")
    _, _, beaten_rows, last_rows = shown.out.split("Variant ")
    assert "[beaten]" in beaten_rows and "*" not in beaten_rows and "*" in last_rows
    report = report_on(path)
    assert report.answer[-1].startswith("No verdict on variant “2 tiles in hand”")
    assert [card.label for card in report.cards] == ["3 tiles in hand"]
    assert set(printed("balance", path, "--base", 1).table["significant"]) == {None}
    assert [f.headline[:10] for f in report_on(path, base=1).findings] == ["No verdict"]
    assert "No verdict on variant" in simulator.open_run(path).report(base=1).html


def test_the_games_asked_for_allow_for_fits_that_come_slowly():
    assert growth_needed(4, 0, 20_000) == 4
    assert growth_needed(4, 1, 20_000) == pytest.approx(16, rel=0.05)
    assert growth_needed(4, 1, 2000) == pytest.approx(160, rel=0.05)
    assert 4 < growth_needed(4, 0.3, 20_000) < 16
    assert growth_needed(100, 0.9, 20_000) == np.inf


@pytest.mark.parametrize(
    ("favoured", "words"),
    [
        ({"a": 0}, "favoured"),
        ({"a": 0, "a:give_up=true": 0}, "whether a player who cannot win plays on or gives up"),
        ({"a": 0, "a:give_up=true": 1}, "but that may depend on whether a player who cannot win"),
    ],
)
def test_a_finding_on_three_players_says_whether_it_survives_both_losers(tmp_path, favoured, words):
    rng = np.random.default_rng(0)
    winners = [
        rng.choice(3, 2000, p=np.roll([0.5, 0.25, 0.25], side)) for side in favoured.values()
    ]
    results = np.eye(3)[np.column_stack(winners)]
    made = MadeUp(self_play(favoured, 3), results, rules=Rules(players=3), learners=(*favoured,))
    (seats, *_), remarks = (
        report_on(write_run(tmp_path, made)).findings,
        schokoly("balance", tmp_path).err,
    )
    assert words in seats.headline and ("may depend" in seats.headline) == ("may" in words)
    assert (seats.verdict == "clear") == ("may" not in words)
    for text in (" ".join(seats.notes), remarks):
        assert ("expert:give_up=true" in text) == (len(favoured) == 1)
