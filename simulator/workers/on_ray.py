"""Ray's workers as the command sees them: through a relay process, which it starts and ends."""

import contextlib
import itertools
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing.connection import Pipe
from queue import SimpleQueue
from typing import Any

from simulator.bots.surroundings import place
from simulator.errors import SchokolyError
from simulator.workers import relay
from simulator.workers.address import CLIENT
from simulator.workers.relay.demand import RELEASE_SECONDS
from simulator.workers.relay.messages import (
    Cores,
    Done,
    Failed,
    Lost,
    Notice,
    Play,
    Start,
    Want,
    release,
)
from simulator.workers.relay.sandbox import PRIVATE_VARIABLES, Sandbox, kill_session
from simulator.workers.relay.worker import pack

ANSWER_SECONDS = 20
#: For a client the head must start a process, and Ray itself waits half a minute for that.
_CLIENT_SECONDS = 60
#: It is usually Ray's issue 63202: gRPC's handlers kill the process as the head forks it.
_CLIENT_REFUSED = (
    "its head failed to start a process for this client, as Ray now and then does; "
    "try again, or start the head with GRPC_ENABLE_FORK_SUPPORT=0"
)
#: Machines vanish, but a job that is lost so often takes them with it.
MAX_LOSSES = 12
#: An estimate of the work left wavers, and the autoscaler need not hear of less than this share.
_WAVER = 0.25


class LostJobError(Exception):
    """A job did not come back, through no fault of its own. The argument is the cause, if any."""


class OnRay:
    """One session with Ray. Creating it returns at once; `cores` is None until Ray is ready."""

    def __init__(
        self, address: str | None, workers: int | None, notify: Callable[[str], None]
    ) -> None:
        self.cores: int | None = None
        self.has_delivered = False
        self._address = address
        self._notify = notify
        self._began = time.monotonic()
        self._tickets = itertools.count()
        self._futures: dict[int, Future[Any]] = {}
        self._sent: set[str] = set()
        self._sending = threading.Lock()
        self._environment, self._changed = dict(os.environ), set(PRIVATE_VARIABLES)
        self._failure: str | None = None
        self._wanted, self._has_asked = 0, False
        self._ended = threading.Event()
        # Sending may block, which the main thread must never do.
        self._outbox: SimpleQueue[Start | Play | Want | None] = SimpleQueue()
        self._outbox.put(Start(address, workers, release(with_bots=address is not None)))
        self._sandbox = Sandbox()
        self._log = self._sandbox.path / "relay.log"
        self._relay, theirs = Pipe()
        with theirs, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", relay.__name__, str(theirs.fileno())],
                cwd=self._sandbox.path,
                env=self._sandbox.environment(local=address is None),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        for target in (self._send, self._receive):
            threading.Thread(target=target, daemon=True).start()

    def submit(self, job: Callable[[], Any]) -> Future[Any]:
        packed, sources = pack(job)
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()  # it cannot be called back
        with self._sending:  # or another thread's job could get there before its files
            new = {key: pickle.dumps(sources[key]) for key in sources.keys() - self._sent}
            self._sent.update(new)
            self._futures[ticket := next(self._tickets)] = future
            self._outbox.put(Play(ticket, packed, list(sources), new, *self._surroundings()))
        return future

    def want(self, cores: int) -> None:
        """Ask the cluster's autoscaler for so many cores in all. 0 releases them."""
        if abs(cores - self._wanted) > _WAVER * self._wanted:
            self._wanted, self._has_asked = cores, True
            self._outbox.put(Want(cores))

    def loss(self) -> str | None:
        """Why this session has died, if it has. SchokolyError if another would do no better."""
        if self._failure:
            raise SchokolyError(self._failure)
        cause = self._cause() if self._ended.is_set() else None
        if not self._address and self.cores is None:
            self._sandbox.check_room()
        if self._address and self.cores is None:
            if cause:
                cause = _CLIENT_REFUSED if "Initialization failure from server" in cause else cause
                raise SchokolyError(f"cannot use the Ray cluster at {self._address}: {cause}")
            most = _CLIENT_SECONDS if self._address.startswith(CLIENT) else ANSWER_SECONDS
            if time.monotonic() - self._began > most:
                raise SchokolyError(f"no Ray cluster answered at {self._address} within {most} s")
        return cause

    def close(self) -> None:
        """End the session at once. Jobs that have not come back are lost."""
        self._outbox.put(None)
        if self._has_asked and self.cores is not None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(RELEASE_SECONDS + 1)  # it releases the cores, and then ends
        self._process.kill()
        kill_session(self._process.pid)
        self._process.wait()
        self._sandbox.remove()
        self._ended.wait(1)
        while self._futures:
            self._futures.popitem()[1].set_exception(LostJobError("Ray stopped"))

    def _surroundings(self) -> tuple[dict[str, str | None], str | None]:
        """A local worker follows this process, which may have moved since Ray started."""
        if self._address:
            return {}, None
        folder, environment = place()
        changed = (name for name, _ in environment.items() ^ self._environment.items())
        self._changed.update(name for name in changed if not name.startswith(("RAY_", "PYTHON")))
        return {name: environment.get(name) for name in self._changed}, folder

    def _send(self) -> None:
        with contextlib.suppress(OSError):
            while message := self._outbox.get():
                self._relay.send(message)
            self._relay.send(None)

    def _receive(self) -> None:
        try:
            with contextlib.suppress(EOFError, OSError):
                while True:
                    self._handle(self._relay.recv())
        finally:
            self._ended.set()

    def _handle(self, message: Cores | Done | Lost | Notice | Failed) -> None:
        match message:
            case Cores(usable):
                self.cores = usable
            case Done(ticket, pickled):
                result = pickle.loads(pickled)
                if not isinstance(result, SchokolyError):
                    self.has_delivered = True
                    self._futures.pop(ticket).set_result(result)
                else:
                    self._futures.pop(ticket).set_exception(result)
            case Lost(ticket, cause):
                self._futures.pop(ticket).set_exception(LostJobError(cause))
            case Notice(text):
                self._notify(text)
            case Failed(cause):
                self._failure = cause

    def _cause(self) -> str:
        with contextlib.suppress(OSError, IndexError):
            return self._log.read_text(errors="replace").strip().splitlines()[-1][:300]
        return "its driver was killed"
