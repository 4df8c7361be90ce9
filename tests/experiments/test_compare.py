import json
import random
from unittest import mock

import numpy as np
import polars as pl
import pytest

from simulator import open_run
from simulator.analysis.sequential import SequentialTest, elo_interval
from simulator.experiments.compare import Comparison
from simulator.records.folder import RunFolder
from tests.analysis.made_up import MadeUp, luce_results, round_robin, write_run
from tests.analysis.printed import csv_rows
from tests.commands import assert_same_rows, edit_manifest, manifest, refused, rows, schokoly
from tests.tournament.namespaces import SCHOKOLY, Machine

HERE = ("--workers", 0, "--seed", 1)


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize(
    ("new", "old", "verdict"),
    [("greedy", "random", "stronger"), ("random", "greedy", "not stronger")],
)
def test_a_verdict_leaves_an_ordinary_run(tmp_path, players, new, old, verdict):
    options = ("--players", players, "--elo1", 40, "--out", tmp_path)
    (row,) = csv_rows("compare", new, old, *HERE, *options)
    assert row["verdict"] == verdict
    sign = 1 if verdict == "stronger" else -1
    assert 2.94 < sign * float(row["llr"]) < 3.2
    assert all(sign * float(row[name]) > 100 for name in ("elo_low", "elo", "elo_high"))
    assert manifest(tmp_path)["status"] == "complete"
    assert rows(tmp_path, "scores")["game_id"].unique().sort().to_list() == [
        *range(int(row["games"]))
    ]
    assert csv_rows("leaderboard", tmp_path)[0]["bot"] == "greedy"
    assert schokoly("verify", tmp_path, "--workers", 0).status == 0


def test_too_few_games_leave_it_undecided(tmp_path):
    words = ("greedy:name==1+1", "greedy", "--max-games", 21, "--out", tmp_path, "--format", "json")
    shown = schokoly("compare", *words, *HERE)
    (row,) = json.loads(shown.out)
    assert (row["verdict"], row["games"], row["new"]) == ("undecided", 20, "=1+1")
    assert row["elo_low"] < row["elo"] < row["elo_high"]
    assert "--max-games" in shown.err


def test_it_stops_at_the_first_deal_beyond_a_bound_however_the_parts_arrive(tmp_path):
    results = luce_results(np.random.default_rng(0), [(0.2, 0), (0, 0.2)], 1500)
    test = SequentialTest(0, 20)
    points = 2 * (results[:, 0, 0] + results[:, 1, 1]).astype(int)
    ratios = test.llr(np.eye(5)[points].cumsum(axis=0))
    expected = np.flatnonzero(np.abs(ratios) >= test.bounds[1])[0] + 1
    for size in (37, 400):
        made = MadeUp(round_robin("ab"), results)
        run = RunFolder.open(write_run(tmp_path / str(size), made, part_deals=size))
        shuffled = random.Random(size).sample(run.parts, len(run.parts))
        tournament = mock.Mock(manifest=run.manifest)
        tournament.play = lambda on_part, parts=shuffled: any(map(on_part, parts))
        comparison = Comparison(tournament, test)
        comparison.play(lambda: None)
        assert (comparison.deals, comparison.llr) == (expected, ratios[expected - 1])
        tournament.keep.assert_called_once_with({0: expected})


def test_every_interval_of_a_comparison_allows_for_its_stopping(tmp_path):
    words = ("thrifty", "thrifty:price=7", "--elo1", 40, "--out", tmp_path)
    (row,) = csv_rows("compare", *words, *HERE)
    won = rows(tmp_path, "scores").filter(bot="thrifty").group_by("deal").agg(pl.sum("result"))
    counts = np.bincount((2 * won["result"]).cast(int), minlength=5)
    expected = elo_interval(counts, stopped=(SequentialTest(0, 40), float(row["llr"])))
    assert [float(row[name]) for name in ("elo", "elo_low", "elo_high")] == pytest.approx(expected)

    def widths():
        run = open_run(tmp_path)
        bot, margin = run.leaderboard()[0], run.balance("bot_margin")[0]
        ends = [(bot, "elo_"), (bot, "result_"), (margin, "")]
        return np.array([(of[f"{name}high"] - of[f"{name}low"]).item() for of, name in ends])

    stopped = widths()
    edit_manifest(tmp_path, lambda stored: stored.update(command="run"))
    assert stopped / widths() == pytest.approx(1.35, abs=0.03)


@pytest.mark.slow
def test_ray_keeps_the_same_games_as_one_process(tmp_path):
    words = ("compare", "thrifty", "thrifty:price=7", "--seed", 1)
    (row,) = csv_rows(*words, "--workers", 0, "--out", tmp_path / "here")
    with Machine() as machine:
        shown = machine.run(*SCHOKOLY, *words, "--workers", 2, "--out", tmp_path / "ray")
    assert f"LLR {float(row['llr']):+.2f}, {int(row['games']):,} games" in shown
    assert_same_rows(tmp_path / "ray", tmp_path / "here")


def test_a_config_gives_the_rules_and_repeats_stay_one_observation(tmp_path):
    config = tmp_path / "small.toml"
    config.write_text('schedule = "self-play"\nrepeats = 3\n[rules]\nhand_size = 2')
    words = ("--config", config, "--elo1", 40, "--out", tmp_path / "run")
    (row,) = csv_rows("compare", "greedy", "random", *words, *HERE)
    scores = rows(tmp_path / "run", "scores")
    assert scores.select(pl.col("start_hand").list.len().max()).item() == 2
    # No deal can move the ratio by more than log(0.557 / 0.5).
    assert int(row["games"]) == 6 * scores["deal"].n_unique() >= 6 * 27


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("greedy", "greedy"), "greedy"),
        (("gredy", "random"), "did you mean 'greedy'"),
        (("greedy", "random", "--elo0", 20), "elo0 must be below elo1"),
        (("greedy", "random", "--max-games", 0), "--max-games"),
        (("greedy", "random", "--set", "target.seatgap=0"), "did you mean 'seat_gap'"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, words, cause):
    refused(schokoly("compare", *words, *HERE, "--out", tmp_path / "run"), cause)
    assert not (tmp_path / "run").exists()
