"""How much a stack could gain at most, which spares most spots a survey."""

from typing import NamedTuple

from simulator.engine.core.areas import labels_of
from simulator.engine.core.state import Table
from simulator.engine.core.tiles import NONE
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import WIDTH, Lanes, bits_of, half_bits_of, highest, load
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.native.structs import Lookup
from simulator.engine.preview.fans import Fan
from simulator.engine.preview.sites import (
    EDGES,
    UNDER,
    arcs_of,
    cells_of,
    first_area,
    labels_around,
)

#: 256 / parts, rounded down.
_SHARE = Lookup((256 // max(parts, 1) for parts in range(9)), "int16")


class Rival(NamedTuple):
    label: int  # of one of its largest areas
    largest: int
    other_points: int


class Stakes(NamedTuple):
    """What the bounds for all of a turn's spots have in common."""

    side: int
    own_pieces: int  # the most that a tile in the hand has
    leading: Rival
    trailing: Rival  # with two sides, the same


@inline
def stakes_of(table: Table, side: int, fan: Fan) -> Stakes:
    own = fan.first if side == 0 else fan.second if side == 1 else fan.third
    one = _rival(table, 1 if side == 0 else 0)
    other = _rival(table, 1 if side == 2 else 2) if table.rules.sides == 3 else one
    if one.largest + one.other_points < other.largest + other.other_points:
        one, other = other, one
    return Stakes(side, highest(own.pieces), one, other)


@inline
def _rival(table: Table, side: int) -> Rival:
    now, (first, end), label = table.now, labels_of(table, table.now.colour[side]), NONE
    largest = now.largest[now.colour[side]]
    for start in range(first, end, WIDTH):
        bits = bits_of(load(table.size, start) == largest)
        label = start + lowest_bit(bits) if bits else label
    return Rival(label, largest, table.rules.handicap[side] + now.neutral_points[side])


@inline
def may_lead_by(table: Table, spot: int, stakes: Stakes, lead: int) -> bool:
    """False only if no stack in this spot leaves the side so far ahead."""
    rules, now, side, labels = table.rules, table.now, stakes.side, labels_around(table, spot)
    joined, largest = _all_joined(table, spot, labels, side), now.largest[now.colour[side]]
    if rules.neutral_scoring:
        # Each of the four new pieces adds to the side's own area or to a neutral one, not to both.
        most = max(joined, largest) + 4 + _neutral_swing(table, spot, labels, side)
    else:
        most = max(joined + stakes.own_pieces, largest)
    most += now.neutral_points[side] + rules.handicap[side] - lead
    return most >= _least_score(labels, stakes.leading) and (
        rules.sides == 2 or most >= _least_score(labels, stakes.trailing)
    )


@inline
def _all_joined(table: Table, spot: int, labels: Lanes, side: int) -> int:
    pieces, left = 0, cells_of(table, labels, side) & EDGES
    while left:
        area, its = first_area(table, spot, labels, left)
        pieces, left = pieces + table.size[area] - count_bits(its & UNDER), left & ~its
    return pieces


@inline
def _least_score(labels: Lanes, rival: Rival) -> int:
    """Were its largest area to fall into equal parts, as many as it could."""
    its = half_bits_of(labels == rival.label)
    parts = arcs_of(its & EDGES, its) * (its & UNDER != 0)
    return ((rival.largest - count_bits(its & UNDER)) * _SHARE[parts] >> 8) + rival.other_points


@inline
def _neutral_swing(table: Table, spot: int, labels: Lanes, side: int) -> int:
    """Were the side to take every neutral area near."""
    swing, left = 0, cells_of(table, labels, 2) & (EDGES | UNDER)
    while left:
        area, its = first_area(table, spot, labels, left)
        held = max(min(table.pull[area], 1), -1) * (1 - 2 * side)
        swing, left = swing + table.size[area] * (1 - held) - count_bits(its & UNDER), left & ~its
    return swing
