"""Signals, full disks and odd names end any command with one line and the right status."""

import errno
import fcntl
import os
import shlex
import signal
import stat
import subprocess

import pytest

from tests.commands import bots, manifest, play, refused, schokoly
from tests.tournament.namespaces import PATIENCE, SCHOKOLY, Machine, wait_for


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    play(folder, *bots("random"), "--games", 4)
    return folder


@pytest.mark.parametrize(
    ("words", "redirection", "line"),
    [
        ("--help", ">/dev/full", "Error: cannot go on: No space left on device\n"),
        ("sql RUN 'FROM moves'", ">/dev/full", "Error: cannot go on: No space left on device\n"),
        ("replay RUN 0", ">/dev/full", "Error: cannot go on: No space left on device\n"),
        ("leaderboard RUN", ">&-", "Error: standard output is closed\n"),
        ("leaderboard nowhere", "2>&-", ""),
    ],
)
def test_output_that_cannot_be_written(run, words, redirection, line):
    command = f"{shlex.join(SCHOKOLY)} {words.replace('RUN', str(run))} {redirection}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (1 if line else 2, "", line)


def test_sigterm_ends_a_check_of_a_bot_that_never_loads(tmp_path):
    (tmp_path / "slow.py").write_text(
        f"import time\nopen('{tmp_path}/loading', 'w')\ntime.sleep(999)"
    )
    process = subprocess.Popen([*SCHOKOLY, "bots", "check", tmp_path / "slow.py"])
    wait_for((tmp_path / "loading").exists, "the bot")
    process.send_signal(signal.SIGTERM)
    assert process.wait(PATIENCE) == 130


@pytest.mark.parametrize("command", ["report", "verify"])
def test_sigterm_ends_a_command_that_reads(tmp_path, command):
    os.mkfifo(tmp_path / "run.json")
    process = subprocess.Popen([*SCHOKOLY, command, tmp_path], stderr=subprocess.PIPE)
    with (tmp_path / "run.json").open("w"):  # this waits until the command is reading
        process.send_signal(signal.SIGTERM)
        assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == (b"", 130)


def test_a_full_disk_leaves_the_old_file_or_none(run, tmp_path):
    with Machine() as machine:
        machine.run("mount", "-t", "tmpfs", "-o", "size=8k", "tmpfs", tmp_path)
        machine.run("sh", "-c", "echo old >game.html; head -c 4096 /dev/zero >rest", cwd=tmp_path)
        for words in ("init .", "bots new mine", f"replay {run} 0 --html game.html"):
            process = machine.start(*SCHOKOLY, *words.split(), cwd=tmp_path)
            error = process.communicate(timeout=PATIENCE)[1]
            assert (process.returncode, error.count("\n")) == (1, 1), error
            assert "No space left" in error
        left = machine.run("sh", "-c", "(ls -A; cat game.html) >&2", cwd=tmp_path)
    assert left.split() == ["game.html", "rest", "old"]


def test_a_file_system_whose_folders_cannot_be_flushed(tmp_path, monkeypatch):
    def fsync(descriptor, real=os.fsync):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")
        real(descriptor)

    monkeypatch.setattr(os, "fsync", fsync)
    (tmp_path / "mine.py").write_text("def choose(view, moves, rng):\n    return moves[0]")
    play(tmp_path / "run", *bots(tmp_path / "mine.py"), "--games", 2)
    assert manifest(tmp_path / "run")["status"] == "complete"


def test_a_file_system_without_locks(tmp_path, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", flock)
    play(tmp_path / "new/run", *bots("random"), "--games", 2)
    assert manifest(tmp_path / "new/run")["status"] == "complete"


def test_names_that_are_not_utf_8_are_refused_before_any_game(tmp_path, monkeypatch):
    (odd := tmp_path / os.fsdecode(b"gew\xe4hlt")).mkdir()
    (odd / "mine.py").write_text("def choose(view, moves, rng):\n    return moves[0]")
    here = ("run", "--workers", 0, "--games", 2)
    refused(schokoly(*here, *bots("random"), "--out", odd / "run"), "UTF-8")
    refused(schokoly(*here, *bots(odd / "mine.py"), "--out", tmp_path / "run"), "UTF-8")
    refused(schokoly("leaderboard", odd), "UTF-8")
    monkeypatch.chdir(odd)
    refused(schokoly(*here, *bots("random")), "UTF-8")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["mine.py"]
