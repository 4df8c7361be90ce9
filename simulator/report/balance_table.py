"""The balance of a run in the terminal."""

import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from simulator.analysis.balance import Balance
from simulator.analysis.measures import Metric
from simulator.analysis.metrics import HEADLINE
from simulator.analysis.runs import Runs
from simulator.analysis.wanted import Wanted, known_metrics
from simulator.report.tables import MISSING, Format, fits, print_frame, print_remarks, print_table
from simulator.report.wording import from_to, number, plus_minus, variant_labels

#: A terminal shows about so many rows of the short table. A pipe gets them all.
MAX_ROWS = 40

Labels = dict[int, dict[str, str]]


def print_balance(
    paths: Sequence[Path],
    form: Format = "table",
    *,
    metrics: Sequence[str] = (),
    variants: Sequence[str] = (),
    base: str | int = 0,
) -> None:
    """Print the metrics wanted; else all, or for people the headline ones and the users' own."""
    runs = Runs.open(*paths)
    if form != "table":
        balance = Balance(runs, metrics or None, variants=variants, base=base)
        print_frame(balance.table, form)
        print_remarks(balance.remarks)
        return

    both = "all" in runs.configured("schedule") and len(runs.entries[0].bots) > 1
    wanted: Wanted = metrics or [*HEADLINE, *known_metrics(runs), *["skill"] * both]
    balance = Balance(runs, wanted, variants=variants, base=base)
    names = list(balance.metrics) if metrics else []
    table, labels = balance.table, variant_labels(balance.variants)
    remarks = legend(balance) if len(table) else []
    if not names:
        if sys.stdout.isatty() and not variants:
            table, cut = _fairest(table, balance.base)
            remarks += cut
        # Where there is self-play, games between bots have their place in `skill`.
        if rows := headline_rows(balance, table.filter("self_play") if both else table, labels):
            _print(rows, "", last_key="lineup", together=2)
    tables = table.partition_by("metric", as_dict=True)
    for place, name in enumerate(name for name in names or ["skill"] if (name,) in tables):
        if place or not names:
            print()
        _print_metric(balance.metrics[name], tables[name,], labels)
    print_remarks([*remarks, *balance.remarks])


def legend(balance: Balance) -> list[str]:
    marks = f" * differs from variant {balance.base}, allowing for the number of comparisons."
    return ["Intervals are 95%." + marks * balance.table["significant"].is_not_null().any()]


def places(metric: Metric, values: Iterable[float] = ()) -> int:
    """How many decimal places a metric's figures are worth. A user's may be of any size."""
    if metric.in_hundredths:
        return 3
    largest = max(map(abs, values), default=0) if metric.formula else 0
    return min(max(2 - math.floor(math.log10(largest or 1)), 2), 9)


def _fairest(table: pl.DataFrame, base: int) -> tuple[pl.DataFrame, list[str]]:
    gaps = table.filter(metric="seat_gap")
    if gaps["self_play"].any():
        gaps = gaps.filter("self_play")
    worst = gaps.group_by("variant").agg(pl.max("value")).sort("value", "variant")["variant"]
    room = max(MAX_ROWS // max(table["lineup"].n_unique(), 1), 5)
    if len(worst) <= room:
        return table, []
    shown = [base, *worst.filter(worst != base)[: room // 2]]
    return table.filter(pl.col("variant").is_in(shown)), [
        f"Of {len(worst):,} variants, these are the base and the {len(shown) - 1} with the least "
        "seat_gap, which being picked flatters. `schokoly balance` into a pipe or file gives all."
    ]


def headline_rows(balance: Balance, table: pl.DataFrame, labels: Labels) -> list[dict[str, str]]:
    """Cells for each variant and lineup of `table`, with a column for each metric without keys."""
    shown = {
        name: places(metric, table.filter(metric=name)["value"]) - (name == "mean_legal")
        for name, metric in balance.metrics.items()
        if not metric.key and name in table["metric"]
    }
    # A user's metric may be named as another column is.
    taken = {"lineup", "games", *next(iter(labels.values()))}
    headings = {name: " " * (name in taken) + name for name in shown}
    rows: dict[tuple[int, str], dict[str, str]] = {}
    for row in table.filter(pl.col("metric").is_in(list(shown))).iter_rows(named=True):
        variant, lineup, name = row["variant"], row["lineup"], row["metric"]
        if (variant, lineup) not in rows:
            rows[variant, lineup] = (
                labels[variant] | {"lineup": lineup} | dict.fromkeys(headings.values(), MISSING)
            )
            rows[variant, lineup]["games"] = number(row["games"], 0)
        figure = plus_minus(row["value"], row["low"], row["high"], shown[name])
        rows[variant, lineup][headings[name]] = figure + _mark(row) * (len(labels) > 1)
    return list(rows.values())


def _print_metric(metric: Metric, table: pl.DataFrame, labels: Labels) -> None:
    shown, compared = places(metric, table["value"]), table["difference"].is_not_null().any()
    rows = []
    for row in table.iter_rows(named=True):
        cells = labels[row["variant"]] | {"lineup": row["lineup"]}
        if metric.key:
            cells[metric.key] = row["key"]
        cells["value"] = number(row["value"], shown)
        cells["interval"] = from_to(row["low"], row["high"], shown)
        if compared:
            ends = (row["difference"], row["difference_low"], row["difference_high"])
            cells["difference"] = plus_minus(*ends, shown, "+") + _mark(row)
        rows.append(cells)
    _print(
        rows,
        f"{metric.name}: {metric.summary}".replace("`", ""),
        metric.key or "lineup",
        together=3,
    )


def _mark(row: dict[str, Any]) -> str:
    return "*" if row["significant"] else " "


def _print(rows: list[dict[str, str]], title: str, last_key: str, together: int) -> None:
    """Labels that would part a row's first `together` figures go into a legend above it."""
    table = pl.DataFrame(rows)
    split = table.columns.index(last_key) + 1
    keys, figures = table.columns[:split], table.columns[split:]
    labels = keys[1 : keys.index("lineup")]
    movable = list(labels)
    while movable and not fits(table[[*keys, *figures[:together]]]):
        keys.remove(movable.pop())
    if movable != labels:
        print_table(table[["variant", *labels]].unique(maintain_order=True))
        print()
    print_table(table[[*keys, *figures]], title=title, keys=len(keys), right=figures)
