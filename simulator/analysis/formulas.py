"""The formula of a user's metric: one expression, in SQL or polars, over the rows of one table."""

import itertools
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import inf, nan
from typing import Self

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

#: Gives each row's `game_id` and `value`, a float that is NaN after an overflow.
_Evaluate = Callable[[pl.LazyFrame], pl.LazyFrame]


@dataclass(frozen=True, eq=False)
class Formula:
    name: str
    table: str
    summary: str
    columns: list[str]  # those that it reads
    is_boolean: bool
    evaluate: _Evaluate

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
        empty = widened(empty_table(table)).collect()
        if isinstance(given, pl.Expr):
            columns, dtype, evaluate = _compile_polars(given, empty)
        elif isinstance(given, str):
            from simulator.analysis.sql import compile_expression  # DuckDB is slow to import

            columns, dtype, evaluate = compile_expression(given, empty)
        else:
            raise BadInputError(
                'it must be one expression, such as "margin <= 3" or { moves = "stacked" }'
            )
        if not (dtype.is_numeric() or dtype == pl.Boolean):
            raise BadInputError(f"it must be a number, or true or false, not {dtype}")
        summary = _SUMMARIES[table].format(" ".join(str(given).split()))
        return cls(name, table, summary, columns, dtype == pl.Boolean, evaluate)

    @property
    def counts_forfeits(self) -> bool:
        return not _FORFEIT_COLUMNS.isdisjoint(self.columns)

    def sum_by_game(self, rows: pl.LazyFrame) -> pl.DataFrame:
        """For each `game_id` in these rows of its table, the `total` and `count` of its values.

        Nulls are left out. The total is NaN if any value is not finite.
        """
        value = pl.col("value").replace([inf, -inf], nan)
        try:
            games = self.evaluate(widened(rows)).with_columns(value).group_by("game_id")
            return games.agg(total=pl.sum("value"), count=pl.count("value")).collect()
        except (*UNREADABLE, BadInputError) as error:
            raise BadInputError(f"metric {self.name!r}: {_bad_input(error, ())}") from None


def _compile_polars(
    expression: pl.Expr, table: pl.DataFrame
) -> tuple[list[str], pl.DataType, _Evaluate]:
    """Return the columns that an expression reads, its type, and a function that evaluates it."""
    try:
        dtype = _checked_dtype(expression, table)
        overflowed = pl.any_horizontal(False, *_overflows(expression, table.lazy()))
    except (*UNREADABLE, UnicodeError, RecursionError) as error:
        raise _bad_input(error, table.columns) from None
    value = pl.when(overflowed).then(nan).otherwise(expression.cast(pl.Float64))
    return expression.meta.root_names(), dtype, lambda rows: rows.select("game_id", value=value)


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
