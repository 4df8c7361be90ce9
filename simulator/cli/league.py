"""`schokoly league`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._options import (
    anchor_option,
    complete_bot,
    format_option,
    library_arguments,
    play_options,
)

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command("league")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("bots", metavar="[BOT]...", nargs=-1, shell_complete=complete_bot)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take the rules from this config.",
)
@click.option("--games", metavar="N", help="Games for each pairing.  [default: 1000]")
@play_options(without=("bots", "games", "out", "resume"))
@click.option(
    "--retire", metavar="NAME", multiple=True, help="This version plays no more. May be repeated."
)
@anchor_option
@format_option
def command(folder: Path, anchor: str | None, form: "Format", **options: Any) -> None:
    """Enter bots into a standing league, and print its leaderboard.

    A new or edited bot enters as a new version, and plays each earlier one on the same deals. The
    first call fixes the rules and the seed. After Ctrl-C, the next call resumes.

    \b
    Examples:
      schokoly league ladder random greedy expert ./mine.py
      schokoly league ladder ./mine.py --anchor greedy=1500
    """
    if simulator.league(folder, **library_arguments(options)):
        from simulator.report.results import print_leaderboard

        print_leaderboard([folder], form, anchor=anchor)
