"""`--dry-run`: what a sweep or a tune would cost."""

import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl
from rich.filesize import decimal

from simulator.analysis.intervals import DEALS_PER_FIT, t_quantile
from simulator.config.loading import ConfigSource, Overrides
from simulator.errors import BadInputError
from simulator.experiments.session import RESULTS, Session, decks_of
from simulator.experiments.tune import load_tune, read_options
from simulator.experiments.tuning.budget import Budget, Start, finalist_count
from simulator.learning.known_fits import known_fit
from simulator.locations import Location
from simulator.progress import Progress
from simulator.records.manifest import Manifest, VariantEntry
from simulator.records.parts import Span
from simulator.report.decks import DeckSummary
from simulator.tournament.backlog import MAX_PART_GAMES
from simulator.tournament.batch import Batch, Job
from simulator.tournament.fits import FitKey, describe_fits, learning_seconds, missing_fits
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


class Estimate(NamedTuple):
    table: pl.DataFrame  # a row for each variant of a sweep, or for each stage of a tune
    summary: str
    remarks: list[str]
    decks: list[DeckSummary]


def estimate_sweep(
    config: ConfigSource,
    *,
    out: Location | None,
    workers: int | None,
    address: str | None,
    resume: bool,
    progress: Progress,
    **keys: Any,
) -> Estimate:
    """Estimate what `sweep` would cost with these arguments, for `--dry-run`.

    This plays for a few seconds in this process, and writes nothing.
    """
    with _session("sweep", resume, progress) as session:
        loaded, variants = session.load(config, Overrides(**keys))
        manifest = plan(loaded, variants, "sweep")
        playing_seconds = _playing_seconds(session.workers, manifest, variants)
        to_learn = _fits_to_learn(manifest, variants)
        learning = learning_seconds(session.workers, to_learn)
    rows = [
        (entry.variant, entry.name, entry.games, entry.deal_count, _margin_of_error(entry))
        for entry in manifest.variants
    ]
    table = pl.DataFrame(rows, ["variant", "name", "games", "deals", "interval"], orient="row")

    cost = _Cost(playing_seconds, learning, describe_fits(to_learn), disk_bytes(manifest))
    time_and_disk, remarks = cost.in_words(out, _cores(workers, address))
    summary = (
        f"{counted(len(variants), 'variant')}, {manifest.games:,} games. "
        f"A seat's result will be known to about ± interval (95%), or better.\n{time_and_disk}"
    )
    remarks += filter(None, [rounding_notice(manifest)])
    return Estimate(table, summary, remarks, decks_of(variants))


def estimate_tune(
    config: ConfigSource,
    *,
    trials: str | None,
    budget: float | None,
    out: Location | None,
    workers: int | None,
    address: str | None,
    resume: bool,
    progress: Progress,
    **keys: Any,
) -> Estimate:
    """Estimate the most that `tune` would cost, from the variants that it would play first."""
    with _session("tune", resume, progress) as session:
        share, count = read_options(session, budget, trials)
        loaded, variants, space = load_tune(session, config, Overrides(**keys), count)
        manifest = plan(loaded, variants, "tune")
        seconds_per_game = _playing_seconds(session.workers, manifest, variants) / manifest.games
        to_learn = _fits_to_learn(manifest, variants)
        seconds_per_fit = learning_seconds(session.workers, to_learn) / max(len(to_learn), 1)

    count = min(count, space.size) if space else 0
    games = Budget.of(loaded, variants, share, count)
    racing = min(finalist_count(count) + 1, count) if space else len(variants)
    # Variants may share their fits, or find them in the cache.
    new_share = len({key.rules for key in to_learn}) / len(variants)
    fits = Start.of_confirmation(loaded, variants).fit
    rows = [
        ("trials", count, count * games.each_trial, math.ceil(count * new_share)),
        (
            "race",
            racing,
            max(games.race, racing * games.min_games),
            fits * math.ceil(racing * new_share),
        ),
        ("confirmation", 1, games.confirmation, fits * math.ceil(new_share)),
    ]
    table = pl.DataFrame(rows[not space :], ["stage", "variants", "games", "fits"], orient="row")

    all_games, all_fits = int(table["games"].sum()), int(table["fits"].sum())
    size = disk_bytes(manifest) * all_games // manifest.games
    cost = _Cost(
        all_games * seconds_per_game, all_fits * seconds_per_fit, counted(all_fits, "fit"), size
    )
    time_and_disk, remarks = cost.in_words(out, _cores(workers, address))
    found = counted(len(variants), "variant")
    if space:
        found = f"The grid has {counted(math.prod(space.grid.shape), 'variant')}"
        found += f", of which {space.grid.size:,} meet require" * bool(loaded.require)
    summary = f"{found}. This plays up to about {all_games:,} games.\n{time_and_disk}"
    return Estimate(table, summary, remarks, [] if space else decks_of(variants))


class _Cost(NamedTuple):
    playing: float  # seconds of one core
    learning: float
    fits: str  # what is to be learnt
    disk: int  # bytes

    def in_words(self, out: Location | None, cores: int) -> tuple[str, list[str]]:
        """Return a line of the summary, and remarks."""
        line = (
            f"Estimated time: {as_duration((self.playing + self.learning) / cores)} on "
            f"{counted(cores, 'core')} like this machine's. Estimated disk: {decimal(self.disk)}."
        )
        learning = (
            f"Of that time, about {as_duration(self.learning / cores)} is for the bots to learn "
            f"{self.fits}; --no-learn leaves that out."
        )
        remarks = [learning if self.learning else None, disk_warning(out or RESULTS, self.disk)]
        return line, list(filter(None, remarks))


def _session(command: str, resume: bool, progress: Progress) -> Session:
    if resume:
        raise BadInputError(f"--dry-run is for a new {command}, so it cannot take --resume")
    return Session(command, out=False, workers=0, progress=progress)


def _fits_to_learn(manifest: Manifest, variants: Sequence[Variant]) -> list[FitKey]:
    wanted = missing_fits(manifest, variants, manifest.missing([]))
    return [key for key in wanted if not known_fit(*key)]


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
        # A process's first deal can take a hundred times as long as the next, so it is not timed.
        workers.run_locally(Job([batch], 0).play)
        [outcome] = workers.run_locally(Job([batch], _SAMPLE_SECONDS / len(sample)).play)
        seconds += outcome.seconds * entry.deal_count / len(outcome.span.deals)
        games += entry.games
        if time.monotonic() > deadline:
            break
    return seconds * manifest.games / games
