"""Asks a cluster's autoscaler for cores."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import Any

RELEASE_SECONDS = 5.0
#: An autoscaler looks every five seconds. A new request is watched this long for a refusal.
_WATCH_SECONDS = 30.0
_POLL_SECONDS = 1.0


class CoreRequest:
    """A request for cores, kept up to date on a thread of its own so that no game waits for it.

    A request stands until the next one, even if its driver has died, so it must be released.

    Autoscaler v2 starts no node at all for a request beyond the cluster's limits, and does not
    publish those limits. So a refused request is halved, and waiting jobs then ask for the rest.
    """

    def __init__(self) -> None:
        self._wanted, self._released = 0, False
        self._changed = threading.Event()
        self._thread = threading.Thread(target=self._keep_up_to_date, daemon=True)
        self._thread.start()

    def set(self, cores: int) -> None:
        self._wanted = cores
        self._changed.set()

    def release(self) -> None:
        self._released = True
        self._changed.set()
        self._thread.join(RELEASE_SECONDS)

    def _keep_up_to_date(self) -> None:
        requested, watch_until, limit = 0, 0.0, None
        while requested or not self._released:
            self._changed.wait(_POLL_SECONDS)
            self._changed.clear()
            cores = 0 if self._released else self._wanted
            if limit is not None:
                cores = min(cores, limit)
            if cores != requested:
                requested, watch_until = cores, time.monotonic() + _WATCH_SECONDS
            elif not requested or time.monotonic() > watch_until:
                continue  # a command that asks for nothing must leave another's request alone
            with contextlib.suppress(Exception):  # waiting jobs still make the cluster grow
                if _send_request(cores):
                    limit = cores // 2


def _send_request(cores: int) -> bool:
    """Request these cores, and return whether the autoscaler has refused that number."""
    import ray

    client: Any = ray.util.client.ray
    if client.is_connected():  # a client cannot reach the autoscaler, but a task can
        return bool(ray.get(ray.remote(num_cpus=0)(_request_function()).remote(cores)))
    return _request_function()(cores)


def _request_function() -> Callable[[int], bool]:
    """A local function is sent by value, so the node that runs it need not have schokoly."""

    def request(cores: int) -> bool:
        from ray.autoscaler.sdk import request_resources
        from ray.core.generated import autoscaler_pb2
        from ray.experimental import internal_kv

        request_resources(num_cpus=cores)
        # Ray's SDK leaves refusals out of its cluster status, so this reads the raw reply.
        messages: Any = autoscaler_pb2
        store: Any = internal_kv
        status = store.internal_kv_get_gcs_client().get_cluster_status(timeout_s=5)
        state = messages.GetClusterStatusReply.FromString(status).autoscaling_state
        refusals = state.infeasible_cluster_resource_constraints
        return any(sum(part.count for part in each.resource_requests) == cores for each in refusals)

    return request
