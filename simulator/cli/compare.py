"""`schokoly compare`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._options import complete_bot, format_option, library_arguments, play_options

if TYPE_CHECKING:
    from simulator.experiments.compare import CompareResult
    from simulator.report.tables import Format


_float_option = partial(click.option, type=float, metavar="X")


@click.command("compare")
@click.argument("new", required=False, shell_complete=complete_bot)
@click.argument("old", required=False, shell_complete=complete_bot)
@_float_option("--elo0", help="A lead in Elo that does not count as stronger.  [default: 0]")
@_float_option("--elo1", help="A lead in Elo that counts as stronger.  [default: 10]")
@_float_option("--alpha", help='The chance of "stronger" at a lead of --elo0.  [default: 0.05]')
@_float_option("--beta", help='The chance of "not stronger" at a lead of --elo1.  [default: 0.05]')
@click.option("--max-games", metavar="N", help="Stop undecided after N games.  [default: 100000]")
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
    _print_result(simulator.compare(**library_arguments(options)), form)


def _print_result(result: "CompareResult", form: "Format") -> None:
    import polars as pl

    from simulator.report.tables import print_frame, print_remarks, print_table
    from simulator.report.wording import from_to, number

    table = result.table
    if form == "table":
        row = {
            "verdict": result.verdict,
            "games": number(result.games, 0),
            "result": number(result.result, 3),
            "elo": number(result.elo, 1, "+"),
            "interval": from_to(table["elo_low"][0], table["elo_high"][0], 1, "+"),
            "llr": number(result.llr, 2, "+"),
            "bounds": from_to(*result.test.bounds, 2, "+"),
        }
        print_table(pl.DataFrame([row]), right=list(row)[1:])
    else:
        print_frame(table, form)
    print_remarks([result.conclusion])
