import csv
import io
import json
import re
import shutil
from unittest import mock

import duckdb
import pandas as pd
import polars as pl
import pytest

from simulator.config.loading import Overrides, load_config
from simulator.records.folder import RunFolder
from simulator.records.parquet import SCHEMAS
from simulator.tournament import backlog, batch
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import resolve_variants
from simulator.workers import pool
from tests.commands import (
    assert_same_rows,
    bots,
    manifest,
    parts,
    play,
    refused,
    rows,
    schokoly,
    snapshot,
)

THREE = bots("random", "greedy", "thrifty")


def test_a_run_records_whole_blocks_and_prints_its_leaderboard(tmp_path):
    result = play(tmp_path, *THREE, "--games", 100, "--seed", 1, "--format", "csv")
    assert "rounded up from 100 to 102" in result.err
    table = list(csv.DictReader(io.StringIO(result.out)))
    assert [row["bot"] for row in table] == ["thrifty", "greedy", "random"]

    scores = rows(tmp_path, "scores")
    assert scores["game_id"].to_list() == [game for game in range(102) for _ in range(2)]
    assert set(scores["lineup"]) == {"greedy v random", "greedy v thrifty", "random v thrifty"}
    assert set(scores.group_by("deal", "lineup", "seat", "bot").len()["len"]) == {1}
    hands = scores.group_by("deal", "seat").agg(pl.col("start_hand").n_unique())
    assert (hands.height, set(hands["start_hand"])) == (34, {1})
    assert rows(tmp_path, "moves").height == 102 * 48

    stored = manifest(tmp_path)
    assert (stored["status"], stored["seed"], stored["format_version"]) == ("complete", 1, 1)
    assert all(bot["seconds_per_move"] > 0 for bot in stored["variants"][0]["bots"])


def test_other_readers_see_text_signed_integers_and_nulls(tmp_path):
    play(tmp_path, *bots("random"), "--players", 3, "--games", 20)
    for table, schema in SCHEMAS.items():
        assert rows(tmp_path, table).schema == pl.Schema(schema)
        assert len(pd.read_parquet(tmp_path / table)) == rows(tmp_path, table).height
    moves = f"'{tmp_path}/moves/*.parquet'"
    counts = duckdb.sql(f"select count(score_2), count(drawn) from {moves}").fetchall()
    assert counts == [(20 * 47, 20 * 36)]
    offers = duckdb.sql(f"from {moves} where trade_with is not null").pl()
    assert set(offers["trade_done"]) == {True, False}
    assert offers["trade_offered"].str.contains("^[DMW]{4}$").all()


def test_partners_are_one_bot_on_one_side(tmp_path):
    play(tmp_path, *bots("random", "greedy"), "--players", 4, "--games", 2)
    seated = rows(tmp_path, "scores").select("side", "bot").rows()
    assert seated == [(0, "random"), (1, "greedy")] * 2 + [(0, "greedy"), (1, "random")] * 2


def test_rows_do_not_depend_on_batches_or_row_groups(tmp_path, monkeypatch):
    options = [*THREE, "--games", 300, "--seed", 2, "--set", "repeats=2", "--players", 3]
    play(tmp_path / "usual", *options)
    monkeypatch.setattr(batch, "ROW_GROUP_GAMES", 5)
    monkeypatch.setattr(backlog, "MAX_PART_GAMES", 40)
    play(tmp_path / "small", *options)
    assert len(parts(tmp_path / "small", "scores")) > len(parts(tmp_path / "usual", "scores"))
    assert_same_rows(tmp_path / "small", tmp_path / "usual")


def test_a_drawn_seed_is_printed_stored_and_repeats_the_run(tmp_path):
    seed = re.search(r"seed (\d+)", play(tmp_path / "a", *THREE, "--games", 6).err)[1]
    assert manifest(tmp_path / "a")["seed"] == int(seed)
    play(tmp_path / "b", *THREE, "--games", 6, "--seed", seed)
    assert_same_rows(tmp_path / "a", tmp_path / "b")


def test_a_game_takes_under_300_bytes(tmp_path):
    play(tmp_path, *THREE, "--games", 6000, "--seed", 1)
    assert sum(len(content) for _, content in snapshot(tmp_path).values()) / 6000 < 300


def test_a_small_job_needs_no_ray_and_gets_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pool, "RaySession", lambda *_: pytest.fail("Ray was started"))
    for _ in range(2):
        assert schokoly("run", *THREE, "--games", 12, "--record", "scores").status == 0
    refused(schokoly("run", *THREE, "--games", "1e10"), "too many")
    runs = list((tmp_path / "results").iterdir())
    assert [rows(run, "scores").height for run in runs] == [24, 24]


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["--bot", "gredy"], "greedy"),
        (["--bot", "thrifty:prise=2"], "price"),
        (["--bot", "greedy", "--set", "rules.smartys=2"], "smarties"),
        (["--bot", "greedy", "--players", 5], "2 to 4"),
        (["--bot", "greedy", "--bot", "greedy"], "two bots"),
        ([*THREE, "--games", "1e10"], "the most for a variant is 9,999,999,996"),
        (["--bot", "greedy", "--workers", -1], "--workers"),
        (["--bot", "greedy", "--workers", 0, "--address", "127.0.0.1:1"], "--address"),
        *((["--bot", "greedy", "--address", word], "HOST:PORT") for word in ("", "local", "head")),
        (["--resume"], "not a run"),
        ([], "no bots"),
    ],
)
def test_bad_input_is_refused_before_any_worker_or_file(tmp_path, monkeypatch, words, phrase):
    monkeypatch.setattr(pool, "RaySession", lambda *_: pytest.fail("Ray was started"))
    refused(schokoly("run", "--workers", 2, "--out", tmp_path / "out", *words), phrase)
    assert not (tmp_path / "out").exists()


def test_an_out_that_holds_something_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    before = snapshot(tmp_path)
    for out in (tmp_path, tmp_path / "notes.txt", tmp_path / "notes.txt" / "run"):
        refused(schokoly("run", *THREE, "--workers", 0, "--out", out), "notes.txt")
    assert snapshot(tmp_path) == before


@pytest.fixture
def sweep_config(tmp_path):
    path = tmp_path / "a [sweep] é.toml"
    path.write_text(
        'games = 10\nseed = 3\nbots = ["greedy", "thrifty"]\n'
        '[sweep]\n"rules.players" = [2, 3]\n"bots.thrifty.price" = [2, 8]\n'
    )
    return path


def test_a_sweep_plays_every_variant_on_the_same_deals(tmp_path, sweep_config):
    out = tmp_path / "the [run]"
    result = play(out, sweep_config, "--format", "json", command="sweep")
    assert {row["variant"] for row in json.loads(result.out)} == {0, 1, 2, 3}
    variants = pl.read_parquet(out / "variants.parquet", glob=False)
    swept = variants.select("players", "bots.thrifty.price").rows()
    assert swept == [(2, 8), (2, 2), (3, 2), (3, 8)]
    scores = rows(out, "scores")
    assert scores["game_id"].n_unique() == 40
    by_price = [scores.filter(variant=variant, bot="greedy") for variant in (0, 1)]
    assert by_price[0].drop("game_id", "variant").equals(by_price[1].drop("game_id", "variant"))


def test_run_plays_only_the_base_of_a_sweep(tmp_path, sweep_config):
    assert "base variant only" in play(tmp_path / "out", sweep_config).err
    assert set(rows(tmp_path / "out", "scores")["lineup"]) == {"greedy v thrifty"}


def test_a_dry_run_tells_the_cost_and_writes_nothing(tmp_path, sweep_config):
    options = [sweep_config, "--games", 20_000, "--dry-run", "--format", "json"]
    result = play(tmp_path / "out", *options, command="sweep")
    table = json.loads(result.out)
    assert [(row["games"], row["deals"]) for row in table] == [(20_000, 10_000)] * 4
    assert table[0]["interval"] == pytest.approx(0.0098)
    assert re.search(r"Estimated time: [\d.]+ s .* Estimated disk: [12]\d\.\d MB", result.err)
    assert not (tmp_path / "out").exists()


def test_a_dry_run_does_not_take_a_slow_first_deal_for_the_rule(tmp_path, monkeypatch):
    real, seconds_per_deal = batch._play_in_steps, iter([100, 0.01])

    def with_made_up_time(*arguments):
        outcome = real(*arguments)
        outcome.seconds = next(seconds_per_deal) * len(outcome.span.deals)
        return outcome

    monkeypatch.setattr(batch, "_play_in_steps", with_made_up_time)
    result = play(tmp_path, *bots("random"), "--games", 3000, "--dry-run", command="sweep")
    assert "Estimated time: 30 s" in result.out


def test_a_run_that_looks_too_large_for_the_disk_is_warned_of(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: mock.Mock(free=2000))
    err = play(tmp_path, *bots("random"), "--games", 100).err
    assert "need about 34.0 kB, and the disk has 2.0 kB free" in err


def test_deals_can_be_added_and_dropped_as_a_run_goes(tmp_path):
    given = Overrides(bots=["random", "greedy"], seed=5)
    config = load_config(None, given, default_schedule="round-robin")
    variants = resolve_variants(config)
    with (
        pool.Workers(0) as workers,
        Tournament.begin(
            workers, tmp_path / "late", config, variants, command="compare", deals=[range(40, 40)]
        ) as tournament,
    ):
        tournament.extend({0: 10**6})
        tournament.play(lambda part: part.deals.stop > 50)
        tournament.keep({0: 50})
    run = RunFolder.open(tmp_path / "late")
    assert (run.manifest.status, run.missing()) == ("complete", [])
    late = rows(run.path, "scores")
    assert late["game_id"].unique().sort().to_list() == list(range(20))
    play(tmp_path / "all", *bots("random", "greedy"), "--seed", 5, "--games", 100)
    assert late.drop("game_id").equals(rows(tmp_path / "all", "scores").tail(40).drop("game_id"))
    assert schokoly("verify", run.path).status == 0
