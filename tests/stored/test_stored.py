"""Runs and leagues that released versions stored open whole. Never remake these samples.

Each folder is named after the commit that wrote it. expected.json has what c3032f0 read from them.
"""

import json
import shutil
import sys
from pathlib import Path

import polars as pl
import pytest

import simulator
from tests.commands import (
    assert_same_rows,
    edit_manifest,
    parts,
    play,
    refused,
    schokoly,
    snapshot,
)

STORED = Path(__file__).parent
EXPECTED = json.loads((STORED / "expected.json").read_text())
WITH_MOVES = [name for name, figures in EXPECTED.items() if figures["moves"]]


@pytest.fixture
def copy_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: shutil.copytree(STORED / name, tmp_path / "stored")


def runs_in(folder):
    return sorted(manifest.parent for manifest in folder.rglob("run.json"))


def enter(league, *bots):
    result = schokoly("league", league, *bots, "--workers", 0)
    assert result.status == 0, result.err
    assert "forfeited" not in result.err
    return result.err


def opponents(league, bot):
    scores = simulator.open_run(league).scores.collect()
    its_games = scores.filter((pl.col("bot") == bot).any().over("game_id"))
    return set(its_games["bot"]) - {bot}


def test_every_sample_has_its_figures():
    assert {path.relative_to(STORED).as_posix() for path in STORED.glob("[!_]*/*")} == {*EXPECTED}


@pytest.mark.parametrize("name", EXPECTED)
def test_the_tables_hold_what_they_held(name):
    run, expected = simulator.open_run(STORED / name), EXPECTED[name]
    assert run.variants.collect()["name"].to_list() == expected["variants"]
    assert run.games.collect().height == expected["games"]
    points = run.sql("select sum(score), sum(house_points) from scores").row(0)
    assert points == (expected["points"], expected["house_points"])
    moves = run.moves.collect()
    assert (moves.height, moves["legal"].sum()) == (expected["moves"], expected["legal"])
    if expected["results"]:
        rows = run.leaderboard().select("variant", "bot", "result").rows()
        results = {f"{variant} {bot}": result for variant, bot, result in rows}
        assert results == pytest.approx(expected["results"], abs=1e-6)


@pytest.mark.parametrize("name", EXPECTED)
def test_it_verifies(name):
    for run in runs_in(STORED / name):
        result = schokoly("verify", run, "--trust", "--format=json")
        problems = {problem["problem"] for problem in json.loads(result.out or "[]")}
        assert problems == ({"missing"} if name.endswith("interrupted") else set()), result.err
        assert result.status == len(problems)


@pytest.mark.parametrize("name", WITH_MOVES)
def test_its_positions_are_the_same(name):
    batches = list(simulator.open_run(STORED / name).positions(trust=True))
    assert sum(len(batch["action"]) for batch in batches) == EXPECTED[name]["positions"]
    assert sum(batch["action"].sum() for batch in batches) == EXPECTED[name]["actions"]


@pytest.mark.parametrize("name", WITH_MOVES)
def test_its_games_can_be_replayed_and_reviewed(name):
    run = simulator.open_run(STORED / name, trust=True)
    last_games = run.games.group_by("variant").agg(pl.max("game_id")).collect()["game_id"]
    for game_id in last_games:
        faces = run.moves.filter(game_id=game_id).collect()["face"].to_list()
        assert run.review(game_id, worlds=1).table["face"].to_list() == faces
        assert f"game {game_id}" in schokoly("replay", STORED / name, game_id).out.lower()


@pytest.mark.parametrize(
    "name", ["f8f0d84/three_variants", *(f"c3032f0/{n}" for n in ("learnt", "league", "tune"))]
)
def test_its_report_names_its_bots(name):
    run = simulator.open_run(STORED / name)
    page = run.report().html
    assert [bot for bot in run.scores.collect()["bot"].unique() if bot not in page] == []


def test_only_resuming_depends_on_the_engines_behaviour(copy_of):
    run = copy_of("c3032f0/compare")
    edit_manifest(run, lambda manifest: manifest.update(engine_behaviour=0))
    assert schokoly("verify", run).status == 0
    positions = sum(len(batch["action"]) for batch in simulator.open_run(run).positions())
    assert positions == EXPECTED["c3032f0/compare"]["positions"]
    refused(schokoly("compare", "--resume", "--out", run), "the engine's behaviour has changed")


def test_a_run_whose_bots_play_as_they_did_resumes_to_the_same_rows(copy_of):
    run = copy_of("c3032f0/forfeits")
    parts(run, "scores")[-1].unlink()
    play(run, "--resume")
    assert_same_rows(run, STORED / "c3032f0/forfeits")


@pytest.mark.parametrize("name", ["f8f0d84/interrupted", "c3032f0/learnt"])
def test_a_run_that_cannot_go_on_is_left_as_it_is(name, copy_of):
    run = copy_of(name)
    before = snapshot(run)
    refused(schokoly("run", "--resume", "--out", run, "--games", 100), "cannot resume")
    assert {p: v for p, v in snapshot(run).items() if p.name != ".lock"} == before


def test_old_and_new_games_of_the_same_bots_are_rated_together(tmp_path):
    new = tmp_path / "new"
    rules = "rules.unplayed_tiles=24"
    play(new, "--bot=thrifty", "--bot=random", "--set", rules, "--games", 10, "--seed", 2)
    board = simulator.open_run(STORED / "c3032f0/compare", new).leaderboard()
    assert board.select("bot", "games").rows() == [("thrifty", 50), ("random", 50)]


def test_a_league_takes_a_new_entry(copy_of):
    league = copy_of("c3032f0/league")
    assert "expert" in enter(league, "thrifty")  # it plays otherwise now, so it is retired
    assert opponents(league, "thrifty") == {"random", "greedy", "mine", "mine@2", "first", "opener"}
    enter(league, "expert")
    board = simulator.open_run(league).leaderboard()
    assert board["variant"].n_unique() == 1 and {"expert", "expert@2"} < set(board["bot"])


def test_a_league_that_was_stopped_goes_on_without_the_bots_that_changed(copy_of):
    league = copy_of("c3032f0/league")
    parts(runs_in(league)[-1], "scores")[-1].unlink()
    enter(league)
    assert opponents(league, "mine@2") >= {"random", "greedy", "mine", "first", "opener"}
    (remark,) = simulator.open_run(league).remarks  # and none on an unfinished run
    assert remark.startswith("Provisional: expert did not learn")


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="its bot is Python 3.11's bytecode")
def test_a_league_with_a_bot_from_a_notebook_takes_a_new_entry(copy_of):
    league = copy_of("c3032f0/notebook_league")
    enter(league, "greedy")
    assert opponents(league, "greedy") == {"cautious", "random"}
