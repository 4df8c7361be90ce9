"""What the base variant is like to play: tension, luck and the users' own metrics."""

from collections.abc import Iterator

from simulator.analysis.evidence import Evidence
from simulator.report.findings.finding import MAX_LINES, Finding, Line
from simulator.report.phrases import figure, playing
from simulator.words import listed

_MAX_DESCRIBED = 2
_MAX_OWN = 12
_SOURCES = {"deal": "the deal", "seating": "who sits where", "rest": "the bots' own dice"}


def on_tension(evidence: Evidence) -> Iterator[Finding]:
    if not (home := evidence.home):
        return
    lines = []
    for lineup in home.lineups[:_MAX_DESCRIBED]:
        phrases = [
            sentence.format(figure(reading, of))
            for metric, sentence, of in (
                ("lead_changes", "the lead changes {}", " times a game"),
                ("comeback_rate", "{} were behind at halfway", " of winners"),
                ("mean_margin", "the mean margin is {}", ""),
                ("draw_rate", "{} are drawn", " of games"),
            )
            if (reading := evidence.reading(home.base, lineup, metric))
        ]
        lines.append(Line(f"{playing(home, lineup)}, {listed(phrases)}."))
    headline, notes = "How close the games are", []
    if decisive := evidence.reading(home.base, home.lineups[0], "decisive_round"):
        rounds = home.base.parsed_rules().turns // home.players
        headline = (
            f"With {decisive.lineup}, a game is decided around round "
            f"{min(round(decisive.value), rounds)} of {rounds}"
        )
        notes = [
            f"On average the winner stays ahead from round {figure(decisive)}. Leads are taken "
            "after full rounds."
        ]
    yield Finding("Tension", "measured", headline, lines, notes)


def on_luck(evidence: Evidence) -> Iterator[Finding]:
    if not (home := evidence.home):
        return
    lines = []
    for lineup in home.lineups[:_MAX_DESCRIBED]:
        shares = evidence.readings(home.base, lineup, "luck")
        # In self-play there is one seating.
        shown = [share for share in shares if share.key != "seating" or not home.self_play]
        if parts := listed(f"{figure(share)} from {_SOURCES[share.key or '']}" for share in shown):
            lines.append(Line(f"{playing(home, lineup)}, the variance in results is {parts}."))
    if lines:
        yield Finding("Luck", "measured", "How much the deal decides", lines)


def on_own_metrics(evidence: Evidence) -> Iterator[Finding]:
    if not (home := evidence.home):
        return
    lines = []
    for lineup in home.lineups[:MAX_LINES]:
        readings = (evidence.reading(home.base, lineup, metric.name) for metric in evidence.own)
        if figures := [f"{r.metric.name} is {figure(r)}" for r in readings if r]:
            lines.append(Line(f"{playing(home, lineup)}, {listed(figures, _MAX_OWN)}."))
    if lines:
        notes = [f"{m.name}: {m.summary[:300]}." for m in evidence.own[:_MAX_OWN]]
        yield Finding("Own metrics", "measured", "What this run was asked to measure", lines, notes)
