"""The variant that `tune` picked, and how it did on fresh deals."""

from typing import NamedTuple

from simulator.analysis.balance import ladder
from simulator.analysis.measures import measure_variants
from simulator.analysis.runs import Runs
from simulator.analysis.standings import Standing, standing_of
from simulator.analysis.targets import read_targets, with_known_keys
from simulator.config.model import Config
from simulator.errors import BadInputError
from simulator.records.folder import RunFolder
from simulator.records.manifest import CONFIRMATION, MANIFEST, VariantEntry


class Tuning(NamedTuple):
    winner: VariantEntry
    games: int  # of the confirmation
    complete: bool
    standing: Standing | None  # None if the targets cannot be measured


def tuning_of(runs: Runs) -> Tuning | None:
    """None unless the first run is a search whose confirmation has begun."""
    search = runs.folders[0]
    if search.manifest.command != "tune" or not (search.path / CONFIRMATION / MANIFEST).exists():
        return None
    fresh = RunFolder.open(search.path / CONFIRMATION)
    winner = max(fresh.manifest.variants, key=lambda entry: entry.deal_count)
    standing = _standing(fresh, winner, runs) if fresh.games else None
    return Tuning(runs.entries[winner.variant], fresh.games, not fresh.missing(), standing)


def _standing(fresh: RunFolder, winner: VariantEntry, runs: Runs) -> Standing | None:
    try:
        config = Config.checked(fresh.manifest.config | {"metrics": dict(runs.definitions)})
        bots = [bot.name for bot in winner.bots]
        targets = with_known_keys(read_targets(config), [winner.parsed_rules()], bots)
    except BadInputError:  # a metric that was a polars expression is not stored
        return None
    metrics = list(dict.fromkeys(target.metric for target in targets))
    [(_, lineups)] = measure_variants(fresh, [winner.variant], metrics, ladder(fresh, metrics))
    return standing_of(lineups, targets)
