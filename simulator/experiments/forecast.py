"""What a sweep would play and cost, without writing anything."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from simulator.config.overrides import Overrides, Source
from simulator.errors import BadInputError
from simulator.experiments.play import decks_of, read_variants
from simulator.experiments.venue import RESULTS
from simulator.game.rules import Rules
from simulator.learning.caching import from_cache
from simulator.progress import Progress, as_duration
from simulator.report.decks import ShownDeck
from simulator.tournament import estimate
from simulator.tournament.learning import lessons_left
from simulator.tournament.plan import plan, rounding_notice
from simulator.workers.address import cluster_for
from simulator.workers.machine import usable_cores
from simulator.workers.pool import Workers

_SAMPLED_LESSONS = 8


class Forecast(NamedTuple):
    table: pl.DataFrame  # a row a variant
    summary: str
    remarks: list[str]
    decks: list[ShownDeck]


def forecast(
    config: Source,
    *,
    out: Path | None,
    workers: int | None,
    address: str | None,
    resume: bool,
    progress: Progress,
    **keys: Any,
) -> Forecast:
    """For `sweep` with these arguments, from a few seconds of play in this process."""
    if resume:
        raise BadInputError("--dry-run is for a new sweep, so it cannot take --resume")
    loaded, variants = read_variants("sweep", config, Overrides(**keys), progress)
    manifest = plan(loaded, variants, "sweep")
    with Workers(0) as here:
        core_seconds = estimate.core_seconds(here, manifest, variants)
    lessons = lessons_left(manifest, variants, range(len(variants)))
    unlearnt = [lesson for lesson in lessons if from_cache(lesson, manifest.seed) is None]
    fits, learning_seconds = len(unlearnt), _learning_seconds(unlearnt)
    core_seconds += learning_seconds
    rows = [
        (entry.variant, entry.name, entry.games, entry.deal_count, estimate.result_interval(entry))
        for entry in manifest.variants
    ]
    table = pl.DataFrame(rows, ["variant", "name", "games", "deals", "interval"], orient="row")
    cores = usable_cores() if workers is None else max(1, workers)
    cores = cores if cluster_for(address, workers) else min(cores, usable_cores())
    size = estimate.disk_bytes(manifest)
    summary = (
        f"{len(variants):,} variant{'s' * (len(variants) > 1)}, {manifest.games:,} games. "
        "A seat's result will be known to within ± interval (95%), or better.\n"
        f"Estimated time: {as_duration(core_seconds / cores)} on {cores} "
        f"core{'s' * (cores > 1)} like this machine's. Estimated disk: {estimate.as_size(size)}."
    )
    learning = fits and (
        f"Of that time, about {as_duration(learning_seconds / cores)} is for the bots to learn "
        f"{fits:,} set{'s' * (fits > 1)} of rules; --no-learn leaves that out."
    )
    remarks = (
        learning or None,
        rounding_notice(manifest),
        estimate.disk_warning(out or RESULTS, size),
    )
    return Forecast(table, summary, list(filter(None, remarks)), decks_of(variants))


def _learning_seconds(lessons: list[Rules]) -> float:
    if not lessons:
        return 0.0
    from simulator.learning.course import seconds_for  # it loads the bots' evaluation

    sampled = lessons[:: math.ceil(len(lessons) / _SAMPLED_LESSONS)]
    return sum(map(seconds_for, sampled)) * len(lessons) / len(sampled)
