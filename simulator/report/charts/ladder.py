"""Each finding against the skill of the players."""

from collections.abc import Iterator
from functools import partial

from simulator.analysis.evidence import Evidence, Family
from simulator.analysis.evidence.axes import label
from simulator.analysis.evidence.ladder import rungs_of, with_the_same_bots
from simulator.analysis.metrics import METRICS
from simulator.report.charts.chart import Chart, file_name
from simulator.report.charts.drawing import MAX_SERIES, Panel, curves
from simulator.report.charts.points import axis_title, fair_mark, point_of
from simulator.report.phrases import percent_sign, title_of


def ladder_charts(evidence: Evidence) -> Iterator[Chart]:
    families = [family for family in evidence.families if rungs_of(family)]
    three = any(family.sides == 3 for family in families)
    major = [METRICS["first_seat_result"], *[METRICS["seat_gap"]] * three, *evidence.asked]
    minor = (metric for metric in evidence.metrics if metric.name != "seat_gap")
    for metric in dict.fromkeys([*major, *minor]):
        panels = [panel for f in families if (panel := _panel(evidence, f, metric.name)).points]
        if panels:
            which = " The lines are the base and the fairest variants." * bool(families[0].others)
            yield Chart(
                file_name("skill", metric.name),
                f"{title_of(metric)}, by skill",
                f"Each bot plays itself, the weakest on the left.{which} Bands are 95% intervals.",
                partial(curves, panels, axis_title(metric), percent_sign(metric)),
                metric not in major and len(panels) == 1,
            )


def _panel(evidence: Evidence, family: Family, metric: str) -> Panel:
    rungs = rungs_of(family)
    others = (e for e in evidence.by_fairness(family, rungs) if e is not family.base)
    shown = [family.base, *(e for e in others if with_the_same_bots(family, e))][:MAX_SERIES]
    points = [
        point_of(reading, label(entry, family.base), bot)
        for entry in shown
        for bot in rungs
        if (reading := evidence.reading(entry, bot, metric))
    ]
    title = f"{family.players} players" * (len(evidence.families) > 1)
    return Panel(title, points, "Skill", fair_mark(family, metric))
