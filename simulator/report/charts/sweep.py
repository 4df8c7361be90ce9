"""The charts across variants: curves along a key, heat maps of two, and paired differences."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

from simulator.analysis.evidence import Evidence, Family, Reading, axes
from simulator.analysis.evidence.claims import Claims
from simulator.analysis.measures import Metric
from simulator.analysis.metrics import METRICS
from simulator.config.keys import keys_of
from simulator.records.manifest import VariantEntry
from simulator.report.charts.chart import Chart, file_name, thinned
from simulator.report.charts.drawing import MAX_SERIES, Cell, Panel, Point, curves, dots, heat_maps
from simulator.report.charts.points import axis_title, fair_mark, point_of, whose
from simulator.report.phrases import (
    amount,
    bare,
    in_units,
    name_of,
    percent_sign,
    places_for,
    title_of,
    unit,
)
from simulator.words import listed

_MAX_KEYS = 6
_MAX_POINTS = 50
_MAX_ROWS = 20
_MAX_MAPS = 3
_MAX_CELLS_ACROSS = 25

Slices = list[tuple[Family, list[VariantEntry]]]


class Sweep:
    """The metrics asked for are drawn in full; by default those of fairness, and the users' own."""

    def __init__(self, evidence: Evidence, claims: Claims) -> None:
        self._evidence, self._claims = evidence, claims
        self._entries = [entry for family in evidence.families for entry in family.entries]
        self._keys = axes.swept_keys(self._entries)
        sweeps = evidence.run.configured("sweep")
        #: The keys of each axis of the grid. Several are keys that move together.
        self._axes = [keys_of(axis) for one in sweeps for axis in one]
        # Of three seats, the first may have its fair share while the others do not.
        three = any(family.sides == 3 for family in evidence.families)
        self._major = evidence.asked or [
            METRICS["first_seat_result"],
            *[METRICS["seat_gap"]] * three,
            *evidence.own,
        ]
        self._minor = [
            m
            for m in (*evidence.metrics, METRICS["skill"])
            if m not in (*self._major, METRICS["seat_gap"])
        ]
        lines = ((key, self._along(key)) for key in self._keys if key != axes.PLAYERS)
        longest = sorted((line for line in lines if line[1]), key=lambda line: -len(line[1][0][1]))
        self._lines = dict(longest[:_MAX_KEYS])

    def curve_charts(self, minor: bool = False) -> Iterator[Chart]:
        for key, slices in self._lines.items():
            own = [METRICS["bot_result"]] * bool(axes.bot_of(key))
            for metric in self._minor if minor else own + self._major:
                yield from self._curves(key, slices, metric, minor)

    def heat_charts(self) -> Iterator[Chart]:
        keys = sorted(self._keys[:_MAX_KEYS], key=lambda key: key == axes.PLAYERS)
        grids = [(pair, g) for pair in itertools.combinations(keys, 2) if (g := self._grid(pair))]
        # The curves have a panel for each number of players, so that axis is the last resort.
        grids = [found for found in grids if axes.PLAYERS not in found[0]] or grids
        for pair, grid in grids[:_MAX_MAPS]:
            for metric in self._major:
                yield from self._heat_map(pair, grid, metric)

    def difference_charts(self, minor: bool = False) -> Iterator[Chart]:
        """Of the variants that have a name, and of changes along one axis that lie on no curve."""
        together = {key for keys in self._axes if len(keys) > 1 for key in keys}
        on_curves = {e.variant for line in self._lines.values() for _, some in line for e in some}
        chosen: Slices = []
        for family in self._evidence.families:
            entries = [
                entry
                for entry in family.others
                if axes.is_named(entry)
                or (
                    len(changed := axes.changes(entry, family.base)) == 1
                    and not changed.keys() & self._lines.keys()
                )
                or (changed.keys() & together and entry.variant not in on_curves)
            ]
            chosen.append((family, entries))
        for metric in self._minor if minor else self._major:
            yield from self._differences(chosen, metric, minor)

    def _along(self, key: str) -> Slices:
        in_grid = any(key in keys for keys in self._axes)
        slices = [(f, axes.slice_along(f.entries, [key], f.base)) for f in self._evidence.families]
        return sorted(
            (
                (family, entries)
                for family, entries in slices
                if len(entries) >= (2 if in_grid else 3) and axes.is_ordered(entries, key)
            ),
            key=lambda found: found[0].players,
        )

    def _grid(self, keys: tuple[str, str]) -> list[VariantEntry]:
        entries = axes.slice_along(self._entries, keys, self._evidence.base)
        across, down = (len(set(axes.scale_of(entries, key).places.values())) for key in keys)
        # Two lines that cross are no grid, nor is one that is mostly holes.
        return entries if len(entries) >= max(across + down, 0.7 * across * down) else []

    def _series(
        self, family: Family, entry: VariantEntry, metric: Metric, key: str
    ) -> list[Reading]:
        evidence = self._evidence
        if metric.name == "bot_result":
            return evidence.results_of(family, entry, axes.bot_of(key))[:MAX_SERIES]
        lineups = family.mixed if metric.name == "skill" else family.lineups[:MAX_SERIES]
        found = (evidence.reading(entry, lineup, metric.name) for lineup in lineups)
        return [reading for reading in found if reading][:MAX_SERIES]

    def _curves(self, key: str, slices: Slices, metric: Metric, minor: bool) -> Iterator[Chart]:
        panels = []
        for family, entries in slices:
            scale, by_number = axes.scale_of(entries, key), {e.variant: e for e in entries}
            points = [
                point_of(reading, reading.lineup, place)
                for variant, place in thinned(list(scale.places.items()), _MAX_POINTS)
                for reading in self._series(family, by_number[variant], metric, key)
            ]
            if points:
                panels.append(
                    Panel(self._of(family), points, scale.title, fair_mark(family, metric.name))
                )
        if panels and (not minor or self._moves(slices, metric)):
            family, entries = slices[0]
            whose_wins = f"The games that {axes.bot_of(key)} wins"
            what = whose_wins if metric.name == "bot_result" else title_of(metric)
            held = self._held(entries[0], family.base, [key])
            axis = axis_title(metric)
            yield Chart(
                file_name("curve", axes.short(key), metric.name),
                f"{what}, by {axes.short(key)}",
                f"{self._caption(metric, slices)}{held} Bands are 95% intervals.",
                partial(curves, panels, axis, percent_sign(metric)),
                minor and len(panels) == 1,
            )

    def _heat_map(
        self, keys: tuple[str, str], entries: list[VariantEntry], metric: Metric
    ) -> Iterator[Chart]:
        scales = [axes.scale_of(entries, key) for key in keys]
        places = [{v: _tick(place) for v, place in scale.places.items()} for scale in scales]
        columns, rows = (
            thinned(list(dict.fromkeys(p.values())), _MAX_CELLS_ACROSS) for p in places
        )
        families = {family.players: family for family in self._evidence.families}
        from_fair = metric.name == "first_seat_result"
        maps: dict[str, list[Cell]] = {}
        reach = 0.0
        for entry in entries:
            family = families[entry.rules["players"]]
            column, row = (own[entry.variant] for own in places)
            for r in self._series(family, entry, metric, "")[:2] if column in columns else ():
                edge, reach = r.value - family.fair, max(reach, r.high - r.value, r.value - r.low)
                shade = in_units(metric, abs(edge) if from_fair else r.value)
                sign = ("+" if edge > 0 else "−") * from_fair
                if row in rows:
                    maps.setdefault(r.lineup, []).append(Cell(column, row, shade, bare(r), sign))
        if maps:
            shades = [cell.shade for cells in maps.values() for cell in cells]
            least = max(in_units(metric, reach), abs(min(shades)) / 1000) if metric.formula else 0
            extent = (0 if from_fair else min(shades), max(*shades, min(shades) + (least or 0.1)))
            legend = "Distance from fair, in percentage points" if from_fair else axis_title(metric)
            both = ((scales[0].title, columns), (scales[1].title, rows[::-1]))
            held = self._held(entries[0], self._evidence.base, keys)
            most = amount(metric, reach, max(places_for(metric, 0, reach), 2))
            held += f" The 95% intervals are ±{most}{unit(metric)} or less."
            slices = [(family, entries) for family in families.values()]
            yield Chart(
                file_name("heat", *map(axes.short, keys), metric.name),
                f"{title_of(metric)}, by {' and '.join(map(axes.short, keys))}",
                self._caption(metric, slices, 2)
                + held
                + " The palest cells are the fairest." * from_fair,
                partial(heat_maps, maps, both, legend, extent, finer_low=from_fair),
            )

    def _differences(self, chosen: Slices, metric: Metric, minor: bool) -> Iterator[Chart]:
        panels, cut = [], ""
        for family, entries in chosen:
            rows = [
                (entry, readings)
                for entry in entries
                if (
                    readings := [
                        r for r in self._series(family, entry, metric, "") if r.p_value is not None
                    ]
                )
            ]
            if len(rows) > _MAX_ROWS:
                rows = sorted(rows, key=lambda row: -abs(row[1][0].difference or 0))[:_MAX_ROWS]
                cut = f" These are the {_MAX_ROWS} largest changes."
            rows.sort(key=lambda row: -(row[1][0].difference or 0))
            points = [
                self._difference(reading, axes.label(entry, family.base))
                for entry, readings in rows
                for reading in readings
            ]
            if points:
                title = self._of(family)
                if title and family.base is not self._evidence.base:
                    title += f", against {axes.label(family.base, self._evidence.base)}"
                panels.append(Panel(title, points, mark=(0, self._base_mark(family, metric))))
        if panels and (not minor or self._moves(chosen, metric)):
            yield Chart(
                file_name("differences", metric.name),
                f"How each variant changes {name_of(metric)}",
                f"{self._caption(metric, chosen)} Changes are paired by deal. "
                "Bars are 95% intervals; a hollow mark could be chance, given the number of "
                f"comparisons.{cut}",
                partial(
                    dots,
                    panels,
                    f"Change from the base{unit(metric).replace(' p', ', in p', 1)}",
                    "",
                ),
                minor,
            )

    def _difference(self, reading: Reading, row: str) -> Point:
        metric = reading.metric
        ends = [
            e or 0.0 for e in (reading.difference, reading.difference_low, reading.difference_high)
        ]
        text = amount(metric, ends[0], places_for(metric, ends[1], ends[2]), "+")
        value, low, high = (in_units(metric, end) for end in ends)
        hollow = reading not in self._claims.variants
        return Point(reading.lineup, row, value, low, high, text, hollow)

    def _moves(self, slices: Slices, metric: Metric) -> bool:
        """Whether any of these variants differs from its base by more than chance."""
        return any(
            reading in self._claims.variants
            for family, entries in slices
            for entry in entries
            for reading in self._series(family, entry, metric, "")
        )

    def _base_mark(self, family: Family, metric: Metric) -> str:
        readings = self._series(family, family.base, metric, "")
        return "base" + f": {', '.join(map(bare, readings))}" * (0 < len(readings) <= 2)

    def _of(self, family: Family) -> str:
        return f"{family.players} players" * (len(self._evidence.families) > 1)

    def _caption(self, metric: Metric, slices: Slices, most: int = MAX_SERIES) -> str:
        """Who played, how often, and with how many players if the panels do not say."""
        evidence = self._evidence
        counts = {evidence.games[entry.variant] for _, entries in slices for entry in entries}
        games = f"{min(counts):,}" + f" to {max(counts):,}" * (len(counts) > 1)
        numbers = {entry.rules["players"] for _, entries in slices for entry in entries}
        players = f"{min(numbers)} players, " * (len(numbers) == 1)
        who = whose(evidence, most)
        if metric.name in ("skill", "bot_result"):
            lineups = {one for family, _ in slices for one in family.mixed}
            who = f"Games of {listed(sorted(lineups), 2)}." if len(lineups) < 3 else "By lineup."
        return f"{players}{games} games a variant. {who}"

    @staticmethod
    def _held(entry: VariantEntry, base: VariantEntry, keys: Sequence[str]) -> str:
        held = {k: value for k, value in axes.changes(entry, base).items() if k not in keys}
        return f" With {axes.spelt(held)}." * bool(held)


def _tick(place: float | str) -> str:
    return place if isinstance(place, str) else f"{place:.10g}"
