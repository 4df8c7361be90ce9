"""The three kinds of picture: curves with bands, dots with intervals, and heat maps.

Series differ in shape and dash as well as colour, and a heat map runs from light to dark, so none
needs colour vision. Users' names travel as data, never in an expression or a field's name.
"""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import altair as alt

from simulator.progress import printable
from simulator.report.charts.chart import INK, MUTED
from simulator.report.charts.labels import LETTER, fitted

MAX_SERIES = 6

_COLOURS = ["#7b3f17", "#0072b2", "#d98a00", "#009e73", "#c45b9b", "#555555"]
_SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
_DASHES = [[1, 0], [7, 3], [2, 3], [9, 3, 2, 3], [4, 4], [12, 4]]
_MELT = ["#fdf5e3", "#f3dcae", "#e2b574", "#c4853f", "#8f4f1e", "#602f12", "#35190d"]
_LEGEND_LABEL, _TICK_LABEL = 260, 120  # pixels
_DARK_FROM = 0.57  # of the way through those shades, text is white
_MIN_PANEL = 250
_BARE_AXIS: dict[str, Any] = {"ticks": False, "domain": False, "labelPadding": 7}


class Point(NamedTuple):
    series: str
    place: float | str  # along the x axis of a curve; the row of a dot
    value: float
    low: float
    high: float
    text: str = ""  # beside a dot
    hollow: bool = False


class Cell(NamedTuple):
    column: str
    row: str
    shade: float
    text: str
    brief: str = ""  # for a cell with no room for `text`
    detail: str = ""  # under `text`, where there is room


@dataclass(frozen=True)
class Panel:
    title: str
    points: Sequence[Point]
    axis: str = ""  # the title of a curve's x axis
    mark: tuple[float, str] | None = None  # a value to rule a line at, and what to call it


def curves(panels: Sequence[Panel], title: str, unit: str, width: int) -> alt.ConcatChart:
    """`title` and `unit` are the y axis's. The panels share its range if it shows shares."""
    columns = _columns(len(panels), width)
    inner = width // columns - 62
    panels = _fitting(panels, _TICK_LABEL, inner)
    shared = unit or all(panel.mark for panel in panels)
    series = _Series(panels, width)
    drawn = []
    for number, panel in enumerate(panels):
        extent = _extent(panels if shared else [panel])
        scale = alt.Scale(domain=list(extent), nice=False, zero=False)
        axis = alt.Axis(tickCount=6, **_BARE_AXIS, **_unit(unit))
        y = alt.Y(
            field="value",
            type="quantitative",
            scale=scale,
            axis=axis,
            title=None if number % columns else title,
        )
        x, points = _x_of(panel, inner), _chart(panel.points)
        marked = [p for one in series.names for p in _markers(panel.points, one, inner)]
        layers = [
            points.mark_area(opacity=0.17).encode(
                x, y.field("low"), alt.Y2(field="high"), series.colour
            ),
            *_rule(panel, "y", inner),
            points.mark_line(strokeWidth=2).encode(x, y, series.colour, series.dash),
            _chart(marked)
            .mark_point(filled=True, size=55, opacity=1)
            .encode(x, y, series.colour, series.shape),
        ]
        drawn.append(_panel(layers, panel.title, inner, min(max(int(inner * 0.62), 190), 300)))
    return alt.concat(*drawn, columns=columns)


def dots(panels: Sequence[Panel], title: str, unit: str, width: int) -> alt.ConcatChart:
    """A row for each place, in the order given. `title` and `unit` are the shared x axis's."""
    longest = max(len(str(point.place)) for panel in panels for point in panel.points)
    labels = int(min(longest * LETTER + 8, width * 0.36))
    inner = width - labels - 24
    panels = _fitting(panels, labels, inner)
    low, high = _extent(panels)
    room = (max(len(p.text) for panel in panels for p in panel.points) * LETTER + 10) / inner
    scale = alt.Scale(domain=[low, high + (high - low) * room / (1 - room)], nice=False, zero=False)
    series = _Series(panels, width)
    beside: dict[str, Any] = {"align": "left", "dx": 9, "fontSize": 11}
    drawn = []
    for panel in panels:
        rows = _distinct(point.place for point in panel.points)
        axis = alt.Axis(tickCount=max(inner // 80, 3), **_unit(unit))
        named = _wrapped(title, inner + 40) if panel is panels[-1] else None
        x = alt.X(field="value", type="quantitative", scale=scale, axis=axis, title=named)
        y = alt.Y("place:N", title=None).scale(domain=rows, paddingInner=0, paddingOuter=0)
        # Faint lines between the rows lead the eye from a label to its dots.
        y = y.axis(labelLimit=0, labelColor=INK, grid=True, tickBand="extent", **_BARE_AXIS)
        points = _chart(panel.points).encode(y, series.offset)
        figures = points.encode(x.field("high"), alt.Text("text:N"))
        hollow = _chart(p for p in panel.points if p.hollow).encode(x, y, series.offset)
        layers = [
            *_rule(panel, "x", inner),
            points.mark_rule(strokeWidth=2).encode(
                x.field("low"), alt.X2(field="high"), series.colour
            ),
            points.mark_point(filled=True, size=90, opacity=1).encode(
                x, series.colour, series.shape
            ),
            hollow.mark_point(filled=True, size=30, opacity=1, color="white").encode(series.shape),
            # The white copy keeps a figure legible where it crosses the ruled line.
            figures.mark_text(**beside, stroke="white", strokeWidth=4),
            figures.mark_text(**beside, color=MUTED),
        ]
        height = len(rows) * (17 * len(series.names) + 13)
        drawn.append(_panel(layers, panel.title, inner, height))
    return alt.concat(*drawn, columns=1)


def heat_maps(
    maps: dict[str, list[Cell]],
    axes: tuple[tuple[str, list[str]], tuple[str, list[str]]],
    legend: str,
    extent: tuple[float, float],
    width: int,
    finer_low: bool = False,
) -> alt.ConcatChart:
    """A map for each title. `axes` gives the title and labels of the columns, then of the rows.

    With `finer_low`, the shades change fastest at the low end.
    """
    (across, columns), (down, rows) = axes
    abreast = _columns(len(maps), width)
    labels = int(min(max(map(len, rows)) * LETTER + 8, width / abreast * 0.3))
    step = min((width // abreast - labels - 44) / len(columns), 170)
    tall = min(max(step * 0.6, 13), 42)
    column, row = fitted(columns, max(_TICK_LABEL, step - 8)), fitted(rows, labels)
    titles = fitted(maps, 0.85 * step * len(columns))
    upright = max(map(len, column.values())) * LETTER < step
    x = alt.X("column:N", title=_text(across)).scale(domain=_distinct(map(column.get, columns)))
    x = x.axis(labelAngle=0 if upright else -90, labelLimit=0, labelOverlap=True, **_BARE_AXIS)
    y = alt.Y("row:N", title=_text(down)).scale(domain=_distinct(map(row.get, rows)))
    y = y.axis(labelLimit=0, **_BARE_AXIS)
    shade = alt.Color("shade:Q", title=_wrapped(legend, width - 60))
    power, (low, high) = 0.5 if finer_low else 1, extent
    shade = shade.scale(type="pow", exponent=power, domain=[low, high], range=_MELT, nice=False)
    shade = shade.legend(
        orient="bottom", gradientLength=230, format=".6~r", titleFontWeight="normal", titleLimit=0
    )
    dark = alt.datum.shade >= low + (high - low) * _DARK_FROM ** (1 / power)
    ink = alt.when(dark).then(alt.value("white")).otherwise(alt.value(INK))
    drawn = []
    for title, cells in maps.items():
        fits = max(len(cell.text) for cell in cells) * LETTER + 2 < step
        detailed = tall >= 32 and 0 < max(len(cell.detail) for cell in cells) * 5.6 < step
        named = (cell._replace(column=column[cell.column], row=row[cell.row]) for cell in cells)
        chart = _chart(named).encode(x, y)
        layers = [chart.mark_rect(stroke="white", cornerRadius=min(step / 9, 4)).encode(shade)]
        if fits or any(cell.brief for cell in cells):
            words = alt.Text("text:N" if fits else "brief:N")
            layers.append(chart.mark_text(fontSize=12, dy=-7 * detailed).encode(words, color=ink))
        if detailed:
            layers.append(
                chart.mark_text(fontSize=11, dy=8).encode(alt.Text("detail:N"), color=ink)
            )
        drawn.append(_panel(layers, titles[title], int(step * len(columns)), int(tall * len(rows))))
    return alt.concat(*drawn, columns=abreast)


class _Series:
    """The channels that tell the series of some panels apart. The caption names a lone one."""

    def __init__(self, panels: Sequence[Panel], width: int) -> None:
        self.names = list(dict.fromkeys(p.series for panel in panels for p in panel.points))
        domain = _distinct(self.names)
        entry = min(max(map(len, domain)) * LETTER + 36, 290)
        legend = alt.Legend(
            orient="top",
            columns=max(int((width - 60) // entry), 1),
            labelLimit=0,
            columnPadding=16,
            symbolOpacity=1,
            symbolStrokeWidth=0,
        )

        def channel(values: list[Any], shown: bool) -> dict[str, Any]:
            scale = alt.Scale(domain=domain, range=values[: len(domain)])
            return {"scale": scale, "title": None, "legend": legend if shown else None}

        self.colour = alt.Color("series:N", **channel(_COLOURS, len(domain) > 1))
        self.shape = alt.Shape("series:N", **channel(_SHAPES, len(domain) > 1))
        self.dash = alt.StrokeDash("series:N", **channel(_DASHES, False))
        self.offset = alt.YOffset("series:N").scale(domain=domain, paddingOuter=0.35)


def _fitting(panels: Sequence[Panel], places: int, titles: int) -> list[Panel]:
    """The panels, with their names cut to so many pixels."""
    points = [point for panel in panels for point in panel.points]
    series = fitted((point.series for point in points), _LEGEND_LABEL)
    place: dict[Any, str] = fitted((p.place for p in points if isinstance(p.place, str)), places)
    title = fitted((panel.title for panel in panels), 0.85 * titles)  # its letters are wider
    return [
        replace(
            panel,
            title=title[panel.title],
            points=[
                point._replace(
                    series=series[point.series], place=place.get(point.place, point.place)
                )
                for point in panel.points
            ],
        )
        for panel in panels
    ]


def _chart(rows: Iterable[Point | Cell]) -> alt.Chart:
    values = [
        {name: _text(v) if isinstance(v, str) else v for name, v in row._asdict().items()}
        for row in rows
    ]
    return alt.Chart({"values": tuple(values)})  # Altair would copy a list at every step


def _panel(layers: Sequence[alt.Chart], title: str, width: int, height: int) -> Any:
    panel = alt.layer(*layers).properties(width=width, height=height)
    return panel.properties(title=alt.Title(_text(title))) if title else panel


def _rule(panel: Panel, axis: str, width: int) -> list[alt.Chart]:
    if panel.mark is None:
        return []
    value, name = panel.mark
    place: dict[str, Any] = {axis: alt.datum(value)}
    beside: dict[str, Any] = (
        {"x": width, "align": "right", "dy": -8} if axis == "y" else {"y": 0, "dy": -7}
    )
    one = alt.Chart({"values": [{}]}).encode(**place)
    return [
        one.mark_rule(color=INK, strokeWidth=1, opacity=0.75),
        one.mark_text(text=name, color=INK, fontSize=11, fontStyle="italic", **beside),
    ]


def _x_of(panel: Panel, width: int) -> alt.X:
    places = _distinct(point.place for point in panel.points)
    title = _wrapped(panel.axis, width + 30)
    if isinstance(places[0], str):
        upright = max(map(len, places)) * LETTER * len(places) < width
        x = alt.X("place:O", title=title).scale(type="point", domain=places, padding=0.3)
        return x.axis(labelAngle=0 if upright else -40, labelOverlap=True, labelLimit=0)
    whole = all(place == int(place) for place in places)
    ticks = min(width // 50, max(places) - min(places)) if whole else width // 60
    x = alt.X("place:Q", title=title).scale(zero=False, nice=False, padding=10)
    return x.axis(grid=False, tickCount=max(ticks, 1), format=".10~r")


def _markers(points: Sequence[Point], series: str, width: int) -> list[Point]:
    own = [point for point in points if point.series == series]
    return own[:: len(own) * 18 // width + 1]


def _extent(panels: Sequence[Panel]) -> tuple[float, float]:
    ends = [end for panel in panels for point in panel.points for end in (point.low, point.high)]
    ends += [panel.mark[0] for panel in panels if panel.mark]
    margin = (max(ends) - min(ends)) * 0.04 or 1
    low, high = min(ends) - margin, max(ends) + margin
    # A share of 100% must not draw an axis up to 120%, nor a count one below 0.
    return max(low, 0) if min(ends) >= 0 else low, min(high, 100) if max(ends) <= 100 else high


def _columns(panels: int, width: int) -> int:
    return max(min(panels, width // _MIN_PANEL, 2 if panels == 4 else 3), 1)


def _text(words: str) -> str:
    """Vega trips over a bare `constructor` or `toString`. It draws no trailing space."""
    return printable(words) + " "


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(_text(v) if isinstance(v, str) else v for v in values))


def _unit(unit: str) -> dict[str, Any]:
    return {"labelExpr": f"datum.label + '{unit}'"} if unit else {}


def _wrapped(text: str, width: int) -> list[str]:
    return [*map(_text, textwrap.wrap(text, int(width / 5.8), max_lines=2, placeholder="…"))]
