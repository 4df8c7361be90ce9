"""Temporary folders that do not pile up, however their owners end."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

_LOCK = "in-use"
_READY = "ready"
#: So long may a new folder be without its lock, and so not yet be ready.
_NEW_SECONDS = 60


class ScratchFolder:
    """Private, and locked while in use. Making one removes those of its kind that are not."""

    def __init__(self, prefix: str, parent: str | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).absolute()
        self._lock = FileLock(self.path / _LOCK, thread_local=False)
        self._lock.acquire()
        (self.path / _READY).touch()
        for other in self.path.parent.glob(f"{prefix}*"):
            with suppress(OSError):  # also the Timeout of a lock that is held
                status = other.lstat()
                is_new = time.time() - status.st_mtime < _NEW_SECONDS
                was_locked = (other / _READY).exists() or not is_new
                if was_locked and status.st_uid == os.getuid() and not other.is_symlink():
                    with FileLock(other / _LOCK, blocking=False):
                        shutil.rmtree(other, ignore_errors=True)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._lock.release()
