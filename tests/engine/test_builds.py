"""The engine passes its tests with bounds checks, on a generic CPU, and without `fast_compile`."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from simulator.api import Table
from simulator.engine.native.compiler import EntryPoint

HERE = Path(__file__).parent


def run_tests_with(variables, *tests):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    done = subprocess.run(
        command, env=os.environ | variables, cwd=HERE, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


@pytest.mark.slow
def test_with_bounds_checks():
    """This also checks the built-in bots' calls of the api, as a user's are always checked."""
    tests = "test_reference.py", "test_pins.py", "test_view.py", "test_match.py"
    run_tests_with(
        {"NUMBA_BOUNDSCHECK": "1"},
        *tests,
        "test_contracts.py::test_no_call_writes_outside_the_bots_own_mind",
        "../house_rules/test_engine.py::test_no_built_in_bot_breaks_a_rule_and_the_records_replay",
        "test_builds.py::test_bounds_are_checked_on_request",
    )


@pytest.mark.slow
def test_on_a_cpu_with_no_special_instructions():
    run_tests_with(
        {"NUMBA_CPU_NAME": "generic"}, "test_pins.py::test_a_fixed_seed_gives_the_same_records"
    )


@pytest.mark.slow
def test_with_numbas_own_pipeline():
    """This tries only one bot, because Numba's own pipeline compiles slowly."""
    run_tests_with(
        {"SCHOKOLY_STOCK_NUMBA": "1"},
        "test_pins.py::test_a_fixed_seed_gives_the_same_records",
        "test_builds.py::test_fast_compile_is_imported_only_if_it_is_used",
        "-k",
        "random or fast_compile",
    )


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


def test_fast_compile_is_imported_only_if_it_is_used():
    tested = numba.version_info.short <= (0, 68) and "SCHOKOLY_STOCK_NUMBA" not in os.environ
    assert ("simulator.engine.native.fast_compile" in sys.modules) == tested


def test_fast_compile_is_off_on_an_untested_numba():
    probe = (
        "import numba; numba.version_info = numba.version_info._replace(short=(0, 99))\n"
        "from simulator.engine.native import compiler; print(compiler.FAST_COMPILE)"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "False\n"
