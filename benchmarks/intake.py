"""How many games a second one command can take in, and so how large a cluster it can feed.

The whole way is real: Ray's object store, the relay, the dispatcher and the disk. Only the games
are left out: each worker plays its first full batch, and gives those bytes back ever after. The
workers share this machine's cores with the command, so a real cluster's driver has more to spare,
but also a network to cross.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.tournament import GAMES, RANDOM, ROUNDS, run_rate
from simulator.records.parts import Span
from simulator.tournament.backlog import MOST_PART_GAMES
from simulator.tournament.batch import Batch, play_batch
from simulator.tournament.pool import Pool

TAKEN_IN = 4_000_000


def main():
    with Pool(1) as pool:
        run_rate(pool, RANDOM, GAMES[RANDOM] // 2)
