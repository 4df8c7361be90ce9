"""The answer to a query in the terminal, in flat memory however many rows it has."""

import itertools
import sys
from pathlib import Path

from simulator.analysis.query import answer
from simulator.records.folder import RunFolder
from simulator.report.tables import Format, print_data, print_remarks, print_table

#: A terminal shows so many rows. A pipe gets them all, with a heading for each so many.
ROWS_AT_ONCE = 10_000


def print_query(path: Path, query: str, form: Format) -> None:
    run = RunFolder.open(path)
    batches = answer(run, query, ROWS_AT_ONCE)
    first = next(batches)  # a bad query fails here, before anything is printed
    if form != "table":
        print_data(itertools.chain([first], batches), form)
    else:
        print_table(first)
        for batch in batches:
            if sys.stdout.isatty():
                print_remarks(
                    [f"These are the first {len(first):,} rows; a pipe or file gets all."]
                )
                break
            print_table(batch)
    if not run.has_moves and "moves" in query.lower():
        print_remarks(["This run holds scores only, so `moves` has no rows."])
