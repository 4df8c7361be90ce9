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
        return named.drop("variant", "game_id", "run").sort("name", "deal", "seat").collect()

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


def by_lineup(run, table):
    """A table's rows without what depends on the order in which the games were added."""
    games = run.games.select("game_id", game="lineup", dealt="deal", first="bot_0")
    found = getattr(run, table).join(games, "game_id").drop("game_id", "run").collect()
    return found.sort("variant", "game", "dealt", "first", maintain_order=True)


@pytest.mark.parametrize("schedule", ["self-play", "all"])
def test_a_bot_that_is_added_to_a_sweep_plays_as_if_it_had_been_there(schedule):
    def sweep(out, bots, sizes=(3,), **keys):
        axis = {"rules.hand_size": list(sizes)}
        config = {"bots": bots, "sweep": axis, "schedule": schedule, "seed": 2}
        return simulator.sweep(config, out=out, **HERE, **keys)

    per_deal = {"self-play": (2, 3), "all": (4, 9)}[schedule]
    before = sweep("grown", ["random", "greedy"], games=10 * per_deal[0]).scores.collect()
    files = snapshot("grown/scores")
    for _ in range(2):  # as after an interrupt
        play("grown", "--resume", "--bot", "thrifty", command="sweep")
    assert files.items() < snapshot("grown/scores").items()
    bots = ["thrifty", "random", "greedy"]
    grown = sweep("grown", bots, (3, 2), resume=True, games=20 * per_deal[0])
    whole = sweep("whole", bots, (3, 2), games=20 * per_deal[1])
    for table in ("scores", "moves"):
        assert by_lineup(grown, table).equals(by_lineup(whole, table))
    assert grown.variants.drop("run").collect().equals(whole.variants.drop("run").collect())
    # A game has one id, in the files and in the commands, and keeps it.
    stored = rows(Path("grown"), "scores").select("game_id", "seat", "bot", "score")
    read = grown.scores.select(stored.columns).sort("game_id", "seat").collect()
    assert read.rows() == stored.rows() and set(before[stored.columns].rows()) < set(stored.rows())
    last = stored.row(-1, named=True)
    assert grown.game(last["game_id"]).scores[-1]["score"] == last["score"]
    assert schokoly("verify", "grown").status == 0
    assert simulator.runs("grown").select("variants", "games").rows() == [(3, 60 * per_deal[1])]
    together = simulator.open_run("grown", "whole").games.collect()
    assert together["game_id"].n_unique() == len(together) == 60 * per_deal[1]
    with pytest.raises(simulator.BadInputError, match="lacks the run's bot random"):
        sweep("grown", ["greedy", "thrifty"], (3, 2), resume=True)
