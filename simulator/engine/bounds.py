"""How much a stack could gain at most, which spares most spots a survey."""

from typing import NamedTuple

from simulator.engine.areas import labels_of
from simulator.engine.grid import BEYOND, PARTNER
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import WIDTH, Lanes, bits_of, half_bits_of, load
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.native.structs import Lookup
from simulator.engine.sites import EDGES, UNDER, arcs_of, cells_of, first_area, labels_around
from simulator.engine.state import Table
from simulator.engine.tiles import NONE

#: 256 / parts, rounded down.
_SHARE = Lookup((256 // max(parts, 1) for parts in range(9)), "int16")
#: A set of edges, with the other edge of each one's side.
_WHOLE_SIDES = Lookup(
    (sum(1 << e for e in range(8) if edges & (1 << e | 1 << PARTNER[e])) for edges in range(256)),
    "uint8",
)


class Rival(NamedTuple):
    label: int  # of one of its largest areas
    largest: int
    other_points: int


@inline
def rivals_of(table: Table, side: int) -> tuple[Rival, Rival]:
    """The leading rival first. With two sides, the one rival twice."""
    one = _rival(table, 1 if side == 0 else 0)
    other = _rival(table, 1 if side == 2 else 2) if table.rules.sides == 3 else one
    ahead = one.largest + one.other_points >= other.largest + other.other_points
    return (one, other) if ahead else (other, one)


@inline
def _rival(table: Table, side: int) -> Rival:
    now, (first, end), label = table.now, labels_of(table, table.now.colour[side]), NONE
    largest = now.largest[now.colour[side]]
    for start in range(first, end, WIDTH):
        bits = bits_of(load(table.size, start) == largest)
        label = start + lowest_bit(bits) if bits else label
    return Rival(label, largest, table.rules.handicap[side] + now.neutral_points[side])


@inline
def may_lead_by(table: Table, spot: int, side: int, rivals: tuple[Rival, Rival], lead: int) -> bool:
    """False only if no stack in this spot leaves the side so far ahead."""
    rules, now, labels = table.rules, table.now, labels_around(table, spot)
    joined, largest = _all_joined(table, spot, labels, side), now.largest[now.colour[side]]
    if rules.neutral_scoring:
        # Each of the four new pieces adds to the side's own area or to a neutral one, not to both.
        most = max(joined, largest) + 4 + _neutral_swing(table, spot, labels, side)
    else:
        most = max(joined + 4, largest)
    most += now.neutral_points[side] + rules.handicap[side] - lead
    if most < _least_score(table, spot, labels, rivals[0]):
        return False
    return rules.sides == 2 or most >= _least_score(table, spot, labels, rivals[1])


@inline
def _all_joined(table: Table, spot: int, labels: Lanes, side: int) -> int:
    pieces, left = 0, cells_of(table, labels, side) & EDGES
    while left:
        area, its = first_area(table, spot, labels, left)
        pieces, left = pieces + table.size[area] - count_bits(its & UNDER), left & ~its
    return pieces


@inline
def _least_score(table: Table, spot: int, labels: Lanes, rival: Rival) -> int:
    """Were its largest area to fall into equal parts, as many as it could."""
    its = half_bits_of(labels == rival.label)
    size = rival.largest - count_bits(its & UNDER)
    if (its & UNDER != 0) & (arcs_of(its & EDGES, its) > 1):
        # Most cuts take off only a piece or two that lead nowhere.
        onward = (its >> 12) * 0x11
        for edge in range(8):
            onward |= (table.labels[spot + BEYOND[edge]] == rival.label) << edge
        onward = _WHOLE_SIDES[onward & its & EDGES] & its
        size = (size - count_bits(its & EDGES & ~onward)) * _SHARE[arcs_of(onward, its)] >> 8
    return size + rival.other_points


@inline
def _neutral_swing(table: Table, spot: int, labels: Lanes, side: int) -> int:
    """Were the side to take every neutral area near."""
    swing, left = 0, cells_of(table, labels, 2) & (EDGES | UNDER)
    while left:
        area, its = first_area(table, spot, labels, left)
        held = max(min(table.pull[area], 1), -1) * (1 - 2 * side)
        swing, left = swing + table.size[area] * (1 - held) - count_bits(its & UNDER), left & ~its
    return swing
