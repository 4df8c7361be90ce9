"""SQL over the runs' tables."""

import re
from collections.abc import Iterator

import polars as pl

from simulator.analysis.arithmetic import wide_sql, widened
from simulator.analysis.runs import Runs
from simulator.analysis.scans import refusal
from simulator.errors import unknown
from simulator.records.folder import UNREADABLE

TABLES = ("scores", "moves", "games", "variants")


def tables_in(query: str) -> list[str]:
    """The tables that a query may read. The others' seals need not be checked."""
    words = re.findall(r"\w+", re.sub(r"(?i)\bAS\s+\w+", "", query).lower())
    return [name for name in TABLES if name in words]


def answer(runs: Runs, query: str, rows: int) -> Iterator[pl.DataFrame]:
    """A query's rows, so many at a time, in at least one frame. BadInputError for a bad query."""
    tables = {name: widened(runs.table(name)) for name in tables_in(query)}
    columns = dict.fromkeys(name for table in tables.values() for name in table.collect_schema())
    context = pl.SQLContext(dict.fromkeys(TABLES, pl.LazyFrame()) | tables)
    try:
        plan = _planned(context, query)
        batches = iter(plan.collect_batches(chunk_size=rows))
        yield next(batches, pl.DataFrame(schema=plan.collect_schema()))
        yield from batches
    except (*UNREADABLE, UnicodeError) as error:
        if found := re.search(r"relation '(.*)' was not found", str(error)):
            raise unknown("table", found[1], TABLES) from None
        raise refusal(error, columns, "cannot run the query: ") from None


def _planned(context: pl.SQLContext[pl.LazyFrame], query: str) -> pl.LazyFrame:
    try:
        plan = context.execute(wide_sql(query))
        plan.collect_schema()
    except UNREADABLE:
        context.execute(query).collect_schema()  # so that an error quotes the user's own words
        return context.execute(wide_sql(query, joins_text=True))
    return plan
