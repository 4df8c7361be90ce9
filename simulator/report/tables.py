"""Tables as text: aligned columns for people, and CSV or JSON for programs.

Whatever a user named stays text. It is never read as markup, a terminal escape or a formula.
"""

import csv
import json
import math
import re
import sys
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import polars as pl
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from simulator.words import printable

Format = Literal["table", "csv", "json"]

MISSING = "–"
#: A table of variants is made to fit so many columns, in a pipe too.
PAGE_WIDTH = 100
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


@dataclass(frozen=True)
class Table:
    """A table of text for a terminal, a page or a notebook. `macros.html` turns it into HTML."""

    #: In a terminal, a line break in a heading gives it two lines.
    headings: Sequence[str]
    #: Among several columns, a row of one cell is a subheading for the rows below it.
    rows: Sequence[Sequence[str]]
    title: str = ""
    caption: str = ""
    #: How many of the first columns say what a row is about.
    keys: int = 1
    #: The columns that align to the left in a terminal, by index. By default they are the keys.
    left: Collection[int] | None = None
    #: What stands between two columns in a terminal.
    gap: str = "  "

    @classmethod
    def from_records(
        cls, records: Sequence[Mapping[str, str]], title: str = "", caption: str = "", keys: int = 1
    ) -> Self:
        """Make a table from one or more rows, each a mapping from heading to cell."""
        return cls(list(records[0]), [list(row.values()) for row in records], title, caption, keys)

    def fits(self) -> bool:
        """Tell whether the columns fit side by side in `PAGE_WIDTH`, and in the terminal."""
        width = min(_terminal_width(Console()) or PAGE_WIDTH, PAGE_WIDTH)
        return self._width_of(self._aligned_columns()) <= width

    def print(self) -> None:
        """Print aligned columns on standard output, without cutting anything off.

        The columns that do not fit follow below, beside the keys again. In a pipe all of them
        fit, unless the table has subheadings, and so is for people to read.
        """
        console = Console(highlight=False, soft_wrap=True)
        if self.title:
            console.print(Text(textwrap.fill(printable(self.title), PAGE_WIDTH), style="bold"))
        width = _terminal_width(console)
        if any(map(self._is_subheading, self.rows)):
            width = width or PAGE_WIDTH
        for number, columns in enumerate(self._panels(width)):
            lines = [self.gap.join(cells).rstrip() for cells in zip(*columns, strict=True)]
            depth = len(lines) - len(self.rows)
            if number:
                print()
            console.print(Text("\n".join(filter(None, lines[:depth])), style="bold"))
            for row, line in zip(self.rows, lines[depth:], strict=True):
                if self._is_subheading(row):
                    console.print(Text(textwrap.fill(printable(row[0]), PAGE_WIDTH), style="bold"))
                else:
                    print(line)

    def _is_subheading(self, row: Sequence[str]) -> bool:
        return len(row) < len(self.headings)

    def _width_of(self, columns: Sequence[list[str]]) -> int:
        return cell_len(self.gap.join(column[0] for column in columns))

    def _panels(self, width: int | None) -> Iterator[list[list[str]]]:
        """Split the columns into panels that fit `width`. Each starts with the key columns."""
        columns = self._aligned_columns()
        panel = columns[: self.keys]
        for column in columns[self.keys :]:
            if width and len(panel) > self.keys and self._width_of([*panel, column]) > width:
                yield panel
                panel = columns[: self.keys]
            panel.append(column)
        yield panel

    def _aligned_columns(self) -> list[list[str]]:
        """Return the lines of each column, heading first, padded to the same width."""
        headings = [heading.split("\n") for heading in self.headings]
        depth = max(map(len, headings), default=1)
        left = range(self.keys) if self.left is None else self.left
        columns = []
        for index, heading in enumerate(headings):
            cells = ["" if self._is_subheading(row) else row[index] for row in self.rows]
            lines = [""] * (depth - len(heading)) + heading + cells
            columns.append(_pad(list(map(printable, lines)), left=index in left))
        return columns


def format_cell(value: object) -> str:
    """Write any value of a frame as a person would."""
    if value is None:
        return MISSING
    if isinstance(value, float):
        return f"{value:z.6g}" if abs(value) < 1e5 else f"{value:.0f}"
    return _as_text(value)


def print_frame(frame: pl.DataFrame, form: Format) -> None:
    """Print a frame on standard output, in the given format."""
    if form == "table":
        print_table(frame)
    else:
        print_data([frame], form)


def print_table(
    frame: pl.DataFrame, *, title: str = "", keys: int = 1, right: Collection[str] = ()
) -> None:
    """Print a frame as a `Table`. Numbers, and the columns named in `right`, align to the right."""
    left = [
        index
        for index, (name, dtype) in enumerate(frame.schema.items())
        if not dtype.is_numeric() and name not in right
    ]
    rows = [list(map(format_cell, row)) for row in frame.iter_rows()]
    Table(frame.columns, rows, title, keys=keys, left=left).print()


def print_remarks(remarks: Iterable[str]) -> None:
    """Print what a reader should know about a table, on standard error."""
    sys.stdout.flush()
    width = _terminal_width(Console(stderr=True))
    for remark in remarks:
        text = printable(remark)
        lines = [text] if width is None else textwrap.wrap(text, width, subsequent_indent="  ")
        print("\n".join(lines), file=sys.stderr)


def print_data(batches: Iterable[pl.DataFrame], form: Literal["csv", "json"]) -> None:
    """Print frames that have the same columns as one CSV table or JSON list, a frame at a time."""
    if form == "json":
        rows = (row for batch in batches for row in batch.iter_rows(named=True))
        sys.stdout.write("[")
        for number, row in enumerate(rows):
            sys.stdout.write((",\n " if number else "") + json.dumps(_json_safe(row), default=str))
        sys.stdout.write("]\n")
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for number, batch in enumerate(batches):
        if not number:
            writer.writerow(map(_csv_safe, batch.columns))
        writer.writerows(map(_csv_safe, row) for row in batch.iter_rows())


def _terminal_width(console: Console) -> int | None:
    return console.width if console.is_terminal else None


def _pad(lines: list[str], left: bool) -> list[str]:
    # A wide character takes two cells of a terminal, which str.ljust does not know.
    lengths = [cell_len(line) for line in lines]
    width = max(lengths)
    padding = (" " * (width - length) for length in lengths)
    return [line + pad if left else pad + line for line, pad in zip(lines, padding, strict=True)]


def _as_text(value: object) -> str:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _csv_safe(value: object) -> object:
    if isinstance(value, str):
        # A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first.
        is_formula = _FORMULA.match(value) and not _NEGATIVE_NUMBER.fullmatch(value)
        return f"'{printable(value)}" if is_formula else printable(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return value if value is None or isinstance(value, int | float) else _as_text(value)


def _json_safe(value: Any) -> Any:
    """Replace NaN and infinity, which JSON lacks, by null."""
    if isinstance(value, dict):
        return {name: _json_safe(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_json_safe(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
