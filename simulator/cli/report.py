"""`schokoly report`."""

from pathlib import Path

import click

from simulator.cli._options import runs_argument


@click.command("report")
@runs_argument
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where to write the page.  [default: report.html in the first RUN]",
)
@click.option(
    "--charts",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Also save each chart, with its title and caption, in this folder.",
)
@click.option(
    "--chart-format",
    type=click.Choice(["svg", "png"], case_sensitive=False),
    help="The format for --charts.  [default: svg]",
)
@click.option(
    "--metric",
    "metrics",
    metavar="NAME[=SQL]",
    multiple=True,
    help="Chart this metric across the variants, in place of fairness. May be repeated.",
)
@click.option(
    "--base",
    metavar="VARIANT",
    help="Describe this variant, and take differences from it.  [default: 0]",
)
def command(
    runs: tuple[Path, ...],
    out: Path | None,
    charts: Path | None,
    chart_format: str | None,
    metrics: tuple[str, ...],
    base: str | None,
) -> None:
    """Write a run's findings, charts and games as one HTML page.

    The page works offline and can be sent to anyone. The path of each file written is printed.
    Several runs are read as one, and --metric may define a metric, as for `balance`.

    \b
    Examples:
      schokoly report results/handicap
      schokoly report results/handicap --charts charts --chart-format png
    """
    if chart_format and not charts:
        raise click.UsageError("--chart-format needs --charts DIR, the folder to save them in")

    from simulator.analysis.runs import Runs
    from simulator.report.report_page import report_page

    out = out or runs[0].expanduser() / "report.html"
    report, _ = report_page(Runs.open(*runs), out, base, metrics)
    click.echo(out)
    if charts:
        for path in report.save_charts(charts, chart_format or "svg"):
            click.echo(path)
