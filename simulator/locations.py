"""What a run needs of its folder beyond `Path`'s methods, whether that is local or in a store.

Polars and bots need real files, so those in a store are downloaded into the cache.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator.errors import SchokolyError
from simulator.stores import StorePath, store_name

_KEEP_DOWNLOADS_SECONDS = 7 * 24 * 3600

#: Where a run, or a file in it, lies.
Location = Path | StorePath


def listing(folder: Location) -> tuple[list[str], list[str]]:
    """Return the names of the folders in a folder, and those of the files; none if it is absent."""
    if isinstance(folder, StorePath):
        return folder.listing()
    _, folders, files = next(os.walk(folder), ("", [], []))
    return folders, files


def files_under(folder: Location) -> dict[str, Location]:
    """Return every file under a folder, by its path from there."""
    folders, names = listing(folder)
    found = {name: folder / name for name in names}
    for inner in folders:
        found |= {f"{inner}/{name}": path for name, path in files_under(folder / inner).items()}
    return found


def size_of(file: Location) -> int:
    """Return the size of a file that has just been listed."""
    return (file.stat() if isinstance(file, Path) else file.last_seen()).st_size


def append_to(file: Location, content: bytes) -> None:
    if isinstance(file, StorePath):
        file.write_bytes((file.read_bytes() if file.is_file() else b"") + content)
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("ab") as opened:
            opened.write(content)


def remove_folder(folder: Location) -> None:
    if isinstance(folder, Path):
        shutil.rmtree(folder, ignore_errors=True)
    else:
        for file in files_under(folder).values():
            file.unlink()


def local_file(path: Location) -> Path:
    """Return a file of this machine's with the same content. Each version is downloaded once."""
    if isinstance(path, Path):
        return path
    if not _touched(copy := _copy_of(path, path.last_seen().version)):
        content, version = path.read_version()  # which may be newer by now
        with _downloading(copy := _copy_of(path, version)) as staged:
            staged.write_bytes(content)
    return copy


def local_folder(folder: Location) -> Path:
    """The same for a small folder, to be read. Its files may be executed, as a bot's can be."""
    if isinstance(folder, Path):
        return folder
    files = files_under(folder)
    copy = _copy_of(folder, str([(n, (folder / n).last_seen().version) for n in sorted(files)]))
    if files and not _touched(copy):
        with _downloading(copy) as staged:
            for name, path in files.items():
                (staged / name).parent.mkdir(parents=True, exist_ok=True)
                (staged / name).touch(0o755)
                (staged / name).write_bytes(path.read_bytes())
    return copy


@contextmanager
def edited_folder(folder: Location) -> Iterator[Path]:
    """Yield a folder of this machine's. The files written there are written to `folder`."""
    if isinstance(folder, Path):
        yield folder
        return
    before = local_folder(folder)
    with TemporaryDirectory(prefix="schokoly-") as scratch:
        copy = Path(scratch, folder.name)
        if before.exists():
            shutil.copytree(before, copy)
        yield copy
        # The deepest go first, so that an index at the top lists only what is there.
        for name in sorted(files_under(copy), key=lambda name: -name.count("/")):
            content = (copy / name).read_bytes()
            if not (before / name).is_file() or (before / name).read_bytes() != content:
                (folder / name).write_bytes(content)


def _copy_of(path: StorePath, version: str) -> Path:
    return (
        _downloads() / hashlib.sha256(f"{store_name()} {path} {version}".encode()).hexdigest()[:32]
    )


def _touched(path: Path) -> bool:
    """Mark a download as in use, unless it is absent. One that is marked today is left as it is."""
    with suppress(FileNotFoundError):
        if time.time() - path.stat().st_mtime > 24 * 3600:
            os.utime(path)
        return True
    return False


@contextmanager
def _downloading(copy: Path) -> Iterator[Path]:
    """Yield a path to fill, which then becomes `copy` in one step."""
    try:
        copy.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=copy.parent) as scratch:
            yield Path(scratch, "new")
            Path(scratch, "new").replace(copy)
    except OSError as error:
        if not copy.exists():  # or else another process has made the same folder
            raise SchokolyError(f"cannot download into {copy.parent}: {error.strerror}") from None


@cache
def _downloads() -> Path:
    """Return the folder of downloads, after deleting those that have gone unused for a week."""
    from simulator.scratch import cache_folder  # its locks would slow `--help`

    if (home := cache_folder()) is None:
        raise SchokolyError("there is no folder to download into; set XDG_CACHE_HOME")
    for path in home.glob("downloads/*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEEP_DOWNLOADS_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    return home / "downloads"
