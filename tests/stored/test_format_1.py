"""The first run of format 1, in detail: its values, names, checksums and columns."""

import re
import zlib
from pathlib import Path

import polars as pl

from simulator import open_run
from tests.commands import bots, play

FIXTURE = Path(__file__).parent / "f8f0d84/three_variants"


def test_its_tables_open():
    run = open_run(FIXTURE)
    assert run.variants.select("name", "players", "bots.thrifty.price").collect().rows() == [
        ("base", 2, 8),
        ("players=3", 3, 8),
        ("cheap", 2, 2),
    ]
    assert run.games.collect().height == 18
    assert run.moves.select(pl.len(), pl.sum("legal", "x")).collect().row(0) == (864, 204_115, 66)
    one_game = run.scores.filter(game_id=10_000_000_003).select("bot", "colour", "score")
    assert one_game.collect().rows() == [
        ("greedy", "white", 11),
        ("thrifty", "dark", 15),
        ("random", "milk", 9),
    ]


def test_it_can_be_analysed():
    run = open_run(FIXTURE)
    base = run.leaderboard().filter(variant=0)
    assert base.select("bot", "result").rows() == [("thrifty", 1), ("greedy", 0.5), ("random", 0)]
    assert set(run.balance()["variant"]) == {0, 1, 2}


def assert_named_and_sealed(path, seed):
    assert re.fullmatch(r"v\d{5}-\d{11}-\d{11}\.parquet", path.name)
    before, mark, after = path.read_bytes().rpartition(b"crc32:")
    checksum = zlib.crc32(f"{seed}/{path.name}".encode() + before + mark + after[8:])
    assert after[:8] == b"%08x" % checksum


def test_its_names_checksums_and_columns_are_those_written_today(tmp_path):
    play(tmp_path, *bots("random"), "--games", 1, "--seed", 1)
    for table in ("scores", "moves"):
        stored, today = (list((run / table).iterdir()) for run in (FIXTURE, tmp_path))
        assert (len(stored), len(today)) == (4, 2)
        for path in (*stored, *today):
            assert_named_and_sealed(path, seed=1)
        columns = pl.read_parquet(today, glob=False).schema
        for path in stored:
            assert pl.read_parquet(path, glob=False).schema.items() <= columns.items()
