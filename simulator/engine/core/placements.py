"""Count, list and index the legal placements of a turn.

A *placement* is `spot << 12 | face`. A face *fits* a spot if the basic rules allow it there, and is
*legal* if the house rules do too. The open spots are indexed with the lay spots first.

The order of placements must not change, because random choices depend on it. Lays come before
stacks. Within each they go by spot, as the table lists them, then by tile, then clockwise.
"""

from simulator.engine.core.grid import CELLS, kinds_beside
from simulator.engine.core.house import (
    AllowedQuery,
    add_spot,
    allowed_faces,
    ask_allowed,
    may_forbid,
)
from simulator.engine.core.state import BENEATH, BESIDE, PLACE, Hand, Table
from simulator.engine.core.streams import Stream, random_below
from simulator.engine.core.table import face_at, tiles_fit_turn
from simulator.engine.core.tiles import (
    ANY_FACE,
    FACE_BITS,
    NONE,
    faces_of,
)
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
from simulator.engine.native.primitives import count_bits, unlikely


@inline
def placement_of(spot: int, face: int) -> int:
    """Return the placement of a face, 0 to 4095, in a spot from `open_spot` or `spot_at`."""
    require((0 <= spot < CELLS) & (0 <= face <= ANY_FACE))
    return spot << FACE_BITS | face


@inline
def spot_in(placement: int) -> int:
    """Return the spot of a placement, or NONE for NONE. Any integer is accepted."""
    return placement >> FACE_BITS


@inline
def face_in(placement: int) -> int:
    """Return the face of a placement. Any integer is accepted."""
    return placement & ANY_FACE


@inline
def stack_match_bits(table: Table, spot: int) -> int:
    """Return the bits of which a face must have at least one to be stacked in this open spot."""
    if table.rules.stack_match == BESIDE:
        return kinds_beside(table.words[spot])
    return face_at(table, spot) if table.rules.stack_match == BENEATH else ANY_FACE


@inline
def stack_spot_count(table: Table, seat: int) -> int:
    """Return how many spots are open to this seat for stacking."""
    return open_spot_count(table, seat) - table.now.lay_count


@inline
def _count_matches(table: Table, hand: Hand, start: int) -> Lanes:
    """Return how many of the hand's faces have a match, in each of 32 lay spots from `start`."""
    match_bits = load(table.match_bits, start) & (numbered() < table.now.lay_count - start)
    tiles = count_bits(hand.tiles.types)
    fitting = spread(4 * tiles)
    for tile in range(tiles):
        for turned in range(4):
            fitting += (match_bits & hand.faces[4 * tile + turned]) == 0
    return fitting


@inline
def count_placements(table: Table, hand: Hand) -> None:
    """Set a hand's `faces`, `legal`, `waived` and `matches`, ready for its seat to place."""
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
    for i in range(stack_spot_count(table, hand.seat)):
        legal += count_bits(bits_of((faces & stack_match_bits(table, table.stacks[i])) != 0))
    hand.legal = legal
    if unlikely(table.rules.forbids):
        _count_allowed(table, hand)


@kernel
def _count_allowed(table: Table, hand: Hand) -> None:
    """Reduce the hand's counts to what the house rules allow. If that is nothing, waive them."""
    now, faces, spots = table.now, load(hand.faces, 0), open_spot_count(table, hand.seat)
    now.house_waived_on = legal = forbade = 0
    query = AllowedQuery()
    store(query.faces, 0, faces)
    for start in range(0, spots if may_forbid(table) else 0, WIDTH):
        query.count = 0
        for index in range(start, min(start + WIDTH, spots)):
            fitting = _fitting_faces(table, index, faces, hand.waived)
            add_spot(query, table, open_spot(table, index), bits_of(fitting))
        forbade |= ask_allowed(table, query)
        for at in range(query.count):
            legal += count_bits(query.kept[at])
        for at in range(min(query.count, now.lay_count - start)):
            hand.matches[start + at] = count_bits(query.kept[at])
    if legal:
        hand.legal, hand.house_forbade = legal, hand.house_forbade | forbade
    elif forbade:
        now.house_waived_on, hand.house_waived = now.placed, hand.house_waived + 1
        for start in range(0, now.lay_count, WIDTH):
            store(hand.matches, start, _count_matches(table, hand, start))


@inline
def spot_count(table: Table, stacks: bool) -> int:
    """Return how many spots are open for laying, plus those for stacking if `stacks` is true.

    The spots for laying have the lower indices.
    """
    return table.now.lay_count + (table.now.stack_count if stacks & table.rules.stacking else 0)


@inline
def open_spot_count(table: Table, seat: int) -> int:
    """Return how many spots are open to a seat. It needs a smartie for the stack spots."""
    return spot_count(table, table.now.smarties[seat] > 0)


@inline
def open_spot(table: Table, index: int) -> int:
    """Return the open spot with an index, from 0 to below `spot_count(table, True)`."""
    lays = table.now.lay_count
    require(index < lays or index < spot_count(table, True))
    return table.lays[index] if index < lays else table.stacks[index - lays]


@inline
def legal_faces(table: Table, index: int, faces: Lanes, waived: bool) -> Lanes:
    """Return a mask of the faces that may go in the open spot with this index, as in `open_spot`.

    If `waived` is true, a lay needs no match. This does not check who holds the tile, or has a
    smartie. The house rules judge each face as the next placement on this table. So on a draft that
    already has this turn's tile, they judge it for the next turn's seat.
    """
    require((0 <= index < table.now.lay_count) or (0 <= index < spot_count(table, True)))
    fitting = _fitting_faces(table, index, faces, waived)
    if may_forbid(table):
        return allowed_faces(table, open_spot(table, index), faces, fitting)
    return fitting


@inline
def _fitting_faces(table: Table, index: int, faces: Lanes, waived: bool) -> Lanes:
    if index >= table.now.lay_count:
        return (faces & stack_match_bits(table, open_spot(table, index))) != 0
    return faces != 0 if waived else (faces & table.match_bits[index]) != 0


@inline
def legal_faces_at(table: Table, hand: Hand, spot: int) -> Lanes:
    """Return a mask of the hand's faces that are legal in an open spot."""
    lay_bits = ANY_FACE if hand.waived else kinds_beside(table.words[spot])
    faces = load(hand.faces, 0)
    match_bits = stack_match_bits(table, spot) if table.cells[spot] else lay_bits
    return allowed_faces(table, spot, faces, (faces & match_bits) != 0)


@inline
def nth_bit(bits: int, n: int) -> int:
    """Return the index of the nth lowest set bit of a 32-bit number, counting n from 0."""
    at = 0
    for step in range(5):
        half = 16 >> step
        lower = count_bits(bits >> at & (1 << half) - 1)
        beyond = -int(n >= lower)
        n, at = n - (lower & beyond), at + (half & beyond)
    return at


@inline
def nth_placement(table: Table, hand: Hand, n: int) -> int:
    """Return the hand's nth legal placement, for n from 0 to below `legal_count`.

    The phase must be PLACE, and this turn's tile must not have been placed yet.
    """
    require((0 <= n < hand.legal) & (table.now.phase == PLACE) & tiles_fit_turn(table))
    faces, passed = load(hand.faces, 0), 0
    # Skip whole lay spots by their counts, 32 at a time. Then search spot by spot.
    for start in range(0, 0 if hand.waived else table.now.lay_count, WIDTH):
        so_far = running_totals(load(hand.matches, start))
        before = so_far <= min(n, 2**15 - 1)
        passed, n = start + count_bits(bits_of(before)), n - highest(so_far & before)
        if passed < start + WIDTH:
            break
    for index in range(min(passed, table.now.lay_count), open_spot_count(table, hand.seat)):
        legal = bits_of(legal_faces(table, index, faces, hand.waived))
        if n < count_bits(legal):
            return placement_of(open_spot(table, index), hand.faces[nth_bit(legal, n)])
        n -= count_bits(legal)
    return NONE


@inline
def random_placement(table: Table, hand: Hand, stream: Stream) -> int:
    """Return one of the hand's legal placements, each with the same probability."""
    return nth_placement(table, hand, random_below(stream, hand.legal))
