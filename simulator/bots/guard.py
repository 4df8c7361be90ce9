"""Runs users' code in another process, where it cannot kill, hang or print into this one.

    this process  <->  keeper (keeper.py)  <->  player (player.py)

The keeper runs no bot's code, so it always answers, and it clears up when this process ends in
any way. It forks the player, which is cheap to replace.
"""

import atexit
import math
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import simulator
from simulator.bots import loading
from simulator.bots.bot import Bot, Occasion
from simulator.bots.imported import Notify
from simulator.bots.loading import DealtGames, UnpackedBot
from simulator.bots.source import BotSource, Unpacked
from simulator.bots.surroundings import place
from simulator.errors import SchokolyError
from simulator.game.house_rules import HouseRule
from simulator.game.played import Played
from simulator.game.rules import Rules
from simulator.shipped_files import STRATEGIES

if TYPE_CHECKING:
    from simulator.game.transcript import Transcript

SHIPPED = ("random", "greedy", "thrifty", "casual", "expert", "mcts", "master")
#: So long a person waits for a user's bot, unless a limit is given.
PATIENCE_SECONDS = 30
#: Sets of text are walked in one order in every process, so a bot that walks one repeats itself.
HASH_SEED = "0"


def _python_command(module: str, *arguments: object) -> list[str]:
    """A command that calls a module's `main` in this very package, wherever it is started."""
    start = (
        "import sys; sys.path.insert(0, sys.argv.pop(1)); import simulator; del sys.path[0]; "
        f"from {module} import main; main()"
    )
    root = Path(simulator.__file__).parents[1]
    return [sys.executable, "-P", "-c", start, *map(str, (root, *arguments))]


def has_hash_seed() -> bool:
    """Whether a bot would play in this process as it does behind the guard."""
    return os.environ.get("PYTHONHASHSEED") == HASH_SEED


def call_with_hash_seed(module: str, *arguments: object) -> int:
    """Python reads it only as it starts, so run a module's `main` anew. Returns the status."""
    environment = os.environ | {"PYTHONHASHSEED": HASH_SEED}
    status = subprocess.call(_python_command(module, *arguments), env=environment)
    return status if status >= 0 else 1


class Guard:
    """One keeper, started when it is first needed."""

    def __init__(self, hash_seed: str = HASH_SEED) -> None:
        self._hash_seed = hash_seed
        self._occasions: set[str] = set()
        self.disown()

    def disown(self) -> None:
        """Have no keeper, as in a new fork, which must leave its parent's alone."""
        self._keeper: subprocess.Popen[bytes] | None = None
        self._unpacked: dict[str, Unpacked] = {}
        self._lock = threading.RLock()

    def begin(self, occasion: Occasion) -> None:
        """If it is new, leave behind all that earlier bots did, and the folder that they saw."""
        with self._lock:
            if occasion.token not in self._occasions:
                self._occasions.add(occasion.token)
                if self._keeper is not None:
                    self._unpacked = {}
                    with suppress(_KeeperLostError):  # the next one starts afresh too
                        self._request("renew", *self._place())

    def ask(
        self, job: Callable[..., Any], *arguments: Any, about: str, notify: Notify = None
    ) -> Any:
        """Do one of `loading`'s jobs in the player. If that kills it, `about` is to blame."""
        return self._request("ask", job, arguments, about, notify is not None, notify=notify)

    def under_rules(self, rules: Rules, job: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        return self._request("under_rules", rules, job, arguments)

    def unpack(self, source: BotSource) -> Unpacked:
        with self._lock:
            if self._keeper is not None and self._keeper.poll() is not None:
                self.stop()
            if source.digest not in self._unpacked:
                unpacked = self._request("unpack", source)
                self._unpacked[source.digest] = unpacked
            return self._unpacked[source.digest]._replace(origin=source.origin)

    def ask_about(
        self, source: BotSource, job: Callable[..., Any], *arguments: Any, notify: Notify = None
    ) -> Any:
        with self._lock:
            files = self.unpack(source)
            return self.ask(job, files, *arguments, about=str(source.path), notify=notify)

    def prepare(self, bot: Bot, notify: Notify) -> None:
        with self._lock:
            self.ask(
                loading.prepare, *self._entrants([bot]), about=str(bot.source.path), notify=notify
            )

    def try_named_files(self, bot: Bot) -> set[str]:
        with self._lock:
            (entrant,) = self._entrants([replace(bot, named={})])
            fit: set[str] = self._request("try_copies", entrant, bot.named)
        return fit

    def play(self, bots: Sequence[Bot], games: DealtGames) -> Played:
        def attempt() -> Played:
            played: Played = self._request("play", self._entrants(bots), games)
            return played

        with self._lock:
            try:
                return attempt()
            except _KeeperLostError:
                return attempt()

    def decide(self, bot: Bot, transcript: "Transcript", turn: int, limit: float) -> object:
        with self._lock:
            return self._request("decide", *self._entrants([bot]), transcript, turn, limit)

    def stop(self) -> None:
        keeper, self._keeper, self._unpacked = self._keeper, None, {}
        if keeper is not None:
            # Unlike closing it, this also wakes a thread that is waiting for an answer.
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()
            with suppress(subprocess.TimeoutExpired):
                keeper.wait(timeout=2)

    def _entrants(self, bots: Sequence[Bot]) -> list[UnpackedBot]:
        for bot in bots:
            if not _is_trusted(bot):
                self.begin(bot.occasion)
        return [_in_place(bot) if _is_trusted(bot) else bot.unpacked(self.unpack) for bot in bots]

    def _place(self) -> tuple[str | None, dict[str, str]]:
        folder, environment = place()
        return folder, environment | {"PYTHONHASHSEED": self._hash_seed}

    def _start(self) -> None:
        self._socket, far_end = socket.socketpair()
        with far_end:
            self._keeper = subprocess.Popen(
                _python_command("simulator.bots.keeper", far_end.fileno()),
                pass_fds=[far_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what bots print is no result
                env=self._place()[1],
                start_new_session=True,  # Ctrl-C is for this process to deal with
            )
        self._line = Connection(os.dup(self._socket.fileno()))

    def _request(self, *request: Any, notify: Notify = None) -> Any:
        with self._lock:
            if self._keeper is None:
                self._start()
            keeper = self._keeper
            try:
                self._line.send(request)
                while (answer := self._line.recv())[0] == "notice":
                    if notify is not None:
                        notify(answer[1])
            except BaseException as error:
                if self._keeper is not keeper:  # another thread stopped it, and wants no retry
                    raise SchokolyError("the bots were stopped") from None
                self.stop()  # its answer would be taken for that of the next request
                if isinstance(error, EOFError | ConnectionError):
                    raise _KeeperLostError("the process that runs the bots was lost") from None
                raise
        if answer[0] == "error":
            raise answer[1]
        return answer[1]


class _KeeperLostError(SchokolyError):
    """Something outside killed the keeper. No bot is at fault."""


_guard = Guard()
ask_guard = _guard.ask
begin_occasion = _guard.begin
stop_guard = _guard.stop
try_named_files = _guard.try_named_files
atexit.register(stop_guard)
os.register_at_fork(after_in_child=_guard.disown)


def ask_about(
    source: BotSource, job: Callable[..., Any], *arguments: Any, notify: Notify = None
) -> Any:
    """Do one of `loading`'s jobs for a bot: here if it is built in, else behind the guard."""
    if not source.built_in:
        return _guard.ask_about(source, job, *arguments, notify=notify)
    with _quiet(source):
        return job(source.at(STRATEGIES), *arguments, *([notify] if notify else []))


def prepare_bots(bots: Sequence[Bot], notify: Notify = None) -> None:
    """Compile the engine and the bots and run their `setup`, or raise BadInputError."""
    for bot in bots:
        if notify:
            for remark in bot.remarks:
                if remark not in bot.occasion.told:
                    bot.occasion.told.add(remark)
                    notify(remark)
        if _is_trusted(bot):
            with _quiet(bot.source):
                loading.prepare(_in_place(bot), notify)
        else:
            _guard.prepare(bot, notify)


def prepare_rules(rules: Iterable[HouseRule]) -> None:
    """Compile these house rules, or raise BadInputError."""
    for file, rule in {rule.file: rule for rule in rules}.items():
        if rule.is_shipped or file is None:
            loading.prepare_rule(rule)
        else:
            _guard.ask(loading.prepare_rule, rule, about=file.path)


def under_rules(rules: Rules, job: Callable[..., Any], *arguments: Any) -> Any:
    """Do a job that runs no user's code but these rules', and so may raise HouseRuleError."""
    if all(rule.is_shipped for rule in rules.house_rules):
        return job(*arguments)
    return _guard.under_rules(rules, job, arguments)


def play_guarded(bots: Sequence[Bot], games: DealtGames) -> Played:
    """`play_games`, such that whatever a bot does costs it that one game and no more.

    The seatings index `bots`. With no time limit, built-in bots and shipped house rules play in
    this process. Whatever a house rule does wrong raises HouseRuleError.
    """
    if _needs_no_guard(bots, games.rules, games.move_seconds):
        return loading.play(list(map(_in_place, bots)), games)
    return _guard.play(bots, games)


def decide_guarded(bot: Bot, transcript: "Transcript", turn: int, limit: float | None) -> object:
    """A bot's answer on this turn of a game with people, or the Fault by which it forfeits."""
    if _needs_no_guard([bot], transcript.rules, limit):
        return loading.decide(_in_place(bot), transcript)
    usual = math.inf if _is_trusted(bot) else PATIENCE_SECONDS
    return _guard.decide(bot, transcript, turn, limit or usual)


def _needs_no_guard(bots: Sequence[Bot], rules: Rules, limit: float | None) -> bool:
    shipped = all(rule.is_shipped for rule in rules.house_rules)
    return limit is None and shipped and all(map(_is_trusted, bots))


def _is_trusted(bot: Bot) -> bool:
    """A file in plain Python that a user has dropped among the built-in bots is still a user's."""
    return bot.source.built_in and bot.description.compiled


def _in_place(bot: Bot) -> UnpackedBot:
    return bot.unpacked(lambda source: source.at(STRATEGIES))


def _quiet(source: BotSource) -> AbstractContextManager[object]:
    """What a bot prints is no result. Shipped bots print nothing, so threads are spared."""
    return nullcontext() if source.stem in SHIPPED else redirect_stdout(sys.stderr)
