"""`bots debug` and `rules check --debug`: play in this process, where pdb can reach users' code."""

import faulthandler
import os
import pdb
import sys
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from types import FrameType
from typing import Any, NoReturn, TextIO
from unittest.mock import patch

import numpy as np

from simulator.authoring.house_rules import TRIAL_BOTS, UNCOMPILED_GAMES, trial_games
from simulator.bots.bot import LocalBot
from simulator.bots.copies import copy_folder, restore_rule_files, restore_sources
from simulator.bots.load.jobs import DealtGames, play, prepare
from simulator.bots.make import as_recorded, base_bots, make_bots
from simulator.bots.match.programs import Process
from simulator.bots.source import IN_MEMORY, BotSource, LocalFiles
from simulator.bots.supervise.client import stop_supervisor
from simulator.errors import HouseRuleError, SchokolyError
from simulator.game.game import View
from simulator.game.house_rules import HouseRule
from simulator.game.played import PlayedGames
from simulator.locations import Location, local_folder
from simulator.records.fits import load_fit
from simulator.records.folder import GameRows, RunFolder
from simulator.records.parts import BOTS
from simulator.specs import BotSpec


class _Debugger(pdb.Pdb):
    """A pdb that stops only in users' code: the files for whose paths `is_users_file` is true."""

    def __init__(self, is_users_file: Callable[[str], bool], stdout: TextIO | None = None) -> None:
        super().__init__(stdout=stdout)
        self._is_users_file = is_users_file
        self.has_opened = False

    def preloop(self) -> None:
        self.has_opened = True
        super().preloop()

    def post_mortem(self, error: BaseException) -> None:
        """Print the user's part of the traceback, and open in its innermost frame."""
        entry, entries = error.__traceback__, []
        while entry:
            entries.append(entry)
            entry = entry.tb_next
        entries = [each for each in entries if self._is_users(each.tb_frame)] or entries
        traceback.print_exception(type(error), error, entries[0])
        entries[-1].tb_next = None
        self.reset()
        self.interaction(None, entries[0])

    def stop_on_turn(self, turn: int) -> None:
        """Open when a user's function is called with a view of this turn."""

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            views = (value for value in frame.f_locals.values() if isinstance(value, View))
            if not (self._is_users(frame) and any(view.turn == turn for view in views)):
                return None
            self.set_trace(frame)
            return self.trace_dispatch

        sys.settrace(trace)

    def _is_users(self, frame: FrameType) -> bool:
        return self._is_users_file(frame.f_code.co_filename)


def debug_rule(text: str, games: int) -> str:
    """Play under a house rule uncompiled, and open the debugger where it raises.

    Returns a sentence if it never does. Otherwise its HouseRuleError is raised afterwards.
    """
    rule = replace(HouseRule.find(text), uncompiled=True)
    bots = [bot.to_local() for bot in make_bots(TRIAL_BOTS)]
    try:
        for dealt in trial_games(rule, min(games, UNCOMPILED_GAMES)):
            for bot in bots:
                play([bot], dealt)
    except HouseRuleError as error:
        if (cause := error.__cause__) and not isinstance(cause, BdbQuit) and rule.file:
            rule_path = rule.file.path
            _Debugger(lambda path: path == rule_path).post_mortem(cause)
        raise
    return f"{rule.label} raised nothing in plain Python."


def debug_game(
    path: Location, game_id: int, *, turn: int | None, edited: bool, notify: Callable[[str], None]
) -> str:
    """Play a recorded game again, and open the debugger on `turn` or where a bot fails.

    With `edited`, the bots' own files play instead of the run's copies. Returns a sentence if the
    game is played to its end, and otherwise raises SchokolyError.
    """
    run = RunFolder.open(path)
    rows = run.game_rows(game_id)
    bots = _load_bots(run, rows, edited, notify)
    game = _deal_again(run, rows, [bot.name for bot in bots])
    for row in rows.scores:
        if row["end"] not in ("played", "walkover"):
            when = "" if rows.moves is None else f" on turn {len(rows.moves)}"
            notify(
                f"In the run, {row['bot']} in seat {row['seat']} forfeited{when} ({row['end']})."
            )

    faulthandler.enable(2)  # a crash in native code then shows its Python stack on standard error
    folders = tuple(f"{bot.files.folder}{os.sep}" for bot in bots)
    debugger = _Debugger(lambda path: path.startswith(folders), sys.stdout)
    with redirect_stdout(sys.stderr), patch("os._exit", _raise_instead_of_exiting):
        for bot in bots:
            prepare(bot, notify)
        played = _play_in_debugger(bots, game, turn, debugger)
        if played and turn is not None and not debugger.has_opened:
            notify(f"The debugger did not open: no bot ran its own Python on turn {turn}.")
        for fault in played.faults if played else []:
            notify(f"Turn {fault.turn}: {fault.detail}")
            if turn is None:  # the bot has already returned, so play again up to its decision
                _play_in_debugger(bots, game, fault.turn, debugger)
    if played is None or played.faults:
        raise SchokolyError(f"game {game_id} was not played to its end")
    scores = ", ".join(map(str, played.seats.score[: game.rules.sides]))
    return f"Game {game_id} was played to its end, with scores {scores}."


def _load_bots(
    run: RunFolder, rows: GameRows, edited: bool, notify: Callable[[str], None]
) -> list[LocalBot]:
    """Load the bots that played this game, with the parameters and weights that they had."""
    folder = local_folder(run.path.absolute() / BOTS)
    copies = restore_sources(folder)
    if edited:  # a bot from a notebook has no file but its copy
        copies = {target: each for target, each in copies.items() if each.origin == IN_MEMORY}
    names = {row["bot"] for row in rows.scores}
    entries = {
        text: entry
        for text, entry in zip(run.manifest.config["bots"], rows.variant.bots, strict=False)
        if entry.name in names
    }

    def locate(source: BotSource) -> LocalFiles:
        is_copy = source.target in copies
        return source.at(copy_folder(source, folder)) if is_copy else source.at_origin()

    bots = []
    loaded = base_bots([BotSpec.parse(text) for text in entries], copies)
    for plain, entry in zip(loaded, entries.values(), strict=True):
        bot = as_recorded(plain, entry.name, entry.parameters, entry.base_identity)
        fit = next(row["fit"] for row in rows.scores if row["bot"] == entry.name)
        if entry.learns and (name := rows.variant.fits.get(str(fit))):
            bot = replace(bot, learnt=load_fit(run.path, name).weights)
        if bot.identity != entry.base_identity and not edited:
            notify(f"{entry.name} has changed since the run, so the game may go another way.")
        bots.append(bot.to_local(locate))
    stop_supervisor()
    return bots


def _deal_again(run: RunFolder, rows: GameRows, bot_names: list[str]) -> DealtGames:
    rules = rows.variant.parsed_rules().with_files(restore_rule_files(run.path).values())
    bot_by_side = {row["side"]: bot_names.index(row["bot"]) for row in rows.scores}
    return DealtGames(
        rules,
        run.manifest.seed,
        np.array([rows.scores[0]["deal"]]),
        np.array([rows.scores[0]["repeat"]]),
        np.array([[bot_by_side[side] for side in range(rules.sides)]]),
        run.manifest.config.get("move_seconds"),
    )


def _play_in_debugger(
    bots: Sequence[LocalBot], game: DealtGames, turn: int | None, debugger: _Debugger
) -> PlayedGames | None:
    """Return the game, or None if a bot raised or the user quit the debugger."""
    try:
        if turn is not None:
            game = game._replace(move_seconds=None)  # time would run out at the debugger's prompt
            debugger.stop_on_turn(turn)
        return play(bots, game, debug=True)
    except BdbQuit:
        return None
    except BaseException as error:  # whatever a bot can raise, and Ctrl-C in one that hangs
        sys.settrace(None)
        if _is_from_a_program(error):
            # pdb cannot enter a program, and its standard error has already been shown.
            print(str(error).partition("\n")[0] or "the program did not reply", file=sys.stderr)
        else:
            debugger.post_mortem(error)
        return None
    finally:
        sys.settrace(None)


def _is_from_a_program(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(isinstance(frame.f_locals.get("self"), Process) for frame, _ in frames)


def _raise_instead_of_exiting(status: int) -> NoReturn:
    raise SystemExit(f"the bot called os._exit({status})")
