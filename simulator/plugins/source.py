"""A bot's files as bytes, so that they can reach a machine that does not have them."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

#: The origin of a bot that was given as a function or a class.
IN_MEMORY = "<in memory>"


def code_among(files: Iterable[str], origin: str) -> list[str]:
    """Those of a bot's files that show its source."""
    return [name for name in files if name.endswith(".txt" if origin == IN_MEMORY else ".py")]


@dataclass(frozen=True)
class Entry:
    """How to import a bot from its files."""

    main: str  # the bot's own file, relative to the folder
    package: str | None = None  # the folder's name, if the files import each other by it
    attribute: str | None = None  # the class or function that an entry point names


class Unpacked(NamedTuple):
    """A bot's files, lying in a folder of this machine."""

    folder: Path
    files: tuple[str, ...]
    entry: Entry
    digest: str
    origin: str


@dataclass(frozen=True)
class BotSource:
    target: str  # what the user asked for
    stem: str  # the bot's name, unless it has one of its own
    origin: str  # the folder that the files were read from
    entry: Entry
    files: Mapping[str, bytes] = field(repr=False)  # by path relative to that folder
    built_in: bool = False
    behaviour: str | None = None  # if it is known how they play, this is rated and not the digest
    executable: frozenset[str] = frozenset()  # which of the files are

    @cached_property
    def digest(self) -> str:
        """A hash of the files, wherever they lie."""
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        described = json.dumps([astuple(self.entry), hashes], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()

    @property
    def path(self) -> Path:
        """The original of the bot's own file."""
        return Path(self.origin, self.entry.main)

    def at(self, folder: Path) -> Unpacked:
        """These files, given that they lie in `folder`."""
        return Unpacked(folder, tuple(self.files), self.entry, self.digest, self.origin)

    def save(self, folder: Path) -> Unpacked:
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
            if name in self.executable:
                mode = (folder / name).stat().st_mode
                (folder / name).chmod(mode | (mode & 0o444) >> 2)  # for whoever may read it
        return self.at(folder)
