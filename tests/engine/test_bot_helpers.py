"""A bot's `@api.kernel` helpers work whatever they contain, when compiled and when cached."""

import os
import subprocess
import sys
from pathlib import Path

BOT = """
import numba
import numpy as np
from simulator import api

{helpers}

@api.compiled
def choose(table, hand, mind):
    {folder!r}  # new on each run of the test, so the bot is not in the cache yet
    raise ValueError(helper(api.turn(table) + 5))
"""
PLAY = """
import importlib, sys
from tests.engine.helpers import plain, play
for name in sys.argv[1:]:
    bot = plain(name, choose=importlib.import_module(name).choose)
    print(play([bot], 1).faults[0].detail.splitlines()[-1])
"""
#: The source of `helper`, and the error that the bot raises after calling it with 5.
HELPERS = {
    "plain": ("@api.kernel\ndef helper(n): return n + 1", "ValueError: 6"),
    "same_name": ("@api.kernel\ndef helper(n): return n + 2", "ValueError: 7"),
    "other_table": (
        "T = api.Lookup(range(0, 90, 9))\n@api.kernel\ndef helper(n): return T[n]",
        "ValueError: 45",
    ),
    "table": (
        "T = api.Lookup(range(0, 80, 8))\n@api.kernel\ndef helper(n): return T[n]",
        "ValueError: 40",
    ),
    "raises": ("@api.kernel\ndef helper(n):\n if n: raise KeyError(3)\n return n", "KeyError: 3"),
    "recursive": (
        "@api.kernel\ndef helper(n): return n * helper(n - 1) if n else 1",
        "ValueError: 120",
    ),
    "nested": (
        "@api.kernel\ndef helper(n):\n def twice(m): return 2 * m\n return twice(n)",
        "ValueError: 10",
    ),
    "arrays": (
        "@api.kernel\ndef inner(n): return 2 * n\n"
        "@numba.njit\ndef summed(n): return np.arange(inner(n)).sum()\n"
        "@api.kernel\ndef helper(n): return summed(n)",
        "ValueError: 45",
    ),
    # Numba refers to an array this large by its address, which no other process can use.
    "large": (
        "A = np.arange(10**6)\n@api.kernel\ndef helper(n): return A[n * 1000]",
        "ValueError: 5000",
    ),
}


def test_helpers_work_when_compiled_and_when_loaded_from_disk(tmp_path):
    for name, (helpers, _) in HELPERS.items():
        source = BOT.format(helpers=helpers, folder=str(tmp_path))
        (tmp_path / f"{name}.py").write_text(source)
    paths = [tmp_path, Path(__file__).parents[2], os.environ.get("PYTHONPATH", "")]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    for names in (["same_name", "table"], list(HELPERS), list(reversed(HELPERS))):
        done = subprocess.run(
            [sys.executable, "-c", PLAY, *names], env=variables, capture_output=True, text=True
        )
        assert done.stdout.splitlines() == [HELPERS[name][1] for name in names], done.stderr
