"""`schokoly balance`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from simulator.cli._output import format_option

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
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--metric",
    "metrics",
    metavar="NAME",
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
    run: Path, metrics: tuple[str, ...], variants: tuple[str, ...], base: str, form: "Format"
) -> None:
    """Measure fairness, tension, choice and luck, with 95% intervals.

    Each variant and lineup has its own figures. The table shows the headline metrics; CSV and
    JSON hold every metric.

    \b
    Example:
      schokoly balance results/handicap --metric seat_result --metric luck
    """
    from simulator.report.balance_table import print_balance

    names = [name for given in metrics for name in given.split(",")]
    print_balance(run, form, metrics=names, variants=variants, base=base)
