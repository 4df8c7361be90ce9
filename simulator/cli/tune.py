"""`schokoly tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._output import format_option
from simulator.cli._play_options import keywords, play_options

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command("tune")
@click.argument("config", required=False, type=click.Path(path_type=Path))
@click.option(
    "--budget",
    type=float,
    metavar="SHARE",
    help="Play at most this share of the whole sweep's games.  [default: a third]",
)
@play_options()
@format_option
def command(config: Path | None, form: "Format", **options: Any) -> None:
    """Search CONFIG's sweep for the variant that best meets its [target].

    Hopeless variants are dropped early, and the winner is confirmed on fresh deals. The search is
    kept as a run in --out, and the confirmation as another inside it.

    \b
    Examples:
      schokoly tune configs/handicap.toml
      schokoly tune configs/smarties.toml --set "target.skill=[0.9, 1]"
    """
    from simulator.experiments.outcomes import print_tuned

    print_tuned(simulator.tune(config, **keywords(options)), form)
