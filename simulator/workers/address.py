"""Which cluster a call means, by its `address` and by Ray's variables."""

import os
import re
from importlib.util import find_spec

from simulator.errors import BadInputError

CLIENT = "ray://"
#: `ray job submit` sets it for the command that it runs, beside RAY_ADDRESS.
_JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"


def cluster_for(address: str | None, workers: int | None) -> str | None:
    """The address to join, which inside a Ray job is that job's. None is for this machine."""
    if address is None:
        return _checked("auto") if _JOB_VARIABLE in os.environ and workers != 0 else None
    if workers == 0:
        raise BadInputError("--workers 0 plays in this process, so it cannot take --address")
    return _checked(str(address))


def passed_over() -> str | None:
    """What to tell someone who plays on this machine, and may expect RAY_ADDRESS to count."""
    if not os.environ.get("RAY_ADDRESS") or _JOB_VARIABLE in os.environ:
        return None
    return "Playing on this machine, though RAY_ADDRESS is set; --address auto uses that cluster."


def _checked(address: str) -> str:
    """Given "local" or nothing, Ray would start a cluster itself, and one open to the network."""
    address = address.strip()
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address != "auto" and not re.fullmatch(rf"({CLIENT})?[^\s/]+:[0-9]{{1,5}}", address):
        raise BadInputError(
            f"--address takes HOST:PORT, as `ray start --head` prints it, {CLIENT}HOST:PORT or "
            f"auto; not {address!r}"
        )
    if address.startswith(CLIENT) and not find_spec("grpc"):
        raise BadInputError(
            f"a {CLIENT} address needs the extra `client`: in schokoly's folder, "
            "pip install '.[client]'"
        )
    return address
