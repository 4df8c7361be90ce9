"""The relay: a process that is Ray's driver for a command, so the command never imports Ray.

Ray takes over its driver: it blocks while it starts, replaces signal handlers, reads its settings
from the environment, and ends the process if it loses its head node. In a process of its own it
can do all that. The relay leads a new session, so it also outlives a killed command just long
enough to kill Ray and remove its folder.
"""

import contextlib
import logging
import os
import socket
import sys
import threading
import time
from concurrent.futures import Future
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, cast

from simulator.workers.relay import sandbox
from simulator.workers.relay.demand import CoreRequest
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
)

#: The relay looks this often for nodes that have joined or died.
_NODE_CHECK_SECONDS = 1.0
_STORE_BYTES_PER_WORKER = 40 * 2**20
#: Ray refuses a store that is large for the memory or for /dev/shm. Past this, it sizes its own.
_MAX_STORE_BYTES = 2**30
#: The command submits a lost job again itself, and knows when to give up.
_TASK_OPTIONS: dict[str, Any] = {"num_cpus": 1, "max_retries": 0}

Events = SimpleQueue[Submit | ReleaseSources | RequestCores | tuple[int, Future[Any]]]


def schokoly_games(start: tuple[Any, ...], job: bytes, sources: dict[str, Any]) -> Any:
    """The Ray task. Returns the job's pickled result, or this node's id and why it is unusable.

    Ray sends it by value, as it is defined in `__main__`. It must therefore refer to nothing of
    the package until it has seen that the worker's copy is the driver's.
    """
    import ray

    version, on_cluster, variables, working_folder = start
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    try:
        from simulator.workers.relay import messages

        found = f"has schokoly {messages.code_version(with_bots=on_cluster)}"
    except Exception as error:
        found = f"cannot import schokoly ({error})"
    if found != f"has schokoly {version}":
        return ray.get_runtime_context().get_node_id(), found

    from simulator.workers.relay.worker import run_packed_job

    if working_folder:  # a local Ray
        with contextlib.suppress(OSError):
            os.chdir(working_folder)
        # The run keeps what bots print, so it need not pile up in Ray's log too.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
    return run_packed_job(job, lambda key: ray.get(sources[key]))


class Relay:
    """Passes the command's jobs to Ray, and Ray's results and number of cores back."""

    def __init__(self, command: Connection, start: Start, request: CoreRequest) -> None:
        import ray

        self._ray: Any = ray
        self._command = command
        self._start = start
        self._request = request
        self._sources: dict[str, Any] = {}
        self._refused: set[str] = set()
        self._cores: int | None = None
        self._task: Any = ray.remote(**_TASK_OPTIONS)(schokoly_games)

    def connect(self, folder: Path) -> None:
        log_options = {"log_to_driver": False, "logging_level": logging.ERROR}
        if self._start.address:
            self._ray.init(self._start.address, **log_options)
            return
        workers = self._start.workers
        store = _STORE_BYTES_PER_WORKER * (workers + 1)
        self._ray.init(
            "local",  # never a cluster that happens to be running
            num_cpus=workers,
            num_gpus=0,
            resources={"TPU": 0},  # on finding one, Ray would ask the metadata service about it
            object_store_memory=store if store <= _MAX_STORE_BYTES else None,
            include_dashboard=False,
            _temp_dir=str(folder),
            **log_options,
        )

    def serve(self, events: Events) -> None:
        next_check = 0.0
        while True:
            if time.monotonic() >= next_check:
                self._update_cores()
                next_check = time.monotonic() + _NODE_CHECK_SECONDS
            try:
                event = events.get(timeout=_NODE_CHECK_SECONDS)
            except Empty:
                continue
            if isinstance(event, Submit):
                self._submit(event, events)
            elif isinstance(event, ReleaseSources):
                self._sources.clear()
            elif isinstance(event, RequestCores):
                self._request.set(event.cores)
            else:
                self._command.send(self._reply_for(*event))

    def _submit(self, job: Submit, events: Events) -> None:
        self._sources |= {key: self._ray.put(files) for key, files in job.new_sources.items()}
        start = self._start
        result = self._task.remote(
            (start.version, bool(start.address), job.variables, job.working_folder),
            job.job,
            {key: self._sources[key] for key in job.sources},
        )
        result.future().add_done_callback(lambda future: events.put((job.job_id, future)))

    def _reply_for(self, job_id: int, future: Future[Any]) -> Done | Lost | Failed:
        try:
            result = future.result()
        except self._ray.exceptions.RayTaskError as error:
            return Failed(f"a worker failed: {error}")
        except self._ray.exceptions.RayError as error:
            return Lost(job_id, type(error).__name__)
        if isinstance(result, bytes):
            return Done(job_id, result)
        self._refuse(*result)
        return Lost(job_id, None)

    def _refuse(self, node_id: str, found: str) -> None:
        """Stop using a node that has another version of the code."""
        if node_id in self._refused:
            return
        self._refused.add(node_id)
        others = {"ray.io/node-id": f"!in({','.join(self._refused)})"}
        self._task = self._ray.remote(**_TASK_OPTIONS, label_selector=others)(schokoly_games)
        node = next(node for node in self._ray.nodes() if node["NodeID"] == node_id)
        self._command.send(
            Notice(
                f"Not using the node at {node['NodeManagerAddress']}: it {found}, "
                f"and this command has {self._start.version}."
            )
        )
        if not self._update_cores():
            self._command.send(Failed("no node of the cluster has this version of schokoly"))

    def _update_cores(self) -> int:
        """Count the usable cores, and tell the command if their number has changed."""
        nodes = [node for node in self._ray.nodes() if node["Alive"]]
        usable = (node for node in nodes if node["NodeID"] not in self._refused)
        cores = sum(int(node["Resources"].get("CPU", 0)) for node in usable)
        if not nodes:
            raise ConnectionError("it has no node left")
        if cores != self._cores:
            self._cores = cores
            self._command.send(Cores(cores))
        return cores


def listen(command: Connection, events: Events, request: CoreRequest) -> None:
    """Queue the command's messages. When the command has gone, clean up after Ray."""
    try:
        while (message := command.recv()) is not None:
            events.put(message)
    finally:
        request.release()
        # Become another program first, or Ray's threads would end this one when Ray is killed.
        os.execv(sys.executable, [sys.executable, "-P", "-m", sandbox.__name__])


def main() -> None:
    command = Connection(int(sys.argv[1]))
    os.set_inheritable(command.fileno(), False)
    events: Events = SimpleQueue()
    request = CoreRequest()
    listener = threading.Thread(target=listen, args=(command, events, request))
    listener.start()
    try:
        relay = Relay(command, cast(Start, events.get()), request)
        relay.connect(Path.cwd())
        relay.serve(events)
    except Exception as error:
        print(f"{type(error).__name__}: {error}".splitlines()[0], file=sys.stderr, flush=True)
        # Hanging up tells the command, which reads that line and then ends this process.
        socket.socket(fileno=os.dup(command.fileno())).shutdown(socket.SHUT_WR)
    listener.join()


if __name__ == "__main__":
    main()
