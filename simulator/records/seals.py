"""The seal in a part's footer: a CRC-32 of the seed, the file's name and all its other bytes."""

import io
import os
import zlib
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from simulator.errors import SchokolyError
from simulator.locations import Location, local_file
from simulator.records.parts import Span
from simulator.stores import StorePath

SEAL_KEY = "schokoly.seal"
_MARK = b"crc32:"
_DIGITS = 8
#: The value of the key until the file is finished.
BLANK_SEAL = _MARK + b"0" * _DIGITS

#: A file is read in chunks of this many bytes. Its seal lies within that distance of its end.
_CHUNK = 2**17


def seal(seed: int, span: Span, content: bytes) -> bytearray:
    """Return a finished Parquet file with its blank seal filled in."""
    at, sealed = content.rindex(_MARK) + len(_MARK), bytearray(content)
    sealed[at : at + _DIGITS] = _checksum(seed, span, io.BytesIO(content), at)
    return sealed


def is_intact(seed: int, span: Span, content: bytes) -> bool:
    """Whether these are exactly the bytes that were written for this span, under this seed."""
    return _matches(seed, span, io.BytesIO(content))


def is_intact_file(seed: int, span: Span, path: Location, *, to_read: bool = True) -> bool:
    """Like `is_intact`, and False for a missing file. The answer is cached until it changes.

    A file in a store is downloaded, and is kept if the caller is going `to_read` it.
    """
    try:
        if isinstance(path, StorePath):
            if to_read and is_intact_file(seed, span, copy := local_file(path)):
                return True
            if to_read:
                copy.unlink()  # the damage may be this machine's own
            return is_intact(seed, span, path.read_bytes())
        status = path.stat()
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return _file_matches(seed, span, str(path), stamp)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise SchokolyError(f"cannot read {path}: {error.strerror}") from None


@lru_cache(maxsize=2**15)
def _file_matches(seed: int, span: Span, path: str, _stamp: tuple[int, ...]) -> bool:
    with Path(path).open("rb") as file:
        return _matches(seed, span, file)


def _matches(seed: int, span: Span, file: BinaryIO) -> bool:
    start = file.seek(max(file.seek(0, os.SEEK_END) - _CHUNK, 0))
    before, mark, after = file.read().rpartition(_MARK)
    at = start + len(before) + len(mark)
    return bool(mark) and after[:_DIGITS] == _checksum(seed, span, file, at)


def _checksum(seed: int, span: Span, file: BinaryIO, at: int) -> bytes:
    """Compute the seal's digits. The stored digits, at offset `at`, are skipped."""
    crc = zlib.crc32(f"{seed}/{span.file_name}".encode())
    for start in range(file.seek(0), at, _CHUNK):
        crc = zlib.crc32(file.read(min(_CHUNK, at - start)), crc)
    file.seek(at + _DIGITS)
    return b"%08x" % zlib.crc32(file.read(), crc)
