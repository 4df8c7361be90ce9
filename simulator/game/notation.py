"""The game's objects as Python values, and their conversion to and from the engine's numbers."""

import ctypes
import operator
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import tiles
from simulator.engine.core.grid import ORIGIN, STRIDE
from simulator.engine.core.limits import MAX_TILES
from simulator.engine.core.state import MAX_SEATS, Settings, Status
from simulator.game.faces import FACE_NUMBER, FACES
from simulator.game.house import house_of
from simulator.game.rules import Rules, StackMatch

Phase = Literal["offer", "counter", "accept", "place", "colour", "secure", "over"]
PHASES: tuple[Phase, ...] = get_args(Phase)


class Placement(NamedTuple):
    """A face with its top left piece at (x, y)."""

    face: str
    x: int
    y: int
    stacked: bool = False


class Offer(NamedTuple):
    """A tile from the hand, offered to another seat."""

    seat: int
    face: str


class PlacedTile(NamedTuple):
    """A tile on the table, with its top left piece at (x, y)."""

    turn: int
    seat: int
    face: str
    x: int
    y: int
    stacked: bool
    secured: bool


class Trade(NamedTuple):
    """What was announced to everyone in a trade."""

    seat: int  # the recipient of the offer
    announced: int
    counter_announced: int | None  # None unless a tile was offered back
    done: bool


class Turn(NamedTuple):
    """What everyone saw of a completed turn."""

    turn: int
    seat: int
    face: str
    x: int
    y: int
    stacked: bool
    secured: int | None  # the turn on which the secured tile was placed
    scores: tuple[int, ...] | None  # None on turn 0
    trade: Trade | None
    gained: int = 0  # the smarties that house rules gave


class Area(NamedTuple):
    """Connected pieces of one kind."""

    kind: str
    cells: frozenset[tuple[int, int]]
    scored_by: tuple[int, ...]  # the sides that score it


_BITS_OF_FACE = dict(zip(FACES, tiles.FACE_BY_NUMBER, strict=True))
_FACE_OF_BITS = {bits: face for face, bits in _BITS_OF_FACE.items()}
TILE_OF_FACE = dict(zip(FACES, tiles.TILE_BY_NUMBER, strict=True))
_Number = TypeVar("_Number", int, NDArray[np.int64])
_FAR_AWAY = 0  # a spot that no table reaches


def coordinates_of(number: _Number, left: int) -> tuple[_Number, _Number]:
    """Return the x and y of a placement's number, or of an array. `left` is the table's least x."""
    y, x = divmod((number >> tiles.FACE_BITS) - (ORIGIN + left - 2), STRIDE)
    return x + (left - 2), y


def placement_from(number: int, left: int, stacked: bool) -> Placement:
    return Placement(_FACE_OF_BITS[number & tiles.ANY_FACE], *coordinates_of(number, left), stacked)


def spot_of(now: Status, x: Any, y: Any) -> int:
    """Return the engine's spot for (x, y). All cells far from the table share one spot."""
    x, y = operator.index(x), operator.index(y)
    near = now.left - 2 <= x <= now.right + 1 and now.top - 2 <= y <= now.bottom + 1
    return int(ORIGIN + y * STRIDE + x) if near else _FAR_AWAY


def number_of(spot: int, face: str) -> int:
    """Return the engine's number for a face placed at a spot."""
    return spot << tiles.FACE_BITS | _BITS_OF_FACE[face]


def faces_in(bag: tiles.Bag, settings: Settings) -> tuple[str, ...]:
    """Return every tile in a bag, in the rotation in which the deck lists it."""
    return tuple(
        FACES[settings.deck_face[tile]]
        for tile in range(tiles.TILE_TYPES)
        if bag.types >> tile & 1
        for _ in range(bag.copies[tile])
    )


def settings_of(rules: Rules) -> Settings:
    """Return the rules in the engine's form. This runs and compiles any house rules."""
    return _settings(rules, ctypes.addressof(house_of(rules.house_rules)))


@lru_cache(maxsize=64)
def _settings(rules: Rules, house: int) -> Settings:
    files = [rule.file for rule in rules.house_rules]
    settings = Settings(
        forbids=bool(rules.rules_with("allowed")),
        gives_points=bool(rules.rules_with("points")),
        gives_smarties=bool(rules.rules_with("smarties_gained")),
        ends_game=bool(rules.rules_with("game_over")),
        sets_order=bool(rules.rules_with("starting_seat")),
        ranks_areas=any(file.reads & {"area", "area_count"} for file in files),
        house=house,
        order_length=len(rules.order),
        players=rules.players,
        sides=rules.sides,
        turns=rules.turns,
        hand_size=rules.hand_size,
        min_contacts=rules.min_contacts,
        stack_min_tiles=rules.stack_min_tiles,
        stack_match=get_args(StackMatch).index(rules.stack_match),
        shared_smarties=rules.shared_smarties and rules.players == 4,
        half_offsets=rules.half_offsets,
        stacking=rules.stacking,
        securing=rules.securing,
        trading=rules.trading and rules.players == 3,
        stack_and_secure=rules.stack_and_secure,
        neutral_scoring=rules.neutral_scoring and rules.sides == 2,
        ties_to_both=rules.neutral_ties == "both",
        next_area=rules.tie_break == "next-area",
        handicap=rules.handicap,
        smarties=rules.smarties,
        side_of=tuple(rules.side_by_seat),
        seat_on=(rules.order * MAX_TILES)[: MAX_TILES + 1],
    )
    settings.contacts_by_piece = settings.neutral_scoring and rules.neutral_contacts == "pieces"
    order, sides = (rules.order * MAX_TILES)[: rules.turns], rules.side_by_seat
    for seat in range(rules.players):
        for turn in range(rules.turns):
            settings.turns_after[MAX_SEATS * turn + seat] = order[turn + 1 :].count(seat)
        if settings.shared_smarties:
            team = (other for other, side in enumerate(sides) if side == sides[seat])
            settings.smarties[seat] = sum(rules.smarties[other] for other in team)
    for face in rules.tiles:
        tile = TILE_OF_FACE[face]
        settings.deck_face[tile] = FACE_NUMBER[face]
        settings.deck.copies[tile] += 1
        settings.deck.types |= 1 << tile
    settings.deck.size = len(rules.tiles)
    return settings
