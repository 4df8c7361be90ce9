"""A league grows by the pairings that it lacks, and by nothing else."""

import errno
import io
import itertools
import json
import shlex
import shutil
from pathlib import Path
from unittest import mock

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import simulator
from simulator.records.locks import acquire_lock
from simulator.tournament.tournament import Tournament
from tests.bots.helpers import FIRST, write
from tests.commands import edit_manifest, parts, refused, schokoly, snapshot

BETTER = """
import pathlib

class Bot:
    def __init__(self, weight="weight.txt"):
        self.weight = int(pathlib.Path(weight).read_text())

    def choose(self, view, moves, rng):
        return moves[(self.weight * view.scores_after(moves)[:, view.side]).argmax()]
"""
FLAT = "def allowed(table, move):\n    return not move.stacked\n"
QUIETLY = {"games": 2, "seed": 1, "workers": 0, "progress": False}
DISK_FULL = OSError(errno.ENOSPC, "No space left on device")
BEGIN = ("--games", 40, "--seed", 1)


def league(folder, *words, status=0):
    result = schokoly("league", folder, *words, "--workers", 0, "--format", "csv")
    assert result.status == status, result.err
    return result


def board(result):
    return pl.read_csv(io.StringIO(result.out)).drop("seconds_per_move")


def games(folder):
    scores = simulator.open_run(folder).scores.drop("game_id", "run").collect()
    return scores.with_columns(pl.col("bot", "lineup").cast(pl.String)).sort(
        pl.all().exclude("start_hand")
    )


def test_an_edited_bot_is_a_new_version_and_plays_the_stored_ones(tmp_path):
    folder, mine = tmp_path / "league", write(tmp_path / "bots", {"mine.py": FIRST})
    league(folder, "random", "greedy", mine, *BEGIN)
    before = snapshot(folder / "runs")
    assert "mine is in the league already" in league(folder, mine).err
    assert snapshot(folder / "runs") == before

    for weight in (1, -1):  # the second time, only a file that a parameter names has changed
        write(tmp_path / "bots", {"mine.py": BETTER, "w.txt": str(weight)})
        league(folder, f"{mine}:weight={tmp_path / 'bots/w.txt'},name=mine")
    shutil.rmtree(tmp_path / "bots")
    rated = board(league(folder, "thrifty", "--anchor", "greedy=1500"))
    assert before.items() <= snapshot(folder / "runs").items()
    elo = dict(rated.select("bot", "elo").iter_rows())
    assert elo["greedy"] == 1500 and elo["mine@2"] > elo["mine"] > elo["mine@3"]
    assert rated.select("games", "forfeits", "league").unique().rows() == [(5 * 40, 0, 0)]
    deals = games(folder).group_by("lineup").agg(pl.col("deal").unique().sort())
    assert deals["deal"].to_list() == [list(range(20))] * 15

    again = schokoly("leaderboard", folder, "--anchor", "greedy=1500", "--format", "csv")
    assert_frame_equal(board(again), rated)
    verified = schokoly("verify", folder)
    assert verified.status == 0
    assert verified.out.count("Verified") == len(list((folder / "runs").iterdir()))
    page = simulator.open_run(folder).report().html
    assert "Ratings, version by version" in page and "<td>mine@3</td>" in page
    assert "The bot is mine." in page


def test_the_games_do_not_depend_on_how_the_league_grew(tmp_path):
    at_once, by_steps = tmp_path / "at once", tmp_path / "by steps"
    league(at_once, "random", "greedy", "thrifty:price=2", *BEGIN, "--players", 3)
    assert (
        "another bot" in league(by_steps, "random", "--games", 9, "--seed", 1, "--players", 3).err
    )
    refused(schokoly("leaderboard", by_steps), "no games yet")
    league(by_steps, "greedy")
    commit = Tournament._commit

    def interrupt(tournament, outcome):
        commit(tournament, outcome)
        raise KeyboardInterrupt

    for stop in (KeyboardInterrupt, interrupt):
        with (
            mock.patch.object(Tournament, "_commit", autospec=True, side_effect=stop),
            pytest.raises(KeyboardInterrupt),
        ):
            simulator.league(by_steps, ["thrifty:price=2"], workers=0)
    league(by_steps, "--games", 40)
    assert_frame_equal(games(by_steps), games(at_once))
    shutil.rmtree(min((by_steps / "runs").iterdir()))
    league(by_steps)
    assert_frame_equal(games(by_steps), games(at_once))


def test_a_broken_bot_is_retired_and_holds_nobody_up(tmp_path):
    folder = tmp_path / "league"
    broken = write(tmp_path, {"broken.py": FIRST.replace("moves[0]", "1 / 0")})
    failed = league(folder, broken, "random", "greedy", *BEGIN, status=1)
    assert "broken finished none of its first" in failed.err and "ZeroDivisionError" in failed.err
    assert board(league(folder))["bot"].to_list() == ["greedy", "random"]
    rated = board(league(folder, "thrifty", "--retire", "random"))
    assert dict(rated.select("bot", "games").rows()) == {"thrifty": 40, "greedy": 80, "random": 40}
    assert set(board(league(folder, "random"))["games"]) == {80}


def last_run(folder):
    return max((folder / "runs").iterdir())


def games_by_lineup(folder):
    return dict(games(folder).filter(seat=0)["lineup"].value_counts().rows())


@pytest.mark.parametrize("lost", [0, 1, -1])
def test_an_unfinished_run_with_a_retired_bot_is_set_aside_and_kept(tmp_path, lost):
    league(tmp_path, "random", "greedy", "thrifty", *BEGIN)
    whole = games(tmp_path)
    parts(last_run(tmp_path), "scores")[lost].unlink()
    before = snapshot(tmp_path / "runs")

    assert "no longer counts" in league(tmp_path, "--retire", "random").err
    assert before.items() <= snapshot(tmp_path / "runs").items()
    assert games_by_lineup(tmp_path) == {"greedy v random": 40, "greedy v thrifty": 40}
    assert simulator.open_run(tmp_path).remarks == []
    league(tmp_path, "random")
    assert_frame_equal(games(tmp_path), whole)


@pytest.mark.parametrize("finished", [True, False])
def test_a_changed_built_in_bot_is_retired_with_the_way_to_enter_it_again(tmp_path, finished):
    league(tmp_path, "random", "thrifty:price=2,name=cheap", *BEGIN)
    identity = json.loads((tmp_path / "league.json").read_text())["versions"][1]["identity"]
    for path in (tmp_path / "league.json", last_run(tmp_path) / "run.json"):
        path.write_text(path.read_text().replace(identity, "0" * len(identity)))
    if not finished:
        parts(last_run(tmp_path), "scores")[-1].unlink()
    old_scores = snapshot(last_run(tmp_path) / "scores")

    err = league(tmp_path, "--games", 42).err
    (warning,) = (line for line in err.splitlines() if "is retired" in line)
    assert warning.startswith("cheap is retired")
    league(*shlex.split(warning.partition("schokoly league")[2]))
    old_games = {"cheap v random": 40} if finished else {}
    assert games_by_lineup(tmp_path) == old_games | {"cheap@2 v random": 42}
    assert old_scores.items() <= snapshot(tmp_path).items()


def test_under_another_engine_finished_runs_still_count(tmp_path):
    league(tmp_path, "random", "greedy", "thrifty", *BEGIN)
    whole = games(tmp_path)
    parts(last_run(tmp_path), "scores")[-1].unlink()
    for run in (tmp_path / "runs").iterdir():
        edit_manifest(run, lambda stored: stored.update(engine_behaviour=0))
    before = snapshot(tmp_path / "runs")

    err = league(tmp_path).err
    assert "no longer counts" in err and "thrifty plays 2 others" in err
    assert "greedy plays" not in err
    assert before.items() <= snapshot(tmp_path / "runs").items()
    assert_frame_equal(games(tmp_path), whole)


def test_a_league_keeps_its_own_house_rule(tmp_path):
    rule = write(tmp_path, {"flat.py": FLAT})
    keys = {"workers": 0, "progress": False}
    simulator.league(
        tmp_path / "league", ["random"], rules={"house_rules": [rule]}, games=4, **keys
    )
    (tmp_path / "flat.py").unlink()

    def last(view, moves, rng):
        return moves[-1]

    run = simulator.league(tmp_path / "league", [last], **keys)
    assert run.moves.select(pl.len(), pl.sum("stacked")).collect().row(0) == (4 * 48, 0)


def test_an_edited_house_rule_is_refused_and_a_moved_one_is_not(tmp_path):
    folder, rule = tmp_path / "league", Path(write(tmp_path / "old", {"flat.py": FLAT}))
    league(folder, "random", "greedy", "--set", f"rules.house_rules={rule}", *BEGIN)
    moved = write(tmp_path / "new", {"flat.py": FLAT})
    rule.write_text(FLAT.replace("not move.stacked", "True"))
    before = snapshot(folder)
    edited = schokoly("league", folder, "thrifty", "--set", f"rules.house_rules={rule}")
    refused(edited, f"{rule} has been edited since the league began")
    assert snapshot(folder) == before
    assert board(league(folder, "thrifty", "--set", f"rules.house_rules={moved}")).height == 3

    (copy,) = folder.glob("rules/*/flat.py")
    copy.unlink()
    refused(schokoly("league", folder), "has been edited", "no copy")
    rule.write_text(FLAT)
    league(folder)
    assert copy.read_text() == FLAT


def stopped_at_write(count, error):
    """Cut the write with this number short, of those that copy a bot or save the roster."""
    write_bytes, counts = Path.write_bytes, itertools.count()

    def cut_short(path, data):
        if next(counts) == count:
            write_bytes(path, data[:5])
            raise error
        return write_bytes(path, data)

    return mock.patch.object(Path, "write_bytes", cut_short)


@pytest.mark.parametrize(("count", "error"), [*enumerate([DISK_FULL] * 5), (2, KeyboardInterrupt)])
def test_a_first_call_that_is_cut_short_leaves_no_trace_in_the_next(tmp_path, count, error):
    rule = write(tmp_path, {"flat.py": FLAT.replace("not move.stacked", "True")})
    keys = {"bots": ["random", write(tmp_path, {"mine.py": FIRST})], **QUIETLY}
    keys |= {"folder": tmp_path / "league", "rules": {"house_rules": [rule]}}
    with (
        stopped_at_write(count, error),
        pytest.raises((KeyboardInterrupt, simulator.SchokolyError)),
    ):
        simulator.league(**keys)
    (tmp_path / "league/.0123456789abcdef.part").touch()  # as a kill would leave it
    write(tmp_path, {"flat.py": FLAT})
    moves = simulator.league(**keys).moves
    assert moves.select(pl.len(), pl.sum("stacked")).collect().row(0) == (2 * 48, 0)


def test_a_full_disk_does_not_ruin_the_copy_that_two_versions_share(tmp_path):
    mine = write(
        tmp_path, {"mine.py": BETTER.replace("pathlib.Path(weight).read_text()", "weight")}
    )
    folder = tmp_path / "league"
    simulator.league(folder, [f"{mine}:weight='1',name=mine"], **QUIETLY)
    with stopped_at_write(0, DISK_FULL), pytest.raises(simulator.SchokolyError):
        simulator.league(folder, [f"{mine}:weight='2',name=mine"], **QUIETLY)
    simulator.league(folder, ["random"], **QUIETLY)
    assert games_by_lineup(folder) == {"mine v random": 2}


@pytest.mark.parametrize(
    ("lost", "retire"), [("*/mine.py", ["--retire", "mine"]), ("*/mine.py", []), ("index.json", [])]
)
def test_the_others_play_on_when_a_bots_copy_is_lost(tmp_path, lost, retire):
    folder, mine = tmp_path / "league", write(tmp_path, {"mine.py": FIRST})
    league(folder, "random", mine, "--games", 2)
    next((folder / "bots").glob(lost)).unlink()
    err = league(folder, write(tmp_path, {"other.py": FIRST}), *retire).err
    assert ("mine is retired, because the league's copy" in err) == (not retire)
    assert games_by_lineup(folder) == {"mine v random": 2, "other v random": 2}
    assert "mine plays again" in league(folder, mine).err
    assert games_by_lineup(folder)["mine v other"] == 2


def test_bad_input_changes_nothing(tmp_path):
    folder = tmp_path / "league"
    refused(schokoly("league", folder), "no league here yet")
    refused(schokoly("league", folder, "gredy"), "greedy")
    assert not folder.exists()
    league(folder, "random", "greedy", *BEGIN)
    before = snapshot(folder / "runs"), json.loads((folder / "league.json").read_text())
    unloadable = write(tmp_path, {"bad.py": "import nothing_of_this_name"})
    for words, cause in (
        (["thrifty", "--seed", 2], "seed is 1 in the league and 2 here"),
        (["thrifty", "--players", 3], "rules.players"),
        (["--games", 10], "only games may be raised"),
        (["thrifty", unloadable], "nothing_of_this_name"),
        (["thrifty", "--retire", "gredy"], "did you mean 'greedy'"),
    ):
        refused(schokoly("league", folder, *words, "--workers", 0), cause)
    refused(schokoly("leaderboard", folder, "--anchor", "greedy=high"), "a number")
    refused(schokoly("leaderboard", folder, "--anchor", "gredy=1500"), "did you mean 'greedy'")
    refused(schokoly("league", tmp_path, "greedy"), "is no league")
    lock = acquire_lock(folder)
    assert "another" in schokoly("league", folder, "thrifty").err
    lock.release()
    assert (snapshot(folder / "runs"), json.loads((folder / "league.json").read_text())) == before
