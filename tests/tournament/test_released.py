"""`released/` was written by schokoly 0.1.0, with only the bots' folder renamed: never remake it.

Every later version must go on with these runs, and rate new games together with theirs.
"""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from simulator import open_run
from tests.tournament.commands import assert_same_rows, bots, manifest, parts, play, rows, schokoly

RELEASED = Path(__file__).with_name("released")
TUNED = ["random:secure=0.5,trade=1", "thrifty:price=2", "expert:width=2,trade=false"]
ALONE = ["--set", "schedule=self-play"]
#: How to play each anew.
COMMANDS = {
    "plain": ["run", *bots("random", "greedy", "thrifty", "expert", "mcts"), *ALONE],
    "parameters": ["run", *bots(*TUNED, "mcts:iterations=8"), *ALONE, "--players", 3],
    "sweep": ["sweep", *bots("thrifty"), "--set", "sweep.bots.thrifty.price=[0,20]"],
    "data": ["run", *bots("./weighed.py", "greedy")],
    "named_file": ["run", *bots("./checkpoint.py:weights=latest.txt", "greedy")],
}


@pytest.fixture
def old(name, tmp_path, monkeypatch):
    """A copy of the run, in a working folder that has its bots' files."""
    monkeypatch.chdir(tmp_path)
    for file in RELEASED.glob(f"{name}/bots/*/*"):
        shutil.copy(file, tmp_path)
    (tmp_path / "latest.txt").write_text("-1\n")
    return shutil.copytree(RELEASED / name, tmp_path / "old")


def anew(name, out, *options):
    command, *words = COMMANDS[name]
    play(out, *words, *options, command=command)
    return out


@pytest.mark.parametrize("name", COMMANDS)
def test_it_opens_verifies_and_plays_a_lost_part_alike(name, old):
    assert open_run(old).games.collect().height == rows(old, "scores")["game_id"].n_unique() > 0
    assert schokoly("verify", old).status == 0
    parts(old, "scores")[-1].unlink()
    play(old, "--resume")
    assert_same_rows(old, RELEASED / name)


@pytest.mark.parametrize("name", ["interrupted"])
def test_an_interrupted_one_is_finished(name, old):
    assert manifest(old)["status"] == "interrupted"
    play(old, "--resume")
    assert_same_rows(old, RELEASED / "parameters")


@pytest.mark.parametrize("name", COMMANDS)
def test_it_extends_and_shares_a_leaderboard(name, old, tmp_path):
    games = manifest(old)["config"]["games"] * 3 // 2
    play(old, "--resume", "--games", games)
    new = anew(name, tmp_path / "new", "--games", games, "--seed", 1)
    if name == "data":  # the old one has a third bot, so its games have other ids
        same = pl.col("lineup").is_in(rows(new, "scores")["lineup"].implode()) & (
            pl.col("deal") < 3
        )
        both = (rows(run, "scores").filter(same).select("bot", "score") for run in (old, new))
        assert next(both).rows() == next(both).rows() != []
    else:
        for table in ("scores", "moves"):  # on disk, the old one keeps to its own columns
            assert_frame_equal(*(getattr(open_run(run), table) for run in (old, new)))
        assert rows(old, "scores").columns == rows(RELEASED / name, "scores").columns
    rated = schokoly("leaderboard", old, new, "--format=json")
    if name == "named_file":  # nobody knows what the file held then
        assert "latest.txt is another bot of the same name" in rated.err
        rated = schokoly("leaderboard", old, RELEASED / name, "--format=json")
    assert " apart, as variant" not in rated.err
    assert len(json.loads(rated.out)) == len(open_run(old).leaderboard())


@pytest.mark.parametrize("name", ["sweep"])
def test_it_reads_as_clockwise_with_no_house_rule_and_can_take_none(name, old):
    run = open_run(old)
    assert run.sql("select distinct turn_order, house_rules from variants").rows() == [
        ([0, 1], "none")
    ]
    assert run.sql("select distinct house_points from scores").rows() == [(0,)]
    more = "variants.calm.rules.house_rules=[calm_finish]"
    result = schokoly("sweep", "--resume", "--out", old, "--set", more)
    assert (result.status, "cannot add house rules" in result.err) == (2, True)
