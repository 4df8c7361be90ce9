"""Reading large runs: the whole command's time and peak memory, and what the seals cost.

A run here is one part of real games, sealed under many names. That costs as much to analyse as any
run of its size whose files the system has cached, and takes seconds and 3 GB of disk to make.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from simulator.records.folder import RunFolder
from simulator.records.parts import Span
from simulator.records.seals import seal
from simulator.records.writer import RunWriter
from simulator.tournament.backlog import MAX_PART_GAMES

#: The program, as it would be if it trusted every file.
TRUSTING = "import simulator.records.seals as s; s.is_intact_file = lambda *_: True; "
COMMAND = "from simulator.cli import main; main()"
OPEN_RUN = "import simulator, sys; simulator.open_run(sys.argv[1]).balance('stacks')"


def python(code, *words):
    """Seconds, and the resources used."""
    began = time.perf_counter()
    quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = subprocess.Popen([sys.executable, "-c", code, *map(str, words)], **quietly)
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        raise SystemExit(f"{words[0]} failed")
    return time.perf_counter() - began, usage


def schokoly(*words):
    """Seconds, and peak memory in MB."""
    seconds, usage = python(COMMAND, *words)
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def cost_of_seals(path, rounds=3):
    readers = {
        "leaderboard": (COMMAND, "leaderboard", path),
        "balance": (COMMAND, "balance", path),
        "report": (COMMAND, "report", path),
        "replay": (COMMAND, "replay", path, 7),
        "sql, scores": (COMMAND, "sql", path, "SELECT bot, AVG(score) FROM scores GROUP BY bot"),
        "sql, moves": (COMMAND, "sql", path, "SELECT turn, AVG(legal) FROM moves GROUP BY turn"),
        "open_run and a balance": (OPEN_RUN, path),
    }
    for name, (code, *words) in readers.items():
        usages = [python(first + code, *words)[1] for first in ("", TRUSTING) * rounds]
        cpu = [usage.ru_utime + usage.ru_stime for usage in usages]
        print(
            f"{name}: {min(cpu[::2]) / min(cpu[1::2]):.2f} × the CPU time without seals (goal 1.2)"
        )


def play(path, games, *bots):
    chosen = [word for bot in bots for word in ("--bot", bot)]
    schokoly("run", *chosen, "--games", games, "--seed", 1, "--workers", 0, "--out", path)
    return RunFolder.open(path)


def multiplied(run, *, parts=1, variants=1):
    """A run beside `run` in which each variant has so many parts, each holding all its games."""
    path, entry = run.path.with_name(f"{run.path.name}-{parts}"), run.manifest.variants[0]
    deals = entry.deal_count
    entries = [
        entry.model_copy(update={"variant": n, "name": f"v{n}", "deal_count": deals * parts})
        for n in range(variants)
    ]
    spans = [
        Span(n, range(k * deals, (k + 1) * deals)) for n in range(variants) for k in range(parts)
    ]
    tables = {"scores": run.scan_scores(), "moves": run.scan_moves()}
    with RunWriter.create(path, run.manifest.model_copy(update={"variants": entries})) as writer:
        first = writer.commit_tables(
            spans[0], {n: t.collect().to_arrow() for n, t in tables.items()}
        )
    for file in (first.scores, first.moves):
        content = file.read_bytes()
        for span in spans[1:]:
            file.with_name(span.file_name).write_bytes(seal(run.manifest.seed, span, content))
    return path


def make_runs(folder):
    three = play(folder / "three", MAX_PART_GAMES, "random", "greedy", "thrifty")
    for games in (10**6, 10**7):
        multiplied(three, parts=games // MAX_PART_GAMES)
    multiplied(play(folder / "sweep", 1000, "random"), variants=1000)


def main():
    with tempfile.TemporaryDirectory() as name:
        # In a process of its own, since a command's peak memory starts from its parent's.
        subprocess.run([sys.executable, "-m", __spec__.name, name], check=True)
        small, large = (Path(name, f"three-{games // MAX_PART_GAMES}") for games in (10**6, 10**7))

        (tenth, _), (seconds, memory) = (
            schokoly("leaderboard", small),
            schokoly("leaderboard", large),
        )
        print(
            f"leaderboard of 10 million games: {seconds:.1f} s (goal 5), {memory:.0f} MB "
            f"(goal 1,000); {seconds / tenth:.1f} × the time of a million (goal 10 ×)"
        )
        seconds, memory = schokoly("balance", small, "--format", "csv")
        print(
            f"balance of a million games with moves, every metric: {seconds:.1f} s (goal 15), "
            f"{memory:.0f} MB (goal 2,000)"
        )
        seconds, later = schokoly("balance", large, "--format", "csv")
        print(f"of 10 million: {seconds:.0f} s, {later / memory:.2f} × the memory (goal: flat)")
        seconds, memory = schokoly("balance", Path(name, "sweep-1"))
        print(f"the table after 1,000 variants of 1,000 games: {seconds:.1f} s, {memory:.0f} MB")
        cost_of_seals(small)


if __name__ == "__main__":
    make_runs(Path(sys.argv[1])) if sys.argv[1:] else main()
