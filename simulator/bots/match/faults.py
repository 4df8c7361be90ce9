"""The ways in which a bot can fail during a game, and how each is recognised and described."""

import errno
import mmap
import os
import traceback
from contextlib import ExitStack
from typing import Literal

#: What happens when memory or file descriptors run out during a bot's decision:
#: - "forfeit": the bot forfeits the game, as for any other exception.
#: - "raise": the error reaches the caller, since an earlier game or another bot may be the cause.
#: - "watch": as "forfeit", and a bot also forfeits if too little is left after its decision.
OnResourceError = Literal["forfeit", "raise", "watch"]

_SPARE_DESCRIPTORS = 8
_SPARE_BYTES = 32 * 2**20
_RESOURCE_ERRNOS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class MoveTimeout(BaseException):
    """Raised inside a bot that takes too long. `except Exception` in the bot does not catch it."""


class IllegalAnswerError(Exception):
    """The bot's own answer was illegal, as opposed to a move that it tried out on a sample."""


class ProgramError(Exception):
    """A program could not start, or has ended."""


class ReusedProgramError(Exception):
    """A program ended after playing earlier games, so the current game may not be the cause."""


def is_resource_error(error: BaseException) -> bool:
    """Return whether the error may come from running out of memory or file descriptors.

    A library may report that as any error at all, so this also checks what is left.
    """
    if isinstance(error, MemoryError | ReusedProgramError):
        return True
    if isinstance(error, OSError) and error.errno in _RESOURCE_ERRNOS:
        return True
    try:
        check_resources()
    except MemoryError:
        return True
    return isinstance(error.__cause__, MemoryError)


def check_resources() -> None:
    """Raise MemoryError unless this process can still get some memory and file descriptors."""
    try:
        with ExitStack() as taken:
            taken.enter_context(mmap.mmap(-1, _SPARE_BYTES, mmap.MAP_PRIVATE))
            for _ in range(_SPARE_DESCRIPTORS):
                taken.callback(os.close, os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        raise MemoryError(f"it left no room in its process ({error.strerror})") from None


def describe_error(error: BaseException) -> str:
    """Return the detail of a forfeit: the traceback from the bot's own first frame on."""
    if isinstance(error, ProgramError | ReusedProgramError):
        return str(error)
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("simulator."):
        frames = frames.tb_next
    report = traceback.TracebackException(type(error), error, frames)
    if isinstance(error, MoveTimeout):
        del report.stack[-1:]  # the signal handler
        if not report.stack:
            return "\n".join(getattr(error, "__notes__", ()))  # a program's standard error
    return "".join(report.format()).rstrip()
