"""The folder and the environment in which Ray runs, and the clearing up after it.

Left to itself, a local Ray listens on the network, finds its address by way of a public one, and
asks the cloud metadata services where it is. The settings here keep it on loopback.

Run as a program, this clears up after a command that has been killed.
"""

import contextlib
import os
import secrets
import shutil
import signal
import site
import sys
import tempfile
import time
from pathlib import Path

import filelock

from simulator.errors import SchokolyError

_PREFIX = "schokoly-ray-"
_LOCK = "in-use"
#: A socket's path has at most 103 bytes, of which Ray takes 68 and the folder's own name 22.
_LONGEST_PARENT = 13
#: So long may a new folder be without its lock.
_NEW_SECONDS = 60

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


class Sandbox:
    """A private temporary folder, locked for as long as it is in use."""

    def __init__(self) -> None:
        self.folder = _new_folder()
        self._lock = filelock.FileLock(self.folder / _LOCK, thread_local=False)
        self._lock.acquire()
        # Ray asks the metadata services unless it finds this file in its home.
        (self.folder / "ray_bootstrap_config.yaml").write_text("{}\n")

    def environment(self, *, local: bool) -> dict[str, str]:
        """For a process that starts a local Ray, or else joins the user's cluster."""
        # That process starts in another folder, and must still import what this one does.
        path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        imports = {"PYTHONPATH": path, "PYTHONUSERBASE": site.getuserbase()}
        if not local:
            return os.environ | imports | _ANY_RAY
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("RAY_")}
        private = dict.fromkeys(PRIVATE_VARIABLES, str(self.folder))
        token = {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
        return inherited | imports | _ANY_RAY | _LOCAL_RAY | private | token

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self._lock.release()


#: What points into the sandbox for Ray, and is given back to the bots as their user has it.
PRIVATE_VARIABLES = ("HOME", "TMPDIR")


def kill_session(leader: int) -> None:
    """Kill every process but this one in the session that `leader` began, and see them gone."""
    if not Path("/proc/self/stat").exists():  # without it, the process group is the best guess
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGKILL)
    deadline = time.monotonic() + 1
    while (members := _members(leader)) and time.monotonic() < deadline:
        for pid in members:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)


def _members(session: int) -> list[int]:
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            state, _, _, its_session = stat.read_bytes().rpartition(b")")[2].split()[:4]
            if int(its_session) == session and state != b"Z":
                members.append(int(stat.parent.name))
    return [pid for pid in members if pid != os.getpid()]


def _new_folder() -> Path:
    for parent in (os.environ.get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"):
        if parent and len(os.fsencode(Path(parent).absolute())) <= _LONGEST_PARENT:
            with contextlib.suppress(OSError):
                folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)).absolute()
                _remove_abandoned(folder.parent)
                return folder
    raise SchokolyError(
        f"Ray needs a writable /tmp, or a TMPDIR of at most {_LONGEST_PARENT} characters; "
        "--workers 0 plays without it"
    )


def _remove_abandoned(parent: Path) -> None:
    """Remove what a power cut, or a kill of every process at once, has left behind."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError, filelock.Timeout):
            status = folder.lstat()
            old = time.time() - status.st_mtime > _NEW_SECONDS
            in_place = old or (folder / "ray_bootstrap_config.yaml").exists()
            if status.st_uid == os.getuid() and not folder.is_symlink() and in_place:
                with filelock.FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    own = Path.cwd()
    if own.name.startswith(_PREFIX) and os.getsid(0) == os.getpid():  # only ever as the relay
        shutil.rmtree(own, ignore_errors=True)
        kill_session(os.getpid())
        shutil.rmtree(own, ignore_errors=True)  # whatever Ray wrote meanwhile
