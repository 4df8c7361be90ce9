"""`tune` beside the whole grid that it searches."""

from simulator import open_run
from simulator.config import Overrides, load_config, resolve_variants
from simulator.experiments.tune import tune
from simulator.tournament.tournament import Tournament


def sweep_of(handicaps, seed, games):
    axis = f"sweep.rules.handicap={[[points, 0] for points in handicaps]}"
    given = Overrides(bots=["thrifty"], games=games, seed=seed, record="scores", settings=[axis])
    config = load_config(None, given, default_schedule="self-play")
    return config, resolve_variants(config)


def both_ways(pool, folder, seed, handicaps, sizes, games):
    """For the grid of each size: its fairest, tune's winner, and tune's share of its games."""
    with Tournament.begin(
        pool, folder / "grid", *sweep_of(handicaps, seed, games), command="sweep"
    ) as grid:
        grid.play()
    gaps = open_run(grid.path).balance("seat_gap")
    for size in sizes:
        tuned = tune(pool, folder / str(size), *sweep_of(handicaps[:size], seed, games))
        fairest = gaps.head(size).sort("value")["variant_name"][0]
        yield fairest, tuned.winner.name, tuned.games / (size * games)
