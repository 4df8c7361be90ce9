"""All that a house rule sees. These classes run as they stand in Python, and compiled."""

from simulator.engine.core.grid import ORIGIN, STRIDE
from simulator.engine.core.state import KIND_SHIFT, RANKS, Ranking, Table
from simulator.engine.native.facades import facade


@facade
class RuleMove:
    """A placement, as a house rule's `allowed` is given it: its top left piece is at (x, y)."""

    seat: int
    side: int
    x: int
    y: int
    stacked: bool
    _face: int

    @property
    def pieces(self) -> tuple[int, int, int, int]:
        """Its four kinds, in reading order."""
        return self._kind(0), self._kind(1), self._kind(2), self._kind(3)

    def _kind(self, corner: int) -> int:
        return 1 + (self._face >> corner + 4 & 1) + 2 * (self._face >> corner + 8 & 1)

    def __repr__(self) -> str:
        place = f"x={self.x}, y={self.y}, stacked={self.stacked}"
        return f"<move of seat {self.seat}: {place}, pieces={self.pieces}>"


@facade
class RuleTable:
    """The table, as a house rule is given it. A kind is 0 for none, 1 dark, 2 milk or 3 white."""

    turn: int
    _seen: Table
    _ranking: Ranking
    _picked: int  # how many sides have a colour
    _previewed: RuleMove  # a placement that counts as made, unless its face is 0

    @property
    def turns(self) -> int:
        """How many turns the game has."""
        return self._seen.rules.turns

    @property
    def players(self) -> int:
        return self._seen.rules.players

    @property
    def sides(self) -> int:
        return self._seen.rules.sides

    @property
    def neutral(self) -> int:
        """The neutral kind: 0 until it is known, and with three players."""
        return self._seen.now.colour[2] if self._picked == 2 else 0

    @property
    def left(self) -> int:
        """The lowest x of any piece."""
        move, now = self._previewed, self._seen.now
        return min(now.left, move.x) if move._face else now.left

    @property
    def right(self) -> int:
        """The highest x of any piece."""
        move, now = self._previewed, self._seen.now
        return max(now.right, move.x + 1) if move._face else now.right

    @property
    def top(self) -> int:
        """The lowest y of any piece."""
        move, now = self._previewed, self._seen.now
        return min(now.top, move.y) if move._face else now.top

    @property
    def bottom(self) -> int:
        """The highest y of any piece."""
        move, now = self._previewed, self._seen.now
        return max(now.bottom, move.y + 1) if move._face else now.bottom

    def seat_on(self, turn: int) -> int:
        """The seat that plays a turn. The order repeats, before the game and after it too."""
        rules = self._seen.rules
        return rules.seat_on[turn if 0 <= turn < rules.turns else turn % rules.order_length]

    def side_of(self, seat: int) -> int:
        if not 0 <= seat < self._seen.rules.players:
            raise ValueError("table.side_of takes a seat from 0 to below table.players")
        return self._seen.rules.side_of[seat]

    def smarties(self, seat: int) -> int:
        """How many a seat has left. Partners who share theirs both have the whole pool."""
        move, rules = self._previewed, self._seen.rules
        if not 0 <= seat < rules.players:
            raise ValueError("table.smarties takes a seat from 0 to below table.players")
        pays = seat == move.seat or (rules.shared_smarties and rules.side_of[seat] == move.side)
        return self._seen.now.smarties[seat] - int(move.stacked and pays)

    def side_smarties(self, side: int) -> int:
        """How many a side has left, a shared pool counting once."""
        rules, smarties = self._seen.rules, 0
        if not 0 <= side < rules.sides:
            raise ValueError("table.side_smarties takes a side from 0 to below table.sides")
        for seat in range(rules.players):
            if rules.side_of[seat] == side:
                smarties = self.smarties(seat) + (0 if rules.shared_smarties else smarties)
        return smarties

    def colour(self, side: int) -> int:
        """A side's kind: 0 until it is known."""
        if not 0 <= side < self._seen.rules.sides:
            raise ValueError("table.colour takes a side from 0 to below table.sides")
        return self._seen.now.colour[side] if side < self._picked else 0

    def kind_at(self, x: int, y: int) -> int:
        """The kind of a cell's top piece: 0 if it is empty."""
        move, now = self._previewed, self._seen.now
        if move._face and 0 <= x - move.x <= 1 and 0 <= y - move.y <= 1:
            return move._kind(x - move.x + 2 * (y - move.y))
        if now.left <= x <= now.right and now.top <= y <= now.bottom:
            return self._seen.labels[ORIGIN + y * STRIDE + x] >> KIND_SHIFT
        return 0

    def area_count(self, kind: int) -> int:
        """How many areas a kind has. Kind 0 has none."""
        if not 0 <= kind <= 3:
            raise ValueError("a kind is from 0 to 3")
        return self._ranking.count[kind]

    def area(self, kind: int, rank: int = 0) -> int:
        """The size of a kind's largest area at rank 0, of the next at 1; 0 if there is none."""
        if rank < 0:
            raise ValueError("table.area takes a rank from 0 up")
        if rank >= self.area_count(kind):
            return 0
        return self._ranking.sizes[RANKS * (kind - 1) + 1 + rank]

    def stacked(self, turn: int) -> bool:
        """Whether a turn's tile was stacked. False for one that has not been played."""
        if 0 <= turn < self._seen.now.placed:
            return self._seen.history.stacked[turn] != 0
        return turn == self._seen.now.placed and self._previewed.stacked

    def score(self, side: int, turn: int) -> int:
        """What a side's areas were worth after a turn, without handicap or house points.

        For a turn that has not been played, what they are worth now.
        """
        if not 0 <= side < self._seen.rules.sides:
            raise ValueError("table.score takes a side from 0 to below table.sides")
        placed = self._seen.now.placed
        if side >= self._picked:
            return 0
        if self._previewed._face and turn >= placed:
            return self._ranking.area_points[side]
        turn = min(turn, placed - 1)
        return self._seen.scored[3 * turn + side] if turn >= 0 else 0

    def __repr__(self) -> str:
        xs, ys = range(self.left, self.right + 1), range(self.top, self.bottom + 1)
        rows = (" ".join(".DMW"[self.kind_at(x, y)] for x in xs) for y in ys)
        return "\n".join([f"<table on turn {self.turn}, from ({self.left}, {self.top})>", *rows])
