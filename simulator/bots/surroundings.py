"""What a process has only one of, kept apart for each bot; and the files that a bot opens.

Only a process that runs users' bots may use this: Python cannot remove an audit hook.
"""

import os
import random
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

import numpy as np

import simulator
from simulator.bots.pickling import installed_folders
from simulator.shipped_files import STRATEGIES

_MOVES = {"os.chdir", "os.putenv", "os.unsetenv"}
_OPENINGS = {"open", "ctypes.dlopen", "sqlite3.connect"}
_SYSTEM = ("/etc/", "/proc/", "/sys/", "/usr/lib/", "/usr/share/", "/lib/")
_MAX_PATHS = 10_000
_LEGACY: Any = np.random  # its stubs lack some of its functions


class _Generators:
    """The state of the global generators of `random` and of NumPy."""

    def __init__(self) -> None:
        self._random, self._bits = random.Random().getstate(), np.random.MT19937()
        self._spare: object = None

    def replace(self, other: "_Generators") -> None:
        other._random, other._bits = random.getstate(), _LEGACY.get_bit_generator()
        state = _LEGACY.get_state(legacy=False)
        other._spare = state if state["has_gauss"] else None  # normals are drawn in pairs
        random.setstate(self._random)
        _LEGACY.set_bit_generator(self._bits)
        if self._spare:
            _LEGACY.set_state(self._spare)


#: Exchanging generators costs more than a quick decision, and unseeded ones are all alike.
_UNSEEDED = _Generators()


class Surroundings:
    """The working folder, the environment, the global generators and Python's own settings."""

    current: "Surroundings | None" = None
    _moved = False  # whether the folder or the environment may have changed

    def __init__(self, main: Callable[[], object] = object, *, seeds: bool = False) -> None:
        """`main` gives what stands in for `__main__`. `seeds`: it may seed a global generator."""
        self.main = main
        self.read: dict[str, None] = {}  # in order, leaving out what it wrote first
        self.written: set[str] = set()
        self._keep(moved=True)
        self._path, self._filters = list(sys.path), list(warnings.filters)
        self._generators = _Generators() if seeds else _UNSEEDED

    def enter(self) -> None:
        """Put these in force. It is called before each decision, so it must be quick."""
        left = Surroundings.current or _neutral()
        if left is self:
            return
        left._keep(Surroundings._moved or left is _neutral())
        if self._place != left._place:
            settle(*self._place)
        if self._errors != left._errors:
            np.seterr(**self._errors)
        sys.setrecursionlimit(self._depth)
        sys.path, sys.stdout, sys.stderr = self._path, *self._streams
        warnings.filters = self._filters
        if self._generators is not left._generators:
            self._generators.replace(left._generators)
        Surroundings.current, Surroundings._moved = self, False

    @contextmanager
    def entered(self) -> Iterator[None]:
        self.enter()
        try:
            yield
        finally:
            leave()

    def outside(self, own: Path) -> list[str]:
        """The files that it has read, but for those under `own` and those of installed software."""
        known = f"{own}/", f"{os.path.realpath(own)}/"
        paths = dict.fromkeys(map(_source_of, self.read))
        unknown = (p for p in paths if not p.startswith(known) and not p.endswith((".nbi", ".nbc")))
        return [path for path in unknown if os.path.isfile(path)]  # noqa: PTH113 - never raises

    def _keep(self, moved: bool) -> None:
        if moved:
            self._place = _shared(*place())
        self._errors = np.geterr()
        self._depth, self._streams = sys.getrecursionlimit(), (sys.stdout, sys.stderr)
        self._path, self._filters = sys.path, warnings.filters  # type: ignore[assignment]


def leave() -> None:
    """Put back what was in force before any bot's."""
    if Surroundings.current:
        _neutral().enter()


def place() -> tuple[str | None, dict[str, str]]:
    """The working folder, unless it has been deleted, and the environment."""
    with suppress(OSError):
        return str(Path.cwd()), dict(os.environ)
    return None, dict(os.environ)


def settle(folder: str | None, environment: dict[str, str]) -> None:
    """Go to what `place` gave."""
    with suppress(OSError):
        os.chdir(folder or ".")
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update({k: v for k, v in environment.items() if os.environ.get(k) != v})


def _shared(folder: str | None, environment: dict[str, str]) -> tuple[str | None, dict[str, str]]:
    """Equal environments are one object, which is compared in no time."""
    return folder, _environment(tuple(environment.items()))


@lru_cache(16)
def _environment(items: tuple[tuple[str, str], ...]) -> dict[str, str]:
    return dict(items)


@cache
def _neutral() -> Surroundings:
    _software()  # finding out opens files
    sys.addaudithook(_on_event)
    vars(sys.modules["__main__"])["__getattr__"] = _in_the_bots_file
    return Surroundings()


def _in_the_bots_file(name: str) -> object:
    """A model that a bot's own file pickled, run as a script, has its classes in `__main__`."""
    if name.startswith("__") or not Surroundings.current:
        raise AttributeError(name)
    return getattr(Surroundings.current.main(), name)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _OPENINGS:
        bot = Surroundings.current
        if bot and bot is not _neutral() and isinstance(arguments[0], str | bytes | os.PathLike):
            with suppress(OSError, ValueError):
                _note(bot, os.path.abspath(os.fsdecode(arguments[0])), event, arguments)  # noqa: PTH100
    elif event in _MOVES:
        Surroundings._moved = True


def _note(bot: Surroundings, path: str, event: str, arguments: tuple[Any, ...]) -> None:
    if len(bot.read) + len(bot.written) < _MAX_PATHS and not path.startswith(_software()):
        flags = arguments[2] if event == "open" else os.O_RDONLY
        if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL) and path not in bot.written:
            bot.read[path] = None
        if flags & (os.O_WRONLY | os.O_RDWR):
            bot.written.add(path)


def _source_of(path: str) -> str:
    with suppress(ValueError):
        return source_from_cache(path) if path.endswith(".pyc") else path
    return path


@cache
def _software() -> tuple[str, ...]:
    from simulator.engine.native.cache import root

    ours = Path(simulator.__file__).parent, STRATEGIES, root()
    return *_SYSTEM, *installed_folders(), *(f"{folder.absolute()}/" for folder in ours if folder)
