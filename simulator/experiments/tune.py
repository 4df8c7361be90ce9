"""Search a sweep for the variant nearest to the target, and confirm it on fresh deals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simulator.analysis.balance import ladder
from simulator.analysis.measures import measure_variants
from simulator.config import Config, Variant
from simulator.errors import BadInputError, SchokolyError
from simulator.experiments.race import Place, race
from simulator.experiments.targets import (
    Standing,
    Target,
    check_measurable,
    read_targets,
    standing_of,
)
from simulator.records.folder import RunFolder
from simulator.tournament.plan import games_per_deal, seeded
from simulator.tournament.tournament import Tournament
from simulator.workers.pool import Workers

#: The run of the winner's fresh deals, inside the search's folder.
CONFIRMATION = "confirmation"

#: The confirmation gets this share of the budget, up to the config's `games`.
_CONFIRMING_SHARE = 0.25
#: Fewer deals than this tell nothing, whatever the budget.
_LEAST_DEALS = 30


@dataclass(frozen=True)
class Tuned:
    config: Config
    variants: Sequence[Variant]
    targets: list[Target]
    #: By the search's games, the winner first.
    places: list[Place]
    #: The winner on fresh deals.
    confirmed: Standing
    games: int

    @property
    def winner(self) -> Variant:
        return self.variants[self.places[0].variant]


def changes_of(variant: Variant, base: Variant) -> dict[str, Any]:
    """The swept keys in which a variant differs from the base, with its values."""
    changes = {key: value for key, value in variant.swept.items() if value != base.swept[key]}
    if not any(variant.rules.handicap) and not any(base.rules.handicap):
        changes.pop("rules.handicap", None)  # no handicap is none, for any number of sides
    return changes


def tune(
    pool: Workers,
    path: Path,
    config: Config,
    variants: Sequence[Variant],
    *,
    share: float = 1 / 3,
    play: Callable[[Tournament], None] = Tournament.play,
) -> Tuned:
    """Play `share` of the games of the whole sweep at most, leaving two complete runs."""
    targets = read_targets(config)
    check_measurable(targets, config)
    if len(variants) == 1:
        raise BadInputError("there is nothing to tune: the config needs a [sweep] or [variants]")
    config = seeded(config)
    per_deal = [games_per_deal(config, variant) for variant in variants]
    budget = int(share * config.games * len(variants))
    least = min(_LEAST_DEALS * max(per_deal), config.games)
    confirming = min(max(int(budget * _CONFIRMING_SHARE), least), config.games)

    def deals(variant: int, games: int) -> int:
        return max(games // per_deal[variant], 1)

    def begin(folder: Path, ranges: Sequence[range]) -> Tournament:
        return Tournament.begin(pool, folder, config, variants, command="tune", deals=ranges)

    with begin(path, [range(1)] * len(variants)) as search:
        pool.notify(f"Searching {len(variants):,} variants with seed {config.seed} into {path}")

        def assess(field: Sequence[int], games: int) -> Mapping[int, Standing]:
            pool.notify(f"Playing {len(field):,} variants up to {games:,} games each.")
            search.extend({variant: deals(variant, games) for variant in field})
            play(search)
            return _standings(path, field, targets)

        changes = [len(changes_of(variant, variants[0])) for variant in variants]
        places = race(assess, changes, budget=budget - confirming, least=least, most=config.games)
    if not places:
        raise _no_figures(targets, "any variant")

    # Beyond the deals of the search, and of a whole sweep with this seed.
    winner, first = places[0].variant, -(-config.games // min(per_deal))
    fresh = [range(first, first)] * len(variants)
    fresh[winner] = range(first, first + deals(winner, confirming))
    with begin(path / CONFIRMATION, fresh) as confirmation:
        pool.notify(f"Confirming {variants[winner].name} in {confirmation.path}")
        play(confirmation)
    confirmed = _standings(confirmation.path, [winner], targets).get(winner)
    if confirmed is None:
        raise _no_figures(targets, "the winner")
    games = search.games_held + confirmation.games_held
    return Tuned(config, variants, targets, places, confirmed, games)


def _standings(path: Path, variants: Sequence[int], targets: list[Target]) -> dict[int, Standing]:
    run, metrics = RunFolder.open(path), [target.metric for target in targets]
    measured = measure_variants(run, variants, metrics, ladder(run, metrics))
    found = ((variant, standing_of(lineups, targets)) for variant, lineups in measured)
    return {variant: standing for variant, standing in found if standing}


def _no_figures(targets: list[Target], whose: str) -> SchokolyError:
    names = ", ".join(target.metric.name for target in targets)
    return SchokolyError(f"the games of {whose} give no figure for every target ({names})")
