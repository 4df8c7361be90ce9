"""Damage is never read as data, by any reader."""

import copy
import json
import random
import shutil
from pathlib import Path

import pytest

import simulator
from simulator import SchokolyError
from simulator.analysis import runs
from simulator.records import seals
from simulator.records.folder import RunFolder
from tests.commands import bots, edit_manifest, manifest, parts, play, schokoly

FIRST_RELEASE = Path(__file__).parents[1] / "stored/f8f0d84/three_variants"
READERS = {
    "balance": (),
    "leaderboard": (),
    "report": (),
    "sql": ("SELECT COUNT(*) FROM moves",),
    "replay": (0,),
}


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(FIRST_RELEASE, tmp_path / "run")


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[100] ^= 4
    path.write_bytes(content)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("table", "harm"),
    [("scores", flip_a_bit), ("moves", flip_a_bit), ("moves", lambda path: path.unlink())],
)
def test_every_reader_names_the_part(run, monkeypatch, table, harm, large):
    monkeypatch.setattr(runs, "_FEW_GAMES", 0 if large else 100)
    assert len(
        simulator.open_run(run).moves.collect()
    )  # a file that was intact once is checked again
    harm(path := parts(run, table)[0])
    for command, words in READERS.items():
        shown = schokoly(command, run, *words)
        if (command, table, harm, large) == ("leaderboard", "moves", flip_a_bit, True):
            assert shown.status == 0  # it reads no moves
        else:
            assert (shown.status, shown.out, shown.err.count("\n")) == (1, "", 1), command
            assert str(path) in shown.err and "backup" in shown.err and "--resume" not in shown.err
    with pytest.raises(SchokolyError, match=path.name):
        simulator.open_run(run).moves.collect()
    assert len(RunFolder.open(run).parts) == 3


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({}, "`schokoly run --resume --out {}` plays missing and damaged parts\n"),
        ({"command": "compare"}, "`schokoly run --resume --out {}`"),
        ({"command": "tune", "status": "interrupted"}, "`schokoly tune --resume --out {}`"),
        ({"engine_behaviour": 0}, "restore them from a backup"),
        ({"command": "play"}, "restore them from a backup"),
    ],
)
def test_the_advice_on_damage_is_one_that_can_be_followed(tmp_path, changes, advice):
    play(tmp_path, *bots("random"), "--games", 2)
    edit_manifest(tmp_path, lambda stored: stored.update(changes))
    flip_a_bit(parts(tmp_path, "scores")[0])
    for command in ("leaderboard", "verify"):
        err = schokoly(command, tmp_path).err
        assert advice.format(tmp_path) in err
        assert ("--resume" in err) != ("backup" in err)


def test_a_file_is_checked_once_and_in_pieces(run, monkeypatch):
    monkeypatch.setattr(seals, "_CHUNK", 500)
    before = seals._file_matches.cache_info().misses
    for _ in range(3):
        RunFolder.open(run).scan_moves()
    assert seals._file_matches.cache_info().misses - before == 3


def test_parts_that_an_older_manifest_knows_nothing_of_get_a_remark(run):
    edit_manifest(run, lambda stored: stored["variants"].pop())
    for command in ("balance", "leaderboard", "sql"):
        assert "1 part that its run.json does not" in schokoly(command, run, *READERS[command]).err
    with pytest.warns(UserWarning, match="v00002"):
        page = simulator.open_run(run).report()
    assert "knows nothing of" in page.html


def places(value):
    """Yield every (container, key) within a JSON value."""
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def test_an_edited_manifest_never_gives_a_traceback(run):
    rng, original = random.Random(0), manifest(run)
    wrong = [None, -1, 0, 3, 10**30, 1.5, True, "", "x", "\ud800", [], [[]], {}, {"x": None}, ...]
    for _ in range(60):
        stored = copy.deepcopy(original)
        (table, key), value = rng.choice(list(places(stored))), rng.choice(wrong)
        if value is ...:
            del table[key]
        else:
            table[key] = value
        (run / "run.json").write_text(json.dumps(stored))
        command = rng.choice(["balance", "leaderboard", "sql"])
        shown = schokoly(command, run, *READERS[command])
        assert shown.status == 0 or shown.err.count("\n") == 1
