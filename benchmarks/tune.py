"""`tune` beside the whole grid, over several seeds: the handicap that makes `thrifty` fair."""

import tempfile
from pathlib import Path

from simulator import open_run
from simulator.experiments.tune import tune
from simulator.tournament.config import Overrides, load_config, resolve_variants
from simulator.tournament.pool import Pool
from simulator.tournament.tournament import Tournament

SEEDS = range(1, 6)
GAMES = 20_000
HANDICAPS = range(9)


def both_ways(pool, folder, seed, games=GAMES, handicaps=HANDICAPS):
    """The grid's fairest variant and tune's, by name; and tune's games as a share of the grid's."""
    sweep = f"sweep.rules.handicap={[[points, 0] for points in handicaps]}"
    given = Overrides(bots=["thrifty"], games=games, seed=seed, record="scores", settings=[sweep])
    config = load_config(None, given, default_schedule="self-play")
    variants = resolve_variants(config)
    with Tournament.begin(pool, folder / "grid", config, variants, command="sweep") as grid:
        grid.play()
    fairest = open_run(grid.path).balance("seat_gap").sort("value")["variant_name"][0]
    tuned = tune(pool, folder / "tune", config, variants)
    return fairest, tuned.winner.name, tuned.games / grid.games_held


def main():
    outcomes = []
    with Pool(0) as pool:
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as folder:
                outcomes.append(both_ways(pool, Path(folder), seed))
            print(
                "seed {}: the grid finds {}, and tune {} with {:.1%} of its games".format(
                    seed, *outcomes[-1]
                )
            )
    agreed = sum(grid == tuned for grid, tuned, _ in outcomes)
    print(
        f"tune finds the grid's handicap for {agreed} of {len(SEEDS)} seeds (goal all), with at "
        f"most {max(share for *_, share in outcomes):.1%} of its games (goal a third)"
    )


if __name__ == "__main__":
    main()
