"""The paths by which users name runs, leagues and pages."""

import os
import re
from contextlib import suppress
from pathlib import Path

from simulator.errors import BadInputError

#: One slash is enough, because `Path` turns s3://games into s3:/games.
_URL = re.compile(r"\s*[a-z][\w+.:-]+:/", re.IGNORECASE)


def local_path(given: str | os.PathLike[str]) -> Path:
    """Return the path with any `~` expanded. A URL is a BadInputError."""
    if _URL.match(str(given)):
        raise BadInputError(f"{given} is a URL; give a path on this machine, or on a mounted disk")
    return Path(os.path.expanduser(given))  # noqa: PTH111 - Path's raises for an unknown user


def shortened(path: Path) -> Path:
    """Return an absolute path as messages show it: from the working folder, if it lies there."""
    with suppress(OSError, ValueError):
        return path.relative_to(Path.cwd())
    return path
