"""What a house rule sees, and the wrappers through which the engine calls it.

A rule's functions take a `RuleTable` and a `RuleMove`. The engine asks in the queries of
`core/house.py`. `wrap_allowed` and `wrap_points` translate between the two. All of this runs both
compiled and as plain Python, so a rule that fails can be run again to find the line.
"""

from collections.abc import Callable

from simulator.engine.core.grid import ORIGIN, STRIDE
from simulator.engine.core.house import (
    ANSWERED,
    FAILED,
    FORBADE,
    AllowedQuery,
    PointsQuery,
    RuleFunction,
)
from simulator.engine.core.limits import MAX_HOUSE_POINTS
from simulator.engine.core.state import KIND_SHIFT, RANKS, Ranking, Table
from simulator.engine.native.plain import as_whole_number, first_bit, jit_dataclass
from simulator.engine.native.structs import Row


@jit_dataclass
class RuleMove:
    """A placement, as a house rule's `allowed` sees it.

    `seat` makes it, for `side`. The tile's top left piece is at (`x`, `y`), and `stacked` says
    whether it goes on top of other tiles.
    """

    seat: int
    side: int
    x: int
    y: int
    stacked: bool
    _face: int

    @property
    def pieces(self) -> tuple[int, int, int, int]:
        """The kinds of the tile's four pieces, in reading order."""
        return self._kind(0), self._kind(1), self._kind(2), self._kind(3)

    def _kind(self, corner: int) -> int:
        return 1 + (self._face >> corner + 4 & 1) + 2 * (self._face >> corner + 8 & 1)

    def __repr__(self) -> str:
        place = f"x={self.x}, y={self.y}, stacked={self.stacked}"
        return f"<move of seat {self.seat}: {place}, pieces={self.pieces}>"


@jit_dataclass
class RuleTable:
    """The table, as a house rule sees it. It cannot be changed.

    `turn` counts from 0. A kind is 1 for dark, 2 for milk, 3 for white, or 0 for none.
    """

    turn: int
    _table: Table
    _ranking: Ranking
    _picked: int  # how many sides have a colour
    _previewed: RuleMove  # a placement that counts as made, unless its face is 0

    @property
    def turns(self) -> int:
        """How many turns the game has."""
        return self._table.rules.turns

    @property
    def players(self) -> int:
        """How many seats there are."""
        return self._table.rules.players

    @property
    def sides(self) -> int:
        """How many sides there are."""
        return self._table.rules.sides

    @property
    def neutral(self) -> int:
        """The neutral kind. It is 0 until the colours are picked, and always with three players."""
        return self._table.now.colour[2] if self._picked == 2 else 0

    @property
    def left(self) -> int:
        """The lowest x of any piece."""
        move, now = self._previewed, self._table.now
        return min(now.left, move.x) if move._face else now.left

    @property
    def right(self) -> int:
        """The highest x of any piece."""
        move, now = self._previewed, self._table.now
        return max(now.right, move.x + 1) if move._face else now.right

    @property
    def top(self) -> int:
        """The lowest y of any piece."""
        move, now = self._previewed, self._table.now
        return min(now.top, move.y) if move._face else now.top

    @property
    def bottom(self) -> int:
        """The highest y of any piece."""
        move, now = self._previewed, self._table.now
        return max(now.bottom, move.y + 1) if move._face else now.bottom

    def seat_on(self, turn: int) -> int:
        """Return the seat that plays a turn. The order repeats before and after the game too."""
        rules = self._table.rules
        return rules.seat_on[turn if 0 <= turn < rules.turns else turn % rules.order_length]

    def side_of(self, seat: int) -> int:
        """Return the side that a seat is on."""
        if not 0 <= seat < self._table.rules.players:
            raise ValueError("table.side_of takes a seat from 0 to below table.players")
        return self._table.rules.side_of[seat]

    def smarties(self, seat: int) -> int:
        """Return how many smarties a seat has left. If partners share, each has the whole pool."""
        move, rules = self._previewed, self._table.rules
        if not 0 <= seat < rules.players:
            raise ValueError("table.smarties takes a seat from 0 to below table.players")
        pays = seat == move.seat or (rules.shared_smarties and rules.side_of[seat] == move.side)
        return self._table.now.smarties[seat] - int(move.stacked and pays)

    def side_smarties(self, side: int) -> int:
        """Return how many smarties a side has left. A shared pool counts once."""
        rules, smarties = self._table.rules, 0
        if not 0 <= side < rules.sides:
            raise ValueError("table.side_smarties takes a side from 0 to below table.sides")
        for seat in range(rules.players):
            if rules.side_of[seat] == side:
                smarties = self.smarties(seat) + (0 if rules.shared_smarties else smarties)
        return smarties

    def colour(self, side: int) -> int:
        """Return the kind that is a side's colour, or 0 until it has one."""
        if not 0 <= side < self._table.rules.sides:
            raise ValueError("table.colour takes a side from 0 to below table.sides")
        return self._table.now.colour[side] if side < self._picked else 0

    def kind_at(self, x: int, y: int) -> int:
        """Return the kind of a cell's top piece, or 0 if the cell is empty."""
        move, now = self._previewed, self._table.now
        if move._face and 0 <= x - move.x <= 1 and 0 <= y - move.y <= 1:
            return move._kind(x - move.x + 2 * (y - move.y))
        if now.left <= x <= now.right and now.top <= y <= now.bottom:
            return self._table.labels[ORIGIN + y * STRIDE + x] >> KIND_SHIFT
        return 0

    def area_count(self, kind: int) -> int:
        """Return how many areas a kind has. Kind 0 has none."""
        if not 0 <= kind <= 3:
            raise ValueError("a kind is from 0 to 3")
        return self._ranking.count[kind]

    def area(self, kind: int, rank: int = 0) -> int:
        """Return the size of one of a kind's areas, or 0 if it has too few.

        Rank 0 is the largest area, rank 1 the second largest, and so on.
        """
        if rank < 0:
            raise ValueError("table.area takes a rank from 0 up")
        if rank >= self.area_count(kind):
            return 0
        return self._ranking.sizes[RANKS * (kind - 1) + 1 + rank]

    def stacked(self, turn: int) -> bool:
        """Return whether a turn's tile was stacked, or False if that turn has not been played."""
        if 0 <= turn < self._table.now.placed:
            return self._table.history.stacked[turn] != 0
        return turn == self._table.now.placed and self._previewed.stacked

    def score(self, side: int, turn: int) -> int:
        """Return what a side's areas were worth after a turn, without handicap or house points.

        For a turn that has not been played, return what they are worth now.
        """
        if not 0 <= side < self._table.rules.sides:
            raise ValueError("table.score takes a side from 0 to below table.sides")
        placed = self._table.now.placed
        if side >= self._picked:
            return 0
        if self._previewed._face and turn >= placed:
            return self._ranking.area_points[side]
        turn = min(turn, placed - 1)
        return self._table.past_points[3 * turn + side] if turn >= 0 else 0

    def __repr__(self) -> str:
        xs, ys = range(self.left, self.right + 1), range(self.top, self.bottom + 1)
        rows = (" ".join(".DMW"[self.kind_at(x, y)] for x in xs) for y in ys)
        return "\n".join([f"<table on turn {self.turn}, from ({self.left}, {self.top})>", *rows])


#: A rule's functions, adapted to take the values of their parameters as one row.
Allowed = Callable[[RuleTable, RuleMove, Row[float]], object]
Points = Callable[[RuleTable, int, Row[float]], object]


def wrap_allowed(
    allowed: Allowed, by_face: bool
) -> Callable[[Table, RuleFunction, AllowedQuery], int]:
    """Return a function that answers an `AllowedQuery` by calling a rule's `allowed`.

    `by_face` says whether the rule reads `move.pieces`. If not, one call settles a whole spot.
    """

    def answer_query(seen: Table, function: RuleFunction, query: AllowedQuery) -> int:
        turn, outcome = seen.now.placed + query.ahead, ANSWERED
        seat = seen.rules.seat_on[turn]
        side = seen.rules.side_of[seat]
        # On a draft a bot may pick its colour before its first tile. The rule must not see that.
        picked = seen.now.picked if turn > 1 else min(seen.now.picked, turn)
        table = RuleTable(turn, seen, seen.ranking, picked, RuleMove(0, 0, 0, 0, False, 0))
        for at in range(query.count):
            x, y, stacked = query.x[at], query.y[at], query.stacked[at] != 0
            left = query.asked[at]
            while left:
                face = query.faces[first_bit(left)]
                judged = left & -left if by_face else left
                move = RuleMove(seat, side, x, y, stacked, face)
                verdict = as_whole_number(allowed(table, move, function.parameters))
                if verdict == 0:
                    query.kept[at] &= ~judged
                    outcome = FORBADE
                elif verdict != 1:
                    return FAILED
                left ^= judged
        return outcome

    return answer_query


def wrap_points(points: Points) -> Callable[[Table, RuleFunction, PointsQuery], int]:
    """Return a function that answers a `PointsQuery` by calling a rule's `points` for each side."""

    def answer_query(seen: Table, function: RuleFunction, query: PointsQuery) -> int:
        turn = seen.now.placed - int(query.face == 0)
        seat = seen.rules.seat_on[turn]
        move = RuleMove(seat, seen.rules.side_of[seat], query.x, query.y, query.stacked, query.face)
        ranking = query.ranking if query.face else seen.ranking
        shown_turn = seen.rules.turns - 1 if query.final else turn
        table = RuleTable(shown_turn, seen, ranking, seen.now.picked, move)
        for side in range(seen.now.picked):
            given = as_whole_number(points(table, side, function.parameters))
            if max(abs(given), abs(given + query.points[side])) > MAX_HOUSE_POINTS:
                return FAILED
            query.given[side] = given
        return ANSWERED

    return answer_query
