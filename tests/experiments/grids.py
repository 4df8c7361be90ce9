"""Compares `tune` with a sweep of the whole grid, for a test and a benchmark."""

import simulator


def tune_against_sweep(workers, folder, seed, handicaps, sizes, games):
    """Yield for each size of grid its fairest variant, tune's winner, and tune's share of games."""

    def grid(size):
        return {"rules.handicap": [[points, 0] for points in handicaps[:size]]}

    config = {"bots": ["thrifty"], "games": games, "seed": seed, "record": "scores"}
    quietly = {"workers": workers, "progress": False}
    whole = simulator.sweep(config, sweep=grid(None), out=folder / "grid", **quietly)
    gaps = whole.balance("seat_gap")
    for size in sizes:
        tuned = simulator.tune(config, sweep=grid(size), out=folder / str(size), **quietly)
        fairest = gaps.head(size).sort("value")["variant_name"][0]
        yield fairest, tuned.winner.name, tuned.games / (size * games)
