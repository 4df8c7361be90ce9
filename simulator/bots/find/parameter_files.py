"""Finds the files and folders that a bot's parameters name, such as `weights=latest.txt`.

Such a file is an *input* if the bot only reads it. An input becomes one of the bot's files, and the
bot is given the path of a copy. Any other value must reach the bot as it is: a log to append to, or
a word that happens to be a file's name. Nothing in a value tells these apart, so the bot first
plays one trial game with throwaway copies, which shows what it does with each.
"""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from simulator.bots.bot import Bot, LocalBot, is_among_own_files
from simulator.bots.load import jobs
from simulator.bots.source import (
    IN_MEMORY,
    MAX_BYTES,
    MAX_FILES,
    BotSource,
    Entry,
    LocalFiles,
    files_under,
    is_executable,
)
from simulator.bots.supervise.client import shared_client
from simulator.game.rules import Rules

#: A decision that takes longer ends the trial game.
_TRIAL_SECONDS = 1.0


class _Trial(NamedTuple):
    """What a trial game showed about the texts whose files were copied for it."""

    inputs: set[str]
    failed: set[str]  # the bot crashed on these copies, or needed the files beside them


def strings_in(value: object) -> Iterator[str]:
    """Yield the strings in a value, and in the lists and dict values within it."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def parameter_target(bot: BotSource, text: str) -> str:
    """Return the target under which a run keeps its copy of what a parameter's text names."""
    return f"{bot.target}={text}"


def with_known_files(bot: Bot) -> Bot:
    """Return the bot with those of its inputs that its session already holds."""
    named, too_large = {}, []
    for text in strings_in(bot.parameters):
        if source := bot.session.sources.get(parameter_target(bot.source, text)):
            named[text] = source
        elif _looks_like_path(text) and _is_too_large(Path(text)):
            too_large.append(os.path.abspath(text))  # noqa: PTH100 - it also removes ".."
    return replace(bot, named=named, too_large=tuple(too_large))


def with_named_files(bot: Bot) -> Bot:
    """Return the bot with all of its inputs. Each is read and tried once in a session."""
    sources, new = bot.session.sources, {}
    for text in strings_in(bot.parameters):
        if (target := parameter_target(bot.source, text)) not in sources:
            sources[target] = None
            if source := _find(bot.source, text, bot.session.config_folder):
                new[text] = source
    if new:
        for text in _inputs_among(new, with_known_files(bot)):
            sources[new[text].target] = new[text]
    return with_known_files(bot)


def _looks_like_path(text: str) -> bool:
    """Tell whether a text has a slash or a file extension, as opposed to being a bare word."""
    return bool(re.search(r"\w/|/\w|\w\.[^\W\d]", text))


def _find(bot: BotSource, text: str, config_folder: Path | None) -> BotSource | None:
    """Read what the text names in the working folder, or else beside the config or the bot."""
    folders = [Path(), config_folder or Path()]
    if bot.origin != IN_MEMORY:
        folders.append(bot.path.parent)
    with suppress(OSError, ValueError):  # such as a text too long for a path
        for folder in folders:
            path = folder / os.path.expanduser(text)  # noqa: PTH111 - it never raises
            if path.exists():
                return _read(bot, text, Path(os.path.abspath(path)))  # noqa: PTH100
    return None


def _read(bot: BotSource, text: str, path: Path) -> BotSource | None:
    is_device = re.match(r"/proc/|/dev/(?!shm/)", str(path))  # /dev/stdout may lead to a file
    if is_device or Path.cwd().is_relative_to(path) or not (files := _list_files(path)):
        return None
    source = BotSource(
        parameter_target(bot, text),
        path.stem,
        str(path.parent),
        Entry(path.name),
        {name: files[name].read_bytes() for name in sorted(files)},
        executable=frozenset(name for name, file in files.items() if is_executable(file)),
    )
    # If the bot has a different file of its own by that name, the text may well mean that one.
    has_namesake = os.path.normpath(Path(bot.entry.main).parent / text) in bot.files
    return None if has_namesake and not is_among_own_files(bot, text, source) else source


def _list_files(path: Path) -> dict[str, Path] | None:
    """List a file or folder by names relative to its parent. Returns None if it is too large."""
    files, size = {}, 0
    for file in files_under(path) if path.is_dir() else filter(Path.is_file, [path]):
        files[file.relative_to(path.parent).as_posix()] = file
        size += file.stat().st_size
        if size > MAX_BYTES or len(files) > MAX_FILES:
            return None
    return files


def _is_too_large(path: Path) -> bool:
    with suppress(OSError, ValueError):
        return _list_files(path) is None
    return False


def _inputs_among(new: Mapping[str, BotSource], bot: Bot) -> set[str]:
    paths = {text: source for text, source in new.items() if _looks_like_path(text)}
    inputs = paths.keys() & _try_copies(bot, {**bot.named, **paths}) if paths else set()
    # Replacing a word that is no path may end the game, so each bare word has a trial of its own.
    for word in new:
        if word not in paths and word in _try_copies(bot, {**bot.named, **paths, word: new[word]}):
            inputs.add(word)
    return inputs


def _try_copies(bot: Bot, named: Mapping[str, BotSource]) -> set[str]:
    """Return the texts that a trial game with copies of these files shows to be inputs."""
    trial: _Trial | None = shared_client.trial(
        _play_trial, replace(bot, named=named), _TRIAL_SECONDS
    )
    if trial is None:  # the bot ended its process or had to be killed, which shows nothing
        return set(filter(_looks_like_path, named))
    others = {text: source for text, source in named.items() if text not in trial.failed}
    if trial.failed and others:  # the game may have ended before the others were opened
        return _try_copies(bot, others)
    return trial.inputs


def _play_trial(bot: LocalBot, activity_buffer: Any) -> _Trial:
    """Play the trial game. This runs in the bot process."""
    for copy in bot.named.values():
        _add_empty_siblings(copy)
    before = {text: _file_stamps(copy.folder) for text, copy in bot.named.items()}
    game = jobs.DealtGames.of_one_bot(Rules(), 1, _TRIAL_SECONDS)
    played, opened = jobs.play_and_watch(bot, game, activity_buffer)
    crashes = [fault.detail for fault in played.faults if fault.end == "crash"]
    trial = _Trial(set(), set())
    for text, copy in bot.named.items():
        prefix = f"{copy.folder}/"
        read = {path.removeprefix(prefix) for path in opened.read if path.startswith(prefix)}
        wrote = any(path.startswith(prefix) for path in opened.written)
        needs_sibling = any(Path(copy.origin, name).exists() for name in read - set(copy.names))
        may_have_crashed_it = any(prefix in crash or not (read or wrote) for crash in crashes)
        # Programs and code in C open files unseen, so the text and the stamps count as well.
        is_changed = wrote or _file_stamps(copy.folder) != before[text]
        if needs_sibling or may_have_crashed_it:
            trial.failed.add(text)
        elif (read or _looks_like_path(text)) and not is_changed:
            trial.inputs.add(text)
    return trial


def _add_empty_siblings(copy: LocalFiles) -> None:
    """Make a bot that looks for `model.idx` beside `model.bin` open it, so that the need shows."""
    pattern = f"{glob.escape(copy.main.stem)}*"
    for sibling in Path(copy.origin).glob(pattern):
        if sibling.name != copy.entry.main:
            (copy.folder / sibling.name).touch()


def _file_stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in files}
