"""Faces as text: `DDMW` has `DD` on top and `MW` below."""

from itertools import product
from typing import Literal

from simulator.errors import BadInputError

Colour = Literal["dark", "milk", "white"]

KINDS = "DMW"
COLOURS: tuple[Colour, ...] = ("dark", "milk", "white")
KIND_OF = dict(zip(COLOURS, KINDS, strict=True))
#: Every face. In columns, a face is its index here.
FACES = tuple("".join(kinds) for kinds in product(KINDS, repeat=4))
FACE_NUMBER = {face: number for number, face in enumerate(FACES)}


def turned(face: str) -> str:
    """The face after a quarter turn clockwise."""
    return face[2] + face[0] + face[3] + face[1]


def rotations(face: str) -> tuple[str, ...]:
    """The distinct faces of a tile, clockwise from this one, which is four letters."""
    if len(face) != 4:
        raise BadInputError(f"a face is four letters, not {face!r}")
    faces = ["".join(face)]
    while (face := turned(face)) != faces[0]:
        faces.append(face)
    return tuple(faces)


def tile_of(face: str) -> str:
    """The one spelling that all rotations of a tile share."""
    return min(rotations(face))
