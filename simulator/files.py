"""Reading users' text files, and writing files so that a failure never leaves half of one."""

import csv
import errno
import fcntl
import io
import math
import os
import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from simulator.errors import BadInputError, SchokolyError, closest_name
from simulator.locations import Location
from simulator.stores import StorePath

MAX_BYTES = 2**21
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_DELIMITERS = ";\t,| "


class CsvRow(NamedTuple):
    number: int  # from 1, as a spreadsheet shows it
    cells: dict[int, str]  # by column, without the empty ones


def absolute_path(folder: Path, written: str) -> str:
    """Resolve a user's path against `folder`. It may have `~`, or Windows's backslashes."""
    spellings = (written, written.replace("\\", "/"))
    # Unlike Path's methods, os.path's do not raise for an unknown user or an overlong name.
    paths = [folder / os.path.expanduser(path) for path in spellings]  # noqa: PTH111
    return os.path.normpath(next(filter(os.path.exists, paths), paths[0]).absolute())


def read_text(path: Path, what: str, suffix: str, advice: str) -> str:
    """Read a small text file in any usual encoding, and return it with `\\n` line endings.

    `what` names the file in errors, such as "deck". If the file is missing, the error suggests a
    similar name that ends in `suffix`, or else gives `advice`.
    """
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        neighbours = sorted(other.name for other in path.parent.glob(f"*{suffix}"))
        if closest := closest_name(path.name, neighbours):
            advice = f"did you mean {closest!r}?"
        raise BadInputError(f"there is no {what} {str(path)!r}; {advice}") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise BadInputError(f"cannot read the {what} {str(path)!r}: {cause}") from None
    if len(data) > MAX_BYTES:
        raise BadInputError(f"{path} is too large for a {what}; the most is {MAX_BYTES >> 20} MB")
    # Only UTF-16 and UTF-32 hold zero bytes, and a sample shows their byte order. For the others
    # it is one byte long, since scored as prose, valid UTF-8 code can lose to Windows-1252.
    wide = b"\0" in data
    decoded = from_bytes(
        data,
        cp_isolation=_WIDE_ENCODINGS if wide else ["utf_8", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=512 if wide else 1,
        threshold=math.inf,
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise BadInputError(f"{path} is not text in a known encoding; save it as UTF-8")
    return io.StringIO(str(decoded), newline=None).read()


def csv_readings(path: Path, what: str, advice: str) -> list[list[CsvRow]]:
    """Return a CSV file's rows as each usual delimiter splits them, without the empty rows.

    The caller picks the reading that makes sense, since `csv.Sniffer` is misled by a title. The
    arguments are as for `read_text`.
    """
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise BadInputError(f"{what} {path} is a spreadsheet's own file; save it as CSV")
    text = read_text(path, what, ".csv", advice)

    def split(delimiter: str) -> list[CsvRow]:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = ({n: cell.strip() for n, cell in enumerate(row) if cell.strip()} for row in reader)
        return [CsvRow(number, cells) for number, cells in enumerate(rows, 1) if cells]

    try:
        return list(map(split, _DELIMITERS))
    except csv.Error as error:
        raise BadInputError(f"{what} {path} is not CSV: {error}") from None


def check_utf_8(text: str) -> None:
    """Refuse text that holds a file name in another encoding, which polars and JSON cannot hold."""
    if found := re.search('[^/"]*[\ud800-\udfff][^/"]*', text):
        raise BadInputError(f"the name {found[0]!r} is not UTF-8; rename it")


def write_file(path: Location, content: str | bytes) -> None:
    """Write a whole file, and the folders above it, or raise SchokolyError and change nothing."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        # A device, such as /dev/stdout, cannot be replaced.
        if isinstance(path, StorePath) or (path.exists() and not path.is_file()):
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise SchokolyError(f"cannot write {path}: {error.strerror}") from None


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        staged.write_bytes(data)
        if path.exists():
            shutil.copymode(path, staged)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def flush(path: Location) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    if isinstance(path, StorePath):
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        # On macOS, fsync leaves the data in the drive's cache. Not every file system has this call.
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
            with suppress(OSError):
                fcntl.fcntl(descriptor, full_sync)
                return
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems have no fsync
            raise
    finally:
        os.close(descriptor)


def make_executable(file: Path) -> None:
    """Let everyone who may read the file execute it."""
    mode = file.stat().st_mode
    file.chmod(mode | (mode & 0o444) >> 2)
