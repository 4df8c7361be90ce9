"""Runs made up from tables, for tests and benchmarks that need records and no games."""

import polars as pl

from simulator.api import Rules
from simulator.game.played import HOUSE_COLUMNS, TABLES
from simulator.records.manifest import BotEntry, VariantEntry


def variant_entry(variant=0, *, bots=("a", "b"), rules=None, name=None, **rest):
    """`rest` holds `deal_count` and `games_per_deal`, and may hold `first_deal` and `swept`."""
    return VariantEntry(
        variant=variant,
        name=name or f"variant {variant}",
        rules=(rules or Rules()).settings(),
        bots=[BotEntry(name=bot, identity=f"identity of {bot}") for bot in bots],
        **rest,
    )


def tables(**frames):
    """Complete the frames `scores=` and `moves=` for `RunWriter.commit_tables`.

    A missing column is null, except that the house columns are 0 wherever there is a score.
    """
    completed = {}
    for table, frame in frames.items():
        missing = [name for name in TABLES[table] if name not in frame.columns]
        frame = frame.with_columns(pl.lit(None).alias(name) for name in missing)
        zeros = (
            (pl.col("score").cast(pl.Int16) * 0).alias(name)
            for name in missing
            if name in HOUSE_COLUMNS
        )
        completed[table] = frame.with_columns(zeros).to_arrow()
    return completed
