"""Damage is never read as data, by any reader."""

import copy
import json
import random
import shutil

import pytest

import simulator
from simulator.analysis import runs
from simulator.errors import SchokolyError
from simulator.records import seals
from simulator.records.folder import RunFolder
from tests.stored.test_format_1 import FIXTURE
from tests.tournament.commands import edit_manifest, manifest, parts, schokoly

READERS = {
    "balance": (),
    "leaderboard": (),
    "report": (),
    "sql": ("SELECT COUNT(*) FROM moves",),
    "replay": (0,),
}


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "run")


def flip(path):
    content = bytearray(path.read_bytes())
    content[100] ^= 4
    path.write_bytes(content)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("table", "harm"), [("scores", flip), ("moves", flip), ("moves", lambda path: path.unlink())]
)
def test_every_reader_names_the_part(run, monkeypatch, table, harm, large):
    monkeypatch.setattr(runs, "_FEW_GAMES", 0 if large else 100)
    assert len(simulator.open_run(run).moves.collect())  # what was sound once is checked again
    harm(path := parts(run, table)[0])
    for command, words in READERS.items():
        shown = schokoly(command, run, *words)
        if (command, table, harm, large) == ("leaderboard", "moves", flip, True):
            assert shown.status == 0  # it reads no moves
        else:
            assert (shown.status, shown.out, shown.err.count("\n")) == (1, "", 1), command
            assert str(path) in shown.err and "--resume" in shown.err
    with pytest.raises(SchokolyError, match=path.name):
        simulator.open_run(run).moves.collect()
    assert len(RunFolder.open(run).parts) == 3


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
    """Each table or list within `value`, with each of its keys."""
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def test_an_edited_manifest_never_gives_a_traceback(run):
    rng, sound = random.Random(0), manifest(run)
    wrong = [None, -1, 0, 3, 10**30, 1.5, True, "", "x", "\ud800", [], [[]], {}, {"x": None}, ...]
    for _ in range(60):
        stored = copy.deepcopy(sound)
        (table, key), value = rng.choice(list(places(stored))), rng.choice(wrong)
        if value is ...:
            del table[key]
        else:
            table[key] = value
        (run / "run.json").write_text(json.dumps(stored))
        command = rng.choice(["balance", "leaderboard", "sql"])
        shown = schokoly(command, run, *READERS[command])
        assert shown.status == 0 or shown.err.count("\n") == 1
