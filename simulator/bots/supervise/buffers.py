"""Writes out what bots have buffered. It acts on the whole process, so on no other than theirs."""

import atexit
import ctypes
import gc
import io
import logging
import sys
from contextlib import suppress

from simulator.bots.match.programs import Program
from simulator.bots.opened_files import OpenedFiles


def flush_output() -> None:
    """Have the bots write out all that they have buffered."""
    Program.finish_all(only_logging=True)
    flush_files()


def flush_files() -> None:
    _end_files("flush")


def finish() -> None:
    """Let the bots end as a program does. This process must end next."""
    Program.finish_all()
    atexit._run_exitfuncs()
    logging.shutdown()
    _end_files("close")


def _end_files(method: str) -> None:
    """Flush or close every open file, each before any that it may write into."""
    objects = gc.get_objects() if OpenedFiles.any_written else []
    kinds = {kind for kind in set(map(type, objects)) if issubclass(kind, io.IOBase)}
    files = [each for each in objects if type(each) in kinds]
    files.sort(key=_layer)
    for file in files:
        with suppress(Exception):  # it is closed already, or its disk is full
            getattr(file, method)()
    sys.stderr.flush()
    ctypes.CDLL(None).fflush(None)  # for libraries written in C


def _layer(file: object) -> int:
    if isinstance(file, io.TextIOBase):
        return 0
    if isinstance(file, io.RawIOBase):
        return 3
    return 2 if isinstance(file, io.BufferedWriter | io.BufferedRandom) else 1  # such as gzip's
