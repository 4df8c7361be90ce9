"""The settings of a game, checked and brought into one form."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, get_args

from simulator.engine.core.limits import MAX_SMARTIES, MAX_TILES
from simulator.errors import BadInputError, unknown
from simulator.game.decks import deck_text, is_deck_file, tiles_of
from simulator.game.house_rules import HouseRule, as_rule_list, find_house_rules
from simulator.game.rule_files import RuleFile

StackMatch = Literal["beside", "beneath", "none"]

MAX_HANDICAP = 1000

_RANGES = {
    "players": (2, 4),
    "unplayed_tiles": (0, MAX_TILES),
    "hand_size": (1, 8),
    "min_contacts": (1, 2),
    "stack_min_tiles": (1, 4),
}


@dataclass(frozen=True, kw_only=True)
class Rules:
    """One variant of the game. Rules that play alike compare equal, however they were written.

    docs/rules.md lists the values that each setting takes. Once built, `deck` is text, `smarties`
    has one number a seat, `handicap` one a side, `turn_order` is a name if the order has one, and
    `house_rules` are sorted.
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
    neutral_contacts: Literal["edges", "pieces"] = "edges"
    neutral_ties: Literal["nobody", "both"] = "nobody"
    tie_break: Literal["none", "next-area"] = "none"
    handicap: Any = None
    turn_order: Any = "clockwise"
    house_rules: Any = ()

    def __post_init__(self) -> None:
        # Checked without pydantic, whose import would slow every script that uses `simulator.api`.
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name in _RANGES:
                _check_integer(field.name, value, *_RANGES[field.name])
            elif field.name in _CHOICES:
                self._set(field.name, _check_choice(field.name, value))
            elif field.type is bool and not isinstance(value, bool):
                raise BadInputError(f"{field.name} must be true or false, not {value!r}")
        self._set("deck", deck_text(self.deck))
        self._set("smarties", self._smarties_by_seat())
        self._set("handicap", self._handicap_by_side())
        self._set("turn_order", self._shortest_order())
        self._set("house_rules", find_house_rules(self.house_rules))
        self._check_deal()
        self._check_rounds()

    @classmethod
    def parse(cls, settings: Mapping[str, Any]) -> Self:
        """Build rules from a config's `[rules]`, or from what `settings()` returned."""
        for key in settings:
            if key not in RULE_NAMES:
                raise unknown("rule", key, RULE_NAMES)
        return cls(**settings)

    @classmethod
    def recorded(cls, settings: Mapping[str, Any]) -> Self:
        """Build rules from the settings that a run stores. No file that they name is read."""
        if is_deck_file(settings.get("deck")):
            raise BadInputError("its deck is a path")
        house_rules = map(HouseRule.recorded, as_rule_list(settings.get("house_rules", ())))
        return cls.parse({**settings, "house_rules": list(house_rules)})

    def settings(self) -> dict[str, Any]:
        """Return every setting by name, in types that JSON and TOML hold."""
        values = ((name, getattr(self, name)) for name in RULE_NAMES)
        settings = {name: list(each) if type(each) is tuple else each for name, each in values}
        return settings | {"house_rules": list(map(str, self.house_rules))}

    def with_files(self, files: Collection[RuleFile]) -> Self:
        """Return equal rules, whose house rules can be executed if their files are among these."""
        return replace(self, house_rules=[rule.with_file_from(files) for rule in self.house_rules])

    @property
    def sides(self) -> int:
        return 3 if self.players == 3 else 2

    def side_of(self, seat: int) -> int:
        """Return the side that a seat is on. Partners sit opposite each other."""
        return seat % self.sides

    def seat_on(self, turn: int) -> int:
        """Return the seat that `turn_order` gives a turn, from 0. A game's `seat_on` also knows
        what a house rule has decided.
        """
        order = self.order
        return order[turn % len(order)]

    @property
    def order(self) -> tuple[int, ...]:
        """The seats of the first turns. This repeats until every tile is placed."""
        return seats_in_order(self.turn_order, self.players)

    @property
    def side_by_seat(self) -> list[int]:
        return [self.side_of(seat) for seat in range(self.players)]

    def side_names(self, by_seat: Sequence[str]) -> list[str]:
        """Return each side's name, given each seat's. Partners are "a + b", or "a" if alike."""
        return [" + ".join(dict.fromkeys(by_seat[s :: self.sides])) for s in range(self.sides)]

    @property
    def tiles(self) -> tuple[str, ...]:
        """Every tile of the deck, in the rotation in which the deck lists it."""
        return tiles_of(self.deck)

    @property
    def turns(self) -> int:
        """How many turns the game has, unless a house rule ends it early."""
        return len(self.tiles) - self.unplayed_tiles

    def rules_with(self, function: str) -> list[HouseRule]:
        """Return the house rules that define this function, among those that have their files."""
        return [rule for rule in self.house_rules if rule.file and function in rule.file.takes]

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _smarties_by_seat(self) -> tuple[int, ...]:
        if not isinstance(self.smarties, list | tuple):
            total = _check_integer("smarties", self.smarties, 0, MAX_SMARTIES)
            return (total // self.players,) * self.players
        by_seat = _check_integers("smarties", self.smarties, "seat", self.players, 0, MAX_SMARTIES)
        _check_integer("the total of smarties", sum(by_seat), 0, MAX_SMARTIES)
        return by_seat

    def _handicap_by_side(self) -> tuple[int, ...]:
        given = self.handicap
        if given is None or (isinstance(given, str) and given.strip().lower() == "none"):
            return (0,) * self.sides
        return _check_integers("handicap", given, "side", self.sides, -MAX_HANDICAP, MAX_HANDICAP)

    def _shortest_order(self) -> str | tuple[int, ...]:
        """Return the turn order's name if it has one, or else its shortest repeating part."""
        given = self.turn_order
        named = {name: seats_in_order(name, self.players) for name in ("clockwise", "snake")}
        if isinstance(given, str):
            if (name := given.strip().lower()) not in named:
                raise unknown("turn_order", given, [*named, "a list of seats"])
            return name
        if not isinstance(given, Sequence) or len(given) > MAX_TILES:
            raise BadInputError(
                f"turn_order must be clockwise, snake or a list of up to {MAX_TILES} seats, "
                f"not {given!r:.80}"
            )
        last = self.players - 1
        order = tuple(_check_integer("each seat in turn_order", seat, 0, last) for seat in given)
        if order[: self.players] != named["clockwise"]:
            raise BadInputError(
                f"turn_order must begin with each seat once, {list(named['clockwise'])}, "
                f"not {list(order[: self.players])}"
            )
        starts = (order[:length] for length in range(1, len(order) + 1))
        order = next(start for start in starts if start * (len(order) // len(start)) == order)
        return next((name for name in named if named[name] == order), order)

    def _check_deal(self) -> None:
        dealt, tiles = self.players * self.hand_size, len(self.tiles)
        hands = f"{self.players} hands of {self.hand_size}"
        if not dealt <= tiles <= MAX_TILES:
            raise BadInputError(
                f"deck has {tiles} tiles; with {hands} it needs from {dealt} to {MAX_TILES}"
            )
        if self.turns < dealt:
            raise BadInputError(
                f"unplayed_tiles = {self.unplayed_tiles} leaves too few tiles to deal {hands}; "
                f"the most is {tiles - dealt}"
            )
        seats = (self.order * MAX_TILES)[: self.turns]
        seat = min(self.order, key=seats.count)
        if (turns := seats.count(seat)) < self.hand_size:
            raise BadInputError(
                f"turn_order gives seat {seat} only {turns} of the {self.turns} turns, "
                f"too few for a hand of {self.hand_size}"
            )

    def _check_rounds(self) -> None:
        if not (ordering := self.rules_with("starting_seat")):
            return
        cause = f"the house rule {ordering[0].label} chooses who begins each round, so"
        if len(ordering) > 1:
            raise BadInputError(f"{cause} {ordering[1].label} cannot do that too")
        if self.turn_order != "clockwise":
            raise BadInputError(f"{cause} turn_order must be clockwise")
        if self.turns % self.players:
            raise BadInputError(
                f"{cause} the game needs whole rounds, and {self.turns} turns are no multiple of "
                f"{self.players} players"
            )


RULE_NAMES = tuple(field.name for field in fields(Rules))
_CHOICES = {field.name: get_args(field.type) for field in fields(Rules) if get_args(field.type)}


def seats_in_order(turn_order: str | Sequence[int], players: int) -> tuple[int, ...]:
    """Return the seats of a turn order that is given by its name or as a list."""
    if not isinstance(turn_order, str):
        return tuple(turn_order)
    seats = tuple(range(players))
    return seats + seats[::-1] if turn_order == "snake" else seats


def _check_integer(name: str, value: object, low: int, high: int) -> int:
    if type(value) is not int or not low <= value <= high:
        raise BadInputError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return value


def _check_integers(
    name: str, values: object, what: str, count: int, low: int, high: int
) -> tuple[int, ...]:
    """Check a list that has one number for each seat or each side, as `what` says."""
    if isinstance(values, str) or not isinstance(values, Sequence) or len(values) != count:
        raise BadInputError(
            f"{name} must be a list of {count} numbers, one a {what}, not {values!r}"
        )
    return tuple(_check_integer(f"each number in {name}", value, low, high) for value in values)


def _check_choice(name: str, value: object) -> str:
    if (choice := str(value).strip().lower()) not in _CHOICES[name]:
        raise unknown(name, value, _CHOICES[name])
    return choice
