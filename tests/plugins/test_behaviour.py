"""A built-in bot keeps its identity for exactly as long as it keeps its play."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import simulator
from simulator.plugins import make_bots
from simulator.plugins.behaviour import SHIPPED, Shipped, signature
from simulator.plugins.finding import built_in_bots, find_source
from simulator.shipped_files import STRATEGIES
from tests.tournament.commands import bots, play, schokoly


@pytest.mark.parametrize("name", built_in_bots())
def test_the_pins_are_those_of_the_shipped_bots(name):
    """After an edit, pin the new text. A new signature is a new identity: be sure of it."""
    source = find_source(name)
    assert SHIPPED[name] == Shipped(source.digest[:16], signature(source.at(STRATEGIES), name))


EDITS = """
import json, pathlib
from simulator.plugins import make_bots
(before,) = make_bots(["random"])
file = pathlib.Path("strategies/random.py")
file.write_text(file.read_text().replace("0.05", "0.5"))
(after,) = make_bots(["random"])
print(json.dumps([before.identity, before.remarks, after.identity, after.value("secure")]))
"""


def test_an_edit_changes_the_identity_only_with_the_play(tmp_path):
    shutil.copytree(Path(simulator.__file__).parent, tmp_path / "simulator")
    with (shutil.copytree(STRATEGIES, tmp_path / "strategies") / "random.py").open("a") as file:
        file.write("# reworded\n")

    def edited():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        command = [sys.executable, "-c", EDITS]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    reworded, (remark,), bolder, chance = edited()
    assert reworded == make_bots(["random"])[0].identity != bolder
    assert chance == 0.5 and "have been edited" in remark  # the running process saw the change
    assert edited()[:2] == [bolder, []]


def test_one_bot_under_two_spellings_in_two_runs_is_remarked_on(tmp_path):
    lineups = [("thrifty", "greedy"), ("thrifty:price=8", "greedy"), ("greedy:name=twin", "greedy")]
    runs = [tmp_path / name for name in "abc"]
    for run, lineup in zip(runs, lineups, strict=True):
        play(run, *bots(*lineup), "--games", 4)
    remarks = schokoly("leaderboard", *runs).err
    assert "thrifty and thrifty:price=8 are one bot" in remarks and "twin are one" not in remarks
