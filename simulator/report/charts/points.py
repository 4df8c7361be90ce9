"""What the charts share in turning readings into marks and captions."""

from simulator.analysis.evidence import Evidence, Family, Reading
from simulator.analysis.measures import Metric
from simulator.report.charts.drawing import MAX_SERIES, Point
from simulator.report.phrases import in_units


def point_of(reading: Reading, series: str, place: float | str, text: str = "") -> Point:
    value, low, high = (
        in_units(reading.metric, end) for end in (reading.value, reading.low, reading.high)
    )
    return Point(series, place, value, low, high, text)


def axis_title(metric: Metric) -> str:
    titles = {
        "first_seat_result": "Share of the wins",
        "bot_result": "Games won",
        "skill": "Share of the wins",
        "seat_gap": "Gap, in percentage points",
        "draw_rate": "Share of games",
        "mean_margin": "Points",
        "mean_legal": "Placements",
        "lead_changes": "Lead changes",
    }
    return titles.get(metric.name, metric.name)


def fair_mark(family: Family, metric: str) -> tuple[float, str] | None:
    even = 100 * family.fair
    marks = {"first_seat_result": (even, "fair"), "seat_gap": (0.0, "fair")}
    return (marks | {"skill": (50.0, "a lottery"), "bot_result": (even, "even")}).get(metric)


def whose(evidence: Evidence, most: int = MAX_SERIES) -> str:
    """A sentence on whose games a chart of the fairness lineups shows."""
    family = evidence.families[0]
    lineups = family.lineups
    if len(lineups) == 1:
        return f"{lineups[0]} plays itself." if family.self_play else f"Games of {lineups[0]}."
    if family.self_play:
        return (
            "Each bot plays itself"
            + f"; these are {most} of {len(lineups)}" * (len(lineups) > most)
            + "."
        )
    if len(lineups) > most:
        return f"These are the {most} closest of {len(lineups):,} lineups."
    return "Each lineup plays from every seat."
