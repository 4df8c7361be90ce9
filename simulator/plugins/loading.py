"""What is done with a bot in the process that runs its code. Only this file needs the engine."""

import gc
import inspect
import json
import os
import re
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from simulator.errors import BadInputError
from simulator.game.rules import Rules
from simulator.match.played import Played, storable
from simulator.plugins.importing import BotPackage, package_name
from simulator.plugins.parameters import Kind, kinds_of
from simulator.plugins.source import BotSource, Unpacked, code_among
from simulator.plugins.surroundings import Surroundings, leave
from simulator.shipped_files import STRATEGIES
from simulator.typed_values import plain

Notify = Callable[[str], None] | None

#: Of one name, so many sets of parameters stay imported in a process.
_MOST_IMPORTS = 4
_MOST_OUTSIDE = 3
_BUSY_SHARE = 0.2


class Description(NamedTuple):
    """What a bot says of itself, in values that mean the same in any process."""

    name: str | None
    summary: str
    compiled: bool
    parameters: tuple[str, ...]
    defaults: dict[str, Any]  # one that TOML cannot spell is given as its repr
    kinds: dict[str, frozenset[Kind]]
    functions: tuple[str, ...]
    methods: tuple[str, ...] | None  # None if it has no class


class UnpackedBot(NamedTuple):
    name: str
    files: Unpacked
    parameters: Mapping[str, Any]
    named: Mapping[str, Unpacked] = {}  # the files that its parameters name, by those texts


class DealtGames(NamedTuple):
    rules: Rules
    seed: int
    deals: NDArray[np.int64]
    repeats: NDArray[np.int64]
    seatings: NDArray[Any]
    move_seconds: float | None

    @classmethod
    def of_one_bot(cls, rules: Rules, count: int, move_seconds: float | None = None) -> Self:
        """The first deals of seed 1, with the first bot in every seat."""
        deals, seatings = np.arange(count), np.zeros((count, rules.sides), np.int64)
        return cls(rules, 1, deals, np.zeros_like(deals), seatings, move_seconds)

    def between(self, start: int, stop: int) -> "DealtGames":
        rows = slice(start, stop)
        return self._replace(
            deals=self.deals[rows], repeats=self.repeats[rows], seatings=self.seatings[rows]
        )


class _Import:
    """One import of a bot's files, which shares nothing with another."""

    def __init__(self, bot: Unpacked) -> None:
        from simulator.match.strategy import Strategy

        self.bot, self.is_taken, self._is_prepared = bot, False, False
        self._package = BotPackage(bot)
        self.surroundings = None
        if bot.folder != STRATEGIES:
            self.surroundings = Surroundings(self._package.main, seeds=_may_seed(bot))
        with self._running():
            if bot.folder == STRATEGIES:
                _check_unchanged(bot)
            module = self._package.load()
            if bot.entry.attribute:
                named = getattr(module, bot.entry.attribute)
                setattr(module, "Bot" if inspect.isclass(named) else "choose", named)
            # Compiled code holds what its globals were, wherever they were read from.
            stamps = (f"{path} {Path(path).stat().st_ctime_ns}" for path in self.outside())
            self.strategy = Strategy(module, "".join([package_name(bot), bot.digest, *stamps]))

    def enter(self) -> None:
        if self.surroundings:
            self._package.make_current()
            self.surroundings.enter()

    def prepare(self, notify: Notify = None) -> None:
        if not self._is_prepared:
            with self._running(), self._package.at_home():
                self.strategy.prepare(notify)
            self._is_prepared = True

    def outside(self) -> list[str]:
        return self.surroundings.outside(self.bot.folder) if self.surroundings else []

    @contextmanager
    def _running(self) -> Iterator[None]:
        with _blamed_on(self.bot):
            try:
                self.enter()
                yield
            finally:
                leave()


#: By package and digest. The first import of a bot describes it, and owns its compiled code.
_firsts: dict[tuple[str, str], _Import] = {}
#: By digest and name, and then by parameters, the latest last.
_imports: dict[tuple[str, str], dict[str, _Import]] = {}
#: Built-in bots are loaded in the caller's process, which may have many threads.
_lock = threading.RLock()


def computed_data(bot: Unpacked) -> object:
    """The DATA of a bot that works it out when it is imported."""
    package = BotPackage(bot)
    home = (bot.folder / bot.entry.main).parent
    with _blamed_on(bot), Surroundings(package.main).entered(), chdir(home):
        data = getattr(package.load(), "DATA", [])
        listed = [data] if isinstance(data, str | os.PathLike) else data
        return [os.fspath(name) for name in listed]


def describe(bot: Unpacked) -> Description:
    strategy = _first(bot).strategy
    defaults = {
        name: _spelt(name, default)
        for name, default in strategy.parameters.items()
        if default is not inspect.Parameter.empty
    }
    kinds = {
        name: kinds_of(default, strategy.annotations.get(name, ""))
        for name, default in strategy.parameters.items()
    }
    own_name = None if strategy.name is None else str(strategy.name)
    return Description(
        own_name,
        strategy.summary,
        strategy.compiled,
        tuple(strategy.parameters),
        defaults,
        kinds,
        *strategy.functions(),
    )


def check_parameters(bot: Unpacked, parameters: Mapping[str, Any]) -> None:
    _first(bot).strategy.check(parameters)


def prepare(entrant: UnpackedBot, notify: Notify = None) -> None:
    """Compile the bot if it is a compiled one, and run its `setup`."""
    _prepared(entrant, notify)


def play(entrants: Sequence[UnpackedBot], games: DealtGames, **options: Any) -> Played:
    """Play in this process. `options` are those of `play_games`."""
    began, waited = time.monotonic(), _seconds_waited()
    imports = list(map(_prepared, entrants))
    played = _play(entrants, imports, games, **options)
    bots = [files for entrant in entrants for files in (entrant.files, *entrant.named.values())]
    faults = [replace(fault, detail=_as_originals(fault.detail, bots)) for fault in played.faults]
    remarks = [text for pair in zip(entrants, imports, strict=True) for text in _on_files(*pair)]
    was_busy = _seconds_waited() - waited > _BUSY_SHARE * (time.monotonic() - began)
    if was_busy and any(fault.end == "timeout" for fault in faults):
        remarks.append(
            "The machine was busy when a bot ran out of time: the games often had to wait for a "
            "core, so that may be no fault of the bot's."
        )
    return replace(played, faults=faults, remarks=remarks)


def watched_play(
    entrant: UnpackedBot, games: DealtGames, **options: Any
) -> tuple[Played, Surroundings]:
    """Play a user's bot against itself, and show what it opened."""
    own = _prepared(entrant)
    return _play([entrant], [own], games, **options), own.surroundings or Surroundings()


def outside_remark(name: str, path: str) -> str:
    return (
        f"{name} depends on {path}, which is not one of its files: the run has no copy, and a "
        "change there is noticed neither on resuming nor in a leaderboard."
    )


def _play(
    entrants: Sequence[UnpackedBot], imports: Sequence[_Import], games: DealtGames, **options: Any
) -> Played:
    from simulator.match.play import play_games
    from simulator.match.strategy import Player

    players = [
        Player(name, own.strategy, own.strategy.check(_with_copies(parameters, named)), own.enter)
        for (name, _, parameters, named), own in zip(entrants, imports, strict=True)
    ]
    rules, seed, deals, repeats, seatings, move_seconds = games
    try:
        return play_games(
            rules, players, seed, deals, repeats, seatings, move_seconds=move_seconds, **options
        )
    finally:
        leave()


def _first(bot: Unpacked) -> _Import:
    with _lock:
        if (key := (package_name(bot), bot.digest)) not in _firsts:
            _firsts[key] = _Import(bot)
        return _firsts[key]


def _prepared(entrant: UnpackedBot, notify: Notify = None) -> _Import:
    """The import that plays under this name with these parameters, and for no other."""
    from simulator.match.play import prepare_engine

    with _lock:
        own = first = _first(entrant.files)
        prepare_engine(notify)
        if first.surroundings and not first.strategy.is_all_compiled:  # it can remember things
            kept = _imports.setdefault((entrant.files.digest, entrant.name), {})
            key = repr(_with_copies(entrant.parameters, entrant.named))
            if key in kept:
                own = kept.pop(key)
            elif first.is_taken:
                own = _Import(entrant.files)
            kept[key], first.is_taken = own, True
            own.strategy.deciders = first.strategy.deciders
            for old in list(kept)[:-_MOST_IMPORTS]:
                del kept[old]
                gc.collect()  # a module is a cycle, and may hold a large model
        own.prepare(notify)
    return own


def _with_copies(value: Any, named: Mapping[str, Unpacked]) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_copies(item, named) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_copies(item, named) for item in value]
    if isinstance(value, str) and (copy := named.get(value)):
        return str(copy.folder / copy.entry.main) + "/" * value.endswith("/")
    return value


def _on_files(entrant: UnpackedBot, own: _Import) -> Iterator[str]:
    copies = {f"{copy.folder}/": text for text, copy in entrant.named.items()}
    outside = [path for path in own.outside() if not path.startswith(tuple(copies))]
    yield from (outside_remark(entrant.name, path) for path in outside[:_MOST_OUTSIDE])
    for folder, text in copies.items():
        if own.surroundings and any(p.startswith(folder) for p in own.surroundings.written):
            yield (
                f"{entrant.name} wrote to its copy of {text}, which is not kept. To keep what it "
                "writes, name a file that does not exist yet."
            )


def _may_seed(bot: Unpacked) -> bool:
    code = ((bot.folder / name).read_bytes() for name in code_among(bot.files, bot.origin))
    return any(re.search(rb"(?i)seed\w*\(|import.*seed|set_?state", each) for each in code)


def _check_unchanged(bot: Unpacked) -> None:
    files = {name: (bot.folder / name).read_bytes() for name in bot.files}
    if BotSource("", "", "", bot.entry, files).digest != bot.digest:
        raise BadInputError("its files here are not those that the run began with")


def _seconds_waited() -> float:
    """How long this thread has been ready to run with no core free, where Linux tells."""
    with suppress(OSError):
        return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
    return 0.0


@contextmanager
def _blamed_on(bot: Unpacked) -> Iterator[None]:
    """Turn whatever goes wrong into one line that points into the bot's files."""
    try:
        yield
    except (Exception, SystemExit) as error:
        ours = isinstance(error, BadInputError)
        frames = traceback.extract_tb(((ours and error.__cause__) or error).__traceback__)
        places = [
            f"{frame.filename}, line {frame.lineno}"
            for frame in frames
            if frame.filename.startswith(f"{bot.folder}{os.sep}")
        ]
        place = places[-1] if places else bot.folder / bot.entry.main
        cause = str(error) if ours else f"{type(error).__name__}: {error}"
        raise BadInputError(_as_originals(f"cannot load {place}: {cause}", [bot])) from error


def _as_originals(text: str, bots: Sequence[Unpacked]) -> str:
    """Name the files that the author edits, not the copies that ran."""
    if "FileNotFoundError" in text:  # the original may well be there
        text += " (A bot runs from a copy of its files: is this one in its DATA?)"
    if re.search(r"Can't get attribute .* on <module '__main__'", text):
        text += " (It was pickled by a script: define that at the top level of the bot's own file.)"
    for bot in bots:
        text = text.replace(str(bot.folder), bot.origin)
        text = text.replace(f'"{os.path.relpath(bot.folder)}/', f'"{bot.origin}/')  # Numba's way
        text = text.replace(f"{package_name(bot)}.", "")
    return storable(text)


def _spelt(name: str, default: object) -> Any:
    try:
        return None if default is None else json.loads(json.dumps(plain(name, default)))
    except (BadInputError, TypeError):
        return repr(default)
