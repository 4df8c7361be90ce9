"""A real head and worker nodes, each in its own namespaces, joined by a bridge with no way out.

The head is started by `ray start`. The worker nodes are not: it will not join a cluster under the
setting that keeps Ray from finding its address by way of a public one. They keep that setting, and
are started with their addresses given, as Ray's own `cluster_utils` starts its nodes.
"""

import contextlib
import os
import secrets
import shutil
import sys
from pathlib import Path

import pytest

import simulator
from simulator.shipped_files import STRATEGIES
from simulator.workers.relay import messages
from tests.tournament.commands import assert_same_rows, bots, manifest, play
from tests.tournament.namespaces import PATIENCE, SCHOKOLY, Machine, wait_for

HEAD = "10.77.0.1"
ADDRESS = f"{HEAD}:6379"
NODE = """
import sys
from ray._private import node, parameter
settings = parameter.RayParams(
    gcs_address=sys.argv[1], node_ip_address=sys.argv[2], num_cpus=1, num_gpus=0,
    object_store_memory=100_000_000, include_log_monitor=False,
)
node.Node(settings, head=False, shutdown_at_exit=False, spawn_reaper=False)
"""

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


class Cluster(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.hidden = folder / "the driver's"
        self.hidden.mkdir()
        (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
        # What keeps a local Ray from reaching out. Nodes are told their addresses instead.
        self.settings = {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",  # a head reports there even that its reports are off
            "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
        }
        self.head = self.enter_context(Machine())
        self.head.environment |= self.settings
        self.head.run("sh", "-c", f"ip link add hub type bridge && {_up('hub', HEAD)}")

    def start_head(self):
        # A dead node is noticed in seconds, and not in half a minute.
        checks = {"RAY_health_check_period_ms": "1000", "RAY_health_check_initial_delay_ms": "0"}
        options = ["--head", "--port=6379", "--num-cpus=0", "--include-dashboard=false"]
        options += [f"--node-ip-address={HEAD}", "--object-store-memory=100000000"]
        self._start(self.head, "head", ["-m", "ray.scripts.scripts", "start", *options], checks)

    def add_node(self, number, environment=None):
        node = self.enter_context(Machine(beside=self.head))
        node.environment |= self.settings
        cable = f"ip link add to{number} master hub up type veth peer name eth0 netns {node.pid}"
        self.head.run("sh", "-c", cable)
        node.run("sh", "-c", _up("eth0", address := f"10.77.0.{number + 1}"))
        node.run("mount", "-t", "tmpfs", "tmpfs", self.hidden)
        sign = {"NODE_SIGN": str(self.folder / f"node-{number}")}
        self._start(node, address, ["-c", NODE, ADDRESS, address], sign | (environment or {}))
        return node

    def has_played(self, number):
        return (self.folder / f"node-{number}").exists()

    def _start(self, machine, name, words, environment):
        # The nodes' home is not the tester's, but they need not compile the engine again.
        cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        private = {"HOME": str(self.folder), "XDG_CACHE_HOME": cache}
        with (self.folder / f"{name}.log").open("w") as log:
            process = machine.start(
                sys.executable, *words, cwd="/", stdout=log, stderr=log,
                environment=private | environment,
            )  # fmt: skip
        assert process.wait(PATIENCE) == 0, Path(log.name).read_text()


def _up(device, address):
    return f"ip address add {address}/24 dev {device} && ip link set {device} up"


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
    played += ["simulator/new/room.py", "strategies/greedy.py", "strategies/expert_weights.json"]
    monkeypatch.setattr(simulator, "__file__", str(tmp_path / "simulator/__init__.py"))
    monkeypatch.setattr(messages, "STRATEGIES", tmp_path / "strategies")
    seen = [messages.release.__wrapped__()]
    for name in [*played, "simulator/report/page.py"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("#")
        seen.append(messages.release.__wrapped__())
    assert len(set(seen)) == 1 + len(played) and seen[-1] == seen[-2]


def test_an_address_that_does_not_answer_fails(cluster, tmp_path):
    impatient = (
        "import socket; from simulator.workers import on_ray; on_ray.ANSWER_SECONDS = 4\n"
        "mute = socket.create_server(('127.0.0.1', 6379))\n"
        "from simulator.cli import main; main()"
    )
    words = ["run", *bots("random"), "--address", "127.0.0.1:6379", "--out", tmp_path / "run"]
    driver = cluster.head.start(sys.executable, "-c", impatient, *words)
    _, err = driver.communicate(timeout=PATIENCE)
    assert driver.returncode == 1
    assert err.splitlines()[-1].startswith("Error: no Ray cluster answered at 127.0.0.1:6379")
    cluster.head.assert_left_clean()
