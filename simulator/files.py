"""Reading a user's text, and writing to the disk so that a failure leaves the old file, or none."""

import errno
import os
import re
import secrets
import shutil
from pathlib import Path

from simulator.errors import BadInputError, SchokolyError, nearest

MAX_BYTES = 2**21
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def path_from(folder: Path, written: str) -> str:
    """The absolute path that a user means, as typed or with Windows's backslashes."""
    spellings = (written, written.replace("\\", "/"))
    paths = [folder / os.path.expanduser(path) for path in spellings]  # noqa: PTH111 - never raises
    return os.path.normpath(next(filter(os.path.exists, paths), paths[0]).absolute())


def read_text(path: Path, what: str, suffix: str, advice: str) -> str:
    """A small file, however an editor saved it. `advice` is for when it is not there."""
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        meant = nearest(path.name, sorted(other.name for other in path.parent.glob(f"*{suffix}")))
        advice = f"did you mean {meant!r}?" if meant else advice
        raise BadInputError(f"there is no {what} {str(path)!r}; {advice}") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise BadInputError(f"cannot read the {what} {str(path)!r}: {cause}") from None
    if len(data) > MAX_BYTES:
        raise BadInputError(f"{path} is too large for a {what}; the most is {MAX_BYTES >> 20} MB")
    readings = from_bytes(data, threshold=1.0, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    if not readings:
        raise BadInputError(f"{path} is not text in a known encoding; save it as UTF-8")
    # The library's own ranking is for prose. Of such files, the plainest reading is the right one.
    text = min(map(str, readings), key=lambda text: len(re.findall("[^\t-~]", text)))
    return re.sub(r"\r\n?", "\n", text).lstrip("\ufeff")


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


def make_executable(file: Path) -> None:
    """For whoever may read it."""
    mode = file.stat().st_mode
    file.chmod(mode | (mode & 0o444) >> 2)
