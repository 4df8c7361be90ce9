"""`schokoly verify`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from simulator.cli._options import format_option, trust_option
from simulator.errors import SchokolyError

if TYPE_CHECKING:
    from simulator.report.tables import Format

#: Listing every problem of a run that is wrong throughout would only fill the memory.
_MAX_PROBLEMS = {"table": 50, "csv": 100_000, "json": 100_000}


@click.command("verify")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--workers",
    type=click.IntRange(0, 1024),
    metavar="N",
    help="How many parts to check at once.  [default: one for each core]",
)
@trust_option
@format_option
def command(run: Path, workers: int | None, trust: bool, form: "Format") -> None:
    """Replay a run's records against the rules.

    Names whatever is missing, doubled, damaged, illegal or wrong, and then exits with status 1.
    It changes nothing, and runs no bot. A house rule that is not a shipped one needs --trust.

    \b
    Example:
      schokoly verify results/mine
    """
    import polars as pl

    from simulator.progress import Progress
    from simulator.report.tables import print_frame
    from simulator.tournament.verify import verify
    from simulator.words import printable

    problems, summary = verify(run, workers, _MAX_PROBLEMS[form], Progress(), trust)
    if problems or form != "table":
        schema = {"problem": pl.String, "file": pl.String, "game_id": pl.Int64, "detail": pl.String}
        print_frame(pl.DataFrame(problems, schema, orient="row"), form)
    if problems:
        raise SchokolyError(printable(summary))
    click.echo(summary, err=form != "table")
