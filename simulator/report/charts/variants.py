"""The charts that compare variants: curves, heat maps, single changes, skill and tension.

A chart that the run has no figures for comes out empty, and the report leaves it out.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeVar

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Measurement, VariantGroup
from simulator.analysis.evidence.sweep import (
    Selection,
    bot_of_key,
    changed_bots,
    key_title,
    scale_along,
    short_key,
)
from simulator.analysis.measures import Metric
from simulator.analysis.metrics import METRICS
from simulator.records.labels import changes_from
from simulator.records.manifest import VariantEntry
from simulator.report.charts.common import file_name, group_panel, to_point, who_plays
from simulator.report.charts.drawing import (
    MAX_SERIES,
    Cell,
    Chart,
    Curves,
    Dots,
    HeatAxis,
    HeatMaps,
    Panel,
    Reference,
)
from simulator.report.wording import (
    amount,
    axis_title,
    difference_unit,
    in_units,
    metric_title,
    percent_sign,
    places_for_width,
    rules_name,
    value_only,
    who_played,
    with_unit,
)
from simulator.words import capital, listed

_MAX_CURVE_POINTS = 50
_MAX_CHANGES = 20
_MAX_GRID_SIDE = 25
_MAX_HEAT_LINEUPS = 2

_T = TypeVar("_T")


def sweep_charts(evidence: Evidence) -> Iterator[Chart]:
    """Chart the main metrics along each line, and over each grid."""
    metrics, shape = _main_metrics(evidence), evidence.sweep
    for key, line in shape.lines.items():
        for metric in [METRICS["bot_result"], *metrics] if bot_of_key(key) else metrics:
            yield _curve_chart(evidence, key, line, metric)
    for keys, entries in shape.grids.items():
        for metric in metrics:
            yield from _heat_chart(evidence, keys, entries, metric)


def single_change_charts(evidence: Evidence) -> Iterator[Chart]:
    """Chart the main metrics for the variants that lie on no line, beside the base."""
    if singles := evidence.sweep.singles:
        yield from (_change_chart(evidence, singles, metric) for metric in _main_metrics(evidence))


def leader_chart(evidence: Evidence, group: VariantGroup, entry: VariantEntry) -> Chart:
    """Chart how well a lead predicts the winner, under an idea and under the base's rules."""
    runs, lineup = evidence.runs, group.lineups[0]
    series = {capital(rules_name(runs, group.base)): group.base, "With the idea": entry}
    points = [
        to_point(measurement, name, int(measurement.key or 0))
        for name, each in series.items()
        for measurement in group.get_all(each, lineup, "leader_result")
    ]
    return Curves(
        f"leader-result-{entry.variant}",
        "How often the leader goes on to win",
        f"The idea is {rules_name(runs, entry)}, {who_played(group, lineup)}.",
        [Panel(points, x_title="After round", reference=Reference(100 * group.fair, "chance"))],
        "Games won by the leader",
        "%",
        narrow=True,
    )


def skill_charts(evidence: Evidence) -> Iterator[Chart]:
    """Chart the main metrics against the bots' skill, for the base and the fairest variants."""
    groups = [group for group in evidence.groups if group.skill_levels]
    caption = "Each bot plays itself, the weakest on the left."
    if any(group.others for group in groups):
        caption += " Each line is one set of rules."
    else:
        caption += f" The rules are {rules_name(evidence.runs, evidence.base)}."
    for metric in dict.fromkeys([*_fairness_metrics(groups), *evidence.requested_metrics]):
        panels = []
        for group in groups:
            ideas = [e for e in group.others_by_fairness() if not any(changed_bots(e, group.base))]
            points = [
                to_point(measurement, evidence.runs.labels[entry.variant], measurement.lineup)
                for entry in [group.base, *ideas][:MAX_SERIES]
                for measurement in group.by_lineup(entry, group.skill_levels, metric.name)
            ]
            panels.append(group_panel(evidence, group, metric.name, points, "Skill"))
        yield Curves(
            file_name("skill", metric.name),
            f"{metric_title(metric)}, by skill",
            f"{caption} Bands are 95% intervals.",
            panels,
            axis_title(metric),
            percent_sign(metric),
        )


def _main_metrics(evidence: Evidence) -> list[Metric]:
    return evidence.requested_metrics or [
        *_fairness_metrics(evidence.groups),
        *evidence.own_metrics,
    ]


def _fairness_metrics(groups: Sequence[VariantGroup]) -> list[Metric]:
    # Of three seats, the first may have its fair share while the others do not.
    if any(group.sides == 3 for group in groups):
        return [METRICS["first_seat_result"], METRICS["seat_gap"]]
    return [METRICS["first_seat_result"]]


def _series(
    group: VariantGroup, entry: VariantEntry, metric: Metric, bot: str = ""
) -> list[Measurement]:
    """Return a variant's measurement in each lineup that is drawn. `bot` is for `bot_result`."""
    lineups = group.lineups_for(metric.name)
    if metric.name == "bot_result":  # only some lineups have the bot
        return group.by_lineup(entry, lineups, metric.name, bot)[:MAX_SERIES]
    return group.by_lineup(entry, lineups[:MAX_SERIES], metric.name)


def _curve_chart(evidence: Evidence, key: str, line: Selection, metric: Metric) -> Chart:
    bot, panels = bot_of_key(key), []
    for group, entries in line:
        scale, by_number = (
            scale_along(entries, key, evidence.runs.house_rules),
            {e.variant: e for e in entries},
        )
        points = [
            to_point(measurement, measurement.lineup, position)
            for variant, position in _thin_out(list(scale.positions.items()), _MAX_CURVE_POINTS)
            for measurement in _series(group, by_number[variant], metric, bot)
        ]
        panels.append(group_panel(evidence, group, metric.name, points, scale.title))
    group, entries = line[0]
    subject = f"The games that {bot} wins" if metric.name == "bot_result" else metric_title(metric)
    fixed = _other_rules(evidence, entries[0], group.base, [key])
    return Curves(
        file_name("curve", short_key(key), metric.name),
        f"{subject}, by {key_title(key)}",
        f"{_games_caption(evidence, line, metric)}{fixed} Bands are 95% intervals.",
        panels,
        axis_title(metric),
        percent_sign(metric),
        narrow=len(panels) == 1 and len(evidence.sweep.lines) > 1,
    )


def _heat_chart(
    evidence: Evidence, keys: tuple[str, str], entries: list[VariantEntry], metric: Metric
) -> Iterator[Chart]:
    columns, column_of = _heat_axis(evidence, entries, keys[0])
    rows, row_of = _heat_axis(evidence, entries, keys[1])
    groups = {group.players: group for group in evidence.groups}
    from_fair = metric.name == "first_seat_result"  # it is shaded by its distance from fair
    maps: dict[str, list[Cell]] = defaultdict(list)
    margin = 0.0
    for entry in entries:
        column, row = column_of[entry.variant], row_of[entry.variant]
        if column not in columns.labels or row not in rows.labels:
            continue
        group = groups[entry.rules["players"]]
        for m in _series(group, entry, metric)[:_MAX_HEAT_LINEUPS]:
            shade, sign = m.value, ""
            if from_fair:
                shade, sign = abs(m.value - group.fair), "+" if m.value > group.fair else "−"
            maps[m.lineup].append(Cell(column, row, in_units(metric, shade), value_only(m), sign))
            margin = max(margin, m.margin)
    if not maps:
        return

    shades = [cell.shade for cells in maps.values() for cell in cells]
    low = 0 if from_fair else min(shades)
    # The shades span at least the margin of error, so that figures which may be equal look alike.
    high = max(*shades, low + (in_units(metric, margin) or 0.1))
    margin_text = amount(metric, margin, max(places_for_width(metric, margin), 2))
    caption = _games_caption(evidence, [(evidence.groups[0], entries)], metric, _MAX_HEAT_LINEUPS)
    caption += _other_rules(evidence, entries[0], evidence.base, keys)
    caption += f" The 95% intervals are ±{with_unit(margin_text, difference_unit(metric))} or less."
    legend = axis_title(metric)
    if from_fair:
        legend = "Distance from fair, in wins per 100 games"
        caption += " The palest cells are the fairest."
    yield HeatMaps(
        file_name("heat", *map(short_key, keys), metric.name),
        f"{metric_title(metric)}, by {' and '.join(map(key_title, keys))}",
        caption,
        maps,
        columns,
        HeatAxis(rows.title, rows.labels[::-1]),  # rising upwards
        legend,
        (low, high),
        exponent=0.5 if from_fair else 1,
    )


def _heat_axis(
    evidence: Evidence, entries: Sequence[VariantEntry], key: str
) -> tuple[HeatAxis, dict[int, str]]:
    """Return an axis for the key, and each variant's label, which a long axis may leave out."""
    title, positions = scale_along(entries, key, evidence.runs.house_rules)
    labels = {v: at if isinstance(at, str) else f"{at:.10g}" for v, at in positions.items()}
    return HeatAxis(title, _thin_out(list(dict.fromkeys(labels.values())), _MAX_GRID_SIDE)), labels


def _change_chart(evidence: Evidence, selection: Selection, metric: Metric) -> Chart:
    panels, cut = [], ""
    for group, entries in selection:
        rows = [(entry, found) for entry in entries if (found := _series(group, entry, metric))]
        if len(rows) > _MAX_CHANGES:
            rows = sorted(rows, key=lambda row: -abs(row[1][0].change.value))[:_MAX_CHANGES]
            cut = f" These are the {_MAX_CHANGES} largest changes."
        rows.sort(key=lambda row: -row[1][0].value)
        points = [
            to_point(m, m.lineup, evidence.runs.labels[entry.variant], value_only(m))
            for entry, found in [(group.base, _series(group, group.base, metric)), *rows]
            for m in found
        ]
        panels.append(group_panel(evidence, group, metric.name, points))
    return Dots(
        file_name("differences", metric.name),
        f"{metric_title(metric)}, under each set of rules",
        f"{_games_caption(evidence, selection, metric)} Bars are 95% intervals.{cut}",
        panels,
        axis_title(metric),
        percent_sign(metric),
    )


def _games_caption(
    evidence: Evidence, selection: Selection, metric: Metric, lineups_shown: int = MAX_SERIES
) -> str:
    """Say how many games the variants have and who played them."""
    entries = [entry for _, some in selection for entry in some]
    games = sorted({evidence.games[entry.variant] for entry in entries})
    caption = f"{games[0]:,} to {games[-1]:,}" if len(games) > 1 else f"{games[0]:,}"
    players = {entry.rules["players"] for entry in entries}
    if len(players) == 1:  # otherwise the panels say it
        caption = f"{players.pop()} players, {caption}"
    who = who_plays(selection[0][0], metric.name, lineups_shown)
    return f"{caption} games for each set of rules. {who}"


def _other_rules(
    evidence: Evidence, entry: VariantEntry, base: VariantEntry, keys: Sequence[str]
) -> str:
    """Name the rules that a chart along `keys` holds fixed."""
    varied = [key if key.startswith(("rules.", "bots.")) else "rules.house_rules" for key in keys]
    fixed = [
        change.brief
        for change in changes_from(base, entry, evidence.runs.house_rules)
        if not any(f"{key}.".startswith(f"{change.key}.") for key in varied)
    ]
    exceptions = f", but for this: {listed(fixed)}" if fixed else ""
    return f" All else is as in {rules_name(evidence.runs, base)}{exceptions}."


def _thin_out(items: list[_T], count: int) -> list[_T]:
    """Keep at most `count` items, evenly spread, including the first and the last."""
    if len(items) <= count:
        return items
    return [items[round(step * (len(items) - 1) / (count - 1))] for step in range(count)]
