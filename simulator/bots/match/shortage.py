"""Running out of memory or descriptors, which need not be the fault of the bot that notices."""

import errno
import mmap
import os
from contextlib import ExitStack
from typing import Literal

#: What a shortage in a bot's decision does. To `watch` is also to forfeit the bot that leaves one.
OnShortage = Literal["forfeit", "raise", "watch"]

_SPARE_DESCRIPTORS = 8
_SPARE_BYTES = 32 * 2**20
_NUMBERS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class WornOutError(Exception):
    """A program ended after playing earlier games, so this game need not be the cause."""


def is_shortage(error: BaseException) -> bool:
    """A library may report one as any error at all, so this also looks at what is left."""
    if isinstance(error, MemoryError | WornOutError):
        return True
    if isinstance(error, OSError) and error.errno in _NUMBERS:
        return True
    try:
        check_room()
    except MemoryError:
        return True
    return isinstance(error.__cause__, MemoryError)


def check_room() -> None:
    try:
        with ExitStack() as taken:
            taken.enter_context(mmap.mmap(-1, _SPARE_BYTES, mmap.MAP_PRIVATE))
            for _ in range(_SPARE_DESCRIPTORS):
                taken.callback(os.close, os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        raise MemoryError(f"it left no room in its process ({error.strerror})") from None
