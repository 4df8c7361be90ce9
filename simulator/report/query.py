"""Printing the result of an SQL query, a batch of rows at a time.

This is apart from `results` so that the `sql` command does not wait for SciPy to load.
"""

import itertools
import sys

from simulator.analysis.runs import Runs, query_runs
from simulator.analysis.tables import tables_in
from simulator.report.tables import Format, print_data, print_remarks, print_table
from simulator.words import listed

#: A terminal shows one batch. A pipe gets every batch, each under its own headings.
_BATCH_ROWS = 10_000


def print_query(runs: Runs, query: str, form: Format) -> None:
    batches = query_runs(runs, query, _BATCH_ROWS)
    first = next(batches)  # a bad query fails here, before anything is printed
    if form != "table":
        print_data(itertools.chain([first], batches), form)
    else:
        print_table(first)
        for batch in batches:
            if sys.stdout.isatty():
                remark = f"These are the first {len(first):,} rows; a pipe or file gets all."
                print_remarks([remark])
                break
            print_table(batch)
    print_remarks(runs.remarks)
    if not runs.has_moves and "moves" in tables_in(query):
        paths = listed(folder.path for folder in runs.folders if not folder.has_moves)
        print_remarks([f"`moves` has no rows for {paths}, recorded with scores only."])
