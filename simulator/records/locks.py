"""The lock that lets only one command at a time write to a run or a league."""

import fcntl
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from errno import ENOLCK, ENOSYS, ENOTSUP
from pathlib import Path

from filelock import FileLock, Timeout

from simulator.errors import BadInputError, SchokolyError
from simulator.locations import Location
from simulator.stores import ChangedError, StorePath

LOCK = ".lock"
#: In a store, a lock that has not been renewed for this long belongs to a command that has died.
LEASE_SECONDS = 15.0


class WriteError(SchokolyError):
    """The disk or the store refused a file. Whatever was committed before it is intact."""


class _FolderLock:
    """The kernel releases it however the process ends."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = FileLock(
            folder / LOCK, blocking=False, thread_local=False, fallback_to_soft=False
        )
        try:
            self._lock.acquire()
        except Timeout:
            raise _in_use(folder) from None
        except OSError as error:
            # Some network file systems have no locks.
            if error.errno not in (ENOLCK, ENOSYS, ENOTSUP):
                raise BadInputError(f"cannot write a run to {folder}: {error.strerror}") from None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Turn a failure inside the block into a WriteError."""
        try:
            yield
        except OSError as error:
            raise WriteError(f"cannot write to {self._folder}: {error.strerror}") from None

    def release(self) -> None:
        self._lock.release()


class _Lease:
    """An object that its holder rewrites every few seconds, each time only if nobody else has.

    No two clocks are compared: a newcomer watches whether it changes.
    """

    def __init__(self, folder: StorePath) -> None:
        self._folder, self._file, self._holder = folder, folder / LOCK, secrets.token_hex(8)
        self._renewing, self._released = threading.Lock(), threading.Event()
        self._failure: SchokolyError | None = None
        _, version = self._read()
        for _ in range(15 if version else 0):
            time.sleep(LEASE_SECONDS / 15)
            if (now := self._read()[1]) is None:
                version = None
                break
            if now != version:
                raise _in_use(folder)
        try:
            self._write(version)
        except ChangedError:
            raise _in_use(folder) from None
        threading.Thread(target=self._keep, daemon=True).start()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The same, and refuse the block if the lease was lost, as it may be in a long pause."""
        try:
            if self._failure:  # each further request would only wait for its retries
                raise self._failure
            if time.time() - self._renewed > LEASE_SECONDS / 2:
                self._renew()
            yield
        except SchokolyError as error:
            self._failure = error
            raise WriteError(str(error)) from None

    def release(self) -> None:
        self._released.set()
        if not self._failure:
            with self._renewing, suppress(SchokolyError):
                if self._read()[0] == self._holder:
                    self._file.unlink()

    def _keep(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 5):
            with suppress(SchokolyError):  # the next write says so, unless it has passed by then
                self._renew()

    def _renew(self) -> None:
        with self._renewing:
            if not self._released.is_set():
                holder, version = self._read()
                if holder != self._holder:
                    raise ChangedError(f"another command has taken over {self._folder}")
                self._write(version)

    def _read(self) -> tuple[str | None, str | None]:
        """Return who holds it and its version, or None for both."""
        try:
            content, version = self._file.read_version()
        except FileNotFoundError:
            return None, None
        return content.decode(errors="replace").partition(" ")[0], version

    def _write(self, version: str | None) -> None:
        now = time.time()  # unlike the monotonic clock, this goes on while the machine sleeps
        self._file.replace_version(f"{self._holder} {now}".encode(), version)
        self._renewed = now


Lock = _FolderLock | _Lease


def acquire_lock(folder: Location) -> Lock:
    """Raises BadInputError if another command holds it."""
    return _FolderLock(folder) if isinstance(folder, Path) else _Lease(folder)


def is_locked(folder: Location) -> bool:
    """Whether a command is writing to the folder. In a store, this trusts the clocks."""
    try:
        if isinstance(folder, StorePath):
            return time.time() - (folder / LOCK).stat().st_mtime < 4 * LEASE_SECONDS
        with (folder / LOCK).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False


def _in_use(folder: Location) -> BadInputError:
    return BadInputError(f"another command is writing to {folder}; let it end")
