"""Files that parameters name, and others that a bot opens."""

import json
import subprocess
import sys

import pytest

from simulator import BadInputError
from simulator.bots.copies import restore_sources, save_bots
from simulator.bots.find import parameter_files
from simulator.bots.make import make_bots
from tests import commands
from tests.bots.helpers import FIRST, play, run, write
from tests.bots.test_programs import program
from tests.commands import assert_same_rows, bots, manifest, schokoly

CHECKPOINT = """
    from pathlib import Path
    class Bot:
        def __init__(self, weights="", log="", style="slow", book="", diary=""):
            self.weights, self.log, self.book = weights, log or diary, book
            assert style in ("slow", "fast")
        def choose(self, view, moves, rng):
            if self.log:
                with open(self.log, "a") as log:
                    log.write("x")
            if self.book:
                assert Path(self.book, "page").read_text()
            return moves[int(Path(self.weights).read_text()) if self.weights else 0]
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"bots/point.py": CHECKPOINT, "latest.txt": "0", "other.txt": "-1"})
    return tmp_path


def test_a_named_file_is_rated_kept_and_played_from_the_copy(here):
    options = [*bots("bots/point.py:weights=latest.txt", "greedy"), "--seed", 1]
    sweep = [*options, "--set", 'sweep.bots.point.weights=["other.txt"]']
    commands.play("whole", *sweep, "--games", 8, command="sweep")
    commands.play("run", *sweep, "--games", 4, command="sweep")
    write(here, {"latest.txt": "1"})
    (here / "other.txt").unlink()
    assert "latest.txt has been edited" in commands.play("run", "--resume", "--games", 8).err
    assert_same_rows(here / "run", here / "whole")
    assert manifest(here / "run")["remarks"] == [] and schokoly("verify", "run").status == 0

    commands.play("later", *options, "--games", 2)
    assert "another bot of the same name" in schokoly("leaderboard", "run", "later").err

    more = ["--set", 'sweep.bots.point.weights=["other.txt", "third.txt"]']
    write(here, {"third.txt": "2"})
    commands.play("run", "--resume", *more, command="sweep")
    kept = json.loads((here / "run/bots/index.json").read_text())
    assert [each["files"] for each in kept.values()] == [
        [name] for name in ("point.py", "latest.txt", "other.txt", "third.txt")
    ]


def test_inputs_are_copied_but_a_log_and_a_plain_word_are_not(here):
    write(here, {"log.txt": "", "fast": "", "tables/page": "1", "config/beside.txt": "0"})
    written = "bots/point.py:weights=beside.txt,log=log.txt,style=fast,book=./tables"
    (bot,) = make_bots([written], folder=here / "config")
    assert set(bot.named) == {"beside.txt", "./tables"}
    (here / "tables/page").unlink()
    played = play([bot], 1)
    assert (played.faults, played.remarks) == ([], [])
    assert (here / "log.txt").read_text() == "x" * 48


@pytest.mark.parametrize("parameter", ["log=out.txt", "diary=out.log", "diary=path:out.txt"])
def test_a_log_is_written_in_place_by_the_first_run_and_the_next(here, parameter):
    for games in (1, 2):
        run(f"bots/point.py:weights=latest.txt,{parameter}")
        assert next(here.glob("out.*")).read_text() == "x" * 48 * games


def test_writing_to_a_copy_stops_the_run_and_says_what_to_do(here):
    writer = program(here / "bots", "open(request['parameters']['diary'], 'a').write('x')")
    for bot in ("bots/point.py", writer):
        write(here, {"diary.txt": "before"})
        with pytest.raises(BadInputError, match=r"wrote to its copy of .* write path:diary\.txt"):
            run(f"{bot}:diary=diary.txt")
        assert (here / "diary.txt").read_text() == "before"
        run(f"{bot}:diary=path:diary.txt")
        assert (here / "diary.txt").read_text().startswith("before" + "x" * 48)


def test_a_file_that_does_not_exist_yet_is_written_in_place(here):
    run("bots/point.py:diary=diary.txt")
    assert (here / "diary.txt").read_text() == "x" * 48


def test_a_bare_word_that_the_bot_opens_must_be_written_as_a_path(here):
    write(here, {"tables/page": "1"})
    with pytest.raises(BadInputError, match=r"write it as a path, \./tables"):
        run("bots/point.py:book=tables")


def test_a_file_that_needs_the_one_beside_it_gets_a_remark(here):
    code = CHECKPOINT.replace("Path(self.weights)", "Path(self.weights).with_suffix('.idx')")
    write(here, {"bots/point.py": code, "latest.idx": "0"})
    (bot,) = make_bots(["bots/point.py:weights=latest.txt"])
    assert "without latest.idx beside it" in bot.remarks[0]
    with pytest.raises(BadInputError, match=f"uses {here}/latest.idx, which is not one of its"):
        play(make_bots(["bots/point.py:weights=path:latest.txt"]))


def test_a_bot_that_a_parameter_names_is_copied_with_its_own_files(here):
    host = """
        from simulator import api
        class Bot:
            def __init__(self, of="greedy"):
                self.choose = api.load_bot(of).choose
            def choose(self, view, moves, rng): ...
    """
    write(here, {"bots/host.py": host, "inner.py": "from helper import *", "helper.py": FIRST})
    (bot,) = make_bots(["bots/host.py:of=inner.py"])
    (here / "helper.py").unlink()
    played = play([bot], 1)
    assert (played.faults, played.remarks) == ([], [])


def test_a_file_that_is_too_large_is_not_copied_but_is_part_of_the_identity(here, monkeypatch):
    monkeypatch.setattr(parameter_files, "MAX_BYTES", 0)
    (bot,) = make_bots([written := f"bots/point.py:weights={here}/latest.txt"])
    assert bot.named == {} and play([bot]).faults == []
    write(here, {"latest.txt": "1"})
    assert make_bots([written])[0].identity != bot.identity


def test_a_copy_is_as_private_as_its_original(here):
    write(here, {"hidden/page": "1"})
    for name, mode in {"latest.txt": 0o600, "hidden": 0o700, "bots/point.py": 0o644}.items():
        (here / name).chmod(mode)
    save_bots(make_bots(["bots/point.py:weights=latest.txt,book=./hidden"]), here / "run")
    restored = restore_sources(here / "run")  # as a league's runs are given theirs
    save_bots(
        make_bots(["bots/point.py:weights=latest.txt,book=./hidden"], restored), here / "next"
    )
    for folder in ("run", "next"):
        modes = {file.name: file.stat().st_mode & 0o777 for file in (here / folder).rglob("*")}
        assert (modes["latest.txt"], modes["page"]) == (0o600, 0o600)
        assert modes["point.py"] == modes["index.json"]


def test_an_executable_file_stays_so_in_every_copy(here):
    code = "import subprocess\nDATA = ['tool']\nsubprocess.run('./tool', check=True)\n" + FIRST
    path = write(here, {"runs.py": code, "tool": "#!/bin/sh\n"})
    (here / "tool").chmod(0o755)
    save_bots(make_bots([path]), here / "kept")
    (here / "tool").unlink()
    assert play(make_bots([path], restore_sources(here / "kept"))).faults == []


def test_a_model_that_the_bots_file_pickled_as_a_script_loads(here):
    code = """
        import pickle
        DATA = ["model.pickle"]
        class Model:
            index = 0
        def setup():
            global MODEL
            MODEL = pickle.load(open("model.pickle", "rb"))
        def choose(view, moves, rng):
            assert isinstance(MODEL, Model)
            return moves[MODEL.index]
        if __name__ == "__main__":
            pickle.dump(Model(), open("model.pickle", "wb"))
    """
    path = write(here, {"trained.py": code})
    subprocess.run([sys.executable, path], check=True)
    assert play(make_bots([path, f"{path}:name=twin"])).faults == []
    write(here, {"trained.py": code.replace("class Model", "class Renamed")})
    result = schokoly("run", *bots(path), "--workers", 0, "--out", "run")
    assert result.status == 2 and "Can't get attribute 'Model'" in result.err
