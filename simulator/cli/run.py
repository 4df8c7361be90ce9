"""`schokoly run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._options import config_argument, format_option, library_arguments, play_options

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command("run")
@config_argument
@play_options()
@format_option
def command(config: Path | None, form: "Format", **options: Any) -> None:
    """Play a tournament, write its records, and print its leaderboard.

    Options override CONFIG, a TOML file. One bot alone plays itself. Ctrl-C keeps the finished
    games, and prints the command that resumes the run.

    \b
    Examples:
      schokoly run --bot random --bot greedy --bot thrifty --games 1M
      schokoly run --bot ./mine.py --bot expert --players 3 --out results/mine
      schokoly run --resume --out results/mine --games 10000
    """
    print_run(simulator.run(config, **library_arguments(options)), form)


def print_run(run: "simulator.Run", form: "Format") -> None:
    """Print the table of the command that began the run, whichever command finished it."""
    from simulator.records.manifest import Manifest
    from simulator.report.results import print_balance, print_leaderboard

    if Manifest.read(run.path).command in ("sweep", "tune"):
        print_balance(run.paths, form)
    else:
        print_leaderboard(run.paths, form)
