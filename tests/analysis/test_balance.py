import json
import re
import runpy
import sys

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import simulator
from simulator.api import Rules
from tests.analysis.made_up import (
    MadeUp,
    luce_results,
    random_moves,
    round_robin,
    self_play,
    write_run,
)
from tests.analysis.printed import METRIC_NAMES, csv_rows, printed
from tests.commands import schokoly


def variant(chances, deals=400, seed=0, moves=False, name=None, **rules):
    """Self-play in which each bot gives seat 0 its own chance."""
    rng, made = np.random.default_rng(seed), Rules(**rules)
    strengths = np.log([(chance, 1 - chance) for chance in chances.values()])
    return MadeUp(
        self_play(chances),
        luce_results(rng, strengths, deals),
        rules=made,
        name=name,
        swept={f"rules.{rule}": value for rule, value in rules.items()},
        moves=random_moves(rng, (deals, len(chances)), made) if moves else None,
    )


def balance(path, *variants, metrics=None, **config):
    return simulator.open_run(write_run(path, *variants, **config)).balance(metrics)


def test_a_planted_bias_is_marked_and_forty_absent_ones_are_not(tmp_path):
    variants = [variant({"a": 0.5}, 1500, seed, handicap=[seed, 0]) for seed in range(41)]
    variants.append(variant({"a": 0.38}, 1500, 41, handicap=[41, 0]))
    table = balance(tmp_path, *variants, metrics=["first_seat_result", "seat_gap"])
    assert table.filter("significant")["variant"].to_list() == [41, 41]
    assert (table["p_value"] < 0.05).sum() > 2  # which the correction is for
    assert table.filter(variant=0)["difference"].null_count() == 2


def test_differences_are_paired_across_parts_of_any_size_and_from_any_base(tmp_path):
    base = variant({"a": 0.5}, 3000)
    results = base.results.copy()
    results[:60] = (1, 0)
    other = MadeUp(base.seatings, results, rules=Rules(hand_size=3), name="other")
    table = balance(tmp_path, base, other, metrics=["first_seat_result"], part_deals=700)
    row = table.row(1, named=True)
    changes = (results - base.results)[:, 0, 0]
    assert row["difference"] == pytest.approx(changes.mean())
    half_width = 1.96 * changes.std() / 3000**0.5
    assert row["difference_high"] - row["difference"] == pytest.approx(half_width, rel=0.05)
    assert row["significant"]
    options = ("--metric", "first_seat_result", "--variant", 0, "--base", "other")
    back = printed("balance", tmp_path, *options).table
    assert back["difference"].to_list() == pytest.approx([-changes.mean()])


def test_a_variants_figures_do_not_depend_on_the_other_variants(tmp_path):
    bots = {"a": 0.5, "b": 0.7}
    few = [variant(bots, deals, seed, moves=True) for seed, deals in enumerate((40, 40, 40, 9))]
    others = [variant(bots, 40, moves=True, **rule) for rule in ({"players": 4}, {"hand_size": 2})]
    together = balance(tmp_path / "few", *few, *others)
    # Beside a large variant every group of deals is kept, and one at a time none shares its work.
    large = write_run(tmp_path / "large", *few, *others, variant(bots, 1100, moves=True))
    for number in range(len(few) + len(others)):
        own = together.filter(variant=number)
        alone = printed("balance", large, "--variant", number).table.cast(own.schema)
        assert own["low"].count() > 100 or number == 3
        assert_frame_equal(own.drop("significant"), alone.drop("significant"), abs_tol=1e-7)


def test_variants_of_other_players_and_decks_are_compared_where_they_share_keys(tmp_path):
    rules = Rules(players=3, deck="two-kind")
    results = luce_results(np.random.default_rng(0), [[0, 0, 0]], 50)
    three = MadeUp(self_play("a", 3), results, rules=rules, swept={"rules.players": 3})
    table = balance(tmp_path, variant({"a": 0.5}), three).filter(variant=1)
    assert table.filter(metric="mean_score")["difference"].is_null().to_list() == [
        False,
        False,
        True,
    ]
    assert table.filter(metric="first_seat_result")["difference"].to_list() == [None]
    assert set(table["players"]) == {3}


def test_bots_that_disagree_are_named_and_those_that_agree_are_not(tmp_path):
    apart = printed("balance", write_run(tmp_path / "1", variant({"a": 0.62, "b": 0.38}))).remarks
    assert "disagree about who is favoured: seat 0 if a plays, seat 1 if b does." in " ".join(apart)
    alike = printed("balance", write_run(tmp_path / "2", variant({"a": 0.4, "b": 0.25}))).remarks
    assert "disagree" not in " ".join(alike)


def test_mixed_lineups_are_never_pooled_and_get_a_warning(tmp_path):
    seatings = round_robin("abc")
    results = luce_results(np.random.default_rng(0), np.zeros((6, 2)), 30)
    found = printed("balance", write_run(tmp_path, MadeUp(seatings, results)))
    assert set(found.table["lineup"]) == {"a v b", "a v c", "b v c"}
    assert "strength masks" in " ".join(found.remarks)


def test_skill_keeps_the_bases_order_of_bots_in_every_variant(tmp_path):
    rng, seatings = np.random.default_rng(0), self_play("abc") + round_robin("abc")
    strengths = np.array(
        [[{"a": 0, "b": 2, "c": 1}[bot] for bot in seating] for seating in seatings]
    )
    base = MadeUp(seatings, luce_results(rng, strengths, 300))
    upset = MadeUp(seatings, luce_results(rng, -strengths, 300), rules=Rules(hand_size=1))
    table = balance(tmp_path, base, upset, metrics=["skill"], schedule="all")
    assert table.select("lineup", "key").rows() == [("a v c", "c"), ("b v c", "b")] * 2
    assert table["value"].to_list() == pytest.approx([0.73, 0.73, 0.27, 0.27], abs=0.05)
    assert "skill" in schokoly("balance", tmp_path).out


def test_a_swept_rule_that_a_bot_never_uses_gets_a_warning(tmp_path):
    variants = [
        variant({"idle": 0.5, "busy": 0.5}, 30, moves=True, securing=s) for s in (True, False)
    ]
    variants[0].moves["secured"][:, 0] = np.nan
    variants[1].moves["secured"][:] = np.nan
    _legend, *remarks = schokoly("balance", write_run(tmp_path, *variants)).err.splitlines()
    assert remarks == ["idle never secured, so those games cannot show the worth of securing."]


def test_on_scores_only_what_needs_moves_says_so_and_the_rest_prints(tmp_path):
    write_run(tmp_path, variant({"a": 0.5}))
    shown = schokoly("balance", tmp_path)
    assert "first_seat_result" in shown.out
    assert "mean_legal and lead_changes need the moves" in shown.err
    shown = schokoly("balance", tmp_path, "--metric", "stacks,luck", "--metric", "Seat-Result")
    assert shown.out.startswith("seat_result")
    assert "stacks needs the moves" in shown.err
    assert "luck needs repeats = 2" in shown.err


def test_a_lineup_that_forfeited_everything_is_counted_and_has_no_figures(tmp_path):
    made = variant({"a": 0.5, "b": 0.5}, 3, moves=True)
    made.forfeits = [(deal, 0, 0) for deal in range(3)]
    found = printed("balance", write_run(tmp_path, made))
    assert set(found.table["lineup"]) == {"b"}
    assert "3 forfeited games are left out, of a." in found.remarks


def test_one_game_gives_a_table(tmp_path):
    write_run(tmp_path, variant({"a": 0.5}, 1, moves=True))
    assert schokoly("balance", tmp_path).status == 0
    rows = json.loads(schokoly("balance", tmp_path, "--format", "json").out)
    gap = next(row for row in rows if row["metric"] == "seat_gap")
    assert (gap["low"], gap["value"], gap["high"]) == (None, 1, None)


@pytest.mark.parametrize("command", ["balance", "leaderboard"])
def test_names_stay_text(tmp_path, command):
    bots = {"[red]": 0.5, "=1+1": 0.5}
    write_run(tmp_path, variant(bots, 30), variant(bots, 30, name="=[bold]", hand_size=2))
    shown = schokoly(command, tmp_path).out
    assert all(name in shown for name in ("[red]", "=1+1", "=[bold]"))
    cells = {cell for row in csv_rows(command, tmp_path) for cell in row.values()}
    assert {"[red]", "'=1+1", "'=[bold]"} <= cells


def test_a_terminal_gets_the_fairest_of_many_variants_and_a_pipe_all(tmp_path, capsys, monkeypatch):
    write_run(tmp_path, *(variant({"a": 0.2 + n / 200}, handicap=[n, 0]) for n in range(60)))
    assert len(re.findall("^Variant", schokoly("balance", tmp_path).out, re.M)) == 60
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(sys, "argv", ["schokoly", "balance", str(tmp_path)])
    with pytest.raises(SystemExit):
        runpy.run_module("simulator", run_name="__main__")
    shown = capsys.readouterr()
    assert list(map(int, re.findall(r"Variant (\d+)", shown.out))) == [0, *range(50, 60)]
    assert "Of 60 variants" in shown.err


def test_metrics_are_listed_and_a_misspelt_one_is_named(tmp_path):
    listing = schokoly("balance", "--list-metrics").out
    assert all(name in listing for name in METRIC_NAMES)
    write_run(tmp_path, variant({"a": 0.5}, 5))
    shown = schokoly("balance", tmp_path, "--metric", "seatgap")
    assert (shown.status, "did you mean 'seat_gap'" in shown.err) == (2, True)


@pytest.mark.parametrize("options", [(), ("--metric", "seat_gap")])
def test_a_sweeps_table_names_its_variants_within_100_columns(tmp_path, options):
    bots = {"casual:level=1": 0.5, "expert": 0.4}
    changes = {"hand_size": 3, "smarties": 4, "neutral_scoring": False}
    write_run(
        tmp_path, variant(bots, 30, moves=True), variant(bots, 30, 0, True, "smarties=4", **changes)
    )
    lines = schokoly("balance", tmp_path, *options).out.splitlines()
    assert max(map(len, lines)) <= 100 and sum("expert" in line for line in lines) == 2
    label = "Variant 1: 3 tiles in hand; 2 smarties each; neutral areas do not score"
    assert lines[-3].startswith(label) and "±" in lines[-1]


def test_a_bots_figures_and_intervals_are_the_same_among_a_hundred_bots(tmp_path):
    crowd = variant({f"bot {number:03}": 0.4 for number in range(100)}, 1000)
    alone = MadeUp(crowd.seatings[:1], crowd.results[:, :1])
    rows = [
        balance(tmp_path / name, made, metrics=["seat_gap"]).select("value", "high").row(0)
        for name, made in (("crowd", crowd), ("alone", alone))
    ]
    assert rows[0][0] == pytest.approx(rows[1][0])
    assert rows[0][1] - rows[0][0] == pytest.approx(rows[1][1] - rows[1][0], rel=0.15)
