"""What one step of an optimiser costs: a small run from a script, and its leaderboard."""

import tempfile
import time
from contextlib import chdir
from statistics import median

import simulator

ROUNDS = 30


def step_seconds(**keys):
    def step(seed):
        began = time.perf_counter()
        simulator.run(games=100, seed=seed, progress=False, **keys).leaderboard()
        return time.perf_counter() - began

    step(ROUNDS)
    seconds = [step(seed) for seed in range(ROUNDS)]
    return f"{median(seconds):.3f} s, and at most {max(seconds):.3f} s"


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        alone = step_seconds(bots=["greedy"])
        print(f"100 games of greedy and their leaderboard: {alone} (goal 0.1 s)")
        print(f"the same against thrifty: {step_seconds(bots=['greedy', 'thrifty'])}")
        with simulator.Workers(2) as workers:
            on_ray = step_seconds(bots=["greedy", "thrifty"], workers=workers)
        print(f"the same on two Ray workers that are kept: {on_ray}")


if __name__ == "__main__":
    main()
