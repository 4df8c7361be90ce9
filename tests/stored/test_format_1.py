"""The first run of format 1, in detail: its values, names, checksums and columns."""

from pathlib import Path

import polars as pl

from simulator import open_run
from simulator.records.parquet import SCHEMAS
from simulator.records.parts import Span
from simulator.records.seals import is_intact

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


def test_its_names_checksums_and_columns_are_those_written_today():
    for table, schema in SCHEMAS.items():
        paths = list((FIXTURE / table).iterdir())
        assert len(paths) == 4
        for path in paths:
            assert is_intact(1, Span.named(path.name), path.read_bytes())
            stored = pl.read_parquet(path, glob=False).schema
            assert stored.items() <= pl.Schema(schema).items()
