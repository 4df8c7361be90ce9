"""A bot's files as bytes, so that they can reach a machine that does not have them."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from simulator.files import make_executable

#: The origin of a bot that was given as a function or a class.
IN_MEMORY = "<in memory>"
#: Within a copy of a bot, the folder of the copies of those that it loads.
_LOADED = ".loaded"


def code_among(files: Iterable[str], origin: str) -> list[str]:
    """Those of a bot's files that show its source."""
    return [name for name in files if name.endswith(".txt" if origin == IN_MEMORY else ".py")]


@dataclass(frozen=True)
class Entry:
    """How to import a bot from its files."""

    main: str  # the bot's own file, relative to the folder
    package: str | None = None  # the folder's name, if the files import each other by it
    attribute: str | None = None  # the class or function that an entry point names

    @property
    def is_program(self) -> bool:
        return not self.main.lower().endswith(".py")


class Unpacked(NamedTuple):
    """A bot's files, lying in a folder of this machine."""

    folder: Path
    files: tuple[str, ...]
    entry: Entry
    digest: str
    origin: str
    loads: Mapping[str, "Unpacked"] = {}

    def with_loads(self) -> list["Unpacked"]:
        """It and all that it loads, the innermost first."""
        return [*(each for load in self.loads.values() for each in load.with_loads()), self]


@dataclass(frozen=True)
class BotSource:
    target: str  # what the user asked for
    stem: str  # the bot's name, unless it has one of its own
    origin: str  # the folder that the files were read from
    entry: Entry
    files: Mapping[str, bytes] = field(repr=False)  # by path relative to that folder
    built_in: bool = False
    executable: frozenset[str] = frozenset()  # which of the files are
    #: The bots that it may load, but for built-in ones, by what it calls them.
    loads: Mapping[str, "BotSource"] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        """A hash of the files, wherever they lie."""
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        loads = [{text: each.digest for text, each in self.loads.items()}] * bool(self.loads)
        described = json.dumps([astuple(self.entry), hashes, *loads], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()

    @property
    def path(self) -> Path:
        """The original of the bot's own file."""
        return Path(self.origin, self.entry.main)

    def at(self, folder: Path) -> Unpacked:
        """These files, given that they lie in `folder`."""
        in_place = str(folder) == self.origin
        loads = {
            text: each.at(Path(each.origin) if in_place else loaded_in(folder, each.digest))
            for text, each in self.loads.items()
        }
        return Unpacked(folder, tuple(self.files), self.entry, self.digest, self.origin, loads)

    def save(self, folder: Path) -> Unpacked:
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
            if name in self.executable:
                make_executable(folder / name)
        for each in self.loads.values():
            each.save(loaded_in(folder, each.digest))
        return self.at(folder)


def loaded_in(copy: Path, digest: str) -> Path:
    return copy / _LOADED / digest[:12]
