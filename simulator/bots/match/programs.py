"""Runs any executable as a bot, with one process for each seat.

Each decision is a line of JSON, answered by one line. docs/programs.md describes the protocol.
"""

import fcntl
import json
import os
import random
import select
import signal
import subprocess
import sys
import termios
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
import psutil  # type: ignore[import-untyped]

from simulator.bots.match.faults import IllegalAnswerError, ProgramError, ReusedProgramError
from simulator.bots.opened_files import OpenedFiles
from simulator.bots.parameters import ARGUMENTS
from simulator.bots.program_files import (
    FLUSH_HINT,
    command_for,
    declared_parameters,
    why_it_cannot_start,
    windows_hint,
)
from simulator.engine.core import state
from simulator.engine.kit import entries
from simulator.engine.kit.json_lines import JsonText, write_options, write_view
from simulator.game.choices import placement_numbers
from simulator.game.deciders import Decider, arguments_for, default_answer
from simulator.game.game import View
from simulator.game.notation import PHASES, Offer
from simulator.game.rules import Rules

START_SECONDS = 30
#: How long programs may take to end, once their input has.
END_SECONDS = 1
_MAX_BYTES = 4000  # of a reply, and of the standard error that is kept
_POLL_MS = 200
_CLOSED = select.POLLERR | select.POLLHUP  # as Linux and macOS report a pipe with no reader
_NO_SCORES = np.zeros(0, np.int64)

_encode = json.JSONEncoder(separators=(",", ":")).encode


class Process:
    """One running copy of a program. It never outlives this process."""

    def __init__(self, path: Path, arguments: Sequence[str]) -> None:
        """Start the program and wait until it reads, so that starting counts against no move."""
        self.games = 0  # how many it has begun
        self._stderr_tail = b""
        self._sent_ahead = 0  # how many bytes of the next request it has already
        # The watchdog leads the program's process group, and kills the group when its own input
        # closes. That happens however this process ends, even by SIGKILL.
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
        )
        started = [watchdog]
        self._kill = weakref.finalize(self, _kill_group, os.getpid(), started)
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        far_end, self._in = os.pipe()
        self._input = os.fdopen(self._in, "wb", buffering=0)
        weakref.finalize(self, self._input.close)
        with os.fdopen(far_end, "rb", buffering=0):
            try:
                self._child = subprocess.Popen(
                    [*command_for(path), *arguments],
                    stdin=far_end,
                    cwd=path.parent,
                    process_group=watchdog.pid,
                    **pipes,
                )  # type: ignore[call-overload]
            except OSError as error:
                self._kill()
                cause = why_it_cannot_start(path, error)
                raise ProgramError(f"the program cannot be started: {cause}") from None
            started.append(self._child)
            self._out, self._err = (getattr(self._child, name).fileno() for name in pipes)
            self._poll = select.poll()
            for descriptor in (self._in, self._out, self._err):
                os.set_blocking(descriptor, False)
                self._poll.register(descriptor, 0 if descriptor == self._in else select.POLLIN)
            self._wait_until_reading(far_end)
        if not self.is_alive:
            raise self._ended_error(windows_hint(path))

    @property
    def is_alive(self) -> bool:
        return self._kill.alive and self._child.poll() is None

    def ask(self, request: bytes) -> bytes:
        """Send a request, and return the output up to a line's end, with any that came with it."""
        unsent, reply = memoryview(request)[self._sent_ahead :], b""
        self._sent_ahead = 0
        if any(descriptor == self._out for descriptor, _ in self._poll.poll(0)):
            return self._read() + b" (before it was asked)"
        while len(reply) < _MAX_BYTES and (unsent or b"\n" not in reply):
            if unsent:
                with suppress(BlockingIOError, BrokenPipeError):
                    unsent = unsent[os.write(self._in, unsent) :]
                self._poll.modify(self._in, select.POLLOUT if unsent else 0)
                if b"\n" in reply and not unsent:
                    break  # It replied before it had read the whole request.
            events = dict(self._poll.poll(_POLL_MS))
            if self._err in events:
                self._forward_stderr()
            if self._out in events:
                reply += self._read()
            elif events.get(self._in, 0) & _CLOSED or not (events or self.is_alive):
                raise self._ended_error()
        return reply

    def record_commands(self, opened: OpenedFiles) -> None:
        """Record which files it runs, which for a wrapper are not only its own."""
        for process in self._family():
            with suppress(psutil.Error, ValueError):
                opened.add_command([process.exe(), *process.cmdline()[1:]], process.cwd())

    def is_writing_in(self, folder: Path) -> bool:
        """Tell whether it has a file in this folder open for writing; on macOS, open at all."""
        for process in self._family():
            with suppress(psutil.Error):
                for file in process.open_files():
                    if getattr(file, "mode", "w") != "r" and Path(file.path).is_relative_to(folder):
                        return True
        return False

    def end_input(self) -> None:
        """Have it end by itself, which writes out its buffers. Call `wait` next."""
        if self._sent_ahead:  # it would take the lone brace for a request
            self.stop()
        self._input.close()

    def wait(self, deadline: float) -> None:
        while self.is_alive and time.monotonic() < deadline:
            self._forward_stderr()
            time.sleep(0.002)
        self.stop()

    def stop(self) -> str:
        """Kill the program and what it started. Return its standard error, for a message."""
        if self._kill.alive:
            self._forward_stderr()
            self._kill()
        tail = self._stderr_tail.decode(errors="replace").strip()
        return f"\nIts standard error:\n{tail}" if tail else ""

    def _family(self) -> Iterator[psutil.Process]:
        with suppress(psutil.Error):
            yield (process := psutil.Process(self._child.pid))
            yield from process.children(recursive=True)

    def _wait_until_reading(self, far_end: int) -> None:
        """Send the brace with which every request begins, and wait until it has left the pipe."""
        deadline = time.monotonic() + START_SECONDS
        self._sent_ahead = os.write(self._in, b"{")
        # On macOS only the reading end of a pipe tells how much it holds.
        while any(fcntl.ioctl(far_end, termios.FIONREAD, bytes(4))) and self.is_alive:
            self._forward_stderr()
            if time.monotonic() > deadline:
                raise ProgramError(f"the program read nothing in {START_SECONDS} s{self.stop()}")
            time.sleep(0.002)

    def _read(self) -> bytes:
        if not (data := os.read(self._out, _MAX_BYTES)):
            raise self._ended_error()
        return data

    def _forward_stderr(self) -> None:
        """Copy the program's standard error to ours, and keep its end."""
        with suppress(BlockingIOError, KeyError):
            if not (data := os.read(self._err, 2**20)):
                self._poll.unregister(self._err)
            self._stderr_tail = (self._stderr_tail + data)[-_MAX_BYTES:]
            sys.stderr.write(data.decode(errors="replace"))

    def _ended_error(self, hint: str = "") -> ProgramError:
        """Stop a program that no longer answers, and return an error that says why."""
        how = "closed its input or output"
        with suppress(subprocess.TimeoutExpired):
            code = self._child.wait(_POLL_MS / 1000)
            how = f"ended with {f'exit status {code}' if code >= 0 else signal.strsignal(-code)}"
        return ProgramError(f"the program {how}{hint}{self.stop()}")


def _kill_group(owner: int, started: list[subprocess.Popen[bytes]]) -> None:
    if os.getpid() != owner:  # A fork must not kill its parent's programs.
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(started[0].pid, signal.SIGKILL)
    for process in started:
        process.kill()  # It may have left the group.
        process.__exit__(None, None, None)


class _RequestWriter:
    """Writes requests as lines of JSON, reusing one buffer."""

    def __init__(self) -> None:
        self._text = JsonText.allocate()
        self._chars = memoryview(self._text).cast("B")[JsonText.chars.offset :]  # type: ignore[attr-defined]
        for function in (*entries.ALL, write_view, write_options):
            function.load()

    def write(self, view: View, options: Sequence[Any], seed: int, members: bytes) -> bytes:
        """Return the request for a decision. `members` are further keys, from `_json_members`."""
        phase = view._table.now.phase
        if phase in (state.COUNTER, state.ACCEPT):
            members += _json_members({"announced": arguments_for(view, options)[0]})
        write_view(self._text, view._table, view._hand)
        head = b'{"ask":"%b","seed":%d,%b%b"rules":%b},"options":[' % (
            PHASES[phase].encode(),
            seed,
            members,
            bytes(self._chars[: self._text.end]),
            _rules_json(view.rules),
        )
        return b"".join((head, self._options(view, phase, options), b"]}\n"))

    def _options(self, view: View, phase: int, options: Sequence[Any]) -> bytes | memoryview:
        if phase == state.PLACE:
            scores = view.scores_after(options).ravel()
            numbers = placement_numbers(view.rules, view._table, view._hand, options)
        elif phase == state.SECURE:
            numbers, scores = np.array([tile.turn for tile in options], np.int64), _NO_SCORES
        else:
            return b",".join(map(_option_json, options))
        write_options(self._text, view._table, numbers, scores)
        return self._chars[: self._text.end]


def _json_members(values: Mapping[str, Any]) -> bytes:
    """Return the members of a JSON object, without the braces and with a trailing comma."""
    return _encode(values)[1:-1].encode() + b","


@lru_cache(maxsize=512)
def _option_json(option: object) -> bytes:
    return _encode(option._asdict() if isinstance(option, Offer) else option).encode()


@lru_cache(maxsize=16)
def _rules_json(rules: Rules) -> bytes:
    derived = {"sides": rules.sides, "turns": rules.turns, "order": rules.order}
    return _encode(rules.settings() | derived).encode()


class Program:
    """An executable, and its running processes by seat."""

    _in_use: ClassVar["weakref.WeakSet[Program]"] = weakref.WeakSet()

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self.defaults = declared_parameters(self._path)
        self.arguments: Sequence[str] = ()
        self._opened: OpenedFiles | None = None
        self._processes: dict[int, Process] = {}

    @classmethod
    def start_all(cls, seats: int) -> None:
        """Start the missing processes of every program in use. Call it while no move is timed."""
        for program in cls._in_use:
            with suppress(ProgramError):  # It will fail again when it is asked, and forfeit then.
                for seat in range(seats):
                    program.process(seat, restart=True)

    @classmethod
    def finish_all(cls, *, only_logging: bool = False) -> None:
        """Let the programs end, or only those that have a file open for writing in their folder."""
        ending = []
        for program in cls._in_use:
            folder = program._path.parent.resolve()
            for seat, process in list(program._processes.items()):
                if not only_logging or process.is_writing_in(folder):
                    process.end_input()
                    ending.append(program._processes.pop(seat))
        deadline = time.monotonic() + END_SECONDS
        for process in ending:
            process.wait(deadline)

    def setup(self) -> None:
        self.requests = _RequestWriter()
        self._opened = OpenedFiles.current
        self.process(0, restart=True)
        self._in_use.add(self)

    def process(self, seat: int, *, restart: bool) -> Process:
        """Return the seat's process, started if need be. `restart` replaces one that has ended."""
        if seat not in self._processes or (restart and not self._processes[seat].is_alive):
            with OpenedFiles.paused():  # another bot may be the active one
                self._processes[seat] = Process(self._path, self.arguments)
            if self._opened:
                self._processes[seat].record_commands(self._opened)
        return self._processes[seat]

    def stop(self, seat: int) -> str:
        """Stop the seat's process, and return what `Process.stop` returns."""
        return self._processes.pop(seat).stop()


class _ProgramBot(Decider):
    """A program's `Bot` class: an instance plays one seat of one game."""

    program: Program

    def __init__(self, /, **given: Any) -> None:
        parameters = (self.program.defaults or {}) | given
        parameters.pop(ARGUMENTS, None)
        self._members = {
            is_new: _json_members({"new_game": is_new, "parameters": parameters})
            for is_new in (False, True)
        }
        self._is_new = True

    def _answer(self, view: View, options: Sequence[Any], rng: random.Random) -> Any:
        process = self.program.process(view.seat, restart=False)
        if self._is_new:
            process.games += 1
        seed, members = rng.getrandbits(32), self._members[self._is_new]
        request = self.program.requests.write(view, options, seed, members)
        self._is_new = False
        try:
            reply = process.ask(request)
        except ProgramError as error:
            self.program.stop(view.seat)
            if process.games > 1:
                raise ReusedProgramError(str(error)) from None
            raise
        except BaseException as error:  # Its late reply must not be taken for the next one.
            if stderr := self.program.stop(view.seat):
                error.add_note(stderr.strip())
            error.add_note(f"The program did not reply. {FLUSH_HINT}")
            raise
        with suppress(ValueError, RecursionError):
            index = json.loads(reply.decode())
            if index is None and view.phase != "place":
                return default_answer(view, rng)
            if type(index) is int and 0 <= index < len(options):
                return options[index]
        text = reply.decode(errors="replace").strip()
        raise IllegalAnswerError(
            f"{view.phase}: the program replied {text!r:.200}, and not with an index below "
            f"{len(options)}{self.program.stop(view.seat)}"
        )


def module_for(path: Path) -> ModuleType:
    """Return a module that makes the program look like a Python bot with a class `Bot`."""
    module, program = ModuleType(path.stem, "A program."), Program(path)
    vars(module).update(Bot=type("Bot", (_ProgramBot,), {"program": program}), setup=program.setup)
    return module
