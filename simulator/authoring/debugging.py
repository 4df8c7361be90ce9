"""Plays one recorded game again in this process, where a debugger can reach the bots."""

import faulthandler
import os
import pdb
import sys
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn
from unittest.mock import patch

import numpy as np

from simulator.bots import loading
from simulator.bots.copies import copy_folder, restore_rule_files, restore_sources
from simulator.bots.entering import as_recorded, plain_bots
from simulator.bots.guard import stop_guard
from simulator.bots.loading import DealtGames, UnpackedBot
from simulator.bots.match.processes import Process
from simulator.bots.source import IN_MEMORY, BotSource, Unpacked
from simulator.errors import SchokolyError
from simulator.game.game import View
from simulator.game.played import Played
from simulator.records.folder import GameRows, RunFolder
from simulator.records.parts import BOTS
from simulator.records.weights import from_run
from simulator.specs import BotSpec


class _Debugger(pdb.Pdb):
    has_opened = False

    def preloop(self) -> None:
        self.has_opened = True
        super().preloop()


def debug_game(
    path: Path, game_id: int, *, turn: int | None, edited: bool, notify: Callable[[str], None]
) -> str:
    """Returns a sentence if the game is played to its end. SchokolyError if it is forfeited."""
    run = RunFolder.open(path)
    rows = run.game_rows(game_id)
    entrants = _entrants(run, rows, edited, notify)
    rules = rows.variant.parsed_rules().with_files(restore_rule_files(run.path).values())
    first = rows.scores[0]
    names = [entrant.name for entrant in entrants]
    by_side = {row["side"]: names.index(row["bot"]) for row in rows.scores}
    game = DealtGames(
        rules,
        run.manifest.seed,
        np.array([first["deal"]]),
        np.array([first["repeat"]]),
        np.array([[by_side[side] for side in range(rules.sides)]]),
        run.manifest.config.get("move_seconds"),
    )
    for row in rows.scores:
        if row["end"] not in ("played", "walkover"):
            when = "" if rows.moves is None else f" on turn {len(rows.moves)}"
            notify(
                f"In the run, {row['bot']} in seat {row['seat']} forfeited{when} ({row['end']})."
            )

    faulthandler.enable(2)
    debugger = _Debugger(stdout=sys.stdout)
    with redirect_stdout(sys.stderr), patch("os._exit", _exit_by_raising):
        for entrant in entrants:
            loading.prepare(entrant, notify)
        played = _play(entrants, game, turn, debugger)
        if played and turn is not None and not debugger.has_opened:
            notify(f"The debugger did not open: no bot ran its own Python on turn {turn}.")
        for fault in played.faults if played else []:
            notify(f"Turn {fault.turn}: {fault.detail}")
            if turn is None:  # the bot has returned, so go back to where it began to decide
                _play(entrants, game, fault.turn, debugger)
    if played is None or played.faults:
        raise SchokolyError(f"game {game_id} was not played to its end")
    scores = ", ".join(map(str, played.seats.score[: rules.sides]))
    return f"Game {game_id} was played to its end, with scores {scores}."


def _play(
    entrants: Sequence[UnpackedBot], game: DealtGames, turn: int | None, debugger: pdb.Pdb
) -> Played | None:
    """None if a bot raised, or the user left the debugger."""
    try:
        if turn is not None:
            game = game._replace(move_seconds=None)  # it would strike at the debugger's prompt
            sys.settrace(_stop_at(turn, entrants, debugger))
        return loading.play(entrants, game, debug=True)
    except BdbQuit:
        return None
    except BaseException as error:  # whatever a bot can raise, and Ctrl-C in a hung one
        sys.settrace(None)
        _post_mortem(error, entrants, debugger)
        return None
    finally:
        sys.settrace(None)


def _exit_by_raising(status: int) -> NoReturn:
    raise SystemExit(f"the bot called os._exit({status})")


def _entrants(
    run: RunFolder, rows: GameRows, edited: bool, notify: Callable[[str], None]
) -> list[UnpackedBot]:
    """The bots of this game, as the run had them."""
    copies = run.path.absolute() / BOTS
    sources = restore_sources(copies)
    if edited:
        sources = {target: each for target, each in sources.items() if each.origin == IN_MEMORY}
    seated = {row["bot"] for row in rows.scores}
    written = dict(zip(run.manifest.config["bots"], rows.variant.bots, strict=True))
    specs = [BotSpec.parse(text) for text, entry in written.items() if entry.name in seated]
    entries = [entry for entry in written.values() if entry.name in seated]

    def where(source: BotSource) -> Unpacked:
        is_kept = source.target in sources
        return source.at(copy_folder(source, copies) if is_kept else Path(source.origin))

    entrants = []
    for plain, entry in zip(plain_bots(specs, sources), entries, strict=True):
        bot = as_recorded(plain, entry.name, entry.parameters, entry.unlearnt or entry.identity)
        if entry.unlearnt and rows.variant.weights:
            bot = replace(bot, learnt=from_run(run.path, rows.variant.weights).weights)
        if bot.identity != entry.identity and not edited:
            notify(f"{entry.name} has changed since the run, so the game may go another way.")
        entrants.append(bot.unpacked(where))
    stop_guard()
    return entrants


def _in_a_bot(frame: FrameType, entrants: Sequence[UnpackedBot]) -> bool:
    file = frame.f_code.co_filename
    return any(file.startswith(f"{entrant.files.folder}{os.sep}") for entrant in entrants)


def _stop_at(turn: int, entrants: Sequence[UnpackedBot], debugger: pdb.Pdb) -> Callable[..., Any]:
    def on_call(frame: FrameType, event: str, argument: object) -> object:
        views = (value for value in frame.f_locals.values() if isinstance(value, View))
        if not (_in_a_bot(frame, entrants) and any(view.turn == turn for view in views)):
            return None
        debugger.set_trace(frame)
        return debugger.trace_dispatch

    return on_call


def _post_mortem(error: BaseException, entrants: Sequence[UnpackedBot], debugger: pdb.Pdb) -> None:
    """Open the debugger in the innermost frame of the bot's own code."""
    link, links = error.__traceback__, []
    while link:
        links.append(link)
        link = link.tb_next
    if any(isinstance(link.tb_frame.f_locals.get("self"), Process) for link in links):
        # Python's debugger cannot enter a program, whose standard error has been shown.
        print(str(error).partition("\n")[0] or "the program did not reply", file=sys.stderr)
        return
    in_bot = [link for link in links if _in_a_bot(link.tb_frame, entrants)] or links
    traceback.print_exception(type(error), error, in_bot[0])
    in_bot[-1].tb_next = None
    debugger.reset()
    debugger.interaction(None, in_bot[0])
