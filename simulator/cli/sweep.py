"""`schokoly sweep`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._options import config_argument, format_option, library_arguments, play_options
from simulator.cli.run import print_run

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command("sweep")
@config_argument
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

    arguments = library_arguments(options)
    if dry_run:
        _print_estimate(config, arguments, form)
    else:
        print_run(simulator.sweep(config, **arguments), form)


def _print_estimate(config: Path | None, arguments: dict[str, Any], form: "Format") -> None:
    import polars as pl

    from simulator.experiments.sweep import estimate_sweep
    from simulator.report.decks import print_decks
    from simulator.report.tables import print_frame, print_remarks

    estimate = estimate_sweep(config, **arguments)
    table = estimate.table
    if form == "table":
        table = table.with_columns(pl.col("interval").round_sig_figs(2))
    print_frame(table, form)
    print_decks(estimate.decks, stderr=form != "table")
    print(f"\n{estimate.summary}", file=sys.stdout if form == "table" else sys.stderr)
    print_remarks(estimate.remarks)
