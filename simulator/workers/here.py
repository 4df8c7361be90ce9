"""Work in this process, on a thread, so that the main thread can always answer Ctrl-C."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
Calls = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]


class Here:
    """Calls functions one after another on one thread, which does not keep the process alive.

    A ThreadPoolExecutor would: at exit it waits for a bot that may never answer.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: Calls = SimpleQueue()
        self._thread: threading.Thread | None = None

    def submit(self, call: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        with self._lock:
            if self._thread is None:
                self._thread = threading.Thread(
                    target=_serve, args=[self._calls], name="games", daemon=True
                )
                self._thread.start()
            self._calls.put((future, call))
        return future

    def call(self, call: Callable[[], T]) -> T:
        future = self.submit(call)
        while not future.done():
            wait([future], 0.1)  # a signal that another thread receives ends no endless wait
        return future.result()

    def close(self, *, join: bool) -> None:
        """Cancel the calls that have not begun. A later one gets a new thread."""
        with self._lock:
            calls, thread = self._calls, self._thread
            self._calls, self._thread = SimpleQueue(), None
        with suppress(Empty):
            while entry := calls.get_nowait():
                entry[0].cancel()
        calls.put(None)
        if thread and join:
            thread.join()


def _serve(calls: Calls) -> None:
    while entry := calls.get():
        future, call = entry
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
