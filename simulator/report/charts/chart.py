"""A chart with its title and caption, and the parts that many charts share."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import altair as alt
import vl_convert

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Figure, VariantGroup
from simulator.report.charts.drawing import MAX_SERIES, MUTED, THEME, Point, Reference
from simulator.report.wording import in_units
from simulator.words import printable

_FILE_WIDTH, _NARROW_FILE_WIDTH = 820, 560


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    caption: str
    #: Draws the chart at about the given width, in pixels.
    draw: Callable[[int], alt.ConcatChart]
    #: Two narrow charts stand side by side if there is room.
    narrow: bool = False

    def svg(self, width: int) -> str:
        """Render the chart without its title and caption, which a page sets as HTML."""
        return self._render(width, {"padding": 2})

    def file(self, form: str) -> bytes:
        """Render the chart with its title and caption, as "svg" or "png"."""
        width = _NARROW_FILE_WIDTH if self.narrow else _FILE_WIDTH
        title = {
            "text": textwrap.wrap(printable(self.title), width // 10),
            "subtitle": textwrap.wrap(printable(self.caption), int(width / 6.2)),
            "fontSize": 18,
            "subtitleFontSize": 13,
            "subtitleColor": MUTED,
            "subtitleLineHeight": 17,
            "subtitlePadding": 7,
            "offset": 16,
            "frame": "bounds",
        }
        svg = self._render(width, {"title": title, "padding": 20})
        return svg.encode() if form == "svg" else vl_convert.svg_to_png(svg, scale=2)

    def _render(self, width: int, properties: dict[str, Any]) -> str:
        spec = self.draw(width).to_dict(validate=False) | {"config": THEME} | properties
        svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
        return re.sub("[\ufffe\uffff]", "\ufffd", svg)  # XML does not allow these two


def file_name(*words: str) -> str:
    """Join words into a name that is safe in any file system, whatever the user called things."""
    return "-".join(re.sub(r"[^a-z0-9_]+", "-", word.lower()).strip("-")[:40] for word in words)


def to_point(figure: Figure, series: str, position: float | str, text: str = "") -> Point:
    value, low, high = (in_units(figure.metric, x) for x in (figure.value, figure.low, figure.high))
    return Point(series, position, value, low, high, text)


def fair_line(group: VariantGroup, metric: str) -> Reference | None:
    """Return the value that the metric would have if nobody had an advantage, if it has one."""
    lines = {
        "first_seat_result": Reference(100 * group.fair, "fair"),
        "seat_gap": Reference(0.0, "fair"),
        "skill": Reference(50.0, "a lottery"),
        "bot_result": Reference(100 * group.fair, "even"),
    }
    return lines.get(metric)


def panel_title(evidence: Evidence, group: VariantGroup) -> str:
    return f"{group.players} players" if len(evidence.groups) > 1 else ""


def who_plays(group: VariantGroup, shown: int = MAX_SERIES) -> str:
    """Say whose games a chart has, if it shows at most `shown` of the group's lineups."""
    lineups = group.lineups
    if len(lineups) == 1:
        return f"{lineups[0]} plays itself." if group.self_play else f"Games of {lineups[0]}."
    if len(lineups) <= shown:
        return "Each bot plays itself." if group.self_play else "Each lineup plays from every seat."
    if group.self_play:
        return f"Each bot plays itself; these are {shown} of {len(lineups)}."
    return f"These are the {shown} closest of {len(lineups):,} lineups."
