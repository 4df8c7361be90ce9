"""Gives each bot its own copy of the state that a process has only once.

That is the working folder, the environment, the global random generators, `sys.path`, the standard
streams, the recursion limit, the warning filters and NumPy's error settings. Bots share a process,
so without this one bot could change how another plays. Only a process that is there to run users'
bots may activate a state, since that installs an audit hook, which Python cannot remove.
"""

import os
import random
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from simulator.bots.opened_files import OpenedFiles

#: The audit events that change the working folder or the environment.
_CHANGES = {"os.chdir", "os.putenv", "os.unsetenv"}
_NUMPY_RANDOM: Any = np.random  # its stubs lack some of its functions


class _Generators:
    """A state of the global generators of `random` and of NumPy."""

    def __init__(self) -> None:
        self._python, self._numpy = random.Random().getstate(), np.random.MT19937()
        self._with_spare_normal: object = None

    def save(self) -> None:
        self._python, self._numpy = random.getstate(), _NUMPY_RANDOM.get_bit_generator()
        # NumPy draws normals in pairs, and keeps the second outside its bit generator.
        state = _NUMPY_RANDOM.get_state(legacy=False)
        self._with_spare_normal = state if state["has_gauss"] else None

    def restore(self) -> None:
        random.setstate(self._python)
        _NUMPY_RANDOM.set_bit_generator(self._numpy)
        if self._with_spare_normal:
            _NUMPY_RANDOM.set_state(self._with_spare_normal)


#: Swapping generators takes longer than a quick decision, so bots that never seed them share these.
_SHARED_GENERATORS = _Generators()


class ProcessState:
    """One bot's state, which begins as a copy of the present one."""

    active: "ProcessState | None" = None
    #: Reading the folder and the environment takes longer than a quick decision, so they are saved
    #: only after an audit hook has set this.
    has_changed = False

    def __init__(
        self,
        main_module: Callable[[], object] = object,
        opened: OpenedFiles | None = None,
        *,
        own_generators: bool = False,
    ) -> None:
        """While it is active, `main_module()` stands in for `__main__`, and `opened` records."""
        self.main_module, self._opened = main_module, opened
        self._generators = _Generators() if own_generators else _SHARED_GENERATORS
        self._save(with_environment=True)
        self._path, self._filters = list(sys.path), list(warnings.filters)

    def activate(self) -> None:
        """Save the active state and put this one in force. It runs before each decision."""
        previous = ProcessState.active or _default_state()
        if previous is self:
            return
        previous._save(with_environment=ProcessState.has_changed)
        if self._folder != previous._folder or self._environment is not previous._environment:
            set_folder_and_environment(self._folder, self._environment)
        if self._numpy_errors != previous._numpy_errors:
            np.seterr(**self._numpy_errors)
        if self._generators is not previous._generators:
            previous._generators.save()
            self._generators.restore()
        sys.setrecursionlimit(self._recursion_limit)
        sys.path, warnings.filters = self._path, self._filters
        sys.stdout, sys.stderr = self._streams
        ProcessState.active, OpenedFiles.current = self, self._opened
        ProcessState.has_changed = False

    def _save(self, *, with_environment: bool) -> None:
        if with_environment:
            self._folder, environment = folder_and_environment()
            self._environment = _interned(frozenset(environment.items()))
        self._numpy_errors = np.geterr()
        self._recursion_limit, self._streams = sys.getrecursionlimit(), (sys.stdout, sys.stderr)
        self._path, self._filters = sys.path, warnings.filters  # type: ignore[assignment]


def restore_default_state() -> None:
    """Put back the state that was in force before any bot's."""
    if ProcessState.active:
        _default_state().activate()


def folder_and_environment() -> tuple[str | None, dict[str, str]]:
    """Return the working folder, or None if it has been deleted, and the environment."""
    try:
        return str(Path.cwd()), dict(os.environ)
    except OSError:
        return None, dict(os.environ)


def set_folder_and_environment(folder: str | None, environment: Mapping[str, str]) -> None:
    with suppress(OSError):
        os.chdir(folder or ".")
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update({name: v for name, v in environment.items() if os.environ.get(name) != v})


@lru_cache(16)
def _interned(environment: frozenset[tuple[str, str]]) -> dict[str, str]:
    """Return one object for equal environments, so that they can be compared by identity."""
    return dict(environment)


@cache
def _default_state() -> ProcessState:
    vars(sys.modules["__main__"])["__getattr__"] = _look_in_active_bot
    sys.addaudithook(_note_change)
    return ProcessState()


def _note_change(event: str, arguments: object) -> None:
    if event in _CHANGES:
        ProcessState.has_changed = True


def _look_in_active_bot(name: str) -> object:
    """Find the classes of a model that the bot's own file pickled when it ran as `__main__`."""
    if name.startswith("__") or not ProcessState.active:
        raise AttributeError(name)
    return getattr(ProcessState.active.main_module(), name)
