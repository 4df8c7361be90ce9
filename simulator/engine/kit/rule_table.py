"""What a house rule sees: a `RuleTable`, and a `RuleMove`.

All of this runs both compiled and as plain Python, so a rule that fails can be run again to find
the line. A method is compiled only for a rule that calls it.
"""

from simulator.engine.core.grid import ORIGIN, STRIDE
from simulator.engine.core.state import KIND_SHIFT, RANKS, Question, Table
from simulator.engine.core.tiles import FACE_BY_NUMBER
from simulator.engine.native.lanes import WIDTH
from simulator.engine.native.plain import jit_dataclass


@jit_dataclass
class RuleMove:
    """A placement, as a house rule sees it.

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
        bits = self._face >> corner
        return (bits & 1) + 2 * (bits >> 4 & 1) + 3 * (bits >> 8 & 1)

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
    _picked: int  # how many sides have a colour
    _played: int  # how many turns the rule is to believe have been played
    _is_preview: bool
    _previewed: RuleMove  # if so, a placement that counts as made
    _question: Question
    _lane: int  # that of the placement in the question

    @property
    def turns(self) -> int:
        """How many turns the game has if all its tiles are placed."""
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
        return min(now.left, move.x) if self._is_preview else now.left

    @property
    def right(self) -> int:
        """The highest x of any piece."""
        move, now = self._previewed, self._table.now
        return max(now.right, move.x + 1) if self._is_preview else now.right

    @property
    def top(self) -> int:
        """The lowest y of any piece."""
        move, now = self._previewed, self._table.now
        return min(now.top, move.y) if self._is_preview else now.top

    @property
    def bottom(self) -> int:
        """The highest y of any piece."""
        move, now = self._previewed, self._table.now
        return max(now.bottom, move.y + 1) if self._is_preview else now.bottom

    def seat_on(self, turn: int) -> int:
        """Return the seat that plays a turn. The order repeats before and after the game too.

        For a round that has yet to be decided, this assumes that the latest order stays.
        """
        rules = self._table.rules
        if rules.sets_order and turn >= rules.turns:
            return rules.seat_on[rules.turns - rules.players + turn % rules.players]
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
        smarties = self._table.now.smarties[seat]
        pays = seat == move.seat or (rules.shared_smarties and rules.side_of[seat] == move.side)
        if self._is_preview and pays:
            return smarties - int(move.stacked) + self._question.gained[self._lane]
        return smarties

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
        move = self._previewed
        if self._is_previewed(x, y):
            return move._kind(x - move.x + 2 * (y - move.y))
        return self._table.labels[self._cell(x, y)] >> KIND_SHIFT

    def turn_at(self, x: int, y: int) -> int:
        """Return the turn on which a cell's top tile was placed, or -1 if the cell is empty."""
        return (self._piece_at(x, y) >> 2) - 1

    def height_at(self, x: int, y: int) -> int:
        """Return how many tiles lie in a cell: 0, 1, or 2 under a stack."""
        turn = self.turn_at(x, y)
        return int(turn >= 0) + int(self.stacked(turn))

    def smartie_at(self, x: int, y: int) -> bool:
        """Return whether a cell's top tile has a smartie, from stacking or from securing."""
        if self._is_previewed(x, y):
            return self._previewed.stacked
        turn = self.turn_at(x, y)
        return turn >= 0 and self._table.history.marked[turn] != 0

    def rank_at(self, x: int, y: int) -> int:
        """Return the rank of a cell's area as `area` counts, or -1 if the cell is empty.

        Of two areas of one size, the one whose first cell comes first in reading order is ahead.
        """
        kind, found = self.kind_at(x, y), self._question
        if kind == 0:
            return -1
        if not found.flooded >> kind & 1:
            self._find_areas(kind)
        own, rank = found.area_of[self._piece_at(x, y)], 0
        for other in range(1, found.areas + 1):
            is_ahead = found.area_size[other] + int(other < own) > found.area_size[own]
            rank += int(is_ahead and found.area_kind[other] == kind)
        return rank

    def _find_areas(self, kind: int) -> None:
        """Number a kind's areas in reading order. A previewed tile has no labels to go by."""
        found = self._question
        if not found.flooded:
            found.areas = 0
            for piece in range(4 * self._table.now.placed + 8):
                found.area_of[piece] = 0
        found.flooded |= 1 << kind
        for y in range(self.top, self.bottom + 1):
            for x in range(self.left, self.right + 1):
                if self.kind_at(x, y) == kind and not found.area_of[self._piece_at(x, y)]:
                    found.areas += 1
                    found.area_kind[found.areas] = kind
                    found.area_size[found.areas] = self._flood(kind, x, y)

    def _flood(self, kind: int, x: int, y: int) -> int:
        """Give the latest number to the area that holds a cell, and return its size."""
        found, done, size = self._question, 0, 1
        found.queue_x[0], found.queue_y[0] = x, y
        found.area_of[self._piece_at(x, y)] = found.areas
        while done < size:
            for right, down in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                x, y = found.queue_x[done] + right, found.queue_y[done] + down
                if self.kind_at(x, y) == kind and not found.area_of[self._piece_at(x, y)]:
                    found.area_of[self._piece_at(x, y)] = found.areas
                    found.queue_x[size], found.queue_y[size] = x, y
                    size += 1
            done += 1
        return size

    def _is_previewed(self, x: int, y: int) -> bool:
        move = self._previewed
        is_within = (x >= move.x) & (x <= move.x + 1) & (y >= move.y) & (y <= move.y + 1)
        return is_within & self._is_preview

    def _cell(self, x: int, y: int) -> int:
        """Return the grid's cell for (x, y). All beyond the pieces share one, which is empty."""
        now = self._table.now
        is_near = (x >= now.left) & (x <= now.right) & (y >= now.top) & (y <= now.bottom)
        return ORIGIN + y * STRIDE + x if is_near else 0

    def _piece_at(self, x: int, y: int) -> int:
        move = self._previewed
        if self._is_previewed(x, y):
            return 4 * (self._table.now.placed + 1) + x - move.x + 2 * (y - move.y)
        return self._table.cells[self._cell(x, y)]

    def area_count(self, kind: int) -> int:
        """Return how many areas a kind has. Kind 0 has none."""
        if self._is_preview and 1 <= kind <= 3:
            return self._ranked(kind, 0, 1)
        if not 0 <= kind <= 3:
            raise ValueError("a kind is from 0 to 3")
        return self._table.ranking.count[kind]

    def area(self, kind: int, rank: int = 0) -> int:
        """Return the size of one of a kind's areas, or 0 if it has too few.

        Rank 0 is the largest area, rank 1 the second largest, and so on.
        """
        if self._is_preview and 1 <= kind <= 3 and 0 <= rank < self._question.depth[kind]:
            return self._ranked(kind, 1 + rank, 0)
        if rank < 0:
            raise ValueError("table.area takes a rank from 0 up")
        if rank >= self.area_count(kind):
            return 0
        if self._is_preview:
            return self._ranked(kind, 1 + rank, 1 + rank)
        return self._table.ranking.sizes[RANKS * (kind - 1) + 1 + rank]

    def _ranked(self, kind: int, row: int, depth: int) -> int:
        """Return a row of a preview's `sizes`, if that holds at least `depth` areas."""
        question = self._question
        if depth and depth > question.depth[kind]:
            question.wanted_kind, question.wanted_depth = kind, depth
            raise LookupError  # The engine ranks more areas, and asks again.
        return question.sizes[WIDTH * (question.first_row[kind] + row) + self._lane]

    def move(self, turn: int) -> RuleMove:
        """Return the move of a turn that has been played.

        A bot may show the table as on a later turn. The turns between have moves with no pieces.
        """
        if not 0 <= turn < self._played:
            raise ValueError("table.move takes a turn that has been played")
        table, history = self._table, self._table.history
        if turn == table.now.placed and self._is_preview:
            return self._previewed
        seat = table.rules.seat_on[turn]
        side = table.rules.side_of[seat]
        if turn >= table.now.placed:
            return RuleMove(seat, side, 0, 0, False, 0)
        face, stacked = FACE_BY_NUMBER[history.face[turn]], history.stacked[turn] != 0
        return RuleMove(seat, side, history.x[turn], history.y[turn], stacked, face)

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
        if self._is_preview and turn >= placed:
            return self._question.area_points[WIDTH * side + self._lane]
        turn = min(turn, placed - 1)
        return self._table.past_points[3 * turn + side] if turn >= 0 else 0

    def __repr__(self) -> str:
        xs, ys = range(self.left, self.right + 1), range(self.top, self.bottom + 1)
        rows = (" ".join(".DMW"[self.kind_at(x, y)] for x in xs) for y in ys)
        return "\n".join([f"<table on turn {self.turn}, from ({self.left}, {self.top})>", *rows])
