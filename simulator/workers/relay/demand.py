"""Asking a cluster's autoscaler for cores."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import Any

RELEASE_SECONDS = 5.0
#: An autoscaler looks every five seconds. After a new request its answer is awaited for so long.
_ANSWER_SECONDS, _POLL_SECONDS = 30.0, 1.0


class Demand:
    """A request stands until the next one, even if its driver has died, so it must be released.

    Autoscaler v2 starts no node at all for a request beyond the cluster's limits, which it does
    not tell. A request that it refuses is halved, and the jobs that wait then ask for the rest.
    """

    def __init__(self) -> None:
        self._wanted, self._is_over = 0, False
        self._changed = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)  # no game waits for it
        self._thread.start()

    def ask(self, cores: int) -> None:
        self._wanted = cores
        self._changed.set()

    def release(self) -> None:
        self._is_over = True
        self._changed.set()
        self._thread.join(RELEASE_SECONDS)

    def _serve(self) -> None:
        standing, answered_by, refused = 0, 0.0, None
        while standing or not self._is_over:
            self._changed.wait(_POLL_SECONDS)
            self._changed.clear()
            cores = 0 if self._is_over else self._wanted
            cores = cores if refused is None else min(cores, refused // 2)
            # A run that asks for nothing leaves another's request alone.
            if cores != standing:
                standing, answered_by = cores, time.monotonic() + _ANSWER_SECONDS
            elif not standing or time.monotonic() > answered_by:
                continue
            with contextlib.suppress(Exception):  # the jobs that wait still make the cluster grow
                refused = cores if _is_refused(cores) else refused


def _is_refused(cores: int) -> bool:
    import ray

    client: Any = ray.util.client.ray
    if client.is_connected():  # a client has no line to the autoscaler
        return bool(ray.get(ray.remote(num_cpus=0)(_request()).remote(cores)))
    return _request()(cores)


def _request() -> Callable[[int], bool]:
    """A local function is sent by value, so the node that runs it need not have schokoly."""

    def request(cores: int) -> bool:
        """Whether the autoscaler has refused this very request."""
        from ray.autoscaler.sdk import request_resources
        from ray.core.generated import autoscaler_pb2
        from ray.experimental import internal_kv

        request_resources(num_cpus=cores)
        messages: Any = autoscaler_pb2
        store: Any = internal_kv
        status = store.internal_kv_get_gcs_client().get_cluster_status(timeout_s=5)
        state = messages.GetClusterStatusReply.FromString(status).autoscaling_state
        refusals = state.infeasible_cluster_resource_constraints
        return any(sum(part.count for part in each.resource_requests) == cores for each in refusals)

    return request
