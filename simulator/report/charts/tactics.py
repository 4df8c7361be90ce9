"""The charts of how the base variant is played: smarties by turn, openings and colours."""

from collections.abc import Iterator
from functools import partial

from simulator.analysis.evidence import Evidence
from simulator.report.charts.chart import Chart
from simulator.report.charts.drawing import MAX_SERIES, Panel, curves, dots
from simulator.report.charts.points import point_of, whose
from simulator.report.phrases import bare

_MAX_OPENINGS = 12


def smartie_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (home := evidence.home):
        return
    panels = []
    for metric, title in (("stacks_by_turn", "Stacking"), ("secures_by_turn", "Securing")):
        points = [
            point_of(reading, lineup, int(reading.key or 0))
            for lineup in home.lineups[:MAX_SERIES]
            for reading in evidence.readings(home.base, lineup, metric)
        ]
        if any(point.value for point in points):
            panels.append(Panel(title, points, "Turn"))
    if panels:
        caption = f"How often each turn takes one. {whose(evidence)} Bands are 95% intervals."
        draw = partial(curves, panels, "Share of games", "%")
        yield Chart("smarties", "When smarties are spent", caption, draw)


def start_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (home := evidence.home) or not (bots := evidence.strongest_alone):
        return
    openings = evidence.readings(home.base, bots[0], "opening_result")
    surest = sorted(openings, key=lambda reading: reading.high - reading.low)[:_MAX_OPENINGS]
    if points := [
        point_of(r, "", r.key or "", bare(r)) for r in sorted(surest, key=lambda r: -r.value)
    ]:
        usual = evidence.seats(home, home.base, bots[0])[0].value
        cut = f" These are the {len(surest)} best known of {len(openings)}."
        caption = (
            f"{bots[0]} plays itself. A tile is spelt by rows, in dark, milk and white."
            f"{cut * (len(surest) < len(openings))} Bars are 95% intervals."
        )
        panel = Panel("", points, mark=(100 * usual, "any opening"))
        draw = partial(dots, [panel], "Games won by the first seat", "%")
        yield Chart("openings", "Which openings pay", caption, draw, minor=True)
    if points := [
        point_of(reading, bot, reading.key or "", bare(reading))
        for bot in bots
        for reading in evidence.readings(home.base, bot, "colour_result")
    ]:
        caption = f"Compared within each seat. {whose(evidence, len(bots))} Bars are 95% intervals."
        draw = partial(dots, [Panel("", points, mark=(100 * home.fair, "even"))], "Games won", "%")
        yield Chart("colours", "Which colours pay", caption, draw, minor=True)
