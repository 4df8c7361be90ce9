"""What the base variant is like to play: colours, tiles, tension and luck."""

from collections.abc import Iterator

from simulator.analysis.variants import listed
from simulator.report.evidence import Evidence
from simulator.report.findings.claims import Claims
from simulator.report.findings.finding import MOST_LINES, Finding, Gauge, Line
from simulator.report.phrases import figure, playing

_MOST_DESCRIBED = 2
_MOST_OWN = 12
_SOURCES = {"deal": "the deal", "seating": "who sits where", "rest": "the bots' own dice"}


def on_colours_and_tiles(evidence: Evidence, claims: Claims) -> Iterator[Finding]:
    """Only what stands is said: few runs are played to learn this."""
    if not (home := evidence.home):
        return
    colours, tiles = [], []
    for lineup in home.lineups:
        opening = playing(home, lineup)
        results, effects = (
            [r for r in evidence.readings(home.base, lineup, m) if r in claims.colours_and_tiles]
            for m in ("colour_result", "tile_effect")
        )
        if results:
            far = max(results, key=lambda colour: abs(colour.value - home.fair))
            text = f"{opening}, the side with {far.key} takes {figure(far, ' of the wins')}."
            colours.append(Line(text, [Gauge(far.value, far.low, far.high, home.fair)]))
        if effects:
            ends = dict.fromkeys(pick(effects, key=lambda tile: tile.value) for pick in (max, min))
            worth = listed(f"{tile.key} is worth {figure(tile)}" for tile in ends)
            tiles.append(Line(f"{opening}, starting with {worth}."))
    if colours:
        note = "This compares within each seat. Bots pick by their hands, which may be the cause."
        headline = "The colours do not win equally often"
        yield Finding("Colours", "found", headline, colours[:MOST_LINES], [note])
    if tiles:
        note = "That is a seat's share of the wins with the tile in its first hand, less without."
        yield Finding("Tiles", "found", "The first hand matters", tiles[:MOST_LINES], [note])


def on_tension(evidence: Evidence) -> Iterator[Finding]:
    if not (home := evidence.home):
        return
    lines = []
    for lineup in home.lineups[:_MOST_DESCRIBED]:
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
    for lineup in home.lineups[:_MOST_DESCRIBED]:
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
    for lineup in home.lineups[:MOST_LINES]:
        readings = (evidence.reading(home.base, lineup, metric.name) for metric in evidence.own)
        if figures := [f"{r.metric.name} is {figure(r)}" for r in readings if r]:
            lines.append(Line(f"{playing(home, lineup)}, {listed(figures, _MOST_OWN)}."))
    if lines:
        notes = [f"{m.name}: {m.summary[:300]}." for m in evidence.own[:_MOST_OWN]]
        yield Finding("Own metrics", "measured", "What this run was asked to measure", lines, notes)
