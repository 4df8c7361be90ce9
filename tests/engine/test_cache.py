"""Compiled code is loaded from the cache only if nothing that affects it has changed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import simulator
from simulator import SchokolyError, api
from simulator.engine.native import cache
from simulator.engine.native.compiler import EntryPoint

SCRIPT = """
from simulator.engine.native.compiler import entry
@entry
def double(n: int): return 2 * n
double.load(lambda: print("compiled"))
assert double(21) == 42
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    return tmp_path


def run_with(constant):
    """Call a function whose helper reads `constant`. Return the result, and whether it compiled."""

    @api.inline
    def helper(n):
        return constant[n]

    def read(n: int):
        return helper(n)

    compiled, function = [], EntryPoint(read)
    function.load(lambda: compiled.append(True))
    return function(0), bool(compiled)


@pytest.mark.parametrize("table", [api.Lookup, tuple, np.array])
def test_a_computed_constant_is_in_the_key(folder, table):
    outcomes = [run_with(table([value])) for value in (1, 2, 1)]
    assert outcomes == [(1, True), (2, True), (1, False)]


def test_a_damaged_file_is_not_loaded(folder):
    run_with((2,))
    (other,) = folder.glob("*/*.code")
    run_with((1,))
    (file,) = set(folder.glob("*/*.code")) - {other}
    whole = file.read_bytes()
    flipped = whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]
    for damaged in (whole[:-1], flipped, other.read_bytes()):
        file.write_bytes(damaged)
        assert run_with((1,)) == (1, True)
    assert run_with((1,)) == (1, False)


def test_with_no_room_or_no_folder_it_compiles_each_time(folder, monkeypatch):
    def full(path, content):
        raise SchokolyError("No space left on device")

    monkeypatch.setattr(cache, "write_file", full)
    assert [run_with((1,)), run_with((1,))] == [(1, True)] * 2
    monkeypatch.setattr(cache, "cache_folder", lambda: None)
    assert run_with((1,)) == (1, True)


@pytest.mark.parametrize(
    "name", ["sys.version", "llvmlite.__version__", "numba.__version__", "numba.config.OPT"]
)
def test_versions_and_settings_are_in_the_key(folder, monkeypatch, name):
    usual = cache.file_for("", "")
    monkeypatch.setattr(name, "another")
    assert cache.file_for("", "") != usual


def test_every_source_is_in_the_key(tmp_path, monkeypatch):
    shutil.copytree(Path(simulator.__file__).parent, tmp_path / "simulator")
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path / "simulator")
    digests = {cache._sources()}
    for source in ("api.py", "game/faces.py", "engine/core/limits.py"):
        with (tmp_path / "simulator" / source).open("a") as file:
            file.write("\n")
        digests.add(cache._sources())
    assert len(digests) == 4


def test_two_kinds_of_cpu_can_share_one_cache(tmp_path):
    def compiles(**variables):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | variables
        return bool(subprocess.check_output([sys.executable, "-c", SCRIPT], env=variables))

    generic = {"NUMBA_CPU_NAME": "generic"}
    assert [compiles(), compiles(**generic)] == [True, True]
    assert [compiles(), compiles(**generic)] == [False, False]
