"""Selecting metrics: built-in ones by name, and users' own by name or by definition."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from simulator.analysis.formulas import Formula
from simulator.analysis.games import Games
from simulator.analysis.intervals import Kind
from simulator.analysis.measures import Measure, Metric
from simulator.analysis.metrics import METRICS
from simulator.analysis.runs import Runs
from simulator.errors import BadInputError, unknown

#: Text is a list of names with commas between. The last may be a definition: `close=margin <= 3`,
#: or over another table `late.moves=turn >= 36`. A mapping holds definitions, as `[metrics]` does.
MetricSelection = str | Metric | Mapping[str, Any] | Iterable[str | Metric | Mapping[str, Any]]


def select_metrics(runs: Runs, selection: MetricSelection) -> list[Metric]:
    """The selected metrics in the order given, each name once. BadInputError for a bad one."""
    items = [selection] if isinstance(selection, str | Metric | Mapping) else selection
    found: list[Metric] = []
    for item in items:
        if isinstance(item, Metric):
            found.append(item)
        elif isinstance(item, Mapping):
            found += parse_metrics(item).values()
        else:
            found += _from_text(runs, item)
    return list({metric.name: metric for metric in found}.values())


def _from_text(runs: Runs, text: str) -> Iterator[Metric]:
    listing, equals, sql = text.partition("=")
    names = listing.split(",")
    definitions = {}
    if equals:
        name, _, table = names.pop().strip().partition(".")
        definitions[name] = {table or "games": sql}
    for name in names:
        yield find_metric(name, runs.definitions)
    yield from parse_metrics(definitions).values()


def find_metric(name: str, definitions: Mapping[str, Any]) -> Metric:
    """The built-in or defined metric of this name, ignoring letter case. BadInputError if none."""
    if built_in := METRICS.get(_normalised(name)):
        return built_in
    for defined, definition in definitions.items():
        if _normalised(defined) == _normalised(name):
            return _parse_metric(defined, definition)
    raise unknown("metric", name, [*METRICS, *definitions])


def parse_metrics(definitions: Mapping[str, Any]) -> dict[str, Metric]:
    """Users' metrics by name, from what `[metrics]` holds. BadInputError for a bad one."""
    metrics, errors = try_metrics(definitions)
    if errors:
        raise errors[0]
    return metrics


def stored_metrics(runs: Runs) -> list[Metric]:
    """The users' metrics that the runs store or were opened with.

    A bad one is left out, so that it does not make the rest of a run unreadable.
    """
    metrics, _ = try_metrics(runs.definitions)
    return list(metrics.values())


def try_metrics(definitions: Mapping[str, Any]) -> tuple[dict[str, Metric], list[BadInputError]]:
    """The metrics of the good definitions by name, and what is wrong with each of the others."""
    metrics: dict[str, Metric] = {}
    errors = []
    for name, definition in definitions.items():
        try:
            metrics[name] = _parse_metric(name, definition, taken=metrics)
        except BadInputError as error:
            errors.append(error)
    return metrics, errors


def _parse_metric(name: str, definition: object, taken: Iterable[str] = ()) -> Metric:
    try:
        _check_name(name, taken)
        formula = Formula.parse(name, definition)
    except BadInputError as error:
        raise BadInputError(f"metric {name!r}: {error}") from None

    def measure(games: Games) -> Measure:
        sums = games.formula_sums[name]
        return Measure(sums.total, sums.rows, group=sums.group)

    kind: Kind = "signed"
    if formula.is_boolean:
        kind = "amount" if formula.table == "moves" else "share"
    return Metric(name, formula.summary, kind, key="", reads=(), measure=measure, formula=formula)


def _check_name(name: object, taken: Iterable[str]) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
        raise BadInputError("a name is made of letters, digits, _ and -")
    if _normalised(name) in METRICS:
        raise BadInputError("a built-in metric has that name; choose another")
    if _normalised(name) in map(_normalised, taken):
        raise BadInputError("another metric has that name, but for its letter case or a dash")


def _normalised(name: str) -> str:
    return name.strip().lower().replace("-", "_")
