"""A real head and worker nodes, each in its own namespaces, joined by a bridge with no way out.

The head is started by `ray start`. The worker nodes are not: it will not join a cluster under the
setting that keeps Ray from finding its address by way of a public one, and without that setting a
node's runtime-env agent does so even if the node was given its address. They keep the setting, and
are started as Ray's own `cluster_utils` starts its nodes.
"""

import contextlib
import os
import secrets
import sys
from pathlib import Path

from tests.tournament.namespaces import PATIENCE, Machine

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
RAY = ["-m", "ray.scripts.scripts"]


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

    def start_head(self, *more, environment=None):
        # A dead node is noticed in seconds, and not in half a minute.
        checks = {"RAY_health_check_period_ms": "1000", "RAY_health_check_initial_delay_ms": "0"}
        checks["GRPC_ENABLE_FORK_SUPPORT"] = "0"  # as docs/clusters.md advises for clients
        options = ["--head", "--port=6379", "--num-cpus=0", "--include-dashboard=false"]
        options += [f"--node-ip-address={HEAD}", "--object-store-memory=100000000"]
        self._start(
            self.head, "head", [*RAY, "start", *options, *more], checks | (environment or {})
        )

    def add_machine(self, number):
        node = self.enter_context(Machine(beside=self.head))
        node.environment |= self.settings
        cable = f"ip link add to{number} master hub up type veth peer name eth0 netns {node.pid}"
        self.head.run("sh", "-c", cable)
        node.run("sh", "-c", _up("eth0", _address(number)))
        return node

    def add_node(self, number, environment=None):
        node, address = self.add_machine(number), _address(number)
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


def _address(number):
    return f"10.77.0.{number + 1}"


def _up(device, address):
    return f"ip address add {address}/24 dev {device} && ip link set {device} up"
