"""Temporary folders that are cleaned up even if the process that made them is killed."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

_LOCK = "in-use"
#: This file is made once the lock is held. Until then, a free lock does not mean abandoned.
_READY = "ready"
#: A folder that is still not ready after this time was abandoned while it was being made.
_SETUP_SECONDS = 60


class ScratchFolder:
    """A private temporary folder, which is locked while it is in use.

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
