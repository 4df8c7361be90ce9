"""The command's side of a session with Ray, which it drives through a relay process."""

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

from simulator.bots.load.process_state import folder_and_environment
from simulator.errors import SchokolyError
from simulator.workers import relay
from simulator.workers.relay.demand import RELEASE_SECONDS
from simulator.workers.relay.messages import (
    Cores,
    Done,
    Failed,
    Lost,
    Notice,
    ReleaseSources,
    RequestCores,
    Start,
    Submit,
    code_version,
)
from simulator.workers.relay.sandbox import PRIVATE_VARIABLES, Sandbox, kill_session
from simulator.workers.relay.worker import pack_job
from simulator.workers.resources import CLIENT_SCHEME

CONNECT_SECONDS = 20
#: For a client the head must start a process, and Ray itself waits half a minute for that.
_CLIENT_CONNECT_SECONDS = 60
#: The usual cause is Ray's issue 63202: gRPC's handlers kill the process as the head forks it.
_CLIENT_REFUSED = (
    "its head failed to start a process for this client, as Ray now and then does; "
    "try again, or start the head with GRPC_ENABLE_FORK_SUPPORT=0"
)
#: Estimates of the work left are noisy, so a request for cores must change by this share to count.
_MIN_REQUEST_CHANGE = 0.25


class LostJobError(Exception):
    """A job's worker was lost, so the job should be submitted again."""

    def __init__(self, cause: str | None) -> None:
        super().__init__(cause)
        #: None if the job never began, and so cannot be to blame.
        self.cause = cause


class RaySession:
    """One session with Ray. Creating it returns at once; `cores` is None until Ray is ready."""

    def __init__(self, address: str | None, workers: int, warn: Callable[[str], None]) -> None:
        self.cores: int | None = None
        self.has_delivered = False
        self._address = address
        self._warn = warn
        self._started = time.monotonic()
        self._job_ids = itertools.count()
        self._futures: dict[int, Future[Any]] = {}
        self._sent_sources: set[str] = set()
        self._submit_lock = threading.Lock()
        self._initial_environment = dict(os.environ)
        self._changed_variables = set(PRIVATE_VARIABLES)
        self._failure: str | None = None
        self._requested_cores, self._has_requested = 0, False
        self._ended = threading.Event()
        # Sending may block, which the main thread must never do.
        self._outbox: SimpleQueue[Start | Submit | ReleaseSources | RequestCores | None]
        self._outbox = SimpleQueue()
        self._outbox.put(Start(address, workers, code_version(with_bots=address is not None)))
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
        packed, sources = pack_job(job)
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()  # a job that was sent cannot be cancelled
        with self._submit_lock:  # or another thread's job could arrive before its files
            variables, folder = self._worker_environment()
            new = {key: pickle.dumps(sources[key]) for key in sources.keys() - self._sent_sources}
            self._sent_sources.update(new)
            job_id = next(self._job_ids)
            self._futures[job_id] = future
            self._outbox.put(Submit(job_id, packed, list(sources), new, variables, folder))
        return future

    def release_sources(self) -> None:
        with self._submit_lock:
            self._sent_sources.clear()
            self._outbox.put(ReleaseSources())

    def request_cores(self, cores: int) -> None:
        """Ask the cluster's autoscaler for this many cores in all. 0 releases them."""
        if abs(cores - self._requested_cores) > _MIN_REQUEST_CHANGE * self._requested_cores:
            self._requested_cores, self._has_requested = cores, True
            self._outbox.put(RequestCores(cores))

    def cause_of_death(self) -> str | None:
        """Return why the session has ended, or None while it lives.

        Raises SchokolyError if a new session would do no better.
        """
        if self._failure:
            raise SchokolyError(self._failure)
        cause = self._last_log_line() if self._ended.is_set() else None
        if not self._address and self.cores is None:
            self._sandbox.check_disk_space()
        if self._address and self.cores is None:
            if cause:
                if "Initialization failure from server" in cause:
                    cause = _CLIENT_REFUSED
                raise SchokolyError(f"cannot use the Ray cluster at {self._address}: {cause}")
            is_client = self._address.startswith(CLIENT_SCHEME)
            limit = _CLIENT_CONNECT_SECONDS if is_client else CONNECT_SECONDS
            if time.monotonic() - self._started > limit:
                raise SchokolyError(f"no Ray cluster answered at {self._address} within {limit} s")
        return cause

    def close(self) -> None:
        """End the session at once. Jobs that have not come back are lost."""
        self._outbox.put(None)
        if self._has_requested and self.cores is not None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(RELEASE_SECONDS + 1)  # it releases the cores, and then ends
        self._process.kill()
        kill_session(self._process.pid)
        self._process.wait()
        self._sandbox.remove()
        self._ended.wait(1)
        while self._futures:
            self._futures.popitem()[1].set_exception(LostJobError("Ray stopped"))

    def _worker_environment(self) -> tuple[dict[str, str | None], str | None]:
        """Return the variables and working folder that a local worker must take from this process.

        Both may have changed since Ray started.
        """
        if self._address:
            return {}, None
        folder, environment = folder_and_environment()
        changed = (name for name, _ in environment.items() ^ self._initial_environment.items())
        self._changed_variables.update(
            name for name in changed if not name.startswith(("RAY_", "PYTHON"))
        )
        return {name: environment.get(name) for name in self._changed_variables}, folder

    def _send(self) -> None:
        with contextlib.suppress(OSError):
            while (message := self._outbox.get()) is not None:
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
            case Done(job_id, pickled):
                result = pickle.loads(pickled)
                if isinstance(result, SchokolyError):
                    self._futures.pop(job_id).set_exception(result)
                else:
                    self.has_delivered = True
                    self._futures.pop(job_id).set_result(result)
            case Lost(job_id, cause):
                self._futures.pop(job_id).set_exception(LostJobError(cause))
            case Notice(text):
                self._warn(text)
            case Failed(cause):
                self._failure = cause

    def _last_log_line(self) -> str:
        with contextlib.suppress(OSError, IndexError):
            return self._log.read_text(errors="replace").strip().splitlines()[-1]
        return "its driver was killed"
