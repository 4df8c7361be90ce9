"""Records which files a bot opens through Python, by way of an audit hook.

Python cannot remove such a hook, so only a process that is there to run users' bots may record.
"""

import os
import site
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from simulator.shipped_files import STRATEGIES

_EVENTS = {"open", "ctypes.dlopen", "sqlite3.connect"}
_SYSTEM_FOLDERS = ("/etc/", "/proc/", "/sys/", "/usr/lib/", "/usr/share/", "/lib/")
_NUMBA_CACHE_SUFFIXES = (".nbi", ".nbc")
_MAX_PATHS = 10_000


class OpenedFiles:
    """The absolute paths that one bot has opened, except those of installed software."""

    #: Where the hook records. Set it while a bot's code runs.
    current: "OpenedFiles | None" = None

    def __init__(self) -> None:
        self.read: dict[str, None] = {}  # in order, without those that it had written before
        self.written: set[str] = set()
        self._ignored = _software_folders()
        _install_hook()

    def read_outside(self, folder: Path) -> list[str]:
        """Return the existing files that the bot has read outside this folder."""
        inside = f"{folder}/", f"{os.path.realpath(folder)}/"
        return [
            path
            for path in dict.fromkeys(map(_source_of_bytecode, self.read))
            if not path.startswith(inside)
            and not path.endswith(_NUMBA_CACHE_SUFFIXES)
            and os.path.isfile(path)  # noqa: PTH113 - it never raises
        ]

    def add(self, path: str, flags: int) -> None:
        if len(self.read) + len(self.written) >= _MAX_PATHS or path.startswith(self._ignored):
            return
        if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL) and path not in self.written:
            self.read[path] = None
        if flags & (os.O_WRONLY | os.O_RDWR):
            self.written.add(path)


@cache
def installed_folders() -> tuple[str, ...]:
    """Return the folders of the standard library and of installed packages, each with a slash."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple(f"{folder}/" for folder in folders)


@cache
def _software_folders() -> tuple[str, ...]:
    from simulator.engine.native.cache import root

    ours = Path(__file__).parents[2], STRATEGIES, root()
    return *_SYSTEM_FOLDERS, *installed_folders(), *(f"{f.absolute()}/" for f in ours if f)


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or (opened := OpenedFiles.current) is None:
        return
    if isinstance(path := arguments[0], str | bytes | os.PathLike):  # and not a descriptor
        flags = arguments[2] if event == "open" else os.O_RDONLY
        with suppress(OSError, ValueError):
            opened.add(os.path.abspath(os.fsdecode(path)), flags)  # noqa: PTH100


def _source_of_bytecode(path: str) -> str:
    with suppress(ValueError):
        return source_from_cache(path) if path.endswith(".pyc") else path
    return path
