"""`simulator.sweep`: play every variant of a config, or estimate what that would cost."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from simulator.config.loading import ConfigSource, Overrides
from simulator.errors import BadInputError
from simulator.experiments.open_run import Run
from simulator.experiments.run import decks_of, load_variants, play_config
from simulator.experiments.session import RESULTS, Out, Session
from simulator.game.rules import Rules
from simulator.learning.planning import from_cache
from simulator.progress import Progress
from simulator.report.decks import DeckSummary
from simulator.tournament.estimate import (
    as_size,
    core_seconds,
    disk_bytes,
    disk_warning,
    result_interval,
)
from simulator.tournament.learning import pending_fits
from simulator.tournament.plan import plan, rounding_notice
from simulator.words import as_duration, counted
from simulator.workers.pool import Workers
from simulator.workers.resources import cluster_for, usable_cores

#: A dry run times the learning of at most this many sets of rules, and scales up.
_MAX_TIMED_FITS = 8


def sweep(
    config: ConfigSource = None,
    *,
    out: Out = None,
    workers: int | Workers | None = None,
    address: str | None = None,
    resume: bool = False,
    progress: bool | Progress = True,
    **keys: Any,
) -> Run:
    """Play every variant of a config, as `schokoly sweep` does, and return the records.

    The arguments are those of `run`. With `resume`, a config may add variants to the run in `out`,
    and only the added ones are played.
    """
    with Session(
        "sweep", out=out, workers=workers, address=address, resume=resume, progress=progress
    ) as session:
        return play_config(session, config, Overrides(**keys))


class SweepEstimate(NamedTuple):
    table: pl.DataFrame  # one row for each variant
    summary: str
    remarks: list[str]
    decks: list[DeckSummary]


def estimate_sweep(
    config: ConfigSource,
    *,
    out: Path | None,
    workers: int | None,
    address: str | None,
    resume: bool,
    progress: Progress,
    **keys: Any,
) -> SweepEstimate:
    """Estimate what `sweep` would cost with these arguments, for `--dry-run`.

    This plays for a few seconds in this process, and writes nothing.
    """
    if resume:
        raise BadInputError("--dry-run is for a new sweep, so it cannot take --resume")
    loaded, variants = load_variants("sweep", config, Overrides(**keys), progress)
    manifest = plan(loaded, variants, "sweep")
    rows = [
        (entry.variant, entry.name, entry.games, entry.deal_count, result_interval(entry))
        for entry in manifest.variants
    ]
    table = pl.DataFrame(rows, ["variant", "name", "games", "deals", "interval"], orient="row")

    with Workers(0) as in_process:
        playing_seconds = core_seconds(in_process, manifest, variants)
    to_learn = [
        rules
        for rules in pending_fits(manifest, variants, range(len(variants)))
        if from_cache(rules, manifest.seed) is None
    ]
    learning_seconds = _learning_seconds(to_learn)
    cores, size = _cores(workers, address), disk_bytes(manifest)
    summary = (
        f"{counted(len(variants), 'variant')}, {manifest.games:,} games. "
        "A seat's result will be known to within ± interval (95%), or better.\n"
        f"Estimated time: {as_duration((playing_seconds + learning_seconds) / cores)} on "
        f"{counted(cores, 'core')} like this machine's. Estimated disk: {as_size(size)}."
    )

    remarks = []
    if to_learn:
        remarks.append(
            f"Of that time, about {as_duration(learning_seconds / cores)} is for the bots to learn "
            f"{counted(len(to_learn), 'set')} of rules; --no-learn leaves that out."
        )
    remarks += filter(None, [rounding_notice(manifest), disk_warning(out or RESULTS, size)])
    return SweepEstimate(table, summary, remarks, decks_of(variants))


def _cores(workers: int | None, address: str | None) -> int:
    cores = usable_cores() if workers is None else max(1, workers)
    return cores if cluster_for(address, workers) else min(cores, usable_cores())


def _learning_seconds(to_learn: list[Rules]) -> float:
    if not to_learn:
        return 0.0
    from simulator.learning.fitting import estimate_seconds  # slow: it loads the bots' evaluation

    sample = to_learn[:: math.ceil(len(to_learn) / _MAX_TIMED_FITS)]
    return sum(map(estimate_seconds, sample)) * len(to_learn) / len(sample)
