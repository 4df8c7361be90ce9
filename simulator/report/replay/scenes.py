"""The table at one moment, with where every point comes from, and a turn's events in words.

A scene is built from what everyone can see. A caller that may show the hands adds them itself.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from simulator.game.board import Board
from simulator.game.faces import COLOURS, KIND_OF, Colour
from simulator.game.house import points_of
from simulator.game.house_rules import HouseRule
from simulator.game.notation import Area, PlacedTile, Trade
from simulator.words import counted, listed

Cell = tuple[int, int]
Row = Mapping[str, Any]


class Smartie(NamedTuple):
    tile: int  # the turn on which its tile was placed
    seat: int
    turn: int  # on which it was spent


class ExtraPoints(NamedTuple):
    """Points from a handicap or a house rule. They are None if only an untrusted rule knows."""

    name: str
    points: int | None


@dataclass(frozen=True)
class Scene:
    """The table after the tile of `turn` is placed. `turn` is None for the deal."""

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
    extras: tuple[tuple[ExtraPoints, ...], ...]  # by side
    events: tuple[str, ...] = ()
    drawn: str | None = None
    trade: Row | None = None  # the faces `offered` and `counter`, and whether it was `done`

    @classmethod
    def from_board(
        cls, board: Board, scoring_rules: Sequence[HouseRule], scores: Sequence[int] | None
    ) -> Self:
        """Build the scene of a board, which need not have any house rule in force.

        `scoring_rules` are the house rules that give points. `scores`, if known, include those.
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
            contacts=_neutral_contacts(board, areas, KIND_OF[neutral]) if neutral else {},
            extras=tuple(
                tuple(_extra_points(board, areas, side, scoring_rules, scores))
                for side in range(rules.sides)
            ),
        )

    @property
    def scores(self) -> tuple[int, ...]:
        """Each side's score. A handicap counts from the deal onwards."""
        return tuple(
            _area_points(self.areas, side) + sum(extra.points or 0 for extra in extras)
            for side, extras in enumerate(self.extras)
        )

    def score_breakdown(self, side: int) -> str:
        """Write a side's score as a sum, such as `area 12 + neutral 5 − handicap 2`."""
        neutral = _area_points(list(self.contacts), side)
        terms = [f"area {_area_points(self.areas, side) - neutral}"]
        if neutral:
            terms.append(f"+ neutral {neutral}")
        for name, points in self.extras[side]:
            if points is None:
                terms.append(f"+ {name} ?")
            else:
                terms.append(f"{'−' if points < 0 else '+'} {name} {abs(points)}")
        return " ".join(terms)

    def data(self) -> dict[str, Any]:
        """Return the scene in the form that `board.js` draws."""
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
            "trade": self.trade,
            "events": self.events,
        }


def describe_turn(board: Board, turn: int, move: Row | None = None) -> Iterator[str]:
    """Yield sentences on what everyone saw of a turn, which may still be in progress.

    Given `move`, the turn's row of `moves`, they also name the tiles that were traded and drawn.
    """
    seat, tiles = board.seat_on(turn), board.tiles
    completed = board.history[turn] if turn < board.turn else None
    if trade := completed.trade if completed else board.offer:
        yield from _describe_trade(board, turn, trade, move)
    if turn == len(tiles):
        return
    tile = tiles[turn]
    actions = [f"{'stacks' if tile.stacked else 'lays'} {tile.face} at ({tile.x}, {tile.y})"]
    if move and move["waived"] and turn and not tile.stacked:
        actions[0] += " with the match waived"
    if turn < 2 and board.colours[seat]:
        actions.append(f"picks {board.colours[seat]}")
    if gained := board._table.history.gained[turn]:
        actions.append(f"gains {counted(gained, 'smartie')}")
    if completed and completed.secured is not None:
        secured = tiles[completed.secured]
        which = "it" if secured.turn == turn else f"the tile at ({secured.x}, {secured.y})"
        actions.append(f"secures {which}")
    if move and move["drawn"]:
        actions.append(f"draws {move['drawn']}")
    yield f"Seat {seat} {listed(actions)}."


def _describe_trade(board: Board, turn: int, trade: Trade, move: Row | None) -> Iterator[str]:
    seat = board.seat_on(turn)
    awaited = board.phase if turn == board.turn else None
    offered = move["trade_offered"] if move else "a tile"
    counter = move["trade_counter"] if move else "a tile"
    yield (
        f"Seat {seat} offers {offered} to seat {trade.seat}, "
        f"announcing {trade.announced} {board.colours[trade.seat]}."
    )
    if trade.counter_announced is not None:
        answer = ""
        if awaited != "accept":
            answer = f", and seat {seat} {'accepts' if trade.done else 'declines'}"
        yield (
            f"Seat {trade.seat} offers {counter} back, announcing "
            f"{trade.counter_announced} {board.colours[seat]}{answer}."
        )
    elif awaited != "counter":
        yield f"Seat {trade.seat} refuses."


def _area_points(areas: Sequence[Area], side: int) -> int:
    return sum(len(area.cells) for area in areas if side in area.scored_by)


def _neutral_contacts(
    board: Board, areas: Sequence[Area], neutral: str
) -> dict[Area, tuple[int, ...]]:
    """Count the contacts of each neutral area with each side's colour."""
    kind_at = {cell: area.kind for area in areas for cell in area.cells}

    def contacts(area: Area) -> tuple[int, ...]:
        beside = [
            c for x, y in area.cells for c in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))
        ]
        by_piece = board.rules.neutral_contacts == "pieces"
        counts = Counter(map(kind_at.get, set(beside) if by_piece else beside))
        return tuple(counts[KIND_OF[colour]] for colour in board.colours if colour)

    return {area: contacts(area) for area in areas if area.kind == neutral}


def _extra_points(
    board: Board,
    areas: Sequence[Area],
    side: int,
    scoring_rules: Sequence[HouseRule],
    scores: Sequence[int] | None,
) -> Iterator[ExtraPoints]:
    if handicap := board.rules.handicap[side]:
        yield ExtraPoints("handicap", handicap)
    if board.colours[side] is None or not scoring_rules:
        return
    # A single rule need not be run, because its points are whatever else the score holds.
    must_run = len(scoring_rules) > 1 or scores is None
    run = [rule for rule in scoring_rules if rule.file and must_run]

    def name(*rules: HouseRule) -> str:
        if len(rules) < len(scoring_rules):
            return listed(f"“{rule.name.replace('_', ' ')}”" for rule in rules)
        return "house rule" if len(rules) == 1 else "house rules"

    given = [ExtraPoints(name(rule), points_of(rule, board.for_points(), side)) for rule in run]
    yield from given
    if others := [rule for rule in scoring_rules if rule not in run]:
        known = _area_points(areas, side) + handicap + sum(extra.points or 0 for extra in given)
        yield ExtraPoints(name(*others), None if scores is None else scores[side] - known)
