from pathlib import Path

import click

from simulator.files import write_file


@click.command("report")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where to write the page.  [default: RUN/report.html]",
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
    metavar="NAME",
    multiple=True,
    help="Chart this metric across the variants, in place of fairness. May be repeated.",
)
@click.option(
    "--base",
    metavar="VARIANT",
    help="Describe this variant, and take differences from it.  [default: 0]",
)
def command(
    run: Path,
    out: Path | None,
    charts: Path | None,
    chart_format: str | None,
    metrics: tuple[str, ...],
    base: str | None,
) -> None:
    """Write a run's findings, charts and games as one HTML page.

    The page works offline and can be sent to anyone. The path of each file written is printed.

    \b
    Examples:
      schokoly report results/handicap
      schokoly report results/handicap --charts charts --chart-format png
    """
    if chart_format and not charts:
        raise click.UsageError("--chart-format needs --charts DIR, the folder to save them in")

    from simulator.records.folder import RunFolder
    from simulator.report.pages import check_page_path
    from simulator.report.report_page import Report

    folder = RunFolder.open(run)
    out = out or folder.path / "report.html"
    check_page_path(out)
    report = Report(folder, base, [name for given in metrics for name in given.split(",")])
    write_file(out, report.page())
    click.echo(out)
    for path in report.save_charts(charts, chart_format or "svg") if charts else ():
        click.echo(path)
