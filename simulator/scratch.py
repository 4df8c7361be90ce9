"""The folders that the program keeps for itself: its cache, and temporary ones."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

_LOCK = "in-use"
#: This file is made once the lock is held. Until then, a free lock does not mean abandoned.
_READY = "ready"
#: A folder that is still not ready after this time was abandoned while it was being made.
_SETUP_SECONDS = 60


class ScratchFolder:
    """A private temporary folder, which is locked while it is in use, and goes even after a kill.

    Making one removes the user's abandoned folders with the same prefix.
    """

    def __init__(self, prefix: str, parent: str | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).absolute()
        self._lock = FileLock(self.path / _LOCK, thread_local=False)
        self._lock.acquire()
        self._owner = os.getpid()
        (self.path / _READY).touch()
        for other in self.path.parent.glob(f"{prefix}*"):
            _remove_if_abandoned(other)

    def remove(self) -> None:
        if os.getpid() == self._owner:  # a fork must leave its parent's folder alone
            shutil.rmtree(self.path, ignore_errors=True)
            self._lock.release()


def _remove_if_abandoned(folder: Path) -> None:
    with suppress(OSError):  # which includes the Timeout of a lock that is held
        status = folder.lstat()
        if status.st_uid != os.getuid() or folder.is_symlink():
            return
        if (folder / _READY).exists() or time.time() - status.st_mtime >= _SETUP_SECONDS:
            with FileLock(folder / _LOCK, blocking=False):
                shutil.rmtree(folder, ignore_errors=True)


@cache
def cache_folder() -> Path | None:
    """Return the cache's folder: the first candidate that is writable and private, or None."""
    for folder in _candidates():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            if _is_private(folder):
                return folder
    return None


def _candidates() -> Iterator[Path]:
    for variable in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        if os.environ.get(variable):
            yield Path(os.environ[variable]) / "schokoly"
    with suppress(RuntimeError):  # no home at all
        yield Path.home() / ".cache" / "schokoly"
    user = os.getuid() if hasattr(os, "getuid") else ""
    with suppress(OSError):  # no room in any temporary folder
        yield Path(tempfile.gettempdir()) / f"schokoly-cache-{user}"


def _is_private(folder: Path) -> bool:
    """Return whether the folder is this user's and not world-writable. Loading code runs it."""
    if not hasattr(os, "getuid"):
        return True
    status = folder.stat()
    return status.st_uid == os.getuid() and not status.st_mode & stat.S_IWOTH
