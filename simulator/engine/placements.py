"""The legal placements of a turn.

A *placement* is `spot << 12 | face`. Their order is fixed, since random choices depend on it: lays
before stacks, then by spot as the table lists them, then by tile, then clockwise.
"""

from simulator.engine.grid import kinds_beside
from simulator.engine.native.compiler import inline
from simulator.engine.native.lanes import Lanes, bits_of, load, store
from simulator.engine.native.primitives import count_bits
from simulator.engine.state import BENEATH, BESIDE, Hand, Table
from simulator.engine.table import face_at
from simulator.engine.tiles import ANY_FACE, FACE_BITS, NONE, faces_of


@inline
def placement_of(spot: int, face: int) -> int:
    return spot << FACE_BITS | face


@inline
def spot_in(placement: int) -> int:
    return placement >> FACE_BITS


@inline
def face_in(placement: int) -> int:
    return placement & ANY_FACE


@inline
def lay_fits(table: Table, spot: int, faces: Lanes) -> Lanes:
    """A mask of the faces that have a match in an empty spot."""
    return (faces & kinds_beside(table.words[spot])) != 0


@inline
def stack_wants(table: Table, spot: int) -> int:
    """A stack is legal in this open spot if its face shares a bit with the result."""
    if table.rules.stack_match == BESIDE:
        return kinds_beside(table.words[spot])
    return face_at(table, spot) if table.rules.stack_match == BENEATH else ANY_FACE


@inline
def stacks_open_to(table: Table, seat: int) -> int:
    """How many spots this seat could stack on."""
    return table.now.stack_count if table.rules.stacking & (table.now.smarties[seat] > 0) else 0


@inline
def count_placements(table: Table, hand: Hand) -> None:
    faces = faces_of(hand.tiles.types)
    legal = 0
    for i in range(table.now.lay_count):
        legal += count_bits(bits_of(lay_fits(table, table.lays[i], faces)))
    hand.waived = legal == 0
    if hand.waived:
        legal = table.now.lay_count * count_bits(bits_of(faces != 0))
    for i in range(stacks_open_to(table, hand.seat)):
        legal += count_bits(bits_of((faces & stack_wants(table, table.stacks[i])) != 0))
    store(hand.faces, 0, faces)
    hand.legal = legal


@inline
def open_spots(table: Table, seat: int) -> int:
    return table.now.lay_count + stacks_open_to(table, seat)


@inline
def open_spot(table: Table, index: int) -> int:
    lays = table.now.lay_count
    return table.lays[index] if index < lays else table.stacks[index - lays]


@inline
def legal_faces(table: Table, index: int, faces: Lanes, waived: bool) -> Lanes:
    """A mask of the faces that may go in the open spot of this index."""
    if index >= table.now.lay_count:
        return (faces & stack_wants(table, open_spot(table, index))) != 0
    return faces != 0 if waived else lay_fits(table, table.lays[index], faces)


@inline
def nth_bit(bits: int, n: int) -> int:
    """Of 32 bits, the index of the set one that has n others below it."""
    at = 0
    for step in range(5):
        half = 16 >> step
        lower = count_bits(bits >> at & (1 << half) - 1)
        beyond = -int(n >= lower)
        n, at = n - (lower & beyond), at + (half & beyond)
    return at


@inline
def nth_placement(table: Table, hand: Hand, n: int) -> int:
    """The legal placement of this index, from 0 to `hand.legal` - 1."""
    faces = load(hand.faces, 0)
    for index in range(open_spots(table, hand.seat)):
        legal = bits_of(legal_faces(table, index, faces, hand.waived))
        if n < count_bits(legal):
            return placement_of(open_spot(table, index), hand.faces[nth_bit(legal, n)])
        n -= count_bits(legal)
    return NONE
