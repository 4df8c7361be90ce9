"""Finds or begins a game's folder, and serves its page until Ctrl-C."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from simulator.bots.supervise.client import prepare_bots, prepare_rules, run_with_rules
from simulator.errors import BadInputError
from simulator.experiments.session import RESULTS, Session
from simulator.learning.known_fits import first_fit
from simulator.paths import local_path, shortened
from simulator.play_page.address import last_address, listen, opened_in_browser, remember
from simulator.play_page.game_folder import GameFolder, command_for
from simulator.play_page.live_game import LiveGame
from simulator.play_page.server import create_server
from simulator.play_page.setting import Options, describe_seating, new_setting
from simulator.progress import Progress
from simulator.records.manifest import MANIFEST
from simulator.records.parts import OPEN_GAME
from simulator.words import counted, listed


def serve(
    options: Options,
    *,
    out: Path | None,
    new: bool,
    port: int,
    progress: Progress,
    on_ready: Callable[[str], None],
    open_browser: bool,
) -> None:
    """Serve the games of one folder. `on_ready` is given the page's address.

    Without `out` or `new`, that is the folder of an unfinished game, if one fits the options.
    """
    has_run = out is not None and (out / MANIFEST).exists()
    if new and has_run:
        raise BadInputError(f"--new begins a new folder, but {out} already holds a run")
    with ExitStack() as stack:
        session = Session("play", out=out, workers=0, resume=has_run, progress=progress)
        stack.enter_context(session)
        folder, notice = _open_folder(session, options, stack, may_go_on=not (out or new))
        stack.enter_context(closing(folder))
        listener, address = listen(port, last := last_address(folder.path))
        stack.enter_context(listener)
        server = create_server(_prepare_game(folder, session, notice), listener, address)
        is_remembered = remember(folder.path, address)

        with suppress(KeyboardInterrupt):
            if open_browser:
                stack.enter_context(opened_in_browser(address))
            on_ready(address.url)
            progress.say(
                f"At this table {describe_seating(folder.setting.seating)}. "
                f"Every decision is saved in {shortened(folder.path)}. Ctrl-C stops."
            )
            if notice:
                progress.say(notice)
            if not is_remembered or (last and last != address and not folder.is_empty):
                progress.say("A tab from another start cannot find this address: use the new one.")
            server.serve_forever()
    progress.say(_farewell(folder))


def _open_folder(
    session: Session, options: Options, stack: ExitStack, may_go_on: bool
) -> tuple[GameFolder, str]:
    """Return the folder, and what the people should be told about an unfinished game."""
    if session.resume_path:
        folder = GameFolder.reopen(local_path(session.resume_path), options)
        return folder, "Your unfinished game goes on." if folder.open_game.answers else ""
    unfinished = _unfinished_folders() if may_go_on else []
    # A folder's bots are code, so one that somebody else has sent is opened only by name.
    for path in filter(last_address, unfinished):
        with suppress(BadInputError):
            folder = GameFolder.reopen(path, options)
            return folder, "Your unfinished game goes on (--new begins another)."
    setting = new_setting(options)
    if not (path := local_path(stack.enter_context(session.new_folder()))).exists():
        stack.callback(_remove_if_empty, path)
    folder = GameFolder.create(path, setting)
    return folder, f"An unfinished game waits: {command_for(unfinished[0])}" if unfinished else ""


def _remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        path.rmdir()


def _unfinished_folders() -> list[Path]:
    """List the default folders that have an open game, the one last played first."""
    files = RESULTS.absolute().glob(f"play-*/{OPEN_GAME}")
    return [file.parent for file in sorted(files, key=lambda file: -file.stat().st_mtime)]


def _prepare_game(folder: GameFolder, session: Session, notice: str) -> LiveGame:
    config, variant, _ = folder.setting
    prepare_rules(variant.rules.house_rules)
    prepare_bots(variant.bots, session.progress.say)
    fit = folder.stored_fit()
    if config.learn and not fit:
        learn = partial(run_with_rules, variant.rules, first_fit, variant.rules)
        fit = session.workers.run_locally(learn)
    return LiveGame(folder, fit, notice)


def _farewell(folder: GameFolder) -> str:
    if folder.is_empty:
        return "Nothing was played, so nothing is saved."
    saved = [counted(folder.manifest.games, "finished game")] * bool(folder.manifest.games)
    saved += ["the open game"] * bool(folder.open_game.answers)
    return f"Saved: {listed(saved)}. To go on: {command_for(folder.path)}"
