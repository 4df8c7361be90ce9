"""The first calls of a process, from several threads and from forks."""

import subprocess
import sys

from tests.tournament.namespaces import PATIENCE

SCRIPT = """
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import polars as pl

def play(seed):
    import simulator
    keys = {"workers": 0, "out": False, "progress": False}
    return simulator.run(bots=["random"], games=2, seed=seed, **keys)

def in_threads():
    runs = list(ThreadPoolExecutor(4).map(play, range(4)))
    return len({run.path.parent for run in runs}), [run.games.collect().height for run in runs]

def in_a_fork():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(in_threads).get(150)
        except Exception as error:
            return repr(error)

print(in_a_fork())
pl.LazyFrame({"a": [2, 1]}).sort("a").collect()
print(in_a_fork())
"""


def test_a_fork_gives_a_result_or_says_to_use_spawn():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=2 * PATIENCE
    )
    assert done.returncode == 0, done.stderr
    before_polars_ran, after = done.stdout.splitlines()
    assert before_polars_ran == "(1, [2, 2, 2, 2])"
    assert after.startswith("SchokolyError") and 'get_context("spawn")' in after
