"""The settings of a game, checked and resolved."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self, get_args

from simulator.engine.core.limits import MOST_TILES
from simulator.errors import BadInputError, unknown
from simulator.game.decks import deck_text, tiles_of

StackMatch = Literal["beside", "beneath", "none"]
NeutralContacts = Literal["edges", "pieces"]
NeutralTies = Literal["nobody", "both"]
TieBreak = Literal["none", "next-area"]

MOST_SMARTIES = 96
MOST_HANDICAP = 1000

_RANGES = {
    "players": (2, 4),
    "unplayed_tiles": (0, MOST_TILES),
    "hand_size": (1, 8),
    "min_contacts": (1, 2),
    "stack_min_tiles": (1, 4),
}
_CHOICES = {
    "stack_match": get_args(StackMatch),
    "neutral_contacts": get_args(NeutralContacts),
    "neutral_ties": get_args(NeutralTies),
    "tie_break": get_args(TieBreak),
}


@dataclass(frozen=True, kw_only=True)
class Rules:
    """One variant of the game. Rules that play alike compare equal, however they were written.

    `deck`, `smarties` and `handicap` take what a config takes. Once built, `deck` is text,
    `smarties` has one number a seat, and `handicap` one a side.
    """

    players: int = 2
    deck: Any = "standard"
    unplayed_tiles: int = 0
    hand_size: int = 4
    smarties: Any = 12
    shared_smarties: bool = False
    half_offsets: bool = True
    min_contacts: int = 2
    stacking: bool = True
    securing: bool = True
    trading: bool = True
    stack_min_tiles: int = 2
    stack_match: StackMatch = "beside"
    stack_and_secure: bool = True
    neutral_scoring: bool = True
    neutral_contacts: NeutralContacts = "edges"
    neutral_ties: NeutralTies = "nobody"
    tie_break: TieBreak = "none"
    handicap: Any = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name in _RANGES:
                _whole(field.name, value, *_RANGES[field.name])
            elif field.name in _CHOICES:
                self._resolve(field.name, _chosen(field.name, value))
            elif field.type is bool and not isinstance(value, bool):
                raise BadInputError(f"{field.name} must be true or false, not {value!r}")
        self._resolve("deck", deck_text(self.deck))
        self._resolve("smarties", self._smarties_by_seat())
        self._resolve("handicap", self._handicap_by_side())
        self._check_deal()

    @classmethod
    def parse(cls, settings: Mapping[str, Any]) -> Self:
        """Rules from a config's `[rules]`, or from what `settings()` gave."""
        for key in settings:
            if key not in RULE_NAMES:
                raise unknown("rule", key, RULE_NAMES)
        return cls(**settings)

    def settings(self) -> dict[str, Any]:
        """Every rule by name, in types that JSON and TOML hold."""
        return asdict(self) | {"smarties": list(self.smarties), "handicap": list(self.handicap)}

    @property
    def sides(self) -> int:
        return 3 if self.players == 3 else 2

    def side_of(self, seat: int) -> int:
        """The side that a seat is on. Partners sit opposite each other."""
        return seat % self.sides

    def seat_on(self, turn: int) -> int:
        """The seat that plays a turn, counting turns from 0."""
        return turn % self.players

    @property
    def side_by_seat(self) -> list[int]:
        return [self.side_of(seat) for seat in range(self.players)]

    @property
    def tiles(self) -> tuple[str, ...]:
        """Every tile of the deck, as the deck spells it."""
        return tiles_of(self.deck)

    @property
    def turns(self) -> int:
        return len(self.tiles) - self.unplayed_tiles

    def _resolve(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _smarties_by_seat(self) -> tuple[int, ...]:
        if not isinstance(self.smarties, list | tuple):
            total = _whole("smarties", self.smarties, 0, MOST_SMARTIES)
            return (total // self.players,) * self.players
        by_seat = _one_each("smarties", self.smarties, "seat", self.players, 0, MOST_SMARTIES)
        _whole("the total of smarties", sum(by_seat), 0, MOST_SMARTIES)
        return by_seat

    def _handicap_by_side(self) -> tuple[int, ...]:
        given = self.handicap
        if given is None or (isinstance(given, str) and given.strip().lower() == "none"):
            return (0,) * self.sides
        return _one_each("handicap", given, "side", self.sides, -MOST_HANDICAP, MOST_HANDICAP)

    def _check_deal(self) -> None:
        dealt, tiles = self.players * self.hand_size, len(self.tiles)
        hands = f"{self.players} hands of {self.hand_size}"
        if not dealt <= tiles <= MOST_TILES:
            raise BadInputError(
                f"deck has {tiles} tiles; with {hands} it needs from {dealt} to {MOST_TILES}"
            )
        if self.turns < dealt:
            raise BadInputError(
                f"unplayed_tiles = {self.unplayed_tiles} leaves too few tiles to deal {hands}; "
                f"the most is {tiles - dealt}"
            )


RULE_NAMES = tuple(field.name for field in fields(Rules))


def _whole(name: str, value: object, low: int, high: int) -> int:
    if type(value) is not int or not low <= value <= high:
        raise BadInputError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return value


def _one_each(
    name: str, values: object, what: str, count: int, low: int, high: int
) -> tuple[int, ...]:
    if isinstance(values, str) or not isinstance(values, Sequence) or len(values) != count:
        raise BadInputError(
            f"{name} must be a list of {count} numbers, one a {what}, not {values!r}"
        )
    return tuple(_whole(f"each number in {name}", value, low, high) for value in values)


def _chosen(name: str, value: object) -> str:
    if (choice := str(value).strip().lower()) not in _CHOICES[name]:
        raise unknown(name, value, _CHOICES[name])
    return choice
