"""Interrupts, and what `resume` makes of the runs that they leave."""

import itertools
import shutil
from pathlib import Path

import polars as pl
import pytest

import simulator
from simulator.tournament import backlog
from simulator.tournament.tournament import Tournament
from tests.commands import (
    assert_same_rows,
    manifest,
    parts,
    play,
    refused,
    rows,
    schokoly,
    snapshot,
)

HERE = {"workers": 0, "progress": False}
HANDICAPS = {"rules.handicap": [[2, 0], [4, 0], [6, 0], [30, 0]]}
CALLS = {
    "run": {"bots": ["random", "greedy"], "games": 400},
    "sweep": {"bots": ["random"], "games": 100, "sweep": HANDICAPS},
    "compare": {"new": "thrifty", "old": "thrifty:price=3", "elo1": 30, "alpha": 0.01},
    "tune": {"bots": ["greedy"], "games": 500, "sweep": HANDICAPS, "budget": 0.6},
}


@pytest.fixture(autouse=True)
def _in_small_parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(backlog, "MAX_PART_GAMES", 60)


def call(command, out, **keys):
    return getattr(simulator, command)(out=out, **CALLS[command] | HERE | {"seed": 2} | keys)


def interrupted(command, out, stops):
    """Ctrl-C comes at the first part for which `stops(tournament, count)` holds."""
    commit, counts = Tournament._commit, itertools.count(1)

    def commit_and_stop(tournament, outcome):
        part = commit(tournament, outcome)
        if stops(tournament, next(counts)):
            raise KeyboardInterrupt
        return part

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Tournament, "_commit", commit_and_stop)
        call(command, out)


@pytest.mark.parametrize("command", CALLS)
def test_an_interrupt_keeps_what_is_finished_and_says_how_to_resume(command, capsys):
    interrupted(command, "cut", lambda _, count: count == 2)
    assert manifest(Path("cut"))["status"] == "interrupted"
    kept = snapshot("cut/scores")
    hint = capsys.readouterr().err.splitlines()[-1].removeprefix("To go on: ")
    assert (hint, len(kept)) == (f"simulator.{command}(out='cut', resume=True)", 3)
    resumed, whole = eval(hint.replace(")", ", workers=0)")), call(command, "whole")
    assert kept.items() <= snapshot("cut/scores").items()
    assert_same_rows(Path("cut"), Path("whole"))
    if command in ("compare", "tune"):
        assert resumed.table.with_columns(pl.selectors.float().round(9)).equals(
            whole.table.with_columns(pl.selectors.float().round(9))
        )


@pytest.mark.parametrize(
    "stops",
    [
        lambda tournament, _: not tournament.missing(),
        lambda tournament, _: tournament.manifest.games > 600,
        lambda tournament, _: tournament.path.name == "confirmation",
    ],
    ids=["between rounds", "in a later round", "confirming"],
)
def test_a_tune_plays_the_same_games_wherever_it_was_stopped(stops):
    interrupted("tune", "cut", stops)
    for part in parts(Path("cut"), "scores")[1:]:  # their deals are played again, in other parts
        part.unlink()
    assert schokoly("tune", "--resume", "--out", "cut", "--workers", 0).status == 0
    call("tune", "whole")
    for folder in ("", "confirmation"):
        assert_same_rows(Path("cut", folder), Path("whole", folder))
        assert schokoly("verify", Path("cut", folder), "--workers", 0).status == 0


@pytest.mark.parametrize("command", ["compare", "tune"])
def test_a_finished_experiment_resumes_to_the_same_table_and_is_not_changed(command):
    first, before = call(command, "out"), snapshot("out/scores")
    assert call(command, "out", resume=True).table.equals(first.table)
    assert snapshot("out/scores") == before


def test_an_undecided_comparison_goes_on_with_more_games():
    assert call("compare", "short", max_games=10).verdict == "undecided"
    longer = simulator.compare(out="short", resume=True, max_games="100k", **HERE)
    assert longer.table.equals(call("compare", "whole").table)
    assert_same_rows(Path("short"), Path("whole"))


@pytest.mark.parametrize(
    ("began", "words", "phrase"),
    [
        ("compare", ["compare", "--elo1", 5], "--elo1: it is 30 in the run and 5 here"),
        ("compare", ["compare", "greedy", "random"], "bots is"),
        ("compare", ["run"], "give --resume to `compare`"),
        ("tune", ["tune", "--budget", 1], "--budget: it is 0.6 in the run"),
        ("tune", ["tune", "--set", "target.seat_gap=0.1"], "target.seat_gap is 0.0 in the run"),
        ("tune", ["tune", "--games", 900], "games is 500 in the run"),
        ("tune", ["compare"], "begun by `schokoly tune`"),
        ("sweep", ["tune"], "begun by `schokoly sweep`"),
    ],
)
def test_an_experiment_does_not_resume_with_other_settings(began, words, phrase):
    interrupted(began, "cut", lambda *_: True)
    before = snapshot("cut")
    refused(schokoly(*words, "--resume", "--out", "cut", "--workers", 0), phrase)
    assert snapshot("cut") == before


def test_added_variants_alone_are_played():
    Path("more.toml").write_text(
        'bots = ["random"]\n[sweep]\nrules.hand_size = [4, 3]\n'
        "rules.handicap = [[30, 0], [6, 0], [4, 0], [2, 0]]"
    )
    call("sweep", "grown")
    before = snapshot("grown/scores")
    assert "400 games of 4 variants" in play("grown", "more.toml", "--resume", command="sweep").err
    assert before.items() <= snapshot("grown/scores").items()

    def by_name(run):
        named = run.scores.join(run.variants.select("variant", "name"), on="variant")
        return named.drop("variant", "game_id").sort("name", "deal", "seat").collect()

    grown = simulator.open_run("grown")
    whole = simulator.sweep("more.toml", games=100, seed=2, **HERE)
    assert by_name(grown).equals(by_name(whole))
    assert set(grown.balance("seat_gap")["hand_size"]) == {3, 4}
    assert schokoly("verify", "grown", "--workers", 0).status == 0
    assert "nothing to play" in play("grown", "--resume", command="sweep").err


def test_a_run_grows_into_a_sweep_and_takes_new_metrics():
    call("run", "out", games=20)
    keys = {"sweep": {"rules.players": [3]}, "metrics": {"close": "margin <= 3"}}
    simulator.sweep(out="out", resume=True, **keys, **HERE)
    assert simulator.open_run("out").balance("close")["variant"].unique().len() == 2


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_an_older_manifest_loses_no_game(command):
    call(command, "out", games=20)
    older = Path("out/run.json").read_bytes()
    call(command, "out", games=200, resume=True)
    before = snapshot("out/scores")
    Path("out/run.json").write_bytes(older)
    assert "run.json was older" in play("out", "--resume").err
    assert snapshot("out/scores") == before
    assert manifest(Path("out"))["config"]["games"] == 200
    assert schokoly("verify", "out", "--workers", 0).status == 0


def test_a_manifest_that_cannot_be_this_runs_deletes_nothing():
    call("sweep", "out")
    call("sweep", "fewer", sweep={"rules.handicap": [[2, 0]]})
    call("sweep", "other", seed=3)
    games = rows(Path("out"), "scores")
    for folder, phrase in (("fewer", "run.json knows nothing"), ("other", "with the seed in")):
        shutil.copy(f"{folder}/run.json", "out")
        refused(schokoly("run", "--resume", "--out", "out", "--workers", 0), phrase)
        assert rows(Path("out"), "scores").equals(games)
