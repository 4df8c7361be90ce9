"""Formatting lists, counts and times for people to read."""

import re
from collections.abc import Iterable

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def listed(names: Iterable[object], limit: int = 6) -> str:
    """Join names as "a, b and c". A list longer than `limit` ends in "and 4 more"."""
    words = [str(name) for name in names]
    if len(words) > limit:
        words = [*words[: limit - 1], f"{len(words) - limit + 1:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def counted(count: int, thing: str) -> str:
    """Return, for example, "1 game" or "2,000 games"."""
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def capital(text: str) -> str:
    """Put the first letter in upper case, and leave the rest as it is."""
    return text[:1].upper() + text[1:]


def printable(text: str) -> str:
    """Escape the control characters in a text, so that a terminal obeys none of them."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def as_rate(games_per_second: float) -> str:
    decimals = 0 if games_per_second >= 10 else 2
    return f"{games_per_second:,.{decimals}f} games/s"


def as_duration(seconds: float) -> str:
    """Format a time in the largest unit that it fills twice, such as "90 s" or "2.5 h"."""
    units = {"days": 86_400, "h": 3600, "min": 60, "s": 1}
    unit = next((unit for unit, length in units.items() if seconds >= 2 * length), "s")
    amount = seconds / units[unit]
    decimals = 1 if amount < 10 else 0
    return f"{amount:,.{decimals}f} {unit}"
