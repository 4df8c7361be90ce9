"""The tables on a report's page."""

from collections.abc import Iterator
from itertools import groupby

from simulator.analysis.evidence.bots import Row, head_to_head_pairs, league_history
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Figure, Measurement, VariantGroup
from simulator.analysis.evidence.sweep import label
from simulator.analysis.learning import doubt_about, learning_label
from simulator.analysis.metrics import HEADLINE, METRICS
from simulator.records.manifest import VariantEntry
from simulator.report.tables import MISSING, Table
from simulator.report.wording import (
    column_heading,
    duration,
    number,
    percent,
    plus_minus,
    true_minus,
    win_count,
    with_margin,
)

_MAX_ROWS = 40
_MAX_VERSIONS = 500
_MAX_LINEUPS = 4
_MAX_OWN_METRICS = 12
_MAX_REMARK_LENGTH = 400


def standings_tables(evidence: Evidence) -> Iterator[Table]:
    counts = ("games", "wins", "draws", "losses", "forfeits")
    records = [
        {
            "Bot": f"{row['rank']}.\N{NO-BREAK SPACE}{row['bot']}",
            "Elo": _elo_cell(row),
            "Games won": _share_cell(row),
            **{name.capitalize(): number(row[name], 0) for name in counts},
            "Mean score": number(row["mean_score"], 1),
            "Time a move": duration(row["seconds_per_move"]),
        }
        for row in evidence.ratings.iter_rows(named=True)
    ]
    if records:
        caption = [f"In the variant “{evidence.base.name}”."] if len(evidence.games) > 1 else []
        caption.append("Ratings average 0, and ± is a 95% interval.")
        caption += [remark[:_MAX_REMARK_LENGTH] for remark in evidence.leaderboard.rating_remarks]
        yield Table.from_records(records, "Standings", " ".join(caption))


def head_to_head_tables(evidence: Evidence) -> Iterator[Table]:
    if not (pairs := head_to_head_pairs(evidence)):
        return
    wins = {"First won": "wins", "Second won": "opponent_wins"}
    caption = "Of the wins that the two took, with a 95% interval. A shared win is a part of one."
    if evidence.base.parsed_rules().sides == 3:
        wins["Others won"] = "other_wins"
        caption += " The share is for each seat held."
    if len(pairs) > _MAX_ROWS:
        caption += f" These are the first {_MAX_ROWS} pairs."
    records = [
        {
            "Pair": f"{row['bot']} v {row['opponent']}",
            "Games": number(row["games"], 0),
            **{heading: win_count(row[column]) for heading, column in wins.items()},
            "First's share": _share_cell(row),
        }
        for row in pairs[:_MAX_ROWS]
    ]
    yield Table.from_records(records, "Head to head in figures", caption)


def history_tables(evidence: Evidence) -> Iterator[Table]:
    history = sorted(league_history(evidence), key=lambda r: (r.version.bot, r.version.number))
    rows = []
    for bot, records in groupby(history[:_MAX_VERSIONS], key=lambda record: record.version.bot):
        rows.append([bot])
        for version, rating, result in records:
            name = f"{version.name} (retired)" if version.retired else version.name
            rows.append([name, str(version.entered), _elo_cell(rating), _share_cell(result)])
    if rows:
        yield Table(
            ["Bot and version", "Entered", "Elo", "Against the version before"],
            rows,
            "Each bot's versions",
            "The last column is its share of the wins that the two took. ± is a 95% interval.",
        )


def variant_table(evidence: Evidence, group: VariantGroup) -> Table:
    lineups = group.lineups[:_MAX_LINEUPS]
    shown = group.others_by_fairness()[: _MAX_ROWS // len(lineups) - 1]
    names = [*HEADLINE, *(metric.name for metric in evidence.own_metrics[:_MAX_OWN_METRICS])]
    metrics = [name for name in names if group.get(group.base, lineups[0], name)]
    any_doubt = any(map(doubt_about, group.entries))

    def cells(entry: VariantEntry, lineup: str) -> list[str]:
        row = [_figure_cell(group.get(entry, lineup, name)) for name in metrics]
        if any_doubt:
            row.append((learning_label(entry) or "") if lineup == lineups[0] else "")
        return row

    rows = []
    for entry in (group.base, *shown):
        name = label(entry, group.base)
        if len(lineups) == 1:
            rows.append([name, *cells(entry, lineups[0])])
        else:
            rows.append([name])
            rows += [[lineup, *cells(entry, lineup)] for lineup in lineups]

    headings = ["Variant", *map(column_heading, metrics)]
    if len(lineups) > 1:
        headings[0] += " and bot" if group.self_play else " and lineup"
    if any_doubt:
        headings.append("Learnt")
    title = "The variants in figures"
    if len(evidence.groups) > 1:
        title += f", with {group.players} players"
    cut = len(shown) < len(group.others)
    which = f"the {len(shown)} fairest of {len(group.others):,}" if cut else "the fairest first"
    caption = (
        f"The base, then {which}. ± is a 95% interval. ▲ and ▼ mark a rise or a fall from the base "
        "that is more than chance. The seat gap is in percentage points."
    )
    if len(lineups) == 1:
        caption += f" The games are those of {lineups[0]}."
    return Table(headings, rows, title, caption)


def _figure_cell(measurement: Measurement | None) -> str:
    if measurement is None:
        return MISSING
    if not measurement.is_clear:
        return with_margin(measurement)
    return f"{'▲' if measurement.change.value > 0 else '▼'} {with_margin(measurement)}"


def _elo_cell(row: Row | None) -> str:
    if row is None:
        return MISSING
    return true_minus(plus_minus(row["elo"], row["elo_low"], row["elo_high"], 0, "+"))


def _share_cell(row: Row | None) -> str:
    if row is None or row["result"] is None:
        return MISSING
    value, low, high = row["result"], row["result_low"], row["result_high"]
    if low is None or high is None:
        return f"{percent(value)}%"
    return with_margin(Figure(METRICS["bot_result"], value, low, high))
