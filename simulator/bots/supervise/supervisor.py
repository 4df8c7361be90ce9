"""The supervisor: it replaces a bot process that dies or hangs, and decides whose fault that is."""

import io
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

from simulator.bots.bot import BotLogs, LocalBot
from simulator.bots.load import jobs
from simulator.bots.load.jobs import DealtGames
from simulator.bots.load.process_state import set_folder_and_environment
from simulator.bots.match.play import ForcedForfeit
from simulator.bots.match.strategy import Strategy, prepare_engine
from simulator.bots.outside import check_unchanged
from simulator.bots.parameters import NO_COPY
from simulator.bots.source import BotSource, LocalFiles
from simulator.bots.supervise import buffers
from simulator.bots.supervise.bot_process import BotProcess, Job, ProcessLostError
from simulator.bots.supervise.logs import LogCollector
from simulator.errors import BadInputError, HouseRuleError, SchokolyError
from simulator.game.played import Fault, PlayedGames, concatenate_games, storable
from simulator.game.recorded import Transcript
from simulator.game.rules import Rules
from simulator.scratch import ScratchFolder

#: How often a job is tried when the process keeps dying and nobody is to blame.
_MAX_TRIES = 3


class Supervisor:
    """Each public method is a request that a `SupervisorClient` can make."""

    def __init__(self, client: Connection) -> None:
        self._client = client
        self._process: BotProcess | None = None
        self._scratch: ScratchFolder | None = None
        self._logs: LogCollector  # it comes and goes with the scratch folder
        #: The bots of the last batch, which are likely to play again. None until one is prepared.
        self._recent_bots: Sequence[LocalBot] | None = None

    def reset(self, folder: str | None, environment: dict[str, str]) -> None:
        """Forget every bot and every copy, and take on the client's folder and environment."""
        self.close()
        set_folder_and_environment(folder, environment)
        if self._recent_bots is not None:
            _preload(self._recent_bots)

    def close(self) -> None:
        self._stop_process()
        if self._scratch:
            self._logs.output.close()
            self._scratch.remove()
            self._scratch = None

    def copy(self, source: BotSource) -> LocalFiles:
        with self._scratch_folder() as folder:
            copy = source.save(folder / source.digest[:16])
        self._logs.ignore_present(copy)
        return copy

    def take_logs(self, bots: Sequence[LocalBot]) -> BotLogs:
        """Return what has been printed, and logged by these bots, since the last such request."""
        with suppress(ProcessLostError):
            self._run(Job(buffers.flush_output))
        return self._logs.take(bot.files for bot in bots if not bot.files.is_built_in)

    def load(self, function: Callable[..., Any], path: Path, notices: bool = False) -> Any:
        """Run a function that loads a user's file. If it kills the process, `path` is refused."""
        job = Job(function, notices=notices)
        with suppress(ProcessLostError):  # one death may be bad luck
            return self._run(job)
        try:
            return self._run(job)
        except ProcessLostError as lost:
            cause = lost.cause if lost.hung else f"it ends its process ({lost.cause})"
            raise BadInputError(f"cannot load {path}: {cause}") from None

    def prepare(self, bots: Sequence[LocalBot], path: Path, notices: bool) -> None:
        self._recent_bots = self._recent_bots or []
        for bot in bots:
            check_unchanged(bot.name, bot.outside)
            self.load(partial(jobs.prepare, bot), path, notices)

    def run_with_rules(self, rules: Rules, function: Callable[[], Any]) -> Any:
        """Run a function that calls house rules. One that crashes or hangs gives HouseRuleError."""
        for attempt in range(_MAX_TRIES):
            try:
                return self._run(Job(function))
            except ProcessLostError as lost:
                if attempt > 0 or lost.hung:  # one death may be bad luck
                    _raise_if_rule_failed(lost, rules)
        raise SchokolyError("the process that runs the house rules keeps dying")

    def play(self, bots: Sequence[LocalBot], games: DealtGames) -> PlayedGames:
        """Play a batch. If the process is lost, the game in hand is played again by itself."""
        parts: dict[int, PlayedGames] = {}  # by first game
        ranges = [(0, len(games.deals))]
        while ranges:
            start, stop = ranges.pop()
            with _games_numbered_from(start), _inputs_unchanged(bots):
                outcome = self._try_to_play(
                    bots, games.between(start, stop), on_resource_error="raise"
                )
                if isinstance(outcome, PlayedGames):
                    parts[start] = outcome
                    continue
                if outcome.hung:
                    _raise_if_rule_failed(outcome, games.rules)
            if culprit := outcome.rule_call or outcome.decision:
                suspect = start + culprit.game
            else:  # halving the range closes in on the game
                suspect = (start + stop) // 2
            with _games_numbered_from(suspect), _inputs_unchanged(bots):
                game = games.between(suspect, suspect + 1)
                parts[suspect] = self._play_alone(bots, game, outcome)
            ranges += [(a, b) for a, b in ((suspect + 1, stop), (start, suspect)) if a < b]
        self._recent_bots = bots
        return _join(parts)

    def decide(
        self, bots: Sequence[LocalBot], transcript: Transcript, turn: int, limit: float
    ) -> object:
        """Return one bot's answer in a game with people, or the Fault by which it forfeits."""
        (bot,) = bots
        job = Job(partial(jobs.decide, bot, transcript, limit), plays=True, limit=limit)
        for _ in range(_MAX_TRIES):
            try:
                with _inputs_unchanged(bots):
                    return self._run(job)
            except ProcessLostError as lost:
                _raise_if_rule_failed(lost, transcript.rules)
                if lost.decision:
                    _, end, detail = _forfeit(lost, limit)
                    return Fault(0, lost.decision.seat, turn, end, storable(detail))
        raise SchokolyError(f"the process playing {bot.name} keeps dying outside its turns")

    def _play_alone(
        self, bots: Sequence[LocalBot], game: DealtGames, first_loss: ProcessLostError
    ) -> PlayedGames:
        """Play one game in a new process. A hang is a forfeit, but a death only if it recurs."""
        _preload(bots)
        forfeits = {0: _forfeit(first_loss, game.move_seconds)} if first_loss.hung else {}
        on_resource_error = "watch" if first_loss.gave_up else "forfeit"
        unexplained_deaths = 0
        while True:
            outcome = self._try_to_play(
                bots, game, forfeits=forfeits, on_resource_error=on_resource_error
            )
            if isinstance(outcome, PlayedGames):
                break
            _raise_if_rule_failed(outcome, game.rules)
            if outcome.decision:  # it comes before any forfeit so far, so the loop ends
                forfeits = {0: _forfeit(outcome, game.move_seconds)}
                continue
            unexplained_deaths += 1
            if unexplained_deaths == _MAX_TRIES:
                raise SchokolyError(
                    f"the process playing {_names(bots)} keeps dying outside their turns "
                    f"({outcome.cause})"
                )
        if not forfeits:  # a bot may leak, and the earlier games are known to fit in a new process
            self._stop_process()
        if not outcome.faults:
            outcome.remarks.append(
                f"The process playing {_names(bots)} had to be replaced ({first_loss.cause}), at "
                "no cost to any game. If that happens often, a bot may keep memory or open files."
            )
        return outcome

    def _try_to_play(
        self, bots: Sequence[LocalBot], games: DealtGames, **options: Any
    ) -> PlayedGames | ProcessLostError:
        """Return the error, since a process forked in an `except` has it in every traceback."""
        function = partial(jobs.play, bots, games, **options)
        try:
            played: PlayedGames = self._run(Job(function, plays=True, limit=games.move_seconds))
        except ProcessLostError as lost:
            return lost
        return played

    def _run(self, job: Job) -> Any:
        with self._scratch_folder() as folder:
            self._process = self._process or BotProcess(self._client, folder, self._logs)
        try:
            return self._process.run(job)
        except ProcessLostError:
            self._process = None
            raise

    def _stop_process(self) -> None:
        if self._process is not None:
            self._process.stop()
            self._process = None

    @contextmanager
    def _scratch_folder(self) -> Iterator[Path]:
        try:
            if self._scratch is None:
                scratch = ScratchFolder("schokoly-supervisor-")
                self._scratch, self._logs = scratch, LogCollector(scratch.path)
            yield self._scratch.path
        except OSError as error:
            where = self._scratch.path.parent if self._scratch else "the temporary folder"
            raise SchokolyError(f"cannot run a bot from {where}: {error.strerror}") from None


class _UnfailingOutput(io.FileIO):
    """Ignores errors: a closed pipe or a full disk must not turn a bot's `print` into a forfeit."""

    def write(self, data: Any, /) -> int:
        with suppress(OSError):
            super().write(data)
        return len(data)


def main() -> None:
    """Answer requests on the socket whose descriptor is the argument, until the client is gone."""
    descriptor = int(sys.argv[1])
    sys.stdout = sys.stderr = io.TextIOWrapper(
        _UnfailingOutput(2, "w", closefd=False), errors="backslashreplace", line_buffering=True
    )
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    os.set_inheritable(descriptor, False)
    client = Connection(descriptor)
    supervisor = Supervisor(client)
    try:
        with suppress(EOFError, ConnectionError):
            while True:
                method, arguments = client.recv()
                try:
                    client.send(("done", getattr(supervisor, method)(*arguments)))
                except (SchokolyError, RuntimeError) as error:
                    client.send(("error", error))
    finally:
        supervisor.close()
    os._exit(0)  # the client is waiting, and unloading Numba takes a while


def _preload(bots: Sequence[LocalBot]) -> None:
    """Load the engine and the built-in bots here, so that each forked process starts with them."""
    prepare_engine()
    python_bot = ModuleType("plain")
    vars(python_bot)["choose"] = lambda view, moves, rng: moves[0]
    Strategy(python_bot, "plain").prepare()  # loads what any bot in plain Python calls
    for bot in bots:
        if bot.files.is_built_in:
            with suppress(BadInputError):  # the bot process will report it
                jobs.prepare(bot)


def _names(bots: Sequence[LocalBot]) -> str:
    """List the users' bots, which are the suspects, or all if there are none."""
    suspects = [bot for bot in bots if not bot.files.is_built_in] or bots
    return ", ".join(bot.name for bot in suspects)


@contextmanager
def _games_numbered_from(first: int) -> Iterator[None]:
    """Renumber the game in a HouseRuleError from a part of the batch that begins at `first`."""
    try:
        yield
    except HouseRuleError as error:
        raise error.in_game(first + (error.game or 0)) from None


@contextmanager
def _inputs_unchanged(bots: Sequence[LocalBot]) -> Iterator[None]:
    """Raise BadInputError if a bot writes to the copy of an input, or beside it, which is lost.

    The same goes for a change in one of its outside files.
    """
    inputs = [(bot.name, text, copy.folder) for bot in bots for text, copy in bot.named.items()]
    before = {folder: _file_stamps(folder) for _, _, folder in inputs}
    yield
    for bot in bots:
        check_unchanged(bot.name, bot.outside)
    for name, text, folder in inputs:
        if _file_stamps(folder) != before[folder]:
            raise BadInputError(
                f"{name} wrote to its copy of {text}, which is not kept; to give it the original, "
                f"write {NO_COPY}{text}"
            )


def _file_stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    files = (each for each in folder.rglob("*") if each.is_file())
    stats = {file: file.stat() for file in files if file.parent.name != "__pycache__"}
    return {file: (stat.st_mtime_ns, stat.st_size) for file, stat in stats.items()}


def _raise_if_rule_failed(lost: ProcessLostError, rules: Rules) -> None:
    if lost.rule_call and rules.house_rules:
        game, rule, turn = lost.rule_call
        crashed = f"it crashed ({lost.cause}); does it call itself for ever?"
        cause = lost.cause if lost.hung else crashed
        raise HouseRuleError(rules.house_rules[rule].label, turn, cause, game)


def _forfeit(lost: ProcessLostError, limit: float | None) -> ForcedForfeit:
    """Return the forfeit for the decision in which the process was lost."""
    assert lost.decision is not None
    if lost.hung:
        detail = f"The bot took longer than {limit:g} s, and had to be killed."
        return ForcedForfeit(lost.decision.number, "timeout", detail)
    detail = f"{lost.stack}The bot ended its process ({lost.cause})."
    return ForcedForfeit(lost.decision.number, "crash", detail)


def _join(parts: dict[int, PlayedGames]) -> PlayedGames:
    """Join the parts of a batch, which are given by their first games."""
    if len(parts) == 1:
        return parts[0]
    starts = sorted(parts)
    ordered = [parts[start] for start in starts]
    return replace(
        concatenate_games(ordered),
        faults=[replace(f, game=start + f.game) for start in starts for f in parts[start].faults],
        remarks=list(dict.fromkeys(remark for part in ordered for remark in part.remarks)),
        timed_seconds=list(map(sum, zip(*(part.timed_seconds for part in ordered), strict=True))),
        timed_moves=list(map(sum, zip(*(part.timed_moves for part in ordered), strict=True))),
    )
