"""The shipped decks, and decks as users write them."""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import TypeGuard

from simulator.errors import BadInputError, unknown
from simulator.files import path_from
from simulator.game.deck_files import read_deck
from simulator.game.faces import FACE_NUMBER, KIND_OF, Colour, tile_of

_THREE_AND_ONE = "DDDM DDDW MMMD MMMW WWWD WWWM"
_HALVES = "DDMM DDWW MMWW"
_SPLIT_PAIRS = "DMWD MDWM WDMW"
_JOINED_PAIRS = "DDMW DDWM MMDW MMWD WWDM WWMD"
_DIAGONALS = "DMMD DWWD MWWM"
#: One kind may have so many times the pieces of another without a remark.
_LOPSIDED = 1.1


def _each(copies: int, *groups: str) -> dict[str, int]:
    return dict.fromkeys(" ".join(groups).split(), copies)


DECKS = {
    "standard": _each(4, _THREE_AND_ONE, _HALVES, _SPLIT_PAIRS),
    "two-kind": _each(4, _THREE_AND_ONE, _HALVES, _DIAGONALS),
    "three-kind": _each(4, _HALVES, _SPLIT_PAIRS, _JOINED_PAIRS),
    "standard-36": _each(3, _THREE_AND_ONE, _HALVES, _SPLIT_PAIRS),
}


def is_deck_file(deck: object) -> TypeGuard[str | os.PathLike[str]]:
    if isinstance(deck, str):
        return "{" not in deck[:1] and bool(re.search(r"[/\\]|\.\w{3,4}$", deck.strip()))
    return isinstance(deck, os.PathLike)


def deck_text(deck: object) -> str:
    """The one text for a deck given by name, table or file: its name, or an inline table."""
    if is_deck_file(deck):
        deck = read_deck(Path(path_from(Path(), os.fspath(deck)))).copies
    if isinstance(deck, str) and not deck.lstrip().startswith("{"):
        if (name := deck.strip().lower()) not in DECKS:
            raise unknown("deck", deck, DECKS)
        return name
    table = _inline_table(deck) if isinstance(deck, str) else deck
    if not isinstance(table, Mapping):
        raise BadInputError(
            f"deck must be a name, a CSV file or a table of face = copies, not {deck!r}"
        )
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


def entered_twice(table: Mapping[str, object]) -> list[str]:
    """A remark for each tile that a sound table lists under several spellings."""
    spellings = defaultdict(list)
    for written in filter(table.get, table):
        spellings[tile_of(_face(written))].append(_face(written))
    return [
        f"A tile is entered twice in a deck, as {' and '.join(faces)}; the copies are added up."
        for faces in spellings.values()
        if len(faces) > 1
    ]


def pieces_in(deck: str) -> dict[Colour, int]:
    """How many pieces of each kind a deck has."""
    letters = "".join(tiles_of(deck))
    return {colour: letters.count(kind) for colour, kind in KIND_OF.items()}


def on_lopsided(deck: str) -> list[str]:
    """A remark, if the kinds are far from even. One mistyped number of copies does that."""
    pieces = pieces_in(deck)
    rarest, *_, commonest = sorted(pieces, key=pieces.__getitem__)
    if pieces[commonest] <= _LOPSIDED * pieces[rarest]:
        return []
    return [
        f"A deck of {len(tiles_of(deck))} tiles is lopsided, with {pieces[commonest]} {commonest} "
        f"pieces and only {pieces[rarest]} {rarest}. Is a number of copies mistyped?"
    ]


def _inline_table(text: str) -> Mapping[str, object]:
    try:
        table: Mapping[str, object] = tomllib.loads(f"deck = {text}")["deck"]
    except tomllib.TOMLDecodeError:
        raise BadInputError(f"deck {text!r} is not a table such as {{DDMM = 4}}") from None
    return table


def _face(written: object) -> str:
    return "".join(str(written).split()).upper()


def _merged(table: Mapping[str, object]) -> dict[str, int]:
    """Copies by face. Rotations of one tile add up, under the first spelling."""
    spelling: dict[str, str] = {}
    copies: dict[str, int] = {}
    for written, count in table.items():
        face = _face(written)
        if face not in FACE_NUMBER:
            raise BadInputError(f"deck: {written!r} is not a face: four of D, M and W, as in DDMW")
        if type(count) is not int or not 0 <= count <= 96:
            raise BadInputError(f"deck: {face} needs from 0 to 96 copies, not {count!r}")
        if count:
            face = spelling.setdefault(tile_of(face), face)
            copies[face] = copies.get(face, 0) + count
    return copies
