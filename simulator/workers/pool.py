"""Where jobs are played: in this process, on a local Ray, or on the user's cluster."""

import os
import re
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future
from functools import partial
from typing import Self

from simulator.errors import BadInputError, SchokolyError
from simulator.plugins import Bot, prepare_bots, stop_guard
from simulator.workers.here import Here, T
from simulator.workers.machine import usable_cores
from simulator.workers.on_ray import OnRay

#: About how long Ray takes to give its first games back. A shorter job is not worth starting it.
RAY_START_SECONDS = 7.0
MOST_WORKERS = 4096
#: Ray is given up once so many sessions in a row have died with no job played.
_MOST_FAILURES = 3


class Workers:
    """Workers for any number of runs. Ray starts when it is first needed, and ends with the pool.

    `workers` is the number of Ray workers, and 0 plays in this process. Left out, Ray gets every
    usable core; this process plays until Ray is ready, and Ray never starts if only built-in bots
    play and the job is short. With `address`, a number of `workers` caps the cores taken.
    """

    def __init__(
        self,
        workers: int | None = None,
        address: str | None = None,
        notify: Callable[[str], None] = lambda notice: None,
    ) -> None:
        if address is not None and workers == 0:
            raise BadInputError("--workers 0 plays in this process, so it cannot take --address")
        if address is not None:
            address = _checked(address)
        if workers is not None and not 0 <= workers <= MOST_WORKERS:
            raise BadInputError(f"--workers must be from 0 to {MOST_WORKERS}, not {workers}")
        self.notify = notify
        self._workers = workers
        self._address = address
        self._here = Here()
        self._ray: OnRay | None = None
        self._may_play_here = address is None and not workers
        self._playing_since: float | None = None
        self._prepared: set[str] = set()
        self._failures = 0
        self._cores_told: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._ray:
            self._ray.close()
        self._here.close(join=kind is not KeyboardInterrupt)

    def check(self, bots: Collection[Bot]) -> None:
        """Load and compile the users' bots among these. BadInputError if one cannot be."""
        if own := [bot for bot in bots if not bot.source.built_in]:
            self._here.call(partial(prepare_bots, own, self.notify))

    def prepare(self, bots: Collection[Bot], *, timed: bool) -> None:
        """Get ready to play these bots, which have been checked."""
        if timed and self._workers != 0:
            self._may_play_here = False  # a bot could lose on time to Ray's start
        if not self._may_play_here or not all(bot.source.built_in for bot in bots):
            self._start_ray()
        new = [bot for bot in bots if bot.source.digest not in self._prepared]
        if new and self._address is None:
            # Compiled here, while Ray starts, the engine is in the cache for every worker.
            self._here.call(partial(prepare_bots, new, self.notify))
            self._prepared.update(bot.source.digest for bot in new)
        if not self._may_play_here:
            self._here.submit(stop_guard)

    def expect(self, seconds: float) -> None:
        """Hear how long one core would take over the games that are left, as far as is known."""
        self._playing_since = self._playing_since or time.monotonic()
        if max(seconds, time.monotonic() - self._playing_since) > RAY_START_SECONDS:
            self._start_ray()

    def cores(self) -> int:
        """How many jobs can be played at once just now. SchokolyError if none ever will be."""
        if self._ray and (cause := self._ray.loss()):
            self._restart_ray(self._ray, cause)
        cores = self._ray.cores if self._ray else None
        if cores is None:
            return int(self._may_play_here)
        if self._address and cores != self._cores_told:
            self._cores_told = cores
            waiting = "" if cores else "; waiting for nodes to join"
            self.notify(f"The cluster has {cores} usable core{'s' * (cores != 1)}{waiting}.")
        return min(cores, self._workers or cores)

    def room(self) -> int:
        """How many jobs to have in flight: more than are being played, so that no core waits."""
        cores = self.cores()
        if self._address is None or self._cores_told is None:
            return 2 * cores
        # On a cluster every job in flight may get a core, and one that waits asks for a node.
        return min(max(1, 2 * cores), self._workers or 2 * MOST_WORKERS)

    def submit(self, job: Callable[[], T]) -> Future[T]:
        """The future raises LostJobError if the job should be submitted again."""
        if self._ray and self._ray.cores is not None:
            return self._ray.submit(job)
        return self._here.submit(job)

    def _start_ray(self) -> None:
        if self._ray is None and self._workers != 0:
            self._ray = OnRay(self._address, self._workers or usable_cores(), self.notify)

    def _restart_ray(self, lost: OnRay, cause: str) -> None:
        self._ray = self._cores_told = None
        lost.close()
        self._failures = 0 if lost.has_delivered else self._failures + 1
        if self._failures < _MOST_FAILURES:
            self.notify(f"Ray was lost; {'connecting' if self._address else 'starting it'} again.")
            self._start_ray()
        elif self._may_play_here:
            self.notify(f"Ray keeps failing ({cause}), so this process plays on alone.")
            self._workers = 0
        else:
            raise SchokolyError(f"Ray keeps failing ({cause}); --workers 0 plays without it")


def _checked(address: str) -> str:
    """Given "local" or nothing, Ray would start a cluster itself, and one open to the network."""
    address = address.strip()
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address != "auto" and not re.fullmatch(r"(ray://)?[^\s/]+:[0-9]{1,5}", address):
        raise BadInputError(
            f"--address takes HOST:PORT, as `ray start --head` prints it, or auto; not {address!r}"
        )
    return address
