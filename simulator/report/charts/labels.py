"""Fitting names into a chart so that they can still be told apart."""

from collections.abc import Iterable
from os.path import commonprefix

LETTER = 6.4  # pixels, on average
_MIN_LETTERS = 9


def fitted(names: Iterable[str], pixels: float) -> dict[str, str]:
    """By name, a label of about that width at most. No two are the same."""
    most, ordered = max(int(pixels / LETTER), _MIN_LETTERS), sorted(set(names))
    labels = {name: name for name in ordered if len(name) <= most}
    for place, name in enumerate(ordered):
        if name in labels:
            continue
        # In sorted order, the name that is most alike is next to it.
        beside = (other for other in ordered[max(place - 1, 0) : place + 2] if other != name)
        shared = max((len(commonprefix([name, other])) for other in beside), default=0)  # noqa: RUF071
        label = _around(name, shared, most)
        labels[name] = f"{label} ({place + 1})" if label in labels.values() else label
    return labels


def _around(name: str, telling: int, most: int) -> str:
    """The start of a name, and the part about its letter `telling`."""
    if telling < most - 3:
        return name[: most - 1] + "…"
    head = most // 3
    room = most - head - 1
    start = min(telling - room // 2, len(name) - room)
    rest = name[start:]
    return f"{name[:head]}…{rest if len(rest) <= room else rest[: room - 1] + '…'}"
