"""`schokoly verify`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from simulator.cli._output import format_option
from simulator.errors import SchokolyError

if TYPE_CHECKING:
    from simulator.report.tables import Format

#: A run that is wrong throughout would fill the memory, and tell no more.
_MOST_LISTED = {"table": 50, "csv": 100_000, "json": 100_000}
#: Each thread holds a part in memory.
_MOST_THREADS = 16


@click.command("verify")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--workers",
    type=click.IntRange(0, 1024),
    metavar="N",
    help="How many parts to check at once.  [default: one for each core]",
)
@format_option
def command(run: Path, workers: int | None, form: "Format") -> None:
    """Replay a run's records against the rules.

    Names whatever is missing, doubled, damaged, illegal or wrong, and then exits with status 1.
    It changes nothing, and runs no bot.

    \b
    Example:
      schokoly verify results/mine
    """
    import shlex

    import polars as pl

    from simulator.progress import Progress
    from simulator.records.folder import RunFolder
    from simulator.report.tables import print_frame, printable
    from simulator.tournament.verify import Problem, problems
    from simulator.workers.machine import usable_cores

    folder = RunFolder.open(run)
    threads = min(usable_cores(), _MOST_THREADS) if workers is None else max(1, workers)
    kinds: Counter[str] = Counter()
    listed: list[Problem] = []
    progress = Progress()
    with progress.games() as on_progress:
        for problem in problems(folder, threads, on_progress, progress.say):
            kinds[problem.kind] += 1
            if len(listed) < _MOST_LISTED[form]:
                listed.append(problem)
    if listed or form != "table":
        schema = {"problem": pl.String, "file": pl.String, "game_id": pl.Int64, "detail": pl.String}
        print_frame(pl.DataFrame(listed, schema, orient="row"), form)
    if kinds:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        shown = f" (the first {len(listed):,} are listed)" * (kinds.total() > len(listed))
        mend = shlex.join(["schokoly", "run", "--resume", "--out", str(run)])
        mendable = kinds["missing"] or kinds["damaged"]
        advice = f"; `{mend}` plays missing and damaged parts" if mendable else ""
        raise SchokolyError(printable(f"{run} has problems: {counts}{shown}{advice}"))
    checked = (
        "each is there once, and replays by the rules to its recorded scores"
        if folder.has_moves
        else "each is there once and undamaged; without moves they cannot be replayed"
    )
    click.echo(f"Verified {folder.games:,} games: {checked}.", err=form != "table")
