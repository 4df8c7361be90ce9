"""The metrics that a reader asks for: by name, or defined on the spot."""

from collections.abc import Iterable, Mapping
from typing import Any

from simulator.analysis.measures import Metric
from simulator.analysis.metrics import METRICS, find_metric, own_metrics, plain_name
from simulator.analysis.runs import Runs

#: Text is names with commas between, the last of which may be defined: `close=margin <= 3`, or
#: over another table `late.moves=turn >= 36`. A mapping holds definitions, as `[metrics]` does.
Wanted = str | Metric | Mapping[str, Any] | Iterable[str | Metric | Mapping[str, Any]]


def wanted_metrics(runs: Runs, wanted: Wanted) -> list[Metric]:
    """In the order given, and each name once. BadInputError for a bad one."""
    found: list[Metric] = []
    for one in [wanted] if isinstance(wanted, str | Metric | Mapping) else wanted:
        if isinstance(one, Metric):
            found.append(one)
        elif isinstance(one, Mapping):
            found += own_metrics(one).values()
        else:
            words, defined, sql = one.partition("=")
            names = words.split(",")
            name, _, table = names.pop().strip().partition(".") if defined else ("", "", "")
            found += [_named(runs, name) for name in names]
            found += own_metrics({name: {table or "games": sql}} if defined else {}).values()
    return list({metric.name: metric for metric in found}.values())


def known_metrics(runs: Runs) -> list[Metric]:
    """The users' metrics that the runs store or were opened with."""
    return list(own_metrics(runs.definitions).values())


def _named(runs: Runs, name: str) -> Metric:
    # A stored definition that is broken must not stand in the way of a built-in metric.
    return find_metric(name, {} if plain_name(name) in METRICS else own_metrics(runs.definitions))
