"""`tune` beside the whole grid that it searches."""

import simulator


def both_ways(workers, folder, seed, handicaps, sizes, games):
    """For the grid of each size: its fairest, tune's winner, and tune's share of its games."""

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
