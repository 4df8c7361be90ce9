"""The tables of a report, as text ready for its cells."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from simulator.analysis.evidence import Evidence, Family, Reading
from simulator.analysis.evidence.axes import label
from simulator.analysis.evidence.claims import Claims
from simulator.analysis.learning import learnt_cell
from simulator.analysis.metrics import HEADLINE
from simulator.report.phrases import amount, bare, percent, places_for, wins
from simulator.report.tables import MISSING
from simulator.report.wording import duration, number, plus_minus

_MAX_ROWS = 40
_MAX_LINEUPS = 4
_MAX_OWN = 12
_HEADINGS = {
    "first_seat_result": "First seat's wins",
    "seat_gap": "Seat gap",
    "draw_rate": "Draws",
    "mean_margin": "Margin",
    "mean_legal": "Placements",
    "lead_changes": "Lead changes",
}


class PageTable(NamedTuple):
    title: str
    caption: str
    headings: list[str]
    #: The first cell says whose row it is, and stays in view. A lone cell heads the rows below.
    rows: list[list[str]]


def leaderboard_tables(evidence: Evidence) -> list[PageTable]:
    rows = [
        [
            f"{row['rank']}.\N{NO-BREAK SPACE}{row['bot']}",
            elo_cell(row),
            share_cell(row),
            *(number(row[name], 0) for name in ("games", "wins", "draws", "losses", "forfeits")),
            number(row["mean_score"], 1),
            duration(row["seconds_per_move"]),
        ]
        for row in evidence.ratings.iter_rows(named=True)
    ]
    counts = ["Games", "Wins", "Draws", "Losses", "Forfeits"]
    headings = ["Bot", "Elo", "Games won", *counts, "Mean score", "Time a move"]
    where = f"In the variant “{evidence.base.name}”. " * (len(evidence.games) > 1)
    remarks = (r[:400] for r in evidence.leaderboard.on_standings)
    caption = " ".join([f"{where}Ratings average 0, and ± is a 95% interval.", *remarks])
    return [PageTable("Standings", caption, headings, rows), *_pair_tables(evidence)] * bool(rows)


def _pair_tables(evidence: Evidence) -> list[PageTable]:
    """Each pair once, the stronger first."""
    rank = {bot: place for place, bot in enumerate(evidence.ratings["bot"])}
    pairs = evidence.leaderboard.head_to_head.iter_rows(named=True)
    once = [row for row in pairs if rank[row["bot"]] < rank[row["opponent"]]]
    three = evidence.base.parsed_rules().sides == 3
    rows = [
        [
            f"{row['bot']} v {row['opponent']}",
            number(row["games"], 0),
            wins(row["wins"]),
            wins(row["opponent_wins"]),
            *[wins(row["games"] - row["wins"] - row["opponent_wins"])] * three,
            MISSING if row["result"] is None else share_cell(row),
        ]
        for row in once[:_MAX_ROWS]
    ]
    headings = [
        "Pair",
        "Games",
        "First won",
        "Second won",
        *["Others won"] * three,
        "First's share",
    ]
    caption = "Of the wins that the two took, with a 95% interval. A shared win is a part of one."
    caption += " The share is for each seat held." * three
    caption += f" These are the first {_MAX_ROWS} pairs." * (len(once) > _MAX_ROWS)
    return [PageTable("Head to head in figures", caption, headings, rows)] * bool(rows)


def variant_tables(evidence: Evidence, claims: Claims) -> list[PageTable]:
    return [
        _variant_table(evidence, claims, family) for family in evidence.families if family.others
    ]


def _variant_table(evidence: Evidence, claims: Claims, family: Family) -> PageTable:
    lineups = family.lineups[:_MAX_LINEUPS]
    others = [entry for entry in evidence.by_fairness(family) if entry is not family.base]
    shown = others[: _MAX_ROWS // len(lineups) - 1]
    names = [*HEADLINE, *(metric.name for metric in evidence.own[:_MAX_OWN])]
    metrics = [m for m in names if evidence.reading(family.base, lineups[0], m)]
    learnt = any(entry.fit for entry in family.entries)
    several, rows = len(lineups) > 1, []
    for entry in (family.base, *shown):
        name = label(entry, family.base)
        rows += [[name]] * several + [
            [
                lineup if several else name,
                *(_cell(evidence.reading(entry, lineup, metric), claims) for metric in metrics),
                *[learnt_cell(entry) * (lineup == lineups[0])] * learnt,
            ]
            for lineup in lineups
        ]
    which = (
        f"the {len(shown)} fairest of {len(others):,}" if others != shown else "the fairest first"
    )
    caption = (
        f"The base, then {which}. ± is a 95% interval. ▲ and ▼ mark a rise or a fall from the base "
        "that is more than chance. The seat gap is in percentage points."
        + f" The games are those of {lineups[0]}."
        * (not several)
    )
    title = "The variants in figures" + f", with {family.players} players" * bool(
        evidence.families[1:]
    )
    headings = [
        "Variant" + f" and {'bot' if family.self_play else 'lineup'}" * several,
        *(_HEADINGS.get(metric, metric) for metric in metrics),
        *["Learnt"] * learnt,
    ]
    return PageTable(title, caption, headings, rows)


def _cell(reading: Reading | None, claims: Claims) -> str:
    if reading is None:
        return MISSING
    reach = max(reading.value - reading.low, reading.high - reading.value)
    places = places_for(reading.metric, reading.low, reading.high)
    mark = ("▲ " if (reading.difference or 0) > 0 else "▼ ") * (reading in claims.variants)
    return f"{mark}{bare(reading)} ±{amount(reading.metric, reach, places)}"


def elo_cell(row: Mapping[str, Any]) -> str:
    return plus_minus(row["elo"], row["elo_low"], row["elo_high"], 0, "+").replace("-", "−")


def share_cell(row: Mapping[str, Any]) -> str:
    value, low, high = row["result"], row["result_low"], row["result_high"]
    reach = "" if low is None or high is None else f" ±{100 * max(value - low, high - value):.1f}"
    return f"{percent(value)}%{reach}"
