"""The placement that leaves the best lead: for bots, and for playouts."""

from ctypes import c_int16, c_int32, c_uint32
from typing import Annotated

from simulator.engine.core.choosing import any_placement
from simulator.engine.core.limits import MAX_TILES
from simulator.engine.core.placements import (
    legal_faces,
    nth_bit,
    open_spot,
    open_spots,
    placement_of,
    stacks_open_to,
)
from simulator.engine.core.state import Hand, Table
from simulator.engine.core.streams import Stream, below
from simulator.engine.core.tiles import NONE
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    HALF,
    LOWEST,
    WIDTH,
    Lanes,
    bits_of,
    highest,
    lane,
    load,
    maximum,
    spread,
    store,
    where,
)
from simulator.engine.native.primitives import count_bits, lowest_bit, rarely
from simulator.engine.native.structs import Row, Struct, struct
from simulator.engine.preview.bounds import may_lead_by, stakes_of
from simulator.engine.preview.fans import Fan, KeptFan, fan_of, keep_fan, one_face
from simulator.engine.preview.leads import lead_elsewhere, lead_near, lead_of, scores_of_some
from simulator.engine.preview.shores import Shore, allowed_along, matches_along
from simulator.engine.preview.sites import Site
from simulator.engine.preview.surveys import survey, survey_shore

_MAX_SPOTS = 16 * MAX_TILES + 1
#: No two leads differ by so much, and a lead less this still fits a lane.
_MAX_PRICE = 10_000


@struct
class Best(Struct):
    """The placements with the highest value so far, in the order in which they were weighed."""

    value: int
    count: int
    spots: Annotated[Row[int], c_int32 * _MAX_SPOTS]
    lanes: Annotated[Row[int], c_uint32 * _MAX_SPOTS]
    # Scratch: the hand's faces, and each one's values along a shore.
    fan: KeptFan
    by_face: Annotated[Row[int], c_int16 * (WIDTH * WIDTH)]


@inline
def _weigh(best: Best, spot: int, values: Lanes, legal: Lanes) -> None:
    """Note the values of a spot's faces."""
    values = where(legal, values, LOWEST)
    if bits_of(values >= best.value):
        top = highest(values)
        count = best.count if top == best.value else 0
        best.spots[count], best.lanes[count] = spot, bits_of(values == top)
        best.value, best.count = top, count + 1


@inline
def _pick_best(best: Best, hand: Hand, stream: Stream) -> int:
    """One of the best placements, each as likely as the next, or NONE. It costs one draw."""
    ties = 0
    for i in range(best.count):
        ties += count_bits(best.lanes[i])
    if ties == 0:  # a bot may ask about a hand that has no legal placement here
        return NONE
    n, i = below(stream, ties), 0
    while n >= count_bits(best.lanes[i]):
        n -= count_bits(best.lanes[i])
        i += 1
    return placement_of(best.spots[i], hand.faces[nth_bit(best.lanes[i], n)])


@kernel
def _weigh_lays(best: Best, table: Table, hand: Hand, shore: Shore, start: int) -> None:
    """Weigh up to 32 spots at once, face by face."""
    survey_shore(shore, table, start)
    side, faces = table.rules.side_of[hand.seat], bits_of(load(hand.faces, 0) != 0)
    top, left = spread(LOWEST), faces
    while left:
        at = lowest_bit(left)
        left &= left - 1
        values = lead_near(table, shore, one_face(best.fan, at), side)
        values = where(matches_along(shore, hand.faces[at], hand.waived), values, LOWEST)
        store(best.by_face, WIDTH * at, values)
        top = maximum(top, values)
    elsewhere = lead_elsewhere(table, shore, one_face(best.fan, 0), side)
    if rarely(shore.judged_on != 0):
        top = _strike_forbidden(best, hand, shore, elsewhere)
    leads = top + ((top != LOWEST) & elsewhere)
    value = highest(leads)
    if value >= best.value:
        best.value, best.count = value, best.count if value == best.value else 0
        lanes = 4 * count_bits(hand.tiles.types)
        low, high = _tied(best, top, 0, min(lanes, HALF)), _tied(best, top, HALF, lanes)
        spots = bits_of(leads == value)
        while spots:
            index = lowest_bit(spots)
            spots &= spots - 1
            best.spots[best.count] = table.lays[start + index]
            best.lanes[best.count] = (lane(low, index) & 0xFFFF | lane(high, index) << HALF) & faces
            best.count += 1


@kernel
def _strike_forbidden(best: Best, hand: Hand, shore: Shore, elsewhere: Lanes) -> Lanes:
    """Ask the house rules from the top down, until the best are allowed. Return each spot's top."""
    faces, value = bits_of(load(hand.faces, 0) != 0), -LOWEST - 1
    while True:
        top, left = spread(LOWEST), faces
        while left:
            at = lowest_bit(left)
            left &= left - 1
            values = load(best.by_face, WIDTH * at)
            tied = (values != LOWEST) & (values + elsewhere == value)
            if bits_of(tied):
                values = where(tied & ~allowed_along(shore, hand.faces[at], tied), LOWEST, values)
                store(best.by_face, WIDTH * at, values)
            top = maximum(top, values)
        asked, value = value, highest(top + ((top != LOWEST) & elsewhere))
        if value == asked or value < best.value:
            return top


@inline
def _tied(best: Best, top: Lanes, start: int, end: int) -> Lanes:
    """For each spot, a bit for each of up to sixteen faces that has its top value."""
    tied = spread(0)
    for at in range(end - 1, start - 1, -1):
        tied += tied - (load(best.by_face, WIDTH * at) == top)
    return tied


@inline
def _weigh_stacks(best: Best, table: Table, side: int, site: Site, fan: Fan, price: int) -> None:
    stakes = stakes_of(table, side, fan)
    for index in range(table.now.stack_count):
        spot = table.stacks[index]
        if may_lead_by(table, spot, stakes, best.value + price):
            survey(site, table, spot, False)
            leads = lead_near(table, site, fan, side) + lead_elsewhere(table, site, fan, side)
            legal = legal_faces(table, table.now.lay_count + index, fan.faces, False)
            _weigh(best, spot, leads - price, legal)


@kernel
def _weigh_each(best: Best, table: Table, hand: Hand, site: Site, fan: Fan, price: int) -> None:
    """The slow way, for house points: those have no bound."""
    for index in range(open_spots(table, hand.seat)):
        spot, legal = open_spot(table, index), legal_faces(table, index, fan.faces, hand.waived)
        if bits_of(legal):
            survey(site, table, spot, False)
            scores = scores_of_some(table, site, fan, legal)
            leads = lead_of(table, table.rules.side_of[hand.seat], scores)
            _weigh(best, spot, leads - (price if table.cells[spot] else 0), legal)


@kernel
def greedy_placement(
    table: Table, hand: Hand, stream: Stream, site: Site, shore: Shore, best: Best, price: int
) -> int:
    """The placement that leaves the best lead, a stack counting `price` less; ties at random."""
    if table.now.turn < 2:
        return any_placement(table, hand, stream)
    fan = fan_of(table, load(hand.faces, 0))
    best.value, best.count = LOWEST + 1, 0
    price = max(min(price, _MAX_PRICE), -_MAX_PRICE)
    if rarely(table.rules.gives_points):
        _weigh_each(best, table, hand, site, fan, price)
        return _pick_best(best, hand, stream)
    keep_fan(best.fan, fan)
    for start in range(0, table.now.lay_count, WIDTH):
        _weigh_lays(best, table, hand, shore, start)
    if stacks_open_to(table, hand.seat):
        _weigh_stacks(best, table, table.rules.side_of[hand.seat], site, fan, price)
    return _pick_best(best, hand, stream)
