"""The caller's side: sends jobs to the supervisor, or runs them here if only built-in code runs."""

import atexit
import math
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simulator.bots.bot import Bot, BotGroup, BotLogs, LocalBot
from simulator.bots.description import Description
from simulator.bots.load import jobs
from simulator.bots.load.imports import Notify
from simulator.bots.load.jobs import DealtGames
from simulator.bots.load.process_state import folder_and_environment
from simulator.bots.source import BotSource, LocalFiles
from simulator.errors import SchokolyError
from simulator.game.house_rules import HouseRule
from simulator.game.played import PlayedGames
from simulator.game.rules import Rules

if TYPE_CHECKING:
    from simulator.game.recorded import Transcript

#: The time limit on a user's bot in a game with people, unless another is given.
DEFAULT_DECISION_SECONDS = 30
#: With a fixed seed, a set of strings has one order in every process, so games can be repeated.
HASH_SEED = "0"


class _SupervisorLostError(SchokolyError):
    """Something outside killed the supervisor. No bot is at fault."""


class SupervisorClient:
    """The connection to one supervisor, which starts on first use. Threads may share it."""

    def __init__(self, hash_seed: str = HASH_SEED) -> None:
        self._variables = {"PYTHONHASHSEED": hash_seed}
        if sys.platform == "darwin":  # or else Objective-C aborts a fork that first uses a class
            self._variables["OBJC_DISABLE_INITIALIZE_FORK_SAFETY"] = "YES"
        self._group_tokens: set[str] = set()
        self.forget_supervisor()

    def forget_supervisor(self) -> None:
        """Drop the supervisor without stopping it, as a fork must do with its parent's."""
        self._supervisor: subprocess.Popen[bytes] | None = None
        self._copies: dict[str, LocalFiles] = {}  # by digest
        self._lock = threading.RLock()

    def begin(self, group: BotGroup) -> None:
        """If the group is new, discard earlier bots, and pass on the folder and environment."""
        with self._lock:
            if group.token in self._group_tokens:
                return
            self._group_tokens.add(group.token)
            if self._supervisor is not None:
                self._copies = {}
                folder, environment = folder_and_environment()
                with suppress(_SupervisorLostError):  # a new supervisor needs no reset
                    self.request("reset", folder, environment | self._variables)

    def stop(self) -> None:
        """End the supervisor and the bots. The next request starts another."""
        supervisor, self._supervisor, self._copies = self._supervisor, None, {}
        if supervisor is not None:
            # Unlike closing it, this also wakes a thread that is waiting for an answer.
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()
            with suppress(subprocess.TimeoutExpired):
                supervisor.wait(timeout=2)

    def stop_when_idle(self) -> None:
        """Stop as `stop` does, but let another thread's request end first."""
        with self._lock:
            self.stop()

    def describe(self, source: BotSource) -> Description:
        """Import a bot and return what it declares, or raise BadInputError."""
        if source.built_in:
            return jobs.describe(source.at_origin())
        with self._lock:
            job = partial(jobs.describe, self._copy(source))
            description: Description = self.request("load", job, source.path)
        return description

    @contextmanager
    def collecting_logs(self, bots: Sequence[Bot]) -> Iterator[BotLogs]:
        """Yield logs that, once the block has ended, hold what these bots wrote within it."""
        logs = BotLogs({}, [])
        if all(bot.is_trusted for bot in bots):
            yield logs
            return
        with self._lock:  # or else another thread's bots would print in between
            yield logs
            texts, remarks = self.request_for(bots, "take_logs")
        logs.texts.update(texts)
        logs.remarks.extend(remarks)

    def request_for(
        self, bots: Sequence[Bot], method: str, *arguments: Any, notify: Notify = None
    ) -> Any:
        """Make a request whose first argument is these bots, with their files copied."""
        with self._lock:
            try:
                return self.request(method, self._to_local(bots), *arguments, notify=notify)
            except _SupervisorLostError:  # a new supervisor starts, and needs new copies
                return self.request(method, self._to_local(bots), *arguments, notify=notify)

    def request(self, method: str, *arguments: Any, notify: Notify = None) -> Any:
        """Call a method of `Supervisor`, and return its result or raise its error."""
        with self._lock:
            if self._supervisor is None:
                self._start()
            supervisor = self._supervisor
            try:
                self._connection.send((method, arguments))
                kind, value = self._connection.recv()
                while kind == "notice":
                    if notify is not None:
                        notify(value)
                    kind, value = self._connection.recv()
            except BaseException as error:
                if self._supervisor is not supervisor:  # another thread stopped it, so do not retry
                    raise SchokolyError("the bots were stopped") from None
                self.stop()  # otherwise its answer would be taken for that to the next request
                if isinstance(error, EOFError | ConnectionError):
                    raise _SupervisorLostError("the process that runs the bots was lost") from None
                raise
        if kind == "error":
            raise value
        return value

    def _to_local(self, bots: Sequence[Bot]) -> list[LocalBot]:
        for bot in bots:  # a reset deletes the copies, so all must come before any copying
            if not bot.is_trusted:
                self.begin(bot.group)
        return [bot.to_local() if bot.is_trusted else bot.to_local(self._copy) for bot in bots]

    def _copy(self, source: BotSource) -> LocalFiles:
        """Return the supervisor's copy of these files, which is made on first use."""
        if self._supervisor is not None and self._supervisor.poll() is not None:
            self.stop()  # its copies are gone with it
        if source.digest not in self._copies:
            copy = self.request("copy", source)
            self._copies[source.digest] = copy
        return self._copies[source.digest]._replace(origin=source.origin)

    def _start(self) -> None:
        self._socket, far_end = socket.socketpair()
        with far_end:
            self._supervisor = subprocess.Popen(
                _python_command("simulator.bots.supervise.supervisor", far_end.fileno()),
                pass_fds=[far_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what bots print must not mix with results
                env=os.environ | self._variables,
                start_new_session=True,  # Ctrl-C is for this process to deal with
            )
        self._connection = Connection(os.dup(self._socket.fileno()))


#: The client that all of this process uses.
shared_client = SupervisorClient()
atexit.register(shared_client.stop)
os.register_at_fork(after_in_child=shared_client.forget_supervisor)


def stop_supervisor() -> None:
    shared_client.stop()


def prepare_bots(bots: Sequence[Bot], notify: Notify = None) -> None:
    """Compile the engine and the bots and run their `setup`, or raise BadInputError.

    `notify` also gets the bots' remarks, each once for a group.
    """
    for bot in bots:
        if notify:
            for remark in bot.remarks:
                if remark not in bot.group.shown_remarks:
                    bot.group.shown_remarks.add(remark)
                    notify(remark)
        if bot.is_trusted:
            with _compiling_engine_alongside() if notify else nullcontext():
                jobs.prepare(bot.to_local(), notify)
        else:
            shared_client.request_for(
                [bot], "prepare", bot.source.path, bool(notify), notify=notify
            )


@contextmanager
def _compiling_engine_alongside() -> Iterator[None]:
    """Let another core compile the engine into the cache, while this block compiles a bot."""
    from simulator.engine.kit.batch import play_batch

    if play_batch.is_cached():
        yield
        return
    command, quiet = _python_command("simulator.bots.supervise.compile_engine"), subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as helper:
        try:
            yield
        finally:
            helper.kill()  # what it has not reached is compiled when it is needed


def prepare_rules(rules: Iterable[HouseRule]) -> None:
    """Compile these house rules, or raise BadInputError."""
    for file, rule in {rule.file: rule for rule in rules}.items():
        if rule.is_shipped or file is None:
            jobs.prepare_rule(rule)
        else:
            shared_client.request("load", partial(jobs.prepare_rule, rule), file.path)


def run_with_rules(rules: Rules, job: Callable[..., Any], *arguments: Any) -> Any:
    """Run a job whose only code from users is in these rules. It may raise HouseRuleError."""
    if _are_shipped(rules):
        return job(*arguments)
    return shared_client.request("run_with_rules", rules, partial(job, *arguments))


def play_supervised(bots: Sequence[Bot], games: DealtGames) -> PlayedGames:
    """Play games so that whatever a bot does wrong costs it that one game and no more.

    With no time limit, built-in bots under shipped rules play in this process. Whatever a house
    rule does wrong raises HouseRuleError.
    """
    if _can_play_here(bots, games.rules, games.move_seconds):
        return jobs.play([bot.to_local() for bot in bots], games)
    played: PlayedGames = shared_client.request_for(bots, "play", games)
    return played


def decide_supervised(bot: Bot, transcript: "Transcript", turn: int, limit: float | None) -> object:
    """Return a bot's answer on this turn of a game with people, or the Fault that forfeits it."""
    if _can_play_here([bot], transcript.rules, limit):
        return jobs.decide(bot.to_local(), transcript, math.inf)
    default_limit = math.inf if bot.is_trusted else DEFAULT_DECISION_SECONDS
    return shared_client.request_for([bot], "decide", transcript, turn, limit or default_limit)


def call_with_hash_seed(module: str, *arguments: object) -> int:
    """Run a module's `main` in a new Python with `HASH_SEED`, and return its exit status."""
    environment = os.environ | {"PYTHONHASHSEED": HASH_SEED}
    status = subprocess.call(_python_command(module, *arguments), env=environment)
    return status if status >= 0 else 1


def _python_command(module: str, *arguments: object) -> list[str]:
    """Return a command that calls a module's `main` in this very installation, from any folder."""
    code = (
        "import sys; sys.path.insert(0, sys.argv.pop(1)); import simulator; del sys.path[0]; "
        f"from {module} import main; main()"
    )
    root = Path(__file__).parents[3]  # the folder that holds `simulator`
    return [sys.executable, "-P", "-c", code, *map(str, (root, *arguments))]


def _can_play_here(bots: Sequence[Bot], rules: Rules, limit: float | None) -> bool:
    return limit is None and _are_shipped(rules) and all(bot.is_trusted for bot in bots)


def _are_shipped(rules: Rules) -> bool:
    return all(rule.is_shipped for rule in rules.house_rules)
