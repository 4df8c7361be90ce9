"""What a study waits for after its games: whole commands, beside those of release 0.1.0."""

import tempfile
from pathlib import Path
from statistics import median

from benchmarks.analysis import COMMAND, multiplied, play, python
from benchmarks.footprint import THREE
from benchmarks.release import RELEASE, ROOT, importing_from, source_of

ROUNDS = 5
RUNS = {
    "a small sweep": ["sweep", ROOT / "configs/handicap.toml", "--games", 2000],
    "a million games": ["run", *THREE, "--games", 10**6],
}
#: Each command's goal, as a share of the release's time.
GOALS = [
    ("report", "a small sweep", 0.5),
    ("report", "a million games", 0.5),
    ("verify", "a million games", 0.6),
    ("balance", "a million games", 1),
]


def beside_the_release(folder):
    with source_of(RELEASE) as release:
        today, old = importing_from(ROOT) + COMMAND, importing_from(release) + COMMAND
        for run, words in RUNS.items():  # the release plays, so that both can read the same files
            python(old, *words, "--seed", 1, "--out", folder / run)
        for command, run, goal in GOALS:
            _compiling, *rounds = (
                [python(each, command, folder / run)[0] for each in (today, old)]
                for _ in range(ROUNDS + 1)
            )
            print(
                f"{command} of {run}: {median(now for now, _ in rounds):.1f} s, "
                f"{median(now / then for now, then in rounds):.2f} of the release's (goal {goal})",
                flush=True,
            )


def wide_sweeps(folder):
    for variants in (1000, 6000, 10_000):
        sweep = multiplied(play(folder / str(variants), 100, "greedy"), variants=variants)
        usages = (python(COMMAND, "balance", sweep)[1] for _ in range(3))
        seconds = median(usage.ru_utime + usage.ru_stime for usage in usages)
        print(
            f"balance of {variants:,} variants of 100 games: {seconds:.1f} CPU-seconds "
            "(goal 15 for 6,000, and linear)",
            flush=True,
        )


def main():
    with tempfile.TemporaryDirectory() as folder:
        beside_the_release(Path(folder))
        wide_sweeps(Path(folder))


if __name__ == "__main__":
    main()
