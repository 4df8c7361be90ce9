"""What is done with a bot in the process that runs its code."""

import inspect
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from simulator.bots.imported import (
    ImportedBot,
    Notify,
    as_originals,
    blamed_on,
    first_import,
    own_import,
)
from simulator.bots.importing import BotPackage
from simulator.bots.parameters import Form, as_meant, forms_of
from simulator.bots.source import Unpacked
from simulator.bots.surroundings import Surroundings, leave
from simulator.errors import BadInputError
from simulator.game.house_rules import HouseRule
from simulator.game.played import Fault, Played
from simulator.game.rules import Rules
from simulator.typed_values import plain

if TYPE_CHECKING:
    from simulator.bots.match.loaded import LoadedBot
    from simulator.bots.match.strategy import Player
    from simulator.game.transcript import Transcript

_MAX_OUTSIDE = 3
_BUSY_SHARE = 0.2

_at_the_table: dict[str, "LoadedBot"] = {}


class Description(NamedTuple):
    """What a bot says of itself, in values that mean the same in any process."""

    name: str | None
    summary: str
    compiled: bool
    parameters: tuple[str, ...]
    defaults: dict[str, Any]  # one that TOML cannot spell is given as its repr
    forms: dict[str, frozenset[Form]]
    functions: tuple[str, ...]
    methods: tuple[str, ...] | None  # None if it has no class

    def parameter_name(self, written: str) -> str:
        """The bot's own spelling of a parameter, whatever letter case the user chose."""
        alike = [n for n in self.parameters if n.lower() == written.lower().replace("-", "_")]
        return alike[0] if len(alike) == 1 else written

    def as_meant(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Parameters under their own names, each read by the type of its default."""
        spelt = {self.parameter_name(written): value for written, value in given.items()}
        return {
            key: as_meant(key, value, self.defaults.get(key), self.forms.get(key, frozenset()))
            for key, value in spelt.items()
        }


class UnpackedBot(NamedTuple):
    name: str
    files: Unpacked
    parameters: Mapping[str, Any]
    named: Mapping[str, Unpacked] = {}  # the files that its parameters name, by those texts
    learnt: Mapping[str, Any] | None = None  # its weights for the rules that it will play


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


def computed_data(bot: Unpacked) -> object:
    """The DATA of a bot that works it out when it is imported."""
    package = BotPackage(bot)
    home = (bot.folder / bot.entry.main).parent
    with blamed_on(bot), Surroundings(package.main).entered(), chdir(home):
        data = getattr(package.load(), "DATA", [])
        listed = [data] if isinstance(data, str | os.PathLike) else data
        return [os.fspath(name) for name in listed]


def describe(bot: Unpacked) -> Description:
    return description_of(first_import(bot))


def description_of(imported: ImportedBot) -> Description:
    strategy = imported.strategy
    defaults = {
        name: _spelt(name, default)
        for name, default in strategy.parameters.items()
        if default is not inspect.Parameter.empty
    }
    forms = {
        name: forms_of(default, strategy.annotations.get(name, ""))
        for name, default in strategy.parameters.items()
    }
    own_name = None if strategy.name is None else str(strategy.name)
    return Description(
        own_name,
        strategy.summary,
        strategy.compiled,
        tuple(strategy.parameters),
        defaults,
        forms,
        *strategy.functions(),
    )


def check_parameters(bot: Unpacked, parameters: Mapping[str, Any]) -> None:
    first_import(bot).strategy.check(parameters)


def prepare(entrant: UnpackedBot, notify: Notify = None) -> None:
    """Compile the bot if it is a compiled one, and run its `setup`."""
    _prepared(entrant, notify)


def prepare_rule(rule: HouseRule) -> None:
    """Run a house rule's file, and compile it."""
    from simulator.game.house import house_of

    house_of((rule,))


def play(entrants: Sequence[UnpackedBot], games: DealtGames, **options: Any) -> Played:
    """Play in this process. `options` are those of `play_games`."""
    began, waited = time.monotonic(), _seconds_waited()
    imports = list(map(_prepared, entrants))
    played = _play(entrants, imports, games, **options)
    bots = [files for entrant in entrants for files in (entrant.files, *entrant.named.values())]
    faults = [replace(fault, detail=as_originals(fault.detail, bots)) for fault in played.faults]
    remarks = [text for pair in zip(entrants, imports, strict=True) for text in _on_files(*pair)]
    was_busy = _seconds_waited() - waited > _BUSY_SHARE * (time.monotonic() - began)
    if was_busy and any(fault.end == "timeout" for fault in faults):
        remarks.append(
            "The machine was busy when a bot ran out of time: the games often had to wait for a "
            "core, so that may be no fault of the bot's."
        )
    return replace(played, faults=faults, remarks=remarks)


def decide(entrant: UnpackedBot, transcript: "Transcript", beacon: Any = None) -> object:
    """One answer in a game with people, or else a Fault. The bot remembers its earlier ones."""
    from simulator.bots.asking import load_bot
    from simulator.bots.match.loaded import LoadedBot
    from simulator.bots.match.singly import decision_of

    if (key := repr(entrant)) not in _at_the_table:
        _at_the_table[key] = LoadedBot(_player(entrant, _prepared(entrant)), load_bot)
    try:
        answer = decision_of(_at_the_table[key], transcript, beacon)
    finally:
        leave()
    if isinstance(answer, Fault):
        files = [entrant.files, *entrant.named.values()]
        return replace(answer, detail=as_originals(answer.detail, files))
    return answer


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
    entrants: Sequence[UnpackedBot],
    imports: Sequence[ImportedBot],
    games: DealtGames,
    **options: Any,
) -> Played:
    from simulator.bots.match.play import play_games

    players = list(map(_player, entrants, imports))
    rules, seed, deals, repeats, seatings, move_seconds = games
    try:
        return play_games(
            rules, players, seed, deals, repeats, seatings, move_seconds=move_seconds, **options
        )
    finally:
        leave()


def _player(entrant: UnpackedBot, own: ImportedBot) -> "Player":
    from simulator.bots.match.strategy import Player

    parameters = own.strategy.check(_with_copies(entrant.parameters, entrant.named))
    return Player(entrant.name, own.strategy, parameters, own.enter, entrant.learnt)


def _prepared(entrant: UnpackedBot, notify: Notify = None) -> ImportedBot:
    parameters = _with_copies(entrant.parameters, entrant.named)
    return own_import(entrant.files, entrant.name, parameters, notify)


def _with_copies(value: Any, named: Mapping[str, Unpacked]) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_copies(item, named) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_copies(item, named) for item in value]
    if isinstance(value, str) and (copy := named.get(value)):
        return str(copy.folder / copy.entry.main) + "/" * value.endswith("/")
    return value


def _on_files(entrant: UnpackedBot, own: ImportedBot) -> Iterator[str]:
    copies = {f"{copy.folder}/": text for text, copy in entrant.named.items()}
    outside = [path for path in own.outside() if not path.startswith(tuple(copies))]
    yield from (outside_remark(entrant.name, path) for path in outside[:_MAX_OUTSIDE])
    for folder, text in copies.items():
        if own.surroundings and any(p.startswith(folder) for p in own.surroundings.written):
            yield (
                f"{entrant.name} wrote to its copy of {text}, which is not kept. To keep what it "
                "writes, name a file that does not exist yet."
            )


def _seconds_waited() -> float:
    """How long this thread has been ready to run with no core free, where Linux tells."""
    with suppress(OSError):
        return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
    return 0.0


def _spelt(name: str, default: object) -> Any:
    try:
        return None if default is None else json.loads(json.dumps(plain(name, default)))
    except (BadInputError, TypeError):
        return repr(default)
