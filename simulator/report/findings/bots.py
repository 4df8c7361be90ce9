"""Findings on the bots: which is the strongest, with which parameters, and which ones forfeit."""

from collections.abc import Iterator
from itertools import islice

from simulator.analysis.evidence.bots import Row, best_parameters, count_forfeits, rank_bots
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Figure
from simulator.analysis.metrics import METRICS
from simulator.report.findings.finding import MAX_LINES, Finding, Line, more_games
from simulator.report.wording import elo, rough_count, signed_with_interval, with_interval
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
    rows, unsettled, games_needed = ranking
    best, even_share = rows[0]["bot"], 1 / evidence.base.parsed_rules().sides
    lines = [_rating_line(row, even_share) for row in rows[:MAX_LINES]]
    note = "Each bot is clearly stronger than the next."
    if unsettled:
        pairs = listed((f"{one} from {other}" for one, other in unsettled), 3)
        note = (
            f"These games cannot tell {pairs}. If {unsettled[0][0]} is as far ahead as it seems, "
            f"that takes about {rough_count(games_needed)} games or more, where this run has "
            f"{evidence.games[evidence.base.variant]:,}."
        )
    note += " Elo is a rating, as in chess."
    if any(best in pair for pair in unsettled):
        yield Finding("Bots", "unclear", "These games cannot tell the strongest bot", lines, [note])
    else:
        headline = f"{best} is the {'strongest' if len(rows) > 2 else 'stronger'} bot"
        yield Finding("Bots", "clear", headline, lines, [note])


def parameter_findings(evidence: Evidence) -> Iterator[Finding]:
    if not (group := evidence.base_group):
        return
    for best in islice(best_parameters(evidence, group), MAX_LINES):
        name = f"“{evidence.runs.labels[best.entry.variant]}”"
        lines = [
            Line(
                f"In {result.lineup}, with {name}, it wins "
                f"{with_interval(result, 'of its games')}: a change of "
                f"{signed_with_interval(result.change)}.",
                [result],
                group.fair,
            )
            for result in best.results[:MAX_LINES]
        ]
        if best.is_gain:
            yield Finding("Parameters", "clear", f"The best setting is {name}", lines)
        else:
            headline = f"No other setting of {best.bot} is clearly better than its first"
            notes = more_games(evidence, best.games_needed, "a gain of {}")
            yield Finding("Parameters", "unclear", headline, lines, notes)


def _rating_line(row: Row, even_share: float) -> Line:
    share = Figure(METRICS["bot_result"], row["result"], row["result_low"], row["result_high"])
    text = (
        f"{row['bot']} rates {elo(row['elo'])} Elo ({elo(row['elo_low'])} to "
        f"{elo(row['elo_high'])}), and wins {with_interval(share, 'of its games')}."
    )
    return Line(text, [share], even_share)
