"""`schokoly run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._output import format_option
from simulator.cli._play_options import keywords, play_options

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command("run")
@click.argument("config", required=False, type=click.Path(path_type=Path))
@play_options()
@format_option
def command(config: Path | None, form: "Format", **options: Any) -> None:
    """Play a tournament, write its records, and print its leaderboard.

    Options override CONFIG, a TOML file. One bot alone plays itself. Ctrl-C keeps the finished
    games, and prints the command that goes on.

    \b
    Examples:
      schokoly run --bot random --bot greedy --bot thrifty --games 1M
      schokoly run --bot ./mine.py --bot expert --players 3 --out results/mine
      schokoly run --resume --out results/mine --games 10000
    """
    run = simulator.run(config, **keywords(options))

    from simulator.experiments.outcomes import print_run

    print_run(run, form)
