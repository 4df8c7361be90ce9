"""`schokoly review`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from simulator.cli._options import format_option, runs_argument, trust_option

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command("review")
@runs_argument
@click.argument("game_id", type=int)
@click.option(
    "--html",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the replay, with the chances, the turning points and the better placements.",
)
@click.option(
    "--worlds",
    type=int,
    metavar="N",
    help="Playouts for each chance. Four times as many halve the noise.  [default: up to 256]",
)
@trust_option
@format_option
def command(
    runs: tuple[Path, ...],
    game_id: int,
    html: Path | None,
    worlds: int | None,
    trust: bool,
    form: "Format",
) -> None:
    """Say where a game was won and lost.

    For each turn: what master would have played from what that seat knew, the points lost, and
    the seat's chance of winning. A house rule that is not a shipped one needs --trust.

    \b
    Examples:
      schokoly review results/quickstart 7
      schokoly review results/quickstart 7 --html game.html
    """
    from simulator.analysis.runs import Runs
    from simulator.experiments.review import review_game
    from simulator.report.pages import page_path
    from simulator.report.replay.review import print_review

    if html:
        page_path(html)  # refuse a bad path before the slow part
    review = review_game(Runs.open(*runs), game_id, worlds, trust)
    if html:
        click.echo(review.save(html), err=form != "table")
    if not html or form != "table":
        print_review(review, form)
