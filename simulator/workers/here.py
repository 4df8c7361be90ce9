"""Work in this process, on a thread, so that the main thread can always answer Ctrl-C."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Here:
    """Calls functions one after another on one thread, which does not keep the process alive.

    A ThreadPoolExecutor would: at exit it waits for a bot that may never answer.
    """

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="games", daemon=True)
        self._thread.start()

    def submit(self, call: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._calls.put((future, call))
        return future

    def call(self, call: Callable[[], T]) -> T:
        future = self.submit(call)
        while not future.done():
            wait([future], 0.1)  # a signal that another thread receives ends no endless wait
        return future.result()

    def close(self, *, join: bool) -> None:
        """Drop the calls that have not begun."""
        self._closed = True
        self._calls.put(None)
        if join:
            self._thread.join()

    def _serve(self) -> None:
        while (entry := self._calls.get()) and not self._closed:
            future, call = entry
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except BaseException as error:
                    future.set_exception(error)
