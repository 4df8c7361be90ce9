"""Which bot is the strongest, with which parameters, and which ones fail."""

import itertools
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from simulator.analysis.evidence import Evidence
from simulator.analysis.evidence.axes import bot_of, changes, label, swept_keys
from simulator.analysis.evidence.claims import Claims
from simulator.report.findings.finding import MAX_LINES, Finding, Gauge, Line
from simulator.report.phrases import change, figure, percent, roughly
from simulator.words import counted, listed


def on_forfeits(evidence: Evidence) -> Iterator[Finding]:
    if counts := evidence.forfeits:
        first = evidence.run.first_forfeits
        lines = [
            Line(
                f"{bot} forfeited {counted(count, 'game')}"
                + (
                    f", first game {first[bot].game_id} ({first[bot].end})."
                    if bot in first
                    else "."
                )
            )
            for bot, count in counts[:MAX_LINES]
        ]
        note = "A forfeit counts as a loss in the ratings, and is left out of every other figure."
        headline = f"{listed((bot for bot, _ in counts), MAX_LINES)} forfeited games"
        yield Finding("Forfeits", "measured", headline, lines, [note])


def on_ranking(evidence: Evidence, claims: Claims) -> Iterator[Finding]:
    ratings = evidence.ratings.drop_nulls(["elo_low", "elo_high", "result_low"])
    if len(ratings) < 2:
        return
    rows = ratings.filter(league=ratings["league"][0]).to_dicts()
    unsettled = [
        (one, other)
        for one, other in itertools.pairwise(rows)
        if not claims.is_stronger(one["stronger_than_next"] or 0.5)
    ]
    even = 1 / evidence.base.parsed_rules().sides
    lines = [_rating_line(row, even) for row in rows[:MAX_LINES]]
    notes = [f"{counted(len(rows) - MAX_LINES, 'more bot')} in the leaderboard below."]
    notes = notes if len(rows) > MAX_LINES else []
    if unsettled:
        games = evidence.games[evidence.base.variant]
        growth = max(claims.ranking_growth(unsettled[0][0]["stronger_than_next"] or 0.5), 2)
        pairs = listed((f"{one['bot']} from {other['bot']}" for one, other in unsettled), 3)
        notes.append(
            f"These games cannot tell {pairs}. If the {'first ' * (len(unsettled) > 1)}gap is as "
            f"it seems, that takes about {roughly(games * growth)} games or more, where this run "
            f"has {games:,}."
        )
    else:
        notes.append("Each bot is clearly stronger than the next.")
    if unsettled and unsettled[0][0] is rows[0]:
        yield Finding("Bots", "open", "These games cannot tell the strongest bot", lines, notes)
    else:
        headline = f"{rows[0]['bot']} is the {'strongest' if rows[2:] else 'stronger'} bot"
        yield Finding("Bots", "found", headline, lines, notes)


def on_parameters(evidence: Evidence, claims: Claims) -> Iterator[Finding]:
    """For each bot with a swept parameter, the variant under the base's rules that suits it."""
    if not (home := evidence.home):
        return
    swept = dict.fromkeys(filter(None, map(bot_of, swept_keys(home.entries))))
    for bot in itertools.islice(swept, MAX_LINES):
        tried = {
            entry.variant: (entry, readings)
            for entry in home.others
            if {bot_of(key) for key in changes(entry, home.base)} == {bot}
            and (readings := evidence.results_of(home, entry, bot))
        }
        if not tried:
            continue
        best, readings = max(tried.values(), key=lambda found: fmean(r.low for r in found[1]))
        name = f"“{label(best, home.base)}”"
        lines = [
            Line(
                f"In {r.lineup}, with {name}, it wins {figure(r, ' of its games')}: a change from "
                f"the base of {change(r)}.",
                [Gauge(r.value, r.low, r.high, home.fair)],
            )
            for r in readings[:MAX_LINES]
        ]
        signs = {(r.difference or 0) > 0 for r in readings if r in claims.variants}
        if signs == {True}:
            notes = [f"Being picked from {len(tried)} flatters it a little."] * (len(tried) > 1)
            yield Finding("Parameters", "found", f"{bot} gains from {name}", lines, notes)
            continue
        games, first = evidence.games[best.variant], readings[0]
        growth = claims.variants.growth(first.difference_low or 0, first.difference_high or 0, 0.01)
        needed = (
            f"About {roughly(games * growth)} games a variant, where this run has {games:,}, would "
            "show a gain of one percentage point."
        )
        headline = f"No other setting of {bot} is clearly better than the base's"
        yield Finding("Parameters", "open", headline, lines, [needed] * (growth > 1 and not signs))


def _rating_line(row: dict[str, Any], even: float) -> Line:
    elo, low, high = (
        f"{row[f'elo{end}']:+z.0f}".replace("-", "−") for end in ("", "_low", "_high")
    )
    result = [row[f"result{end}"] for end in ("", "_low", "_high")]
    share, least, most = (f"{percent(end)}%" for end in result)
    return Line(
        f"{row['bot']} rates {elo} Elo ({low} to {high}), and wins {share} of its games "
        f"({least} to {most}).",
        [Gauge(result[0], result[1], result[2], even)],
    )
