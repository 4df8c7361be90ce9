"""The errors that a user sees as one line, without a traceback."""

import difflib
from collections.abc import Iterable

_MAX_LISTED = 50


class SchokolyError(Exception):
    """The work failed. The command exits with status 1."""


class BadInputError(SchokolyError, ValueError):
    """The user asked for something impossible. The command exits with status 2."""


class HouseRuleError(SchokolyError):
    """A house rule raised, hung, crashed or returned nonsense. No bot forfeits for it."""

    def __init__(self, rule: str, turn: int, cause: str, game: int | None = None) -> None:
        super().__init__(rule, turn, cause, game)
        self.rule, self.turn, self.cause, self.game = rule, turn, cause, game

    def __str__(self) -> str:
        game = "" if self.game is None else f" of game {self.game}"
        return f"the house rule {self.rule} failed on turn {self.turn}{game}: {self.cause}"

    def in_game(self, game: int) -> "HouseRuleError":
        """Return a copy of the error that names this game."""
        error = HouseRuleError(self.rule, self.turn, self.cause, game)
        error.__cause__ = self.__cause__
        return error


def closest_name(given: str, names: Iterable[str]) -> str | None:
    """Return the name that `given` is probably a typo of, or None."""
    names = list(names)
    if given not in names and any(given in name.split("_") for name in names):
        return None  # "scoring" is a word of neutral_scoring, and no typo of "securing"
    matches = difflib.get_close_matches(given, names, n=1, cutoff=0.7)
    return matches[0] if matches else None


def unknown(what: str, given: object, choices: Iterable[str]) -> BadInputError:
    """Return the error for an unknown name. It suggests the closest choice, or lists them all."""
    names = list(choices)
    if closest := closest_name(str(given).strip().lower(), names):
        advice = f"did you mean {closest!r}?"
    elif not names:
        advice = "there are none"
    else:
        advice = f"choose from {', '.join(names[:_MAX_LISTED])}"
        if len(names) > _MAX_LISTED:
            advice += f" and {len(names) - _MAX_LISTED:,} more"
    return BadInputError(f"unknown {what} {given!r}; {advice}")
