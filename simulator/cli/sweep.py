"""`schokoly sweep`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._output import format_option
from simulator.cli._play_options import keywords, play_options

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command("sweep")
@click.argument("config", required=False, type=click.Path(path_type=Path))
@play_options()
@click.option(
    "--dry-run", is_flag=True, help="Write nothing; show the variants, and what they would cost."
)
@format_option
def command(config: Path | None, dry_run: bool, form: "Format", **options: Any) -> None:
    """Play every variant of the rules in a config, and print how balanced each is.

    The variants are every combination in CONFIG's [sweep], and its named [variants]. All meet the
    same deals, and all are checked before the first game. `schokoly init` copies out examples.

    \b
    Examples:
      schokoly sweep configs/handicap.toml --dry-run
      schokoly sweep configs/handicap.toml --games 20000
      schokoly sweep --bot thrifty --set 'sweep.rules.hand_size=[2,4,6]'
    """
    if config is None and not options["resume"] and not options["settings"]:
        raise click.UsageError("sweep needs a CONFIG; `schokoly init` copies out some examples")

    from simulator.experiments.forecast import forecast
    from simulator.experiments.outcomes import print_forecast, print_run

    if dry_run:
        print_forecast(forecast(config, **keywords(options)), form)
    else:
        print_run(simulator.sweep(config, **keywords(options)), form)
