"""The errors that a user sees as one line, without a traceback."""

import difflib
from collections.abc import Iterable

_MAX_LISTED = 50


class SchokolyError(Exception):
    """The work failed. The command exits with status 1."""


class BadInputError(SchokolyError, ValueError):
    """The user asked for something impossible. The command exits with status 2."""


class HouseRuleError(SchokolyError):
    """A house rule raised, hung, crashed or returned nonsense. That is no bot's fault."""

    def __init__(self, rule: str, turn: int, cause: str, game: int | None = None) -> None:
        super().__init__(rule, turn, cause, game)
        self.rule, self.turn, self.cause, self.game = rule, turn, cause, game

    def __str__(self) -> str:
        game = "" if self.game is None else f" of game {self.game}"
        return f"the house rule {self.rule} failed on turn {self.turn}{game}: {self.cause}"

    def in_game(self, game: int) -> "HouseRuleError":
        error = HouseRuleError(self.rule, self.turn, self.cause, game)
        error.__cause__ = self.__cause__
        return error


def nearest(given: str, names: Iterable[str]) -> str | None:
    """The name of which `given` looks like a slip, if any."""
    names = list(names)
    if given not in names and any(given in name.split("_") for name in names):
        return None  # a word of the game, such as "scoring", is no slip for "securing"
    return next(iter(difflib.get_close_matches(given, names, n=1, cutoff=0.7)), None)


def unknown(what: str, given: object, choices: Iterable[str]) -> BadInputError:
    """The error for a name that is not among `choices`: the one that was meant, or else all."""
    names = list(choices)
    if meant := nearest(str(given).strip().lower(), names):
        return BadInputError(f"unknown {what} {given!r}; did you mean {meant!r}?")
    more = f" and {len(names) - _MAX_LISTED:,} more" * (len(names) > _MAX_LISTED)
    advice = f"choose from {', '.join(names[:_MAX_LISTED])}{more}" if names else "there are none"
    return BadInputError(f"unknown {what} {given!r}; {advice}")
