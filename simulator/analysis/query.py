"""SQL over a run's tables."""

import re
from collections.abc import Callable, Iterator

import polars as pl

from simulator.analysis.scans import scan_games, scan_moves
from simulator.errors import BadInputError, unknown
from simulator.records.folder import RunFolder

TABLES: dict[str, Callable[[RunFolder], pl.LazyFrame]] = {
    "scores": RunFolder.scan_scores,
    "moves": scan_moves,
    "games": scan_games,
    "variants": lambda run: run.variants.lazy(),
}


def answer(run: RunFolder, query: str, rows: int) -> Iterator[pl.DataFrame]:
    """A query's rows, so many at a time, in at least one frame. BadInputError for a bad query."""
    tables = {name: scan(run) for name, scan in TABLES.items()}
    try:
        with run.reading():
            plan = pl.SQLContext(tables).execute(query, eager=False)
            batches = iter(plan.collect_batches(chunk_size=rows))
            yield next(batches, pl.DataFrame(schema=plan.collect_schema()))
            yield from batches
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        if found := re.search(r"relation '(.*)' was not found", cause):
            raise unknown("table", found[1], TABLES) from None
        if found := re.search(r'unable to find column "(.*?)"', cause):
            named = [table for name, table in tables.items() if name in query.lower()]
            columns = dict.fromkeys(name for table in named for name in table.collect_schema())
            raise unknown("column", found[1], columns) from None
        raise BadInputError(f"cannot run the query: {cause}") from None
