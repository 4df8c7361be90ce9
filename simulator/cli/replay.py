from pathlib import Path

import click

from simulator.files import write_file


@click.command("replay")
@click.argument("run", type=click.Path(path_type=Path))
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
def command(run: Path, game_id: int, turn: int | None, every_turn: bool, html: Path | None) -> None:
    """Show one game, in the terminal or as a page.

    A forfeited game is shown up to the fault. `schokoly sql` finds the ids of games.

    \b
    Examples:
      schokoly replay results/quickstart 7 --turn 20
      schokoly replay results/quickstart 7 --html game.html
    """
    from simulator.records.folder import RunFolder
    from simulator.report.replay.story import Story

    story = Story.of(RunFolder.open(run), game_id)
    if html:
        from simulator.report.pages import check_page_path
        from simulator.report.replay.page import replay_page

        check_page_path(html)
        write_file(html, replay_page(story, turn))
        click.echo(html)
    else:
        from simulator.report.replay.terminal import print_scenes

        scene = story.scene(turn)
        print_scenes(
            story, story.scenes[: story.scenes.index(scene) + 1] if every_turn else [scene]
        )
