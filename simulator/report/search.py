"""The report's section on a search: its course, the trade-off, and which keys mattered."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, islice

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Figure
from simulator.analysis.evidence.search import Search
from simulator.analysis.evidence.sweep import key_title
from simulator.analysis.targets import Target, TargetReading
from simulator.records.labels import value_labels
from simulator.report.charts.common import file_name
from simulator.report.charts.drawing import Chart, Dot, Scatter
from simulator.report.tables import MISSING, Table
from simulator.report.wording import (
    amount,
    difference_unit,
    in_units,
    metric_title,
    percent_sign,
    with_margin,
    with_unit,
)
from simulator.words import capital, counted, printable

_MAX_PAIRS, _MAX_TARGETS, _MAX_KEYS = 3, 6, 6
#: More dots than this only make the page larger.
_MAX_TRIALS_DRAWN = 400

_TRIAL, _FRONT, _FINALIST, _BASE, _WINNER = "Trial", "Unbeaten", "Finalist", "Before", "Winner"
#: Each kind of dot has its own colour, shape and size.
_STYLES = {
    _TRIAL: ("#c9b89f", "circle", 28),
    _FRONT: ("#7b3f17", "circle", 60),
    _FINALIST: ("#0072b2", "square", 60),
    _BASE: ("#555555", "cross", 170),
    _WINNER: ("#d98a00", "diamond", 260),
}


def search_section(evidence: Evidence) -> tuple[list[Chart], list[Table]]:
    """Return the section's charts and tables. There are none unless the run is a search."""
    if not (search := Search.of(evidence.runs)):
        return [], []
    has_choice = len(search.targets) > 1 and search.best_finalist(0)
    tables = [_best_for_each(evidence, search)] if has_choice else []
    return list(_charts(evidence, search)), [*tables, _keys_that_mattered(search)]


def _charts(evidence: Evidence, search: Search) -> Iterator[Chart]:
    """Yield the trade-off between each two targets, or for one target the course of the search."""
    drawn = list(search.trials)[:: len(search.trials) // _MAX_TRIALS_DRAWN + 1]
    if len(search.targets) == 1:
        yield Scatter(
            "search-course",
            "The course of the search",
            f"A dot for each of {counted(len(drawn), 'trial')}, against {search.targets[0]}. Each "
            "has few games, so the best look better than they are. If the last trials still "
            "improve, more may find a better variant.",
            [Dot(_TRIAL if n else _BASE, n, _value(search.trials[n][0])) for n in reversed(drawn)],
            "Trial",
            _axis_title(search.targets[0]),
            _STYLES,
        )
    finals = {n: (_FINALIST if n else _BASE, own) for n, own in search.finals.items()}
    if evidence.tuning and evidence.tuning.standing:
        finals[evidence.tuning.winner.variant] = _WINNER, evidence.tuning.standing.readings
    for one, other in islice(combinations(range(len(search.targets)), 2), _MAX_PAIRS):
        points = [(_TRIAL, search.trials[n]) for n in drawn]
        points += [(_FRONT, search.trials[n]) for n in search.front(one, other)]
        points += finals.values()
        x, y = search.targets[one], search.targets[other]
        yield Scatter(
            file_name("trade-off", x.name, y.name),
            f"The trade-off between {x.name} and {y.name}",
            f"The targets are {x} and {y}. No trial does better on both than an unbeaten one. "
            "Trials have few games, so luck spreads them out. The finalists, and the rules before "
            "any change, played again on fresh deals, and the winner once more.",
            [Dot(kind, _value(own[one]), _value(own[other])) for kind, own in points],
            _axis_title(x),
            _axis_title(y),
            _STYLES,
        )


def _best_for_each(evidence: Evidence, search: Search) -> Table:
    targets, readings = search.targets[:_MAX_TARGETS], dict(search.finals)
    best_for: dict[int, list[str]] = defaultdict(list)
    if evidence.tuning and evidence.tuning.standing:
        best_for[evidence.tuning.winner.variant].append("all together")
        readings[evidence.tuning.winner.variant] = evidence.tuning.standing.readings
    for index, target in enumerate(targets):
        best_for[search.best_finalist(index) or 0].append(target.name)
    labels = evidence.runs.labels
    return Table(
        ["Variant", "Best for", *map(_heading, targets)],
        [
            [
                labels[n],
                ", ".join(best_for[n]) or MISSING,
                *map(_figure, readings[n][:_MAX_TARGETS]),
            ]
            for n in dict.fromkeys([*best_for, 0])
            if n in readings
        ],
        "The best variant for each target",
        "The finalists that come nearest to each target, and the rules before any change. The "
        "winner has the figures of its last, fresh deals. Those of another finalist flatter it a "
        "little, as the best of several.",
    )


def _keys_that_mattered(search: Search) -> Table:
    rows, rules = [], search.run.manifest.house_rules
    for index, target in enumerate(search.targets[:_MAX_TARGETS]):
        metric, found = target.metric, search.influences(index)[:_MAX_KEYS]
        rows.append([_heading(target) + ("" if found else ": no one key shows a clear effect")])
        for key, share, difference, *ends in found:
            size = with_unit(amount(metric, difference), difference_unit(metric))
            rows.append(
                [capital(key_title(key)), *value_labels(ends, key, rules), size, f"{share:.0%}"]
            )
    caption = (
        f"From {counted(len(search.trials), 'trial')}: the keys that clearly move each figure, the "
        "others held equal, and the share of the differences between trials that each explains. A "
        "key that matters only together with another may be missing."
    )
    if search.run.manifest.config.get("require"):
        caption += " Where require ties keys together, one of them may stand for the others."
    headings = ["Key", "Figure is lowest at", "Highest at", "Difference", "Explains"]
    return Table(headings, rows, "Which keys mattered", caption)


def _value(reading: TargetReading) -> float:
    return in_units(reading.target.metric, reading.value)


def _figure(reading: TargetReading) -> str:
    return with_margin(Figure(reading.target.metric, reading.value, reading.low, reading.high))


def _heading(target: Target) -> str:
    return metric_title(target.metric) + ("" if target.key is None else f" ({target.key})")


def _axis_title(target: Target) -> str:
    unit = percent_sign(target.metric) or difference_unit(target.metric)
    return printable(f"{target.name} ({unit})" if unit else target.name)
