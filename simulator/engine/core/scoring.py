"""Scores and results, from the areas."""

from simulator.engine.core.areas import labels_of
from simulator.engine.core.state import Table
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, Lanes, load, spread, total


@inline
def neutral_shares(table: Table, size: Lanes, pull: Lanes, visible: int) -> tuple[Lanes, Lanes]:
    """What neutral areas give side 0 and side 1, on a table that shows so many pieces."""
    if table.rules.ties_to_both:
        # The table is all in one piece, so only an area that is the whole of it touches neither.
        size &= size != visible
        return size & (pull >= 0), size & (pull <= 0)
    return size & (pull > 0), size & (pull < 0)


@inline
def tally(table: Table) -> None:
    """Add up each side's neutral points."""
    if neutrals_score(table):
        now, first, second = table.now, spread(0), spread(0)
        low, end = labels_of(table, now.colour[2])
        for start in range(low, end, WIDTH):
            size, pull = load(table.size, start), load(table.pull, start)
            shares = neutral_shares(table, size, pull, now.visible)
            first, second = first + shares[0], second + shares[1]
        now.neutral_points[0], now.neutral_points[1] = total(first), total(second)


@inline
def neutrals_score(table: Table) -> bool:
    return table.rules.neutral_scoring & (table.now.picked >= 2)


@inline
def area_points(table: Table, side: int) -> int:
    """For a side that has a colour: its largest area, and the neutral ones that it holds."""
    return table.now.largest[table.now.colour[side]] + table.now.neutral_points[side]


@inline
def note_area_points(table: Table) -> None:
    """As those of the latest tile's turn."""
    now = table.now
    for side in range(3 if now.placed else 0):
        table.scored[3 * now.placed - 3 + side] = area_points(table, side) * (side < now.picked)


@inline
def score(table: Table, side: int) -> int:
    """The score of a side, 0 to 2, were the game to end now: 0 until it has a colour."""
    require(0 <= side < 3)
    points = area_points(table, side) + table.now.house_points[side]
    return points + table.rules.handicap[side] if side < table.now.picked else 0


@inline
def lead_now(table: Table, side: int) -> int:
    """The score of a side, below `sides`, less its best opponent's."""
    require(0 <= side < table.rules.sides)
    rival = score(table, 1 if side == 0 else 0)
    if table.rules.sides == 3:
        rival = max(rival, score(table, 1 if side == 2 else 2))
    return score(table, side) - rival


@kernel
def winners(table: Table) -> int:
    """A bit for each side that shares the win, were the game to end now."""
    best, sides = 0, 1
    for side in range(1, table.rules.sides):
        ahead = score(table, side) - score(table, best)
        if ahead == 0 and table.rules.next_area:
            ahead = _compare_lesser_areas(table, side, best)
        if ahead > 0:
            best, sides = side, 0
        if ahead >= 0:
            sides |= 1 << side
    return sides


@kernel
def _compare_lesser_areas(table: Table, side: int, other: int) -> int:
    """Positive if `side` wins on its second-largest area, or else its third, and so on."""
    now = table.now
    ours, theirs = now.colour[side], now.colour[other]
    # Sorted lists first differ at the greatest size of which one has more than the other.
    for size in range(max(now.largest[ours], now.largest[theirs]), 0, -1):
        more = int(size == now.largest[theirs]) - int(size == now.largest[ours])
        more += _areas_of_size(table, ours, size) - _areas_of_size(table, theirs, size)
        if more:
            return more
    return 0


@inline
def _areas_of_size(table: Table, kind: int, size: int) -> int:
    count, (first, end) = 0, labels_of(table, kind)
    for area in range(first, end):
        count += table.size[area] == size
    return count
