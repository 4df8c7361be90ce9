"""`schokoly play`."""

import threading
import webbrowser
from pathlib import Path
from typing import Any

import click

from simulator.cli._options import config_argument, library_arguments, play_options


@click.command("play")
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
    arguments = library_arguments(options)
    progress = arguments.pop("progress")

    from simulator.config.loading import Overrides
    from simulator.play_page.start import serve

    def on_ready(address: str) -> None:
        click.echo(address)
        if not no_browser:  # in a thread, because some browsers block until they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(
        config,
        Overrides(**arguments),
        people=seats or [0],
        variant_name=variant,
        out=out,
        port=port,
        progress=progress,
        on_ready=on_ready,
    )
