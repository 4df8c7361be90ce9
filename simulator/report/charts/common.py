"""The parts that the charts of the base and of the variants share."""

import re
from collections.abc import Sequence

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Figure, VariantGroup
from simulator.records.manifest import HUMAN
from simulator.report.charts.drawing import MAX_SERIES, Panel, Point, Reference
from simulator.report.wording import in_units
from simulator.words import listed


def file_name(*words: str) -> str:
    """Join words into a name that is safe in any file system, whatever the user called things."""
    return "-".join(re.sub(r"[^a-z0-9_]+", "-", word.lower()).strip("-")[:40] for word in words)


def to_point(figure: Figure, series: str, position: float | str, text: str = "") -> Point:
    value, low, high = (in_units(figure.metric, x) for x in (figure.value, figure.low, figure.high))
    return Point(series, position, value, low, high, text)


def group_panel(
    evidence: Evidence, group: VariantGroup, metric: str, points: Sequence[Point], x_title: str = ""
) -> Panel:
    """Make one group's panel, with a line where the metric would be if nobody had an advantage."""
    references = {
        "first_seat_result": Reference(100 * group.fair, "fair"),
        "seat_gap": Reference(0.0, "fair"),
        "skill": Reference(50.0, "a lottery"),
        "bot_result": Reference(100 * group.fair, "even"),
    }
    title = f"{group.players} players" if len(evidence.groups) > 1 else ""
    return Panel(points, title, x_title, references.get(metric))


def who_plays(group: VariantGroup, metric: str = "", shown: int = MAX_SERIES) -> str:
    """Say whose games a chart has, if it shows at most `shown` lineups."""
    lineups = group.lineups_for(metric)
    is_self_play = lineups != group.mixed
    if lineups == (HUMAN,):
        return "People play each other."
    if len(lineups) == 1:  # a single series has no legend
        return (
            f"{lineups[0]} plays itself."
            if is_self_play
            else f"{listed(lineups[0].split(' v '))} meet."
        )
    who = "Each bot plays itself" if is_self_play else "Each table of bots plays from every seat"
    return f"{who}; these are {shown} of {len(lineups):,}." if len(lineups) > shown else f"{who}."
