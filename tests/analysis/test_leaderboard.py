import math

import numpy as np
import pytest

from simulator.api import Rules
from tests.analysis.made_up import ELO, MadeUp, luce_results, round_robin, self_play, write_run
from tests.analysis.printed import csv_rows, printed
from tests.commands import parts, schokoly

WIN, DRAW, LOSS = (1, 0), (0.5, 0.5), (0, 1)
PAIR = [("a", "b"), ("b", "a")]
STRENGTH = {"a": 0.8, "b": 0.0, "c": -0.8}


def board(*words):
    return printed("leaderboard", *words)


def drawn(seatings, deals, seed=0, strength=STRENGTH, **more):
    strengths = [[strength[bot] for bot in seating] for seating in seatings]
    results = luce_results(np.random.default_rng(seed), strengths, deals, luck=0.5)
    return MadeUp(seatings, results, **more)


@pytest.mark.parametrize("players", [2, 4])
def test_counts_worked_out_by_hand(tmp_path, players):
    results = [[WIN, LOSS], [DRAW, WIN], [WIN, WIN], [WIN, LOSS]]
    scores = [[(30, 20), (10, 40)], [(25, 25), (22, 21)], [(9, 8), (7, 5)], [(1, 0), (0, 3)]]
    made = MadeUp(PAIR, results, scores, Rules(players=players), forfeits=[(3, 0, players - 2)])
    found = board(write_run(tmp_path, made, part_deals=3))
    a, b = found.table.to_dicts()
    counts = ("bot", "games", "wins", "draws", "losses", "forfeits")
    assert [a[name] for name in counts] == ["a", 8, 4, 1, 3, 1]
    assert [b[name] for name in counts] == ["b", 8, 3, 1, 4, 0]
    assert a["result"] == pytest.approx(4.5 / 8)
    assert a["mean_score"] == pytest.approx((30 + 40 + 25 + 21 + 9 + 5 + 3) / 7)
    by_seat, head_to_head = (
        board(tmp_path, view).table for view in ("--by-seat", "--head-to-head")
    )
    assert by_seat["result"].to_list() == pytest.approx([2.5 / 4, 2 / 4, 2 / 4, 1.5 / 4])
    assert head_to_head["result"].to_list() == pytest.approx([4.5 / 8, 3.5 / 8])
    # Two seatings and two terms: the fit is exact.
    assert a["elo"] - b["elo"] == pytest.approx(ELO * math.log(2.5 / 1.5) / 2)


@pytest.mark.parametrize("deals", [500, 5000])
def test_a_results_interval_takes_the_deal_as_the_observation(tmp_path, deals):
    made = drawn(PAIR, deals)
    row = board(write_run(tmp_path, made)).table.row(0, named=True)
    by_deal = (made.results[:, 0, 0] + made.results[:, 1, 1]) / 2
    half_width = 1.96 * by_deal.std(ddof=1) / math.sqrt(deals)
    assert (row["result_high"] - row["result_low"]) / 2 == pytest.approx(half_width, rel=0.05)


def test_repeating_each_game_adds_no_certainty(tmp_path):
    once = drawn(PAIR, 300)
    tenfold = MadeUp(PAIR, np.tile(once.results, (1, 10, 1)), repeats=10)
    ends = [
        board(write_run(tmp_path / name, made)).table["elo_high"][0]
        for name, made in (("once", once), ("tenfold", tenfold))
    ]
    assert ends[0] == pytest.approx(ends[1], abs=0.1)


def test_a_gauntlet_is_rated_by_the_fit(tmp_path):
    strength = {"first": 0, "strong": 0.4, "weak": -3}
    seatings = round_robin(["first", "strong"]) + round_robin(["first", "weak"])
    write_run(tmp_path, drawn(seatings, 2000, 0, strength))
    ratings = board(tmp_path, "--anchor", "first").table
    assert ratings["bot"].to_list() == ["strong", "first", "weak"]
    assert ratings["result"][1] > ratings["result"][0]
    for row in ratings.to_dicts():
        assert row["elo_low"] <= strength[row["bot"]] * ELO <= row["elo_high"]


def test_two_bots_on_three_sides(tmp_path):
    found = board(write_run(tmp_path, drawn(round_robin("ab", 3), 3000, rules=Rules(players=3))))
    a = found.table.row(0, named=True)
    assert (a["games"], a["wins"] + a["losses"]) == (18_000, 27_000)
    assert a["elo_low"] < 0.4 * ELO < a["elo_high"]
    pair = board(tmp_path, "--head-to-head").table.row(0, named=True)
    assert pair["games"] == 18_000
    assert pair["result_low"] < 1 / (1 + math.exp(-0.8)) < pair["result_high"]


def test_a_circle_is_pointed_out_and_a_ladder_is_not(tmp_path):
    beats = {("a", "b"), ("b", "c"), ("c", "a")}
    seatings = round_robin("abc")
    strengths = [(1, 0) if seating in beats else (0, 1) for seating in seatings]
    circle = MadeUp(seatings, luce_results(np.random.default_rng(0), strengths, 200))
    assert "a, b and c beat each other" in board(write_run(tmp_path / "o", circle)).remarks[0]
    assert board(write_run(tmp_path / "l", drawn(seatings, 200))).remarks == []


def test_a_crowd_of_equals_has_no_circle(tmp_path):
    equals = {f"bot {number}": 0 for number in range(40)}
    results = luce_results(np.random.default_rng(0), np.zeros((40 * 39, 2)), 50)
    assert board(write_run(tmp_path, MadeUp(round_robin(equals), results))).remarks == []


def test_runs_combine_and_a_game_given_twice_counts_once(tmp_path):
    whole = drawn(round_robin("abc"), 300)
    pair = [place for place, seating in enumerate(whole.seatings) if "c" not in seating]
    paths = [
        write_run(tmp_path / name, made, part_deals=70)
        for name, made in {
            "pair": MadeUp(PAIR, whole.results[50:250, pair], first_deal=50),
            "early": MadeUp(whole.seatings, whole.results[:200]),
            "late": MadeUp(whole.seatings, whole.results[100:], first_deal=100),
            "whole": whole,
        }.items()
    ]
    expected = board(paths[3]).table
    for some in (paths[:3], paths[2::-1], [paths[3]] * 2):
        assert board(*some).table.equals(expected)
    assert board(*paths[:3]).remarks == ["1,000 games were given twice, and count once."]
    other_seed = write_run(tmp_path / "other", whole, seed=2)
    assert board(paths[3], other_seed).table["games"].to_list() == [2400] * 3


def test_other_rules_or_another_bot_of_one_name_are_kept_apart(tmp_path):
    first = write_run(tmp_path / "1", drawn(PAIR, 50))
    rules = write_run(tmp_path / "2", drawn(PAIR, 50, rules=Rules(hand_size=2)), seed=2)
    edited = write_run(tmp_path / "3", drawn(PAIR, 50), seed=3, identities={"b": "edited"})
    found = board(first, rules, edited)
    assert found.table["variant"].to_list() == [0, 0, 1, 1, 2, 2]
    assert found.table["hand_size"].to_list() == [4, 4, 2, 2, 4, 4]
    (remark,) = (remark for remark in found.remarks if "kept apart" in remark)
    assert "variant 2: its b is another bot of the same name" in remark


EDGES = {
    "No finite ratings fit best": MadeUp(PAIR, [[WIN, LOSS]] * 50),
    "seats always beat the others": MadeUp(PAIR, [[WIN, WIN]] * 50),
    "": MadeUp(PAIR, [[DRAW, DRAW]] * 50),  # draws alone need no remark
    "only 1 deal": MadeUp(PAIR, [[WIN, DRAW]]),
    "never met": drawn(PAIR + round_robin("cd"), 50, strength=dict.fromkeys("abcd", 0)),
    "Self-play alone": drawn(self_play("ab"), 50),
    "count only towards its forfeits": drawn(self_play("ab") + PAIR, 50),
    "one drawn game was added": MadeUp(PAIR, [[WIN, WIN]], forfeits=[(0, 0, 1), (0, 1, 0)]),
}


@pytest.mark.parametrize("remark", EDGES)
def test_edge_cases_give_finite_numbers_and_a_remark(tmp_path, remark):
    write_run(tmp_path, EDGES[remark])
    shown = schokoly("leaderboard", tmp_path, "--head-to-head", "--by-seat")
    assert shown.status == 0
    assert remark in shown.err
    rows = csv_rows("leaderboard", tmp_path)
    assert sum(float(row["elo"]) for row in rows) == pytest.approx(0, abs=1e-6)
    for row in rows:
        if len(EDGES[remark].results) == 1:
            assert row["elo_low"] == row["result_high"] == row["stronger_than_next"] == ""
            continue
        low, elo, high = (float(row[name]) for name in ("elo_low", "elo", "elo_high"))
        assert -1e4 < low <= elo <= high < 1e4
        assert low < high or remark == "Self-play alone"
        assert float(row["result_low"]) < float(row["result_high"])


@pytest.mark.parametrize("command", ["leaderboard", "balance"])
def test_an_unfinished_run_with_stray_files_and_one_with_no_parts(tmp_path, command):
    write_run(tmp_path, drawn(PAIR, 90), part_deals=30)
    first, second, third = parts(tmp_path, "scores")
    (tmp_path / "scores" / "notes.parquet").write_text("not a part")
    second.unlink()
    assert csv_rows(command, tmp_path)[0]["games"] == "120"
    assert "120 of its 180 games" in schokoly(command, tmp_path).err
    first.write_bytes(b"damaged")
    shown = schokoly(command, tmp_path)
    assert (shown.status, "is damaged" in shown.err) == (1, True)
    first.unlink()
    third.unlink()
    assert schokoly(command, tmp_path, "--format", "json").out == "[]\n"
    shown = schokoly(command, tmp_path)
    assert (shown.status, "no games yet" in shown.err) == (0, True)


def test_variants_are_chosen_by_number_or_name_and_mistakes_are_named(tmp_path):
    small = drawn(PAIR, 30, rules=Rules(hand_size=2), name="small", swept={"rules.hand_size": 2})
    write_run(tmp_path, drawn(PAIR, 30), small)
    for label in ("1", "small"):
        rows = csv_rows("leaderboard", tmp_path, "--variant", label)
        assert {(row["variant"], row["hand_size"]) for row in rows} == {("1", "2")}
    assert "Variant 1: small (2 tiles in hand)\n" in schokoly("leaderboard", tmp_path).out
    for option, value, advice in (("--variant", "smal", "'small'"), ("--anchor", "z", "a, b")):
        shown = schokoly("leaderboard", tmp_path, option, value)
        assert (shown.status, advice in shown.err) == (2, True)


def test_a_bot_met_on_one_deal_gets_no_interval_from_the_deals_of_others(tmp_path):
    many = write_run(tmp_path / "many", drawn(PAIR, 200))
    results = luce_results(np.random.default_rng(0), np.zeros((1000, 2)), 1)
    one = write_run(tmp_path / "one", MadeUp(round_robin("ac"), results, repeats=500), seed=2)
    found = board(many, one, "--anchor", "b")
    rows = found.table.rows_by_key("bot", named=True, unique=True)
    assert rows["a"]["elo_low"] < 0.8 * ELO < rows["a"]["elo_high"]
    assert (
        rows["c"]["elo_low"] is rows["c"]["result_low"] is rows["c"]["stronger_than_next"] is None
    )
    assert "Intervals are left out" in " ".join(found.remarks)
