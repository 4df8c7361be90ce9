"""The three kinds of chart: curves with bands, dots with intervals, and heat maps.

Series differ in shape and dash as well as in colour, and a heat map runs from light to dark, so no
chart needs colour vision. Users' names reach Vega only as data, never in an expression or as the
name of a field. Widths are in pixels.
"""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import Any, NamedTuple

import altair as alt

from simulator.words import printable

MAX_SERIES = 6

INK, MUTED = "#2f1b10", "#6d5747"
THEME = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "aria": False,  # a label on every mark would double the size, and the page describes each chart
    "view": {"stroke": None},
    "axis": {
        "labelColor": MUTED,
        "labelFontSize": 12,
        "titleColor": INK,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": "#eee5d6",
        "domainColor": "#c9b89f",
        "tickColor": "#c9b89f",
    },
    "legend": {"labelColor": INK, "labelFontSize": 12, "titleColor": INK, "offset": 12},
    "title": {"color": INK, "fontSize": 13, "anchor": "start", "frame": "group"},
    "concat": {"spacing": 22},
}

_COLOURS = ["#7b3f17", "#0072b2", "#d98a00", "#009e73", "#c45b9b", "#555555"]
_SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
_DASHES = [[1, 0], [7, 3], [2, 3], [9, 3, 2, 3], [4, 4], [12, 4]]
_SHADES = ["#fdf5e3", "#f3dcae", "#e2b574", "#c4853f", "#8f4f1e", "#602f12", "#35190d"]
#: Text is white on the shades from this far along.
_WHITE_TEXT_FROM = 0.57
_PLAIN_AXIS: dict[str, Any] = {"ticks": False, "domain": False, "labelPadding": 7}

_LETTER_WIDTH = 6.4  # on average
_LEGEND_LABEL_WIDTH, _TICK_LABEL_WIDTH = 260, 120
_MIN_PANEL_WIDTH = 250
_MIN_LABEL_LETTERS = 9


class Point(NamedTuple):
    series: str
    position: float | str  # on the x axis of a curve, or the row of a dot
    value: float
    low: float
    high: float
    text: str = ""  # shown beside a dot
    hollow: bool = False


class Reference(NamedTuple):
    """A labelled line across a panel, at a value to compare with."""

    value: float
    label: str


@dataclass(frozen=True)
class Panel:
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
    detail: str = ""  # shown under `text` if it fits


class HeatAxis(NamedTuple):
    title: str
    labels: Sequence[str]


def curves(panels: Sequence[Panel], title: str, unit: str, width: int) -> alt.ConcatChart:
    """Draw a line and a band for each series. `title` and `unit` are those of the y axis.

    The panels share its range if they have a unit, or if each has a reference line.
    """
    columns = _panels_per_row(len(panels), width)
    plot_width = width // columns - 62
    plot_height = min(max(int(plot_width * 0.62), 190), 300)
    panels = _shorten_labels(panels, _TICK_LABEL_WIDTH, plot_width)
    share_range = unit or all(panel.reference for panel in panels)
    series = _SeriesChannels(panels, width)
    plots = []
    for number, panel in enumerate(panels):
        domain = list(_value_range(panels if share_range else [panel]))
        x = _curve_x(panel, plot_width)
        y = alt.Y(
            field="value",
            type="quantitative",
            scale=alt.Scale(domain=domain, nice=False, zero=False),
            axis=alt.Axis(tickCount=6, **_PLAIN_AXIS, **_tick_unit(unit)),
            title=None if number % columns else title,
        )
        points = _data(panel.points)
        markers = _data(p for name in series.names for p in _markers(panel, name, plot_width))
        layers = [
            points.mark_area(opacity=0.17).encode(
                x, y.field("low"), alt.Y2(field="high"), series.colour
            ),
            *_reference_layers(panel, "y", plot_width),
            points.mark_line(strokeWidth=2).encode(x, y, series.colour, series.dash),
            markers.mark_point(filled=True, size=55, opacity=1).encode(
                x, y, series.colour, series.shape
            ),
        ]
        plots.append(_plot(layers, panel.title, plot_width, plot_height))
    return alt.concat(*plots, columns=columns)


def dots(panels: Sequence[Panel], title: str, unit: str, width: int) -> alt.ConcatChart:
    """Draw a row for each position, in the order given. `title` and `unit` are the x axis's."""
    longest = max(len(str(point.position)) for panel in panels for point in panel.points)
    label_width = int(min(longest * _LETTER_WIDTH + 8, width * 0.36))
    plot_width = width - label_width - 24
    panels = _shorten_labels(panels, label_width, plot_width)
    # The range is widened on the right, to make room for the text beside the dots.
    low, high = _value_range(panels)
    text_share = (_text_width(p.text for panel in panels for p in panel.points) + 10) / plot_width
    high += (high - low) * text_share / (1 - text_share)
    scale = alt.Scale(domain=[low, high], nice=False, zero=False)
    series = _SeriesChannels(panels, width)
    text_style: dict[str, Any] = {"align": "left", "dx": 9, "fontSize": 11}
    plots = []
    for panel in panels:
        rows = _domain(point.position for point in panel.points)
        x = alt.X(
            field="value",
            type="quantitative",
            scale=scale,
            axis=alt.Axis(tickCount=max(plot_width // 80, 3), **_tick_unit(unit)),
            title=_wrap(title, plot_width + 40) if panel is panels[-1] else None,
        )
        y = alt.Y("position:N", title=None).scale(domain=rows, paddingInner=0, paddingOuter=0)
        # Faint lines between the rows lead the eye from a label to its dots.
        y = y.axis(labelLimit=0, labelColor=INK, grid=True, tickBand="extent", **_PLAIN_AXIS)
        points = _data(panel.points).encode(y, series.offset)
        texts = points.encode(x.field("high"), alt.Text("text:N"))
        hollow = _data(p for p in panel.points if p.hollow).encode(x, y, series.offset)
        layers = [
            *_reference_layers(panel, "x", plot_width),
            points.mark_rule(strokeWidth=2).encode(
                x.field("low"), alt.X2(field="high"), series.colour
            ),
            points.mark_point(filled=True, size=90, opacity=1).encode(
                x, series.colour, series.shape
            ),
            hollow.mark_point(filled=True, size=30, opacity=1, color="white").encode(series.shape),
            # A white copy keeps the text legible where it crosses the reference line.
            texts.mark_text(**text_style, stroke="white", strokeWidth=4),
            texts.mark_text(**text_style, color=MUTED),
        ]
        height = len(rows) * (17 * len(series.names) + 13)
        plots.append(_plot(layers, panel.title, plot_width, height))
    return alt.concat(*plots, columns=1)


def heat_maps(
    maps: dict[str, list[Cell]],
    columns: HeatAxis,
    rows: HeatAxis,
    legend: str,
    shade_range: tuple[float, float],
    width: int,
    finer_low: bool = False,
) -> alt.ConcatChart:
    """Draw a map under each title. With `finer_low`, the shades change fastest at the low end."""
    per_row = _panels_per_row(len(maps), width)
    label_width = int(min(_text_width(rows.labels) + 8, width / per_row * 0.3))
    cell_width = min((width // per_row - label_width - 44) / len(columns.labels), 170)
    cell_height = min(max(cell_width * 0.6, 13), 42)
    map_width = cell_width * len(columns.labels)
    column_labels = _shorten(columns.labels, max(_TICK_LABEL_WIDTH, cell_width - 8))
    row_labels = _shorten(rows.labels, label_width)
    titles = _shorten_titles(maps, map_width)

    angle = 0 if _text_width(column_labels.values()) < cell_width else -90
    x = alt.X("column:N", title=_vega_text(columns.title))
    x = x.scale(domain=_domain(map(column_labels.get, columns.labels)))
    x = x.axis(labelAngle=angle, labelLimit=0, labelOverlap=True, **_PLAIN_AXIS)
    y = alt.Y("row:N", title=_vega_text(rows.title))
    y = y.scale(domain=_domain(map(row_labels.get, rows.labels))).axis(labelLimit=0, **_PLAIN_AXIS)

    (low, high), exponent = shade_range, 0.5 if finer_low else 1
    fill = alt.Color("shade:Q", title=_wrap(legend, width - 60))
    fill = fill.scale(type="pow", exponent=exponent, domain=[low, high], range=_SHADES, nice=False)
    fill = fill.legend(
        orient="bottom", gradientLength=230, format=".6~r", titleFontWeight="normal", titleLimit=0
    )
    is_dark = alt.datum.shade >= low + (high - low) * _WHITE_TEXT_FROM ** (1 / exponent)
    ink = alt.when(is_dark).then(alt.value("white")).otherwise(alt.value(INK))

    plots = []
    for title, cells in maps.items():
        text_fits = _text_width(cell.text for cell in cells) + 2 < cell_width
        detail_width = max(len(cell.detail) for cell in cells) * 5.6  # its font is smaller
        has_detail = cell_height >= 32 and 0 < detail_width < cell_width
        grid = _data(
            cell._replace(column=column_labels[cell.column], row=row_labels[cell.row])
            for cell in cells
        ).encode(x, y)
        layers = [grid.mark_rect(stroke="white", cornerRadius=min(cell_width / 9, 4)).encode(fill)]
        if text_fits or any(cell.brief for cell in cells):
            text = grid.mark_text(fontSize=12, dy=-7 if has_detail else 0)
            layers.append(text.encode(alt.Text("text:N" if text_fits else "brief:N"), color=ink))
        if has_detail:
            layers.append(grid.mark_text(fontSize=11, dy=8).encode(alt.Text("detail:N"), color=ink))
        height = int(cell_height * len(rows.labels))
        plots.append(_plot(layers, titles[title], int(map_width), height))
    return alt.concat(*plots, columns=per_row)


class _SeriesChannels:
    """The colour, shape, dash and offset that tell series apart. A single series has no legend."""

    def __init__(self, panels: Sequence[Panel], width: int) -> None:
        self.names = list(dict.fromkeys(p.series for panel in panels for p in panel.points))
        domain = _domain(self.names)
        entry_width = min(_text_width(domain) + 36, 290)
        legend = alt.Legend(
            orient="top",
            columns=max(int((width - 60) // entry_width), 1),
            labelLimit=0,
            columnPadding=16,
            symbolOpacity=1,
            symbolStrokeWidth=0,
        )

        def options(values: list[Any], in_legend: bool) -> dict[str, Any]:
            scale = alt.Scale(domain=domain, range=values[: len(domain)])
            return {"scale": scale, "title": None, "legend": legend if in_legend else None}

        self.colour = alt.Color("series:N", **options(_COLOURS, len(domain) > 1))
        self.shape = alt.Shape("series:N", **options(_SHAPES, len(domain) > 1))
        self.dash = alt.StrokeDash("series:N", **options(_DASHES, False))
        self.offset = alt.YOffset("series:N").scale(domain=domain, paddingOuter=0.35)


def _data(rows: Iterable[Point | Cell]) -> alt.Chart:
    values = [
        {name: _vega_text(v) if isinstance(v, str) else v for name, v in row._asdict().items()}
        for row in rows
    ]
    return alt.Chart({"values": tuple(values)})  # Altair would copy a list at every step


def _plot(layers: Sequence[alt.Chart], title: str, width: int, height: int) -> Any:
    plot = alt.layer(*layers).properties(width=width, height=height)
    return plot.properties(title=alt.Title(_vega_text(title))) if title else plot


def _reference_layers(panel: Panel, axis: str, width: int) -> list[alt.Chart]:
    if panel.reference is None:
        return []
    value, label = panel.reference
    channel: dict[str, Any] = {axis: alt.datum(value)}
    label_place: dict[str, Any] = (
        {"x": width, "align": "right", "dy": -8} if axis == "y" else {"y": 0, "dy": -7}
    )
    line = alt.Chart({"values": [{}]}).encode(**channel)
    return [
        line.mark_rule(color=INK, strokeWidth=1, opacity=0.75),
        line.mark_text(text=label, color=INK, fontSize=11, fontStyle="italic", **label_place),
    ]


def _curve_x(panel: Panel, width: int) -> alt.X:
    positions = _domain(point.position for point in panel.points)
    title = _wrap(panel.x_title, width + 30)
    if isinstance(positions[0], str):
        angle = 0 if _text_width(positions) * len(positions) < width else -40
        x = alt.X("position:O", title=title).scale(type="point", domain=positions, padding=0.3)
        return x.axis(labelAngle=angle, labelOverlap=True, labelLimit=0)
    are_whole = all(position == int(position) for position in positions)
    ticks = min(width // 50, max(positions) - min(positions)) if are_whole else width // 60
    x = alt.X("position:Q", title=title).scale(zero=False, nice=False, padding=10)
    return x.axis(grid=False, tickCount=max(ticks, 1), format=".10~r")


def _markers(panel: Panel, series: str, width: int) -> list[Point]:
    """Choose the points of a series that get a marker, so that markers do not crowd."""
    points = [point for point in panel.points if point.series == series]
    return points[:: len(points) * 18 // width + 1]


def _value_range(panels: Sequence[Panel]) -> tuple[float, float]:
    ends = [end for panel in panels for point in panel.points for end in (point.low, point.high)]
    ends += [panel.reference.value for panel in panels if panel.reference]
    margin = (max(ends) - min(ends)) * 0.04 or 1
    low, high = min(ends) - margin, max(ends) + margin
    # The margin must not take a share above 100%, or a count below 0.
    return max(low, 0) if min(ends) >= 0 else low, min(high, 100) if max(ends) <= 100 else high


def _panels_per_row(panels: int, width: int) -> int:
    return max(min(panels, width // _MIN_PANEL_WIDTH, 2 if panels == 4 else 3), 1)


def _tick_unit(unit: str) -> dict[str, Any]:
    return {"labelExpr": f"datum.label + '{unit}'"} if unit else {}


# Text


def _vega_text(text: str) -> str:
    """Add a space, which is not drawn, because Vega fails on a bare `constructor` or `toString`."""
    return printable(text) + " "


def _domain(values: Iterable[Any]) -> list[Any]:
    """Return the distinct values as `_data` gives them to Vega."""
    return list(dict.fromkeys(_vega_text(v) if isinstance(v, str) else v for v in values))


def _text_width(texts: Iterable[str]) -> float:
    """Estimate the width of the longest text."""
    return max(map(len, texts)) * _LETTER_WIDTH


def _wrap(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(text, int(width / 5.8), max_lines=2, placeholder="…")
    return list(map(_vega_text, lines))


def _shorten_labels(panels: Sequence[Panel], label_width: int, plot_width: int) -> list[Panel]:
    """Return the panels with their titles, series and positions shortened to fit."""
    points = [point for panel in panels for point in panel.points]
    series = _shorten((point.series for point in points), _LEGEND_LABEL_WIDTH)
    positions = _shorten((p.position for p in points if isinstance(p.position, str)), label_width)
    titles = _shorten_titles((panel.title for panel in panels), plot_width)

    def shorten(point: Point) -> Point:
        position = positions[point.position] if isinstance(point.position, str) else point.position
        return point._replace(series=series[point.series], position=position)

    return [replace(p, title=titles[p.title], points=list(map(shorten, p.points))) for p in panels]


def _shorten_titles(titles: Iterable[str], width: float) -> dict[str, str]:
    return _shorten(titles, 0.85 * width)  # a title's letters are wider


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
