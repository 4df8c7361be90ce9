"""A built-in bot is identified by its files, as any other bot is."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import simulator
from simulator.bots.make import make_bots
from simulator.shipped_files import STRATEGIES
from tests.bots.helpers import FIRST, write
from tests.commands import bots, play, schokoly

LOADER = """
    from simulator import api
    class Bot:
        def __init__(self, of="random"):
            self.choose = api.load_bot(f"{of}").choose
        def choose(self, view, moves, rng): ...
"""
#: Prints the identities before any edit, and after each bot in the arguments has been edited.
EDIT_WHILE_RUNNING = """
import json, pathlib, sys
from simulator.bots.make import make_bots

def identities():
    made = make_bots(["random", "./loader.py", "./loader.py:of=greedy"])
    return {"secure": made[0].value("secure")} | {bot.name: bot.identity for bot in made}

steps = [identities()]
for name in sys.argv[1:]:
    file = pathlib.Path(f"strategies/{name}.py")
    file.write_text(file.read_text().replace("0.05", "0.5") + "# edited\\n")
    steps.append(identities())
print(json.dumps(steps))
"""


@pytest.fixture
def python_in_checkout(tmp_path):
    """Run Python on a copy of the package in `tmp_path`, whose strategies/ a test may edit."""
    for folder in (Path(simulator.__file__).parent, STRATEGIES):
        shutil.copytree(folder, tmp_path / folder.name)

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done

    return python


def test_an_edit_changes_the_identity_of_that_bot_and_of_those_that_load_it(
    tmp_path, python_in_checkout
):
    def identities(*to_edit):
        return json.loads(python_in_checkout("-c", EDIT_WHILE_RUNNING, *to_edit).stdout)

    def changed(before, after):
        return {key for key in before if before[key] != after[key]}

    write(tmp_path, {"loader.py": LOADER})
    start, thrifty, greedy, random = identities("thrifty", "greedy", "random")
    assert start["random"] == make_bots(["random"])[0].identity
    assert changed(start, thrifty) == set()
    assert changed(thrifty, greedy) == {"loader:of=greedy"}
    assert changed(greedy, random) == {"random", "loader", "loader:of=greedy", "secure"}
    assert random["secure"] == 0.5  # the running process uses the edited code
    assert identities() == [random]  # and a new process agrees


def test_what_a_file_among_the_built_in_bots_prints_is_no_result(tmp_path, python_in_checkout):
    write(tmp_path, {"strategies/noisy.py": f"print('hello')\n{FIRST}"})
    done = python_in_checkout("-m", "simulator", "bots", "--format=json")
    assert "noisy" in [row["bot"] for row in json.loads(done.stdout)]
    assert b"hello" in done.stderr


def test_one_bot_under_two_spellings_in_two_runs_gets_a_remark(tmp_path):
    lineups = [("thrifty", "greedy"), ("thrifty:price=8", "greedy"), ("greedy:name=twin", "greedy")]
    runs = [tmp_path / name for name in "abc"]
    for run, lineup in zip(runs, lineups, strict=True):
        play(run, *bots(*lineup), "--games", 4)
    remarks = schokoly("leaderboard", *runs).err
    assert "thrifty and thrifty:price=8 are one bot" in remarks and "twin are one" not in remarks
