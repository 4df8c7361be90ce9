"""`review`: the whole command's time, and whether its chances come true in fresh games."""

import random
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import polars as pl

import simulator
from benchmarks.analysis import schokoly
from simulator.experiments.review import Reviewer

GAMES, TURNS = 1500, 3
#: A quarter of a review's. Fewer worlds add noise, which can only make the chances look worse.
WORLDS = 64
CHUNK, FIRST_SEED = 100, 8000


def play(bot, games, seed, players=2, out=False):
    quietly = {"workers": 0, "progress": False}
    return simulator.run(bots=[bot], games=games, seed=seed, players=players, out=out, **quietly)


def forecasts(bot, seed):
    """A few turns of each game, one from each part of it, with the chance and the result."""
    run, rng, rows = play(bot, CHUNK, seed), random.Random(seed), []
    for game in map(run.game, range(CHUNK)):
        reviewer, part = Reviewer(game, None, WORLDS), game.turns // TURNS
        for turn in (first + rng.randrange(part) for first in range(0, game.turns, part)):
            seat = game.moves[turn]["seat"]
            rows.append((reviewer.chances(turn)[seat], game.scores[seat]["result"]))
    return pl.DataFrame(rows, ["chance", "result"], orient="row")


def main():
    with tempfile.TemporaryDirectory() as name:
        for players in (2, 3, 4):
            path = play("casual", 3, FIRST_SEED, players, Path(name, str(players))).path
            seconds = statistics.median(schokoly("review", path, game)[0] for game in range(3))
            print(f"a review with {players} players: {seconds:.1f} s (goal 10)", flush=True)
    miss = pl.col("result") - pl.col("chance")
    for bot in sys.argv[1:] or ("master", "expert"):
        seeds = range(FIRST_SEED, FIRST_SEED + GAMES // CHUNK)
        with ProcessPoolExecutor(max_tasks_per_child=GAMES) as pool:
            rows = pl.concat(pool.map(partial(forecasts, bot), seeds))
        tenths = rows.group_by(tenth=(10 * pl.col("chance")).floor().clip(0, 9)).agg(
            turns=pl.len(), miss=miss.mean(), reach=1.96 * miss.std() / pl.len().sqrt()
        )
        print(f"{GAMES:,} games of {bot}: the result less the chance (goal: within 0.05)")
        for tenth, turns, off, reach in tenths.sort("tenth").iter_rows():
            print(f"  from {tenth / 10:.1f}: {off:+.3f} ± {reach:.3f}, {turns} turns", flush=True)


if __name__ == "__main__":
    main()
