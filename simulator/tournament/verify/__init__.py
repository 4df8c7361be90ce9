"""Checking a run's records: against its manifest, their checksums and the rules."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from simulator.bots.copies import rules_of_run
from simulator.game.house_rules import check_runnable
from simulator.game.rules import Rules
from simulator.progress import Progress
from simulator.records.folder import RunFolder
from simulator.records.reading_ahead import ahead
from simulator.tournament.resume import stored_config
from simulator.tournament.verify.files import file_problems
from simulator.tournament.verify.problem import Problem
from simulator.tournament.verify.rows import part_problems
from simulator.workers.machine import usable_cores

#: Each thread holds a part in memory.
_MAX_THREADS = 16


class Verified(NamedTuple):
    problems: list[Problem]
    summary: str


def verify(
    path: Path, threads: int | None, most_listed: int, progress: Progress, trust: bool = False
) -> Verified:
    """The first things that are amiss, in an order that `threads` does not change.

    It runs no bot, and a house rule that is not shipped only with `trust`.
    """
    run = RunFolder.open(path)
    rules = rules_of_run(run.path, [entry.parsed_rules() for entry in run.manifest.variants], trust)
    for variant in {part.variant for part in run.parts if run.has_moves}:
        check_runnable(rules[variant].house_rules)
    threads = min(usable_cores(), _MAX_THREADS) if threads is None else max(1, threads)
    kinds: Counter[str] = Counter()
    listed: list[Problem] = []
    with progress.games() as on_progress:
        for problem in _problems(run, rules, threads, on_progress, progress.say):
            kinds[problem.kind] += 1
            if len(listed) < most_listed:
                listed.append(problem)
    if not kinds:
        checked = (
            "each is there once, and replays by the rules to its recorded scores"
            if run.has_moves
            else "each is there once and undamaged; without moves they cannot be replayed"
        )
        return Verified([], f"Verified {run.games:,} games: {checked}.")
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    shown = f" (the first {len(listed):,} are listed)" * (kinds.total() > len(listed))
    mend = shlex.join(["schokoly", "run", "--resume", "--out", str(path)])
    advice = f"; `{mend}` plays missing and damaged parts" * bool({"missing", "damaged"} & {*kinds})
    return Verified(listed, f"{path} has problems: {counts}{shown}{advice}")


def _problems(
    run: RunFolder,
    rules: Sequence[Rules],
    threads: int,
    on_progress: Callable[[int, int], None],
    notify: Callable[[str], None],
) -> Iterator[Problem]:
    stored_config(run.manifest)
    yield from file_problems(run)
    if run.has_moves and run.parts:
        from simulator.engine.kit.replays import replay_on

        replay_on.load(lambda: notify("Compiling the replay for this machine. It happens once."))
    done, games = 0, run.games
    on_progress(done, games)
    # Reading Parquet and replaying both let go of the GIL.
    checked = ahead(partial(part_problems, run.manifest, rules), run.parts, threads)
    for part, found in zip(run.parts, checked, strict=True):
        yield from found
        done += run.manifest.games_in([part.span])
        on_progress(done, games)
