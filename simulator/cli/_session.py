"""What every command that plays games does around them: workers, signals, and a folder."""

import itertools
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from simulator.cli import INTERRUPTED
from simulator.cli._play_options import PlayOptions
from simulator.errors import BadInputError

if TYPE_CHECKING:
    from simulator.workers.pool import Workers

RESULTS = Path("results")
_STOP_SECONDS = 2.5


def notify(text: str) -> None:
    """Tell the user something on standard error, on one line and free of control characters."""
    from simulator.report.tables import printable

    with suppress(OSError):  # a terminal that has gone must not keep a run from closing
        print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def session(options: PlayOptions) -> Iterator["Workers"]:
    """A pool of workers. Ctrl-C or SIGTERM unwinds the block and then ends the process at once."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)  # a second one would cut the clearing up short
        # The folder is sound at every moment, and Ray ends with this process however that ends.
        last_resort = threading.Timer(_STOP_SECONDS, os._exit, [INTERRUPTED])
        last_resort.daemon = True
        last_resort.start()
        raise KeyboardInterrupt

    before = [signal.signal(number, interrupt) for number in numbers]
    try:
        import polars  # noqa: F401

        from simulator.workers.pool import Workers

        # On import, polars has system calls carry on through Ctrl-C.
        signal.siginterrupt(signal.SIGINT, True)
        with Workers(options.workers, options.address, notify) as pool:
            yield pool
    except KeyboardInterrupt:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(INTERRUPTED)  # a thread may be deep in compiled code, which cannot be stopped
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


@contextmanager
def out_folder(options: PlayOptions, command: str) -> Iterator[Path]:
    """`--out`, or else a new folder under results/, which is removed again if it stays empty."""
    if options.out is not None:
        yield options.out.expanduser()
        return
    folder = _claim(f"{command}-{time.strftime('%Y%m%d-%H%M%S')}")
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()


def _claim(name: str) -> Path:
    """Making the folder is what settles it between commands that start in the same second."""
    for count in itertools.count(1):
        folder = RESULTS / (name if count == 1 else f"{name}-{count}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise BadInputError(f"cannot make {folder}: {error.strerror}; give --out") from None
        break
    return folder
