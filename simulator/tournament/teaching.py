"""Taking courses through the workers, several at a time."""

import math
from collections import deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

from simulator.errors import SchokolyError
from simulator.learning.course import STEPS, Course, Job
from simulator.records.weights import Learnt
from simulator.workers.on_ray import MAX_LOSSES, LostJobError
from simulator.workers.pool import Workers

Key = TypeVar("Key")

_POLL_SECONDS = 0.1


class _Step:
    """The jobs that a course awaits."""

    def __init__(self, key: Any, course: Course, jobs: list[Job], number: int) -> None:
        self.key, self.course, self.jobs, self.number = key, course, jobs, number
        self.results: dict[int, Any] = {}
        self.losses = 0


def learn_all(
    workers: Workers,
    courses: Mapping[Key, Course],
    on_progress: Callable[[float], None] = lambda done: None,
) -> Generator[tuple[Key, Learnt], None, None]:
    """Give each as it ends. A course begins only when cores would idle, so few are half done.

    `on_progress` is given how many are done, with a fraction for those under way.
    """
    unbegun, ended = deque(courses.items()), 0
    waiting: deque[tuple[_Step, int]] = deque()
    flying: dict[Future[Any], tuple[_Step, int]] = {}

    def advance(key: Key, course: Course, results: Any, number: int) -> None:
        step = _Step(key, course, course.send(results), number)
        waiting.extendleft((step, job) for job in reversed(range(len(step.jobs))))

    workers.expect(math.inf)  # even one fit is worth starting Ray for
    try:
        while unbegun or waiting or flying:
            workers.want(len(courses) - ended)
            while len(flying) < workers.room() and (waiting or unbegun):
                if not waiting:
                    advance(*unbegun.popleft(), None, 0)
                step, job = waiting.popleft()
                flying[workers.submit(step.jobs[job])] = step, job
            # With nothing in flight, `wait` would return at once.
            for future in wait(flying or [Future[Any]()], _POLL_SECONDS, FIRST_COMPLETED).done:
                step, job = flying.pop(future)
                try:
                    step.results[job] = future.result()
                except LostJobError as lost:
                    _count_loss(step, lost)
                    waiting.appendleft((step, job))
                if len(step.results) == len(step.jobs):
                    results = [step.results[each] for each in range(len(step.jobs))]
                    try:
                        advance(step.key, step.course, results, step.number + 1)
                    except StopIteration as end:
                        ended += 1
                        yield step.key, end.value
            under_way = {step for step, _ in (*waiting, *flying.values())}
            steps = (each.number + len(each.results) / len(each.jobs) for each in under_way)
            on_progress(ended + sum(min(done / STEPS, 1) for done in steps))
    finally:
        workers.want(0)
        for future in flying:
            future.cancel()


def _count_loss(step: _Step, lost: LostJobError) -> None:
    step.losses += bool(lost.args[0])
    if step.losses > MAX_LOSSES * 4:  # one loss takes several of a step's jobs
        raise SchokolyError(f"workers keep being lost while learning ({lost.args[0]})")
