"""The messages between a command and its relay, and the version that workers must match."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import simulator
from simulator.shipped_files import STRATEGIES


class Start(NamedTuple):
    address: str | None  # None starts a local Ray
    workers: int  # for a local Ray
    version: str  # the command's `code_version`


class Submit(NamedTuple):
    job_id: int
    job: bytes  # pickled, with its bots' files left out and named by keys
    sources: list[str]  # those keys
    new_sources: dict[str, bytes]  # by key, the pickled files that have not been sent before
    #: A local worker takes on these variables and this folder. None unsets a variable.
    variables: dict[str, str | None]
    working_folder: str | None


class ReleaseSources(NamedTuple):
    """Drop all files that were sent. Ray keeps those of a job until it has ended."""


class RequestCores(NamedTuple):
    """How many cores an autoscaling cluster should have for the work that is left."""

    cores: int


class Cores(NamedTuple):
    """How many jobs the cluster can now play at once."""

    usable: int


class Done(NamedTuple):
    job_id: int
    result: bytes  # pickled


class Lost(NamedTuple):
    """The job should be submitted again. `cause` is None if it was never begun."""

    job_id: int
    cause: str | None


class Notice(NamedTuple):
    """A warning for the user."""

    text: str


class Failed(NamedTuple):
    """The session cannot go on, and a new one would do no better."""

    cause: str


_NOT_RUN_BY_WORKERS = (
    "analysis", "authoring", "cli", "experiments", "play_page", "report", "shipped"
)  # fmt: skip


@cache
def code_version(with_bots: bool = True) -> str:
    """Return the package's version and a hash of its code. A worker's must equal the command's.

    On one machine the built-in bots are left out, so that they can be edited between two runs.
    """
    package = Path(simulator.__file__).parent
    files = {
        name.as_posix(): (package / name).read_bytes().replace(b"\r\n", b"\n")
        for name in (path.relative_to(package) for path in package.rglob("[!.]*.py"))
        if name.parts[0] not in _NOT_RUN_BY_WORKERS
    }
    if with_bots:
        for path in (*STRATEGIES.rglob("[!.]*.py"), *STRATEGIES.rglob("[!.]*.json")):
            files[f"strategies/{path.relative_to(STRATEGIES)}"] = path.read_bytes()
    code = hashlib.sha256(repr(sorted(files.items())).encode())
    return f"{simulator.__version__} (code {code.hexdigest()[:8]})"
