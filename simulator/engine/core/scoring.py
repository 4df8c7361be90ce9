"""Scores and winners, from the areas on the table.

A side's *area points* are the size of its largest area plus the neutral areas that it holds. Its
*score* adds its handicap and its house points. Its *lead* is its score minus its best opponent's.
"""

from simulator.engine.core.areas import label_range
from simulator.engine.core.state import Table
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, Lanes, load, spread, total


@inline
def neutral_shares(table: Table, size: Lanes, pull: Lanes, visible: int) -> tuple[Lanes, Lanes]:
    """Return the points that neutral areas, one in each lane, give to side 0 and to side 1.

    `visible` is the number of pieces that show on the table.
    """
    if table.rules.ties_to_both:
        # A tied area must touch a colour to score. The table is connected, so only an area that is
        # the whole table touches neither.
        size &= size != visible
        return size & (pull >= 0), size & (pull <= 0)
    return size & (pull > 0), size & (pull < 0)


@inline
def count_neutral_points(table: Table) -> None:
    """Recompute `now.neutral_points` from the sizes and pulls of the neutral areas."""
    if neutral_areas_score(table):
        now, first, second = table.now, spread(0), spread(0)
        low, end = label_range(table, now.colour[2])
        for start in range(low, end, WIDTH):
            size, pull = load(table.size, start), load(table.pull, start)
            shares = neutral_shares(table, size, pull, now.visible)
            first, second = first + shares[0], second + shares[1]
        now.neutral_points[0], now.neutral_points[1] = total(first), total(second)


@inline
def neutral_areas_score(table: Table) -> bool:
    return table.rules.neutral_scoring & (table.now.picked >= 2)


@inline
def area_points(table: Table, side: int) -> int:
    """Return the area points of a side, which must have a colour."""
    return table.now.largest[table.now.colour[side]] + table.now.neutral_points[side]


@inline
def store_area_points(table: Table) -> None:
    """Store each side's area points under the latest tile's turn, for the house rules to read."""
    now = table.now
    for side in range(3 if now.placed else 0):
        points = area_points(table, side) * (side < now.picked)
        table.past_points[3 * now.placed - 3 + side] = points


@inline
def score(table: Table, side: int) -> int:
    """Return the score of a side, 0 to 2, if the game ended now. It is 0 until it has a colour."""
    require(0 <= side < 3)
    points = area_points(table, side) + table.now.house_points[side]
    return points + table.rules.handicap[side] if side < table.now.picked else 0


@inline
def lead_now(table: Table, side: int) -> int:
    """Return a side's score minus its best opponent's. The side must be below `sides`."""
    require(0 <= side < table.rules.sides)
    rival = score(table, 1 if side == 0 else 0)
    if table.rules.sides == 3:
        rival = max(rival, score(table, 1 if side == 2 else 2))
    return score(table, side) - rival


@kernel
def winners(table: Table) -> int:
    """Return a bit for each side that would win, or share the win, if the game ended now."""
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
    """Break a tie by the second-largest areas, then the third, and so on.

    The result is positive if `side` wins, negative if `other` does, and 0 if they are still tied.
    """
    now = table.now
    ours, theirs = now.colour[side], now.colour[other]
    # The two sorted lists first differ at the greatest size of which they have different counts.
    for size in range(max(now.largest[ours], now.largest[theirs]), 0, -1):
        more = int(size == now.largest[theirs]) - int(size == now.largest[ours])
        more += _areas_of_size(table, ours, size) - _areas_of_size(table, theirs, size)
        if more:
            return more
    return 0


@inline
def _areas_of_size(table: Table, kind: int, size: int) -> int:
    count, (first, end) = 0, label_range(table, kind)
    for area in range(first, end):
        count += table.size[area] == size
    return count
