"""Writing to the disk so that a failure leaves the old file, or none."""

import errno
import os
import re
import secrets
import shutil
from pathlib import Path

from simulator.errors import BadInputError, SchokolyError


def write_file(path: Path, content: str | bytes) -> None:
    """Write a whole file, and the folders above it, or raise SchokolyError and change nothing."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout, which has no old content
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise SchokolyError(f"cannot write {path}: {error.strerror}") from None


def check_utf_8(text: str) -> None:
    """BadInputError for a name in another encoding, which neither polars nor JSON can hold."""
    if found := re.search('[^/"]*[\ud800-\udfff][^/"]*', text):
        raise BadInputError(f"the name {found[0]!r} is not UTF-8; rename it")


def flush(path: Path) -> None:
    """Have the disk keep a file, or a folder's list of names."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems cannot
            raise
    finally:
        os.close(descriptor)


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
