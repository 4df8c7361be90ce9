"""Findings on the bots: which is the strongest, with which parameters, and which ones forfeit."""

from collections.abc import Iterator
from itertools import islice

from simulator.analysis.evidence.bots import (
    Ranking,
    Row,
    best_parameters,
    count_forfeits,
    rank_bots,
)
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.sweep import quoted_label
from simulator.report.findings.finding import MAX_LINES, Finding, Gauge, Line, games_needed_note
from simulator.report.wording import elo, percent, rough_count, signed_with_interval, with_interval
from simulator.words import counted, listed


def forfeit_findings(evidence: Evidence) -> Iterator[Finding]:
    if not (counts := count_forfeits(evidence)):
        return
    lines = []
    for bot, count in counts[:MAX_LINES]:
        text = f"{bot} forfeited {counted(count, 'game')}"
        if first := evidence.runs.first_forfeits.get(bot):
            text += f", first game {first.game_id} ({first.end})"
        lines.append(Line(f"{text}."))
    note = "A forfeit counts as a loss in the ratings, and is left out of every other figure."
    headline = f"{listed((bot for bot, _ in counts), MAX_LINES)} forfeited games"
    yield Finding("Forfeits", "measured", headline, lines, [note])


def ranking_findings(evidence: Evidence) -> Iterator[Finding]:
    if not (ranking := rank_bots(evidence)):
        return
    rows, best = ranking.rows, ranking.rows[0]["bot"]
    even_share = 1 / evidence.base.parsed_rules().sides
    lines = [_rating_line(row, even_share) for row in rows[:MAX_LINES]]
    notes = [_ranking_note(ranking, evidence.games[evidence.base.variant])]
    if len(rows) > MAX_LINES:
        notes.insert(0, f"{counted(len(rows) - MAX_LINES, 'more bot')} in the leaderboard below.")
    if any(best in pair for pair in ranking.unsettled):
        yield Finding("Bots", "unclear", "These games cannot tell the strongest bot", lines, notes)
    else:
        headline = f"{best} is the {'strongest' if len(rows) > 2 else 'stronger'} bot"
        yield Finding("Bots", "clear", headline, lines, notes)


def parameter_findings(evidence: Evidence) -> Iterator[Finding]:
    if not (group := evidence.base_group):
        return
    for best in islice(best_parameters(evidence, group), MAX_LINES):
        name = quoted_label(best.entry, group.base)
        lines = [
            Line(
                f"In {result.lineup}, with {name}, it wins "
                f"{with_interval(result, 'of its games')}: a change from the base of "
                f"{signed_with_interval(result.change)}.",
                [Gauge.around(group.fair, result)],
            )
            for result in best.results[:MAX_LINES]
        ]
        notes = []
        if best.is_gain:
            if best.candidates > 1:
                notes.append(f"Being picked from {best.candidates} flatters it a little.")
            yield Finding("Parameters", "clear", f"{best.bot} gains from {name}", lines, notes)
        else:
            if best.games_needed:
                notes.append(games_needed_note(best.games_needed, "a gain of one percentage point"))
            headline = f"No other setting of {best.bot} is clearly better than the base's"
            yield Finding("Parameters", "unclear", headline, lines, notes)


def _rating_line(row: Row, even_share: float) -> Line:
    gauge = Gauge(row["result"], row["result_low"], row["result_high"], even_share)
    return Line(
        f"{row['bot']} rates {elo(row['elo'])} Elo "
        f"({elo(row['elo_low'])} to {elo(row['elo_high'])}), "
        f"and wins {percent(gauge.value)}% of its games "
        f"({percent(gauge.low)}% to {percent(gauge.high)}%).",
        [gauge],
    )


def _ranking_note(ranking: Ranking, games: int) -> str:
    if not ranking.unsettled:
        return "Each bot is clearly stronger than the next."
    pairs = listed((f"{one} from {other}" for one, other in ranking.unsettled), 3)
    gap = "first gap" if len(ranking.unsettled) > 1 else "gap"
    return (
        f"These games cannot tell {pairs}. If the {gap} is as it seems, that takes about "
        f"{rough_count(ranking.games_needed)} games or more, where this run has {games:,}."
    )
