"""A program's process, which is asked a line at a time and never outlives this one."""

import ctypes
import fcntl
import os
import select
import signal
import subprocess
import sys
import termios
import time
import weakref
from contextlib import suppress
from pathlib import Path

START_SECONDS = 30
_MAX_BYTES = 4000  # of a reply, and of what is kept of standard error
_LOOK_MS = 200
#: A program is quick while so many replies in a row have each taken less than this.
_QUICK_REPLIES, _QUICK_SECONDS = 20, 0.002
_C = ctypes.CDLL(None)


class ProgramError(Exception):
    """The program could not start, or ended."""


class Process:
    def __init__(self, path: Path) -> None:
        """Start it, and wait until it reads: so its first decision is timed like any other."""
        self.games = self._quick_replies = 0
        self._core: int | None = None
        self._said = b""
        # It leads the program's group, and kills that when its input closes: however we end.
        watch = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
        )
        started = [watch]
        self._end = weakref.finalize(self, _end, os.getpid(), started)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            self._child = subprocess.Popen(
                [path], cwd=path.parent, process_group=watch.pid, **pipes
            )  # type: ignore[call-overload]
        except OSError as error:
            self._end()
            cause = f"{error.strerror}; a script needs a first line such as #!/usr/bin/env node"
            raise ProgramError(f"the program cannot be started: {cause}") from None
        started.append(self._child)
        self._in, self._out, self._err = (getattr(self._child, name).fileno() for name in pipes)
        self._ready = select.poll()
        for descriptor in (self._in, self._out, self._err):
            os.set_blocking(descriptor, False)
            self._ready.register(descriptor, 0 if descriptor == self._in else select.POLLIN)
        self._await_reading()

    @property
    def is_alive(self) -> bool:
        return self._end.alive and self._child.poll() is None

    def ask(self, request: bytes) -> bytes:
        """Its output up to the end of a line. That is more than one line if it says too much."""
        unsent, reply = memoryview(request), b""
        if any(descriptor == self._out for descriptor, _ in self._ready.poll(0)):
            return self._read() + b" (before it was asked)"
        began = time.monotonic()
        self._keep_close(self._quick_replies >= _QUICK_REPLIES)
        while len(reply) < _MAX_BYTES and (unsent or b"\n" not in reply):
            if unsent:
                with suppress(BlockingIOError, BrokenPipeError):
                    unsent = unsent[os.write(self._in, unsent) :]
                self._ready.modify(self._in, select.POLLOUT if unsent else 0)
                if b"\n" in reply and not unsent:  # it answered before it had read all
                    break
            events = self._events()
            if self._err in events:
                self._listen()
            if self._out in events:
                reply += self._read()
            elif events.get(self._in, 0) & select.POLLERR or not (events or self.is_alive):
                raise self._ended()
        self._quick_replies = (self._quick_replies + 1) * (
            time.monotonic() - began < _QUICK_SECONDS
        )
        return reply

    def stop(self) -> str:
        """Kill it and whatever it started. Gives its last words, after a line break, if any."""
        if self._end.alive:
            self._listen()
            self._end()
        words = self._said.decode(errors="replace").strip()
        return f"\nIts standard error:\n{words}" if words else ""

    def _await_reading(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        with suppress(BrokenPipeError):
            os.write(self._in, b" ")
        while any(fcntl.ioctl(self._in, termios.FIONREAD, bytes(4))) and self.is_alive:
            self._listen()
            if time.monotonic() > deadline:
                raise ProgramError(f"the program read nothing in {START_SECONDS} s{self.stop()}")
            time.sleep(0.002)
        if not self.is_alive:
            raise self._ended()

    def _keep_close(self, close: bool) -> None:
        """Run a quick program on our own core: waking another takes longer than its whole reply."""
        core = _C.sched_getcpu() if close and sys.platform == "linux" else None
        if core != self._core:
            self._core, cores = core, os.sched_getaffinity(0) if core is None else {core}
            # Threads that it started meanwhile have inherited the core, and are let go too.
            pid = self._child.pid
            threads = Path(f"/proc/{pid}/task").glob("*" if core is None else str(pid))
            with suppress(OSError):
                for thread in threads:
                    os.sched_setaffinity(int(thread.name), cores)

    def _events(self) -> dict[int, int]:
        patience = time.monotonic() + _QUICK_SECONDS
        while self._core is not None and time.monotonic() < patience:
            if events := self._ready.poll(0):
                return dict(events)
            os.sched_yield()  # if we slept, we would be woken on another core
        self._keep_close(False)
        return dict(self._ready.poll(_LOOK_MS))

    def _read(self) -> bytes:
        if not (data := os.read(self._out, _MAX_BYTES)):
            raise self._ended()
        return data

    def _listen(self) -> None:
        """Pass on what it prints, as a Python bot's is."""
        with suppress(BlockingIOError, KeyError):
            if not (data := os.read(self._err, 2**20)):
                self._ready.unregister(self._err)
            self._said = (self._said + data)[-_MAX_BYTES:]
            sys.stderr.write(data.decode(errors="replace"))

    def _ended(self) -> ProgramError:
        how = "closed its input or output"
        with suppress(subprocess.TimeoutExpired):
            code = self._child.wait(_LOOK_MS / 1000)
            how = f"ended with {f'exit status {code}' if code >= 0 else signal.strsignal(-code)}"
        return ProgramError(f"the program {how}{self.stop()}")


def _end(owner: int, started: list[subprocess.Popen[bytes]]) -> None:
    if os.getpid() != owner:  # a fork must leave its parent's alone
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(started[0].pid, signal.SIGKILL)
    for process in started:
        process.kill()  # it may have left the group
        process.__exit__(None, None, None)
