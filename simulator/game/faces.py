"""A face is a tile in one rotation, written row by row: `DDMW` has `DD` on top and `MW` below."""

from itertools import product
from typing import Literal

from simulator.errors import BadInputError

Colour = Literal["dark", "milk", "white"]

KINDS = "DMW"
COLOURS: tuple[Colour, ...] = ("dark", "milk", "white")
KIND_OF = dict(zip(COLOURS, KINDS, strict=True))
#: Every face. The engine and the records refer to a face by its index here.
FACES = tuple("".join(kinds) for kinds in product(KINDS, repeat=4))
FACE_NUMBER = {face: number for number, face in enumerate(FACES)}


def parse_face(written: object) -> str:
    """Return a face that was typed in any letter case and with any spaces."""
    if (face := "".join(str(written).split()).upper()) not in FACE_NUMBER:
        raise not_a_face(written)
    return face


def not_a_face(written: object) -> BadInputError:
    return BadInputError(f"{written!r} is not a face: four of D, M and W, as in DDMW")


def turned(face: str) -> str:
    """Return the face after a quarter turn clockwise."""
    return face[2] + face[0] + face[3] + face[1]


def rotations(face: str) -> tuple[str, ...]:
    """Return the distinct faces of a tile, turning clockwise from this one."""
    if len(face) != 4:
        raise BadInputError(f"a face is four letters, not {face!r}")
    faces = ["".join(face)]
    while (face := turned(face)) != faces[0]:
        faces.append(face)
    return tuple(faces)


def tile_of(face: str) -> str:
    """Return the face that identifies a tile: the first of its rotations in alphabetical order."""
    return min(rotations(face))
