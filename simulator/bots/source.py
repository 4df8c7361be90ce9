"""A bot's files: as bytes that can be sent anywhere, and as a folder on this machine."""

import hashlib
import json
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from sys import stdlib_module_names
from typing import NamedTuple

from simulator.files import make_executable
from simulator.shipped_files import STRATEGIES

#: The limits on one bot's files, and on those that one parameter names.
MAX_BYTES = 256 * 2**20
MAX_FILES = 10_000

MODULE_SUFFIXES = (".py", *EXTENSION_SUFFIXES)
#: How the name of every module of a bot begins.
PACKAGE_PREFIX = "schokoly_bot_"
#: The origin of a bot that was given as a function or a class.
IN_MEMORY = "<in memory>"


@dataclass(frozen=True)
class Entry:
    """How to import a bot from its files."""

    main: str  # the bot's own file, relative to the folder
    package: str | None = None  # the folder's name, if the files import each other by it
    attribute: str | None = None  # what an entry point names; for a house rule, its functions

    @property
    def is_program(self) -> bool:
        return not self.main.lower().endswith(".py")


class LocalFiles(NamedTuple):
    """Where the files of a `BotSource` lie on this machine, as a copy or as the originals."""

    folder: Path
    names: tuple[str, ...]  # relative to the folder
    entry: Entry
    digest: str
    origin: str
    loads: Mapping[str, "LocalFiles"] = {}

    @property
    def main(self) -> Path:
        return self.folder / self.entry.main

    @property
    def is_built_in(self) -> bool:
        return self.folder == STRATEGIES

    def read_code(self) -> list[bytes]:
        names = source_code_files(self.names, self.origin)
        return [(self.folder / name).read_bytes() for name in names]

    def with_loads(self) -> list["LocalFiles"]:
        """Return these files and those of every bot that they load, the innermost first."""
        return [*(each for load in self.loads.values() for each in load.with_loads()), self]


@dataclass(frozen=True)
class BotSource:
    """The contents of a bot's files. The file or folder that a parameter names is one too."""

    target: str  # what the user asked for, and the key under which a run keeps its copy
    stem: str  # the bot's name, unless it has one of its own
    origin: str  # the folder that the files were read from
    entry: Entry
    files: Mapping[str, bytes] = field(repr=False)  # by path relative to that folder
    built_in: bool = False
    executable: frozenset[str] = frozenset()  # the names of the files that are executable
    #: The names of the files that other users cannot read.
    private: frozenset[str] = field(default=frozenset(), compare=False)
    #: The users' bots that it may pass to `load_bot`, by what its code calls them.
    loads: Mapping[str, "BotSource"] = field(default_factory=dict)
    #: The outside files and folders that its code or its DATA names by an absolute path.
    outside: frozenset[str] = frozenset()

    @cached_property
    def digest(self) -> str:
        """A hash of the files, wherever they lie."""
        return digest_of(self.entry, self.files, self.loads)

    @property
    def path(self) -> Path:
        """The original of the bot's own file."""
        return Path(self.origin, self.entry.main)

    def all_outside(self) -> frozenset[str]:
        """Return its outside files and those of every bot that it loads."""
        return self.outside.union(*(each.all_outside() for each in self.loads.values()))

    def at_origin(self) -> LocalFiles:
        """Describe the original files."""
        loads = {target: each.at_origin() for target, each in self.loads.items()}
        return self.at(Path(self.origin))._replace(loads=loads)

    def at(self, copy: Path) -> LocalFiles:
        """Describe the copy of these files that lies in a folder."""
        loads = {
            target: each.at(loaded_copy(copy, each.digest)) for target, each in self.loads.items()
        }
        return LocalFiles(copy, tuple(self.files), self.entry, self.digest, self.origin, loads)

    def save(self, folder: Path) -> LocalFiles:
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch(0o600 if name in self.private else 0o666)
            (folder / name).write_bytes(data)
            if name in self.executable:
                make_executable(folder / name)
        for each in self.loads.values():
            each.save(loaded_copy(folder, each.digest))
        return self.at(folder)


def digest_of(
    entry: Entry, files: Mapping[str, bytes], loads: Mapping[str, BotSource | LocalFiles]
) -> str:
    """Hash a bot's files. Stored runs and leagues hold these digests, so the formula must stay."""
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    parts: list[object] = [astuple(entry), hashes]
    if loads:
        parts.append({target: each.digest for target, each in loads.items()})
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def loaded_copy(copy: Path, digest: str) -> Path:
    """Return the folder, within the copy of one bot, that holds the copy of a bot that it loads."""
    return copy / ".loaded" / digest[:12]


def originals_changed(source: BotSource) -> bool:
    """Tell whether any of the original files has been edited or removed since it was read."""
    if any(map(originals_changed, source.loads.values())):
        return True
    if source.origin == IN_MEMORY:
        return False
    try:
        return any(
            Path(source.origin, name).read_bytes() != data for name, data in source.files.items()
        )
    except OSError:
        return True


def source_code_files(names: Iterable[str], origin: str) -> list[str]:
    """Pick the files that hold a bot's Python source. An object's source is in its listing."""
    suffix = ".txt" if origin == IN_MEMORY else ".py"
    return [name for name in names if name.endswith(suffix)]


def is_reserved_module(name: str) -> bool:
    """Tell whether a top-level module is one that no file of a bot may stand in for."""
    return name == "simulator" or name in stdlib_module_names


def is_executable(file: Path) -> bool:
    return bool(file.stat().st_mode & stat.S_IXUSR)


def is_private(file: Path) -> bool:
    """Tell whether the file's mode, or that of a folder above it, keeps other users from it.

    A folder that also holds the working folder does not count, since it hides the run as well.
    """
    try:
        real, here = file.resolve(), Path.cwd()
        folders = (folder for folder in real.parents if not here.is_relative_to(folder))
        is_reachable = all(folder.stat().st_mode & stat.S_IXOTH for folder in folders)
        return not (is_reachable and real.stat().st_mode & stat.S_IROTH)
    except OSError:
        return True


def files_under(folder: Path) -> Iterator[Path]:
    """Yield a folder's files, without the hidden ones and caches that tools leave there."""
    for path in folder.rglob("*"):
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield path
