"""Running the command in this process, and reading what it wrote without this package."""

import contextlib
import io
import json
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from simulator.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


def schokoly(*words):
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["schokoly", *map(str, words)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Result(ended.value.code or 0, out.getvalue(), err.getvalue())


def play(out, *words, command="run"):
    """Play without Ray, and expect it to succeed."""
    result = schokoly(command, "--workers", 0, "--out", out, *words)
    assert result.status == 0, result.err
    return result


def bots(*names):
    return [word for name in names for word in ("--bot", name)]


def manifest(run):
    return json.loads((run / "run.json").read_text())


def edit_manifest(run, change):
    stored = manifest(run)
    change(stored)
    (run / "run.json").write_text(json.dumps(stored))


def parts(run, table):
    """The files of a table that hold games."""
    return sorted((run / table).glob("*.parquet"))[1:]


def rows(run, table):
    """Everything that a plain scan finds, in the order in which it finds it."""
    return pl.read_parquet(sorted((run / table).glob("*.parquet")), glob=False)


def assert_same_rows(run, other):
    for table in ("scores", "moves"):
        assert_frame_equal(rows(run, table), rows(other, table), check_exact=True)


def snapshot(folder):
    """Every file with its time and its bytes, to show that nothing was touched."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


def refused(result, *phrases):
    """Bad input: status 2, and one line that holds these phrases."""
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), result.err
    for phrase in phrases:
        assert phrase in result.err
