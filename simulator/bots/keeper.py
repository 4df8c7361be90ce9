"""The process that supervises the player, and decides which deaths are a bot's fault."""

import io
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

from simulator.bots import loading
from simulator.bots.loading import DealtGames, UnpackedBot
from simulator.bots.match.play import Verdict
from simulator.bots.match.strategy import Strategy, prepare_engine
from simulator.bots.named_files import TRIAL_SECONDS, looks_like_a_path, try_copies
from simulator.bots.player import PlayerLostError, PlayerProcess
from simulator.bots.source import BotSource, Unpacked
from simulator.bots.surroundings import settle
from simulator.errors import BadInputError, HouseRuleError, SchokolyError
from simulator.game.played import Fault, Played, storable
from simulator.game.rules import Rules
from simulator.game.transcript import Transcript
from simulator.scratch import ScratchFolder
from simulator.shipped_files import STRATEGIES

#: Tries at one game before giving up, when it keeps dying with no bot to blame.
_MAX_TRIES = 3


class Keeper:
    """Its public methods are the requests that a Guard can make."""

    def __init__(self, owner: Connection) -> None:
        self._owner = owner
        self._player: PlayerProcess | None = None
        self._scratch: ScratchFolder | None = None
        self._last_played: Sequence[UnpackedBot] | None = None

    def renew(self, folder: str | None, environment: dict[str, str]) -> None:
        """Forget every bot, and go on where the owner now is."""
        self.close()
        settle(folder, environment)
        if self._last_played is not None:
            _preload(self._last_played)

    def close(self) -> None:
        self._dismiss()
        if self._scratch:
            self._scratch.remove()
            self._scratch = None

    def unpack(self, source: BotSource) -> Unpacked:
        with self._folder() as folder:
            return source.save(folder / source.digest[:16])

    def try_copies(self, entrant: UnpackedBot, named: Mapping[str, BotSource]) -> set[str]:
        """Those of the texts for which the bot may be given a copy of what they name."""
        with self._folder() as folder:
            trial = Path(tempfile.mkdtemp(dir=folder))
            copies = {t: each.save(trial / str(n)) for n, (t, each) in enumerate(named.items())}
        fit, in_the_way = set(filter(looks_like_a_path, named)), set[str]()
        try:
            with suppress(PlayerLostError):
                entrant = entrant._replace(named=copies)
                fit, in_the_way = self._do(try_copies, entrant, limit=TRIAL_SECONDS, beacon=True)
        finally:
            self._dismiss()
            shutil.rmtree(trial, ignore_errors=True)
        others = {text: each for text, each in named.items() if text not in in_the_way}
        return self.try_copies(entrant, others) if in_the_way and others else fit

    def ask(
        self, job: Callable[..., Any], arguments: Sequence[Any], about: str, notices: bool
    ) -> Any:
        options = {"notify": True} if notices else {}
        if job is loading.prepare:
            self._last_played = self._last_played or []
        with suppress(PlayerLostError):  # once may be bad luck
            return self._do(job, *arguments, **options)
        try:
            return self._do(job, *arguments, **options)
        except PlayerLostError as lost:
            cause = lost.how if lost.hung else f"it ends its process ({lost.how})"
            raise BadInputError(f"cannot load {about}: {cause}") from None

    def under_rules(self, rules: Rules, job: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        for tries in range(_MAX_TRIES):
            try:
                return self._do(job, *arguments)
            except PlayerLostError as lost:
                if tries or lost.hung:  # one death may be bad luck
                    _blame_any_rule(lost, rules)
        raise SchokolyError("the process that runs the house rules keeps dying")

    def play(self, entrants: Sequence[UnpackedBot], games: DealtGames) -> Played:
        parts: dict[int, Played] = {}
        ranges = [(0, len(games.deals))]
        while ranges:
            start, stop = ranges.pop()
            with _counting_from(start):
                outcome = self._play(entrants, games.between(start, stop), shortage="raise")
                if isinstance(outcome, PlayerLostError) and outcome.hung:
                    _blame_any_rule(outcome, games.rules)
            if isinstance(outcome, Played):
                parts[start] = outcome
                continue
            # With no bot on the beacon, halving the range closes in on the game.
            at = start + outcome.thinking.game if outcome.thinking else (start + stop) // 2
            at = start + outcome.in_rule.game if outcome.in_rule else at
            with _counting_from(at):
                parts[at] = self._judge(entrants, games.between(at, at + 1), outcome)
            ranges += [(a, b) for a, b in ((at + 1, stop), (start, at)) if a < b]
        self._last_played = entrants
        return _joined(parts)

    def decide(
        self, entrant: UnpackedBot, transcript: Transcript, turn: int, limit: float
    ) -> object:
        for _ in range(_MAX_TRIES):
            try:
                return self._do(loading.decide, entrant, transcript, limit=limit, beacon=True)
            except PlayerLostError as lost:
                _blame_any_rule(lost, transcript.rules)
                if lost.thinking:
                    _, end, detail = _verdict(lost, limit, "")
                    return Fault(0, lost.thinking.seat, turn, end, storable(detail))
        raise SchokolyError(f"the process playing {entrant.name} keeps dying outside its turns")

    def _judge(
        self, entrants: Sequence[UnpackedBot], game: DealtGames, first: PlayerLostError
    ) -> Played:
        """Play one game alone in a new process. Only a death that happens again is a forfeit."""
        _preload(entrants)
        verdicts = {0: _verdict(first, game.move_seconds)} if first.hung else {}
        shortage = "watch" if first.ran_short else "forfeit"
        blameless = 0
        while True:
            outcome = self._play(entrants, game, verdicts=verdicts, shortage=shortage)
            if isinstance(outcome, Played):
                break
            _blame_any_rule(outcome, game.rules)
            if outcome.thinking:  # always before any earlier verdict, so this ends
                verdicts = {0: _verdict(outcome, game.move_seconds)}
            elif (blameless := blameless + 1) == _MAX_TRIES:
                raise SchokolyError(
                    f"the process playing {_names(entrants)} keeps dying outside their turns "
                    f"({outcome.how})"
                )
        if not verdicts:  # whatever piles up in it, the games before this one must fit again
            self._dismiss()
        if not outcome.faults:
            outcome.remarks.append(
                f"The process playing {_names(entrants)} had to be replaced ({first.how}), at no "
                "cost to any game. If that happens often, a bot may keep memory or open files."
            )
        return outcome

    def _play(
        self, entrants: Sequence[UnpackedBot], games: DealtGames, **options: Any
    ) -> Played | PlayerLostError:
        """The error is returned: a player forked while it is handled would show it as its own."""
        try:
            played: Played = self._do(
                loading.play, entrants, games, limit=games.move_seconds, beacon=True, **options
            )
        except PlayerLostError as lost:
            return lost
        return played

    def _do(self, job: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        with self._folder() as folder:
            self._player = self._player or PlayerProcess(self._owner, folder)
        try:
            return self._player.do(job, *arguments, **options)
        except PlayerLostError:
            self._player = None
            raise

    def _dismiss(self) -> None:
        if self._player is not None:
            self._player.stop()
            self._player = None

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        try:
            self._scratch = self._scratch or ScratchFolder("schokoly-guard-")
            yield self._scratch.path
        except OSError as error:
            where = self._scratch.path.parent if self._scratch else "the temporary folder"
            raise SchokolyError(f"cannot run a bot from {where}: {error.strerror}") from None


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
    keeper = Keeper(owner)
    try:
        with suppress(EOFError, ConnectionError):
            while True:
                request, *arguments = owner.recv()
                try:
                    owner.send(("done", getattr(keeper, request)(*arguments)))
                except (SchokolyError, RuntimeError) as error:
                    owner.send(("error", error))
    finally:
        keeper.close()
    os._exit(0)  # the owner is waiting, and unloading Numba takes a while


def _preload(entrants: Sequence[UnpackedBot]) -> None:
    """Load all compiled code that is no user's, so that each new player starts with it."""
    prepare_engine()
    plain = ModuleType("plain")
    vars(plain)["choose"] = lambda view, moves, rng: moves[0]
    Strategy(plain, "plain").prepare()  # for what any bot in plain Python calls
    for entrant in entrants:
        if entrant.files.folder == STRATEGIES:
            with suppress(BadInputError):  # it is for the player to say so
                loading.prepare(entrant)


def _names(entrants: Sequence[UnpackedBot]) -> str:
    own = [entrant for entrant in entrants if entrant.files.folder != STRATEGIES]
    return ", ".join(entrant.name for entrant in own or entrants)


@contextmanager
def _counting_from(first: int) -> Iterator[None]:
    """Within this, games are counted from that one."""
    try:
        yield
    except HouseRuleError as error:
        raise error.in_game(first + (error.game or 0)) from None


def _blame_any_rule(lost: PlayerLostError, rules: Rules) -> None:
    if lost.in_rule and rules.house_rules:
        game, rule, turn = lost.in_rule
        cause = lost.how if lost.hung else f"it crashed ({lost.how}); does it call itself for ever?"
        raise HouseRuleError(rules.house_rules[rule].label, turn, cause, game)


def _verdict(
    lost: PlayerLostError, limit: float | None, again: str = ", again when played alone"
) -> Verdict:
    assert lost.thinking is not None
    if lost.hung:
        detail = f"The bot took longer than {limit:g} s, and had to be killed."
        return Verdict(lost.thinking.decision, "timeout", detail)
    detail = f"{lost.stack}The bot ended its process ({lost.how}){again}."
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
        remarks=list(dict.fromkeys(remark for part in ordered for remark in part.remarks)),
        timed_seconds=list(map(sum, zip(*(part.timed_seconds for part in ordered), strict=True))),
        timed_moves=list(map(sum, zip(*(part.timed_moves for part in ordered), strict=True))),
    )
