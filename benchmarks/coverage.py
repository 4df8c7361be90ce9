"""How often each kind of interval holds the truth, with few deals and many repeats.

The truth is the figure of a large run of real games, and a trial is some of its deals.
"""

import dataclasses
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.analysis import schokoly
from simulator.analysis.games import read_games
from simulator.analysis.intervals import GROUPS
from simulator.analysis.measures import LineupSums
from simulator.analysis.metrics import METRICS
from simulator.analysis.ratings import fit_ratings
from simulator.analysis.runs import Runs
from simulator.analysis.sequential import elo_interval

DEALS, REPEATS, TRIALS = 1000, 10, 300
SIZES = (1, 2, 5, 10, 20, 50)


def some_deals(games, deals):
    rows = (deals[:, None] * games.per_deal + np.arange(games.per_deal)).ravel()
    deal = np.arange(len(deals)).repeat(games.per_deal)
    columns = {name: column[rows] for name, column in games.columns.items()}
    return dataclasses.replace(games, deal=deal, group=deal, bot=games.bot[rows], columns=columns)


def intervals(base, other):
    """By name: `[value, low, high]`, each with a figure for every key."""
    rows = np.arange(GROUPS) % len(set(base.deal))
    one, two = (LineupSums.from_games(g, METRICS.values(), rows).figures() for g in (base, other))
    found = {name: figures.interval() for name, figures in one.items()}
    found |= {f"{name}, difference": two[name].minus(one[name])[:3] for name in one}
    found["Elo"] = fit_ratings(2, base.bot, base.result, base.deal).interval()
    halves = np.bincount(base.deal, 2 * base.result[base.bot == 0]).round().astype(int)
    found["Elo of compare"] = elo_interval(np.bincount(halves, minlength=2 * base.per_deal + 1))
    return {name: np.array(ends).reshape(3, -1) for name, ends in found.items()}


def main():
    with tempfile.TemporaryDirectory() as name:
        settings = (f"repeats={REPEATS}", "schedule=round-robin", "sweep.rules.smarties=[10]")
        schokoly(
            *("sweep", "--bot", "greedy", "--bot", "thrifty", "--games", 2 * DEALS * REPEATS),
            *(word for setting in settings for word in ("--set", setting)),
            *("--seed", 1, "--workers", 0, "--out", Path(name, "run")),
        )
        runs, reads = Runs.open(Path(name, "run")), {r for m in METRICS.values() for r in m.reads}
        [batch] = runs.batches([0, 1], games=None)
        variants = list(read_games(batch, reads, ("thrifty", "greedy")))
    truth = intervals(*(some_deals(games, np.arange(DEALS)) for games in variants))
    rng, shares = np.random.default_rng(0), defaultdict(list)
    for size in SIZES:
        held = defaultdict(list)
        for _ in range(TRIALS):
            deals = rng.choice(DEALS, size)
            for name, (_, low, high) in intervals(
                *(some_deals(g, deals) for g in variants)
            ).items():
                holds = (low - 1e-9 <= truth[name][0]) & (truth[name][0] <= high + 1e-9)
                held[name] += holds[~np.isnan(low)].tolist()
        for name, own in held.items():
            shares[name].append(f"{np.mean(own):6.0%}" if len(own) >= TRIALS / 2 else "     –")
    print(f"{'deals (goal: 95%, or – for none)':34}" + "".join(f"{size:6}" for size in SIZES))
    for name, own in shares.items():
        print(f"{name:34}{''.join(own)}")


if __name__ == "__main__":
    main()
