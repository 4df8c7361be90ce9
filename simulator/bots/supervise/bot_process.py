"""The process that runs users' code, and how the supervisor watches it for deaths and hangs.

Shared memory shows what it is doing, even after it has died: which decision a bot is making, and
which house rule is being called.
"""

import atexit
import ctypes
import faulthandler
import gc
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

from simulator.bots.match.faults import ReusedProgramError, is_resource_error
from simulator.bots.match.programs import END_SECONDS
from simulator.bots.supervise import buffers
from simulator.bots.supervise.logs import LogCollector
from simulator.engine.kit.batch import BotActivity
from simulator.errors import SchokolyError
from simulator.game.house import RULE_ACTIVITY

#: A house rule takes nanoseconds, so one call that lasts this long counts as a hang.
RULE_SECONDS = 5
_POLL_SECONDS = 0.05
#: Extra time in which a Python bot can be interrupted by a signal, which saves its process.
_GRACE_SECONDS = 0.25
_PR_SET_PDEATHSIG = 1
#: The reasons for which the process ends itself, to be replaced. It writes one to its crash log.
_OUT_OF_RESOURCES = "it ran out of memory or of open files"
_PROGRAM_ENDED = "a program ended after some games"


class Job(NamedTuple):
    """A function for the bot process to call. It must be picklable."""

    function: Callable[..., Any]
    plays: bool = False  # whether bots make decisions in it; then it is passed `activity=`
    limit: float | None = None  # the seconds that one decision may take
    notices: bool = False  # whether it is passed `notify=`, which reaches the client


class Decision(NamedTuple):
    game: int
    number: int  # counts the decisions of that game
    seat: int


class RuleCall(NamedTuple):
    game: int
    rule: int  # an index into the house rules
    turn: int


class ProcessLostError(Exception):
    """The bot process died, or hung and was killed."""

    def __init__(
        self,
        cause: str,
        crash_log: str,
        hung: bool,
        decision: Decision | None,
        rule_call: RuleCall | None,
    ) -> None:
        super().__init__(cause)
        self.hung = hung
        self.decision = decision  # the one that a bot was making
        self.rule_call = rule_call  # if there is one, the rule is at fault and not the bot
        self.gave_up = crash_log in (_OUT_OF_RESOURCES, _PROGRAM_ENDED)
        self.cause = crash_log if self.gave_up else cause
        self.stack = "" if self.gave_up else crash_log


class BotProcess:
    """A fork of the supervisor that runs one job at a time."""

    def __init__(self, client: Connection, folder: Path, logs: LogCollector) -> None:
        """Fork. `client` is the supervisor's connection, and `folder` is for temporary files."""
        self._client, self._logs = client, logs
        self._is_idle = True
        self._activity = BotActivity.from_buffer(mmap.mmap(-1, ctypes.sizeof(BotActivity)))
        self._crash_log = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 - closed by stop()
        self._connection, far_end = Pipe()
        self._wait_status: int | None = None
        RULE_ACTIVITY.working = 0
        self._pid = os.fork()
        if self._pid == 0:
            client.close()
            self._connection.close()
            _serve(far_end, self._activity, self._crash_log, logs.output)
        far_end.close()

    def run(self, job: Job) -> Any:
        """Return the job's result or raise its error.

        Raises ProcessLostError if the process dies or hangs, and EOFError if the client is gone.
        """
        with suppress(ConnectionError):  # if it is dead, the loop finds out
            self._connection.send(job)
        self._is_idle = False
        last_decision, decision_began = None, time.monotonic()
        # A rule's time is counted in polls, so that suspending the machine is not taken for a hang.
        rule_calls, polls_in_rule = RULE_ACTIVITY.calls, 0
        while True:
            ready = wait([self._connection, self._client], _POLL_SECONDS)
            self._logs.forward()
            if self._client in ready:
                raise EOFError
            if ready:
                kind, value = self._receive()
                self._is_idle = kind != "notice"
                if kind == "done":
                    return value
                if kind == "error":
                    raise value
                self._client.send((kind, value))
            elif self._has_ended():  # a child of its own may hold the connection open
                raise self._lost()
            elif RULE_ACTIVITY.working and RULE_ACTIVITY.calls == rule_calls:
                polls_in_rule += 1
                if polls_in_rule * _POLL_SECONDS > RULE_SECONDS:
                    raise self._lost(rule_hung=True)
            else:
                rule_calls, polls_in_rule = RULE_ACTIVITY.calls, 0
                decision = self._decision()
                if job.limit is None or decision is None or decision != last_decision:
                    last_decision, decision_began = decision, time.monotonic()
                elif time.monotonic() - decision_began > job.limit + _GRACE_SECONDS:
                    raise self._lost(hung_decision=decision)

    def stop(self) -> str:
        """Kill it and all that it started. Returns its crash log, without this package's frames."""
        if self._is_idle:  # it ends by itself when asked to, and loses nothing that it has buffered
            with suppress(OSError):
                self._connection.send(None)
                wait([self._connection], END_SECONDS + _GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGKILL)
        if self._wait_status is None:
            os.kill(self._pid, signal.SIGKILL)
            self._wait_status = os.waitpid(self._pid, 0)[1]
        self._connection.close()
        self._logs.forward()
        with self._crash_log as file:
            file.seek(0)
            log = file.read().decode(errors="replace").partition("\nExtension modules")[0]
        return re.sub(r'(?m)^  File "(.*/simulator/.*|<string>)", line \d+ in .*\n', "", log)

    def _receive(self) -> tuple[str, Any]:
        try:
            message: tuple[str, Any] = self._connection.recv()
        except (EOFError, OSError):
            raise self._lost() from None
        return message

    def _decision(self) -> Decision | None:
        """Return the decision that a bot is making, if one is."""
        now = self._activity
        return Decision(now.game, now.decision, now.seat) if now.thinking else None

    def _has_ended(self) -> bool:
        pid, status = os.waitpid(self._pid, os.WNOHANG)
        self._wait_status = status if pid else None
        return bool(pid)

    def _lost(
        self, hung_decision: Decision | None = None, rule_hung: bool = False
    ) -> ProcessLostError:
        """Stop the process, and return the error that says what it was doing."""
        crash_log = self.stop()
        code = os.waitstatus_to_exitcode(self._wait_status or 0)
        if rule_hung:
            cause = f"it was stopped after {RULE_SECONDS} s with no answer"
        elif code >= 0:
            cause = f"exit status {code}"
        else:
            cause = f"signal {-code}, {signal.strsignal(-code)}"
        if hung_decision:
            return ProcessLostError(cause, crash_log, True, hung_decision, None)
        rule_call = None
        if RULE_ACTIVITY.working:
            rule_call = RuleCall(self._activity.game, RULE_ACTIVITY.rule, RULE_ACTIVITY.turn)
        return ProcessLostError(cause, crash_log, rule_hung, self._decision(), rule_call)


def _serve(
    supervisor: Connection, activity: BotActivity, crash_log: IO[bytes], output: IO[bytes]
) -> NoReturn:
    """Run the supervisor's jobs. This is all that the forked process does."""
    try:
        os.setpgid(0, 0)
        for descriptor in (1, 2):
            os.dup2(output.fileno(), descriptor)
        # So that `buffers` finds only the bots' own handlers and files.
        atexit._clear()
        gc.freeze()
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        if sys.platform == "linux":  # die with the supervisor
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        faulthandler.enable(crash_log, all_threads=False)
        for jobs_done in itertools.count():
            job: Job | None = supervisor.recv()
            if job is None:
                buffers.finish()
                break
            options: dict[str, Any] = {"activity": activity} if job.plays else {}
            if job.notices:
                options["notify"] = lambda text: supervisor.send(("notice", text))
            try:
                supervisor.send(("done", job.function(**options)))
            except Exception as error:
                # Earlier jobs or games may have used up the memory, so a new process may succeed.
                if (jobs_done or job.plays) and is_resource_error(error):
                    is_program = isinstance(error, ReusedProgramError)
                    reason = _PROGRAM_ENDED if is_program else _OUT_OF_RESOURCES
                    os.write(crash_log.fileno(), reason.encode())
                    with suppress(Exception):
                        buffers.flush_files()
                    break
                is_ours = isinstance(error, SchokolyError)
                sent = error if is_ours else RuntimeError(traceback.format_exc())
                supervisor.send(("error", sent))
    except BaseException:  # such as a KeyboardInterrupt that a bot raised
        os.write(crash_log.fileno(), traceback.format_exc(limit=-3).encode(errors="replace"))
    finally:
        os._exit(1)  # never return into the supervisor's code
