"""The files and folders that a bot's parameters name, which are its files as those in DATA are.

The bot is given the path of a copy. That would break a parameter that names a file to write, or a
word that only happens to be a file's name, so one trial game first shows what it does with them.
"""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from simulator.bots import loading
from simulator.bots.loading import DealtGames, UnpackedBot
from simulator.bots.neighbours import MAX_BYTES, MAX_FILES, files_under, is_executable
from simulator.bots.source import IN_MEMORY, BotSource, Entry
from simulator.game.rules import Rules

#: A decision that takes longer ends the trial.
TRIAL_SECONDS = 1.0


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def target_of(bot: BotSource, text: str) -> str:
    """Under which a run keeps its copy."""
    return f"{bot.target}={text}"


def looks_like_a_path(text: str) -> bool:
    return bool(re.search(r"\w/|/\w|\w\.[^\W\d]", text))


def read_named(bot: BotSource, text: str, folder: Path | None) -> BotSource | None:
    """What the text names in the working folder, or else in this one or beside the bot."""
    folders = [Path(), folder or Path(), *([] if bot.origin == IN_MEMORY else [bot.path.parent])]
    with suppress(OSError, ValueError):  # such as a text too long for a path
        paths = (each / os.path.expanduser(text) for each in folders)  # noqa: PTH111
        path = Path(os.path.abspath(next(filter(Path.exists, paths), "")))  # noqa: PTH100
        is_device = re.match(r"/proc/|/dev/(?!shm/)", str(path))  # /dev/stdout may lead to a file
        if not is_device and not Path.cwd().is_relative_to(path):
            named = _read(target_of(bot, text), path)
            # Of two files by that name, it may mean its own.
            is_ambiguous = _own_name(bot, text) in bot.files and not is_own(bot, text, named)
            return named if named.files and not is_ambiguous else None
    return None


def is_own(bot: BotSource, text: str, named: BotSource) -> bool:
    """Whether the bot's own files, and so its identity, hold all of that already."""
    folder = Path(text).parent
    return all(bot.files.get(_own_name(bot, folder / n)) == data for n, data in named.files.items())


def try_copies(entrant: UnpackedBot, **options: Any) -> tuple[set[str], set[str]]:
    """In the player: the texts for which the bot may have a copy, and those that cut this short."""
    for copy in entrant.named.values():  # so that it shows if it wants the files beside one
        kin = f"{glob.escape(Path(copy.entry.main).stem)}*"
        for name in {path.name for path in Path(copy.origin).glob(kin)} - {copy.entry.main}:
            (copy.folder / name).touch()
    before = {text: _stamps(copy.folder) for text, copy in entrant.named.items()}
    game = DealtGames.of_one_bot(Rules(), 1, TRIAL_SECONDS)
    played, seen = loading.watched_play(entrant, game, **options)
    crashes = [fault.detail for fault in played.faults if fault.end == "crash"]
    fit, in_the_way = set(), set()
    for text, copy in entrant.named.items():
        inside = f"{copy.folder}/"
        read = {path.removeprefix(inside) for path in seen.read if path.startswith(inside)}
        writes = any(path.startswith(inside) for path in seen.written)
        lacks = any(Path(copy.origin, name).exists() for name in read - set(copy.files))
        fails = any(inside in crash or not (read or writes) for crash in crashes)
        is_a_path = read or looks_like_a_path(text)  # code in C opens files unseen
        if lacks or fails:
            in_the_way.add(text)
        elif is_a_path and not writes and _stamps(copy.folder) == before[text]:
            fit.add(text)
    return fit, in_the_way


def is_too_large(text: str) -> bool:
    with suppress(OSError, ValueError):
        return _files_of(Path(text)) is None
    return False


def _files_of(path: Path) -> dict[str, Path] | None:
    """None past the limits of a bot's files."""
    files, size = {}, 0
    for file in files_under(path) if path.is_dir() else filter(Path.is_file, [path]):
        files[file.relative_to(path.parent).as_posix()] = file
        if (size := size + file.stat().st_size) > MAX_BYTES or len(files) > MAX_FILES:
            return None
    return files


def _read(target: str, path: Path) -> BotSource:
    files = _files_of(path) or {}
    return BotSource(
        target,
        path.stem,
        str(path.parent),
        Entry(path.name),
        {name: files[name].read_bytes() for name in sorted(files)},
        executable=frozenset(name for name, file in files.items() if is_executable(file)),
    )


def _own_name(bot: BotSource, path: str | Path) -> str:
    return os.path.normpath(Path(bot.entry.main).parent / path)


def _stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in files}
