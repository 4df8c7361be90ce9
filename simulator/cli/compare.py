"""`schokoly compare`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._completion import complete_bot
from simulator.cli._output import format_option
from simulator.cli._play_options import keywords, play_options

if TYPE_CHECKING:
    from simulator.report.tables import Format


_number = partial(click.option, type=float, metavar="X")


@click.command("compare")
@click.argument("new", required=False, shell_complete=complete_bot)
@click.argument("old", required=False, shell_complete=complete_bot)
@_number("--elo0", help="A lead in Elo that does not count as stronger.  [default: 0]")
@_number("--elo1", help="A lead in Elo that does.  [default: 10]")
@_number("--alpha", help='The chance of "stronger" at a lead of --elo0.  [default: 0.05]')
@_number("--beta", help='The chance of "not stronger" at a lead of --elo1.  [default: 0.05]')
@click.option("--max-games", metavar="N", help="Give up after so many.  [default: 100000]")
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take the rules from this config.",
)
@play_options(without=("bots", "games"))
@format_option
def command(form: "Format", **options: Any) -> None:
    """Play until a sequential test decides whether NEW is stronger than OLD.

    Both bots play every deal from every seat. The verdict and the number of games depend on the
    seed alone, and the games are kept as an ordinary run.

    \b
    Examples:
      schokoly compare ./v2/bot.py:name=new ./v1/bot.py:name=old
      schokoly compare thrifty:price=6 thrifty --elo1 5 --max-games 1M
    """
    from simulator.experiments.outcomes import print_comparison

    print_comparison(simulator.compare(**keywords(options)), form)
