"""`schokoly sql`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from simulator.cli._options import format_option, runs_argument

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command("sql")
@runs_argument
@click.argument("query")
@format_option
def command(runs: tuple[Path, ...], query: str, form: "Format") -> None:
    """Query a run's tables: scores, moves, games and variants.

    QUERY is in DuckDB's SQL. "SELECT * FROM games LIMIT 1" shows a table's columns. Several runs
    are read as one.

    \b
    Example:
      schokoly sql results/first "SELECT bot, AVG(score) FROM scores GROUP BY bot"
    """
    from simulator.analysis.runs import Runs
    from simulator.report.query import print_query

    print_query(Runs.open(*runs), query, form)
