"""Runs made up from tables, for tests and benchmarks that need records and no games."""

import polars as pl

from simulator.game.rules import Rules
from simulator.records.manifest import BotEntry, VariantEntry
from simulator.records.schema import SCHEMAS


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
    """What `RunWriter.commit_tables` takes, from `scores=` and `moves=`. Other columns are null."""
    return {
        table: frame.with_columns(
            pl.lit(None).alias(name) for name in SCHEMAS[table].names if name not in frame.columns
        ).to_arrow()
        for table, frame in frames.items()
    }
