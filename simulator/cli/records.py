"""The commands that look after runs: `runs`, `import` and `verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._options import (
    LOCATION,
    PATH,
    PLAY_OPTIONS,
    config_argument,
    format_option,
    library_arguments,
    trust_option,
)
from simulator.errors import SchokolyError
from simulator.locations import Location
from simulator.progress import Progress
from simulator.words import printable

if TYPE_CHECKING:
    from simulator.report.tables import Format

#: Listing every problem of a run that is wrong throughout would only fill the memory.
_MAX_PROBLEMS = {"table": 50, "csv": 100_000, "json": 100_000}


@click.command("runs")
@click.argument("folder", metavar="[DIR]", type=LOCATION, default="results")
@format_option
def list_runs(folder: Location, form: "Format") -> None:
    """List the runs and leagues under DIR, by default ./results, oldest first.

    Any command that reads runs also takes DIR, and reads all of them as one.

    \b
    Example:
      schokoly runs
    """
    import polars as pl

    from simulator.records.catalogue import list_experiments
    from simulator.report.tables import print_frame, print_remarks

    table, problems = list_experiments(folder)
    if form == "table":
        began = pl.col("began").dt.strftime("%Y-%m-%d %H:%M")
        table = table.with_columns(began, pl.col("bots").list.join(", "))
    print_frame(table, form)
    print_remarks(problems if len(table) else [f"{folder} holds no runs."])


@click.command("import")
@click.argument("file", type=PATH)
@config_argument
@click.option(
    "--variant", metavar="NAME", help="A variant in CONFIG, by name or number.  [default: base]"
)
@PLAY_OPTIONS["players"]
@PLAY_OPTIONS["settings"]
@PLAY_OPTIONS["out"]
@PLAY_OPTIONS["title"]
@PLAY_OPTIONS["note"]
def import_games(file: Path, config: Path | None, **options: Any) -> None:
    """Store the final scores of people's games as a run, whose bot is `human`.

    FILE is CSV, with the columns Game, Seat and Score, or with a row for each game and the columns
    Seat 1, Seat 2 and so on. Seats go in order of play. CONFIG or --set gives the rules.

    \b
    Examples:
      schokoly import playtests.csv --out results/people
      schokoly import playtests.csv --players 3 --set rules.house_rules=./idea.py
    """
    simulator.import_games(file, config, **library_arguments(options))


@click.command()
@click.argument("run", type=LOCATION)
@click.option(
    "--workers",
    type=click.IntRange(0, 1024),
    metavar="N",
    help="How many parts to check at once.  [default: one for each core]",
)
@trust_option
@format_option
def verify(run: Location, workers: int | None, trust: bool, form: "Format") -> None:
    """Replay a run's records against the rules.

    Names whatever is missing, doubled, damaged, illegal or wrong, and then exits with status 1.
    It changes nothing, and runs no bot. A house rule that is not a shipped one needs --trust.

    \b
    Example:
      schokoly verify results/mine
    """
    import polars as pl

    from simulator.records.catalogue import open_experiments
    from simulator.report.tables import print_frame
    from simulator.tournament.verify import verify as verify_run

    folders = [folder for each in open_experiments(run) for folder in each.runs]
    problems, failures = [], []
    for folder in folders:
        found, summary = verify_run(folder, workers, _MAX_PROBLEMS[form], Progress(), trust)
        within = Path(*folder.path.parts[len(run.parts) :])
        problems += [each._replace(file=each.file and str(within / each.file)) for each in found]
        if found:
            failures.append(printable(summary))
        else:
            heading = f"{folder.path}: " if len(folders) > 1 else ""
            click.echo(printable(heading + summary), err=form != "table")
    if problems or form != "table":
        schema = {"problem": pl.String, "file": pl.String, "game_id": pl.Int64, "detail": pl.String}
        print_frame(pl.DataFrame(problems, schema, orient="row"), form)
    if failures:
        raise SchokolyError("\n".join(failures))
