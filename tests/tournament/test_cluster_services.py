"""Ray's own ways into a cluster, and its autoscaler. Every head here has no CPUs."""

import json
import signal
import sys
from importlib.util import find_spec

import pytest

from tests.commands import assert_same_rows, bots, play
from tests.tournament.clusters import ADDRESS, HEAD, RAY, Cluster
from tests.tournament.namespaces import PATIENCE, SCHOKOLY, wait_for

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (find_spec("grpc") and find_spec("aiohttp")), reason="needs the extra test-clusters"
    ),
]

PROVIDER = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"

SIGNING_IN = """
import os, pathlib
def choose(view, moves, rng):
    if sign := os.environ.get("NODE_SIGN"):
        pathlib.Path(sign).touch()
    return rng.choice(moves)
"""

#: It prints each new state: the cores requested, and those that the cluster has.
WATCHER = f"""
import time
from ray.autoscaler.v2.sdk import get_cluster_status
last = None
while True:
    status = get_cluster_status({ADDRESS!r})
    requests = status.resource_demands.cluster_constraint_demand
    asked = sum(bundle.count for each in requests for bundle in each.bundles_by_count)
    now = asked, int(status.total_resources().get("CPU", 0))
    if now != last:
        print(*now, flush=True)
    last = now
    time.sleep(0.1)
"""


def test_a_job_and_a_client_play_on_the_cluster(tmp_path):
    (tmp_path / "mine.py").write_text(SIGNING_IN)
    options = [*bots(tmp_path / "mine.py", "greedy"), "--games", 40, "--seed", 1]
    play(tmp_path / "here", *options)
    with Cluster(tmp_path) as cluster:
        cluster.start_head("--include-dashboard=true", "--ray-client-server-port=10001")
        cluster.add_node(1)
        submit = [sys.executable, *RAY, "job", "submit", "--address", "http://127.0.0.1:8265", "--"]
        cluster.head.run(*submit, *SCHOKOLY, "run", *options, "--out", tmp_path / "job")
        assert cluster.has_played(1)
        assert_same_rows(tmp_path / "job", tmp_path / "here")

        (tmp_path / "node-1").unlink()
        laptop = cluster.add_machine(2)
        address = f"ray://{HEAD}:10001"
        laptop.run(*SCHOKOLY, "run", *options, "--address", address, "--out", tmp_path / "client")
        assert cluster.has_played(1)
        assert_same_rows(tmp_path / "client", tmp_path / "here")


def test_an_autoscaler_is_asked_at_once_and_released_however_the_command_ends(tmp_path):
    head_id = "f" * 51 + "00000"  # what Ray's provider of nodes on one machine expects
    node = {"CPU": 2, "object_store_memory": 100_000_000}
    config = {
        "cluster_name": "test",
        "provider": {"type": "external", "module": PROVIDER}
        | {"launch_multiple": True, "head_node_id": head_id}
        | {"use_node_id_as_ip": True, "disable_node_updaters": True, "gcs_address": ADDRESS},
        "available_node_types": {
            "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
            "node": {"resources": node, "node_config": {}, "min_workers": 0, "max_workers": 2},
        },
        "head_node_type": "ray.head.default",
        "max_workers": 2,
        **{f"{kind}setup_commands": [] for kind in ("", "head_", "worker_")},
        "cluster_synced_files": [],
        "file_mounts": {},
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    autoscaling = {
        "RAY_enable_autoscaler_v2": "1",
        "RAY_FAKE_CLUSTER": "1",
        "RAY_CLOUD_INSTANCE_ID": head_id,
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
    }
    with Cluster(tmp_path) as cluster, (tmp_path / "states").open("w") as states:
        options = [f"--autoscaling-config={tmp_path}/config.yaml", "--ray-client-server-port=10001"]
        cluster.start_head(*options, environment=autoscaling)
        cluster.head.start(sys.executable, "-c", WATCHER, stdout=states)

        def seen():
            return [
                tuple(map(int, s.split())) for s in (tmp_path / "states").read_text().splitlines()
            ]

        def run(name, address, *options):
            words = ["run", *bots("greedy"), "--games", "1e9", "--record", "scores", *options]
            return cluster.head.start(
                *SCHOKOLY, *words, "--address", address, "--out", tmp_path / name
            )

        def end(driver, how):
            driver.send_signal(how)
            driver.communicate(timeout=PATIENCE)
            wait_for(lambda: seen()[-1][0] == 0, "the release")

        wait_for(seen, "the watcher")
        driver = run("more than the cluster may have", ADDRESS, "--workers", 16)
        wait_for(lambda: (4, 4) in seen(), "the request to come down, and the nodes")
        end(driver, signal.SIGINT)
        assert seen()[:2] == [(0, 0), (16, 0)]  # before any game has been played

        driver = run("killed", ADDRESS, "--workers", 3)
        wait_for(lambda: seen()[-1][0] == 3, "the request")
        end(driver, signal.SIGKILL)

        driver = run("through a client", f"ray://{HEAD}:10001", "--workers", 2)
        wait_for(lambda: seen()[-1][0] == 2, "the client's request")
        end(driver, signal.SIGINT)
