"""How each bot of a league has fared from version to version."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from simulator.analysis.evidence import Evidence
from simulator.records.league import Version
from simulator.report.charts.chart import Chart
from simulator.report.charts.drawing import MAX_SERIES, Panel, Point, curves
from simulator.report.page_tables import PageTable, elo_cell, share_cell
from simulator.report.tables import MISSING

_MAX_ROWS = 500


def history_charts(evidence: Evidence) -> Iterator[Chart]:
    rated = [(v, row) for v, row in _rated(evidence) if row and row["elo_low"] is not None]
    counts = Counter(version.bot for version, _ in rated).most_common(MAX_SERIES)
    points = [
        Point(bot, version.number, row["elo"], row["elo_low"], row["elo_high"])
        for bot, count in counts
        for version, row in rated
        if version.bot == bot and count > 1
    ]
    if points:
        caption = "Every version is rated on all of the league's games. Bands are 95% intervals."
        if len({point.series for point in points}) == 1:  # it gets no legend
            caption = f"The bot is {points[0].series}. {caption}"
        draw = partial(curves, [Panel("", points, "Version")], "Elo", "")
        yield Chart("history", "Ratings, version by version", caption, draw)


def history_tables(evidence: Evidence) -> list[PageTable]:
    rated = sorted(_rated(evidence), key=lambda pair: (pair[0].bot, pair[0].number))
    names = {(version.bot, version.number): version.name for version, _ in rated}
    pairs = evidence.leaderboard.head_to_head.iter_rows(named=True) if rated else ()
    results = {(row["bot"], row["opponent"]): row for row in pairs}
    rows = []
    for version, row in rated[:_MAX_ROWS]:
        met = results.get((version.name, names.get((version.bot, version.number - 1))))
        rows += [[version.bot]] * (version.number == 1)
        rows.append(
            [
                version.name + " (retired)" * version.retired,
                str(version.entered),
                elo_cell(row) if row else MISSING,
                share_cell(met) if met else MISSING,
            ]
        )
    headings = ["Bot and version", "Entered", "Elo", "Against the version before"]
    caption = "The last column is its share of the wins that the two took. ± is a 95% interval."
    return [PageTable("Each bot's versions", caption, headings, rows)] * bool(rows)


def _rated(evidence: Evidence) -> list[tuple[Version, dict[str, Any] | None]]:
    """Those of the first league, with their rows of the leaderboard."""
    rosters = list(evidence.run.leagues.values())[:1]
    rows = {row["bot"]: row for row in evidence.ratings.iter_rows(named=True)}
    return [(version, rows.get(version.name)) for each in rosters for version in each.versions]
