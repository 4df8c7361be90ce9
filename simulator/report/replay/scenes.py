"""A table at one moment, with every point accounted for and what led there in words.

It is made from what everyone can see. Hands and other secrets are added by whoever may show them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from simulator.game.board import Board
from simulator.game.faces import COLOURS, KIND_OF, Colour
from simulator.game.house import points_of
from simulator.game.house_rules import HouseRule
from simulator.game.notation import Area, PlacedTile, Trade
from simulator.words import listed

Cell = tuple[int, int]
Row = Mapping[str, Any]


class Smartie(NamedTuple):
    tile: int  # the turn on which its tile was placed
    seat: int
    turn: int  # on which it was spent


class Exchange(NamedTuple):
    """A trade with nothing hidden."""

    seat: int
    recipient: int
    offered: str
    counter: str | None
    done: bool


class Extra(NamedTuple):
    """Points that no area gives. They are None where only an untrusted house rule could tell."""

    name: str
    points: int | None


@dataclass(frozen=True)
class Scene:
    """The table once the tile of `turn` is placed, or with None as it was dealt."""

    turn: int | None
    tiles: tuple[PlacedTile, ...]
    smarties: tuple[Smartie, ...]  # on the table
    smarties_left: tuple[int, ...]
    hands: tuple[tuple[str | None, ...], ...]  # None for a tile that is hidden
    pile: int  # tiles still to be drawn
    colours: tuple[Colour | None, ...]
    neutral: Colour | None  # only if it scores
    areas: tuple[Area, ...]  # the largest first
    contacts: Mapping[Area, tuple[int, ...]]  # of each neutral area, with each side's colour
    extras: tuple[tuple[Extra, ...], ...]  # by side
    events: tuple[str, ...] = ()
    drawn: str | None = None
    trade: Exchange | None = None

    @classmethod
    def of(
        cls, board: Board, scoring: Sequence[HouseRule], scores: Sequence[int] | None
    ) -> "Scene":
        """`scoring` are the house rules that give points, and `scores` include those, if known.

        So the board itself need not have any house rule in force.
        """
        rules, tiles, colours = board.rules, board.tiles, board.colours
        free = [colour for colour in COLOURS if colour not in colours]
        neutral = free[0] if len(free) == 1 and rules.neutral_scoring else None
        areas = tuple(board.areas())
        stacks = (Smartie(tile.turn, tile.seat, tile.turn) for tile in tiles if tile.stacked)
        securings = (
            Smartie(t.secured, t.seat, t.turn) for t in board.history if t.secured is not None
        )
        return cls(
            turn=tiles[-1].turn if tiles else None,
            tiles=tiles,
            smarties=(*stacks, *securings),
            smarties_left=board.smarties,
            hands=tuple((None,) * held for held in board.hand_sizes),
            pile=rules.turns - len(tiles) - sum(board.hand_sizes),
            colours=colours,
            neutral=neutral,
            areas=areas,
            contacts=_contacts(board, areas, KIND_OF[neutral]) if neutral else {},
            extras=tuple(
                tuple(_extras(board, areas, side, scoring, scores)) for side in range(rules.sides)
            ),
        )

    @property
    def scores(self) -> tuple[int, ...]:
        """A handicap counts from the deal."""
        return tuple(
            _area_points(self.areas, side) + sum(extra.points or 0 for extra in extras)
            for side, extras in enumerate(self.extras)
        )

    def sum_of(self, side: int) -> str:
        """What a side's score is made of."""
        own = [area for area in self.areas if side in area.scored_by]
        neutral = sum(len(area.cells) for area in own if area in self.contacts)
        terms = [Extra("neutral", neutral)] * bool(neutral) + list(self.extras[side])
        signed = (
            f" {'−' if (n or 0) < 0 else '+'} {name} {'?' if n is None else abs(n)}"
            for name, n in terms
        )
        return f"area {_area_points(own, side) - neutral}{''.join(signed)}"

    def data(self) -> dict[str, Any]:
        """As `board.js` draws it."""
        return {
            "placed": len(self.tiles),
            "smarties": self.smarties,
            "left": self.smarties_left,
            "hands": self.hands,
            "drawn": self.drawn,
            "pile": self.pile,
            "colours": self.colours,
            "neutral": self.neutral,
            "scores": self.scores,
            "extras": self.extras,
            "areas": [
                (area.kind, sorted(area.cells), area.scored_by, self.contacts.get(area))
                for area in self.areas
            ],
            "trade": self.trade and self.trade._asdict(),
            "events": self.events,
        }


def events_of(board: Board, turn: int, secrets: Row | None = None) -> Iterator[str]:
    """What everyone saw of a turn, so far as it has come. `secrets` is its row of `moves`."""
    seat, tiles = board.rules.seat_on(turn), board.tiles
    done = board.history[turn] if turn < board.turn else None
    if trade := done.trade if done else board.offer:
        yield from _trading(board, turn, trade, secrets)
    if turn == len(tiles):
        return
    tile = tiles[turn]
    deeds = [f"{'stacks' if tile.stacked else 'lays'} {tile.face} at ({tile.x}, {tile.y})"]
    if secrets and secrets["waived"] and turn and not tile.stacked:
        deeds[0] += " with the match waived"
    if turn < 2 and board.colours[seat]:
        deeds.append(f"picks {board.colours[seat]}")
    if done and done.secured is not None:
        _, _, _, x, y, *_ = tiles[done.secured]
        deeds.append("secures " + ("it" if done.secured == turn else f"the tile at ({x}, {y})"))
    if secrets and secrets["drawn"]:
        deeds.append(f"draws {secrets['drawn']}")
    yield f"Seat {seat} {listed(deeds)}."


def _trading(board: Board, turn: int, trade: Trade, secrets: Row | None) -> Iterator[str]:
    seat, awaited = board.rules.seat_on(turn), board.phase if turn == board.turn else None
    offered, counter = (
        secrets[f"trade_{n}"] if secrets else "a tile" for n in ("offered", "counter")
    )
    yield (
        f"Seat {seat} offers {offered} to seat {trade.seat}, "
        f"announcing {trade.announced} {board.colours[trade.seat]}."
    )
    if trade.counter_announced is not None:
        answer = f", and seat {seat} {'accepts' if trade.done else 'declines'}"
        yield (
            f"Seat {trade.seat} offers {counter} back, announcing "
            f"{trade.counter_announced} {board.colours[seat]}{answer * (awaited != 'accept')}."
        )
    elif awaited != "counter":
        yield f"Seat {trade.seat} refuses."


def _area_points(areas: Sequence[Area], side: int) -> int:
    return sum(len(area.cells) for area in areas if side in area.scored_by)


def _contacts(board: Board, areas: Sequence[Area], neutral: str) -> dict[Area, tuple[int, ...]]:
    kind_at = {cell: area.kind for area in areas for cell in area.cells}

    def of(area: Area) -> tuple[int, ...]:
        beside = [
            c for x, y in area.cells for c in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))
        ]
        by_piece = board.rules.neutral_contacts == "pieces"
        counts = Counter(map(kind_at.get, set(beside) if by_piece else beside))
        return tuple(counts[KIND_OF[colour]] for colour in board.colours if colour)

    return {area: of(area) for area in areas if area.kind == neutral}


def _extras(
    board: Board,
    areas: Sequence[Area],
    side: int,
    scoring: Sequence[HouseRule],
    scores: Sequence[int] | None,
) -> Iterator[Extra]:
    if handicap := board.rules.handicap[side]:
        yield Extra("handicap", handicap)
    if board.colours[side] is None or not scoring:
        return
    # A lone rule's points are what the score leaves unexplained, and nothing need be run.
    asked = [rule for rule in scoring if rule.file and (scoring[1:] or scores is None)]
    given = [Extra(rule.label, points_of(rule, board.for_points(), side)) for rule in asked]
    yield from given
    if others := [rule.label for rule in scoring if rule not in asked]:
        known = _area_points(areas, side) + handicap + sum(extra.points or 0 for extra in given)
        yield Extra(listed(others), None if scores is None else scores[side] - known)
