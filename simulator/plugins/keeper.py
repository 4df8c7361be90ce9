"""The process that supervises the player, and decides which deaths are a bot's fault."""

import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

from simulator.errors import BadInputError, SchokolyError
from simulator.match.play import Verdict, prepare_engine
from simulator.match.played import Played
from simulator.match.strategy import Strategy
from simulator.plugins import loading
from simulator.plugins.loading import DealtGames, UnpackedBot
from simulator.plugins.player import PlayerLostError, PlayerProcess
from simulator.plugins.source import BotSource, Unpacked
from simulator.scratch import ScratchFolder
from simulator.shipped_files import STRATEGIES

#: Tries at one game before giving up, when it keeps dying with no bot to blame.
_MOST_TRIES = 3


class Keeper:
    """Its public methods are the requests that a Guard can make."""

    def __init__(self, owner: Connection, folder: Path) -> None:
        self._owner, self._folder = owner, folder
        self._player: PlayerProcess | None = None

    def unpack(self, source: BotSource) -> Unpacked:
        try:
            return source.save(self._folder / source.digest[:16])
        except OSError as error:
            raise SchokolyError(f"cannot copy a bot to {self._folder}: {error.strerror}") from None

    def ask(
        self, job: Callable[..., Any], arguments: Sequence[Any], about: str, notices: bool
    ) -> Any:
        options = {"notify": True} if notices else {}
        with suppress(PlayerLostError):  # once may be bad luck
            return self._do(job, *arguments, **options)
        try:
            return self._do(job, *arguments, **options)
        except PlayerLostError as lost:
            raise BadInputError(f"cannot load {about}: it ends its process ({lost.how})") from None

    def play(self, entrants: Sequence[UnpackedBot], games: DealtGames) -> Played:
        parts: dict[int, Played] = {}
        ranges = [(0, len(games.deals))]
        while ranges:
            start, stop = ranges.pop()
            try:
                parts[start] = self._play(entrants, games.between(start, stop))
            except PlayerLostError as lost:
                # With no bot on the beacon, halving the range closes in on the game.
                at = start + lost.thinking.game if lost.thinking else (start + stop) // 2
                parts[at] = self._judge(entrants, games.between(at, at + 1), lost)
                ranges += [(a, b) for a, b in ((at + 1, stop), (start, at)) if a < b]
        return _joined(parts)

    def stop(self) -> None:
        if self._player is not None:
            self._player.stop()

    def _judge(
        self, entrants: Sequence[UnpackedBot], game: DealtGames, first: PlayerLostError
    ) -> Played:
        """Play one game alone in a new process. Only a death that happens again is a forfeit."""
        _preload(entrants)
        verdicts = {0: _verdict(first, game)} if first.hung else {}
        blameless = 0
        while True:
            try:
                return self._play(entrants, game, verdicts=verdicts)
            except PlayerLostError as lost:
                if lost.thinking:  # always before any earlier verdict, so this ends
                    verdicts = {0: _verdict(lost, game)}
                elif (blameless := blameless + 1) == _MOST_TRIES:
                    names = ", ".join(entrant.name for entrant in entrants)
                    raise SchokolyError(
                        f"the process playing {names} keeps dying outside their turns ({lost.how})"
                    ) from None

    def _play(self, entrants: Sequence[UnpackedBot], games: DealtGames, **options: Any) -> Played:
        played: Played = self._do(
            loading.play, entrants, games, limit=games.move_seconds, beacon=True, **options
        )
        return played

    def _do(self, job: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        self._player = self._player or PlayerProcess(self._owner)
        try:
            return self._player.do(job, *arguments, **options)
        except PlayerLostError:
            self._player = None
            raise


class _Forgiving(io.FileIO):
    """A closed pipe or a full disk must not turn a bot's `print` into a forfeit."""

    def write(self, data: Any, /) -> int:
        with suppress(OSError):
            super().write(data)
        return len(data)


def main() -> None:
    """Answer requests on the socket that the argument numbers, until its other end is closed."""
    descriptor = int(sys.argv[1])
    sys.stdout = sys.stderr = io.TextIOWrapper(
        _Forgiving(2, "w", closefd=False), errors="backslashreplace", line_buffering=True
    )
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    os.set_inheritable(descriptor, False)
    owner = Connection(descriptor)
    scratch = ScratchFolder("schokoly-guard-")
    keeper = Keeper(owner, scratch.path)
    try:
        with suppress(EOFError, ConnectionError):
            while True:
                request, *arguments = owner.recv()
                try:
                    owner.send(("done", getattr(keeper, request)(*arguments)))
                except (SchokolyError, RuntimeError) as error:
                    owner.send(("error", error))
    finally:
        keeper.stop()
        scratch.remove()
    os._exit(0)  # the owner is waiting, and unloading Numba takes a while


def _preload(entrants: Sequence[UnpackedBot]) -> None:
    """Load all compiled code that is no user's, so that each new player starts with it."""
    prepare_engine()
    plain = ModuleType("plain")
    vars(plain)["choose"] = lambda view, moves, rng: moves[0]
    Strategy(plain, "plain").prepare()  # for what any bot in plain Python calls
    for entrant in entrants:
        if entrant.files.folder == STRATEGIES:
            loading.prepare(entrant.files)


def _verdict(lost: PlayerLostError, game: DealtGames) -> Verdict:
    assert lost.thinking is not None
    if lost.hung:
        detail = f"The bot took longer than {game.move_seconds:g} s, and had to be killed."
        return Verdict(lost.thinking.decision, "timeout", detail)
    detail = f"{lost.stack}The bot ended its process ({lost.how}), again when played alone."
    return Verdict(lost.thinking.decision, "crash", detail)


def _joined(parts: dict[int, Played]) -> Played:
    """One batch from its parts, given by their first games."""
    if len(parts) == 1:
        return parts[0]
    from simulator.records.tables import joined  # with PyArrow, which is seldom needed here

    ordered = [parts[start] for start in sorted(parts)]
    return replace(
        joined(ordered),
        faults=[replace(f, game=at + f.game) for at in sorted(parts) for f in parts[at].faults],
        timed_seconds=list(map(sum, zip(*(part.timed_seconds for part in ordered), strict=True))),
        timed_moves=list(map(sum, zip(*(part.timed_moves for part in ordered), strict=True))),
    )
