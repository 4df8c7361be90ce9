"""Prints the results of the commands that play.

This module loads the analysis, so the commands import it only when they run.
"""

import sys
from typing import TYPE_CHECKING

import polars as pl

from simulator.experiments.tuning.winner import unusual_settings
from simulator.paths import shortened
from simulator.records.manifest import Manifest
from simulator.report.decks import print_decks
from simulator.report.results import print_balance, print_leaderboard
from simulator.report.tables import MISSING, Format, Table, print_frame, print_remarks, print_table
from simulator.report.wording import from_to, number, table_places
from simulator.typed_values import as_toml
from simulator.words import counted, printable

if TYPE_CHECKING:
    from simulator.experiments.compare import CompareResult
    from simulator.experiments.estimates import Estimate
    from simulator.experiments.open_run import Run
    from simulator.experiments.tuning.result import TuneResult


def print_run(run: "Run", form: Format) -> None:
    """Print the table of the command that began the run, whichever command finished it."""
    if Manifest.read(run.path).command in ("sweep", "tune"):
        print_balance(run.paths, form)
    else:
        print_leaderboard(run.paths, form)


def print_estimate(estimate: "Estimate", form: Format) -> None:
    table = estimate.table
    if form == "table":
        table = table.with_columns(pl.col(pl.Float64).round_sig_figs(2))
    print_frame(table, form)
    print_decks(estimate.decks, stderr=form != "table")
    print(f"\n{estimate.summary}", file=sys.stdout if form == "table" else sys.stderr)
    print_remarks(estimate.remarks)


def print_comparison(result: "CompareResult", form: Format) -> None:
    table = result.table
    if form == "table":
        row = {
            "verdict": result.verdict,
            "games": number(result.games, 0),
            "result": number(result.result, 3),
            "elo": number(result.elo, 1, "+"),
            "interval": from_to(table["elo_low"][0], table["elo_high"][0], 1, "+"),
            "llr": number(result.llr, 2, "+"),
            "bounds": from_to(*result.test.bounds, 2, "+"),
        }
        print_table(pl.DataFrame([row]), right=list(row)[1:])
    else:
        print_frame(table, form)
    print_remarks([result.conclusion])


def print_tuning(result: "TuneResult", form: Format) -> None:
    if form == "table":
        _print_stage(result, "confirmation", "The winner, on fresh deals")
        among = "finalists" if result.trials else "search"
        _print_stage(result, "search", f"The best of the {among}, flattered by their luck")
        _print_winning_rules(result)
    else:
        print_frame(result.table, form)
    cost = f"This took {result.games:,} games"
    if not result.trials:
        share = result.games / (result.config.games * len(result.variants))
        cost += f", {share:.0%} of the whole sweep's"
    saved = f"The winner's config is {shortened(result.config_file)}."
    print_remarks([result.conclusion, f"{cost}. {saved}"])


def _print_stage(result: "TuneResult", stage: str, title: str) -> None:
    decimals = {
        reading.target.metric.name: table_places(reading.target.metric, [reading.value])
        for reading in result.confirmed.readings
    }
    rows: list[list[str]] = []
    for ranked in result.table.filter(stage=stage).partition_by("rank"):
        rank, variant, games = ranked.select("rank", "variant", "games").row(0)
        rows.append([f"{rank}. {result.labels[variant]}, in {counted(games, 'game')}"])
        for row in ranked.iter_rows(named=True):
            metric, places = row["metric"], decimals[row["metric"]]
            name = metric if row["key"] is None else f"{metric} {row['key']}"
            figure = number(row["value"], places), from_to(row["low"], row["high"], places)
            rows.append([f"   {name}", *figure, row["lineup"], row["verdict"] or MISSING])
    headings = ["   metric", "value", "interval", "worst bot", "target"]
    Table(headings, rows, title, left=(0, 3, 4)).print()
    print()


def _print_winning_rules(result: "TuneResult") -> None:
    """Print the winner's rules as TOML that can be pasted into a config."""
    rules = unusual_settings(result.rules, [rule.written for rule in result.rules.house_rules])
    lines = ["[rules]", *(f"{rule} = {as_toml(value)}" for rule, value in rules.items())]
    for setting in result.settings(result.winner):
        if setting.startswith("bots."):
            lines.append(f"# with --set {setting}")
    if not result.changes:
        lines.append("# the base variant: nothing needs to change")
    print("\n".join(map(printable, lines)))
