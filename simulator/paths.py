"""The paths by which users name runs, leagues and pages."""

import os
import re
from contextlib import suppress
from pathlib import Path

from simulator.errors import BadInputError
from simulator.locations import Location
from simulator.stores import StorePath

#: A path or a URL, as a user gives it.
Given = str | os.PathLike[str] | StorePath

#: One slash is enough, because `Path` turns s3://games into s3:/games.
_URL = re.compile(r"\s*[a-z][\w+.:-]+:/", re.IGNORECASE)


def local_path(given: Given) -> Path:
    """Return the path with any `~` expanded. A URL is a BadInputError."""
    if isinstance(given, StorePath) or _URL.match(str(given)):
        raise BadInputError(f"{given} is a URL; give a path on this machine, or on a mounted disk")
    return Path(os.path.expanduser(given))  # noqa: PTH111 - Path's raises for an unknown user


def location(given: Given) -> Location:
    """The same for a run, which may also be in an object store."""
    if in_store := StorePath.parse(str(given)):
        return in_store
    if _URL.match(str(given)):
        raise BadInputError(f"{given} is a URL, and the only kind that can hold a run is s3://")
    return local_path(given)


def shortened(path: Location) -> Location:
    """Return an absolute path as messages show it: from the working folder, if it lies there."""
    with suppress(OSError, ValueError):
        if isinstance(path, Path):
            return path.relative_to(Path.cwd())
    return path
