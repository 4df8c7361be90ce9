"""`tune` beside playing the whole grid, and beside random search, over several seeds.

`python -m benchmarks.tune [handicaps] [space] [decks] [--keep DIR]`. With `--keep`, the games that
judge the searches stay in DIR, and are not played again.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from unittest import mock

import simulator
from simulator.experiments.tuning import trials
from simulator.records.manifest import Manifest
from simulator.shipped_files import CONFIGS
from tests.experiments.grids import tune_against_sweep

SEEDS = range(1, 6)
#: The games of each handicap, and of each variant that is judged.
GAMES = 20_000
#: How many handicaps a grid has, from 0 up.
SIZES = (16, 9)

#: Fair and close games, as in configs/deck-search.toml, with a bot that needs no learning.
COMMON = {
    "bots": ["thrifty"],
    "games": 2000,
    "record": "scores",
    "metrics": {"close_games": "margin <= 3"},
    "target": {"seat_gap": 0, "close_games": "max"},
}
SPACE = {
    "rules.handicap": [[0, 4], [0, 2], [0, 0], [2, 0], [4, 0], [6, 0], [8, 0]],
    "rules.hand_size": {"from": 1, "to": 6},
    "rules.smarties": [0, 6, 12, 18],
    "rules.unplayed_tiles": [0, 1],
    "rules.deck": ["standard", "two-kind", "three-kind"],
    "rules.house_rules.calm_finish": [False, True],
}
#: No search has these seeds.
WHOLE_SEED, JUDGING_SEED = 1000, 1001
#: So many of the whole space's best are judged again, to find the best 1% without their luck.
SHORTLIST = 100


def handicaps(pool):
    """The handicap that makes `thrifty` fair, by a race and by the whole grid.

    4 and 5 points are nearly equally good, so this is a hard case. A third of the wide grid's games
    lets those two play as many as they do in the grid; a third of the narrow one's does not.
    """
    by_seed = []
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


def space(pool, kept):
    """Whether a search finds one of the best 1% of a space that is also played whole."""
    whole = misses(pool, kept / "whole", sweep=SPACE, seed=WHOLE_SEED)
    shortlist = [swept for _, swept in sorted(whole, key=lambda pair: pair[0])[:SHORTLIST]]
    field = judged(pool, kept / "shortlist", shortlist)
    best = len(whole) // 100
    print("The goal is 4 seeds of 5, with a tenth of the games")
    for count in (600, 200):
        tuned = [search(pool, None, seed, count, sweep=SPACE) for seed in SEEDS]
        own = judged(pool, False, [each.winner.swept for each in tuned])
        places = [1 + sum(other < miss - 1e-9 for other in field) for miss in own]
        share = max(each.games for each in tuned) / (len(whole) * COMMON["games"])
        print(
            f"--trials {count} over {len(whole):,} variants finds one of the best {best} for "
            f"{sum(place <= best for place in places)} of {len(SEEDS)} seeds, with "
            f"at most {share:.1%} of the games; places {places}"
        )


def decks(pool):
    """The decks that a search finds, and that it finds if every trial is drawn at random."""
    config = CONFIGS / "deck-search.toml"
    found = {"search": [search(pool, config, seed, 200) for seed in SEEDS]}
    with mock.patch.object(trials, "FIRST_ROUND_SHARE", 1):
        found["random"] = [search(pool, config, seed, 200) for seed in SEEDS]
    [standard] = judged(pool, False, [{"rules.deck": "standard"}])
    print(f"The standard deck misses by {standard:.3f}; less is better")
    scores = {}
    for name, tuned in found.items():
        winners = [{"rules.deck": each.rules.deck} for each in tuned]
        scores[name] = judged(pool, False, winners)
        print(
            f"{name}: {statistics.mean(scores[name]):.3f} on average, with "
            f"{statistics.mean(each.games for each in tuned):,.0f} games; by seed",
            *(f"{miss:.3f}" for miss in scores[name]),
        )
    wins = sum(ours < theirs for ours, theirs in zip(*scores.values(), strict=True))
    print(f"The search beats random search for {wins} of {len(SEEDS)} seeds")


def search(pool, config, seed, count, **keys):
    quietly = {"workers": pool, "out": False, "progress": False}
    return simulator.tune(config, trials=count, seed=seed, **COMMON, **keys, **quietly)


def misses(pool, out, **keys):
    """Sweep, and return for each variant what `tune` makes small, and its swept values."""
    resume = bool(out) and out.exists()
    run = simulator.sweep(COMMON | keys, workers=pool, out=out, resume=resume, progress=False)
    gaps, close = (run.balance(name).sort("variant")["value"] for name in COMMON["target"])
    entries = Manifest.read(run.path).variants
    return list(zip(gaps - close, (entry.swept for entry in entries), strict=True))


def judged(pool, out, variants):
    """Play these changes on deals that no search has seen, and return their misses."""
    distinct = [each for number, each in enumerate(variants) if each not in variants[:number]]
    named = {f"v{number}": changes for number, changes in enumerate(distinct)}
    played = misses(pool, out, variants=named, games=GAMES, seed=JUDGING_SEED)
    return [next(miss for miss, swept in played if swept == changes) for changes in variants]


def main(words=()):
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["handicaps", "space", "decks"])
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--workers", type=int)
    asked = parser.parse_args(words)
    with simulator.Workers(asked.workers) as pool, tempfile.TemporaryDirectory() as scratch:
        if "handicaps" in asked.parts:
            handicaps(pool)
        if "space" in asked.parts:
            space(pool, asked.keep or Path(scratch))
        if "decks" in asked.parts:
            decks(pool)


if __name__ == "__main__":
    main(None)
