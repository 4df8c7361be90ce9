"""The commands that draw figures from runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulator.cli._options import (
    PATH,
    LocalPath,
    anchor_option,
    format_option,
    runs_argument,
)
from simulator.locations import Location

if TYPE_CHECKING:
    from simulator.report.results import LeaderboardView
    from simulator.report.tables import Format

_DEFAULT_BASE = "[default: 0, or among several runs the default rules]"


@click.command()
@runs_argument
@anchor_option
@click.option("--variant", metavar="VARIANT", help="Only the variant of this number or name.")
@click.option("--head-to-head", is_flag=True, help="Each bot's result against each other.")
@click.option("--by-seat", is_flag=True, help="Each bot's result in each seat.")
@format_option
def leaderboard(
    runs: tuple[Location, ...], head_to_head: bool, by_seat: bool, form: "Format", **options: Any
) -> None:
    """Rate the bots of one or more runs, with 95% intervals.

    Runs with the same rules and the same bots behind their names are rated together, and a game
    that several hold counts once. In CSV and JSON, --head-to-head or --by-seat takes the place of
    the ratings.

    \b
    Example:
      schokoly leaderboard results/first results/second --anchor random --head-to-head
    """
    from simulator.report.results import print_leaderboard

    if head_to_head and by_seat and form != "table":
        raise click.UsageError(f"{form.upper()} holds one table: give --head-to-head or --by-seat")
    wanted: dict[LeaderboardView, bool] = {
        "ratings": True,
        "head_to_head": head_to_head,
        "by_seat": by_seat,
    }
    show = [name for name in wanted if wanted[name]]
    print_leaderboard(runs, form, show=show, **options)


def _list_metrics(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        from simulator.analysis.metrics import METRICS

        formatter = context.make_formatter()
        formatter.write_dl([(m.name, m.summary.replace("`", "")) for m in METRICS.values()])
        click.echo(formatter.getvalue(), nl=False)
        context.exit()


@click.command()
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
@click.option("--base", metavar="VARIANT", help=f"Take differences from this one.  {_DEFAULT_BASE}")
@click.option(
    "--list-metrics",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_metrics,
    help="Say what each metric measures, and exit.",
)
@format_option
def balance(runs: tuple[Location, ...], form: "Format", **options: Any) -> None:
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

    print_balance(runs, form, **options)


@click.command()
@runs_argument
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="Where to write the page.  [default: report.html in the first RUN]",
)
@click.option(
    "--charts",
    type=LocalPath(file_okay=False),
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
@click.option("--title", metavar="TEXT", help="The page's heading.  [default: the run's title]")
@click.option("--note", metavar="TEXT", help="Words under the heading.  [default: the run's note]")
@click.option(
    "--base",
    metavar="VARIANT",
    help=f"Describe this variant, and take differences from it.  {_DEFAULT_BASE}",
)
def report(
    runs: tuple[Location, ...],
    out: Path | None,
    charts: Path | None,
    chart_format: str | None,
    metrics: tuple[str, ...],
    base: str | None,
    title: str | None,
    note: str | None,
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

    first = runs[0]
    out = out or (first / "report.html" if isinstance(first, Path) else Path(f"{first.name}.html"))
    page, _ = report_page(Runs.open(*runs).titled(title, note), out, base, metrics)
    click.echo(out)
    if charts:
        for path in page.save_charts(charts, chart_format or "svg"):
            click.echo(path)


@click.command()
@runs_argument
@click.argument("query")
@format_option
def sql(runs: tuple[Location, ...], query: str, form: "Format") -> None:
    """Query a run's tables: scores, moves, games and variants.

    QUERY is in DuckDB's SQL. "SELECT * FROM games LIMIT 1" shows a table's columns. Several runs
    are read as one.

    \b
    Example:
      schokoly sql results/first "SELECT bot, AVG(score) FROM scores GROUP BY bot"
    """
    from simulator.analysis.runs import Runs
    from simulator.report.query import print_query

    print_query(Runs.open(*runs), query, form)
