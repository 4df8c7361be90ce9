"""The first commands on a new machine, which have to compile, beside those of release 0.1.0."""

import tempfile
from pathlib import Path
from statistics import median

from benchmarks.analysis import COMMAND, python
from benchmarks.release import RELEASE, ROOT, importing_from, source_of

ROUNDS, GOAL = 3, 0.55
SIMPLE = ["random", "greedy", "thrifty"]


def seconds_with_empty_cache(importing, *words):
    with tempfile.TemporaryDirectory() as cache:
        code = f"{importing}os.environ['NUMBA_CACHE_DIR'] = {cache!r}; {COMMAND}"
        return python(code, *words)[0]


def first_commands(importing):
    """The seconds of a first run, and of a first review."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        run = ["run", "--bot=casual", "--bot=expert", "--games=100", "--seed=1", "--out", out]
        return [seconds_with_empty_cache(importing, *words) for words in (run, ["review", out, 0])]


def beside_the_release():
    with source_of(RELEASE) as release:
        both = importing_from(ROOT), importing_from(release)
        rounds = [list(zip(*map(first_commands, both), strict=True)) for _ in range(ROUNDS)]
    for name, pairs in zip(("run", "review"), zip(*rounds, strict=True), strict=True):
        print(
            f"the first {name}: {median(now for now, _ in pairs):.1f} s, "
            f"{median(now / then for now, then in pairs):.2f} of the release's (goal {GOAL})"
        )


def other_bots():
    for bots in (SIMPLE, [*SIMPLE, "expert", "mcts"], ["master"]):
        with tempfile.TemporaryDirectory() as out:
            run = ["run", *(f"--bot={bot}" for bot in bots), "--games=1", "--out", out]
            seconds = seconds_with_empty_cache(importing_from(ROOT), *run)
        print(f"the first run of {', '.join(bots)}: {seconds:.0f} s (goal 30 s)")


def main():
    beside_the_release()
    other_bots()


if __name__ == "__main__":
    main()
