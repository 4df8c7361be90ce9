"""The errors that a user sees as one line, without a traceback."""

import difflib
from collections.abc import Iterable


class SchokolyError(Exception):
    """The work failed. The command exits with status 1."""


class BadInputError(SchokolyError, ValueError):
    """The user asked for something impossible. The command exits with status 2."""


def unknown(what: str, given: object, choices: Iterable[str]) -> BadInputError:
    """The error for a name that is not among `choices`, naming the nearest that is."""
    names = list(choices)
    nearest = difflib.get_close_matches(str(given).strip().lower(), names, n=1, cutoff=0.5)
    if nearest:
        return BadInputError(f"unknown {what} {given!r}; did you mean {nearest[0]!r}?")
    advice = f"choose from {', '.join(names)}" if names else "there are none"
    return BadInputError(f"unknown {what} {given!r}; {advice}")
