"""Finds a bot's *inputs*: the files and folders that its parameters name, as `weights=a.txt` does.

An input becomes one of the bot's files, and the bot is given the path of a copy. docs/bots.md
states which values count. The supervisor stops a run in which a bot writes to such a copy.
"""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from simulator.bots.bot import Bot, is_among_own_files
from simulator.bots.find import spelt_paths
from simulator.bots.find.targets import find_source, is_bot_file
from simulator.bots.outside import content_digest
from simulator.bots.parameters import looks_like_path, possible_inputs, strings_in
from simulator.bots.source import (
    IN_MEMORY,
    MAX_BYTES,
    MAX_FILES,
    BotSource,
    Entry,
    files_under,
    is_executable,
    is_private,
)


def parameter_target(bot: BotSource, text: str) -> str:
    """Return the target under which a run keeps its copy of what a parameter's text names."""
    return f"{bot.target}={text}"


def with_inputs(bot: Bot) -> Bot:
    """Return the bot with all of its inputs. Each is read only once for a group of bots."""
    for text in filter(looks_like_path, possible_inputs(bot.parameters)):
        if (target := parameter_target(bot.source, text)) not in bot.group.sources:
            bot.group.sources[target] = _find(bot, text)
    return with_known_inputs(bot)


def with_known_inputs(bot: Bot) -> Bot:
    """Return the bot with those of its inputs that its group already holds.

    Its outside files are taken as they are now.
    """
    named = {}
    for text in strings_in(bot.parameters):  # a run of 0.1 may hold a copy for any of them
        if source := bot.group.sources.get(parameter_target(bot.source, text)):
            named[text] = source
    digests = bot.group.outside
    paths = _outside_files(bot, named)
    digests |= {path: content_digest(path) for path in paths - digests.keys()}
    outside = {path: digests[path] for path in sorted(paths)}
    return replace(bot, named=named, outside=outside, input_warnings=(*_left_behind(bot, named),))


def _outside_files(bot: Bot, named: dict[str, BotSource]) -> set[str]:
    texts = [text for text in possible_inputs(bot.parameters) if text not in named]
    paths = (os.path.abspath(os.path.expanduser(t)) for t in filter(looks_like_path, texts))  # noqa: PTH100, PTH111
    return {
        *bot.description.outside,
        *(path for source in (bot.source, *named.values()) for path in source.all_outside()),
        *(path for path in paths if _is_too_large(Path(path))),
        *spelt_paths.in_texts(text for text in texts if "=" in text),  # such as --book=/data/book
    }


def _find(bot: Bot, text: str) -> BotSource | None:
    """Read what the text names in the working folder, or else beside the config or the bot."""
    folders = [Path(), bot.group.config_folder or Path()]
    if bot.source.origin != IN_MEMORY:
        folders.append(bot.source.path.parent)
    with suppress(OSError, ValueError):  # such as a text too long for a path
        for folder in folders:
            path = Path(os.path.abspath(folder / os.path.expanduser(text)))  # noqa: PTH100, PTH111
            if bot.loaded_built_ins is not None and is_bot_file(str(path), folder):
                # It may be for `load_bot`, and then it needs its own imports and data.
                return replace(find_source(str(path)), target=parameter_target(bot.source, text))
            if path.exists():
                return _read(bot.source, text, path)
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
        private=frozenset(name for name, file in files.items() if is_private(file)),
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
        return not Path.cwd().is_relative_to(path) and _list_files(path) is None
    return False


def _left_behind(bot: Bot, named: dict[str, BotSource]) -> Iterator[str]:
    """Warn of a file such as `model.idx`, which the bot may seek beside its copy of `model.bin`."""
    held = {
        Path(each.origin, name) for each in (bot.source, *named.values()) for name in each.files
    }
    for text, source in named.items():
        if source.path.is_dir():
            continue
        namesakes = Path(source.origin).glob(f"{glob.escape(source.path.stem)}.*")
        if names := sorted(p.name for p in namesakes if p not in held and p.suffix != ".log"):
            yield (
                f"is given a copy of {text}, without {names[0]} beside it. If it needs "
                "that, name their folder instead."
            )
