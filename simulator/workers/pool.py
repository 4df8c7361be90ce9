"""`Workers` decides where a job runs: in this process, on a local Ray, or on a cluster."""

import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from numbers import Integral
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

from simulator.bots.bot import Bot
from simulator.bots.supervise.client import (
    prepare_bots,
    prepare_rules,
    shared_client,
    stop_supervisor,
)
from simulator.errors import BadInputError, SchokolyError
from simulator.game.house_rules import HouseRule
from simulator.progress import Progress
from simulator.words import counted
from simulator.workers.ray_session import RaySession
from simulator.workers.resources import cluster_for, ignored_address_notice, usable_cores

T = TypeVar("T")
_CallQueue = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]

#: About how long Ray takes to return its first games. It is not started for less work than this.
RAY_START_SECONDS = 7.0
MAX_WORKERS = 4096
#: Ray is given up once this many sessions in a row have died without finishing a job.
_MAX_FAILURES = 3


class Workers:
    """The workers that play games. Any number of runs can share them, so Ray starts only once.

    `workers` is the number of Ray workers, and 0 plays in this process. By default Ray gets
    every usable core, this process plays until Ray is ready, and Ray never starts for a short run
    of built-in bots. With `address`, or inside a Ray job, `workers` caps the cores that are taken
    from the cluster.

    Ray starts when it is first needed, in processes of its own. It ends with `close`, with the
    `with` block, or with this process.
    """

    def __init__(self, workers: int | None = None, address: str | None = None) -> None:
        is_number = isinstance(workers, Integral) and not isinstance(workers, bool)
        if workers is not None and not (is_number and 0 <= workers <= MAX_WORKERS):
            raise BadInputError(f"--workers must be from 0 to {MAX_WORKERS}, not {workers!r}")
        #: Where messages go. Each call that uses these workers sets its own.
        self.progress = Progress()
        self._requested = None if workers is None else int(workers)
        self._address = cluster_for(address, workers)
        self._notice = None if self._address else ignored_address_notice()
        self._local = _LocalThread()
        self._lock = threading.RLock()  # an optimiser may call from several threads
        self._reset()

    def _reset(self) -> None:
        self._worker_count = self._requested
        self._ray: RaySession | None = None
        self._may_play_locally = self._address is None and not self._requested
        self._playing_since: float | None = None
        self._prepared: set[str] = set()
        self._failures = 0
        self._reported_cores: int | None = None

    def __repr__(self) -> str:
        return f"Workers({self._requested}, address={self._address!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close(wait=kind is not KeyboardInterrupt)

    def close(self, *, wait: bool = True) -> None:
        """End Ray. `wait=False` also kills a bot that is thinking. A later run restarts both."""
        with self._lock:
            if self._ray:
                self._ray.close()
            self._local.close(join=wait)
            if not wait:
                stop_supervisor()
            self._reset()

    def release_files(self) -> None:
        """Let Ray drop the bots' files that it holds. A job that needs them sends them again."""
        if ray := self._ray:
            ray.release_sources()

    def check(self, bots: Collection[Bot], rules: Collection[HouseRule] = ()) -> None:
        """Load and compile house rules and users' bots. Raises BadInputError on failure."""
        if rules:
            self.run_locally(partial(prepare_rules, rules))
        if users_bots := [bot for bot in bots if not bot.source.built_in]:
            self.run_locally(partial(prepare_bots, users_bots, self.progress.say))

    def prepare(self, bots: Collection[Bot], *, timed: bool) -> None:
        """Get ready to play these checked bots. `timed` is whether moves have a time limit."""
        if self._notice:
            self.progress.say(self._notice)
            self._notice = None
        was_running = self._ray is not None
        if timed and self._worker_count != 0:
            self._may_play_locally = False  # Ray's start could make a bot here lose on time
        if not self._may_play_locally or not all(bot.source.built_in for bot in bots):
            self._start_ray()
        new = [bot for bot in bots if bot.source.digest not in self._prepared]
        if new and self._address is None:
            # Compiled here, while Ray starts, the engine is in the cache for every worker.
            self.run_locally(partial(prepare_bots, new, self.progress.say))
            self._prepared.update(bot.source.digest for bot in new)
        if not self._may_play_locally and not was_running:
            # Ray plays from now on, so the local supervisor would only idle. It is stopped just
            # this once, or every later run would have to start it again to check its bots.
            self._local.submit(shared_client.stop_when_idle)

    def start_ray_if_worthwhile(self, seconds_left: float) -> None:
        """Start Ray if the work left for one core, or the time spent so far, outlasts its start."""
        self._playing_since = self._playing_since or time.monotonic()
        if max(seconds_left, time.monotonic() - self._playing_since) > RAY_START_SECONDS:
            self._start_ray()

    def request_cores(self, cores: int) -> None:
        """Ask the cluster's autoscaler, if there is one, for this many cores. 0 releases them."""
        if self._address and (ray := self._ray):
            ray.request_cores(min(cores, self._worker_count or MAX_WORKERS))

    def cores(self) -> int:
        """Return how many jobs can run at once now, and restart Ray if it has died.

        Raises SchokolyError if no job will ever run.
        """
        with self._lock:
            if self._ray and (cause := self._ray.cause_of_death()):
                self._restart_ray(self._ray, cause)
            cores = self._ray.cores if self._ray else None
        if cores is None:
            return int(self._may_play_locally)
        if self._address and cores != self._reported_cores:
            self._reported_cores = cores
            waiting = "" if cores else "; waiting for nodes to join"
            self._warn(f"The cluster has {counted(cores, 'usable core')}{waiting}.")
        return min(cores, self._worker_count or cores)

    def max_in_flight(self) -> int:
        """Return how many jobs to keep submitted: more than can run, so that no core waits."""
        cores = self.cores()
        if self._address is None or self._reported_cores is None:
            return 2 * cores
        # On a cluster every job in flight may get a core, and one that waits asks for a node.
        return min(max(1, 2 * cores), self._worker_count or 2 * MAX_WORKERS)

    def run_locally(self, job: Callable[[], T]) -> T:
        """Run a job in this process, in such a way that Ctrl-C still works."""
        future = self._local.submit(job)
        while not future.done():
            wait([future], 0.1)  # without a timeout, a signal to another thread would go unseen
        return future.result()

    def submit(self, job: Callable[[], T]) -> Future[T]:
        """Start a job. The future raises LostJobError if the job should be submitted again."""
        with self._lock:
            if self._ray and self._ray.cores is not None:
                return self._ray.submit(job)
        return self._local.submit(job)

    def _warn(self, text: str) -> None:
        self.progress.warn(text)

    def _start_ray(self) -> None:
        with self._lock:
            if self._ray is None and self._worker_count != 0:
                self._ray = RaySession(
                    self._address, self._worker_count or usable_cores(), self._warn
                )

    def _restart_ray(self, lost: RaySession, cause: str) -> None:
        self._ray = self._reported_cores = None
        lost.close()
        self._failures = 0 if lost.has_delivered else self._failures + 1
        if self._failures < _MAX_FAILURES:
            self._warn(f"Ray was lost; {'connecting' if self._address else 'starting it'} again.")
            self._start_ray()
        elif self._may_play_locally:
            self._warn(f"Ray keeps failing ({cause}), so this process plays on alone.")
            self._worker_count = 0
        else:
            raise SchokolyError(f"Ray keeps failing ({cause}); --workers 0 plays without it")


class _LocalThread:
    """Runs jobs one after another on a daemon thread, so the main thread can answer Ctrl-C.

    A ThreadPoolExecutor will not do: at exit it waits for a bot that may never answer.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: _CallQueue = SimpleQueue()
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

    def close(self, *, join: bool) -> None:
        """Cancel the calls that have not begun. A later call gets a new thread."""
        with self._lock:
            calls, thread = self._calls, self._thread
            self._calls, self._thread = SimpleQueue(), None
        with suppress(Empty):
            while entry := calls.get_nowait():
                entry[0].cancel()
        calls.put(None)
        if thread and join:
            thread.join()


def _serve(calls: _CallQueue) -> None:
    while entry := calls.get():
        future, call = entry
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
