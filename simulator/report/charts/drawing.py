"""The kinds of chart: curves with bands, dots with intervals, heat maps and scatter plots.

Series differ in shape and dash as well as in colour, and a heat map runs from light to dark, so no
chart needs colour vision. Users' names reach Vega only as data, never in an expression or as the
name of a field. Widths are in pixels.
"""

import json
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from os.path import commonprefix
from typing import Any, NamedTuple

import vl_convert

from simulator.report.charts.rendering import Render, to_svg
from simulator.report.decks import PIECE_COLOURS
from simulator.words import printable

#: A chart or a part of one in Vega-Lite's JSON, which vega.github.io/vega-lite documents.
Spec = dict[str, Any]

MAX_SERIES = 6

_INK, _MUTED = "#2f1b10", "#6d5747"
#: A scale that spans its data, and not 0 or round numbers.
_TIGHT_SCALE = {"zero": False, "nice": False, "padding": 10}
_BARE_AXIS = {"ticks": False, "domain": False, "labelPadding": 7}
_SOLID = {"filled": True, "opacity": 1}
_THEME = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "aria": False,  # a label on every mark would double the size, and the page describes each chart
    "view": {"stroke": None},
    "axis": {
        "labelColor": _MUTED,
        "labelFontSize": 12,
        "titleColor": _INK,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": "#eee5d6",
        "domainColor": "#c9b89f",
        "tickColor": "#c9b89f",
        "labelLimit": 0,  # `_shorten` cuts labels, because Vega could make two of them the same
    },
    "axisY": _BARE_AXIS,
    "legend": {
        "labelColor": _INK,
        "labelFontSize": 12,
        "labelLimit": 0,
        "titleColor": _INK,
        "titleFontWeight": "normal",
        "offset": 12,
    },
    "title": {"color": _INK, "fontSize": 13, "anchor": "start", "frame": "group"},
    "concat": {"spacing": 22},
}

_COLOURS = ["#7b3f17", "#0072b2", "#d98a00", "#009e73", "#c45b9b", "#555555"]
_SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
_DASHES = [[1, 0], [7, 3], [2, 3], [9, 3, 2, 3], [4, 4], [12, 4]]
_SHADES = ["#fdf5e3", "#f3dcae", "#e2b574", "#c4853f", "#8f4f1e", "#602f12", "#35190d"]
#: Text is white on the shades from this far along.
_WHITE_TEXT_FROM = 0.57

_LETTER_WIDTH = 6.4  # on average
_TICK_LABEL_WIDTH = 120
_MIN_PANEL_WIDTH = 250
_FILE_WIDTH, _NARROW_FILE_WIDTH = 820, 560
_MIN_LABEL_LETTERS = 9
_TILE_LABEL = re.compile(r'<text[^>]* (transform="[^"]*")[^>]*>([DMW]{4}) ?</text>')


class Point(NamedTuple):
    series: str
    position: float | str  # on the x axis of a curve, or the row of a dot
    value: float
    low: float
    high: float
    text: str = ""  # shown beside a dot


class Reference(NamedTuple):
    """A labelled line across a panel, at a value to compare with."""

    value: float
    label: str


class Panel(NamedTuple):
    points: Sequence[Point]
    title: str = ""
    x_title: str = ""  # only for curves
    reference: Reference | None = None


class Cell(NamedTuple):
    column: str
    row: str
    shade: float
    text: str
    brief: str = ""  # replaces `text` if that does not fit


class Dot(NamedTuple):
    kind: str
    x: float
    y: float


class HeatAxis(NamedTuple):
    title: str
    labels: Sequence[str]


@dataclass(eq=False)
class Chart(ABC):
    name: str  # of its file
    title: str
    caption: str
    _: KW_ONLY
    #: Two narrow charts stand side by side if there is room.
    narrow: bool = False
    #: Whether labels such as DDMW are tiles, and so are drawn as pictures.
    has_tiles: bool = False

    @property
    @abstractmethod
    def is_empty(self) -> bool: ...

    @abstractmethod
    def _draw(self, width: int) -> Spec: ...

    def svg(self, width: int, render: Render = to_svg, **properties: Any) -> str:
        """Render the chart at about this width. A page sets the title and caption as HTML."""
        spec = self._draw(width) | {"config": _THEME, "padding": 2}
        svg = render(json.dumps(spec | properties))
        if self.has_tiles:
            svg = _TILE_LABEL.sub(_tile_picture, svg)
        return re.sub("[\ufffe\uffff]", "\ufffd", svg)  # XML does not allow these two

    def file(self, form: str) -> bytes:
        """Render the chart with its title and caption, as "svg" or "png"."""
        width = _NARROW_FILE_WIDTH if self.narrow else _FILE_WIDTH
        title = {
            "text": textwrap.wrap(printable(self.title), width // 10),
            "subtitle": textwrap.wrap(printable(self.caption), int(width / 6.2)),
            "fontSize": 18,
            "subtitleFontSize": 13,
            "subtitleColor": _MUTED,
            "subtitleLineHeight": 17,
            "subtitlePadding": 7,
            "offset": 16,
            "frame": "bounds",
        }
        svg = self.svg(width, title=title, padding=20)
        return svg.encode() if form == "svg" else vl_convert.svg_to_png(svg, scale=2)


@dataclass(eq=False)
class _PointChart(Chart):
    #: Those without points are dropped.
    panels: Sequence[Panel]
    axis_title: str  # of the values
    unit: str = ""

    def __post_init__(self) -> None:
        self.panels = [panel for panel in self.panels if panel.points]

    @property
    def is_empty(self) -> bool:
        return not self.panels

    def _value_axis(self, ticks: int) -> Spec:
        label = f"datum.label + '{self.unit}'"
        return {"tickCount": ticks, "format": ",.10~r", "labelExpr": label}


class Curves(_PointChart):
    """A line and a band for each series.

    The panels share their range if they have a unit, or if each has a reference line.
    """

    def _draw(self, width: int) -> Spec:
        columns = _panels_per_row(len(self.panels), width)
        plot_width = width // columns - 62
        plot_height = min(max(int(plot_width * 0.62), 190), 300)
        panels = _shorten_labels(self.panels, _TICK_LABEL_WIDTH, width)
        series = _SeriesChannels(panels, width)
        y = _quantity(
            "value", axis=self._value_axis(6), scale={"zero": False}, title=self.axis_title
        )
        plots = []
        for panel in panels:
            place = {"x": _curve_x(panel, plot_width), "y": y, "color": series.colour}
            band = place | {"y": y | {"field": "low"}, "y2": {"field": "high"}}
            markers = [p for name in series.names for p in _markers(panel, name, plot_width)]
            layers = [
                _layer(panel.points, band, "area", opacity=0.17),
                *_reference_layers(panel, "y", x=plot_width, align="right"),
                _layer(panel.points, place | {"strokeDash": series.dash}, "line", strokeWidth=2),
                _layer(markers, place | {"shape": series.shape}, "point", size=55, **_SOLID),
            ]
            plots.append(_plot(layers, panel.title, plot_width, plot_height))
        share_range = self.unit or all(panel.reference for panel in panels)
        y_scales = "shared" if share_range else "independent"
        return {"concat": plots, "columns": columns, "resolve": {"scale": {"y": y_scales}}}


class Dots(_PointChart):
    """A row for each position, in the order given, with a dot and an interval for each series."""

    def _draw(self, width: int) -> Spec:
        everything = [point for panel in self.panels for point in panel.points]
        label_width = min(_text_width(str(p.position) for p in everything) + 8, width * 0.52)
        # The texts beside the dots reach out of the plot, on the right.
        plot_width = int(width - label_width - _text_width(p.text for p in everything) - 20)
        panels = _shorten_labels(self.panels, label_width, width)
        series = _SeriesChannels(panels, width)
        x = _quantity(
            "value",
            axis=self._value_axis(plot_width // 110 + 2),
            scale=_TIGHT_SCALE,
            title=_wrap(self.axis_title, plot_width),
        )
        text_style = {"align": "left", "dx": 9, "fontSize": 11}
        plots = []
        for panel in panels:
            rows = _domain(point.position for point in panel.points)
            y = _category(
                "position",
                title=None,
                scale={"domain": rows, "paddingInner": 0, "paddingOuter": 0},
                # Faint lines between the rows lead the eye from a label to its dots.
                axis={"labelColor": _INK, "grid": True, "tickBand": "extent"},
            )
            row = {"y": y, "yOffset": series.offset}
            dots = row | {"x": x, "color": series.colour}
            intervals = dots | {"x": x | {"field": "low"}, "x2": {"field": "high"}}
            texts = row | {"x": x | {"field": "high"}, "text": _category("text")}
            layers = [
                *_reference_layers(panel, "x", y=0),
                _layer(panel.points, intervals, "rule", strokeWidth=2),
                _layer(panel.points, dots | {"shape": series.shape}, "point", size=90, **_SOLID),
                # A white copy keeps the text legible where it crosses the reference line.
                _layer(panel.points, texts, "text", **text_style, stroke="white", strokeWidth=4),
                _layer(panel.points, texts, "text", **text_style, color=_MUTED),
            ]
            height = len(rows) * (17 * len(series.names) + 13)
            plots.append(_plot(layers, panel.title, plot_width, height))
        return {"concat": plots, "columns": 1, "resolve": {"scale": {"x": "shared"}}}


@dataclass(eq=False)
class HeatMaps(Chart):
    maps: Mapping[str, Sequence[Cell]]  # by title
    columns: HeatAxis
    rows: HeatAxis
    legend: str
    shade_range: tuple[float, float]
    #: Below 1, the shades change fastest at the low end.
    exponent: float = 1

    @property
    def is_empty(self) -> bool:
        return not any(self.maps.values())

    def _draw(self, width: int) -> Spec:
        columns, rows, (low, high) = self.columns, self.rows, self.shade_range
        per_row = _panels_per_row(len(self.maps), width)
        label_width = min(_text_width(rows.labels) + 8, width / per_row * 0.3)
        cell_width = min((width // per_row - label_width - 44) / len(columns.labels), 170)
        cell_height = min(max(cell_width * 0.6, 13), 42)
        size = int(cell_width * len(columns.labels)), int(cell_height * len(rows.labels))
        column_labels = _shorten(columns.labels, max(_TICK_LABEL_WIDTH, cell_width - 8))
        row_labels = _shorten(rows.labels, label_width)

        angle = 0 if _text_width(column_labels.values()) < cell_width else -90
        x = _category(
            "column",
            title=_vega_text(columns.title),
            scale={"domain": _domain(map(column_labels.get, columns.labels))},
            axis={"labelAngle": angle, "labelOverlap": True, **_BARE_AXIS},
        )
        row_domain = _domain(map(row_labels.get, rows.labels))
        y = _category("row", title=_vega_text(rows.title), scale={"domain": row_domain})
        shades = {"domain": [low, high], "range": _SHADES, "nice": False}
        fill = _quantity(
            "shade",
            title=_wrap(self.legend, width - 60),
            scale={"type": "pow", "exponent": self.exponent, **shades},
            legend={"orient": "bottom", "gradientLength": 230, "format": ".6~r", "titleLimit": 0},
        )
        dark = low + (high - low) * _WHITE_TEXT_FROM ** (1 / self.exponent)
        ink = {"condition": {"test": f"datum.shade >= {dark}", "value": "white"}, "value": _INK}

        plots, corner = [], min(cell_width / 9, 4)
        for title, cells in self.maps.items():
            text_fits = _text_width(cell.text for cell in cells) + 2 < cell_width
            text = _category("text" if text_fits else "brief")
            grid = [
                c._replace(column=column_labels[c.column], row=row_labels[c.row]) for c in cells
            ]
            place = {"x": x, "y": y}
            layers = [
                _layer(grid, place | {"color": fill}, "rect", stroke="white", cornerRadius=corner),
                _layer(grid, place | {"text": text, "color": ink}, "text", fontSize=12),
            ]
            plots.append(_plot(layers, title, *size))
        return {"concat": plots, "columns": per_row}


@dataclass(eq=False)
class Scatter(Chart):
    dots: Sequence[Dot]
    x_title: str
    y_title: str
    styles: Mapping[str, tuple[str, str, int]]  # each kind's colour, shape and size

    @property
    def is_empty(self) -> bool:
        return not self.dots

    def _draw(self, width: int) -> Spec:
        kinds = [kind for kind in self.styles if any(dot.kind == kind for dot in self.dots)]
        colours, shapes, sizes = zip(*(self.styles[kind] for kind in kinds), strict=True)
        legend = {"orient": "top", "title": None, "columns": width // 100, "symbolOpacity": 1}
        scale = _TIGHT_SCALE | {"padding": 14}
        by_kind = {"type": "ordinal", "domain": _domain(kinds)}
        channels = {
            "x": _quantity("x", title=self.x_title, scale=scale),
            "y": _quantity("y", title=self.y_title, scale=scale),
            "color": _category("kind", legend=legend, scale=by_kind | {"range": colours}),
            "shape": _category("kind", legend=legend, scale=by_kind | {"range": shapes}),
            "size": _category("kind", legend=None, scale=by_kind | {"range": sizes}),
        }
        style = {"filled": True, "opacity": 0.9, "stroke": "white", "strokeWidth": 0.6}
        dots = _layer(self.dots, channels, "point", **style)
        return _plot([dots], "", width - 62, min(int(width * 0.7), 320))


class _SeriesChannels:
    """The colour, shape, dash and offset that tell series apart. A single series has no legend."""

    def __init__(self, panels: Sequence[Panel], width: int) -> None:
        self.names = list(dict.fromkeys(p.series for panel in panels for p in panel.points))
        domain = _domain(self.names)
        entry_width = _text_width(domain) + 36
        legend = {
            "orient": "top",
            "columns": max(int((width - 60) // entry_width), 1),
            "columnPadding": 16,
            "symbolOpacity": 1,
            "symbolStrokeWidth": 0,
        }

        def channel(values: list[Any], in_legend: bool) -> Spec:
            scale = {"domain": domain, "range": values[: len(domain)]}
            return _category(
                "series", scale=scale, title=None, legend=legend if in_legend else None
            )

        self.colour = channel(_COLOURS, len(domain) > 1)
        self.shape = channel(_SHAPES, len(domain) > 1)
        self.dash = channel(_DASHES, False)
        self.offset = _category("series", scale={"domain": domain, "paddingOuter": 0.35})


def _quantity(field: str, **options: Any) -> Spec:
    """Return a channel, such as an axis or a colour, that shows a field of numbers."""
    return {"field": field, "type": "quantitative", **options}


def _category(field: str, **options: Any) -> Spec:
    """Return a channel that shows a field of names."""
    return {"field": field, "type": "nominal", **options}


def _layer(
    rows: Iterable[Point | Cell | Dot | Reference], channels: Spec, mark: str, **style: Any
) -> Spec:
    values = [
        {name: _vega_text(v) if isinstance(v, str) else v for name, v in row._asdict().items()}
        for row in rows
    ]
    return {"data": {"values": values}, "encoding": channels, "mark": {"type": mark, **style}}


def _plot(layers: Sequence[Spec], title: str, width: int, height: int) -> Spec:
    plot = {"layer": layers, "width": width, "height": height}
    return plot | {"title": {"text": _vega_text(title), "limit": width}} if title else plot


def _reference_layers(panel: Panel, axis: str, **label_place: Any) -> list[Spec]:
    if (line := panel.reference) is None:
        return []
    place = {axis: {"datum": line.value}}
    label = {"text": line.label, "fontSize": 11, "fontStyle": "italic", "dy": -8, **label_place}
    return [
        _layer([line], place, "rule", color=_INK, strokeWidth=1, opacity=0.75),
        _layer([line], place, "text", color=_INK, **label),
    ]


def _curve_x(panel: Panel, width: int) -> Spec:
    positions = _domain(point.position for point in panel.points)
    title = _wrap(panel.x_title, width + 30)
    if isinstance(positions[0], str):
        angle = 0 if _text_width(positions) * len(positions) < width else -40
        scale = {"type": "point", "domain": positions, "padding": 0.3}
        axis: Spec = {"labelAngle": angle, "labelOverlap": True}
        return _category("position", type="ordinal", title=title, scale=scale, axis=axis)
    are_whole = all(position == int(position) for position in positions)
    ticks = min(width // 50, max(positions) - min(positions)) if are_whole else width // 60
    axis = {"grid": False, "tickCount": max(ticks, 1), "format": ".10~r"}
    return _quantity("position", title=title, scale=_TIGHT_SCALE, axis=axis)


def _markers(panel: Panel, series: str, width: int) -> list[Point]:
    """Choose the points of a series that get a marker, so that markers do not crowd."""
    points = [point for point in panel.points if point.series == series]
    return points[:: len(points) * 18 // width + 1]


def _panels_per_row(panels: int, width: int) -> int:
    return max(min(panels, width // _MIN_PANEL_WIDTH, 2 if panels == 4 else 3), 1)


def _tile_picture(label: re.Match[str]) -> str:
    """Draw a tile where its label ends."""
    pieces = "".join(
        f'<rect x="{n % 2 * 12 - 26}" y="{n // 2 * 12 - 16}" width="12" height="12" '
        f'fill="{PIECE_COLOURS[kind][0]}" stroke="{PIECE_COLOURS[kind][1]}"/>'
        for n, kind in enumerate(label[2])
    )
    return f"<g {label[1]}><title>{label[2]}</title>{pieces}</g>"


# Text


def _vega_text(text: str) -> str:
    """Add a space, which is not drawn, because Vega fails on a bare `constructor` or `toString`."""
    return printable(text) + " "


def _domain(values: Iterable[Any]) -> list[Any]:
    """Return the distinct values as `_layer` gives them to Vega."""
    return list(dict.fromkeys(_vega_text(v) if isinstance(v, str) else v for v in values))


def _text_width(texts: Iterable[str]) -> float:
    """Estimate the width of the longest text."""
    return max(map(len, texts)) * _LETTER_WIDTH


def _wrap(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(text, int(width / 5.8), max_lines=2, placeholder="…")
    return list(map(_vega_text, lines))


def _shorten_labels(panels: Sequence[Panel], label_width: float, width: int) -> list[Panel]:
    """Return the panels with the names of their series and positions shortened to fit."""
    points = [point for panel in panels for point in panel.points]
    series = _shorten((point.series for point in points), width - 70)
    positions = _shorten((p.position for p in points if isinstance(p.position, str)), label_width)

    def shorten(point: Point) -> Point:
        position = positions[point.position] if isinstance(point.position, str) else point.position
        return point._replace(series=series[point.series], position=position)

    return [panel._replace(points=list(map(shorten, panel.points))) for panel in panels]


def _shorten(names: Iterable[str], width: float) -> dict[str, str]:
    """Map each name to a label of about `width` at most. No two labels are the same."""
    max_letters = max(int(width / _LETTER_WIDTH), _MIN_LABEL_LETTERS)
    ordered = sorted(set(names))
    labels = {name: name for name in ordered if len(name) <= max_letters}
    for index, name in enumerate(ordered):
        if name in labels:
            continue
        # In sorted order, the name that starts most like this one is next to it.
        neighbours = (other for other in ordered[max(index - 1, 0) : index + 2] if other != name)
        common = max((len(commonprefix([name, other])) for other in neighbours), default=0)  # noqa: RUF071
        label = _abbreviate(name, max_letters, keep=common)
        labels[name] = f"{label} ({index + 1})" if label in labels.values() else label
    return labels


def _abbreviate(name: str, max_letters: int, keep: int) -> str:
    """Cut a name down to its start and the letters around index `keep`."""
    if keep < max_letters - 3:
        return name[: max_letters - 1] + "…"
    head_letters = max_letters // 3
    tail_letters = max_letters - head_letters - 1
    tail = name[min(keep - tail_letters // 2, len(name) - tail_letters) :]
    if len(tail) > tail_letters:
        tail = tail[: tail_letters - 1] + "…"
    return f"{name[:head_letters]}…{tail}"
