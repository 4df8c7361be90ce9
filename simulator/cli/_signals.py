"""Stopping a command on Ctrl-C, SIGTERM or SIGHUP."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
_GRACE_SECONDS = 2.5


@contextmanager
def interruptible() -> Iterator[None]:
    """Make these signals raise KeyboardInterrupt, and end the process if it does not soon exit."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
        numbers.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)  # a second signal would cut the cleanup short
        raise KeyboardInterrupt

    def watchdog() -> None:
        # No handler runs while the main thread is inside a long query. Exiting abruptly is safe:
        # a run's folder is valid at every moment, and Ray always ends with this process.
        with os.fdopen(read_end, "rb", buffering=0) as signals:
            while caught := signals.read(1):
                is_ours = signal.getsignal(caught[0]) in (interrupt, signal.SIG_IGN)
                if caught[0] in numbers and is_ours:  # a debugger may have taken Ctrl-C over
                    time.sleep(_GRACE_SECONDS)
                    os._exit(INTERRUPTED)

    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    old_wakeup_fd = signal.set_wakeup_fd(write_end)
    old_handlers = [signal.signal(number, interrupt) for number in numbers]
    threading.Thread(target=watchdog, daemon=True).start()
    try:
        yield
    finally:
        for number, handler in zip(numbers, old_handlers, strict=True):
            signal.signal(number, handler)
        signal.set_wakeup_fd(old_wakeup_fd)
        os.close(write_end)
