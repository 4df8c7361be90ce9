"""The same source, compiled in other ways, passes the same tests."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from simulator.engine.core.state import Table
from simulator.engine.native.compiler import EntryPoint

HERE = Path(__file__).parent


def passes_with(variables, *tests):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    done = subprocess.run(
        command, env=os.environ | variables, cwd=HERE, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def test_with_bounds_checks():
    tests = "test_reference.py", "test_pins.py", "test_view.py", "test_match.py"
    passes_with(
        {"NUMBA_BOUNDSCHECK": "1"}, *tests, "test_builds.py::test_bounds_are_checked_on_request"
    )


def test_on_a_cpu_with_no_special_instructions():
    passes_with({"NUMBA_CPU_NAME": "generic"}, "test_pins.py::test_the_records_of_a_fixed_seed")


def test_bounds_are_checked_on_request():
    def size_of(table: Table, area: int) -> int:
        return table.size[area]

    size_of.__module__ = "simulator.engine"  # a bot's own indices are always checked
    read, table = EntryPoint(size_of, key=None), Table.allocate()
    table.pull[0] = 7  # what lies just past the end
    if os.environ.get("NUMBA_BOUNDSCHECK"):
        with pytest.raises(IndexError):
            read(table, len(table.size))
    else:
        assert read(table, len(table.size)) == 7
