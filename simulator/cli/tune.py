"""`schokoly tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._options import config_argument, format_option, library_arguments, play_options

if TYPE_CHECKING:
    from simulator.experiments.tune import TuneResult
    from simulator.report.tables import Format


@click.command("tune")
@config_argument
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
    result = simulator.tune(config, **library_arguments(options))

    from simulator.report.tables import print_frame, print_remarks

    if form == "table":
        _print_stage(result, "confirmation", "The winner, on fresh deals")
        _print_stage(result, "search", "The search, which flatters its best")
        _print_winning_rules(result)
    else:
        print_frame(result.table, form)
    share = result.games / (result.config.games * len(result.variants))
    cost = f"This took {result.games:,} games, {share:.0%} of the whole sweep's."
    print_remarks([result.conclusion, cost])


def _print_stage(result: "TuneResult", stage: str, title: str) -> None:
    import polars as pl

    from simulator.report.tables import MISSING, print_table
    from simulator.report.wording import from_to, number, table_places

    decimals = {
        reading.target.metric.name: table_places(reading.target.metric, [reading.value])
        for reading in result.confirmed.readings
    }
    rows = [
        {
            "rank": row["rank"],
            "variant": row["variant_name"],
            "metric": row["metric"] if row["key"] is None else f"{row['metric']} {row['key']}",
            "value": number(row["value"], decimals[row["metric"]]),
            "interval": from_to(row["low"], row["high"], decimals[row["metric"]]),
            "games": number(row["games"], 0),
            "worst bot": row["lineup"],
            "target": row["verdict"] or MISSING,
        }
        for row in result.table.filter(stage=stage).iter_rows(named=True)
    ]
    print_table(pl.DataFrame(rows), title=title, keys=3, right=("value", "interval", "games"))
    print()


def _print_winning_rules(result: "TuneResult") -> None:
    """Print them as TOML that can be pasted into a config."""
    from simulator.config.variants import changed_rules
    from simulator.typed_values import as_toml
    from simulator.words import printable

    rules = changed_rules(result.config.rules, result.changes)
    if "house_rules" in rules:
        rules["house_rules"] = [rule.written for rule in result.rules.house_rules]
    lines = ["[rules]", *(f"{rule} = {as_toml(value)}" for rule, value in rules.items())]
    for setting in result.settings(result.winner):
        if setting.startswith("bots."):
            lines.append(f"# with --set {setting}")
    if not result.changes:
        lines.append("# the base variant: nothing needs to change")
    print("\n".join(map(printable, lines)))
