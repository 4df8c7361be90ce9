"""`tune` beside the whole grid, over several seeds: the handicap that makes `thrifty` fair.

4 and 5 points are nearly equally good, so this is a hard case. A third of the wide grid's games
lets those two play as many as they do in the grid; a third of the narrow one's does not.
"""

import tempfile
from pathlib import Path

from simulator import open_run
from simulator.experiments.tune import tune
from simulator.tournament.config import Overrides, load_config, resolve_variants
from simulator.tournament.pool import Pool
from simulator.tournament.tournament import Tournament

SEEDS = range(1, 6)
GAMES = 20_000
#: How many handicaps a grid has, from 0 up.
SIZES = (16, 9)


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


def main():
    by_seed = []
    with Pool() as pool:
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as folder:
                by_seed.append(
                    [*both_ways(pool, Path(folder), seed, range(max(SIZES)), SIZES, GAMES)]
                )
    for size, outcomes in zip(SIZES, zip(*by_seed, strict=True), strict=True):
        misses = [f"{tuned} for {grid}" for grid, tuned, _ in outcomes if grid != tuned]
        most = max(share for *_, share in outcomes)
        print(
            f"tune over {size} handicaps finds the grid's for {len(SEEDS) - len(misses)} of "
            f"{len(SEEDS)} seeds (goal all), with at most {most:.1%} "
            f"of its games (goal a third)",
            *misses,
            sep="; ",
        )


if __name__ == "__main__":
    main()
