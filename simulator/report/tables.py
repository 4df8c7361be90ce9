"""Frames as text: aligned columns for people, CSV and JSON for programs.

Whatever a user named stays text: it is never read as markup, a terminal's escape or a formula.
"""

import csv
import json
import math
import re
import sys
import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Literal

import polars as pl
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from simulator.progress import printable

Format = Literal["table", "csv", "json"]

MISSING = "–"
_GAP = "  "
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def cell(value: object) -> str:
    """Any value of a frame, as a person would write it."""
    if value is None:
        return MISSING
    if isinstance(value, float):
        return f"{value:z.6g}" if abs(value) < 1e5 else f"{value:.0f}"
    return printable(value if isinstance(value, str) else _as_text(value))


def print_frame(frame: pl.DataFrame, form: Format) -> None:
    """Print a frame as it is, on standard output."""
    if form == "table":
        print_table(frame)
    else:
        print_data([frame], form)


def print_table(
    frame: pl.DataFrame, *, title: str = "", keys: int = 1, right: Collection[str] = ()
) -> None:
    """Print aligned columns. Numbers, and the columns named in `right`, align to the right.

    Nothing is cut off. In a pipe a row is one line. In a terminal that is too narrow, the
    columns that do not fit follow below, beside the first `keys` columns again. A line break in
    a column's name makes a heading of two lines.
    """
    console = Console(highlight=False, soft_wrap=True)
    depth = max((name.count("\n") + 1 for name in frame.columns), default=1)
    columns = [
        _aligned(column, depth, column.dtype.is_numeric() or column.name in right)
        for column in frame.iter_columns()
    ]
    if title:
        console.print(Text(printable(title), style="bold"))
    for number, panel in enumerate(_panels(columns, keys, _room(console))):
        lines = [_GAP.join(cells).rstrip() for cells in zip(*panel, strict=True)]
        if number:
            print()
        heading = "\n".join(line for line in lines[:depth] if line)
        console.print(Text(heading, style="bold"))
        print("\n".join(lines[depth:]))


def print_remarks(remarks: Iterable[str]) -> None:
    """Print what a reader should know about a table, on standard error."""
    sys.stdout.flush()
    room = _room(Console(stderr=True))
    for remark in remarks:
        text = printable(remark)
        lines = [text] if room is None else textwrap.wrap(text, room, subsequent_indent="  ")
        print("\n".join(lines), file=sys.stderr)


def print_data(batches: Iterable[pl.DataFrame], form: Literal["csv", "json"]) -> None:
    """Print frames with the same columns as one CSV table or one JSON list, in flat memory."""
    if form == "json":
        rows = (row for batch in batches for row in batch.iter_rows(named=True))
        sys.stdout.write("[")
        for number, row in enumerate(rows):
            sys.stdout.write((",\n " if number else "") + json.dumps(_finite(row), default=str))
        sys.stdout.write("]\n")
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for number, batch in enumerate(batches):
        if not number:
            writer.writerow(map(_for_spreadsheet, batch.columns))
        writer.writerows(map(_for_spreadsheet, row) for row in batch.iter_rows())


def fits(frame: pl.DataFrame) -> bool:
    """Whether `print_table` would put all of these columns side by side."""
    columns = [_aligned(column, 1, right=False) for column in frame.iter_columns()]
    return len(list(_panels(columns, 0, _room(Console())))) == 1


def _room(console: Console) -> int | None:
    return console.width if console.is_terminal else None


def _aligned(column: pl.Series, depth: int, right: bool) -> list[str]:
    heading = [printable(line) for line in column.name.split("\n")]
    cells = [""] * (depth - len(heading)) + heading + [cell(value) for value in column.to_list()]
    lengths = [cell_len(text) for text in cells]
    width = max(lengths)
    padding = [" " * (width - length) for length in lengths]
    return [pad + text if right else text + pad for pad, text in zip(padding, cells, strict=True)]


def _panels(
    columns: Sequence[list[str]], keys: int, room: int | None
) -> Iterator[Sequence[list[str]]]:
    panel = list(columns[:keys])
    for column in columns[keys:]:
        width = sum(cell_len(shown[0]) + len(_GAP) for shown in panel) + cell_len(column[0])
        if room is not None and width > room and len(panel) > keys:
            yield panel
            panel = list(columns[:keys])
        panel.append(column)
    yield panel


def _as_text(value: object) -> str:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _for_spreadsheet(value: object) -> object:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    if isinstance(value, str):
        formula = _FORMULA.match(value) and not _NUMBER.fullmatch(value)
        return "'" * bool(formula) + printable(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return value if value is None or isinstance(value, int | float) else _as_text(value)


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
