"""A user's metric: one expression, checked without games, and its value in each game."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import polars as pl

from simulator.analysis.arithmetic import overflows, wide_sql, widened
from simulator.analysis.scans import refusal, without_rows
from simulator.errors import BadInputError, unknown
from simulator.records.folder import UNREADABLE

#: What is measured over each table.
MEANS = {
    "games": "The mean over the games of {}",
    "scores": "The mean over the seats of {}",
    "moves": "The mean of each game's sum over its moves of {}",
}
#: An expression that names one of these is about forfeits, so it counts forfeited games too.
_OF_FORFEITS = {"forfeited", "end"}
_BY_ROW = "it must give a value for each row from that row alone"


@dataclass(frozen=True, eq=False)
class Formula:
    name: str
    table: str
    text: str
    #: A float for each row. It is NaN where the arithmetic overflows.
    value: pl.Expr
    is_boolean: bool
    counts_forfeits: bool

    @classmethod
    def parse(cls, name: str, definition: object) -> Self:
        """From SQL or a polars expression, alone or under its table's name; or BadInputError."""
        table, given = "games", definition
        if isinstance(definition, Mapping) and len(definition) == 1:
            [(table, given)] = definition.items()
        if table not in MEANS:
            raise unknown("table", table, MEANS)
        if not isinstance(given, str | pl.Expr):
            raise BadInputError(
                'it must be one expression, such as "margin <= 3" or { moves = "stacked" }'
            )
        rows = widened(without_rows(table))
        schema = rows.collect_schema()
        try:
            value = _from_sql(given) if isinstance(given, str) else given
            kind = _checked_type(value, rows)
            wrapped = pl.any_horizontal(False, *overflows(value, rows))
        except (*UNREADABLE, UnicodeError, RecursionError) as error:
            raise refusal(error, schema) from None
        number = pl.when(wrapped).then(float("nan")).otherwise(value.cast(pl.Float64))
        forfeits = bool(_OF_FORFEITS.intersection(value.meta.root_names()))
        return cls(name, table, " ".join(str(given).split()), number, kind == pl.Boolean, forfeits)

    def by_game(self, rows: pl.LazyFrame) -> pl.DataFrame:
        """From its table: each `game_id` that has rows, with their `total` and `among` how many."""
        value = pl.col("value")
        sums = (
            widened(rows)
            .select("game_id", value=self.value)
            .with_columns(
                pl.when(value.is_infinite()).then(float("nan")).otherwise(value).name.keep()
            )
            .group_by("game_id")
            .agg(total=value.sum(), among=value.count())
        )
        try:
            return sums.collect()
        except UNREADABLE as error:
            raise BadInputError(f"metric {self.name!r}: {refusal(error, ())}") from None


def _from_sql(sql: str) -> pl.Expr:
    # Polars opens a subquery's file as it parses. With these words spoilt, it can parse neither.
    harmless = re.sub("(?i)select|read_", "x", sql)
    try:
        nested = '{"SubPlan":' in pl.sql_expr(harmless).meta.serialize(format="json")
    except UNREADABLE:
        if harmless == sql:
            raise
        nested = True
    if nested:
        raise BadInputError(f"{_BY_ROW}, with no subquery and no file")
    return pl.sql_expr(wide_sql(sql))


def _checked_type(value: pl.Expr, rows: pl.LazyFrame) -> pl.DataType:
    kinds, schema = rows.select(value).collect().dtypes, rows.collect_schema()
    if len(kinds) != 1:
        raise BadInputError(f"it must give one column, not {len(kinds)}")
    meta = value.meta
    by_row = meta.is_row_separable(schema=schema) and meta.is_length_preserving(schema=schema)
    if not by_row and not meta.is_literal(allow_aliasing=True):
        raise BadInputError(f"{_BY_ROW}, with no aggregate or window: the mean is taken for you")
    if not (kinds[0].is_numeric() or kinds[0] == pl.Boolean):
        raise BadInputError(f"it must be a number, or true or false, not {kinds[0]}")
    return kinds[0]
