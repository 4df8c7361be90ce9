"""The shipped decks, and a user's deck as a name, a table of faces or a CSV file.

Inside the program a deck is always text: a shipped deck's name, or an inline TOML table such as
`{DDMM = 4, DDWW = 6}`.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TypeGuard

from simulator.engine.core.limits import MAX_TILES
from simulator.errors import BadInputError, unknown
from simulator.game.deck_files import read_deck
from simulator.game.faces import KIND_OF, Colour, parse_face, tile_of
from simulator.typed_values import parse_toml_value

_THREE_AND_ONE = "DDDM DDDW MMMD MMMW WWWD WWWM"
_HALVES = "DDMM DDWW MMWW"
_SPLIT_PAIRS = "DMWD MDWM WDMW"
_JOINED_PAIRS = "DDMW DDWM MMDW MMWD WWDM WWMD"
_DIAGONALS = "DMMD DWWD MWWM"
#: A deck is lopsided if its commonest kind outnumbers its rarest by more than this factor.
_MAX_RATIO = 1.1


def _deck(copies: int, *groups: str) -> dict[str, int]:
    return dict.fromkeys(" ".join(groups).split(), copies)


DECKS = {
    "standard": _deck(4, _THREE_AND_ONE, _HALVES, _SPLIT_PAIRS),
    "two-kind": _deck(4, _THREE_AND_ONE, _HALVES, _DIAGONALS),
    "three-kind": _deck(4, _HALVES, _SPLIT_PAIRS, _JOINED_PAIRS),
    "standard-36": _deck(3, _THREE_AND_ONE, _HALVES, _SPLIT_PAIRS),
}


def is_deck_file(deck: object) -> TypeGuard[str | os.PathLike[str]]:
    """Return whether a deck is given as a path: one with a slash, or a suffix such as `.csv`."""
    if isinstance(deck, str):
        return not _is_inline_table(deck) and bool(re.search(r"[/\\]|\.\w{3,4}$", deck.strip()))
    return isinstance(deck, os.PathLike)


def deck_text(deck: object) -> str:
    """Return the text of a deck given by name, table or file. Equal tables give equal text."""
    if is_deck_file(deck):
        deck = add_up(read_deck(Path(), deck))
    if isinstance(deck, str) and not _is_inline_table(deck):
        if (name := deck.strip().lower()) not in DECKS:
            raise unknown("deck", deck, DECKS)
        return name
    table = parse_toml_value(deck.strip()) if isinstance(deck, str) else deck
    if not isinstance(table, Mapping):
        raise BadInputError(
            f"deck must be a name, a CSV file or a table of face = copies, not {deck!r}"
        )
    copies = add_up(table.items())
    for name, shipped in DECKS.items():
        if copies == shipped:
            return name
    return "{" + ", ".join(f"{face} = {count}" for face, count in sorted(copies.items())) + "}"


@lru_cache(maxsize=256)
def tiles_of(deck: str) -> tuple[str, ...]:
    """Return every tile of a deck. The order does not depend on how the tiles are rotated."""
    copies = DECKS.get(deck) or add_up(parse_toml_value(deck).items())
    return tuple(face for face in sorted(copies, key=tile_of) for _ in range(copies[face]))


def add_up(entries: Iterable[tuple[str, object]]) -> dict[str, int]:
    """Check pairs of a face and its copies, and add up each tile's under its first face."""
    first_faces: dict[str, str] = {}
    copies: dict[str, int] = {}
    for written, count in entries:
        face = parse_face(written)
        if type(count) is not int or not 0 <= count <= MAX_TILES:
            raise BadInputError(f"deck: {face} needs from 0 to {MAX_TILES} copies, not {count!r}")
        if count:
            face = first_faces.setdefault(tile_of(face), face)
            copies[face] = copies.get(face, 0) + count
    return copies


def pieces_in(deck: str) -> dict[Colour, int]:
    """Count a deck's pieces of each kind."""
    letters = "".join(tiles_of(deck))
    return {colour: letters.count(kind) for colour, kind in KIND_OF.items()}


def duplicate_remarks(entries: Iterable[tuple[str, int]]) -> list[str]:
    """Return a remark for each tile that a valid deck lists more than once, in any rotation."""
    faces_by_tile = defaultdict(list)
    for written, copies in entries:
        if copies:
            face = parse_face(written)
            faces_by_tile[tile_of(face)].append(face)
    return [
        f"A tile is entered twice in a deck, as {' and '.join(faces)}; the copies are added up."
        for faces in faces_by_tile.values()
        if len(faces) > 1
    ]


def lopsided_remarks(deck: str) -> list[str]:
    """Return a remark if the kinds are far from even, as after one mistyped number of copies."""
    pieces = pieces_in(deck)
    rarest, *_, commonest = sorted(pieces, key=pieces.__getitem__)
    if pieces[commonest] <= _MAX_RATIO * pieces[rarest]:
        return []
    return [
        f"A deck of {len(tiles_of(deck))} tiles is lopsided, with {pieces[commonest]} {commonest} "
        f"pieces and only {pieces[rarest]} {rarest}. Is a number of copies mistyped?"
    ]


def _is_inline_table(text: str) -> bool:
    return text.lstrip().startswith("{")
