"""The answer to a query in the terminal, in flat memory however many rows it has."""

import itertools
import sys

from simulator.analysis.query import answer, tables_in
from simulator.analysis.runs import Runs
from simulator.report.tables import Format, print_data, print_remarks, print_table
from simulator.words import listed

#: A terminal shows so many rows. A pipe gets them all, with a heading for each so many.
ROWS_AT_ONCE = 10_000


def print_query(runs: Runs, query: str, form: Format) -> None:
    batches = answer(runs, query, ROWS_AT_ONCE)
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
    print_remarks(runs.remarks)
    if not runs.has_moves and "moves" in tables_in(query):
        lacking = listed(folder.path for folder in runs.folders if not folder.has_moves)
        print_remarks([f"`moves` has no rows for {lacking}, recorded with scores only."])
