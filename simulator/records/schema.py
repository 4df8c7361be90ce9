"""The columns of `scores` and `moves`. They are format 1: add to them, and change none."""

import pyarrow as pa

from simulator.game.played import HOUSE_COLUMNS

# Parquet stores every width up to 32 bits alike. Readers sum 16 bits into 64 but may keep 32 as
# 32, so whatever is worth summing has 16 bits or 64.
SCORES = pa.schema(
    [
        ("game_id", pa.int64()),
        ("variant", pa.int32()),
        ("deal", pa.int64()),
        ("repeat", pa.int32()),
        ("seat", pa.int16()),
        ("side", pa.int16()),
        ("bot", pa.string()),
        ("lineup", pa.string()),
        ("colour", pa.string()),
        ("start_hand", pa.list_(pa.field("element", pa.string()))),
        ("largest_area", pa.int16()),
        ("neutral_points", pa.int16()),
        ("score", pa.int16()),
        ("result", pa.float64()),
        ("smarties_left", pa.int16()),
        ("end", pa.string()),
        ("house_points", pa.int16()),
        ("house_scored", pa.int32()),
        ("house_forbade", pa.int32()),
        ("house_waived", pa.int16()),
    ]
)

MOVES = pa.schema(
    [
        ("game_id", pa.int64()),
        ("variant", pa.int32()),
        ("turn", pa.int16()),
        ("seat", pa.int16()),
        ("face", pa.string()),
        ("x", pa.int16()),
        ("y", pa.int16()),
        ("stacked", pa.bool_()),
        ("secured", pa.int16()),
        ("drawn", pa.string()),
        ("legal", pa.int64()),
        ("waived", pa.bool_()),
        ("score_0", pa.int16()),
        ("score_1", pa.int16()),
        ("score_2", pa.int16()),
        ("trade_with", pa.int16()),
        ("trade_offered", pa.string()),
        ("trade_counter", pa.string()),
        ("trade_done", pa.bool_()),
    ]
)

SCHEMAS = {"scores": SCORES, "moves": MOVES}


def schema_of(table: str, house_columns: bool) -> pa.Schema:
    """All the parts of one run have the same columns, or a plain scan of them would fail."""
    return pa.schema(f for f in SCHEMAS[table] if house_columns or f.name not in HOUSE_COLUMNS)
