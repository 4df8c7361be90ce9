"""The process in which users' bots run, as its keeper holds it."""

import ctypes
import faulthandler
import itertools
import mmap
import os
import re
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import IO, Any, NamedTuple, NoReturn

import numpy as np

from simulator.bots.match.play import BEACON_SIZE, Thinking, read_beacon
from simulator.bots.match.shortage import WornOutError, is_shortage
from simulator.engine.kit.batch import Beacon
from simulator.errors import SchokolyError
from simulator.game.house import PULSE

_PR_SET_PDEATHSIG = 1
_WATCH_SECONDS = 0.05
#: Time for a Python bot to be interrupted in the ordinary way, which keeps its process.
_GRACE_SECONDS = 0.25
#: A house rule takes nanoseconds. One call that takes so long is taken to hang.
RULE_SECONDS = 5
_RAN_SHORT = "it ran out of memory or of open files"
_WORN_OUT = "a program ended after some games"


class RuleAtWork(NamedTuple):
    game: int
    rule: int
    turn: int


class PlayerLostError(Exception):
    """The player died, or hung and was killed, while `thinking` was on the beacon.

    With `in_rule`, that was a house rule's doing and not the bot's.
    """

    def __init__(
        self,
        thinking: Thinking | None,
        in_rule: RuleAtWork | None,
        how: str,
        stack: str,
        hung: bool,
    ) -> None:
        super().__init__(how)
        self.in_rule = in_rule
        self.thinking, self.how, self.stack, self.hung = thinking, how, stack, hung
        self.ran_short = stack in (_RAN_SHORT, _WORN_OUT)
        if self.ran_short:
            self.how, self.stack = stack, ""


class PlayerProcess:
    def __init__(self, owner: Connection, folder: Path) -> None:
        """Fork. `owner` is the keeper's line to the process that it serves."""
        self._owner = owner
        self._beacon = np.frombuffer(mmap.mmap(-1, 8 * BEACON_SIZE), np.int64)
        self._last_words = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 - closed by stop()
        self._line, far_end = Pipe()
        self._status: int | None = None
        PULSE.working = 0
        self._pid = os.fork()
        if self._pid == 0:
            owner.close()
            self._line.close()
            _serve(far_end, self._beacon, self._last_words)
        far_end.close()

    def do(
        self, job: Callable[..., Any], *arguments: Any, limit: float | None = None, **options: Any
    ) -> Any:
        """Run a job there. An option `beacon` or `notify` that is True gets the real thing.

        Raises PlayerLostError, and EOFError as soon as the owner has gone.
        """
        with suppress(ConnectionError):  # its death is seen below
            self._line.send((job, arguments, options))
        seen, since = None, time.monotonic()
        calls, stalled = PULSE.calls, 0  # counted in looks, which a suspended machine does not take
        while True:
            ready = wait([self._line, self._owner], _WATCH_SECONDS)
            if self._owner in ready:
                raise EOFError
            if ready:
                kind, value = self._receive()
                if kind == "done":
                    return value
                if kind == "error":
                    raise value
                self._owner.send((kind, value))
            elif self._has_ended():  # a process that it started may hold the line open
                raise self._lost()
            elif PULSE.working and PULSE.calls == calls:
                if (stalled := stalled + 1) * _WATCH_SECONDS > RULE_SECONDS:
                    raise self._lost(rule_hung=True)
            else:
                calls, stalled = PULSE.calls, 0
                thinking = read_beacon(self._beacon)
                if limit is None or thinking is None or thinking != seen:
                    seen, since = thinking, time.monotonic()
                elif time.monotonic() - since > limit + _GRACE_SECONDS:
                    raise self._lost(stuck_at=thinking)

    def stop(self) -> str:
        """Kill it and whatever it started. Returns the stack at which it crashed, if it did."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGKILL)
        if self._status is None:
            os.kill(self._pid, signal.SIGKILL)
            self._status = os.waitpid(self._pid, 0)[1]
        self._line.close()
        with self._last_words as words:
            words.seek(0)
            stack = words.read().decode(errors="replace").partition("\nExtension modules")[0]
        return re.sub(r'(?m)^  File "(.*/simulator/.*|<string>)", line \d+ in .*\n', "", stack)

    def _receive(self) -> tuple[str, Any]:
        try:
            message: tuple[str, Any] = self._line.recv()
        except (EOFError, OSError):
            raise self._lost() from None
        return message

    def _has_ended(self) -> bool:
        pid, status = os.waitpid(self._pid, os.WNOHANG)
        self._status = status if pid else None
        return bool(pid)

    def _lost(self, stuck_at: Thinking | None = None, rule_hung: bool = False) -> PlayerLostError:
        stack = self.stop()
        code = os.waitstatus_to_exitcode(self._status or 0)
        how = f"exit status {code}" if code >= 0 else f"signal {-code}, {signal.strsignal(-code)}"
        thinking = stuck_at or read_beacon(self._beacon)
        game = Beacon.from_buffer(self._beacon.data).game
        in_rule = (
            RuleAtWork(game, PULSE.rule, PULSE.turn) if PULSE.working and not stuck_at else None
        )
        how = f"it was stopped after {RULE_SECONDS} s with no answer" if rule_hung else how
        return PlayerLostError(
            thinking, in_rule, how, stack, hung=rule_hung or stuck_at is not None
        )


def _serve(line: Connection, beacon: Any, last_words: IO[bytes]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        faulthandler.enable(last_words, all_threads=False)
        real = {"beacon": beacon, "notify": lambda text: line.send(("notice", text))}
        for jobs_done in itertools.count():
            job, arguments, options = line.recv()
            options |= {name: real[name] for name in real if options.get(name)}
            try:
                line.send(("done", job(*arguments, **options)))
            except Exception as error:
                if (jobs_done or "beacon" in options) and is_shortage(error):
                    cause = _WORN_OUT if isinstance(error, WornOutError) else _RAN_SHORT
                    os.write(last_words.fileno(), cause.encode())
                    break
                is_ours = isinstance(error, SchokolyError)
                line.send(("error", error if is_ours else RuntimeError(traceback.format_exc())))
    except BaseException:  # such as a KeyboardInterrupt of the bot's own
        os.write(last_words.fileno(), traceback.format_exc(limit=-3).encode(errors="replace"))
    finally:
        os._exit(1)  # never back into the keeper's code
