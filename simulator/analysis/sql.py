"""Users' SQL, run by DuckDB over polars tables: whole queries, and the expressions of metrics.

DuckDB sees only the tables that it is handed. It can reach neither files nor the network, since a
metric may come with a stranger's run.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
from duckdb._sources.nodes import Node
from duckdb._sources.polars import LazyFrameSource
from duckdb._sources.to_polars import to_polars

from simulator.analysis.tables import TABLES
from simulator.errors import BadInputError, unknown
from simulator.records.folder import UNREADABLE

_SANDBOX: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # or Python's variables could be read as tables
    "temp_directory": "",  # or a large sort would spill into the working folder
    "lock_configuration": True,
}
_ERRORS = (duckdb.Error, pa.ArrowException, UnicodeError, RecursionError, *UNREADABLE)

_ROW_BY_ROW = "it must give a value for each row from that row alone"


def run_query(
    query: str, tables: Mapping[str, Sequence[pl.LazyFrame]], rows: int
) -> Iterator[pl.DataFrame]:
    """Yield the answer to a query, in at least one frame of up to so many rows each.

    Each table is given as one or more pieces, which are read in turn.
    """
    with duckdb.connect(config=_SANDBOX) as connection:
        try:
            for name, pieces in tables.items():
                connection.register(name, _StreamedTable(pieces))
            answer = connection.sql(query)
            if answer is None:
                raise BadInputError("the query gives no table; begin it with SELECT")
            # Selecting from the answer makes the names of its columns unique.
            with answer.select("*").to_arrow_reader(rows) as batches:
                yield _frame(next(batches, pa.Table.from_batches([], batches.schema)))
                yield from map(_frame, batches)
        except _ERRORS as error:
            schemas = (pieces[0].collect_schema() for pieces in tables.values())
            columns = dict.fromkeys(name for schema in schemas for name in schema)
            raise _bad_input(error, columns, "cannot run the query: ") from None


class _StreamedTable(LazyFrameSource):
    """A table that DuckDB reads one piece at a time, so that memory stays flat.

    DuckDB's adapter for a LazyFrame passes a scan's filters and columns on to polars, but collects
    all rows at once. That adapter is not public, so pyproject.toml bounds DuckDB's version.
    """

    def __init__(self, pieces: Sequence[pl.LazyFrame]) -> None:
        self._pieces, self._columns = pieces, pieces[0].collect_schema()
        super().__init__(pl.LazyFrame(schema=self._columns))

    def stream(self, columns: Sequence[int] | None, filters: Sequence[Node]) -> tuple[object, bool]:
        """Return an Arrow stream of the rows, and whether it has just the `columns` asked for."""
        conditions = [to_polars(condition, self._columns) for condition in filters]

        def read(piece: pl.LazyFrame) -> pa.Table:
            if conditions:
                piece = piece.filter(conditions)
            if columns:
                piece = piece.select(pl.nth(column) for column in columns)
            return piece.collect().to_arrow()

        batches = (batch for piece in self._pieces for batch in read(piece).to_batches())
        reader = pa.RecordBatchReader.from_batches(read(self.obj).schema, batches)
        return reader.__arrow_c_stream__(), bool(columns)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """`register` takes only objects that have this method."""
        return self.stream(None, ())[0]


def _frame(rows: pa.RecordBatch | pa.Table) -> pl.DataFrame:
    """Convert to polars. Sums of integers arrive as decimals, and become integers again."""
    frame = pl.DataFrame(rows)
    return frame.cast(
        {
            name: pl.Float64 if kind.scale else pl.Int128
            for name, kind in frame.schema.items()
            if isinstance(kind, pl.Decimal)
        }
    )


class RowExpression:
    """A SQL expression that gives one value for each row of a table, from that row alone.

    It is checked against `table`, which needs no rows. BadInputError if it is anything else.
    """

    def __init__(self, text: str, table: pl.DataFrame) -> None:
        self._sql = f"({text}\n)"  # the line break ends a comment
        try:
            duckdb.SQLExpression(text)  # refuses all but a single expression
            names = _names_in(self._sql)
            #: The columns that it reads.
            self.columns = [column for column in table.columns if column in names]
            self.dtype = _checked_dtype(self._sql, self._inputs(table.lazy()))
        except _ERRORS as error:
            raise _bad_input(error, table.columns) from None

    def values(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Each row's `game_id` and `value`, a float. It is NaN after an error, such as overflow."""
        inputs = self._inputs(rows)
        # TRY turns an error into null, which IS NULL itself never gives.
        failed = f"TRY({self._sql} IS NULL) IS NULL"
        try:
            value = _select(f"IF({failed}, 'NaN'::DOUBLE, TRY({self._sql}::DOUBLE))", inputs)
        except duckdb.Error as error:
            raise _bad_input(error, ()) from None
        return inputs.select("game_id", value=value).lazy()

    def _inputs(self, rows: pl.LazyFrame) -> pl.DataFrame:
        return rows.select(list(dict.fromkeys(["game_id", *self.columns]))).collect()


def _names_in(sql: str) -> set[str]:
    """The names of the columns in an expression. BadInputError if it has a subquery or a star."""
    with _metrics_database().cursor() as cursor:
        [(tree,)] = cursor.execute("SELECT json_serialize_sql(?)", [f"SELECT {sql}"]).fetchall()
    nodes: list[dict[str, Any]] = []
    json.loads(tree, object_hook=nodes.append)  # every node of the syntax tree, at any depth
    classes = {node.get("class") for node in nodes}
    if "SUBQUERY" in classes:
        raise BadInputError(f"{_ROW_BY_ROW}, with no subquery and no file")
    if "STAR" in classes:
        raise BadInputError("it must give one column, and name those that it reads")
    return {name.lower() for node in nodes for name in node.get("column_names", ())}


def _checked_dtype(sql: str, rows: pl.DataFrame) -> pl.DataType:
    """The type of an expression. BadInputError unless it gives one value for each row."""
    try:
        # DuckDB allows no aggregate, window, UNNEST or random function inside TRY.
        return _select(f"TRY({sql})", rows).dtype
    except duckdb.BinderException as error:
        if not re.search(r"(?i)\b(try|unnest)\b", _first_line(error)):
            raise
    raise BadInputError(
        f"{_ROW_BY_ROW}, with no aggregate or window, and nothing random: the mean is taken for you"
    )


def _select(sql: str, rows: pl.DataFrame) -> pl.Series:
    """Evaluate an expression over some rows, keeping their order."""
    with _metrics_database().cursor() as cursor:
        cursor.register("rows", rows)
        values: pl.DataFrame = cursor.sql(f'SELECT {sql} FROM "rows"').pl()
    return values.to_series()


@cache
def _metrics_database() -> duckdb.DuckDBPyConnection:
    """One database for all metrics, as it is slow to start. Each use takes a cursor of its own."""
    # Batches are measured on several threads already. `x % 0` and `x // 0` are to be null.
    return duckdb.connect(config={"threads": 1, "error_on_division_by_zero": False} | _SANDBOX)


def _bad_input(error: BaseException, columns: Iterable[str], prefix: str = "") -> BadInputError:
    """An error of DuckDB's as one line, with a suggestion if a name was misspelt."""
    cause = _first_line(error)
    if found := re.search(r'Table with name "?(.*?)"? does not exist', cause):
        return unknown("table", found[1], TABLES)
    found = re.search(r'(?:Referenced column|does not have a column named) "(.*?)"', cause)
    if found and found[1] not in columns:
        return unknown("column", found[1], columns)
    return BadInputError(prefix + cause)


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]
