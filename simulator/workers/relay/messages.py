"""What the command and its relay say to each other."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import simulator
from simulator.shipped_files import STRATEGIES


class Start(NamedTuple):
    address: str | None  # None starts a local Ray
    workers: int | None
    release: str


class Play(NamedTuple):
    ticket: int
    job: bytes  # pickled, with its bots' files left out and named by keys
    sources: list[str]
    new_sources: dict[str, bytes]  # those of them that have not been sent before
    #: What a local worker restores before it plays; a variable that is None is unset.
    variables: dict[str, str | None]
    working_folder: str | None


class Want(NamedTuple):
    """How many cores an autoscaling cluster should have for the work that is left."""

    cores: int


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


#: What no worker runs.
_ONLY_THE_COMMANDS = ("analysis", "cli", "experiments", "report", "shipped")


@cache
def release(with_bots: bool = True) -> str:
    """The package's version and a hash of its code, which a worker must share with the driver.

    On one machine the built-in bots are left out, so that they can be edited between two runs.
    """
    package = Path(simulator.__file__).parent
    files = {
        name.as_posix(): (package / name).read_bytes().replace(b"\r\n", b"\n")
        for name in (path.relative_to(package) for path in package.rglob("[!.]*.py"))
        if name.parts[0] not in _ONLY_THE_COMMANDS
    }
    for pattern in ("[!.]*.py", "[!.]*.json") * with_bots:
        for path in STRATEGIES.rglob(pattern):
            files[f"strategies/{path.relative_to(STRATEGIES)}"] = path.read_bytes()
    code = hashlib.sha256(repr(sorted(files.items())).encode())
    return f"{simulator.__version__} (code {code.hexdigest()[:8]})"
