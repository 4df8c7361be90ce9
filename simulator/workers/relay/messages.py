"""What the command and its relay say to each other."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import simulator


class Start(NamedTuple):
    address: str | None  # None starts a local Ray
    workers: int | None
    release: str
    #: What a local worker restores before it plays; a variable that is None is unset.
    variables: dict[str, str | None]
    working_folder: str | None


class Play(NamedTuple):
    ticket: int
    job: bytes  # pickled, with its bots' files left out and named by their digests
    digests: list[str]
    new_sources: dict[str, bytes]  # those of them that have not been sent before


class Cores(NamedTuple):
    """How many jobs the cluster can now play at once."""

    usable: int


class Done(NamedTuple):
    ticket: int
    outcomes: bytes  # pickled


class Lost(NamedTuple):
    """The job should be played again. `cause` is None if it was never begun."""

    ticket: int
    cause: str | None


class Notice(NamedTuple):
    text: str


class Failed(NamedTuple):
    cause: str


@cache
def release() -> str:
    """The package's version and a hash of its code, which a worker must share with the driver."""
    package = Path(simulator.__file__).parent
    code = hashlib.sha256()
    for layer in ("engine", "game", "match", "records", "plugins", "workers", "tournament"):
        for path in sorted((package / layer).rglob("*.py")):
            code.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"{simulator.__version__} (code {code.hexdigest()[:8]})"
