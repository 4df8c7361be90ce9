"""The loop that keeps the workers busy with jobs, and submits the lost ones again."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Generic, Protocol, TypeVar

from simulator.errors import SchokolyError
from simulator.workers.pool import Workers
from simulator.workers.ray_session import LostJobError

Output = TypeVar("Output")

#: Machines do vanish, but a job that loses this many workers is probably what kills them.
MAX_LOSSES = 12
_POLL_SECONDS = 0.1


@dataclass
class Task(Generic[Output]):
    """A job for a worker, and what to do with its result."""

    #: What the job is, for an error message.
    description: str
    #: It is pickled and called on a worker, perhaps more than once.
    job: Callable[[], Any]
    #: It is called here with the job's result, may give the source more work, and returns outputs.
    on_result: Callable[[Any], list[Output]]
    losses: int = 0


class TaskSource(Protocol[Output]):
    def __bool__(self) -> bool:
        """Whether a task is ready now. More may become ready as results arrive."""

    def next_task(self, cores: int) -> Task[Output]:
        """Hand out a task, given how many cores share the work."""

    def seconds_left(self) -> float:
        """Estimate how long one core would take over the tasks not yet handed out."""

    def useful_cores(self) -> int:
        """Estimate how many cores are worth asking an autoscaler for."""


def run_tasks(workers: Workers, source: TaskSource[Output]) -> Generator[Output, None, None]:
    """Run all of a source's tasks, and yield their outputs in the order in which they finish.

    A task is only taken when a worker is about to need it, so memory stays bounded. Close the
    generator to stop early.
    """
    in_flight: dict[Future[Any], Task[Output]] = {}
    finished: SimpleQueue[Future[Any]] = SimpleQueue()
    retries: deque[Task[Output]] = deque()

    def submit_more() -> None:
        if source:
            workers.start_ray_if_worthwhile(source.seconds_left())
        workers.request_cores(source.useful_cores())
        limit, cores = workers.max_in_flight(), workers.cores()
        while (retries or source) and len(in_flight) < limit:
            task = retries.popleft() if retries else source.next_task(cores)
            future = workers.submit(task.job)
            in_flight[future] = task
            future.add_done_callback(finished.put)

    try:
        while source or retries or in_flight:
            submit_more()
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            task = in_flight.pop(future)
            try:
                result = future.result()
            except LostJobError as error:
                _count_loss(task, error)
                retries.append(task)
                continue
            outputs = task.on_result(result)
            submit_more()  # now, since the caller may spend a while writing the outputs
            yield from outputs
    finally:
        workers.request_cores(0)
        for future in in_flight:
            future.cancel()


def _count_loss(task: Task[Any], error: LostJobError) -> None:
    if error.cause is None:
        return
    task.losses += 1
    if task.losses == MAX_LOSSES:
        raise SchokolyError(
            f"workers were lost {MAX_LOSSES} times over {task.description} ({error.cause}); "
            "are they short of memory?"
        )
