"""The command as a process, on a machine of namespaces: Ray, signals and unkind surroundings."""

import ipaddress
import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

import simulator
from simulator.scratch import cache_folder
from tests.commands import assert_same_rows, bots, manifest, parts, play
from tests.tournament.namespaces import PATIENCE, SCHOKOLY, Machine, wait_for

WITNESS = """
import os, pathlib
def setup():
    with open("seen.txt", "a") as seen:
        print(os.environ["HOME"], os.environ["TMPDIR"], file=seen)
def choose(view, moves, rng):
    if view.turn == 0:
        print("chatter")
    return rng.choice(moves)
"""


@pytest.fixture
def machine():
    with Machine() as machine:
        yield machine


def test_ray_keeps_to_loopback_and_gives_the_rows_of_one_process(machine, tmp_path, monkeypatch):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    monkeypatch.chdir(tmp_path)
    (long_tmpdir := tmp_path / ("long" * 30)).mkdir()
    unkind = {"TMPDIR": str(long_tmpdir), "RAY_ADDRESS": "127.0.0.1:1"}
    (tmp_path / "witness.py").write_text(WITNESS)
    options = [*bots("./witness.py", "greedy", "random"), "--games", 300, "--seed", 1]
    machine.run(*SCHOKOLY, "run", *options, "--workers", 0, "--out", "here", environment=unkind)
    for decoy in ("simulator", "strategies"):
        (tmp_path / decoy).mkdir()
        (tmp_path / decoy / "__init__.py").write_text("raise SystemExit('the decoy was imported')")

    (tmp_path / "seen.txt").write_text("")
    strace = ["strace", "-f", "--seccomp-bpf", "-o", tmp_path / "trace"]
    process = machine.start(
        *strace, "-e", "trace=bind,connect,sendto,sendmsg,sendmmsg,openat",
        *SCHOKOLY, "run", *options, "--workers", 2, "--out", "ray", "--format", "csv",
        environment=unkind,
    )  # fmt: skip
    out, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, err
    assert "chatter" not in out
    assert_same_rows(tmp_path / "ray", tmp_path / "here")
    seen = (tmp_path / "seen.txt").read_text().splitlines()
    assert len(seen) > 1
    assert set(seen) == {f"{os.environ['HOME']} {long_tmpdir}"}

    trace = (tmp_path / "trace").read_text()
    # Ray got as far as the point at which it would ask the metadata services.
    assert 'ray_bootstrap_config.yaml", O_RDONLY' in trace
    addresses = set(re.findall(r'inet_addr\("(.*?)"\)|inet_pton\(AF_INET6, "(.*?)"', trace))
    addresses = {ipaddress.ip_address("".join(found)) for found in addresses}
    assert addresses
    assert [a for a in addresses if not (getattr(a, "ipv4_mapped", None) or a).is_loopback] == []


@pytest.mark.slow
def test_a_billion_games_begin_at_once_and_a_full_disk_leaves_a_run_that_resumes(machine, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    machine.run("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk)
    options = [*bots("random"), "--seed", 1, "--workers", 0]
    for name, games in (("huge", "1e9"), ("run", 10_000)):
        machine.run("rm", "-rf", disk / "huge")
        process = machine.start(*SCHOKOLY, "run", *options, "--games", games, "--out", disk / name)
        *_, warning, error = process.communicate(timeout=PATIENCE)[1].splitlines()
        assert process.returncode == 1
        assert re.match(r"Warning: the records need about .* and the disk has", warning)
        assert "No space left on device" in error
        assert f"schokoly run --resume --out {disk / name}" in error
    machine.run("cp", "-r", disk / "run", tmp_path / "run")
    play(tmp_path / "run", "--resume")
    play(tmp_path / "whole", *options, "--games", 10_000)
    assert_same_rows(tmp_path / "run", tmp_path / "whole")


@pytest.mark.slow
def test_hundreds_of_workers_need_no_large_shared_memory(machine, tmp_path):
    machine.run("mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", "/dev/shm")
    lazy = (  # or Ray would start them all, wanted or not
        "from simulator.workers.relay.sandbox import _LOCAL_RAY as settings\n"
        "settings |= {'RAY_enable_worker_prestart': '0', 'RAY_prestart_worker_first_driver': '0'}\n"
        "from simulator.cli import main; main()"
    )
    words = ["run", *bots("random"), "--games", 2, "--workers", 1000, "--out", tmp_path / "run"]
    assert "Ray" not in machine.run(sys.executable, "-c", lazy, *words)
    assert manifest(tmp_path / "run")["status"] == "complete"


@pytest.mark.slow
def test_a_full_temporary_folder_is_one_line(machine, tmp_path):
    machine.run("mount", "-t", "tmpfs", "-o", "size=8k", "tmpfs", machine.temporary)
    (tmp_path / "big.py").write_text(f"{WITNESS}# {'x' * 9999}")
    for number, bot in enumerate(["greedy", "./big.py", "greedy"]):
        words = ["run", *bots(bot), "--workers", 1, "--out", f"run {number}"]
        process = machine.start(*SCHOKOLY, *words, cwd=tmp_path)
        err = process.communicate(timeout=PATIENCE)[1]
        assert process.returncode == 1 and "Traceback" not in err
        assert re.match(rf"Error: .* {machine.temporary}\b", err.splitlines()[-1])
        if number:
            machine.run("dd", "if=/dev/zero", f"of={machine.temporary}/all", "bs=8k", "count=1")


def test_sigterm_stops_a_run_whose_bot_never_answers(machine, tmp_path):
    (tmp_path / "stuck.py").write_text(
        "import pathlib, time\n"
        "def choose(view, moves, rng):\n"
        "    pathlib.Path('thinking').touch()\n"
        "    time.sleep(1000)\n"
    )
    words = ["run", *bots("./stuck.py"), "--workers", 0, "--out", "a run"]
    process = machine.start(*SCHOKOLY, *words, cwd=tmp_path)
    wait_for((tmp_path / "thinking").exists, "the bot")
    process.send_signal(signal.SIGTERM)
    _, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == 130
    assert err.endswith("To go on: schokoly run --resume --out 'a run' --workers 0\n")
    assert manifest(tmp_path / "a run")["status"] == "interrupted"
    machine.assert_left_clean()


@pytest.mark.slow
def test_two_runs_start_a_ray_each_on_one_core_with_nothing_writable_at_home(machine, tmp_path):
    play(tmp_path / "warm", *bots("greedy"), "--games", 1)
    # The command falls back on a cache in TMPDIR. Having the usual one there saves a compile.
    (fallback := machine.temporary / "schokoly-cache-0").mkdir()
    machine.run("mount", "--bind", cache_folder(), fallback)
    for folder in (Path(simulator.__file__).parent, Path.home()):
        if folder not in tmp_path.parents:
            machine.run("mount", "--bind", "-o", "ro", folder, folder)
    cores = sorted(os.sched_getaffinity(0))
    words = ["run", *bots("greedy"), "--games", "1e9", "--record", "scores"]
    runs = [
        machine.start("taskset", "-c", core, *SCHOKOLY, *words, "--out", tmp_path / name)
        for name, core in (("a", cores[0]), ("b", cores[-1]))
    ]
    wait_for(lambda: len(machine.processes("ray::schokoly_games")) == 2, "a worker for each")
    for raylet in machine.processes("raylet/raylet"):
        assert b"CPU,1," in Path(f"/proc/{raylet}/cmdline").read_bytes()
    runs[0].kill()
    held = len(parts(tmp_path / "b", "scores"))
    wait_for(lambda: len(parts(tmp_path / "b", "scores")) > held + 1, "the other run to go on")
    runs[1].send_signal(signal.SIGINT)
    assert "Ray was lost" not in runs[1].communicate(timeout=PATIENCE)[1]
    runs[0].communicate()
    machine.assert_left_clean()
