"""`schokoly tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulator.cli._output import format_option
from simulator.cli._play_options import PlayOptions, play_options
from simulator.cli._session import notify, out_folder, session

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command("tune")
@click.argument("config", type=click.Path(path_type=Path))
@click.option(
    "--budget",
    type=float,
    default=1 / 3,
    metavar="SHARE",
    help="Play at most this share of the whole sweep's games.  [default: a third]",
)
@play_options(without=("resume",))
@format_option
def command(config: Path, budget: float, form: "Format", **given: Any) -> None:
    """Search CONFIG's sweep for the variant that best meets its [target].

    Hopeless variants are dropped early, and the winner is confirmed on fresh deals. The search is
    kept as a run in --out, and the confirmation as another inside it.

    \b
    Examples:
      schokoly tune configs/handicap.toml
      schokoly tune configs/smarties.toml --set "target.skill=[0.9, 1]"
    """
    if not 0 < budget <= 1:
        raise click.UsageError(f"--budget must be above 0 and at most 1, not {budget:g}")
    options = PlayOptions(**given)
    with session(options) as pool:
        from simulator.cli._experiments import play_with_progress, watched
        from simulator.config import load_config, resolve_variants
        from simulator.experiments.outcomes import print_tuned
        from simulator.experiments.tune import tune

        loaded = load_config(config, options.overrides(), default_schedule="self-play")
        variants = resolve_variants(loaded, notify=notify)
        with out_folder(options, "tune") as path, watched(path):
            tuned = tune(pool, path, loaded, variants, share=budget, play=play_with_progress)
    print_tuned(tuned, form)
