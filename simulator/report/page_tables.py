"""The tables on a report's page."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from simulator.analysis.evidence.bots import Row, head_to_head_pairs, league_history
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.ideas import Idea
from simulator.analysis.evidence.measurements import Figure, Measurement, VariantGroup
from simulator.analysis.metrics import METRICS
from simulator.report.findings.ideas import OUTCOMES
from simulator.report.tables import MISSING, Table
from simulator.report.wording import (
    column_heading,
    duration,
    number,
    percent,
    plus_minus,
    rules_name,
    true_minus,
    who_played,
    win_count,
    with_margin,
)

_MAX_ROWS = 40
_MAX_VERSIONS = 500
_MAX_LINEUPS = 4
_MAX_OWN_METRICS = 12
_MAX_REMARK_LENGTH = 400
_VARIANT_COLUMNS = ("comeback_rate", "relative_margin", "draw_rate", "mean_legal", "stacks")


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
        caption = [f"Under {rules_name(evidence.runs, evidence.base)}."]
        caption.append("Elo is a rating as in chess, which here averages 0. ± is a 95% interval.")
        caption += [remark[:_MAX_REMARK_LENGTH] for remark in evidence.leaderboard.rating_remarks]
        yield Table.from_records(records, "Standings", " ".join(caption))


def head_to_head_tables(evidence: Evidence) -> Iterator[Table]:
    if not (pairs := head_to_head_pairs(evidence)):
        return
    wins = {"Bot's wins": "wins", "Opponent's wins": "opponent_wins"}
    caption = (
        "Wins are counted in games, and a shared win is a part of one. The share is of the wins "
        "that the two took, with a 95% interval."
    )
    if evidence.base.parsed_rules().sides == 3:
        wins["Third bot's wins"] = "other_wins"
        caption += " The share is for each seat held."
    if len(pairs) > _MAX_ROWS:
        caption += f" These are the first {_MAX_ROWS} pairs."
    records = [
        {
            "Bot": row["bot"],
            "Opponent": row["opponent"],
            "Games": number(row["games"], 0),
            **{heading: win_count(row[column]) for heading, column in wins.items()},
            "Bot's share": _share_cell(row),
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


def variant_table(evidence: Evidence, group: VariantGroup, ideas: Sequence[Idea]) -> Table:
    """List the base, the group's ideas with the best first, and the variants that change a bot."""
    lineups, labels = group.lineups[:_MAX_LINEUPS], evidence.runs.labels
    marks = {idea.entry.variant: OUTCOMES[idea.outcome][0] for idea in ideas}
    others = [idea.entry for idea in ideas]
    others += [entry for entry in group.others_by_fairness() if entry.variant not in marks]
    shown = others[: _MAX_ROWS // len(lineups) - 1]
    own = (m.name for m in evidence.chosen_metrics[:_MAX_OWN_METRICS] if m.name != "seat_gap")
    names = ["first_seat_result", *["seat_gap"] * (group.sides == 3), *_VARIANT_COLUMNS, *own]
    metrics = [name for name in dict.fromkeys(names) if group.get(group.base, lineups[0], name)]

    rows = []
    for entry in (group.base, *shown):
        mark = marks.get(entry.variant, "")
        if len(lineups) > 1:
            rows.append([labels[entry.variant]])
        for lineup in lineups:
            cells = [_figure_cell(group.get(entry, lineup, name)) for name in metrics]
            name = lineup if len(lineups) > 1 else labels[entry.variant]
            rows.append([name, mark if lineup == lineups[0] else "", *cells])

    headings = ["Rules and bots" if len(lineups) > 1 else "Rules", "Verdict"]
    title = "Side by side" + f", with {group.players} players" * (len(evidence.groups) > 1)
    which = "the others, the best first"
    if len(shown) < len(others):
        which = f"the best {len(shown)} of {len(others):,} others"
    caption = f"First {rules_name(evidence.runs, group.base)}, then {which}"
    if len(lineups) == 1:
        caption += f", {who_played(group, lineups[0])}"
    caption += ". ± is a 95% interval. ▲ and ▼ mark a rise or a fall that is more than chance."
    return Table([*headings, *map(column_heading, metrics)], rows, title, caption)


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
