"""Small turns of phrase, for any layer that speaks to people."""

from collections.abc import Iterable


def listed(names: Iterable[object], most: int = 6) -> str:
    """`a, b and c`, cut short after `most`."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
