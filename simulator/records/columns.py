"""Rows read from a part, turned back into the engine's columns."""

from typing import Any

import polars as pl

from simulator.match.played import MoveColumns, Played, SeatColumns
from simulator.records.tables import NULLS, WORDS, Column

_WIDE: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["largest_area", "neutral_points", "score", "x", "y"], pl.Int16),
    **dict.fromkeys(["score_0", "score_1", "score_2"], pl.Int16),
    **dict.fromkeys(["house_points", "house_waived"], pl.Int16),
    **dict.fromkeys(["legal", "house_scored", "house_forbade"], pl.Int32),
    "result": pl.Float64,
}


def coded(name: str) -> pl.Expr:
    """A column of SeatColumns or MoveColumns. It is null wherever the engine has no such value."""
    column, kind = pl.col(name), _WIDE.get(name, pl.Int8)
    if name == "start_hand":
        return column.list.eval(_code(pl.element(), name, kind))
    codes = _code(column, name, kind)
    if name not in NULLS:
        return codes
    null = pl.lit(NULLS[name], kind)
    return pl.when(column.is_null()).then(null).when(codes != null).then(codes).alias(name)


def as_played(turns: Column, scores: pl.DataFrame, moves: pl.DataFrame) -> Played:
    """From frames of `coded` columns that hold no null."""
    seats: dict[str, Any] = {name: scores[name] for name in SeatColumns._fields}
    seats["start_hand"] = seats["start_hand"].explode().drop_nulls()
    return Played(
        turns,
        SeatColumns(*(column.to_numpy(writable=True) for column in seats.values())),
        MoveColumns(*(moves[name].to_numpy(writable=True) for name in MoveColumns._fields)),
    )


def _code(column: pl.Expr, name: str, kind: type[pl.DataType]) -> pl.Expr:
    if name in WORDS:
        column = column.cast(pl.Enum(WORDS[name]), strict=False).to_physical()
    return column.cast(kind, strict=False)
