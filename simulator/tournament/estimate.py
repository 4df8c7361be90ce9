"""Estimates a run's time, disk space and precision before it is played."""

import math
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from simulator.records.manifest import Manifest, VariantEntry
from simulator.records.parts import Span
from simulator.tournament.backlog import MAX_PART_GAMES
from simulator.tournament.batch import Batch, Job
from simulator.tournament.plan import house_rules_of
from simulator.tournament.variants import Variant
from simulator.workers.pool import Workers

# Measured with the built-in bots, which differ by about a tenth.
_BYTES_PER_SEAT = 5.5
_BYTES_PER_TURN = 5.6
_BYTES_PER_FILE = 3000

_SAMPLED_VARIANTS = 12
_SAMPLE_SECONDS = 2.0


def disk_bytes(manifest: Manifest) -> float:
    return sum(_disk_bytes(entry, manifest.tables) for entry in manifest.variants)


def disk_warning(path: Path, needed: float) -> str | None:
    """Return a warning if the disk of `path` has fewer free bytes than are needed."""
    existing = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    free = shutil.disk_usage(existing).free
    if needed <= free:
        return None
    return (
        f"Warning: the records need about {as_size(needed)}, and the disk has {as_size(free)} "
        "free. A run that fills the disk stops, and can be resumed; --record scores needs least."
    )


def result_interval(entry: VariantEntry) -> float:
    """Return an upper bound on the 95% margin of error of a seat's mean result in one lineup.

    A deal counts as one game however often it is played, since its games are not independent.
    """
    fair = 1 / entry.parsed_rules().sides
    return 1.96 * math.sqrt(fair * (1 - fair) / entry.deal_count)


def core_seconds(workers: Workers, manifest: Manifest, variants: Sequence[Variant]) -> float:
    """Estimate one core's time for the run, by playing a sample of its variants for seconds."""
    workers.check([], house_rules_of(variants))
    workers.prepare(variants[0].bots, timed=False)
    sampled = manifest.variants[:: math.ceil(len(variants) / _SAMPLED_VARIANTS)]
    seconds = games = 0.0
    deadline = time.monotonic() + 3 * _SAMPLE_SECONDS
    for entry in sampled:
        span = Span(entry.variant, entry.deals[: MAX_PART_GAMES // entry.games_per_deal + 1])
        batch = Batch.for_span(manifest, span, variants[entry.variant])
        [outcome] = workers.submit(Job([batch], _SAMPLE_SECONDS / len(sampled)).play).result()
        seconds += outcome.seconds * entry.deal_count / len(outcome.span.deals)
        games += entry.games
        if time.monotonic() > deadline:
            break
    return seconds * manifest.games / games


def as_size(size: float) -> str:
    """Format a number of bytes, such as "2.5 GB" or "310 MB"."""
    units = (("TB", 1e12), ("GB", 1e9), ("MB", 1e6))
    unit, length = next((pair for pair in units if size >= pair[1]), ("kB", 1e3))
    decimals = 1 if size < 10 * length else 0
    return f"{size / length:,.{decimals}f} {unit}"


def _disk_bytes(entry: VariantEntry, tables: Sequence[str]) -> float:
    rules = entry.parsed_rules()
    per_game: float = _BYTES_PER_SEAT * rules.players
    if "moves" in tables:
        per_game += rules.turns * _BYTES_PER_TURN
    return entry.games * per_game + len(tables) * _BYTES_PER_FILE
