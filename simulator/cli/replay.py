"""`schokoly replay`."""

from pathlib import Path

import click

from simulator.cli._options import runs_argument


@click.command("replay")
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
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write a page that steps through the game. It works offline.",
)
def command(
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
