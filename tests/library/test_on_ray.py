"""The library in a script that has started its own Ray, isolated in Linux namespaces."""

import os
import secrets
import signal
import sys
from pathlib import Path

import pytest

from tests.commands import assert_same_rows, manifest
from tests.tournament.namespaces import PATIENCE, Machine, wait_for

SCRIPT = """
import os, pathlib, signal, sys, time
import simulator

# As at a terminal: a job in the background starts with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

def last(view, moves, rng):
    return moves[-1]

def stuck(view, moves, rng):
    pathlib.Path("thinking").touch()
    time.sleep(1000)

def handlers():
    return [signal.getsignal(number) for number in signal.valid_signals()]

keys = {"bots": [last, "greedy"], "games": 40, "seed": 1}
simulator.run(**keys, workers=0, out="here")
assert "ray" not in sys.modules

import ray
ray.init("local", num_cpus=1, num_gpus=0, resources={"TPU": 0}, include_dashboard=False,
         object_store_memory=80 * 2**20, _temp_dir=os.environ["HOME"])
kept, before = ray.put("mine"), handlers()
with simulator.Workers(1) as workers:
    simulator.run(**keys, workers=workers, out="ray")
    assert handlers() == before
    for name, where in (("stuck on ray", workers), ("stuck here", 0)):
        try:
            simulator.run(bots=[stuck], workers=where, out=name)
        except KeyboardInterrupt:
            pathlib.Path(f"{name} ended").touch()
    simulator.run(**keys, workers=0, out="after")
assert ray.get(kept) == "mine" and ray.cluster_resources()["CPU"] == 1
ray.shutdown()
"""


@pytest.mark.slow
def test_a_scripts_own_ray_is_left_alone_and_ctrl_c_frees_the_workers(tmp_path):
    with Machine() as machine:
        (machine.temporary / "ray_bootstrap_config.yaml").write_text("{}")
        on_loopback = {
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
            "HOME": str(machine.temporary),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        }
        script = machine.start(sys.executable, "-c", SCRIPT, cwd=tmp_path, environment=on_loopback)
        for name in ("stuck on ray", "stuck here"):
            wait_for(lambda: (tmp_path / "thinking").exists() or script.poll(), "the bot")
            assert script.poll() is None, script.communicate()[1]
            (tmp_path / "thinking").unlink()
            script.send_signal(signal.SIGINT)
            wait_for((tmp_path / f"{name} ended").exists, "the interrupt")
            assert manifest(tmp_path / name)["status"] == "interrupted"
        _, err = script.communicate(timeout=PATIENCE)
        assert script.returncode == 0, err
        machine.assert_left_clean()
    assert_same_rows(tmp_path / "ray", tmp_path / "here")
    assert_same_rows(tmp_path / "after", tmp_path / "here")


#: The versions together exceed the object store, so Ray would move the old ones to the disk.
VERSIONS = """
import os, pathlib
import simulator

pathlib.Path("mine.py").write_text("DATA = ['model']\\ndef choose(v, moves, rng): return moves[0]")
with simulator.Workers(1) as workers:
    for version in range(5):
        pathlib.Path("model").write_bytes(bytes([version]) * 20 * 2**20)
        simulator.run(bots=["./mine.py"], games=1, workers=workers, out=False)
    spilled = pathlib.Path(os.environ["TMPDIR"]).glob("schokoly-ray-*/session_2*/*spilled*/*")
    assert (size := sum(file.stat().st_size for file in spilled)) == 0, size
"""


@pytest.mark.slow
def test_workers_keep_no_files_of_earlier_calls(tmp_path):
    with Machine() as machine:
        machine.run(sys.executable, "-c", VERSIONS, cwd=tmp_path)
