"""A changed file never shares a rating with the old one, even if the run holds no copy of it."""

import json
import sys
from pathlib import Path

import pytest

import simulator
from simulator import BadInputError
from simulator.bots.find.objects import from_object
from simulator.bots.make import make_bots
from simulator.bots.supervise.client import prepare_bots
from tests import commands
from tests.bots.helpers import FIRST, play, write
from tests.bots.test_programs import program
from tests.commands import bots, schokoly


@pytest.fixture
def weights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(write(tmp_path, {"far/weights.txt": "0"}))


def reader(path, before=""):
    code = f"{before}\ndef choose(view, moves, rng):\n    return moves[int(open({path}).read())]"
    return write(Path.cwd(), {"bots/reader.py": code})


def league(*names):
    return schokoly("league", "ladder", *names, "--games", 2, "--workers", 0)


def versions():
    roster = json.loads(Path("ladder/league.json").read_text())
    return {version["name"]: version["retired"] for version in roster["versions"]}


def test_a_changed_file_makes_a_new_version_and_is_not_resumed_or_pooled(weights):
    bot = reader(repr(str(weights)))
    options = *bots(bot, "random"), "--games", 2
    assert league("random", bot).status == 0
    commands.play("before", *options)
    weights.write_text("-1")

    assert league(bot).status == 0
    assert versions() == {"random": False, "reader": True, "reader@2": False}
    commands.play("after", *options)
    assert "another bot of the same name" in schokoly("leaderboard", "before", "after").err
    resumed = schokoly("run", "--resume", "--out", "before", "--games", 4, "--workers", 0)
    assert resumed.status == 2 and "has changed" in resumed.err
    weights.write_text("0")
    commands.play("before", "--resume", "--games", 4)


@pytest.mark.parametrize(
    "code",
    [
        "import os; os.path.exists('WEIGHTS')",  # as unseen as a read by a native library
        "import polars\ndef setup(): polars.scan_csv('far/weights.txt')",
        "open('far/' + 'weights.txt')",
        "DATA = ['FOLDER']\ndef setup(): open('FOLDER' + '/weights.txt')",
        "from simulator import api\napi.load_bot('./inner.py')",
    ],
)
def test_each_way_to_name_an_outside_file_makes_it_part_of_the_identity(weights, code):
    code = code.replace("WEIGHTS", str(weights)).replace("FOLDER", str(weights.parent))
    inner = f"FILE = '{weights}'\n{FIRST}"
    path = write(Path.cwd(), {"bots/bot.py": f"{code}\n{FIRST}", "bots/inner.py": inner})
    (old,) = make_bots([path])
    assert play([old], 1).faults == []
    weights.write_text("1")
    with pytest.raises(BadInputError, match="which has changed since the run began"):
        play([old], 1)
    assert make_bots([path])[0].identity != old.identity


def test_so_does_a_path_in_a_program_in_its_arguments_or_in_a_function(weights):
    name = str(weights)
    text, source = from_object(lambda view, moves, rng: moves[int(Path(name).read_text())])
    spelt = program(Path.cwd() / "bots", before=f"open('{weights}')")
    plain = program(Path.cwd() / "bots", before=f"# as {weights} shows", name="plain")

    def identities():
        written = [text, spelt, f"{plain}:args=--book={weights},name=given", plain]
        return [bot.identity for bot in make_bots(written, {text: source})]

    before = identities()
    weights.write_text("1")
    assert [a != b for a, b in zip(before, identities(), strict=True)] == [True, True, True, False]


def test_a_file_that_a_bot_only_writes_is_no_part_of_it(weights):
    write(Path.cwd(), {"out.log": ""})
    code = f"open('{weights}', 'a').write('x')\nNAME_OF_FILE = '{Path.cwd()}/out.log'"
    written = [write(Path.cwd(), {"bots/a.py": f"{code}\n{FIRST}"}), program(Path.cwd(), "", code)]
    assert [bot.outside for bot in make_bots(written)] == [{}, {}]


def test_any_other_file_stops_the_run_before_a_game_is_kept(weights):
    bot = reader("'far/' + 'weights.txt'")
    stopped = schokoly("run", *bots(bot), "--games", 2, "--workers", 0, "--out", "run")
    assert stopped.status == 1 and f"reader uses {weights}, which is not one of" in stopped.err
    assert commands.parts(Path("run"), "scores") == []

    assert league("random", bot, "greedy").status == 1
    assert versions() == {"random": False, "reader": True, "greedy": False}
    assert set(simulator.open_run("ladder").leaderboard()["bot"]) == {"random", "greedy"}


def test_what_a_wrapper_or_a_python_bot_starts_must_be_its_own(weights):
    engine = program(weights.parent, name="engine")
    wrapper = Path(write(Path.cwd(), {"bots/wrapper": f"#!/bin/sh\nexec {engine}\n"}))
    wrapper.chmod(0o755)
    code = f"import subprocess\ndef setup(): subprocess.run([{sys.executable!r}, '{engine}'])\n"
    for bot in (str(wrapper), write(Path.cwd(), {"bots/starter.py": code + FIRST})):
        with pytest.raises(BadInputError, match=f"starts {engine}, which is not one of its files"):
            prepare_bots(make_bots([bot]))

    wrapper.write_text(f'#!/bin/sh\n# DATA = ["{weights.parent}"]\n{engine}\n')
    (old,) = make_bots([str(wrapper)])
    assert play([old], 1).faults == []
    weights.write_text("1")
    assert make_bots([str(wrapper)])[0].identity != old.identity
