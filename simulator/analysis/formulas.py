"""The formula of a user's metric: one expression, in SQL or polars, over the rows of one table."""

import itertools
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol, Self

import polars as pl

from simulator.analysis.tables import empty_table, widened
from simulator.errors import BadInputError, unknown
from simulator.records.folder import UNREADABLE

#: A metric's summary, by the table that its formula is over.
_SUMMARIES = {
    "games": "The mean over the games of {}",
    "scores": "The mean over the seats of {}",
    "moves": "The mean of each game's sum over its moves of {}",
}
#: A formula that reads one of these is about forfeits, so it counts forfeited games too.
_FORFEIT_COLUMNS = {"forfeited", "end"}


class _Expression(Protocol):
    """An expression that has been checked against its table."""

    columns: list[str]  # those that it reads
    dtype: pl.DataType

    def values(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Each row's `game_id` and `value`, a float that is NaN after an overflow."""


@dataclass(frozen=True, eq=False)
class Formula:
    name: str
    table: str
    text: str
    expression: _Expression

    @classmethod
    def parse(cls, name: str, definition: object) -> Self:
        """Check an expression over `games`, or a mapping from a table's name to an expression.

        This needs no games. BadInputError if the definition is bad.
        """
        table, given = "games", definition
        if isinstance(definition, Mapping) and len(definition) == 1:
            [(table, given)] = definition.items()
        if table not in _SUMMARIES:
            raise unknown("table", table, _SUMMARIES)
        columns = widened(empty_table(table)).collect()
        expression: _Expression
        if isinstance(given, pl.Expr):
            expression = _PolarsExpression(given, columns)
        elif isinstance(given, str):
            from simulator.analysis.sql import RowExpression  # DuckDB is slow to import

            expression = RowExpression(given, columns)
        else:
            raise BadInputError(
                'it must be one expression, such as "margin <= 3" or { moves = "stacked" }'
            )
        if not (expression.dtype.is_numeric() or expression.dtype == pl.Boolean):
            raise BadInputError(f"it must be a number, or true or false, not {expression.dtype}")
        return cls(name, table, " ".join(str(given).split()), expression)

    @property
    def summary(self) -> str:
        return _SUMMARIES[self.table].format(self.text)

    @property
    def is_boolean(self) -> bool:
        return self.expression.dtype == pl.Boolean

    @property
    def counts_forfeits(self) -> bool:
        return not _FORFEIT_COLUMNS.isdisjoint(self.expression.columns)

    def sum_by_game(self, rows: pl.LazyFrame) -> pl.DataFrame:
        """For each `game_id` in these rows of its table, the `total` and `count` of its values.

        Nulls are left out. The total is NaN if any value is not finite.
        """
        value = pl.col("value")
        try:
            return (
                self.expression.values(widened(rows))
                .with_columns(
                    value=pl.when(value.is_infinite()).then(float("nan")).otherwise(value)
                )
                .group_by("game_id")
                .agg(total=value.sum(), count=value.count())
                .collect()
            )
        except (*UNREADABLE, BadInputError) as error:
            raise BadInputError(f"metric {self.name!r}: {_bad_input(error, ())}") from None


class _PolarsExpression:
    def __init__(self, expression: pl.Expr, table: pl.DataFrame) -> None:
        try:
            self.dtype = _checked_dtype(expression, table)
            overflowed = pl.any_horizontal(False, *_overflows(expression, table.lazy()))
        except (*UNREADABLE, UnicodeError, RecursionError) as error:
            raise _bad_input(error, table.columns) from None
        self.columns = expression.meta.root_names()
        self._value = pl.when(overflowed).then(float("nan")).otherwise(expression.cast(pl.Float64))

    def values(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.select("game_id", value=self._value)


def _checked_dtype(expression: pl.Expr, table: pl.DataFrame) -> pl.DataType:
    """The type of an expression. BadInputError unless it gives one value for each row."""
    dtypes = table.lazy().select(expression).collect().dtypes
    if len(dtypes) != 1:
        raise BadInputError(f"it must give one column, not {len(dtypes)}")
    meta, schema = expression.meta, table.schema
    by_row = meta.is_row_separable(schema=schema) and meta.is_length_preserving(schema=schema)
    if not by_row and not meta.is_literal(allow_aliasing=True):
        raise BadInputError(
            "it must give a value for each row from that row alone, with no aggregate or window: "
            "the mean is taken for you"
        )
    return dtypes[0]


def _overflows(expression: pl.Expr, table: pl.LazyFrame) -> Iterator[pl.Expr]:
    """For each step of integer arithmetic in an expression, whether it overflows in a row.

    Polars wraps integers in silence, so each step is compared with the same step in floats.
    """
    inputs = expression.meta.pop(schema=table.collect_schema())
    if len(inputs) == 2:
        steps = (operator.add, operator.sub, operator.mul, operator.pow)
        for step, (left, right) in itertools.product(steps, itertools.permutations(inputs)):
            if expression.meta.eq(step(left, right)) and _is_integer(expression, table):
                in_floats = step(left.cast(pl.Float64), right.cast(pl.Float64))
                yield ~expression.cast(pl.Float64).is_close(in_floats, rel_tol=1e-6, abs_tol=0.5)
    for operand in inputs:
        yield from _overflows(operand, table)


def _is_integer(expression: pl.Expr, table: pl.LazyFrame) -> bool:
    try:
        return table.select(expression).collect_schema().dtypes()[0].is_integer()
    except pl.exceptions.PolarsError:  # it is about a list's elements, not about rows
        return False


def _bad_input(error: BaseException, columns: Iterable[str]) -> BadInputError:
    """An error of polars' as one line, with a suggestion if a column was misspelt."""
    cause = str(error).strip().partition("\n")[0]
    if found := re.search(r'unable to find column "(.*?)"', cause):
        return unknown("column", found[1], columns)
    return BadInputError(cause)
