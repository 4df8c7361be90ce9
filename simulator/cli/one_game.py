"""The commands about one game: `play`, `replay` and `review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulator.cli._options import (
    PATH,
    config_argument,
    format_option,
    library_arguments,
    play_options,
    runs_argument,
    trust_option,
)
from simulator.paths import local_path

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command()
@config_argument
@click.option(
    "--seat",
    "seats",
    type=int,
    multiple=True,
    metavar="N",
    help="Your seat. Repeat it for several people at one screen.  [default: 0]",
)
@click.option(
    "--variant", metavar="NAME", help="A variant in CONFIG, by name or number.  [default: base]"
)
@play_options(without=("games", "workers", "address", "record", "resume"))
@click.option("--new", is_flag=True, help="Begin a new folder, though a game is unfinished.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="[default: the folder's last one, or any that is free]",
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def play(
    config: Path | None,
    seats: tuple[int, ...],
    variant: str | None,
    out: Path | None,
    new: bool,
    port: int,
    no_browser: bool,
    **options: Any,
) -> None:
    """Play in a browser, under any rules and against any bots.

    The bots take the other seats in order; by default they are CONFIG's, or casual:level=3.
    Every decision is saved at once. Ctrl-C stops, and the same command goes on from there.
    With the --out of earlier games, it takes their rules, seats and bots, and adds to their run.

    \b
    Examples:
      schokoly play
      schokoly play --bot expert --seat 1 --set rules.house_rules=calm_finish
      schokoly play --players 4 --seat 0 --seat 2 --bot casual:level=4
    """
    arguments = library_arguments(options)
    progress = arguments.pop("progress")

    from simulator.config.loading import Overrides
    from simulator.play_page.setting import Options
    from simulator.play_page.start import serve

    serve(
        Options(config, Overrides(**arguments), seats, variant),
        out=local_path(out) if out else None,
        new=new,
        port=port,
        progress=progress,
        on_ready=click.echo,
        open_browser=not no_browser,
    )


@click.command()
@runs_argument
@click.argument("game_id", type=int)
@click.option(
    "--turn",
    type=int,
    metavar="N",
    help="Show the table after turn N. The first is 0, and -1 the last.  [default: the last]",
)
@click.option("--every-turn", is_flag=True, help="Print the deal and each turn, up to --turn.")
@click.option(
    "--html",
    type=PATH,
    metavar="FILE",
    help="Write a page that steps through the game. It works offline.",
)
def replay(
    runs: tuple[Path, ...], game_id: int, turn: int | None, every_turn: bool, html: Path | None
) -> None:
    """Show one game, in the terminal or as a page.

    A forfeited game is shown up to the fault. `schokoly sql` finds the ids of games, which
    with several runs are those of the same runs in the same order.

    \b
    Examples:
      schokoly replay results/quickstart 7 --turn 20
      schokoly replay results/quickstart 7 --html game.html
    """
    from simulator.analysis.runs import Runs

    opened = Runs.open(*runs)
    if html:
        from simulator.report.replay.page import replay_page

        click.echo(replay_page(opened, game_id, turn).save(html))
    else:
        from simulator.report.replay.game import Replay
        from simulator.report.replay.terminal import print_replay

        print_replay(Replay.load(opened, game_id), turn, every_turn=every_turn)


@click.command()
@runs_argument
@click.argument("game_id", type=int)
@click.option(
    "--html",
    type=PATH,
    metavar="FILE",
    help="Write the replay, with the turning points, the worst moves and the better ones.",
)
@click.option(
    "--worlds",
    type=int,
    metavar="N",
    help="The most playouts for a figure. Four times as many halve the noise.  "
    "[default: up to 256]",
)
@trust_option
@format_option
def review(
    runs: tuple[Path, ...],
    game_id: int,
    html: Path | None,
    worlds: int | None,
    trust: bool,
    form: "Format",
) -> None:
    """Say where a game was won and lost.

    For each turn: what master would have played from what that seat knew, the points lost, and
    the seat's chance of winning, or with people and your own bots its expected lead. A house rule
    that is not a shipped one needs --trust.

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
    reviewed = review_game(Runs.open(*runs), game_id, worlds, trust)
    if html:
        click.echo(reviewed.save(html), err=form != "table")
    if not html or form != "table":
        print_review(reviewed, form)
