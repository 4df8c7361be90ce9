"""A chart with its words, and its way to SVG and PNG."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import altair as alt
import vl_convert

from simulator.progress import printable

Item = TypeVar("Item")

INK, MUTED, FAINT = "#2f1b10", "#6d5747", "#eee5d6"

_FONT = "Helvetica, Arial, Liberation Sans, sans-serif"
_SAVED_WIDTH, _SAVED_MINOR_WIDTH = 820, 560
_CONFIG = {
    "font": _FONT,
    "aria": False,  # a label on every mark would double the size, and the page describes each chart
    "view": {"stroke": None},
    "axis": {
        "labelColor": MUTED,
        "labelFontSize": 12,
        "titleColor": INK,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": FAINT,
        "domainColor": "#c9b89f",
        "tickColor": "#c9b89f",
    },
    "legend": {"labelColor": INK, "labelFontSize": 12, "titleColor": INK, "offset": 12},
    "title": {"color": INK, "fontSize": 13, "anchor": "start", "frame": "group"},
    "concat": {"spacing": 22},
}


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    caption: str
    draw: Callable[[int], alt.ConcatChart]  # given about how many pixels wide
    minor: bool = False  # half as wide, where there is room for two

    def svg(self, width: int) -> str:
        """The picture alone, for a page that sets the words itself."""
        return _to_svg(self._spec(width) | {"padding": 2})

    def file(self, form: str) -> bytes:
        """With its title and caption, as `svg` or `png`."""
        width = _SAVED_MINOR_WIDTH if self.minor else _SAVED_WIDTH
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
        svg = _to_svg(self._spec(width) | {"title": title, "padding": 20})
        return svg.encode() if form == "svg" else vl_convert.svg_to_png(svg, scale=2)

    def _spec(self, width: int) -> dict[str, Any]:
        return self.draw(width).to_dict(validate=False) | {"config": _CONFIG}


def file_name(*words: str) -> str:
    """A name that is safe in any file system, whatever the user called things."""
    return "-".join(re.sub(r"[^a-z0-9_]+", "-", word.lower()).strip("-")[:40] for word in words)


def thinned(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many, evenly spread, with both ends."""
    if len(items) <= most:
        return list(items)
    return [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]


def _to_svg(spec: dict[str, Any]) -> str:
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return re.sub("[\ufffe\uffff]", "\ufffd", svg)  # XML has no way to spell these two
