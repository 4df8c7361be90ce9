"""What the commands and the manual print, as values."""

import csv
import io
import json
import re
from pathlib import Path
from typing import NamedTuple

import polars as pl

from tests.commands import schokoly

DOCS = Path(__file__).parents[2] / "docs"


class Printed(NamedTuple):
    table: pl.DataFrame
    remarks: list[str]


def printed(*words):
    """The table that a command prints as JSON, and its remarks. It must succeed."""
    result = schokoly(*words, "--format", "json")
    assert result.status == 0, result.err
    table = pl.DataFrame(json.loads(result.out), infer_schema_length=None)
    return Printed(table, result.err.splitlines())


def csv_rows(*words):
    """What a command prints as CSV. It must succeed."""
    result = schokoly(*words, "--format", "csv")
    assert result.status == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out)))


def documented_metrics():
    """The manual's metrics, each as (name, key, whether it needs the moves, summary)."""
    manual = (DOCS / "metrics.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \|([^|]*)\|([^|]*)\| ([^|]*) \|$", manual, re.MULTILINE)
    return [(name, key.strip(), "moves" in needs, text) for name, key, needs, text in rows]


#: test_docs.py checks that these are all the built-in metrics.
METRIC_NAMES = {name for name, *_ in documented_metrics()}
