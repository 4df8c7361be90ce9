"""A real head and worker nodes that cannot see the driver's files, in a closed namespace.

The nodes share one loopback, and are started by Ray's `cluster_utils`: `ray start` will not join a
cluster while Ray is kept to loopback.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import simulator
from tests.tournament.commands import assert_same_rows, bots, manifest, play
from tests.tournament.namespaces import PATIENCE, SCHOKOLY, Machine, wait_for

#: It signs in on each node, and dawdles until the test lets the run end.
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


#: What keeps Ray from reaching out, as for the command's own.
REMEDIES = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # a head reports there even that its reports are off
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


class Cluster:
    """To its nodes, the folder `hidden` is empty."""

    def __init__(self, machine, folder, hidden):
        self.folder, self.nodes = folder, 0
        (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
        # The nodes' home is not the tester's, but they need not compile the engine again.
        cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        hiding = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            'mount -t tmpfs tmpfs "$0" && exec "$@"',
            hidden,
        ]
        with (folder / "cluster.log").open("w") as log:
            self._process = machine.start(
                *hiding, sys.executable, "-P", Path(__file__).with_name("nodes.py"),
                cwd="/", stdin=subprocess.PIPE, stderr=log,
                environment={"HOME": str(folder), "XDG_CACHE_HOME": cache},
            )  # fmt: skip
        self.address = self._answer()

    def add_node(self, **variables):
        self.nodes += 1
        self._order(add={"NODE_SIGN": str(self.folder / f"node-{self.nodes}"), **variables})

    def kill_node(self, number):
        self._order(kill=number)

    def has_played(self, number):
        return (self.folder / f"node-{number}").exists()

    def _order(self, **order):
        print(json.dumps(order), file=self._process.stdin, flush=True)
        self._answer()

    def _answer(self):
        answer = self._process.stdout.readline().strip()
        assert answer, (self.folder / "cluster.log").read_text()
        return answer


@pytest.fixture
def machine():
    with Machine() as machine:
        machine.environment |= REMEDIES
        yield machine


def test_nodes_join_die_and_are_turned_away_and_the_rows_are_the_same(machine, tmp_path):
    (hidden := tmp_path / "the driver's").mkdir()
    for name, text in {"mine.py": BOT, "helper.py": HELPER, "weights.txt": "500"}.items():
        (hidden / name).write_text(text)
    options = [*bots(hidden / "mine.py", "greedy"), "--games", 2000, "--seed", 1]
    play(tmp_path / "here", *options)
    old = shutil.copytree(Path(simulator.__file__).parent, tmp_path / "old" / "simulator")
    with (old / "__init__.py").open("a") as init:
        init.write('__version__ = "0.0.1"\n')

    cluster = Cluster(machine, tmp_path, hidden)
    cluster.add_node()
    out, log = hidden / "run", tmp_path / "driver.log"
    with log.open("w") as err:
        words = ["run", *options, "--address", cluster.address, "--out", out]
        driver = machine.start(*SCHOKOLY, *words, stderr=err)

    def reached(condition, what):
        wait_for(lambda: driver.poll() is not None or condition(), what)
        assert driver.poll() is None, log.read_text()

    reached(lambda: cluster.has_played(1), "the first node")
    cluster.add_node()
    reached(lambda: cluster.has_played(2), "the node that joined")
    cluster.kill_node(1)
    cluster.add_node(PYTHONPATH=str(old.parent))
    reached(lambda: "it has schokoly 0.0.1" in log.read_text(), "the report")
    (tmp_path / "hurry").touch()
    driver.communicate(timeout=PATIENCE)

    assert driver.returncode == 0, log.read_text()
    assert not cluster.has_played(3)
    assert manifest(out)["first_forfeits"] == {}
    assert_same_rows(out, tmp_path / "here")
    assert machine.processes("gcs_server"), "the user's cluster was stopped"


def test_an_address_that_does_not_answer_fails(machine, tmp_path):
    impatient = (
        "import socket; from simulator.tournament.pool import on_ray; on_ray.ANSWER_SECONDS = 4\n"
        "mute = socket.create_server(('127.0.0.1', 6379))\n"
        "from simulator.cli import main; main()"
    )
    words = ["run", *bots("random"), "--address", "127.0.0.1:6379", "--out", tmp_path / "run"]
    driver = machine.start(sys.executable, "-c", impatient, *words)
    _, err = driver.communicate(timeout=PATIENCE)
    assert driver.returncode == 1
    assert err.splitlines()[-1].startswith("Error: no Ray cluster answered at 127.0.0.1:6379")
    machine.assert_left_clean()
