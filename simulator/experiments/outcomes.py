"""What the commands that play print at their end."""

import sys
from typing import TYPE_CHECKING

import polars as pl

from simulator.config.variants import changed_rules
from simulator.experiments.run import Run
from simulator.progress import printable
from simulator.records.manifest import Manifest
from simulator.report.balance_table import places, print_balance
from simulator.report.decks import print_decks
from simulator.report.leaderboard_table import print_leaderboard
from simulator.report.tables import MISSING, Format, print_frame, print_remarks, print_table
from simulator.report.wording import from_to, number
from simulator.typed_values import as_toml

if TYPE_CHECKING:  # the sequential test is slow to import, and `run` has no need of it
    from simulator.experiments.compare import Compared
    from simulator.experiments.forecast import Forecast
    from simulator.experiments.tuned import Tuned


def print_run(run: Run, form: Format) -> None:
    """The table of the command that began the run, whichever command finished it."""
    if Manifest.read(run.path).command in ("sweep", "tune"):
        print_balance(run.paths, form)
    else:
        print_leaderboard(run.paths, form)


def print_forecast(forecast: "Forecast", form: Format) -> None:
    rounded = forecast.table.with_columns(pl.col("interval").round_sig_figs(2))
    print_frame(rounded if form == "table" else forecast.table, form)
    print_decks(forecast.decks, stderr=form != "table")
    print(f"\n{forecast.summary}", file=sys.stdout if form == "table" else sys.stderr)
    print_remarks(forecast.remarks)


def print_comparison(compared: "Compared", form: Format) -> None:
    test, table = compared.test, compared.table
    if form == "table":
        row = {
            "verdict": compared.verdict,
            "games": number(compared.games, 0),
            "result": number(compared.result, 3),
            "elo": number(compared.elo, 1, "+"),
            "interval": from_to(table["elo_low"][0], table["elo_high"][0], 1, "+"),
            "llr": number(compared.llr, 2, "+"),
            "bounds": from_to(*test.bounds, 2, "+"),
        }
        print_table(pl.DataFrame([row]), right=list(row)[1:])
    else:
        print_frame(table, form)
    print_remarks([compared.conclusion])


def print_tuned(tuned: "Tuned", form: Format) -> None:
    """The winner on fresh deals, then the search's best, then the winner's rules."""
    if form == "table":
        _print_stage(tuned, "confirmation", "The winner, on fresh deals")
        _print_stage(tuned, "search", "The search, which flatters its best")
        print("\n".join(map(printable, _to_paste(tuned))))
    else:
        print_frame(tuned.table, form)
    whole = tuned.config.games * len(tuned.variants)
    cost = f"This took {tuned.games:,} games, {tuned.games / whole:.0%} of the whole sweep's."
    print_remarks([tuned.conclusion, cost])


def _print_stage(tuned: "Tuned", stage: str, title: str) -> None:
    shown = {
        r.target.metric.name: places(r.target.metric, [r.value]) for r in tuned.confirmed.readings
    }
    rows = [
        {
            "rank": row["rank"],
            "variant": row["variant_name"],
            "metric": row["metric"] + f" {row['key']}" * (row["key"] is not None),
            "value": number(row["value"], shown[row["metric"]]),
            "interval": from_to(row["low"], row["high"], shown[row["metric"]]),
            "games": number(row["games"], 0),
            "worst bot": row["lineup"],
            "target": row["verdict"] or MISSING,
        }
        for row in tuned.table.filter(stage=stage).iter_rows(named=True)
    ]
    print_table(pl.DataFrame(rows), title=title, keys=3, right=("value", "interval", "games"))
    print()


def _to_paste(tuned: "Tuned") -> list[str]:
    rules = changed_rules(tuned.config.rules, tuned.changes)
    if "house_rules" in rules:
        rules["house_rules"] = [rule.written for rule in tuned.rules.house_rules]
    of_bots = [word for word in tuned.settings(tuned.winner) if word.startswith("bots.")]
    return [
        "[rules]",
        *(f"{rule} = {as_toml(value)}" for rule, value in rules.items()),
        *(f"# with --set {word}" for word in of_bots),
        *(["# the base variant: nothing needs to change"] * (not tuned.changes)),
    ]
