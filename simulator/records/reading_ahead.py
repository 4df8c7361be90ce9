"""Reading parts on several threads, in flat memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Given = TypeVar("Given")
Done = TypeVar("Done")


def ahead(work: Callable[[Given], Done], jobs: Iterable[Given], threads: int) -> Iterator[Done]:
    """`map`, never more than a job for each thread ahead of the reader."""
    with ThreadPoolExecutor(threads) as executor:
        waiting: deque[Future[Done]] = deque()
        for job in jobs:
            waiting.append(executor.submit(work, job))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
