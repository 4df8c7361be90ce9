"""`simulator.run`, `sweep`, `compare` and `tune` agree with the commands of those names."""

import json
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import simulator
from simulator import api
from simulator.progress import Progress
from tests.bots.helpers import write
from tests.commands import assert_same_rows, bots, manifest, play, refused, schokoly, snapshot
from tests.tournament.namespaces import wait_for

SMALL = {"games": 20, "seed": 3, "workers": 0}
CONFIG = """
games = 2000
seed = 1
bots = ["thrifty"]
record = "scores"
[sweep]
"rules.players, rules.handicap" = [[2, [4, 0]], [2, [20, 0]], [3, [2, 1, 0]]]
[metrics]
close = "margin <= 3"
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config.toml").write_text(CONFIG)


def test_run_gives_the_commands_rows_and_leaderboard(capsys):
    run = simulator.run(bots=["greedy", "random"], rules={"players": 3}, **SMALL)
    words = [*bots("greedy", "random"), "--players", 3, "--games", 20, "--seed", 3]
    printed = json.loads(play("command", *words, "--format", "json").out)
    assert_same_rows(run.path, Path("command"))
    assert run.leaderboard()["elo"].to_list() == [row["elo"] for row in printed]
    assert isinstance(run, simulator.Run) and run.path.parent == Path.cwd() / "results"
    out, err = capsys.readouterr()
    assert (out, f"with seed 3 into results/{run.path.name}" in err) == ("", True)


def scores_of(run):
    return run.scores.drop("run").collect()


def test_a_file_a_dict_and_keys_give_one_sweep():
    play("command", "config.toml", "--games", 20, command="sweep")
    steps = [(2, np.array([4, 0])), (np.int64(2), (20.0, 0)), (3, range(2, -1, -1))]
    config = {"bots": "thrifty", "seed": 1, "sweep": {("rules.players", "rules.handicap"): steps}}
    runs = [
        simulator.sweep(Path("config.toml"), games="20", workers=0),
        simulator.sweep(config | {"games": 5}, games=2e1, workers=0),
        simulator.sweep(**config, games=20, workers=0, move_seconds=None),
    ]
    expected = simulator.open_run("command")
    assert expected.variants.select("players", "handicap").collect().rows() == [
        (2, [0, 0]),
        (2, [4, 0]),
        (2, [20, 0]),
        (3, [2, 1, 0]),
    ]
    for run in runs:
        assert scores_of(run).equals(scores_of(expected))
        assert run.variants.drop("run").collect().equals(expected.variants.drop("run").collect())


def test_a_table_among_the_keys_changes_only_what_it_names():
    config = {"bots": ["random"], "rules": {"hand_size": 2, "handicap": [1, 0]}}
    run = simulator.run(config, rules={"players": 3, "handicap": None}, **SMALL)
    assert run.variants.select("hand_size", "handicap").collect().row(0) == (2, [0, 0, 0])


def test_compare_gives_the_commands_verdict():
    compared = simulator.compare("thrifty", "greedy", elo1=40, seed=1, workers=0)
    words = ("thrifty", "greedy", "--elo1", 40, "--seed", 1, "--format", "json")
    assert compared.table.to_dicts() == json.loads(play("command", *words, command="compare").out)
    assert (compared.verdict, compared.elo > 100) == ("stronger", True)
    assert compared.run.games.collect().height == compared.games
    assert_same_rows(compared.run.path, Path("command"))


def test_tune_gives_the_commands_winner_and_rules_that_can_be_played():
    tuned = simulator.tune("config.toml", budget=0.9, workers=0)
    printed = play("command", "config.toml", "--budget", 0.9, "--format", "json", command="tune")
    assert tuned.table.to_dicts() == json.loads(printed.out)
    assert tuned.rules == api.Rules(handicap=[4, 0])
    assert scores_of(tuned.search).equals(scores_of(simulator.open_run("command")))
    assert set(tuned.confirmation.games.collect()["variant"]) == {1}
    again = simulator.run(bots=["random"], rules=tuned.rules, **SMALL)
    assert again.variants.collect()["handicap"].to_list() == [[4, 0]]


def test_tune_makes_a_bot_stronger():
    tuned = simulator.tune(
        bots=["thrifty:name=Mine-2", "greedy"],
        schedule="gauntlet",
        sweep={"bots.Mine-2.price": [0, 1]},
        target={"bot_result.Mine-2": "max"},
        **SMALL | {"games": 400},
    )
    assert (tuned.winner.name, tuned.verdict) == ("base", None)
    assert set(tuned.table["key"]) == {"Mine-2"}
    weakest = simulator.tune(
        tuned.config.model_dump(exclude={"parameters", "target"}),
        target={"bot_result.greedy": "MAX"},
        workers=0,
    )
    assert weakest.changes["bots.Mine-2.price"] in (0, 1)


@pytest.mark.parametrize("close", ["margin <= 3", pl.col("margin") <= 3], ids=["sql", "polars"])
def test_a_users_metric_is_a_target(close):
    tuned = simulator.tune(
        bots=["greedy"],
        sweep={"rules.handicap": [[60, 0], [5, 0]]},
        metrics={"close": close},
        target={"close": "min"},
        **SMALL | {"games": 600},
    )
    assert tuned.rules.handicap == (60, 0)
    games = tuned.confirmation.games.collect()
    assert tuned.table["value"][0] == pytest.approx((games["margin"] <= 3).mean())
    assert tuned.confirmation.balance("close")["value"][0] == tuned.table["value"][0]
    stored = manifest(tuned.search.path)["config"]["metrics"]
    assert stored == ({"close": close} if isinstance(close, str) else {})


@pytest.mark.parametrize(
    ("command", "keys", "words"),
    [
        ("run", {"bots": ["gredy"]}, ["--bot", "gredy"]),
        ("run", {}, []),
        ("run", {"bots": ["greedy"], "gamez": 3}, ["--bot", "greedy", "--set", "gamez=3"]),
        ("run", {"bots": ["greedy"], "rules": {"players": 5}}, ["--bot=greedy", "--players=5"]),
        ("run", {"bots": ["greedy"], "workers": -1}, ["--bot=greedy", "--workers=-1"]),
        ("run", {"resume": True}, ["--resume"]),
        ("sweep", {"config": "confg.toml"}, ["confg.toml"]),
        (
            "sweep",
            {"config": "config.toml", "metrics": {"close": "margn < 3"}},
            ["config.toml", "--set", "metrics.close=margn < 3"],
        ),
        ("compare", {"new": "greedy"}, ["greedy"]),
        (
            "compare",
            {"new": "greedy", "old": "random", "beta": 1},
            ["greedy", "random", "--beta=1"],
        ),
        ("tune", {"config": "config.toml", "budget": 0}, ["config.toml", "--budget=0"]),
        (
            "tune",
            {"config": "config.toml", "target": {"seat_result.7": "max"}},
            ["config.toml", "--set", "target.seat_result.7=max"],
        ),
    ],
)
def test_bad_input_has_the_commands_message_and_writes_nothing(command, keys, words):
    with pytest.raises(simulator.BadInputError) as refusal:
        getattr(simulator, command)(out="out", **keys)
    assert schokoly(command, *words, "--out", "out") == (2, "", f"Error: {refusal.value}\n")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"config": 3}, "a path or a dict"),
        ({"bots": [3]}, "bots must be a list"),
        ({"bots": {"greedy"}}, "set"),
        ({"workers": "2"}, "--workers must be from 0"),
        ({"workers": True}, "--workers must be from 0"),
        ({"out": 3}, "a folder's path"),
        ({"games": float("nan")}, "games must be a whole number"),
        ({"rules": 3}, "must be a table"),
        ({"rules": {3: 4}}, "unknown rule '3'"),
        ({"rules": {"handicap": {4, 0}}}, "rules.handicap"),
        ({"sweep": {"rules.smarties": range(10**12)}}, "more than 1,000,000 values"),
        ({"sweep": {"rules.players, rules.smarties": [2, 3]}}, "a list of 2 values"),
        ({"sweep": {"rules.players, rules.smartys": [[2, 3]]}}, "did you mean 'smarties'"),
        (
            {"sweep": {"rules.players, rules.smarties": [[2, 3]], "rules.players": [3]}},
            "rules.players is given twice",
        ),
        ({"target": {"seat_gap.0": 0}}, "has no keys"),
        ({"target": {"seat_gap": "most"}}, '"max" or "min"'),
        ({"metrics": {"seat_gap": "margin"}}, "built-in"),
        ({"metrics": {"a": {"move": "stacked"}}}, "did you mean 'moves'"),
        ({"workers": simulator.Workers(0), "address": "auto"}, "give the address to Workers"),
    ],
)
def test_wrong_arguments_are_bad_input(keys, phrase):
    with pytest.raises(simulator.BadInputError, match=phrase):
        simulator.sweep(**{"bots": ["greedy"], "workers": 0} | keys)
    assert not Path("results").exists()


def test_a_run_is_never_overwritten():
    run = simulator.run(bots=["random"], out="out", **SMALL)
    before = snapshot(run.path)
    with pytest.raises(simulator.BadInputError, match="already holds a run"):
        simulator.run(bots=["greedy"], out="out", **SMALL)
    assert snapshot(run.path) == before


def test_a_quiet_call_with_no_folder_leaves_nothing_behind(capfd, monkeypatch):
    simulator.run(bots=["greedy"], out=False, **SMALL)  # it may have to compile
    capfd.readouterr()
    monkeypatch.setattr(signal, "signal", lambda *_: pytest.fail("a handler was installed"))
    scores = simulator.run(bots=["greedy"], out=False, progress=False, **SMALL).scores
    assert scores.collect().height == 40
    assert (capfd.readouterr(), list(Path().iterdir())) == (("", ""), [Path("config.toml")])


def test_threads_can_share_workers():
    def scores(price, workers=0):
        keys = SMALL | {"workers": workers, "progress": False}
        return scores_of(simulator.run(bots=[f"thrifty:price={price}", "greedy"], **keys))

    with simulator.Workers(0) as workers, ThreadPoolExecutor(3) as threads:
        together = list(threads.map(scores, range(6), [workers] * 6))
    assert all(frame.equals(scores(price)) for price, frame in enumerate(together))


@pytest.mark.parametrize("command", ["run", "league"])
def test_a_change_of_folder_has_no_effect_on_a_call(command, tmp_path):
    class Wandering(Progress):
        def say(self, text):
            os.chdir(tempfile.mkdtemp(dir=tmp_path / "elsewhere"))

    Path("elsewhere").mkdir()
    folder = {"out" if command == "run" else "folder": "out"}
    keys = {"bots": ["random", "greedy"], "progress": Wandering(), **folder, **SMALL}
    assert getattr(simulator, command)(**keys).games.collect().height == 20
    assert Path.cwd() != tmp_path and list(tmp_path.rglob("out")) == [tmp_path / "out"]


@pytest.mark.parametrize("url", ["GS://games", "file:///one", "abfs://a@b/c"])
def test_a_url_is_no_folder(url):
    for words in (["run", "--bot=random", "--out"], ["league"], ["init"], ["sweep"], ["verify"]):
        refused(schokoly(*words, url), f"{url} is a URL")
    for given in (url, Path(url)):
        with pytest.raises(simulator.BadInputError, match="is a URL"):
            simulator.run(bots=["random"], out=given, **SMALL)
        with pytest.raises(simulator.BadInputError, match="is a URL"):
            simulator.league(given, ["random"], **SMALL)
    run = simulator.run(bots=["random"], out=False, **SMALL)
    for call in (simulator.open_run, run.report, partial(run.replay, 0)):
        with pytest.raises(simulator.BadInputError, match="is a URL"):
            call(url)
    refused(schokoly("report", run.path, "--charts", url), "is a URL")
    assert list(Path().iterdir()) == [Path("config.toml")]


def test_records_are_not_written_where_ray_deletes_them(tmp_path, monkeypatch):
    job = tmp_path / "session_1/runtime_resources/working_dir_files/_ray_pkg_1"
    job.mkdir(parents=True)
    monkeypatch.chdir(job)
    for words in (["run", "--bot=random"], ["run", "--bot=random", "--out=x"], ["league", "x"]):
        refused(schokoly(*words, "--workers", 0), "which Ray deletes")
    for out in (tmp_path / "kept", False):
        simulator.run(bots=["random"], out=out, **SMALL)
    assert list(job.iterdir()) == []


def test_a_call_that_turns_to_ray_lets_another_threads_bots_play_on(monkeypatch):
    waits = "import pathlib, time\ndef choose(view, moves, rng):\n"
    waits += f"    if view.turn == 0:\n        pathlib.Path({str(Path.cwd())!r}, 'began').touch()\n"
    waits += "        time.sleep(0.3)\n    return moves[0]"
    monkeypatch.setattr(simulator.Workers, "_start_ray", lambda self: None)
    with ThreadPoolExecutor(1) as thread, simulator.Workers(1) as workers:
        bot = write(Path(), {"waits.py": waits})
        other = thread.submit(simulator.run, bots=[bot], **SMALL | {"games": 2})
        wait_for(lambda: Path("began").exists() or other.done(), "the bot")
        workers.prepare([], timed=False)
        assert set(other.result().scores.collect()["end"]) == {"played"}


def test_a_parameters_file_is_found_beside_the_config():
    files = {
        "study/sweep.toml": 'bots = ["../end.py:at=a.txt"]\nsweep."bots.end.at" = ["b.txt"]',
        "study/a.txt": "0",
        "study/b.txt": "-1",
        "end.py": "class Bot:\n"
        "    def __init__(self, at=''): self.at = int(open(at).read())\n"
        "    def choose(self, view, moves, rng): return moves[self.at]",
    }
    scores = simulator.sweep(write(Path(), files), **SMALL | {"games": 1}).scores.collect()
    assert set(scores["end"]) == {"played"}
    assert (
        scores.filter(variant=0)["score"].to_list() != scores.filter(variant=1)["score"].to_list()
    )
