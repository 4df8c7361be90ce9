"""The jobs that run a bot's code in this process: describe it, check it, prepare it and play it.

`supervise.client` runs them in the bot process, or directly if only built-in code is involved.
Their arguments and results can be pickled. `match` is imported late, since it imports Numba.
"""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from simulator.bots.bot import LocalBot, outside_file_remark
from simulator.bots.description import Description, describe_strategy
from simulator.bots.load.imports import (
    ImportedBot,
    Notify,
    first_import,
    for_the_author,
    load_errors,
    prepared_import,
)
from simulator.bots.load.opened_files import OpenedFiles
from simulator.bots.load.package import BotPackage
from simulator.bots.load.process_state import ProcessState, restore_default_state
from simulator.bots.source import LocalFiles
from simulator.game.house_rules import HouseRule
from simulator.game.played import Fault, PlayedGames
from simulator.game.rules import Rules

if TYPE_CHECKING:
    from simulator.bots.match.loaded import LoadedBot
    from simulator.bots.match.strategy import Player
    from simulator.game.recorded import Transcript

#: How many of a bot's outside files get a remark.
_MAX_OUTSIDE_REMARKS = 3
#: The machine counts as busy if the games wait for a core for this share of their time.
_BUSY_SHARE = 0.2
_BUSY_REMARK = (
    "The machine was busy when a bot ran out of time: the games often had to wait for a core, so "
    "that may be no fault of the bot's."
)

#: The bots that `decide` has asked, which keep their memory from one decision to the next.
_deciding: dict[str, "LoadedBot"] = {}


class DealtGames(NamedTuple):
    """Games to play. The three arrays have a row for each game."""

    rules: Rules
    seed: int
    deals: NDArray[np.int64]
    repeats: NDArray[np.int64]
    seatings: NDArray[Any]  # for each side, an index into the list of bots
    move_seconds: float | None

    @classmethod
    def of_one_bot(cls, rules: Rules, count: int, move_seconds: float | None = None) -> Self:
        """Return the first deals of seed 1, with the first bot in every seat."""
        deals, seatings = np.arange(count), np.zeros((count, rules.sides), np.int64)
        return cls(rules, 1, deals, np.zeros_like(deals), seatings, move_seconds)

    def between(self, start: int, stop: int) -> "DealtGames":
        rows = slice(start, stop)
        return self._replace(
            deals=self.deals[rows], repeats=self.repeats[rows], seatings=self.seatings[rows]
        )


def evaluate_data(files: LocalFiles) -> list[str]:
    """Run a bot's file to learn its DATA, for a bot that computes that list."""
    package = BotPackage(files)
    with load_errors(files):
        ProcessState(package.main_module).activate()
        try:
            with chdir(files.main.parent):
                data = getattr(package.load(), "DATA", [])
                names = [data] if isinstance(data, str | os.PathLike) else data
                return [os.fspath(name) for name in names]
        finally:
            restore_default_state()


def describe(files: LocalFiles) -> Description:
    return describe_strategy(first_import(files).strategy)


def check_parameters(files: LocalFiles, parameters: Mapping[str, Any]) -> None:
    first_import(files).strategy.check(parameters)


def prepare(bot: LocalBot, notify: Notify = None) -> None:
    """Import the bot, compile it if it is a compiled one, and run its `setup`."""
    _import(bot, notify)


def prepare_rule(rule: HouseRule) -> None:
    """Run a house rule's file, and compile it."""
    from simulator.game.house import house_of

    house_of((rule,))


def play(bots: Sequence[LocalBot], games: DealtGames, **options: Any) -> PlayedGames:
    """Play the games, and add remarks for the user. `options` are passed to `play_games`."""
    began, waited_before = time.monotonic(), _seconds_waited_for_a_core()
    imports = [_import(bot) for bot in bots]
    played = _play(bots, imports, games, **options)
    remarks = [text for pair in zip(bots, imports, strict=True) for text in _file_remarks(*pair)]
    waited = _seconds_waited_for_a_core() - waited_before
    was_busy = waited > _BUSY_SHARE * (time.monotonic() - began)
    if was_busy and any(fault.end == "timeout" for fault in played.faults):
        remarks.append(_BUSY_REMARK)
    faults = [_with_original_paths(fault, bots) for fault in played.faults]
    return replace(played, faults=faults, remarks=remarks)


def play_and_watch(
    bot: LocalBot, games: DealtGames, activity_buffer: Any
) -> tuple[PlayedGames, OpenedFiles]:
    """Play a user's bot against itself, and also return the files that it has opened."""
    imported = _import(bot)
    return _play(
        [bot], [imported], games, activity_buffer=activity_buffer
    ), imported.opened or OpenedFiles()


def decide(bot: LocalBot, transcript: "Transcript", activity_buffer: Any = None) -> object:
    """Return the bot's next answer in a game with people, or the Fault by which it forfeits."""
    from simulator.bots.match.loaded import LoadedBot
    from simulator.bots.match.play import decide_once

    if (key := repr(bot)) not in _deciding:
        _deciding[key] = LoadedBot(_player(bot, _import(bot)), _cannot_reload)
    try:
        answer = decide_once(_deciding[key], transcript, activity_buffer)
    finally:
        restore_default_state()
    return _with_original_paths(answer, [bot]) if isinstance(answer, Fault) else answer


def _cannot_reload(name: str) -> NoReturn:
    raise TypeError(f"{name} was not made by load_bot, so it cannot be pickled")


def _import(bot: LocalBot, notify: Notify = None) -> ImportedBot:
    return prepared_import(bot.files, bot.name, _with_copies(bot.parameters, bot.named), notify)


def _player(bot: LocalBot, imported: ImportedBot) -> "Player":
    from simulator.bots.match.strategy import Player

    parameters = imported.strategy.check(_with_copies(bot.parameters, bot.named))
    return Player(bot.name, imported.strategy, parameters, imported.activate, bot.learnt)


def _play(
    bots: Sequence[LocalBot], imports: Sequence[ImportedBot], games: DealtGames, **options: Any
) -> PlayedGames:
    from simulator.bots.match.play import play_games

    players = list(map(_player, bots, imports))
    rules, seed, deals, repeats, seatings, move_seconds = games
    try:
        return play_games(
            rules, players, seed, deals, repeats, seatings, move_seconds=move_seconds, **options
        )
    finally:
        restore_default_state()


def _with_copies(value: Any, named: Mapping[str, LocalFiles]) -> Any:
    """Replace each text that names one of the bot's inputs by the path of the copy."""
    if isinstance(value, Mapping):
        return {key: _with_copies(item, named) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_copies(item, named) for item in value]
    if isinstance(value, str) and (copy := named.get(value)):
        return f"{copy.main}/" if value.endswith("/") else str(copy.main)
    return value


def _with_original_paths(fault: Fault, bots: Sequence[LocalBot]) -> Fault:
    copies = [files for bot in bots for files in (bot.files, *bot.named.values())]
    return replace(fault, detail=for_the_author(fault.detail, copies))


def _file_remarks(bot: LocalBot, imported: ImportedBot) -> Iterator[str]:
    """Warn of files that the bot read and the run does not hold, and of writes that are lost."""
    copies = {f"{copy.folder}/": text for text, copy in bot.named.items()}
    outside = [path for path in imported.outside_files() if not path.startswith(tuple(copies))]
    for path in outside[:_MAX_OUTSIDE_REMARKS]:
        yield outside_file_remark(bot.name, path)
    for folder, text in copies.items():
        if imported.opened and any(path.startswith(folder) for path in imported.opened.written):
            yield (
                f"{bot.name} wrote to its copy of {text}, which is not kept. To keep what it "
                "writes, name a file that does not exist yet."
            )


def _seconds_waited_for_a_core() -> float:
    """Return how long this thread has been ready to run with no core free. Only Linux tells."""
    with suppress(OSError):
        return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
    return 0.0
