"""How many games a second one command can take in, and so how large a cluster it can feed.

The whole way is real: Ray's object store, the relay, the dispatcher and the disk. Only the playing
is left out: the worker plays one full batch, and gives back slices of its bytes ever after. It
shares this machine with the command, where a real cluster would have a network to cross instead.
"""

import os
import shutil
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.tournament import GAMES, RANDOM, run_rate
from simulator.records.parts import Span
from simulator.tournament.backlog import MAX_PART_GAMES
from simulator.tournament.batch import Job, Outcome
from simulator.workers.pool import Workers
from tests.records.s3 import BUCKET, s3_server, variables

TAKEN_IN = 4_000_000

_full_batch = []


def canned_outcomes(job):
    [batch] = job.batches
    if not _full_batch:
        _full_batch.extend(Job([replace(batch, deals=range(MAX_PART_GAMES))], 1e6).play())
    share = len(batch.deals) / MAX_PART_GAMES
    files = {table: file[: int(len(file) * share)] for table, file in _full_batch[0].files.items()}
    return [Outcome(Span(0, batch.deals), files, seconds=share * 1e-6)]


class CannedWorkers(Workers):
    def submit(self, job):
        from benchmarks.intake import canned_outcomes  # under the name by which a worker finds it

        return super().submit(partial(canned_outcomes, job.__self__))


def disk_rate():
    """MB a second, for files of a part's size that are each flushed as a part is."""
    content, began = os.urandom(5_000_000), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        for number in range(100):
            with Path(folder, str(number)).open("wb", buffering=0) as file:
                file.write(content)
                os.fsync(file.fileno())
        return 500 / (time.perf_counter() - began)


def store_rate(pool):
    """Games a second into an S3 server that shares this machine too."""
    with tempfile.TemporaryDirectory() as folder, s3_server(Path(folder)) as port:
        os.environ.update(variables(port))
        urls = (f"s3://{BUCKET}/{number}" for number in range(3))
        return median(run_rate(pool, RANDOM, TAKEN_IN, out=url) for url in urls)


def main():
    with Workers(1) as pool:
        run_rate(pool, RANDOM, GAMES[RANDOM] // 2)
        one_core = {bot: run_rate(pool, bot, games) for bot, games in GAMES.items()}
    with CannedWorkers(2) as pool:
        run_rate(pool, RANDOM, TAKEN_IN // 4)
        intake = median(run_rate(pool, RANDOM, TAKEN_IN) for _ in range(3))
        in_store = store_rate(pool) if shutil.which("weed") else None
    print(f"one command takes in {intake:,.0f} games/s, with every move (no goal)")
    print(f"the disk alone takes {disk_rate():,.0f} MB/s, and a game is about 280 bytes")
    if in_store:
        print(f"into SeaweedFS on this machine, {in_store:,.0f} games/s")
    for bot, rate in one_core.items():
        print(f"that is the work of {intake / rate:,.0f} cores playing {bot}")


if __name__ == "__main__":
    main()
