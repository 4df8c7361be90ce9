"""Collects what bots print, and the text that they write into the folders of their copies."""

import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from simulator.bots.bot import BotLogs
from simulator.bots.copies import folder_name
from simulator.bots.parameters import NO_COPY
from simulator.bots.source import LocalFiles, files_under
from simulator.records.logs import MAX_LOG_BYTES, PRINTED

#: One byte more than a run keeps, so that its writer sees that some is cut off.
_MAX_BYTES = MAX_LOG_BYTES + 1
_TAIL_BYTES = 4096


class _Position(NamedTuple):
    """How far a file has been read. Its `tail` shows whether it has been written anew since."""

    size: int = 0
    modified: int = 0
    tail: bytes = b""


class LogCollector:
    def __init__(self, folder: Path) -> None:
        #: The standard output and error of the bot process. Unlike a pipe, it never makes it wait.
        self.output = tempfile.TemporaryFile("a+b", buffering=0, dir=folder)  # noqa: SIM115
        self._forwarded = 0
        self._printed = bytearray()
        self._positions: dict[Path, _Position] = {}

    def forward(self) -> None:
        """Keep what has been printed since the last call, and show it on standard error."""
        size = os.fstat(self.output.fileno()).st_size
        while self._forwarded < size:
            if not (data := os.pread(self.output.fileno(), 2**20, self._forwarded)):
                break
            self._forwarded += len(data)
            self._printed += data[: _MAX_BYTES - len(self._printed)]
            sys.stderr.buffer.write(data)
        if self._forwarded > _MAX_BYTES:
            self._forwarded = self.output.truncate(0)

    def ignore_present(self, copy: LocalFiles) -> None:
        """Leave out what the files of a new copy hold now."""
        for files in copy.with_loads():
            for name in files.names:
                self._read_new(files.folder / name, 0)

    def take(self, copies: Iterable[LocalFiles]) -> BotLogs:
        """Return what is new since the last call."""
        self.forward()
        logs = BotLogs({PRINTED: bytes(self._printed)} if self._printed else {}, [])
        self._printed.clear()
        for files in (each for copy in copies for each in copy.with_loads()):
            for path in sorted(files_under(files.folder)):
                name = path.relative_to(files.folder)
                data = self._read_new(path, _MAX_BYTES - sum(map(len, logs.texts.values())))
                if b"\0" in data:
                    logs.remarks.append(
                        f"{files.main.name} wrote {name} into its own folder, from which only text "
                        f"is kept. To keep it, give the bot a parameter {NO_COPY}FILE."
                    )
                elif data:
                    logs.texts[f"{folder_name(files.main.stem, files.digest)}/{name}"] = data
        return logs

    def _read_new(self, path: Path, limit: int) -> bytes:
        before = self._positions.get(path, _Position())
        with suppress(OSError):  # the bot may have removed it
            now = path.stat()
            if (now.st_size, now.st_mtime_ns) == before[:2]:
                return b""
            with path.open("rb") as file:
                descriptor, size = file.fileno(), now.st_size
                start = before.size if _tail(descriptor, before.size) == before.tail else 0
                self._positions[path] = _Position(size, now.st_mtime_ns, _tail(descriptor, size))
                return os.pread(descriptor, max(0, min(limit, size - start)), start)
        return b""


def _tail(descriptor: int, size: int) -> bytes:
    return os.pread(descriptor, min(size, _TAIL_BYTES), max(0, size - _TAIL_BYTES))
