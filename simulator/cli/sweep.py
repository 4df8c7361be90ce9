"""`schokoly sweep`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulator.cli._output import format_option
from simulator.cli._play_options import PlayOptions, play_options
from simulator.cli._session import RESULTS, notify, session
from simulator.errors import BadInputError

if TYPE_CHECKING:
    from simulator.report.tables import Format


@click.command("sweep")
@click.argument("config", required=False, type=click.Path(path_type=Path))
@play_options()
@click.option(
    "--dry-run", is_flag=True, help="Write nothing; show the variants, and what they would cost."
)
@format_option
def command(config: Path | None, dry_run: bool, form: "Format", **given: Any) -> None:
    """Play every variant of the rules in a config, and print how balanced each is.

    The variants are every combination in CONFIG's [sweep], and its named [variants]. All meet the
    same deals, and all are checked before the first game. `schokoly init` copies out examples.

    \b
    Examples:
      schokoly sweep configs/handicap.toml --dry-run
      schokoly sweep configs/handicap.toml --games 20000
      schokoly sweep --bot thrifty --set 'sweep.rules.hand_size=[2,4,6]'
    """
    options = PlayOptions(**given)
    if config is None and not options.resume and not options.settings:
        raise BadInputError("sweep needs a CONFIG; `schokoly init` copies out some examples")
    if dry_run and options.resume:
        raise BadInputError("--dry-run is for a new sweep, so it cannot take --resume")
    if dry_run:
        _dry_run(config, options, form)
        return
    with session(options) as pool:
        from simulator.cli._tournament import play, print_results

        tournament = play(pool, "sweep", config, options)
    print_results(tournament, form)


def _dry_run(path: Path | None, options: PlayOptions, form: "Format") -> None:
    with session(replace(options, workers=0, address=None)) as pool:
        import polars as pl

        from simulator.cli._tournament import read_variants
        from simulator.report.tables import print_frame
        from simulator.tournament import estimate
        from simulator.tournament.plan import plan, rounding_notice
        from simulator.workers.machine import usable_cores

        config, variants = read_variants("sweep", path, options)
        manifest = plan(config, variants, "sweep")
        core_seconds = estimate.core_seconds(pool, manifest, variants)
    rows = [
        (entry.variant, entry.name, entry.games, entry.deal_count, estimate.result_interval(entry))
        for entry in manifest.variants
    ]
    columns = ["variant", "name", "games", "deals", "interval"]
    print_frame(pl.DataFrame(rows, columns, orient="row"), form)

    if notice := rounding_notice(manifest):
        notify(notice)
    cores = usable_cores() if options.workers is None else max(1, options.workers)
    cores = cores if options.address else min(cores, usable_cores())
    size = estimate.disk_bytes(manifest)
    summary = (
        f"\n{len(variants):,} variant{'s' * (len(variants) > 1)}, {manifest.games:,} games. "
        "A seat's result will be known to within ± interval (95%), or better.\n"
        f"Estimated time: {estimate.as_duration(core_seconds / cores)} on {cores} "
        f"core{'s' * (cores > 1)} like this machine's. Estimated disk: {estimate.as_size(size)}."
    )
    click.echo(summary, err=form != "table")
    if warning := estimate.disk_warning(options.out or RESULTS, size):
        notify(warning)
