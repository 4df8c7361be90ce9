"""Users' SQL, run by DuckDB over polars tables: whole queries, and the expressions of metrics.

DuckDB sees only the tables that it is handed. It can reach neither files nor the network, since a
metric may come with a stranger's run.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa

from simulator.analysis.tables import TABLES, Compiled
from simulator.errors import BadInputError, unknown
from simulator.records.folder import UNREADABLE

_SETTINGS: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # or Python's variables could be read as tables
    "temp_directory": "",  # or a large sort would spill into the working folder
    "lock_configuration": True,
}
if not duckdb.__version__.startswith("1."):
    _SETTINGS["error_on_division_by_zero"] = False  # `x // 0` is null, as it is in DuckDB 1
_ERRORS = (duckdb.Error, pa.ArrowException, UnicodeError, RecursionError, *UNREADABLE)

#: The functions whose operands `_widened` converts.
_ARITHMETIC = {"+", "-", "*", "/", "//", "%", "abs", "pow", "power", "avg", "stddev", "variance"}
#: The functions that can make NaN of ordinary numbers.
_PARTIAL = ("/", "//", "%", "mod", "fmod", "pow", "power", "**", "^")
#: Kinds of node in a syntax tree. A difference, such as `turn - secured`, compares too.
_COMPARISON = re.compile(r"COMPARE_\w+|OPERATOR_IS_(NOT_)?NULL|-|bit_count")
_LOGIC = re.compile(r"CONJUNCTION_\w+|OPERATOR_NOT")
_ROW_BY_ROW = "it must give a value for each row from that row alone"

_Node = dict[str, Any]  # of a syntax tree


def run_query(query: str, tables: Mapping[str, Any], rows: int) -> Iterator[pl.DataFrame]:
    """Yield the answer to a query over PyArrow datasets, in frames of up to so many rows.

    There is always at least one frame.
    """
    with _connect() as connection:
        try:
            for name, table in tables.items():
                connection.register(name, table)
            frames = _answer(connection, query, rows)
            try:
                first = next(frames)
            except _ERRORS as error:
                if not re.search("No function matches|Overflow", _first_line(error)):
                    raise
                frames = _answer(connection, _widened(query), rows)
                try:
                    first = next(frames)
                except _ERRORS:
                    raise error from None  # this one is about the query as it was written
            yield first
            yield from frames
        except (*_ERRORS, RuntimeError) as error:
            # Ctrl-C arrives as an error, from DuckDB itself or from the reading of a table.
            if re.search(r"(?m)^(Query interrupted|KeyboardInterrupt)", str(error)):
                raise KeyboardInterrupt from None
            columns = dict.fromkeys(name for t in tables.values() for name in t.schema.names)
            raise _bad_input(error, columns, "cannot run the query: ") from None


def _answer(connection: duckdb.DuckDBPyConnection, query: str, rows: int) -> Iterator[pl.DataFrame]:
    answer = connection.sql(query)
    if answer is None:
        raise BadInputError("the query gives no table; begin it with SELECT")
    # Selecting from the answer makes the names of its columns unique.
    with answer.select("*").to_arrow_reader(rows) as batches:
        held: list[pa.RecordBatch] = []  # DuckDB may end a batch after a single row
        for batch in batches:
            if held and sum(map(len, held)) + len(batch) > rows:
                yield _frame(pa.Table.from_batches(held))
                held = []
            held.append(batch)
        yield _frame(pa.Table.from_batches(held, batches.schema))


def _frame(rows: pa.Table) -> pl.DataFrame:
    """Convert to polars. Sums of integers arrive as decimals, and become integers again."""
    frame = pl.DataFrame(rows)
    return frame.cast(
        {
            name: pl.Float64 if kind.scale else pl.Int128
            for name, kind in frame.schema.items()
            if isinstance(kind, pl.Decimal)
        }
    )


def compile_expression(text: str, table: pl.DataFrame) -> Compiled:
    """Check that an expression gives one value for each row of `table`, from that row alone.

    `table` needs no rows. BadInputError if the expression is bad.
    """
    sql = f"({text}\n)"  # the line break ends a comment
    try:
        duckdb.SQLExpression(text)  # refuses all but a single expression
        uses = list(_column_uses(json.loads(_call("json_serialize_sql", f"SELECT {sql}"))))
        columns = [column for column in table.columns if column in dict(uses)]
        read = list(dict.fromkeys(["game_id", *columns]))
        wide = _widened(f"SELECT {sql}").removeprefix("SELECT ")
        dtypes = _dtypes([sql, f"({wide})"], table.select(read))
    except _ERRORS as error:
        raise _bad_input(error, table.columns) from None
    first, *others = dtypes

    def evaluate(rows: pl.LazyFrame) -> pl.LazyFrame:
        inputs = rows.select(read).collect()
        value = _floats(first, inputs)
        if others and (failed := value.is_nan().fill_null(False)).any():
            value = _floats(others[0], inputs).zip_with(failed, value)
        return inputs.select("game_id", value=value).lazy()

    uncompared = {name for name, is_compared in uses if not is_compared}
    return Compiled(columns, uncompared, dtypes[first], evaluate)


def _column_uses(tree: object, is_compared: bool = False) -> Iterator[tuple[str, bool]]:
    """Yield the name of each column in a syntax tree, and whether it is compared there.

    BadInputError if the tree has a subquery or a star.
    """
    if isinstance(tree, list):
        for item in tree:
            yield from _column_uses(item, is_compared)
    if not isinstance(tree, dict):
        return
    if tree.get("class") == "SUBQUERY":
        raise BadInputError(f"{_ROW_BY_ROW}, with no subquery and no file")
    if tree.get("class") == "STAR":
        raise BadInputError("it must give one column, and name those that it reads")
    kind = str(tree.get("function_name", tree.get("type")))
    if _COMPARISON.fullmatch(kind):
        is_compared = '"BOOLEAN"' not in json.dumps(tree.get("right"))  # as in `x IS TRUE`
    elif _LOGIC.fullmatch(kind):
        is_compared = False
    for name in tree.get("column_names", ()):
        yield name.lower(), is_compared
    for key, branch in tree.items():
        yield from _column_uses(branch, is_compared and key != "when_expr")


def _dtypes(forms: list[str], rows: pl.DataFrame) -> dict[str, pl.DataType]:
    """The type of each form of an expression that DuckDB accepts. Raises if it accepts none."""
    dtypes, errors = {}, []
    for sql in forms:
        try:
            # DuckDB allows no aggregate, window, UNNEST or random function inside TRY.
            dtypes[sql] = _select(f"TRY({sql})", rows).dtype
        except duckdb.Error as error:
            errors.append(error)
    if dtypes:
        return dtypes
    if re.search(r"(?i)\b(try|unnest|window)\b", _first_line(errors[0])):
        raise BadInputError(
            f"{_ROW_BY_ROW}, with no aggregate or window, and nothing random: "
            "the mean is taken for you"
        )
    raise errors[0]


def _floats(sql: str, rows: pl.DataFrame) -> pl.Series:
    # TRY turns an error into null, which IS NULL itself never gives.
    failed = f"TRY({sql} IS NULL) IS NULL"
    try:
        return _select(f"IF({failed}, 'NaN'::DOUBLE, TRY({sql}::DOUBLE))", rows)
    except duckdb.Error as error:
        raise BadInputError(_first_line(error)) from None


def _select(sql: str, rows: pl.DataFrame) -> pl.Series:
    """Evaluate an expression over some rows, keeping their order."""
    with _shared_database().cursor() as cursor:
        cursor.register("rows", rows)
        values: pl.DataFrame = cursor.sql(f'SELECT {sql} FROM "rows"').pl()
    return values.to_series()


def _widened(query: str) -> str:
    """The query with each operand `x` of its arithmetic as `number(x)`.

    DuckDB refuses arithmetic on true and false, and a result beyond 64 bits. This form allows both,
    but is slower and names its columns otherwise, so it is only ever the second try.
    """
    [example] = json.loads(_call("json_serialize_sql", "SELECT number(x)"))["statements"]
    [call] = example["node"]["select_list"]

    def widen(node: _Node) -> _Node:
        if node.get("function_name") in _ARITHMETIC:
            if "children" in node:  # DuckDB 1
                node["children"] = [call | {"children": [x]} for x in node["children"]]
            for argument in node.get("arguments", ()):
                argument["expression"] = call | {"arguments": [dict(argument)]}
        return node

    tree = json.loads(_call("json_serialize_sql", query), object_hook=widen)
    try:
        return _call("json_deserialize_sql", json.dumps(tree))
    except duckdb.Error:  # it is no SELECT
        return query


def _call(function: str, text: str) -> str:
    with _shared_database().cursor() as cursor:
        [(result,)] = cursor.execute(f"SELECT {function}(?)", [text]).fetchall()
    return str(result)


def _connect(**settings: Any) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config=settings | _SETTINGS)
    # CASE gives its branches a common type: true and integers get 128 bits, and floats stay.
    connection.sql("CREATE MACRO number(x) AS CASE WHEN true THEN x ELSE 0::HUGEINT END")
    return connection


@cache
def _shared_database() -> duckdb.DuckDBPyConnection:
    """One database for all metrics, as it is slow to start. Each use takes a cursor of its own."""
    # Batches are measured on several threads already. DuckDB 1 would move a common subexpression
    # out of its TRY.
    connection = _connect(threads=1, disabled_optimizers="common_subexpressions")
    # DuckDB ranks NaN above every number, so `0 / 0 > 1` would be true. These give null instead.
    for name in _PARTIAL:
        value = f'system.main."{name}"(x, y)'
        body = f"CASE WHEN TRY_CAST({value} AS DOUBLE) = 'NaN' THEN NULL ELSE {value} END"
        connection.sql(f'CREATE MACRO "{name}"(x, y) AS {body}')
    return connection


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
