"""Plays one recorded game again in this process, where a debugger can reach the bots."""

import faulthandler
import os
import pdb
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from types import FrameType

import numpy as np

from simulator.errors import SchokolyError
from simulator.game.view import View
from simulator.records.folder import GameRows, RunFolder
from simulator.shipped_files import STRATEGIES
from simulator.tournament.bots import loading, make_bots, restore_sources, stop_guard
from simulator.tournament.bots.copies import copy_folder
from simulator.tournament.bots.loading import Entrant, Games


def debug_game(
    path: Path, game_id: int, *, turn: int | None, edited: bool, notify: Callable[[str], None]
) -> str:
    """Returns a sentence if the game is played to its end. SchokolyError if it is forfeited."""
    run = RunFolder.open(path)
    rows = run.game_rows(game_id)
    entrants = _entrants(run, rows, edited, notify)
    rules, first = rows.variant.parsed_rules(), rows.scores[0]
    names = [entrant.name for entrant in entrants]
    by_side = {row["side"]: names.index(row["bot"]) for row in rows.scores}
    game = Games(
        rules,
        run.manifest.seed,
        np.array([first["deal"]]),
        np.array([first["repeat"]]),
        np.array([[by_side[side] for side in range(rules.sides)]]),
        # A limit would strike while the user sits at the debugger's prompt.
        run.manifest.config.get("move_seconds") if turn is None else None,
    )
    for row in rows.scores:
        if row["end"] not in ("played", "walkover"):
            when = "" if rows.moves is None else f" on turn {len(rows.moves)}"
            notify(
                f"In the run, {row['bot']} in seat {row['seat']} forfeited{when} ({row['end']})."
            )

    faulthandler.enable(2)
    debugger = pdb.Pdb(stdout=sys.stdout)
    with redirect_stdout(sys.stderr):
        for entrant in entrants:
            loading.prepare(entrant.files, notify)
        if turn is not None:
            sys.settrace(_stop_at(turn, entrants, debugger))
        try:
            played = loading.play(entrants, game, debug=True)
        except BaseException as error:  # whatever a bot can raise, and Ctrl-C in a hung one
            sys.settrace(None)
            if getattr(debugger, "quitting", False):
                return "Left the debugger."
            _post_mortem(error, entrants, debugger)
            raise SchokolyError(f"game {game_id} is forfeited") from None
        sys.settrace(None)
    for fault in played.faults:
        raise SchokolyError(f"game {game_id} is forfeited on turn {fault.turn}: {fault.detail}")
    scores = ", ".join(map(str, played.seats.score[: rules.sides]))
    return f"Game {game_id} was played to its end, with scores {scores}."


def _entrants(
    run: RunFolder, rows: GameRows, edited: bool, notify: Callable[[str], None]
) -> list[Entrant]:
    """The bots of this game, as the run had them."""
    copies = run.path.absolute() / "bots"
    sources = None if edited else restore_sources(copies)
    seated = {row["bot"] for row in rows.scores}
    entrants = []
    for written, entry in zip(run.manifest.config["bots"], rows.variant.bots, strict=True):
        if entry.name in seated:
            (bot,) = make_bots([written], sources)
            bot = bot.with_parameters(
                {key: value for key, value in entry.parameters.items() if value != bot.value(key)}
            )
            if bot.identity != entry.identity and not edited:
                notify(f"{entry.name} has changed since the run, so the game may go another way.")
            own = Path(bot.source.origin) if edited else copy_folder(bot.source, copies)
            files = bot.source.at(STRATEGIES if bot.source.built_in else own)
            entrants.append(Entrant(entry.name, files, bot.parameters))
    stop_guard()
    return entrants


def _in_a_bot(frame: FrameType, entrants: Sequence[Entrant]) -> bool:
    file = frame.f_code.co_filename
    return any(file.startswith(f"{entrant.files.folder}{os.sep}") for entrant in entrants)


def _stop_at(turn: int, entrants: Sequence[Entrant], debugger: pdb.Pdb) -> Callable[..., object]:
    def on_call(frame: FrameType, event: str, argument: object) -> object:
        views = (value for value in frame.f_locals.values() if isinstance(value, View))
        if not (_in_a_bot(frame, entrants) and any(view.turn == turn for view in views)):
            return None
        debugger.set_trace(frame)
        return debugger.trace_dispatch

    return on_call


def _post_mortem(error: BaseException, entrants: Sequence[Entrant], debugger: pdb.Pdb) -> None:
    """Open the debugger in the innermost frame of the bot's own code."""
    link, in_bot = error.__traceback__, []
    while link:
        in_bot += [link] if _in_a_bot(link.tb_frame, entrants) else []
        link = link.tb_next
    traceback.print_exception(type(error), error, in_bot[0] if in_bot else None)
    if not in_bot:
        print("The bot had returned by then. Add --turn N to step through it.", file=sys.stderr)
        return
    in_bot[-1].tb_next = None
    debugger.reset()
    debugger.interaction(None, in_bot[0])
