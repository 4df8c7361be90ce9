"""The fits that need no learning, because they are shipped or in the cache.

A fit follows from the rules and its number alone, so any run can use what another has learnt. This
module loads no compiled code until it has to learn.
"""

import json
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from simulator.errors import SchokolyError
from simulator.files import write_file
from simulator.game.fitting import rules_for_fitting
from simulator.game.rules import Rules
from simulator.records.fits import Fit, digest_of
from simulator.shipped_files import STRATEGIES
from simulator.words import as_duration

_HERE = Path(__file__).parent


def effort() -> float:
    """Return the factor on a fit's budget. Only tests and benchmarks change it."""
    return float(os.environ.get("SCHOKOLY_LEARNING_EFFORT", "1"))


def shipped_file(players: int) -> Path:
    """Return the file with the first fits of the default rules, one on each line."""
    return _HERE / "shipped" / f"{players}-players.jsonl"


def known_fit(rules: Rules, number: int) -> Fit | None:
    """Return a fit if it is shipped, or intact in the cache. `rules` are `rules_for_fitting`."""
    if not effort():
        return Fit(games=0, weights={})  # which leaves the starting weights
    is_shipped = effort() == 1 and rules == rules_for_fitting(Rules(players=rules.players))
    if is_shipped and number < len(lines := _shipped_lines(rules.players)):
        return Fit.model_validate_json(lines[number])
    with suppress(OSError, ValidationError):
        if path := _cache_path(rules, number):
            digest, _, content = path.read_bytes().partition(b"\n")
            if digest == digest_of(content).encode():
                return Fit.model_validate_json(content)
    return None


def save_in_cache(fit: Fit, rules: Rules, number: int) -> None:
    """Keep a fit for later runs, if the cache can be written."""
    content = fit.model_dump_json()
    with suppress(SchokolyError):
        if path := _cache_path(rules, number):
            write_file(path, f"{digest_of(content.encode())}\n{content}")


def first_fit(rules: Rules) -> Fit:
    """Return fit 0, for bots that play outside a run. If need be, learn it in this process."""
    rules = rules_for_fitting(rules)
    if fit := known_fit(rules, 0):
        return fit
    from simulator.learning.fitting import estimate_seconds, fit_weights

    wait = as_duration(estimate_seconds(rules, effort()))
    print(f"The bots learn these rules first: about {wait}, once.", file=sys.stderr)
    save_in_cache(fit := fit_weights(rules, 0, effort()), rules, 0)
    return fit


@cache
def _shipped_lines(players: int) -> list[bytes]:
    return shipped_file(players).read_bytes().splitlines()


@cache
def _sources() -> str:
    files = sorted([*_HERE.glob("*.py"), *STRATEGIES.glob("[!.]*.*")])
    return digest_of(b"\0".join(file.read_bytes() for file in files))


def _cache_path(rules: Rules, number: int) -> Path | None:
    """Return a path that changes with the sources of the engine, the bots and this package."""
    from simulator.engine.native.cache import file_for

    path = file_for(f"fits {_sources()}", json.dumps([rules.settings(), number, effort()]))
    return path and path.with_suffix(".fit")
