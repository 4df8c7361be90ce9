"""The public state of a game, which `Game` and `View` both offer."""

from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import state
from simulator.engine.core.grid import ORIGIN, STRIDE
from simulator.engine.core.tiles import NONE
from simulator.engine.kit import entries
from simulator.engine.kit.rule_table import RuleMove, RuleTable
from simulator.game.faces import COLOURS, FACES, KINDS, Colour
from simulator.game.notation import (
    PHASES,
    Area,
    Phase,
    PlacedTile,
    Placement,
    Trade,
    Turn,
    number_of,
    spot_of,
)
from simulator.game.rules import Rules

_NO_MOVE = RuleMove(0, 0, 0, 0, False, 0)


class Planes(NamedTuple):
    """The table as `array[plane, y - origin[1], x - origin[0]]`.

    Plane 0 is the kind (0 empty, 1 dark, 2 milk, 3 white), plane 1 the height (0 to 2), and plane 2
    is 1 where the top tile has a smartie. Two empty cells surround the table, so every legal
    placement fits.
    """

    array: NDArray[np.int8]
    origin: tuple[int, int]


class Board:
    """Read-only access to what every player can see on the table."""

    __slots__ = ("__weakref__", "_rules", "_table")

    def __init__(self, rules: Rules, table: state.Table) -> None:
        self._rules, self._table = rules, table

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def turn(self) -> int:
        return self._table.now.turn

    @property
    def phase(self) -> Phase:
        """The step of the turn that awaits a decision."""
        return PHASES[self._table.now.phase]

    @property
    def over(self) -> bool:
        return self._table.now.phase == state.OVER

    @property
    def smarties(self) -> tuple[int, ...]:
        """How many each seat has left."""
        return tuple(self._table.now.smarties[seat] for seat in range(self._rules.players))

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        return tuple(self._table.now.held[seat] for seat in range(self._rules.players))

    @property
    def colours(self) -> tuple[Colour | None, ...]:
        """Each side's colour, or None until it has one."""
        now = self._table.now
        return tuple(
            COLOURS[now.colour[side] - 1] if side < now.picked else None
            for side in range(self._rules.sides)
        )

    @property
    def scores(self) -> tuple[int, ...]:
        """Each side's score were the game to end now: 0 until it has a colour."""
        return tuple(entries.score(self._table, side) for side in range(self._rules.sides))

    @property
    def house_points(self) -> tuple[int, ...]:
        """The part of each side's score that the house rules give."""
        return tuple(self._table.now.house_points[side] for side in range(self._rules.sides))

    @property
    def tiles(self) -> tuple[PlacedTile, ...]:
        """The tiles on the table, in the order of their turns."""
        past: Any = self._table.history
        rules: Any = self._table.rules
        count = self._table.now.placed
        rows = rules.seat_on, past.face, past.x, past.y, past.stacked, past.marked
        return tuple(map(_placed_tile, range(count), *(row[:count] for row in rows)))

    @property
    def history(self) -> tuple[Turn, ...]:
        """The completed turns."""
        return tuple(map(self._turn, self.tiles[: self.turn]))

    @property
    def offer(self) -> Trade | None:
        """What has been announced of a trade on this turn, or None if nothing was offered."""
        return None if self.over else self._trade(self.turn)

    def seat_on(self, turn: int) -> int:
        """Return the seat that plays a turn, from 0.

        For a round that a house rule has yet to decide, this assumes that the latest order stays.
        """
        table = self._table
        return RuleTable(0, table, 0, 0, False, _NO_MOVE, table.question, 0).seat_on(turn)

    def kind_at(self, x: int, y: int) -> str | None:
        """`D`, `M` or `W` for the top piece of a cell, or None if it is empty."""
        kind = self._table.labels[spot_of(self._table.now, x, y)] >> state.KIND_SHIFT
        return KINDS[kind - 1] if kind else None

    def planes(self) -> Planes:
        now, history = self._table.now, self._table.history
        xs, ys = np.arange(now.left - 2, now.right + 3), np.arange(now.top - 2, now.bottom + 3)
        cells = ORIGIN + STRIDE * ys[:, None] + xs
        kinds = np.ctypeslib.as_array(self._table.labels)[cells] >> state.KIND_SHIFT
        covered, turns = kinds != 0, (np.ctypeslib.as_array(self._table.cells)[cells] >> 2) - 1
        stacked, marked = (np.ctypeslib.as_array(row) for row in (history.stacked, history.marked))
        planes = [kinds, covered * (1 + stacked[turns]), covered * marked[turns]]
        return Planes(np.array(planes, np.int8), (now.left - 2, now.top - 2))

    def areas(self) -> list[Area]:
        """Return every area, largest first. Of a colour's equal largest, the first is scored."""
        table, cells = self._table, defaultdict(set)
        for tile in self.tiles:
            for corner in range(4):
                x, y = tile.x + corner % 2, tile.y + corner // 2
                cells[table.labels[spot_of(table.now, x, y)]].add((x, y))
        unscored = {table.now.colour[side]: side for side in range(table.now.picked)}
        areas = []
        for area in sorted(cells, key=lambda area: (-len(cells[area]), min(cells[area]))):
            kind = area >> state.KIND_SHIFT
            sides = (unscored.pop(kind),) if kind in unscored else self._neutral_owners(area)
            areas.append(Area(KINDS[kind - 1], frozenset(cells[area]), sides))
        return areas

    def for_allowed(self, placement: Placement) -> tuple[RuleTable, RuleMove]:
        """Return the arguments that a house rule's `allowed` would get for this placement."""
        (face, x, y, stacked), turn = placement, self._table.now.placed
        seat = self.seat_on(turn)
        move = RuleMove(seat, self._rules.side_of(seat), x, y, stacked, number_of(0, face))
        return self._rule_table(turn, turn), move

    def for_points(self) -> RuleTable:
        """Return the table that a house rule's `points`, or another function, would get now."""
        return self._rule_table(self._table.now.placed - 1, self._table.now.placed)

    def __str__(self) -> str:
        """Draw the table in letters, in lower case where the top tile has a smartie."""
        (kinds, _, smarties), (left, top) = self.planes()
        lines = ["    " + "".join(f"{left + x:3}" for x in range(1, kinds.shape[1] - 1))]
        for y in range(1, len(kinds) - 1):
            row = (".DMW.dmw"[letter] for letter in (kinds + 4 * smarties)[y, 1:-1])
            lines.append(f"{top + y:4}  " + "  ".join(row))
        scores = (f"{c or 'no colour'} {s}" for c, s in zip(self.colours, self.scores, strict=True))
        lines.append(f"turn {self.turn}, {self.phase}: {', '.join(scores)}")
        return "\n".join(lines)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Make a notebook show the same as `print`."""
        printer.text(str(self))

    def _rule_table(self, turn: int, played: int) -> RuleTable:
        copy = state.Table.allocate()
        entries.copy_ranked(copy, self._table)
        return RuleTable(turn, copy, copy.now.picked, played, False, _NO_MOVE, copy.question, 0)

    def _neutral_owners(self, area: int) -> tuple[int, ...]:
        """Return the sides that score this area as a neutral one."""
        table, now = self._table, self._table.now
        neutral = now.picked == 2 and area >> state.KIND_SHIFT == now.colour[2]
        if not (neutral and table.rules.neutral_scoring):
            return ()
        if table.pull[area]:
            return (0,) if table.pull[area] > 0 else (1,)
        return (0, 1) if table.rules.ties_to_both and table.size[area] < now.visible else ()

    def _turn(self, tile: PlacedTile) -> Turn:
        past, turn = self._table.history, tile.turn
        scores = (past.score_0[turn], past.score_1[turn], past.score_2[turn])[: self._rules.sides]
        secured = None if past.secured[turn] == NONE else past.secured[turn]
        return Turn(
            *tile[:6], secured, scores if turn else None, self._trade(turn), past.gained[turn]
        )

    def _trade(self, turn: int) -> Trade | None:
        past = self._table.history
        if past.trade_with[turn] == NONE:
            return None
        counter = None if past.counter_count[turn] == NONE else past.counter_count[turn]
        done = bool(past.trade_done[turn])
        return Trade(past.trade_with[turn], past.offer_count[turn], counter, done)


@lru_cache(maxsize=512)  # A bot sees the same tiles turn after turn.
def _placed_tile(
    turn: int, seat: int, face: int, x: int, y: int, stacked: int, marked: int
) -> PlacedTile:
    return PlacedTile(turn, seat, FACES[face], x, y, bool(stacked), bool(marked and not stacked))
