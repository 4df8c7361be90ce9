"""Runs on a real cluster, whose nodes come and go."""

import shutil
import sys
from pathlib import Path

import pytest

import simulator
from simulator.shipped_files import STRATEGIES
from simulator.workers.relay import messages
from tests.commands import assert_same_rows, bots, manifest, play
from tests.tournament.clusters import ADDRESS, Cluster
from tests.tournament.namespaces import PATIENCE, SCHOKOLY, wait_for

#: It leaves a file on each node, and is slow until the test lets the run end.
BOT = """
import os, pathlib, time
from helper import pick
DATA = ["weights.txt"]
WEIGHT = int(pathlib.Path(__file__).with_name("weights.txt").read_text())
def choose(view, moves, rng):
    if view.turn < 2 and (sign := os.environ.get("NODE_SIGN")):
        pathlib.Path(sign).touch()
        time.sleep(0 if pathlib.Path(sign).with_name("hurry").exists() else 0.2)
    return pick(moves, rng, WEIGHT)
"""
HELPER = "def pick(moves, rng, weight):\n    return moves[rng.randrange(weight) % len(moves)]\n"


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        yield cluster


@pytest.mark.slow
def test_nodes_join_die_and_are_turned_away_and_the_rows_are_the_same(cluster, tmp_path):
    for name, text in {"mine.py": BOT, "helper.py": HELPER, "weights.txt": "500"}.items():
        (cluster.hidden / name).write_text(text)
    options = [*bots(cluster.hidden / "mine.py", "greedy"), "--games", 2000, "--seed", 1]
    play(tmp_path / "here", *options)
    old = shutil.copytree(Path(simulator.__file__).parent, tmp_path / "old" / "simulator")
    with (shutil.copytree(STRATEGIES, old.with_name("strategies")) / "greedy.py").open("a") as bot:
        bot.write("# another bot\n")

    cluster.start_head()
    first = cluster.add_node(1)
    out, log = cluster.hidden / "run", tmp_path / "driver.log"
    with log.open("w") as err:
        words = ["run", *options, "--address", ADDRESS, "--out", out]
        driver = cluster.head.start(*SCHOKOLY, *words, stderr=err)

    def reached(condition, what):
        wait_for(lambda: driver.poll() is not None or condition(), what)
        assert driver.poll() is None, log.read_text()

    reached(lambda: cluster.has_played(1), "the first node")
    cluster.add_node(2)
    reached(lambda: cluster.has_played(2), "the node that joined")
    first.kill()
    cluster.add_node(3, {"PYTHONPATH": str(old.parent)})
    reached(lambda: "10.77.0.4: it has schokoly" in log.read_text(), "the report")
    (tmp_path / "hurry").touch()
    driver.communicate(timeout=PATIENCE)

    assert driver.returncode == 0, log.read_text()
    assert not cluster.has_played(3)
    assert manifest(out)["first_forfeits"] == {}
    assert_same_rows(out, tmp_path / "here")
    assert cluster.head.processes("gcs_server"), "the user's cluster was stopped"


def test_the_version_check_covers_all_that_a_worker_runs(tmp_path, monkeypatch):
    played = ["simulator/api.py", "simulator/files.py", "simulator/config/model.py"]
    played += ["simulator/new/room.py", "strategies/greedy.py", "strategies/weights.json"]
    monkeypatch.setattr(simulator, "__file__", str(tmp_path / "simulator/__init__.py"))
    monkeypatch.setattr(messages, "STRATEGIES", tmp_path / "strategies")
    seen = [messages.code_version.__wrapped__()]
    for name in [*played, "simulator/report/page.py"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("#")
        seen.append(messages.code_version.__wrapped__())
    assert len(set(seen)) == 1 + len(played) and seen[-1] == seen[-2]


@pytest.mark.slow
def test_rays_advice_on_a_missing_token_is_passed_on_whole(cluster, tmp_path):
    cluster.start_head()
    del cluster.head.environment["RAY_AUTH_TOKEN"]
    words = ["run", *bots("random"), "--address", ADDRESS, "--out", tmp_path / "run"]
    driver = cluster.head.start(*SCHOKOLY, *words, environment={"HOME": str(tmp_path)})
    _, err = driver.communicate(timeout=PATIENCE)
    assert driver.returncode == 1
    assert "get-auth-token" in err and "for more information." in err, err


def test_an_address_that_does_not_answer_fails(cluster, tmp_path):
    impatient = (
        "import socket; from simulator.workers import ray_session\n"
        "ray_session.CONNECT_SECONDS = 4\n"
        "mute = socket.create_server(('127.0.0.1', 6379))\n"
        "from simulator.cli import main; main()"
    )
    words = ["run", *bots("random"), "--address", "127.0.0.1:6379", "--out", tmp_path / "run"]
    driver = cluster.head.start(sys.executable, "-c", impatient, *words)
    _, err = driver.communicate(timeout=PATIENCE)
    assert driver.returncode == 1
    assert err.splitlines()[-1].startswith("Error: no Ray cluster answered at 127.0.0.1:6379")
    cluster.head.assert_left_clean()
