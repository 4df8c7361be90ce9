"""Records which files a bot opens or starts through Python, by way of an audit hook.

Python cannot remove such a hook, so only a process that is there to run users' bots may record.
"""

import os
import shlex
import shutil
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, ClassVar

from simulator.bots.outside import installed_folders, is_installed, is_interpreter
from simulator.bots.source import PACKAGE_PREFIX
from simulator.scratch import cache_folder
from simulator.shipped_files import STRATEGIES

_EVENTS = {"open", "ctypes.dlopen", "sqlite3.connect", "subprocess.Popen", "os.system"}
_NUMBA_CACHE_SUFFIXES = (".nbi", ".nbc")
_ONLY_WRITES = os.O_WRONLY | os.O_TRUNC | os.O_EXCL | os.O_APPEND
_MAX_PATHS = 100_000


class OpenedFiles:
    """The absolute paths that one bot has opened, except those of installed software."""

    #: Where the hook records. Set it while a bot's code runs.
    current: ClassVar["OpenedFiles | None"] = None
    #: Whether any bot in this process has opened a file for writing.
    any_written: ClassVar[bool] = False

    def __init__(self) -> None:
        self.read: dict[str, None] = {}  # in order, without those that it had written before
        self.written: set[str] = set()
        #: Those that it has had an interpreter run. What they read in turn cannot be seen.
        self.scripts: set[str] = set()
        self._ignored = _our_folders()
        _install_hook()

    @classmethod
    @contextmanager
    def paused(cls) -> Iterator[None]:
        """Record nothing within the block, whose work is not that of the active bot."""
        before, cls.current = cls.current, None
        try:
            yield
        finally:
            cls.current = before

    def read_outside(self, folder: Path) -> list[str]:
        """Return the existing files that the bot has read outside this folder."""
        inside = f"{folder}/", f"{os.path.realpath(folder)}/"
        return [
            path
            for path in dict.fromkeys(map(_source_of_bytecode, self.read))
            if not f"{path}/".startswith(inside)
            and not path.endswith(_NUMBA_CACHE_SUFFIXES)
            and (os.path.isfile(path) or path in self.scripts)  # noqa: PTH113 - it never raises
        ]

    def add(self, path: str, flags: int) -> None:
        if path.startswith(self._ignored) or is_installed(path):
            return
        is_read = not flags & _ONLY_WRITES and path not in self.written and path not in self.read
        if is_read and len(self.read) < _MAX_PATHS and not _is_importing_a_package():
            self.read[path] = None
        if flags & (os.O_WRONLY | os.O_RDWR):
            OpenedFiles.any_written = True
            if len(self.written) < _MAX_PATHS:
                self.written.add(path)

    def add_command(self, words: Sequence[str], folder: str) -> None:
        """Record the program that a command starts in `folder`, or its interpreter's script."""
        paths = [os.path.normpath(Path(folder, word).absolute()) for word in words]
        if not words:
            return
        if not is_interpreter(words[0]):
            self.add(paths[0] if "/" in words[0] else shutil.which(words[0]) or "", os.O_RDONLY)
        elif words[0].endswith("sh") and words[1:2] == ["-c"]:
            self.add_command(shlex.split(" ".join(words[2:3])), folder)
        elif script := next(filter(os.path.exists, paths[1:]), None):
            self.scripts.add(script)
            self.add(script, os.O_RDONLY)


@cache
def _our_folders() -> tuple[str, ...]:
    folders = Path(__file__).parents[1], STRATEGIES, cache_folder()
    return tuple(f"{folder.absolute()}/" for folder in folders if folder)


def _is_importing_a_package() -> bool:
    """What an installed package reads while it is imported, such as its settings, is its own."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if str(frame.f_globals.get("__name__")).startswith(PACKAGE_PREFIX):
            break
        code = frame.f_code
        if code.co_name == "<module>" and code.co_filename.startswith(installed_folders()):
            return frame.f_globals.get("__name__") != "__main__"
    return False


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or (opened := OpenedFiles.current) is None:
        return
    with suppress(OSError, ValueError, TypeError):  # a TypeError: it is given a descriptor
        if event == "subprocess.Popen":
            _, words, folder, _ = arguments
            opened.add_command(list(map(os.fsdecode, words)), os.fsdecode(folder or "."))
        elif event == "os.system":
            opened.add_command(shlex.split(os.fsdecode(arguments[0])), ".")
        else:
            flags = arguments[2] if event == "open" else os.O_RDONLY
            opened.add(os.path.abspath(os.fsdecode(arguments[0])), flags)  # noqa: PTH100


def _source_of_bytecode(path: str) -> str:
    with suppress(ValueError):
        return source_from_cache(path) if path.endswith(".pyc") else path
    return path
