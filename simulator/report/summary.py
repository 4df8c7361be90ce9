"""A run as a notebook shows it: what it holds, and the table that its command would print."""

from collections.abc import Iterator

import polars as pl

from simulator.analysis.balance import Balance
from simulator.analysis.leaderboard import Leaderboard
from simulator.analysis.metrics import HEADLINE
from simulator.analysis.runs import Runs
from simulator.analysis.wanted import known_metrics
from simulator.report.balance_table import headline_rows, legend
from simulator.report.leaderboard_table import rating_rows
from simulator.report.pages import render
from simulator.report.wording import variant_labels
from simulator.words import counted, listed

_MAX_ROWS = 24
#: Showing a run must not keep a notebook waiting.
_MAX_GAMES = 2_000_000


def summary_of(runs: Runs) -> str:
    rows: list[dict[str, str]] = []
    remarks = [*runs.remarks, "For its figures, call .leaderboard() or .balance()."]
    if runs.games <= _MAX_GAMES:
        rows, remarks = _figures(runs)
    if len(rows) > _MAX_ROWS:
        remarks = [f"These are the first {_MAX_ROWS} of {len(rows):,} rows.", *remarks]
    facts = list(facts_of(runs))
    return render(
        "summary.html", name=runs.name, facts=facts, rows=rows[:_MAX_ROWS], remarks=remarks
    )


def facts_of(runs: Runs, variant: int = 0) -> Iterator[str]:
    yield counted(runs.games, "game")
    if len(runs.entries) > 1:
        yield counted(len(runs.entries), "variant")
    yield f"{listed(sorted({entry.rules['players'] for entry in runs.entries}))} players"
    bots = [bot.name for bot in runs.entries[variant].bots]
    yield listed(bots) if len(listed(bots)) <= 60 else counted(len(bots), "bot")
    seeds = dict.fromkeys(folder.manifest.seed for folder in runs.folders)
    yield f"seed{'s' * (len(seeds) > 1)} {listed(seeds)}"


def _figures(runs: Runs) -> tuple[list[dict[str, str]], list[str]]:
    if len(runs.pools) == 1:
        board = Leaderboard(runs)
        if len(board.ratings.filter(pl.len().over("league") > 1)):
            return rating_rows(board.ratings), ["Intervals are 95%.", *board.remarks]
    balance = Balance(runs, [*HEADLINE, *known_metrics(runs)])
    rows = headline_rows(balance, balance.table, variant_labels(balance.variants))
    return rows, [*legend(balance), *balance.remarks]
