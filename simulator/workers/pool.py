"""Where jobs are played: in this process, on a local Ray, or on the user's cluster."""

import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future
from functools import partial
from numbers import Integral
from typing import Self

from simulator.bots.bot import Bot
from simulator.bots.guard import prepare_bots, prepare_rules, stop_guard
from simulator.errors import BadInputError, SchokolyError
from simulator.game.house_rules import HouseRule
from simulator.progress import Progress
from simulator.workers.address import cluster_for, passed_over
from simulator.workers.here import Here, T
from simulator.workers.machine import usable_cores
from simulator.workers.on_ray import OnRay

#: About how long Ray takes to give its first games back. A shorter job is not worth starting it.
RAY_START_SECONDS = 7.0
MAX_WORKERS = 4096
#: Ray is given up once so many sessions in a row have died with no job played.
_MAX_FAILURES = 3


class Workers:
    """Where games are played, for any number of runs, so that Ray starts only once.

    `workers` is the number of Ray workers, and 0 plays in this process. Left out, Ray gets every
    usable core; this process plays until Ray is ready, and Ray never starts if only built-in bots
    play and the job is short. With `address`, or inside a Ray job, a number of `workers` caps the
    cores taken from the cluster.

    Ray starts when it is first needed, in processes of its own. It ends with `close`, with the
    `with` block, or with this process.
    """

    def __init__(self, workers: int | None = None, address: str | None = None) -> None:
        is_number = isinstance(workers, Integral) and not isinstance(workers, bool)
        if workers is not None and not (is_number and 0 <= workers <= MAX_WORKERS):
            raise BadInputError(f"--workers must be from 0 to {MAX_WORKERS}, not {workers!r}")
        #: That of the latest call to use these workers.
        self.progress = Progress()
        self._asked = None if workers is None else int(workers)
        self._address = cluster_for(address, workers)
        self._notice = None if self._address else passed_over()
        self._here = Here()
        self._lock = threading.RLock()  # an optimiser may call from several threads
        self._begin()

    def _begin(self) -> None:
        self._workers = self._asked
        self._ray: OnRay | None = None
        self._may_play_here = self._address is None and not self._asked
        self._playing_since: float | None = None
        self._prepared: set[str] = set()
        self._failures = 0
        self._cores_told: int | None = None

    def __repr__(self) -> str:
        return f"Workers({self._asked}, address={self._address!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close(wait=kind is not KeyboardInterrupt)

    def close(self, *, wait: bool = True) -> None:
        """End Ray, and without `wait` any bot that is thinking. A later run starts them afresh."""
        with self._lock:
            if self._ray:
                self._ray.close()
            self._here.close(join=wait)
            if not wait:
                stop_guard()
            self._begin()

    def check(self, bots: Collection[Bot], rules: Collection[HouseRule] = ()) -> None:
        """Load and compile house rules and users' bots. BadInputError if one cannot be."""
        if rules:
            self._here.call(partial(prepare_rules, rules))
        if own := [bot for bot in bots if not bot.source.built_in]:
            self._here.call(partial(prepare_bots, own, self.progress.say))

    def prepare(self, bots: Collection[Bot], *, timed: bool) -> None:
        """Get ready to play these bots, which have been checked."""
        if self._notice:
            self.progress.say(self._notice)
            self._notice = None
        was_running = self._ray is not None
        if timed and self._workers != 0:
            self._may_play_here = False  # a bot could lose on time to Ray's start
        if not self._may_play_here or not all(bot.source.built_in for bot in bots):
            self._start_ray()
        new = [bot for bot in bots if bot.source.digest not in self._prepared]
        if new and self._address is None:
            # Compiled here, while Ray starts, the engine is in the cache for every worker.
            self._here.call(partial(prepare_bots, new, self.progress.say))
            self._prepared.update(bot.source.digest for bot in new)
        if not self._may_play_here and not was_running:
            self._here.submit(stop_guard)  # later runs keep it, which spares each its start

    def expect(self, seconds: float) -> None:
        """Hear how long one core would take over the games that are left, as far as is known."""
        self._playing_since = self._playing_since or time.monotonic()
        if max(seconds, time.monotonic() - self._playing_since) > RAY_START_SECONDS:
            self._start_ray()

    def want(self, cores: int) -> None:
        """Hear how many cores the work that is left can use, for a cluster that can grow."""
        if self._address and (ray := self._ray):
            ray.want(min(cores, self._workers or MAX_WORKERS))

    def cores(self) -> int:
        """How many jobs can be played at once just now. SchokolyError if none ever will be."""
        with self._lock:
            if self._ray and (cause := self._ray.loss()):
                self._restart_ray(self._ray, cause)
            cores = self._ray.cores if self._ray else None
        if cores is None:
            return int(self._may_play_here)
        if self._address and cores != self._cores_told:
            self._cores_told = cores
            waiting = "" if cores else "; waiting for nodes to join"
            self._warn(f"The cluster has {cores} usable core{'s' * (cores != 1)}{waiting}.")
        return min(cores, self._workers or cores)

    def room(self) -> int:
        """How many jobs to have in flight: more than are being played, so that no core waits."""
        cores = self.cores()
        if self._address is None or self._cores_told is None:
            return 2 * cores
        # On a cluster every job in flight may get a core, and one that waits asks for a node.
        return min(max(1, 2 * cores), self._workers or 2 * MAX_WORKERS)

    def here(self, job: Callable[[], T]) -> T:
        """Do a job in this process, while Ctrl-C is still answered."""
        return self._here.call(job)

    def submit(self, job: Callable[[], T]) -> Future[T]:
        """The future raises LostJobError if the job should be submitted again."""
        with self._lock:
            if self._ray and self._ray.cores is not None:
                return self._ray.submit(job)
        return self._here.submit(job)

    def _warn(self, text: str) -> None:
        self.progress.warn(text)

    def _start_ray(self) -> None:
        with self._lock:
            if self._ray is None and self._workers != 0:
                self._ray = OnRay(self._address, self._workers or usable_cores(), self._warn)

    def _restart_ray(self, lost: OnRay, cause: str) -> None:
        self._ray = self._cores_told = None
        lost.close()
        self._failures = 0 if lost.has_delivered else self._failures + 1
        if self._failures < _MAX_FAILURES:
            self._warn(f"Ray was lost; {'connecting' if self._address else 'starting it'} again.")
            self._start_ray()
        elif self._may_play_here:
            self._warn(f"Ray keeps failing ({cause}), so this process plays on alone.")
            self._workers = 0
        else:
            raise SchokolyError(f"Ray keeps failing ({cause}); --workers 0 plays without it")
