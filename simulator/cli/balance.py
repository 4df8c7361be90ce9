"""`schokoly balance`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from simulator.cli._options import format_option, runs_argument

if TYPE_CHECKING:
    from simulator.report.tables import Format


def _list_metrics(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        from simulator.analysis.metrics import METRICS

        formatter = context.make_formatter()
        formatter.write_dl([(m.name, m.summary.replace("`", "")) for m in METRICS.values()])
        click.echo(formatter.getvalue(), nl=False)
        context.exit()


@click.command("balance")
@runs_argument
@click.option(
    "--metric",
    "metrics",
    metavar="NAME[=SQL]",
    multiple=True,
    help="Show this metric in full, with its differences from the base. May be repeated.",
)
@click.option(
    "--variant",
    "variants",
    metavar="VARIANT",
    multiple=True,
    help="Only the variant of this number or name. May be repeated.",
)
@click.option(
    "--base", metavar="VARIANT", default="0", help="Take differences from this one.  [default: 0]"
)
@click.option(
    "--list-metrics",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_metrics,
    help="Say what each metric measures, and exit.",
)
@format_option
def command(
    runs: tuple[Path, ...],
    metrics: tuple[str, ...],
    variants: tuple[str, ...],
    base: str,
    form: "Format",
) -> None:
    """Measure fairness, tension, choice and luck, with 95% intervals.

    Each variant and lineup has its own figures. The table shows the headline metrics; CSV and
    JSON hold every metric. Several runs are read as one, and paired on the deals that they share.

    A metric of your own is NAME=SQL for a mean over the games, NAME.scores=SQL for one over the
    seats, or NAME.moves=SQL for the mean of each game's sum over its moves.

    \b
    Examples:
      schokoly balance results/handicap --metric seat_result --metric luck
      schokoly balance results/handicap --metric "close=margin <= 3"
    """
    from simulator.report.results import print_balance

    print_balance(runs, form, metrics=metrics, variants=variants, base=base)
