"""The jobs that run a bot's code in this process: describe it, prepare it and play it.

`supervise.client` runs them in the bot process, or directly if only built-in code is involved.
Their arguments and results can be pickled. `match` is imported late, since it imports Numba.
"""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, chdir, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from simulator.bots.bot import LocalBot
from simulator.bots.description import Description
from simulator.bots.load.imports import (
    ImportedBot,
    Notify,
    first_import,
    for_the_author,
    load_errors,
    prepared_import,
)
from simulator.bots.load.package import BotPackage
from simulator.bots.load.process_state import ProcessState, restore_default_state
from simulator.bots.outside import OutsideFileError
from simulator.bots.parameters import NO_COPY, looks_like_path, possible_inputs
from simulator.bots.source import LocalFiles
from simulator.errors import BadInputError
from simulator.game.house_rules import HouseRule
from simulator.game.played import Fault, PlayedGames
from simulator.game.rules import Rules

if TYPE_CHECKING:
    from simulator.bots.match.loaded import LoadedBot
    from simulator.bots.match.strategy import Player
    from simulator.engine.kit.batch import BotActivity
    from simulator.game.recorded import Transcript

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
    imported = first_import(files)
    return imported.strategy.description._replace(outside=imported.read_on_import)


def prepare(bot: LocalBot, notify: Notify = None) -> None:
    """Import the bot, compile it if it is a compiled one, and run its `setup`."""
    _check_files(bot, _import(bot, notify))


def prepare_rule(rule: HouseRule) -> None:
    """Run a house rule's file, and compile it."""
    from simulator.game.house import house_of

    house_of((rule,))


def play(bots: Sequence[LocalBot], games: DealtGames, **options: Any) -> PlayedGames:
    """Play the games, and add remarks for the user. `options` are passed to `play_games`."""
    from simulator.bots.match.play import play_games

    began, waited_before = time.monotonic(), _seconds_waited_for_a_core()
    imports = [_import(bot) for bot in bots]
    players = list(map(_player, bots, imports))
    rules, seed, deals, repeats, seatings, move_seconds = games
    try:
        with _fit_for_loaded_bots(bots):
            played = play_games(
                rules, players, seed, deals, repeats, seatings, move_seconds=move_seconds, **options
            )
    finally:
        restore_default_state()
    if not options.get("debug"):  # the debugger reads files too
        for bot, imported in zip(bots, imports, strict=True):
            _check_files(bot, imported)
    waited = _seconds_waited_for_a_core() - waited_before
    was_busy = waited > _BUSY_SHARE * (time.monotonic() - began)
    has_timeout = any(fault.end == "timeout" for fault in played.faults)
    remarks = [_BUSY_REMARK] if was_busy and has_timeout else []
    faults = [_with_original_paths(fault, bots) for fault in played.faults]
    return replace(played, faults=faults, remarks=remarks)


def decide(
    bot: LocalBot, transcript: "Transcript", limit: float, activity: "BotActivity | None" = None
) -> object:
    """Return the bot's next answer in a game with people, or the Fault by which it forfeits."""
    from simulator.bots.match.loaded import LoadedBot
    from simulator.bots.match.play import decide_once

    if (key := repr(bot)) not in _deciding:
        _deciding[key] = LoadedBot(_player(bot, _import(bot)))
    try:
        with _fit_for_loaded_bots([bot]):
            answer = decide_once(_deciding[key], transcript, limit, activity)
    finally:
        restore_default_state()
    return _with_original_paths(answer, [bot]) if isinstance(answer, Fault) else answer


def with_paths(value: Any, inputs: Mapping[str, LocalFiles]) -> Any:
    """Replace each text that names an input by its copy's path, and `path:FILE` by the file's."""
    if isinstance(value, Mapping):
        return {key: with_paths(item, inputs) for key, item in value.items()}
    if isinstance(value, list):
        return [with_paths(item, inputs) for item in value]
    if not isinstance(value, str):
        return value
    if value.startswith(NO_COPY):  # absolute, since a program runs in another folder
        path = Path.cwd() / os.path.expanduser(value.removeprefix(NO_COPY))  # noqa: PTH111
    elif value in inputs:
        path = inputs[value].main
    else:
        return value
    return f"{path}/" if value.endswith("/") else str(path)


def _import(bot: LocalBot, notify: Notify = None) -> ImportedBot:
    return prepared_import(bot.files, bot.name, with_paths(bot.parameters, bot.named), notify)


def _player(bot: LocalBot, imported: ImportedBot) -> "Player":
    from simulator.bots.match.strategy import Player

    parameters = imported.strategy.description.check(with_paths(bot.parameters, bot.named))
    player = Player(bot.name, imported.strategy, parameters, imported.activate)
    return player._replace(learnt=bot.learnt) if player.learns else player


def _fit_for_loaded_bots(bots: Sequence[LocalBot]) -> AbstractContextManager[None]:
    """Have the built-in bots that these load play by the same fit as they do."""
    from simulator.bots.match.loaded import LoadedBot

    if all(bot.files.is_built_in for bot in bots):  # they load none, and may share the process
        return nullcontext()
    return LoadedBot.playing_by(next((bot.learnt for bot in bots if bot.learnt), {}))


def _with_original_paths(fault: Fault, bots: Sequence[LocalBot]) -> Fault:
    copies = [files for bot in bots for files in (bot.files, *bot.named.values())]
    return replace(fault, detail=for_the_author(fault.detail, copies))


def _check_files(bot: LocalBot, imported: ImportedBot) -> None:
    """Raise BadInputError if the bot has read or started a file that its identity lacks."""
    if imported.opened is None:
        return
    covered = [*(str(copy.folder) for copy in bot.named.values()), *bot.outside]
    prefixes = tuple(f"{os.path.realpath(path)}/" for path in covered)
    scripts = imported.opened.scripts
    needed = {path: Path(path) for path in imported.outside_files()}
    # A script may load those beside it unseen, so its whole folder must be covered.
    needed |= {path: Path(path).parent for path in scripts & needed.keys() if Path(path).is_file()}
    outside = [path for path, whole in needed.items() if not _is_under(whole, prefixes)]
    for word in possible_inputs(bot.parameters):
        is_bare = word.strip("./") and not looks_like_path(word)
        if is_bare and any(Path(path).is_relative_to(Path.cwd() / word) for path in outside):
            raise BadInputError(
                f"{bot.name} reads the file or folder {word}, of which the run has no copy; "
                f"write it as a path, ./{word}"
            )
    if not outside:
        return
    path, advice = outside[0], "list that path in its DATA, or give it as a parameter"
    if path in scripts:
        advice = "move it beside the bot and list it in DATA, or list its folder's path there"
    elif path in (str(Path(bot.files.origin, name)) for name in bot.files.names):
        advice = "open the bot's own copy, beside the file that is running"
    verb = "starts" if path in scripts else "uses"
    raise OutsideFileError(bot.name, f"{verb} {path}, which is not one of its files", advice)


def _is_under(path: Path, prefixes: tuple[str, ...]) -> bool:
    """Tell whether the path, or else what it links to, lies in one of these real folders."""
    beside = Path(os.path.realpath(path.parent), path.name)
    return any(f"{each}/".startswith(prefixes) for each in (beside, os.path.realpath(path)))


def _seconds_waited_for_a_core() -> float:
    """Return how long this thread has been ready to run with no core free. Only Linux tells."""
    with suppress(OSError):
        return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
    return 0.0
