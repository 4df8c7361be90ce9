"""The shipped decks, and decks as users write them."""

import tomllib
from collections.abc import Mapping
from functools import lru_cache

from simulator.errors import BadInputError, unknown
from simulator.game.faces import FACE_NUMBER, tile_of

_THREE_AND_ONE = "DDDM DDDW MMMD MMMW WWWD WWWM"
_HALVES = "DDMM DDWW MMWW"
_SPLIT_PAIRS = "DMWD MDWM WDMW"
_JOINED_PAIRS = "DDMW DDWM MMDW MMWD WWDM WWMD"
_DIAGONALS = "DMMD DWWD MWWM"


def _each(copies: int, *groups: str) -> dict[str, int]:
    return dict.fromkeys(" ".join(groups).split(), copies)


DECKS = {
    "standard": _each(4, _THREE_AND_ONE, _HALVES, _SPLIT_PAIRS),
    "two-kind": _each(4, _THREE_AND_ONE, _HALVES, _DIAGONALS),
    "three-kind": _each(4, _HALVES, _SPLIT_PAIRS, _JOINED_PAIRS),
    "standard-36": _each(3, _THREE_AND_ONE, _HALVES, _SPLIT_PAIRS),
}


def deck_text(deck: object) -> str:
    """The one text for a deck given by name or as a table: its name, or a TOML inline table."""
    if isinstance(deck, str) and not deck.lstrip().startswith("{"):
        if (name := deck.strip().lower()) not in DECKS:
            raise unknown("deck", deck, DECKS)
        return name
    table = _inline_table(deck) if isinstance(deck, str) else deck
    if not isinstance(table, Mapping):
        raise BadInputError(f"deck must be a name or a table of face = copies, not {deck!r}")
    copies = _merged(table)
    for name, shipped in DECKS.items():
        if copies == shipped:
            return name
    return "{" + ", ".join(f"{face} = {count}" for face, count in sorted(copies.items())) + "}"


@lru_cache(maxsize=256)
def tiles_of(deck: str) -> tuple[str, ...]:
    """Every tile of a deck, in an order that its spelling does not change."""
    copies = DECKS.get(deck) or _merged(_inline_table(deck))
    return tuple(face for face in sorted(copies, key=tile_of) for _ in range(copies[face]))


def _inline_table(text: str) -> Mapping[str, object]:
    try:
        table: Mapping[str, object] = tomllib.loads(f"deck = {text}")["deck"]
    except tomllib.TOMLDecodeError:
        raise BadInputError(f"deck {text!r} is not a table such as {{DDMM = 4}}") from None
    return table


def _merged(table: Mapping[str, object]) -> dict[str, int]:
    """Copies by face. Rotations of one tile add up, under the first spelling."""
    spelling: dict[str, str] = {}
    copies: dict[str, int] = {}
    for written, count in table.items():
        face = "".join(str(written).split()).upper()
        if face not in FACE_NUMBER:
            raise BadInputError(f"deck: {written!r} is not a face: four of D, M and W, as in DDMW")
        if type(count) is not int or not 0 <= count <= 96:
            raise BadInputError(f"deck: {face} needs from 0 to 96 copies, not {count!r}")
        if count:
            face = spelling.setdefault(tile_of(face), face)
            copies[face] = copies.get(face, 0) + count
    return copies
