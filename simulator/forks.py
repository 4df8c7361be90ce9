"""Refuses to work in a forked process in which polars would hang.

A fork copies polars' pool of threads, if that has started, but not the threads themselves.
"""

import os
import re
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import polars as pl

from simulator.errors import SchokolyError

_PROCESS = Path("/proc/self")
#: Linux sets this flag on a process that has forked and not yet executed a program.
_PF_FORKNOEXEC = 0x40
_IMPORTED_IN = os.getpid()
_lock = threading.Lock()


def refuse_unsafe_fork() -> None:
    """Raise SchokolyError if this process was forked from one that had used polars."""
    if _is_forked():
        with _lock:
            is_safe = _has_polars_threads(os.getpid())
        if not is_safe:
            raise SchokolyError(
                "this process was forked from one that had already used schokoly or polars, so "
                'it would hang; start it by spawn, as in multiprocessing.get_context("spawn")'
            )


def begin_call() -> None:
    """Refuse an unsafe fork, and make any fork of this process from now on count as one.

    Such a fork would also lack the threads of the workers, and inherit the locks that they hold.
    """
    refuse_unsafe_fork()
    pl.thread_pool_size()  # this starts the pool


def _is_forked() -> bool:
    try:
        flags = (_PROCESS / "stat").read_bytes().rpartition(b")")[2].split()[6]
    except OSError:
        return os.getpid() != _IMPORTED_IN
    return bool(int(flags) & _PF_FORKNOEXEC)


@cache
def _has_polars_threads(pid: int) -> bool:
    """Start polars' pool unless it has started, and tell whether its threads are running here."""
    before = set(_PROCESS.glob("task/*"))
    pl.thread_pool_size()
    return any(thread not in before or _is_of_polars(thread) for thread in _PROCESS.glob("task/*"))


def _is_of_polars(thread: Path) -> bool:
    with suppress(OSError):  # it has ended
        return bool(re.match(rb"polars-\d", (thread / "comm").read_bytes()))
    return False
