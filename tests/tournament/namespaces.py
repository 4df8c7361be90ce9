"""Machines made of namespaces, with no way out, in which Ray can be run and watched."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import pytest

SCHOKOLY = [sys.executable, "-P", "-m", "simulator"]
#: For what normally takes seconds, on a machine that is busy with other tests.
PATIENCE = 180

_OWN_USER = ["unshare", "--user", "--map-root-user"]
_UNSHARE = ["unshare", "--net", "--mount"]


@cache
def _obstacle():
    trial = "ip link add to0 type veth peer name to1 && ip link add hub type bridge && nsenter -V"
    try:
        command = [*_OWN_USER, *_UNSHARE, "sh", "-c", trial]
        result = subprocess.run(command, capture_output=True, text=True)
    except OSError as error:
        return str(error)
    return result.stderr.strip() if result.returncode else None


def wait_for(condition, what, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


class Machine:
    """A network namespace that has only loopback, with mounts and a temporary folder of its own."""

    def __init__(self, beside=None):
        if obstacle := _obstacle():
            pytest.skip(f"network namespaces cannot be made here: {obstacle}")
        user = beside.prefix if beside else _OWN_USER  # machines of one user can be cabled together
        self._holder = subprocess.Popen(
            [*user, *_UNSHARE, "sh", "-c", "ip link set lo up && echo && cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline()
        self.pid = self._holder.pid
        self._network = Path(f"/proc/{self.pid}/ns/net").readlink()
        assert self._network != Path("/proc/self/ns/net").readlink()
        self.prefix = ["nsenter", f"-t{self.pid}", "-U", "-n", "-m", "--preserve-credentials"]
        self._temporary = tempfile.TemporaryDirectory(prefix="", dir="/tmp")  # short, for sockets
        self.temporary = Path(self._temporary.name)
        self.environment = os.environ | {"TMPDIR": str(self.temporary)}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._holder.communicate()
        self._temporary.cleanup()

    def start(self, *words, cwd=None, environment=None, **options):
        command = [*self.prefix, "env", "-C", str(cwd or Path.cwd()), *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        environment = self.environment | (environment or {})
        return subprocess.Popen(command, env=environment, text=True, process_group=0, **pipes)

    def run(self, *words, **options):
        """Expect success, and give standard error."""
        process = self.start(*words, **options)
        out, err = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, out + err
        return err

    def processes(self, named=""):
        """The pids of what is running here, with this in its command line."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                here = (folder / "ns/net").readlink() == self._network
                if here and named.encode() in (line := (folder / "cmdline").read_bytes()):
                    found += [int(folder.name)] * (line != b"cat\0")
        return [pid for pid in found if pid != self.pid]

    def kill(self, named=""):
        """Kill those processes, and with no name also whatever they start meanwhile."""
        while pids := self.processes(named):
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            if named:
                break

    def assert_left_clean(self):
        wait_for(lambda: not self.processes(), "every process to end", 15)
        left = [path.name for path in self.temporary.glob("schokoly-*")]
        assert [name for name in left if not name.startswith("schokoly-cache-")] == []
