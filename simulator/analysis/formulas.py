"""The formula of a user's metric: one expression, in SQL or polars, over the rows of one table."""

import itertools
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import inf, nan
from typing import Any, Self

import polars as pl

from simulator.analysis.tables import Compiled, empty_table, widened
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
#: These columns sound like flags and are not, so their sums mean nothing. For each: what it holds,
#: and the condition that is usually meant.
_NOT_FLAGS = {
    "secured": ("the turn on which the secured tile was placed", "IS NOT NULL"),
    "trade_with": ("a seat's number", "IS NOT NULL"),
    "house_scored": ("a bit for each house rule", "> 0"),
    "house_forbade": ("a bit for each house rule", "> 0"),
}


@dataclass(frozen=True, eq=False)
class Formula:
    name: str
    table: str
    summary: str
    columns: list[str]  # those that it reads
    is_boolean: bool
    evaluate: Callable[[pl.LazyFrame], pl.LazyFrame]  # as in `Compiled`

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
            columns, uncompared, dtype, evaluate = _compile_polars(given, empty)
        elif isinstance(given, str):
            from simulator.analysis.sql import compile_expression  # DuckDB is slow to import

            columns, uncompared, dtype, evaluate = compile_expression(given, empty)
        else:
            raise BadInputError(
                'it must be one expression, such as "margin <= 3" or { moves = "stacked" }'
            )
        if not (dtype.is_numeric() or dtype == pl.Boolean):
            raise BadInputError(f"it must be a number, or true or false, not {dtype}")
        if misread := sorted(uncompared & _NOT_FLAGS.keys()):
            column = misread[0]
            holds, condition = _NOT_FLAGS[column]
            raise BadInputError(
                f"{column} holds {holds}, and is neither a flag nor an amount; "
                f"compare it, as in `{column} {condition}`"
            )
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


def _compile_polars(expression: pl.Expr, table: pl.DataFrame) -> Compiled:
    try:
        dtype = _checked_dtype(expression, table)
        failed = _failed(expression, table.lazy())
        uncompared = set(_uncompared(expression, table.lazy()))
    except (*UNREADABLE, UnicodeError, RecursionError) as error:
        raise _bad_input(error, table.columns) from None
    value = pl.when(failed).then(nan).otherwise(expression.cast(pl.Float64))
    columns = expression.meta.root_names()
    return Compiled(columns, uncompared, dtype, lambda rows: rows.select("game_id", value=value))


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


def _failed(expression: pl.Expr, table: pl.LazyFrame) -> pl.Expr:
    """For each row, whether the expression's value rests on an overflow or on a comparison of NaN.

    Polars wraps integers in silence, so each step is compared with the same step in floats. It
    also ranks NaN above every number. A failure in a part that cannot change the value is harmless.
    """
    inputs = expression.meta.pop(schema=table.collect_schema())
    if found := _match(expression, inputs, 3, [lambda p, a, b: pl.when(p).then(a).otherwise(b)]):
        condition = found[1][0]
        in_condition, in_then, in_otherwise = (_failed(each, table) for each in found[1])
        return in_condition | pl.when(condition).then(in_then).otherwise(in_otherwise)
    failures = [_failed(operand, table) for operand in inputs]
    failed, dtype = pl.any_horizontal(False, *failures), _dtype(expression, table)
    arithmetic = (operator.add, operator.sub, operator.mul, operator.pow)
    if dtype.is_integer() and (found := _match(expression, inputs, 2, arithmetic)):
        step, operands = found
        in_floats = step(*(operand.cast(pl.Float64) for operand in operands))
        failed |= ~expression.cast(pl.Float64).is_close(in_floats, rel_tol=1e-6, abs_tol=0.5)
    elif dtype == pl.Boolean:
        if found := _match(expression, inputs, 2, [operator.and_, operator.or_]):
            for operand, failure in zip(inputs, failures, strict=True):
                failed &= failure | operand.ne_missing(found[0] is operator.or_)
        elif len(inputs) > 1:  # a comparison, and not a test such as `is_nan`
            floats = (operand for operand in inputs if _dtype(operand, table).is_float())
            failed = pl.any_horizontal(failed, *(operand.is_nan() for operand in floats))
    return failed.fill_null(False)


def _uncompared(expression: pl.Expr, table: pl.LazyFrame) -> Iterator[str]:
    """Yield the columns that an expression uses outside any comparison or difference."""
    inputs = expression.meta.pop(schema=table.collect_schema())
    if not inputs:
        yield from expression.meta.root_names()
    is_test = _dtype(expression, table) == pl.Boolean and not _match(
        expression, inputs, 1, [lambda operand: operand.cast(pl.Boolean)]
    )
    is_compared = is_test or _match(expression, inputs, 2, [operator.sub])
    for operand in inputs:
        if not is_compared or _dtype(operand, table) == pl.Boolean:
            yield from _uncompared(operand, table)


def _match(
    expression: pl.Expr, inputs: list[pl.Expr], count: int, steps: Iterable[Callable[..., Any]]
) -> tuple[Callable[..., Any], tuple[pl.Expr, ...]] | None:
    """Which of these steps of `count` operands makes the expression, and from which operands."""
    orders = itertools.permutations(inputs) if len(inputs) == count else ()
    ways = itertools.product(steps, orders)
    return next(((step, order) for step, order in ways if expression.meta.eq(step(*order))), None)


def _dtype(expression: pl.Expr, table: pl.LazyFrame) -> pl.DataType:
    try:
        return table.select(expression).collect_schema().dtypes()[0]
    except pl.exceptions.PolarsError:  # it is about a list's elements, not about rows
        return pl.Null()


def _bad_input(error: BaseException, columns: Iterable[str]) -> BadInputError:
    """An error of polars' as one line, with a suggestion if a column was misspelt."""
    cause = str(error).strip().partition("\n")[0]
    if found := re.search(r'unable to find column "(.*?)"', cause):
        return unknown("column", found[1], columns)
    return BadInputError(cause)
