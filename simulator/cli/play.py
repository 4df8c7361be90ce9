"""`schokoly play`."""

import threading
import webbrowser
from pathlib import Path
from typing import Any

import click

from simulator.cli._play_options import keywords, play_options


@click.command("play")
@click.argument("config", required=False, type=click.Path(path_type=Path))
@click.option(
    "--seat",
    "seats",
    type=int,
    multiple=True,
    metavar="N",
    help="Your seat. Repeat it for several people at one screen.  [default: 0]",
)
@click.option(
    "--variant", metavar="NAME", help="One of CONFIG's, by name or number.  [default: base]"
)
@play_options(without=("games", "workers", "address", "record", "resume"))
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: any free one]"
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def command(
    config: Path | None,
    seats: tuple[int, ...],
    variant: str | None,
    out: Path | None,
    port: int,
    no_browser: bool,
    **options: Any,
) -> None:
    """Play in a browser, under any rules and against any bots.

    The bots take the other seats in order; by default they are CONFIG's, or casual:level=3.
    Each finished game is saved at once, as a run. Ctrl-C ends it.

    \b
    Examples:
      schokoly play
      schokoly play --bot expert --seat 1 --set rules.house_rules=calm_finish
      schokoly play --players 4 --seat 0 --seat 2 --bot casual:level=4
    """
    given = keywords(options)
    progress = given.pop("progress")

    from simulator.config.overrides import Overrides
    from simulator.play_page.hosting import host

    def on_ready(address: str) -> None:
        click.echo(address)
        if not no_browser:  # some browsers keep their caller waiting
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    host(
        config,
        Overrides(**given),
        people=seats or [0],
        variant=variant,
        out=out,
        port=port,
        progress=progress,
        on_ready=on_ready,
    )
