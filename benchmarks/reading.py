"""What a study waits for after its games: whole commands on a million games, and on wide sweeps."""

import tempfile
from pathlib import Path
from statistics import median

from benchmarks.analysis import COMMAND, multiplied, play, python, schokoly
from benchmarks.footprint import THREE

ROUNDS = 5


def main():
    with tempfile.TemporaryDirectory() as name:
        million = Path(name, "million")
        schokoly("run", *THREE, "--games", 10**6, "--seed", 1, "--out", million)
        for command, goal in (("report", 4), ("verify", 6), ("balance", 2)):
            seconds = median(schokoly(command, million)[0] for _ in range(ROUNDS))
            print(f"{command} of a million games: {seconds:.1f} s (goal {goal})", flush=True)
        for variants in (1000, 6000, 10_000):
            sweep = multiplied(play(Path(name, str(variants)), 100, "greedy"), variants=variants)
            usages = (python(COMMAND, "balance", sweep)[1] for _ in range(3))
            seconds = median(usage.ru_utime + usage.ru_stime for usage in usages)
            print(
                f"balance of {variants:,} variants of 100 games: {seconds:.1f} CPU-seconds "
                "(goal 15 for 6,000, and linear)",
                flush=True,
            )


if __name__ == "__main__":
    main()
