"""The legal placements of a turn.

A *placement* is `spot << 12 | face`. Their order is fixed, since random choices depend on it: lays
before stacks, then by spot as the table lists them, then by tile, then clockwise.
"""

from simulator.engine.core.grid import CELLS, kinds_beside
from simulator.engine.core.house import Proposals, allowed_faces, may_forbid, propose, sift
from simulator.engine.core.state import BENEATH, BESIDE, PLACE, Hand, Table
from simulator.engine.core.table import face_at, in_step
from simulator.engine.core.tiles import ANY_FACE, FACE_BITS, NONE, faces_of
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    WIDTH,
    Lanes,
    bits_of,
    highest,
    load,
    numbered,
    running_totals,
    spread,
    store,
    total,
)
from simulator.engine.native.primitives import count_bits, rarely


@inline
def placement_of(spot: int, face: int) -> int:
    """The placement of a face, 0 to 4095, in a spot as `open_spot` or `spot_at` gives it."""
    require((0 <= spot < CELLS) & (0 <= face <= ANY_FACE))
    return spot << FACE_BITS | face


@inline
def spot_in(placement: int) -> int:
    """The spot of a placement; NONE for NONE. It takes any integer."""
    return placement >> FACE_BITS


@inline
def face_in(placement: int) -> int:
    """The face of a placement. It takes any integer."""
    return placement & ANY_FACE


@inline
def stack_wants(table: Table, spot: int) -> int:
    """A stack is legal in this open spot if its face shares a bit with the result."""
    if table.rules.stack_match == BESIDE:
        return kinds_beside(table.words[spot])
    return face_at(table, spot) if table.rules.stack_match == BENEATH else ANY_FACE


@inline
def stacks_open_to(table: Table, seat: int) -> int:
    """How many spots this seat could stack on."""
    return open_spots(table, seat) - table.now.lay_count


@inline
def _count_matches(table: Table, hand: Hand, start: int) -> Lanes:
    """For each of 32 lay spots from this index on, how many of the hand's faces have a match."""
    wants = load(table.wants, start) & (numbered() < table.now.lay_count - start)
    tiles = count_bits(hand.tiles.types)
    fitting = spread(4 * tiles)
    for tile in range(tiles):
        for turned in range(4):
            fitting += (wants & hand.faces[4 * tile + turned]) == 0
    return fitting


@inline
def count_placements(table: Table, hand: Hand) -> None:
    faces = faces_of(hand.tiles.types)
    store(hand.faces, 0, faces)
    legal = 0
    for start in range(0, table.now.lay_count, WIDTH):
        matches = _count_matches(table, hand, start)
        store(hand.matches, start, matches)
        legal += total(matches)
    hand.waived = legal == 0
    if hand.waived:
        legal = table.now.lay_count * count_bits(bits_of(faces != 0))
    for i in range(stacks_open_to(table, hand.seat)):
        legal += count_bits(bits_of((faces & stack_wants(table, table.stacks[i])) != 0))
    hand.legal = legal
    if rarely(table.rules.forbids):
        _count_allowed(table, hand)


@kernel
def _count_allowed(table: Table, hand: Hand) -> None:
    """Count only what the house rules allow; or waive them, if that is nothing."""
    now, faces, spots = table.now, load(hand.faces, 0), open_spots(table, hand.seat)
    now.house_waived_on = legal = forbade = 0
    proposals = Proposals()
    store(proposals.faces, 0, faces)
    for start in range(0, spots if may_forbid(table) else 0, WIDTH):
        proposals.count = 0
        for index in range(start, min(start + WIDTH, spots)):
            fitting = _fitting_faces(table, index, faces, hand.waived)
            propose(proposals, table, open_spot(table, index), bits_of(fitting))
        forbade |= sift(table, proposals)
        for at in range(proposals.count):
            legal += count_bits(proposals.kept[at])
        for at in range(min(proposals.count, now.lay_count - start)):
            hand.matches[start + at] = count_bits(proposals.kept[at])
    if legal:
        hand.legal, hand.house_forbade = legal, hand.house_forbade | forbade
    elif forbade:
        now.house_waived_on, hand.house_waived = now.placed, hand.house_waived + 1
        for start in range(0, now.lay_count, WIDTH):
            store(hand.matches, start, _count_matches(table, hand, start))


@inline
def spot_count(table: Table, stacks: bool) -> int:
    """How many spots are open for laying and, if `stacks`, for stacking. Lays come first."""
    return table.now.lay_count + (table.now.stack_count if stacks & table.rules.stacking else 0)


@inline
def open_spots(table: Table, seat: int) -> int:
    return spot_count(table, table.now.smarties[seat] > 0)


@inline
def open_spot(table: Table, index: int) -> int:
    """The open spot of an index, from 0 to below `spot_count(table, True)`."""
    lays = table.now.lay_count
    require(index < lays or index < spot_count(table, True))
    return table.lays[index] if index < lays else table.stacks[index - lays]


@inline
def legal_faces(table: Table, index: int, faces: Lanes, waived: bool) -> Lanes:
    """A mask of the faces that fit the open spot of an index, as `open_spot` takes it.

    If `waived`, a lay needs no match. It does not ask who holds the tile, or a smartie. The house
    rules judge it as the next placement: on a draft with this turn's tile, as the next seat's.
    """
    require((0 <= index < table.now.lay_count) or (0 <= index < spot_count(table, True)))
    fitting = _fitting_faces(table, index, faces, waived)
    if may_forbid(table):
        return allowed_faces(table, open_spot(table, index), faces, fitting)
    return fitting


@inline
def _fitting_faces(table: Table, index: int, faces: Lanes, waived: bool) -> Lanes:
    if index >= table.now.lay_count:
        return (faces & stack_wants(table, open_spot(table, index))) != 0
    return faces != 0 if waived else (faces & table.wants[index]) != 0


@inline
def legal_in(table: Table, hand: Hand, spot: int) -> Lanes:
    """A mask of the hand's faces that may go in an open spot."""
    lay_wants = ANY_FACE if hand.waived else kinds_beside(table.words[spot])
    faces, wants = load(hand.faces, 0), stack_wants(table, spot) if table.cells[spot] else lay_wants
    return allowed_faces(table, spot, faces, (faces & wants) != 0)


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
    """The nth legal placement, from 0 to below `legal_count`, before this turn's tile is placed."""
    require((0 <= n < hand.legal) & (table.now.phase == PLACE) & in_step(table))
    faces, passed = load(hand.faces, 0), 0
    for start in range(0, 0 if hand.waived else table.now.lay_count, WIDTH):
        so_far = running_totals(load(hand.matches, start))
        before = so_far <= min(n, 2**15 - 1)
        passed, n = start + count_bits(bits_of(before)), n - highest(so_far & before)
        if passed < start + WIDTH:
            break
    for index in range(min(passed, table.now.lay_count), open_spots(table, hand.seat)):
        legal = bits_of(legal_faces(table, index, faces, hand.waived))
        if n < count_bits(legal):
            return placement_of(open_spot(table, index), hand.faces[nth_bit(legal, n)])
        n -= count_bits(legal)
    return NONE
