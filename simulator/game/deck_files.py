"""Reading a deck from a CSV file, as people type it into a spreadsheet.

A row has a face, in one cell or spread over several, and perhaps its copies and its own number.
"""

import os
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import Path

from simulator.engine.core.limits import MAX_TILES
from simulator.errors import BadInputError
from simulator.files import CsvRow, absolute_path, csv_readings
from simulator.game.faces import FACE_NUMBER, KIND_OF, not_a_face, tile_of
from simulator.typed_values import parse_count

_NUMBER = re.compile(r"'?[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?")
_TOTAL_LABELS = ("total", "sum", "summe", "gesamt")
_KINDS = {str(colour): kind for colour, kind in KIND_OF.items()} | {
    "dunkel": "D",
    "milch": "M",
    "weiss": "W",
}
#: What the headings of columns may say, in lower case.
_COPIES = re.compile(r"cop(y|ies)|count|quantity|qty|amount|how many|number of|anzahl|menge|stück")
_NUMBERING = re.compile(r"(#|no|nr|number|nummer|id|index|tile|tile (#|no|number|id))\.?")
_BOTTOM = re.compile(r"bottom|lower|unten|^b[lr]$|^s[we]$")
_RIGHT = re.compile(r"right|rechts|^[tb]r$|^[ns]e$")
_FACES = re.compile(r"face|tile|pattern|piece|row|top|left|deck|box|plättchen|muster|oben|^tl$")
#: Neither `#1` nor a spreadsheet's error, such as `#REF!`, begins a comment.
_COMMENT = re.compile(r"#(?!\d+$|N/A$|[A-Z/0]+[!?]$)")


class _Row(CsvRow):
    @property
    def pieces(self) -> dict[int, str]:
        """The cells that hold a face or a part of one, such as `DD/MW`, `DD` or `dark`."""
        found = {column: _letters(cell) for column, cell in self.words.items()}
        found = {column: text for column, text in found.items() if re.fullmatch("[DMW]+", text)}
        # Beside a whole face, `dark` is only a note.
        return {column: text for column, text in found.items() if len(text) >= 4} or found

    @property
    def has_face(self) -> bool:
        return "".join(self.pieces.values()) in FACE_NUMBER

    @property
    def numbers(self) -> dict[int, str]:
        return {column: cell for column, cell in self.cells.items() if _NUMBER.fullmatch(cell)}

    @property
    def words(self) -> dict[int, str]:
        return {column: cell for column, cell in self.cells.items() if not _NUMBER.fullmatch(cell)}


def read_deck(folder: Path, written: str | os.PathLike[str]) -> list[tuple[str, int]]:
    """Return the face and the copies in each row of the deck at a path relative to `folder`.

    Comments, a title, a header and a correct total are skipped. Any other row must be a tile. In a
    file without copies each row is one tile, and the rows of a tile are returned as one.
    """
    path = Path(absolute_path(folder, os.fspath(written).strip()))
    readings = csv_readings(path, "deck", "it needs two columns, face and copies")
    rows = max(([_Row(*row) for row in reading] for reading in readings), key=_tiles_found)
    tiles = [row for row in rows if row.has_face and not _is_comment(row)]
    above = rows[: rows.index(tiles[0])] if tiles else []
    headings = _headings(above)
    columns = _columns_of_copies(tiles, headings)
    # Without copies beside it, a mistyped first face would pass for a heading.
    doubtful = [row for row in above[-1:] if not columns and not _names_faces(row)]
    entries: list[tuple[str, int]] = []
    for row in rows:
        try:
            if row in doubtful or not _is_skipped(row, entries):
                entries.append((_parse_face(row, headings), _parse_copies(row, columns, headings)))
        except BadInputError as error:
            raise BadInputError(f"deck {path}, line {row.number}: {error}") from None
    if not entries:
        raise BadInputError(f"deck {path} has no tile; it needs lines such as DDMW,4")
    if columns:
        return entries
    first_faces = {tile_of(face): face for face, _ in reversed(entries)}
    return list(Counter(first_faces[tile_of(face)] for face, _ in entries).items())


def _tiles_found(rows: list[_Row]) -> int:
    """A face counts most, and then a number beside it, or what may be a mistyped face."""
    return sum(2 * row.has_face + bool(row.numbers) + 1 for row in rows if row.pieces)


def _letters(cell: str) -> str:
    """Write `dd/mw` or `dark dark, milk white` as `DDMW`."""
    words = re.split(r"[\s/-]+|, ", unicodedata.normalize("NFKC", cell).casefold())
    return "".join(_KINDS.get(word, word) for word in words).upper()


def _headings(rows_above: list[_Row]) -> dict[int, str]:
    """By column, the last text above the tiles. A row of one cell is a title."""
    rows = (row for row in rows_above if len(row.cells) > 1)
    return {column: cell.lower() for row in rows for column, cell in row.words.items()}


def _columns_of_copies(tiles: list[_Row], headings: dict[int, str]) -> set[int]:
    """The columns in which a row's copies may stand. There are none if each row is one tile."""
    named = {column for column, heading in headings.items() if _COPIES.search(heading)}
    columns = {column for row in tiles for column in row.numbers}
    if named & columns:
        return named
    for column in sorted(columns):
        numbers = [_parse_count(row.cells.get(column, "")) for row in tiles]
        is_labelled = _NUMBERING.fullmatch(headings.get(column, ""))
        if is_labelled:  # the rows may have been sorted since
            numbers.sort(key=lambda number: number or 0)
        counts_rows = any(numbers == list(range(n, n + len(tiles))) for n in (0, 1))
        # Alone and without a heading, 1, 2, 3 are copies for as long as a deck can hold them.
        is_too_many = sum(range(len(tiles) + 1)) > MAX_TILES
        if counts_rows and (is_labelled or len(columns) > 1 or is_too_many):
            return (columns - {column}) or named
    return columns or named


def _is_comment(row: _Row) -> bool:
    return bool(_COMMENT.match(next(iter(row.cells.values()))))


def _names_faces(row: _Row) -> bool:
    """Return whether a row is plainly about the faces below it, and not one of them."""
    return _is_comment(row) or any(_FACES.search(word.lower()) for word in row.words.values())


def _is_skipped(row: _Row, entries_above: list[tuple[str, int]]) -> bool:
    """Return whether a row is a comment, a heading or a total. A wrong total is an error."""
    if _is_comment(row):
        return True
    if row.has_face:
        return False
    words, numbers = list(row.words.values()), list(row.numbers.values())
    if not entries_above:
        # A title may hold a year, but nothing that could be the copies of a mistyped face.
        return all(_parse_count(number) is None for number in numbers)
    if not numbers or (words and words[0].lower().strip(":") not in _TOTAL_LABELS):
        return False
    total = sum(copies for _, copies in entries_above)
    if total not in (_parse_count(number, total) for number in numbers):
        raise BadInputError(f"the total is {numbers[-1]}, and the lines above have {total}")
    return True


def _parse_face(row: _Row, headings: dict[int, str]) -> str:
    """Join a row's pieces in reading order, or in the order that their headings give."""
    pieces = row.pieces
    if not row.has_face:
        if len(pieces) > 1 and all(text in FACE_NUMBER for text in pieces.values()):
            raise BadInputError("it has several faces; give each a line of its own")
        cells = list((row.words or row.cells).values())
        raise not_a_face(" ".join(cells) if pieces else cells[0])

    def place(column: int) -> tuple[bool, bool]:
        heading = headings.get(column, "")
        return bool(_BOTTOM.search(heading)), bool(_RIGHT.search(heading))

    is_placed = len(set(map(place, pieces))) == len(pieces)
    return "".join(
        pieces[column] for column in (sorted(pieces, key=place) if is_placed else pieces)
    )


def _parse_copies(row: _Row, columns: set[int], headings: dict[int, str]) -> int:
    if not columns:
        for column, word in row.words.items():
            # A note has a heading. Anything else might be the copies, as `4x` or `four` is.
            if column not in row.pieces and (column not in headings or word[0].isdigit()):
                raise BadInputError(f"{word!r} is not a number; give a column of copies")
        return 1
    numbers = [cell for column, cell in row.numbers.items() if column in columns]
    if len(numbers) > 1:
        raise BadInputError("it has several numbers; put the heading `copies` over one column")
    if not numbers or (count := _parse_count(numbers[0])) is None:
        face = " ".join(row.pieces.values())
        given = f", not {numbers[0]!r}" if numbers else " beside it"
        raise BadInputError(f"{face} needs a number of copies from 0 to {MAX_TILES}{given}")
    return count


def _parse_count(cell: str, limit: int = MAX_TILES) -> int | None:
    """Read a count up to `limit`, or return None. A spreadsheet may write 4 as `'4` or `4,00`."""
    with suppress(BadInputError):
        if 0 <= (count := parse_count("copies", re.sub(r"^'|,0?0$", "", cell))) <= limit:
            return count
    return None
