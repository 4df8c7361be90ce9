"""Checking a run's records: against its manifest, their checksums and the rules."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from simulator.records.folder import RunFolder
from simulator.records.parts import Part
from simulator.tournament.resume import check_engine
from simulator.tournament.verify.files import file_problems
from simulator.tournament.verify.problem import Problem
from simulator.tournament.verify.rows import part_problems

__all__ = ["Problem", "problems"]


def problems(
    run: RunFolder,
    threads: int,
    on_progress: Callable[[int, int], None],
    notify: Callable[[str], None],
) -> Iterator[Problem]:
    """Everything that is amiss, in an order that `threads` does not change. No bot is run."""
    check_engine(run.manifest, "verify")
    yield from file_problems(run)
    if run.has_moves and run.parts:
        from simulator.engine.kit.replays import replay_on

        replay_on.load(lambda: notify("Compiling the replay for this machine. It happens once."))
    done, games = 0, run.games
    on_progress(done, games)
    # Reading Parquet and replaying both let go of the GIL.
    with ThreadPoolExecutor(threads) as executor:
        parts = iter(run.parts)
        checking: deque[tuple[Part, Future[list[Problem]]]] = deque()
        while True:
            while len(checking) <= threads and (part := next(parts, None)):
                checking.append((part, executor.submit(part_problems, run.manifest, part)))
            if not checking:
                break
            part, found = checking.popleft()
            yield from found.result()
            done += len(part.deals) * run.manifest.variants[part.variant].games_per_deal
            on_progress(done, games)
