"""Runs in an object store, against a real S3 server."""

import itertools
import re
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import simulator
from simulator import locations, stores
from simulator.locations import files_under
from simulator.records import locks
from simulator.records.writer import RunWriter
from simulator.stores import StorePath
from simulator.tournament import backlog
from simulator.tournament.tournament import Tournament
from tests.bots.helpers import FIRST
from tests.commands import play, refused, schokoly
from tests.records.s3 import BUCKET, KEY, SECRET, Wire, needs_server, s3_server, variables
from tests.test_manual import blocks_of

pytestmark = needs_server

HERE = {"workers": 0, "progress": False, "seed": 2}
GAMES = {"bots": ["random", "greedy"], "games": 400}
HANDICAPS = {"rules.handicap": [[2, 0], [4, 0], [30, 0]]}
RULE = '"""No stacks."""\ndef allowed(table, move):\n    return not move.stacked\n'
_numbers = itertools.count()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as port:
        yield port


@pytest.fixture(autouse=True)
def wire(server, tmp_path, monkeypatch):
    wire = Wire(server)
    for name, value in variables(wire.port).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(locations, "_downloads", lambda: tmp_path / "downloads")
    monkeypatch.setattr(stores, "RETRY_SECONDS", 2.0)
    monkeypatch.setattr(backlog, "MAX_PART_GAMES", 60)
    yield wire
    wire.close()


@pytest.fixture
def url():
    return f"s3://{BUCKET}/tests {next(_numbers)}/run"


def assert_same_games(one, other):
    for table in ("scores", "moves"):
        frames = (getattr(simulator.open_run(run), table).drop("run") for run in (one, other))
        assert_frame_equal(*(frame.collect() for frame in frames))


def parts(url, table):
    return sorted((StorePath.parse(url) / table).iterdir())[1:]


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("run", GAMES),
        ("sweep", {"bots": ["casual"], "games": 30, "sweep": HANDICAPS}),
        ("compare", {"new": "thrifty", "old": "greedy", "elo1": 60}),
        ("tune", {"bots": ["greedy"], "games": 200, "sweep": HANDICAPS}),
        ("tune", {"bots": ["greedy"], "games": 40, "sweep": HANDICAPS, "trials": 2}),
    ],
)
def test_a_store_gets_the_rows_that_a_folder_gets(command, keys, url):
    for out in (url, "local"):
        getattr(simulator, command)(out=out, **HERE, **keys)
    assert_same_games(url, "local")
    stored = files_under(StorePath.parse(url))
    others = (
        {n for n in names if "/v0" not in n} for names in (stored, files_under(Path("local")))
    )
    assert next(others) == {name for name in next(others) if not name.endswith(".lock")}
    assert not any(re.search(f"{KEY}|{SECRET}".encode(), f.read_bytes()) for f in stored.values())
    assert schokoly("verify", url).status == 0


def test_every_reader_takes_a_url(url):
    Path("idea.py").write_text(RULE)
    Path("talker.py").write_text(FIRST.replace("    return", "    print('hello')\n    return"))
    words = "--bot", "./talker.py", "--bot", "random", "--set", "rules.house_rules=./idea.py"
    play(url, *words, "--games", 4, "--title", "In a bucket")
    for file in Path().glob("*.py"):
        file.unlink()
    play(url, "--resume", "--games", 8)
    (log,) = files_under(StorePath.parse(url) / "logs").values()
    assert log.read_bytes().count(b"hello") > 4 * 24
    for command in (
        ["leaderboard", url],
        ["balance", url.removesuffix("/run")],
        ["sql", url, "SELECT COUNT(*) FROM moves"],
        ["replay", url, 7],
        ["verify", url, "--trust"],
    ):
        result = schokoly(*command)
        assert result.status == 0 and result.out, (command, result.err)
    assert schokoly("bots", "debug", url, 7).status == 0
    assert schokoly("report", url).out == "run.html\n"
    assert "In a bucket" in Path("run.html").read_text()
    assert simulator.runs(url.removesuffix("/run")).select("folder", "games").rows() == [(url, 8)]
    assert str(simulator.open_run(url).path) == url
    refused(schokoly("run", "--bot", "random", "--out", url), f"{url} already holds a run")
    refused(schokoly("play", "--no-browser", "--out", url), "is a URL")
    refused(schokoly("league", url, "random", "greedy"), "is a URL")


def test_reading_downloads_what_it_needs_and_only_once(url, wire):
    simulator.run(out=url, **HERE, **GAMES)
    wire.requests.clear()
    simulator.open_run(url).game(399)
    assert [path.split("/")[-2] for path in wire.downloads()] == ["scores", "moves"]
    schokoly("leaderboard", url)
    fetched = wire.downloads()
    assert len(fetched) == len(parts(url, "scores")) - 1 and "/moves/" not in "".join(fetched)
    stores._bucket.cache_clear()  # as in another process
    schokoly("leaderboard", url)
    assert wire.downloads() == []
    for copy in Path("downloads").iterdir():
        copy.write_bytes(b"spoilt")
    assert len(simulator.open_run(url).scores.collect()) == 800


def test_damage_is_named_and_mended(url):
    simulator.run(out=url, **HERE, **GAMES)
    simulator.run(out="local", **HERE, **GAMES)
    assert schokoly("leaderboard", url).status == 0
    spoilt, lost = parts(url, "scores")[1], parts(url, "moves")[2]
    spoilt.write_bytes(spoilt.read_bytes()[1:])
    assert f"{spoilt} is damaged" in schokoly("leaderboard", url).err
    lost.unlink()
    assert f"{lost} is missing" in schokoly("leaderboard", url).err
    assert "1 damaged, 1 missing" in schokoly("verify", url).err
    assert "played again: 2" in play(url, "--resume").err
    assert_same_games(url, "local")


def test_a_second_writer_is_refused_and_one_that_lost_its_lock_writes_no_more(url, monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 5.0)
    simulator.run(out=url, **HERE, **GAMES)
    folder = StorePath.parse(url)
    with RunWriter.reopen(folder) as writer:
        refused(schokoly("run", "--resume", "--out", url), f"another command is writing to {url}")
        with writer._lock._renewing:  # as if it had slept while another took over
            (folder / locks.LOCK).write_bytes(b"another 0")
            writer._lock._renewed -= 60
        with pytest.raises(simulator.SchokolyError, match="another command has taken over"):
            writer.save_manifest()
    assert (folder / locks.LOCK).read_bytes() == b"another 0"


@pytest.mark.slow
def test_a_killed_run_goes_on_from_an_empty_disk(url, monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1.0)
    Path("gone").mkdir()
    Path("gone/idea.py").write_text(RULE)
    words = ["--bot", "expert", "--set", "rules.house_rules=./idea.py", "--seed", "1"]
    words += ["--games", "3000", "--workers", "0"]
    command = [sys.executable, "-m", "simulator", "run", *words, "--out", url]
    with subprocess.Popen(command, cwd="gone", stderr=subprocess.DEVNULL) as killed:
        while not parts(url, "scores"):
            assert killed.poll() is None
            time.sleep(0.05)
        killed.kill()
    Path("gone/idea.py").rename("idea.py")
    assert 0 < simulator.runs(url)["games"].item() < 3000
    play(url, "--resume")
    play("local", *words)
    assert_same_games(url, "local")


def test_a_store_that_goes_away_loses_no_finished_part(url, wire, monkeypatch):
    commit, counts = Tournament._commit, itertools.count(1)

    def commit_and_cut(tournament, outcome):
        part = commit(tournament, outcome)
        if next(counts) == 3:
            tournament._writer.flush()
            wire.is_cut = True
        return part

    words = "--bot", "random", "--games", 400, "--seed", 1, "--workers", 0
    with monkeypatch.context() as patch:
        patch.setattr(Tournament, "_commit", commit_and_cut)
        result = schokoly("run", *words, "--out", url)
    assert result.status == 1
    assert re.fullmatch(
        f"Error: cannot reach {url}/.*does not answer. Finished games are kept; to go on: .*",
        result.err.splitlines()[-1],
    )
    assert schokoly("leaderboard", url).err.count("\n") == 1
    wire.is_cut = False
    assert len(parts(url, "scores")) == 3
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1.0)
    play(url, "--resume")
    play("local", *words)
    assert_same_games(url, "local")


@pytest.mark.parametrize("command", [["run", "--bot", "random", "--out"], ["balance"], ["runs"]])
def test_what_is_set_up_wrongly_gets_one_line(command, url, wire, monkeypatch):
    refused(schokoly(*command, "s3://absent/run"), "there is no bucket 'absent' at http://127")
    refused(schokoly(*command, "s3:///run"), "has no bucket's name")
    refused(schokoly(*command, "gs://games/run"), "s3://")
    with_keys = schokoly(*command, f"s3://{KEY}:a/{SECRET}@{BUCKET}/run")
    refused(with_keys, "takes no keys")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    wrong = schokoly(*command, url)
    refused(wrong, "refuses access", "SignatureDoesNotMatch")
    assert not re.search(f"{KEY}|{SECRET}|mistyped", with_keys.err + wrong.err)
    for name, value in (("AWS_ACCESS_KEY_ID", f"{KEY}\n"), ("AWS_ENDPOINT_URL", "127.0.0.1:9")):
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            refused(schokoly(*command, url), name)
    # Were the client to look for keys after all, it would ask the wire.
    monkeypatch.setenv("AWS_METADATA_ENDPOINT", f"http://127.0.0.1:{wire.port}")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    wire.requests.clear()
    refused(schokoly(*command, url), "needs keys")
    assert wire.requests == []


def test_the_recipes_read_the_files_in_place():
    names = {}
    for language, code in blocks_of("docs/object-stores.md"):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.replace("1M", "60").splitlines():
                assert (
                    schokoly(*line.split()[1:], *["--workers", 0] * ("--out" in line)).status == 0
                )
    expected = (
        simulator.open_run(f"s3://{BUCKET}/first").scores.group_by("bot").agg(pl.mean("score"))
    )
    for found in (names["by_polars"], names["by_duckdb"].pl()):
        assert_frame_equal(found, expected.collect(), check_row_order=False)
