"""Reading a deck from a CSV file as a spreadsheet saves it: a column of faces and one of copies."""

import csv
import io
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from simulator.engine.core.limits import MAX_TILES
from simulator.errors import BadInputError
from simulator.files import absolute_path, read_text
from simulator.game.faces import FACE_NUMBER, not_a_face
from simulator.typed_values import parse_count

_DELIMITERS = ";\t,| "
_NUMBER = re.compile(r"'?[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?")
_TOTAL_LABELS = ("total", "sum", "summe", "gesamt")


class _Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones

    @property
    def faces(self) -> list[str]:
        """The cells that are faces, which may be written as `DD MW` or `DD/MW`."""
        cells = (re.sub(r"[\s/]", "", cell).upper() for cell in self.cells)
        return [cell for cell in cells if cell in FACE_NUMBER]

    @property
    def numbers(self) -> list[str]:
        return [cell for cell in self.cells if _NUMBER.fullmatch(cell)]

    @property
    def words(self) -> list[str]:
        return [cell for cell in self.cells if not _NUMBER.fullmatch(cell)]


def read_deck(folder: Path, written: str | os.PathLike[str]) -> list[tuple[str, int]]:
    """Return the face and the copies in each row of the deck at a path relative to `folder`.

    Comments, a title, a header and a correct total are skipped. Any other row must be a tile.
    """
    path = Path(absolute_path(folder, os.fspath(written).strip()))
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise BadInputError(f"deck {path} is a spreadsheet's own file; save it as CSV")
    entries: list[tuple[str, int]] = []
    for row in _read_rows(path):
        try:
            if not _is_skipped(row, entries):
                entries.append(_parse_tile(row))
        except BadInputError as error:
            raise BadInputError(f"deck {path}, line {row.line}: {error}") from None
    if not entries:
        raise BadInputError(f"deck {path} has no tile; it needs lines such as DDMW,4")
    return entries


def _read_rows(path: Path) -> list[_Row]:
    """Split by whichever delimiter finds the most tiles. `csv.Sniffer` is misled by a title."""
    text = read_text(path, "deck", ".csv", "it needs two columns, face and copies")
    try:
        return max((_split(text, delimiter) for delimiter in _DELIMITERS), key=_tiles_found)
    except csv.Error as error:
        raise BadInputError(f"deck {path} is not CSV: {error}") from None


def _split(text: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = (_Row(reader.line_num, [c.strip() for c in cells if c.strip()]) for cells in reader)
    return [row for row in rows if row.cells]


def _tiles_found(rows: list[_Row]) -> float:
    """A face without a number beside it counts half."""
    return sum(1 if row.numbers else 0.5 for row in rows if row.faces)


def _is_skipped(row: _Row, entries_above: list[tuple[str, int]]) -> bool:
    """Return whether a row is a comment, a heading or a total. A wrong total is an error."""
    if row.cells[0].startswith("#"):
        return True
    if row.faces:
        return False
    if not entries_above:
        # A title may hold a year, but nothing that could be the copies of a mistyped face.
        return all(_parse_copies(number) is None for number in row.numbers)
    if not row.numbers or (row.words and row.words[0].lower().strip(":") not in _TOTAL_LABELS):
        return False
    total = sum(copies for _, copies in entries_above)
    if _parse_copies(row.numbers[0], total) != total:
        raise BadInputError(f"the total is {row.numbers[0]}, and the lines above have {total}")
    return True


def _parse_tile(row: _Row) -> tuple[str, int]:
    """Return a row's face and its number of copies."""
    faces, numbers = row.faces, row.numbers
    if not faces:
        raise not_a_face((row.words or row.cells)[0])
    if len(faces) > 1 or len(numbers) > 1:
        raise BadInputError("it has several faces or numbers; keep two columns, face and copies")
    if not numbers or (count := _parse_copies(numbers[0])) is None:
        given = f", not {numbers[0]!r}" if numbers else " beside it"
        raise BadInputError(f"{faces[0]} needs a number of copies from 0 to {MAX_TILES}{given}")
    return faces[0], count


def _parse_copies(cell: str, limit: int = MAX_TILES) -> int | None:
    """Read a count up to `limit`, or return None. A spreadsheet may write 4 as `'4` or `4,00`."""
    with suppress(BadInputError):
        if 0 <= (count := parse_count("copies", re.sub(r"^'|,0?0$", "", cell))) <= limit:
            return count
    return None
