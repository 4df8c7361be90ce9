"""What is done with a bot in the process that runs its code. Only this file needs the engine."""

import inspect
import json
import os
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from simulator.errors import BadInputError
from simulator.game.rules import Rules
from simulator.match.played import Played
from simulator.plugins.importing import BotPackage, package_name
from simulator.plugins.source import Unpacked
from simulator.typed_values import plain

if TYPE_CHECKING:
    from simulator.match.strategy import Strategy

Notify = Callable[[str], None] | None


class Description(NamedTuple):
    """What a bot says of itself, in values that mean the same in any process."""

    name: str | None
    summary: str
    compiled: bool
    parameters: tuple[str, ...]
    defaults: dict[str, Any]  # one that TOML cannot spell is given as its repr


class UnpackedBot(NamedTuple):
    name: str
    files: Unpacked
    parameters: Mapping[str, Any]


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


_loaded: dict[str, tuple[BotPackage, "Strategy"]] = {}
_prepared: set[str] = set()


def computed_data(bot: Unpacked) -> object:
    """The DATA of a bot that works it out when it is imported."""
    package = BotPackage(bot)
    with _blamed_on(bot), chdir((bot.folder / bot.entry.main).parent):
        data = getattr(package.load(), "DATA", [])
        package.forget()
        listed = [data] if isinstance(data, str | os.PathLike) else data
        return [os.fspath(name) for name in listed]


def describe(bot: Unpacked) -> Description:
    strategy = _load(bot)
    defaults = {
        name: _spelt(name, default)
        for name, default in strategy.parameters.items()
        if default is not inspect.Parameter.empty
    }
    own_name = None if strategy.name is None else str(strategy.name)
    return Description(
        own_name, strategy.summary, strategy.compiled, tuple(strategy.parameters), defaults
    )


def check_parameters(bot: Unpacked, parameters: Mapping[str, Any]) -> None:
    _load(bot).check(parameters)


def prepare(bot: Unpacked, notify: Notify = None) -> None:
    """Compile the bot if it is a compiled one, and run its `setup`."""
    from simulator.match.play import prepare_engine

    if bot.digest not in _prepared:
        strategy = _load(bot)
        prepare_engine(notify)
        with _blamed_on(bot), _loaded[bot.digest][0].at_home():
            strategy.prepare(notify)
        _prepared.add(bot.digest)


def play(entrants: Sequence[UnpackedBot], games: DealtGames, **options: Any) -> Played:
    """Play in this process. `options` are those of `play_games`."""
    from simulator.match.play import play_games
    from simulator.match.strategy import Player

    players = []
    for name, files, parameters in entrants:
        prepare(files)
        players.append(Player(name, _load(files), _load(files).check(parameters)))
    rules, seed, deals, repeats, seatings, move_seconds = games
    played = play_games(
        rules, players, seed, deals, repeats, seatings, move_seconds=move_seconds, **options
    )
    bots = [entrant.files for entrant in entrants]
    faults = [replace(fault, detail=_as_originals(fault.detail, bots)) for fault in played.faults]
    return replace(played, faults=faults)


def _load(bot: Unpacked) -> "Strategy":
    from simulator.match.strategy import Strategy

    if bot.digest not in _loaded:
        package = BotPackage(bot)
        with _blamed_on(bot):
            module = package.load()
            if bot.entry.attribute:
                named = getattr(module, bot.entry.attribute)
                setattr(module, "Bot" if inspect.isclass(named) else "choose", named)
            _loaded[bot.digest] = package, Strategy(module, package_name(bot) + bot.digest)
    return _loaded[bot.digest][1]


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
    for bot in bots:
        text = text.replace(str(bot.folder), bot.origin)
        text = text.replace(f'"{os.path.relpath(bot.folder)}/', f'"{bot.origin}/')  # Numba's way
        text = text.replace(f"{package_name(bot)}.", "")
    return text


def _spelt(name: str, default: object) -> Any:
    try:
        return None if default is None else json.loads(json.dumps(plain(name, default)))
    except (BadInputError, TypeError):
        return repr(default)
