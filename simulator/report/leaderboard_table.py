"""A leaderboard in the terminal."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import polars as pl

from simulator.analysis.leaderboard import Leaderboard
from simulator.analysis.runs import Runs
from simulator.report.tables import MISSING, Format, print_frame, print_remarks, print_table
from simulator.report.wording import duration, number, plus_minus, variant_labels, variant_title

Show = Literal["ratings", "head_to_head", "by_seat"]


def print_leaderboard(
    paths: Sequence[Path],
    form: Format = "table",
    *,
    show: Sequence[Show] = ("ratings",),
    anchor: str | None = None,
    variant: str | None = None,
) -> None:
    """Print the runs' tables, then the remarks on them. CSV and JSON hold the last of `show`."""
    board = Leaderboard(Runs.open(*paths), anchor=anchor, variant=variant)
    if form != "table":
        print_frame(getattr(board, show[-1]), form)
    else:
        labels = variant_labels(board.variants)
        by_variant = {name: getattr(board, name).partition_by("variant") for name in show}
        tables = [(rows["variant"][0], name, rows) for name in show for rows in by_variant[name]]
        for place, (number_, name, rows) in enumerate(sorted(tables, key=lambda table: table[0])):
            if place:
                print()
            _PRINTERS[name](rows, variant_title(labels[number_]) if name == show[0] else "")
    print_remarks(board.remarks)


def _result(row: dict[str, Any]) -> str:
    return plus_minus(row["result"], row["result_low"], row["result_high"], 3)


def _print_ratings(ratings: pl.DataFrame, title: str) -> None:
    table = pl.DataFrame(rating_rows(ratings))
    print_table(table, title=title, keys=2, right=table.columns[2:])


def rating_rows(ratings: pl.DataFrame) -> list[dict[str, Any]]:
    """The cells of one variant's ratings."""
    leagues = ratings["league"].to_list()
    places = int((ratings["elo_high"] - ratings["elo"]).is_between(0, 5, closed="none").any())
    rows = []
    for row in ratings.iter_rows(named=True):
        rated, chance = leagues.count(row["league"]) > 1, row["stronger_than_next"]
        elo = plus_minus(row["elo"], row["elo_low"], row["elo_high"], places, "+")
        rows.append(
            {
                "rank": row["rank"],
                "bot": row["bot"],
                "elo": elo if rated else MISSING,
                "stronger\nthan next": MISSING if chance is None else _percent(chance),
                "result": _result(row),
                **{name: number(row[name], 0) for name in ("games", "wins", "draws", "losses")},
                "mean\nscore": number(row["mean_score"], 1),
                "time\na move": duration(row["seconds_per_move"]),
                "forfeits": number(row["forfeits"], 0),
            }
        )
    return rows


def _percent(chance: float) -> str:
    return ">99.9%" if chance > 0.999 else f"{chance:.1%}"


def _print_matrix(rows: pl.DataFrame, title: str, corner: str, column: str, heading: str) -> None:
    bots = rows["bot"].unique(maintain_order=True).to_list()
    cells = {(row["bot"], row[column]): _result(row) for row in rows.iter_rows(named=True)}
    across = bots if column == "opponent" else sorted(set(rows[column]))
    table = pl.DataFrame(
        {corner: bots}
        | {f"{heading} {key}": [cells.get((bot, key)) for bot in bots] for key in across}
    )
    print_table(table, title=title, right=table.columns[1:])


_PRINTERS: dict[Show, Callable[[pl.DataFrame, str], None]] = {
    "ratings": _print_ratings,
    "head_to_head": lambda rows, title: _print_matrix(rows, title, "result of", "opponent", "v"),
    "by_seat": lambda rows, title: _print_matrix(rows, title, "result of", "seat", "in seat"),
}
