"""A deck from a CSV file, as a spreadsheet saves it: a column of faces, and one of copies."""

import csv
import io
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from simulator.engine.core.limits import MAX_TILES
from simulator.errors import BadInputError
from simulator.files import read_text
from simulator.game.faces import FACE_NUMBER, tile_of
from simulator.typed_values import whole_number

_NUMBER = re.compile(r"'?[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?")
_SUMS = ("total", "sum", "summe", "gesamt")


class DeckFile(NamedTuple):
    copies: dict[str, int]
    remarks: list[str]


class _Line(NamedTuple):
    number: int
    cells: list[str]  # those that are not empty

    @property
    def faces(self) -> list[str]:
        spelt = (re.sub(r"[\s/]", "", cell).upper() for cell in self.cells)
        return [face for face in spelt if face in FACE_NUMBER]

    @property
    def numbers(self) -> list[str]:
        return [cell for cell in self.cells if _NUMBER.fullmatch(cell)]


def read_deck(path: Path) -> DeckFile:
    """A title and a header above the tiles are passed over, and so is a true total below them."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise BadInputError(f"deck {path} is a spreadsheet's own file; save it as CSV")
    text = read_text(path, "deck", ".csv", "it needs two columns, face and copies")
    copies: dict[str, int] = {}
    first_lines: dict[str, tuple[int, str]] = {}
    remarks = []
    for line in _lines(path, text):
        try:
            if not (found := _tile_in(line, sum(copies.values()) if copies else None)):
                continue
        except BadInputError as error:
            raise BadInputError(f"deck {path}, line {line.number}: {error}") from None
        face, count = found
        first, spelling = first_lines.setdefault(tile_of(face), (line.number, face))
        if count and copies.get(spelling):
            turned = f", the second time turned as {face}" * (face != spelling)
            remarks.append(
                f"{spelling} is entered twice in {path.name}, on lines {first} and "
                f"{line.number}{turned}; the copies are added up."
            )
        copies[spelling] = copies.get(spelling, 0) + count
    if not copies:
        raise BadInputError(f"deck {path} has no tile; it needs lines such as DDMW,4")
    return DeckFile(copies, remarks)


def _lines(path: Path, text: str) -> list[_Line]:
    """Split by whichever delimiter finds the most tiles. `csv.Sniffer` is misled by a title."""
    readings = []
    for delimiter in ";\t,| ":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise BadInputError(f"deck {path} is not CSV: {error}") from None
        readings.append([_Line(at, list(filter(None, row))) for at, row in rows if any(row)])
    return max(
        readings, key=lambda lines: sum(bool(ln.faces) * (1 + bool(ln.numbers)) for ln in lines)
    )


def _tile_in(line: _Line, tiles_so_far: int | None) -> tuple[str, int] | None:
    faces, numbers, first = line.faces, line.numbers, line.cells[0]
    if first.startswith("#"):
        return None
    if not faces:
        word = next((cell for cell in line.cells if cell not in numbers), None)
        if tiles_so_far is not None and numbers and (word or "sum").lower().strip(":") in _SUMS:
            if _copies(numbers[0], tiles_so_far) == tiles_so_far:
                return None
            raise BadInputError(
                f"the total is {numbers[0]}, and the lines above have {tiles_so_far}"
            )
        # A title may hold a year, but nothing that could be the copies of a mistyped face.
        if tiles_so_far is None and all(_copies(number) is None for number in numbers):
            return None
        raise BadInputError(f"{word or first!r} is not a face: four of D, M and W, as in DDMW")
    if len(faces) > 1 or len(numbers) > 1:
        raise BadInputError("it has several faces or numbers; keep two columns, face and copies")
    if not numbers or (count := _copies(numbers[0])) is None:
        given = f", not {numbers[0]!r}" if numbers else " beside it"
        raise BadInputError(f"{faces[0]} needs a number of copies from 0 to {MAX_TILES}{given}")
    return faces[0], count


def _copies(number: str, most: int = MAX_TILES) -> int | None:
    with suppress(BadInputError):
        if 0 <= (count := whole_number("copies", re.sub(r"^'|,0?0$", "", number))) <= most:
            return count
    return None
