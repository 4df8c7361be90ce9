"""`schokoly leaderboard`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from simulator.cli._options import anchor_option, format_option, runs_argument

if TYPE_CHECKING:
    from simulator.report.results import LeaderboardView
    from simulator.report.tables import Format


@click.command("leaderboard")
@runs_argument
@anchor_option
@click.option("--variant", metavar="VARIANT", help="Only the variant of this number or name.")
@click.option("--head-to-head", is_flag=True, help="Each bot's result against each other.")
@click.option("--by-seat", is_flag=True, help="Each bot's result in each seat.")
@format_option
def command(
    runs: tuple[Path, ...],
    anchor: str | None,
    variant: str | None,
    head_to_head: bool,
    by_seat: bool,
    form: "Format",
) -> None:
    """Rate the bots of one or more runs, with 95% intervals.

    Runs with the same rules and the same bots behind their names are rated together, and a game
    that several hold counts once. In CSV and JSON, --head-to-head or --by-seat takes the place of
    the ratings.

    \b
    Example:
      schokoly leaderboard results/first results/second --anchor random --head-to-head
    """
    from simulator.report.results import print_leaderboard

    if head_to_head and by_seat and form != "table":
        raise click.UsageError(f"{form.upper()} holds one table: give --head-to-head or --by-seat")
    wanted: dict[LeaderboardView, bool] = {
        "ratings": True,
        "head_to_head": head_to_head,
        "by_seat": by_seat,
    }
    show = [name for name in wanted if wanted[name]]
    print_leaderboard(runs, form, show=show, anchor=anchor, variant=variant)
