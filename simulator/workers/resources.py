"""Works out what a command may use: which Ray cluster, or how many of this machine's cores."""

import math
import os
import re
from importlib.util import find_spec
from pathlib import Path

from simulator.errors import BadInputError

CLIENT_SCHEME = "ray://"
#: `ray job submit` sets it for the command that it runs, beside RAY_ADDRESS.
_JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"


def cluster_for(address: str | None, workers: int | None) -> str | None:
    """Return the address of the cluster to join, or None to play on this machine.

    Inside a Ray job, the default is that job's cluster.
    """
    if address is None:
        return _checked_address("auto") if _JOB_VARIABLE in os.environ and workers != 0 else None
    if workers == 0:
        raise BadInputError("--workers 0 plays in this process, so it cannot take --address")
    return _checked_address(str(address))


def ignored_address_notice() -> str | None:
    """Return the notice for a user who plays on this machine although RAY_ADDRESS is set."""
    if not os.environ.get("RAY_ADDRESS") or _JOB_VARIABLE in os.environ:
        return None
    return "Playing on this machine, though RAY_ADDRESS is set; --address auto uses that cluster."


def _checked_address(address: str) -> str:
    """Refuse all but an address: for "local" or "", Ray starts a cluster open to the network."""
    address = address.strip()
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address != "auto" and not re.fullmatch(rf"({CLIENT_SCHEME})?[^\s/]+:[0-9]{{1,5}}", address):
        raise BadInputError(
            f"--address takes HOST:PORT, as `ray start --head` prints it, "
            f"{CLIENT_SCHEME}HOST:PORT or auto; not {address!r}"
        )
    if address.startswith(CLIENT_SCHEME) and not find_spec("grpc"):
        raise BadInputError(
            f"a {CLIENT_SCHEME} address needs the extra `client`: in schokoly's folder, "
            "pip install '.[client]'"
        )
    return address


def usable_cores(root: Path = Path("/")) -> int:
    """Count the cores that `taskset` and any container's CPU limit leave to this process."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return max(1, min([cores, *(math.ceil(quota) for quota in _cpu_quotas(root))]))


def _cpu_quotas(root: Path) -> list[float]:
    """List the CPU limits, in cores, of this process's control groups and of all above them."""
    mount = root / "sys/fs/cgroup"
    quotas = []
    for line in _read_or_empty(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        inner = Path(group.lstrip("/"))
        for level in (inner, *inner.parents):
            if "cpu" in controllers.split(","):
                folder = mount / "cpu" / level
                words = [
                    _read_or_empty(folder / f"cpu.cfs_{name}_us") for name in ("quota", "period")
                ]
            else:
                words = _read_or_empty(mount / level / "cpu.max").split()
            if len(words) == 2 and all(word.isdigit() for word in words):
                quotas.append(int(words[0]) / int(words[1]))
    return quotas


def _read_or_empty(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
