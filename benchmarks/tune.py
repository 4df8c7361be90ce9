"""`tune` beside the whole grid, over several seeds: the handicap that makes `thrifty` fair.

4 and 5 points are nearly equally good, so this is a hard case. A third of the wide grid's games
lets those two play as many as they do in the grid; a third of the narrow one's does not.
"""

import tempfile
from pathlib import Path

from simulator.workers.pool import Workers
from tests.experiments.grids import tune_against_sweep

SEEDS = range(1, 6)
GAMES = 20_000
#: How many handicaps a grid has, from 0 up.
SIZES = (16, 9)


def main():
    by_seed = []
    with Workers() as pool:
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as folder:
                by_seed.append(
                    [*tune_against_sweep(pool, Path(folder), seed, range(max(SIZES)), SIZES, GAMES)]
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
