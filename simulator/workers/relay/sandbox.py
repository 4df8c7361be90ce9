"""The folder and the environment in which Ray runs, and the cleanup after it.

Left to itself, a local Ray listens on the network, finds its address by way of a public one, and
asks the cloud metadata services where it is. The settings here keep it on loopback.

Run as a program, this cleans up after a command that has been killed.
"""

import contextlib
import os
import secrets
import shutil
import signal
import site
import sys
import time
from pathlib import Path

from simulator.errors import SchokolyError
from simulator.scratch import ScratchFolder

_PREFIX = "schokoly-ray-"
#: A socket's path has at most 103 bytes, of which Ray takes 68 and the folder's own name 22.
_MAX_PARENT_BYTES = 13
_MIN_BYTES = 2 * 2**20

_ANY_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # some heads report there even that their reports are off
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or under `uv run` it uploads the working folder
}
_LOCAL_RAY = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name: loopback only, on Linux too
    "RAY_AUTH_MODE": "token",  # other users of this machine can reach loopback
    "RAY_memory_monitor_refresh_ms": "0",  # other programs' memory is no reason to kill a worker
    "RAY_worker_niceness": "0",  # or on a busy machine the games, and timed bots, come last
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",  # a bot sees the GPUs that its user sees
}
#: For Ray these point into the sandbox. A worker restores the user's values before bots play.
PRIVATE_VARIABLES = ("HOME", "TMPDIR")


class Sandbox(ScratchFolder):
    """A private folder that serves as Ray's home and temporary folder."""

    def __init__(self) -> None:
        for parent in (os.environ.get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"):
            if parent and len(os.fsencode(Path(parent).absolute())) <= _MAX_PARENT_BYTES:
                with contextlib.suppress(OSError):
                    super().__init__(_PREFIX, parent)
                    break
        else:
            raise SchokolyError(
                f"Ray needs a writable /tmp, or a TMPDIR of at most {_MAX_PARENT_BYTES} "
                "characters; --workers 0 plays without it"
            )
        try:
            self.check_disk_space()
        except SchokolyError:
            self.remove()
            raise
        # Ray asks the metadata services unless it finds this file in its home.
        (self.path / "ray_bootstrap_config.yaml").write_text("{}\n")

    def check_disk_space(self) -> None:
        """On a full disk, Ray would wait for ever for files that it could not write."""
        if (free := shutil.disk_usage(self.path.parent).free) < _MIN_BYTES:
            raise SchokolyError(
                f"Ray needs {_MIN_BYTES >> 20} MB in {self.path.parent}, which has {free >> 10} "
                "KB free; set TMPDIR to another folder, or play without Ray by --workers 0"
            )

    def environment(self, *, local: bool) -> dict[str, str]:
        """Return the variables for a relay that starts a local Ray, or else joins a cluster."""
        # That process starts in another folder, and must still import what this one does.
        path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        imports = {"PYTHONPATH": path, "PYTHONUSERBASE": site.getuserbase()}
        if not local:
            return os.environ | imports | _ANY_RAY
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("RAY_")}
        private = dict.fromkeys(PRIVATE_VARIABLES, str(self.path))
        token = {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
        return inherited | imports | _ANY_RAY | _LOCAL_RAY | private | token


def kill_session(leader: int) -> None:
    """Kill every process but this one in the session that `leader` began, and wait for them."""
    if not Path("/proc/self/stat").exists():  # without it, the process group is the best guess
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGKILL)
    deadline = time.monotonic() + 1
    while (members := _session_members(leader)) and time.monotonic() < deadline:
        for pid in members:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)


def _session_members(session: int) -> list[int]:
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            state, _, _, its_session = stat.read_bytes().rpartition(b")")[2].split()[:4]
            if int(its_session) == session and state != b"Z":
                members.append(int(stat.parent.name))
    return [pid for pid in members if pid != os.getpid()]


if __name__ == "__main__":
    own = Path.cwd()
    if own.name.startswith(_PREFIX) and os.getsid(0) == os.getpid():  # only ever as the relay
        shutil.rmtree(own, ignore_errors=True)
        kill_session(os.getpid())
        shutil.rmtree(own, ignore_errors=True)  # whatever Ray wrote meanwhile
