"""How a command is stopped from outside."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
_STOP_SECONDS = 2.5


@contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl-C, SIGTERM and SIGHUP raise KeyboardInterrupt, and soon after end the process anyhow."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)  # a second one would cut the clearing up short
        raise KeyboardInterrupt

    def last_resort() -> None:
        # The main thread may be deep in a query, where no handler runs. A run's folder is sound at
        # every moment, and Ray ends with this process however that ends.
        with os.fdopen(heard, "rb", buffering=0) as signals:
            while caught := signals.read(1):
                ours = signal.getsignal(caught[0]) in (interrupt, signal.SIG_IGN)
                if caught[0] in numbers and ours:  # a debugger may have taken Ctrl-C over
                    time.sleep(_STOP_SECONDS)
                    os._exit(INTERRUPTED)

    heard, told = os.pipe()
    os.set_blocking(told, False)
    wakeup = signal.set_wakeup_fd(told)
    before = [signal.signal(number, interrupt) for number in numbers]
    threading.Thread(target=last_resort, daemon=True).start()
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
        signal.set_wakeup_fd(wakeup)
        os.close(told)
