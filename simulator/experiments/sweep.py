"""`simulator.sweep`: play every variant of a config, or estimate what that would cost."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from rich.filesize import decimal

from simulator.analysis.intervals import DEALS_PER_FIT, t_quantile
from simulator.config.loading import ConfigSource, Overrides
from simulator.errors import BadInputError
from simulator.experiments.open_run import Run
from simulator.experiments.run import play_config
from simulator.experiments.session import RESULTS, Out, Session, decks_of
from simulator.learning.known_fits import known_fit
from simulator.progress import Progress
from simulator.records.manifest import Manifest, VariantEntry
from simulator.records.parts import Span
from simulator.report.decks import DeckSummary
from simulator.tournament.backlog import MAX_PART_GAMES
from simulator.tournament.batch import Batch, Job
from simulator.tournament.fits import describe_fits, learning_seconds, missing_fits
from simulator.tournament.plan import (
    disk_bytes,
    disk_warning,
    house_rules_of,
    plan,
    rounding_notice,
)
from simulator.tournament.variants import Variant
from simulator.words import as_duration, counted
from simulator.workers.pool import Workers
from simulator.workers.resources import cluster_for, usable_cores

#: A dry run times at most this many variants, and scales up.
_MAX_TIMED_VARIANTS = 12
_SAMPLE_SECONDS = 2.0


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

    The arguments are those of `run`. With `resume`, a config may add variants or bots to the run in
    `out`, and only the added games are played.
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
    with Session("sweep", out=False, workers=0, progress=progress) as session:
        loaded, variants = session.load(config, Overrides(**keys))
        manifest = plan(loaded, variants, "sweep")
        playing_seconds = _playing_seconds(session.workers, manifest, variants)
        wanted = missing_fits(manifest, variants, manifest.missing([]))
        to_learn = [key for key in wanted if not known_fit(*key)]
        learning = learning_seconds(session.workers, to_learn)
    rows = [
        (entry.variant, entry.name, entry.games, entry.deal_count, _margin_of_error(entry))
        for entry in manifest.variants
    ]
    table = pl.DataFrame(rows, ["variant", "name", "games", "deals", "interval"], orient="row")

    cores, size = _cores(workers, address), disk_bytes(manifest)
    summary = (
        f"{counted(len(variants), 'variant')}, {manifest.games:,} games. "
        "A seat's result will be known to about ± interval (95%), or better.\n"
        f"Estimated time: {as_duration((playing_seconds + learning) / cores)} on "
        f"{counted(cores, 'core')} like this machine's. Estimated disk: {decimal(size)}."
    )

    remarks = []
    if to_learn:
        remarks.append(
            f"Of that time, about {as_duration(learning / cores)} is for the bots to learn "
            f"{describe_fits(to_learn)}; --no-learn leaves that out."
        )
    remarks += filter(None, [rounding_notice(manifest), disk_warning(out or RESULTS, size)])
    return SweepEstimate(table, summary, remarks, decks_of(variants))


def _cores(workers: int | None, address: str | None) -> int:
    cores = usable_cores() if workers is None else max(1, workers)
    return cores if cluster_for(address, workers) else min(cores, usable_cores())


def _margin_of_error(entry: VariantEntry) -> float:
    """Return the 95% margin of error to expect for a seat's mean result in one lineup.

    A deal counts as one game however often it is played, since its games are not independent.
    """
    fair, deals = 1 / entry.parsed_rules().sides, entry.deal_count
    fits = len(entry.fits_in(entry.deals))
    variance = fair * (1 - fair) * (1 / deals + (1 / (DEALS_PER_FIT * fits) if fits else 0))
    return (t_quantile(fits) if fits > 1 else 1.96) * math.sqrt(variance)


def _playing_seconds(workers: Workers, manifest: Manifest, variants: Sequence[Variant]) -> float:
    """Estimate one core's time for the games, by playing some variants for a few seconds."""
    workers.check([], house_rules_of(variants))
    workers.prepare(variants[0].bots, timed=False)
    sample = manifest.variants[:: math.ceil(len(variants) / _MAX_TIMED_VARIANTS)]
    seconds = games = 0.0
    deadline = time.monotonic() + 3 * _SAMPLE_SECONDS
    for entry in sample:
        span = Span(entry.variant, entry.deals[: MAX_PART_GAMES // entry.games_per_deal + 1])
        batch = Batch.for_span(manifest, span, variants[entry.variant], {})
        [outcome] = workers.run_locally(Job([batch], _SAMPLE_SECONDS / len(sample)).play)
        seconds += outcome.seconds * entry.deal_count / len(outcome.span.deals)
        games += entry.games
        if time.monotonic() > deadline:
            break
    return seconds * manifest.games / games
