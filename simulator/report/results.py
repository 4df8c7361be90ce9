"""A run's leaderboard and balance, as a terminal prints them and a notebook shows them."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal

import polars as pl

from simulator.analysis.balance import Balance
from simulator.analysis.evidence.measurements import rank_by_seat_gap
from simulator.analysis.leaderboard import Leaderboard
from simulator.analysis.learning import doubt_about, learning_label
from simulator.analysis.measures import Metric
from simulator.analysis.metric_selection import stored_metrics
from simulator.analysis.metrics import HEADLINE
from simulator.analysis.runs import Runs
from simulator.locations import Location
from simulator.records.labels import as_one_label, changes_from, is_named
from simulator.report.tables import MISSING, Format, Table, format_cell, print_frame, print_remarks
from simulator.report.wording import duration, from_to, number, plus_minus, run_facts, table_places

LeaderboardView = Literal["ratings", "head_to_head", "by_seat"]

#: A terminal shows about this many rows of headline metrics. A pipe gets them all.
_MAX_TERMINAL_ROWS = 40
_MAX_NOTEBOOK_ROWS = 24
#: The decimal places of the headline metrics whose usual ones would make the table too wide.
_PLACES = {"mean_legal": 0, "mean_margin": 1}
#: A notebook shows no figures for a larger run, because they would keep it waiting.
_MAX_NOTEBOOK_GAMES = 2_000_000


def print_leaderboard(
    paths: Sequence[Location],
    form: Format = "table",
    *,
    show: Sequence[LeaderboardView] = ("ratings",),
    anchor: str | None = None,
    variant: str | None = None,
) -> None:
    """Print the tables in `show` for each variant, then remarks. CSV and JSON get only the last."""
    runs = Runs.open(*paths)
    board = Leaderboard(runs, anchor=anchor, variant=variant)
    if form != "table":
        print_frame(getattr(board, show[-1]), form)
    else:
        parts = [
            (rows["variant"][0], view, rows)
            for view in show
            for rows in getattr(board, view).partition_by("variant")
        ]
        tables = []
        for variant_number, view, rows in sorted(parts, key=lambda part: part[0]):
            is_titled = view == show[0] and len(runs.entries) > 1
            title = f"Variant {variant_number}: {_label(runs, variant_number)}" if is_titled else ""
            tables.append(replace(_leaderboard_table(rows, view), title=title))
        _print_tables(tables)
    print_remarks(board.remarks)


def print_balance(
    paths: Sequence[Location],
    form: Format = "table",
    *,
    metrics: Sequence[str] = (),
    variants: Sequence[str] = (),
    base: str | None = None,
) -> None:
    """Print `metrics`. By default a table has the headline and own ones, and CSV or JSON all."""
    runs = Runs.open(*paths)
    if form != "table":
        balance = Balance(runs, metrics or None, variants=variants, base=base)
        print_frame(balance.table, form)
        print_remarks([*balance.doubts, *balance.remarks])
    elif metrics:
        balance = Balance(runs, metrics, variants=variants, base=base)
        _print_tables(_metric_tables(balance, balance.table))
        print_remarks([*_legend(balance), *balance.remarks])
    else:
        _print_headline_metrics(runs, variants, base)


def notebook_summary(runs: Runs) -> str:
    """Return HTML that says what the runs hold, with their leaderboard or their balance."""
    from simulator.report.pages import render  # a terminal need not wait for Jinja

    table, remarks = _summary_table(runs)
    if table and len(table.rows) > _MAX_NOTEBOOK_ROWS:
        remarks.insert(0, f"These are the first {_MAX_NOTEBOOK_ROWS} of {len(table.rows):,} rows.")
        table = replace(table, rows=table.rows[:_MAX_NOTEBOOK_ROWS])
    facts = run_facts(runs)
    return render("summary.html", name=runs.name, facts=facts, table=table, remarks=remarks)


def _summary_table(runs: Runs) -> tuple[Table | None, list[str]]:
    if runs.games > _MAX_NOTEBOOK_GAMES:
        return None, [*runs.remarks, "For its figures, call .leaderboard() or .balance()."]
    if len(runs.pools) == 1:
        board = Leaderboard(runs)
        if board.ratings["league"].is_duplicated().any():  # some bots met each other
            return _ratings_table(board.ratings), [*board.remarks, "Intervals are 95%."]
    balance = Balance(runs, [*HEADLINE, *stored_metrics(runs)])
    return _headline_table(balance, balance.table), [*_legend(balance), *balance.remarks]


def _print_tables(tables: Sequence[Table]) -> None:
    for index, table in enumerate(tables):
        if index:
            print()
        table.print()


# The leaderboard


def _leaderboard_table(rows: pl.DataFrame, view: LeaderboardView) -> Table:
    if view == "ratings":
        return _ratings_table(rows)
    bots = rows["bot"].unique(maintain_order=True).to_list()
    if view == "head_to_head":
        key, headings = "opponent", {bot: f"v {bot}" for bot in bots}
    else:
        key, headings = "seat", {seat: f"in seat {seat}" for seat in sorted(set(rows["seat"]))}
    results = {(row["bot"], row[key]): _result(row) for row in rows.iter_rows(named=True)}
    cells = [[bot, *(results.get((bot, column), MISSING) for column in headings)] for bot in bots]
    return Table(["result of", *headings.values()], cells)


def _ratings_table(ratings: pl.DataFrame) -> Table:
    leagues = ratings["league"].to_list()
    is_precise = (ratings["elo_high"] - ratings["elo"]).is_between(0, 5, closed="none").any()
    records = []
    for row in ratings.iter_rows(named=True):
        elo = plus_minus(row["elo"], row["elo_low"], row["elo_high"], 1 if is_precise else 0, "+")
        records.append(
            {
                "rank": format_cell(row["rank"]),
                "bot": row["bot"],
                "elo": elo if leagues.count(row["league"]) > 1 else MISSING,
                "stronger\nthan next": _likelihood(row["stronger_than_next"]),
                "result": _result(row),
                **{name: number(row[name], 0) for name in ("games", "wins", "draws", "losses")},
                "mean\nscore": number(row["mean_score"], 1),
                "time\na move": duration(row["seconds_per_move"]),
                "forfeits": number(row["forfeits"], 0),
            }
        )
    return replace(Table.from_records(records, keys=2), left=[1])


def _result(row: dict[str, Any]) -> str:
    return plus_minus(row["result"], row["result_low"], row["result_high"], 3)


def _likelihood(value: float | None) -> str:
    if value is None:
        return MISSING
    return ">99.9%" if value > 0.999 else f"{value:.1%}"


# The balance


def _print_headline_metrics(runs: Runs, variants: Sequence[str], base: str | None) -> None:
    # If there is self-play as well, the games between different bots appear only under `skill`.
    with_skill = "all" in runs.configured("schedule") and len(runs.entries[0].bots) > 1
    metrics: list[str | Metric] = [*HEADLINE, *stored_metrics(runs)]
    if with_skill:
        metrics.append("skill")
    balance = Balance(runs, metrics, variants=variants, base=base)
    rows, remarks = balance.table, _legend(balance)
    if sys.stdout.isatty() and not variants:
        rows, note = _keep_fairest(rows, balance.base)
        remarks += note
    headline = _headline_table(balance, rows.filter("self_play") if with_skill else rows)
    tables = [_fitted(headline)] if headline else []
    _print_tables([*tables, *_metric_tables(balance, rows.filter(metric="skill"))])
    print_remarks([*remarks, *balance.remarks])


def _keep_fairest(rows: pl.DataFrame, base: int) -> tuple[pl.DataFrame, list[str]]:
    """If there are too many variants for a terminal, keep the fairest and return a remark on it."""
    ranked = rank_by_seat_gap(rows)
    max_variants = max(_MAX_TERMINAL_ROWS // (rows["lineup"].n_unique() + 1), 5)
    if len(ranked) <= max_variants:
        return rows, []
    fairest = [variant for variant in ranked if variant != base][: max_variants // 2]
    return rows.filter(pl.col("variant").is_in([base, *fairest])), [
        f"Of {len(ranked):,} variants, these are the base and the {len(fairest)} with the least "
        "seat_gap, which being picked flatters. `schokoly balance` into a pipe or file gives all."
    ]


def _legend(balance: Balance) -> list[str]:
    """Return the first remarks under a table: any doubts about it, and how to read it."""
    if balance.table.is_empty():
        return []
    legend = "Intervals are 95%."
    if balance.table["significant"].is_not_null().any():
        legend += f" * differs from variant {balance.base}, allowing for the number of comparisons."
    return [*balance.doubts, legend]


def _headline_table(balance: Balance, rows: pl.DataFrame) -> Table | None:
    """Make a row for each variant and lineup, with a column for each metric that has no keys."""
    is_sweep = len(balance.run.entries) > 1
    places = {
        name: _PLACES.get(name, table_places(metric, rows.filter(metric=name)["value"]))
        for name, metric in balance.metrics.items()
        if not metric.key and name in rows["metric"]
    }
    figures: dict[tuple[int, str, int], dict[str, str]] = {}
    for row in rows.filter(pl.col("metric").is_in(list(places))).iter_rows(named=True):
        text = plus_minus(row["value"], row["low"], row["high"], places[row["metric"]])
        by_metric = figures.setdefault((row["variant"], row["lineup"], row["games"]), {})
        by_metric[row["metric"]] = text + _star(row) if is_sweep else text
    if not figures:
        return None
    keys = [*_variant_cells(balance.run, 0), "lineup"]
    cells = [
        [
            *_variant_cells(balance.run, variant).values(),
            lineup,
            *(by_metric.get(name, MISSING) for name in places),
            number(games, 0),
        ]
        for (variant, lineup, games), by_metric in figures.items()
    ]
    return Table([*keys, *places, "games"], cells, keys=len(keys))


def _metric_tables(balance: Balance, rows: pl.DataFrame) -> list[Table]:
    """Make a table for each metric in `rows`, with its intervals and differences."""
    return [
        _fitted(_metric_table(balance.run, metric, rows.filter(metric=name)))
        for name, metric in balance.metrics.items()
        if name in rows["metric"]
    ]


def _metric_table(runs: Runs, metric: Metric, rows: pl.DataFrame) -> Table:
    places = table_places(metric, rows["value"])
    is_compared = rows["difference"].is_not_null().any()
    records = []
    for row in rows.iter_rows(named=True):
        record = _variant_cells(runs, row["variant"]) | {"lineup": row["lineup"]}
        if metric.key:
            record[metric.key] = format_cell(row["key"])
        record["value"] = number(row["value"], places)
        record["interval"] = from_to(row["low"], row["high"], places)
        if is_compared:
            difference = (row["difference"], row["difference_low"], row["difference_high"])
            record["difference"] = plus_minus(*difference, places, "+") + _star(row)
        records.append(record)
    title = f"{metric.name}: {metric.summary}".replace("`", "")
    return Table.from_records(records, title, keys=list(records[0]).index("value"))


def _star(row: dict[str, Any]) -> str:
    return "*" if row["significant"] else " "


def _fitted(table: Table) -> Table:
    """If a table of variants is too wide, move each one's label to a line above its rows.

    Its number of games goes there too, if every lineup has as many.
    """
    if table.headings[0] != "variant" or table.fits():
        return table
    by_variant = {key: list(rows) for key, rows in groupby(table.rows, lambda row: (*row[:2],))}
    games = {key: {row[-1] for row in rows} for key, rows in by_variant.items()}
    moves_games = table.headings[-1] == "games" and all(len(n) == 1 for n in games.values())
    kept = slice(2, -1 if moves_games else None)
    lines: list[Sequence[str]] = []
    for (variant, label), rows in by_variant.items():
        each = f" ({rows[0][-1]} games{' each' * (len(rows) > 1)})" if moves_games else ""
        lines += [[f"Variant {variant}: {label}{each}"], *(row[kept] for row in rows)]
    # A figure ends in a star or a space, which leaves room enough between the columns.
    gap = " " if moves_games else table.gap
    headings = [f"{heading} " if moves_games else heading for heading in table.headings[kept]]
    return replace(table, headings=headings, rows=lines, keys=table.keys - 2, gap=gap)


def _variant_cells(runs: Runs, variant: int) -> dict[str, str]:
    """Return the cells that say which variant a row is of. A run's only variant needs none."""
    return {"variant": str(variant), "label": _label(runs, variant)} if runs.entries[1:] else {}


def _label(runs: Runs, variant: int) -> str:
    """Return a variant's label, with what a user's name leaves unsaid, and any doubt about it."""
    entry, base, label = runs.entries[variant], runs.entries[runs.base], runs.labels[variant]
    if is_named(entry) and (changes := changes_from(base, entry, runs.house_rules)):
        label += "" if label == (words := as_one_label(changes)) else f" ({words})"
    return f"{label} [{learning_label(entry)}]" if doubt_about(entry) else label
