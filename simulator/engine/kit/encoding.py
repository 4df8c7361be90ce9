"""Encode positions and decisions as numbers, for training. docs/training.md has the format.

An *observation* is what one seat knows, as a flat array. An *action* is a choice, as an index below
ACTIONS. The *mask* has a 1 for each legal action. A *slot* is a tile's position among the distinct
tiles in the hand.

The table is seen through a square *window*. If it outgrows the window, it is shown in *pages*. Each
further page is centred on the first legal placement that no earlier page shows.
"""

from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core.grid import spot_at
from simulator.engine.core.limits import MAX_TILES
from simulator.engine.core.placements import (
    face_in,
    legal_faces,
    open_spot,
    open_spot_count,
    placement_of,
    spot_in,
)
from simulator.engine.core.samples import unseen_copies
from simulator.engine.core.scoring import score
from simulator.engine.core.state import (
    ACCEPT,
    COLOUR,
    COUNTER,
    KIND_SHIFT,
    MAX_SEATS,
    OFFER,
    OVER,
    PLACE,
    SECURE,
    Hand,
    Table,
)
from simulator.engine.core.table import can_secure, colour_is_free, coordinates
from simulator.engine.core.tiles import KIND_IN, NONE, NUMBER_OF, ROTATIONS, TILE_TYPES, faces_of
from simulator.engine.core.trades import can_offer_to, offer_of, recipient_in, tile_in
from simulator.engine.native.compiler import entry, inline, kernel
from simulator.engine.native.lanes import WIDTH, bits_of, lane, load
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.native.structs import Row, scratch

WINDOW = 32
_AREA = WINDOW * WINDOW
SLOTS = WIDTH // 4
#: A choice that is illegal in every phase.
INVALID = -2

#: The parts of an observation, in order, with their shapes.
PARTS = {
    "pieces": (3, WINDOW, WINDOW),
    "stacked": (WINDOW, WINDOW),
    "smartie": (WINDOW, WINDOW),
    "turn_placed": (WINDOW, WINDOW),
    "area_size": (WINDOW, WINDOW),
    "faces": (WIDTH, 2, 2),
    "copies": (SLOTS,),
    "unseen": (TILE_TYPES,),
    "known": (MAX_SEATS - 1, TILE_TYPES),
    "phase": (OVER + 1,),
    "clock": (2,),
    "seating": (4,),
    "next_seats": (4,),
    "kinds": (3,),
    "scores": (3,),
    "smarties": (MAX_SEATS,),
    "hand_sizes": (MAX_SEATS,),
    "trade": (4,),
    "window": (4,),
}
(
    _PIECES,
    _STACKED,
    _SMARTIE,
    _TURN_PLACED,
    _AREA_SIZE,
    _FACES,
    _COPIES,
    _UNSEEN,
    _KNOWN,
    _PHASE,
    _CLOCK,
    _SEATING,
    _NEXT_SEATS,
    _KINDS,
    _SCORES,
    _SMARTIES,
    _HAND_SIZES,
    _TRADE,
    _WINDOW,
    OBSERVATION_SIZE,
) = accumulate((int(np.prod(shape)) for shape in PARTS.values()), initial=0)

#: The first action of each kind. The placements start at 0.
SECURES, COLOURS, OFFERS, COUNTERS, ACCEPTS, PASS, NEXT_PAGE, ACTIONS = accumulate(
    (WIDTH * _AREA, MAX_TILES, 3, 2 * SLOTS, SLOTS, 1, 1, 1)
)

Observation = NDArray[np.int16]
Mask = NDArray[np.int8]


@inline
def _shows(left: int, top: int, x: int, y: int) -> bool:
    """Return whether the window at (left, top) holds all of the spot at (x, y)."""
    return (0 <= x - left < WINDOW - 1) & (0 <= y - top < WINDOW - 1)


@inline
def _is_placing(table: Table, hand: Hand) -> bool:
    return (table.now.phase == PLACE) & (table.now.asked == hand.seat)


@kernel
def window_of(table: Table, hand: Hand, page: int) -> tuple[int, int, bool]:
    """Return the x and y of a page's top left cell, and whether another page follows."""
    now = table.now
    left, top = (now.left + now.right + 1 - WINDOW) >> 1, (now.top + now.bottom + 1 - WINDOW) >> 1
    all_fits = max(now.right - now.left, now.bottom - now.top) + 5 <= WINDOW
    if all_fits or not _is_placing(table, hand):
        return left, top, False
    # The pages' centres lie at least half a window apart, so 96 tiles cannot overflow these rows.
    lefts, tops, pages = scratch(), scratch(), 1
    lefts[0], tops[0] = left, top
    for index in range(open_spot_count(table, hand.seat)):
        x, y = coordinates(table, open_spot(table, index))
        if not _on_a_page(lefts, tops, pages, x, y) and _legal_at(table, hand, index):
            lefts[pages], tops[pages] = x + 1 - WINDOW // 2, y + 1 - WINDOW // 2
            pages += 1
    page = min(page, pages - 1)
    return lefts[page], tops[page], page + 1 < pages


@inline
def _on_a_page(lefts: Row[int], tops: Row[int], pages: int, x: int, y: int) -> bool:
    shown = False
    for page in range(pages):
        shown |= _shows(lefts[page], tops[page], x, y)
    return shown


@inline
def _legal_at(table: Table, hand: Hand, index: int) -> int:
    return bits_of(legal_faces(table, index, load(hand.faces, 0), hand.waived))


@inline
def _relative_seat(table: Table, hand: Hand, seat: int) -> int:
    """Return how many seats after this hand's a seat comes."""
    return (seat + table.rules.players - hand.seat) % table.rules.players


@inline
def _slot_of(hand: Hand, tile: int) -> int:
    return count_bits(hand.tiles.types & (1 << tile) - 1)


@inline
def _tile_in_slot(hand: Hand, slot: int) -> int:
    """Return the tile in a slot, or TILE_TYPES if the slot is empty."""
    tiles = hand.tiles.types
    for _ in range(slot):
        tiles &= tiles - 1
    return lowest_bit(tiles | 1 << TILE_TYPES)


@kernel
def write_position(table: Table, hand: Hand, page: int, out: Observation, mask: Mask) -> None:
    """Fill in an observation and its mask. Both must be all zeros beforehand."""
    # Kinds are renumbered from the viewer's side, whose colour comes first. `places` maps them.
    now, sides, places = table.now, table.rules.sides, scratch()
    for place in range(3):
        side = (table.rules.side_of[hand.seat] + place) % sides if place < sides else 2
        places[now.colour[side]], out[_KINDS + place] = place, now.colour[side]
        out[_SCORES + place] = score(table, side) if place < sides else 0
    left, top, more = window_of(table, hand, page)
    shown = _write_table(table, left, top, places, out)
    out[_WINDOW], out[_WINDOW + 1] = left, top
    out[_WINDOW + 2], out[_WINDOW + 3] = page, now.visible - shown
    _write_tiles(table, hand, places, out)
    _write_status(table, hand, out)
    if _is_placing(table, hand):
        _write_placements(table, hand, left, top, mask)
        mask[NEXT_PAGE] = more
    elif now.asked == hand.seat and now.phase != OVER:
        _write_answers(table, hand, mask)


@inline
def _write_table(table: Table, left: int, top: int, places: Row[int], out: Observation) -> int:
    """Write the planes of the table, and return how many pieces the window shows."""
    now, shown = table.now, 0
    for y in range(max(now.top, top), min(now.bottom + 1, top + WINDOW)):
        for x in range(max(now.left, left), min(now.right + 1, left + WINDOW)):
            label = table.labels[spot_at(x, y)]
            if label:
                at, turn = (y - top) * WINDOW + x - left, (table.cells[spot_at(x, y)] >> 2) - 1
                out[_PIECES + places[label >> KIND_SHIFT] * _AREA + at] = 1
                out[_STACKED + at] = table.history.stacked[turn]
                out[_SMARTIE + at] = table.history.marked[turn]
                out[_TURN_PLACED + at], out[_AREA_SIZE + at] = (turn + 1, table.size[label])
                shown += 1
    return shown


@inline
def _write_tiles(table: Table, hand: Hand, places: Row[int], out: Observation) -> None:
    for slot in range(count_bits(hand.tiles.types)):
        tile = _tile_in_slot(hand, slot)
        out[_COPIES + slot] = hand.tiles.copies[tile]
        for turned in range(4):
            face = ROTATIONS[tile] >> 16 * turned & 0xFFFF
            if face:
                for corner in range(4):
                    kind = KIND_IN[4 * NUMBER_OF[face] + corner]
                    out[_FACES + 16 * slot + 4 * turned + corner] = places[kind] + 1
    for tile in range(TILE_TYPES):
        out[_UNSEEN + tile] = unseen_copies(table, hand, tile)
        for later in range(1, table.rules.players if table.rules.trading else 0):
            known = hand.known[(hand.seat + later) % table.rules.players]
            out[_KNOWN + (later - 1) * TILE_TYPES + tile] = known.copies[tile]


@inline
def _write_status(table: Table, hand: Hand, out: Observation) -> None:
    now, rules, past = table.now, table.rules, table.history
    out[_PHASE + now.phase] = 1
    turns_left = 0 if now.phase == OVER else rules.turns - now.turn
    out[_CLOCK], out[_CLOCK + 1] = now.turn, turns_left
    out[_SEATING], out[_SEATING + 1] = hand.seat, rules.players
    out[_SEATING + 2], out[_SEATING + 3] = (_relative_seat(table, hand, now.asked), now.picked)
    for ahead in range(min(4, turns_left)):
        out[_NEXT_SEATS + ahead] = 1 + _relative_seat(table, hand, rules.seat_on[now.turn + ahead])
    for seat in range(rules.players):
        out[_SMARTIES + _relative_seat(table, hand, seat)] = now.smarties[seat]
        out[_HAND_SIZES + _relative_seat(table, hand, seat)] = now.held[seat]
    partner = NONE if now.phase == OVER else past.trade_with[now.turn]
    if partner != NONE:
        out[_TRADE] = 1 + _relative_seat(table, hand, partner)
        out[_TRADE + 1] = 1 + past.offer_count[now.turn]
        out[_TRADE + 2] = 1 + past.counter_count[now.turn]
        offers = hand.seat == now.seat or (hand.seat == partner and now.phase == ACCEPT)
        if offers and now.phase <= ACCEPT:
            out[_TRADE + 3] = 1 + _slot_of(hand, hand.offered)


@inline
def _write_placements(table: Table, hand: Hand, left: int, top: int, mask: Mask) -> None:
    for index in range(open_spot_count(table, hand.seat)):
        x, y = coordinates(table, open_spot(table, index))
        legal = _legal_at(table, hand, index) if _shows(left, top, x, y) else 0
        while legal:
            mask[lowest_bit(legal) * _AREA + (y - top) * WINDOW + x - left] = 1
            legal &= legal - 1


@inline
def _write_answers(table: Table, hand: Hand, mask: Mask) -> None:
    phase, slots = table.now.phase, count_bits(hand.tiles.types)
    mask[PASS], mask[ACCEPTS] = phase != COLOUR, phase == ACCEPT
    for turn in range(table.now.placed if phase == SECURE else 0):
        mask[SECURES + turn] = can_secure(table, turn)
    for kind in range(1, 4 if phase == COLOUR else 0):
        mask[COLOURS + kind - 1] = colour_is_free(table, kind)
    for slot in range(slots):
        mask[COUNTERS + slot] = phase == COUNTER
        for later in range(1, 3 if phase == OFFER else 0):
            mask[OFFERS + (later - 1) * SLOTS + slot] = can_offer_to(table, (hand.seat + later) % 3)


@kernel
def choice_for(table: Table, hand: Hand, page: int, action: int) -> int:
    """Return the choice, legal or not, for an action. One of another phase gives INVALID."""
    now = table.now
    if now.phase == PLACE and 0 <= action < SECURES:
        left, top, _ = window_of(table, hand, page)
        x, y = left + action % WINDOW, top + action // WINDOW % WINDOW
        near = now.left - 2 <= x <= now.right + 1 and now.top - 2 <= y <= now.bottom + 1
        face = lane(faces_of(hand.tiles.types), action // _AREA)
        return placement_of(spot_at(x, y), face) if near and _shows(left, top, x, y) else INVALID
    if now.phase == SECURE and SECURES <= action < COLOURS:
        return action - SECURES
    if now.phase == COLOUR and COLOURS <= action < OFFERS:
        return action - COLOURS + 1
    if now.phase == OFFER and OFFERS <= action < COUNTERS:
        later, slot = (action - OFFERS) // SLOTS + 1, (action - OFFERS) % SLOTS
        return offer_of((hand.seat + later) % 3, _tile_in_slot(hand, slot))
    if now.phase == COUNTER and COUNTERS <= action < ACCEPTS:
        return _tile_in_slot(hand, action - COUNTERS)
    if now.phase == ACCEPT and ACCEPTS <= action <= PASS:
        return int(action == ACCEPTS)
    return NONE if action == PASS and now.phase != PLACE and now.phase != COLOUR else INVALID


@kernel
def action_for(table: Table, hand: Hand, page: int, choice: int) -> int:
    """Return the action for a legal choice, or NEXT_PAGE if this page does not show it."""
    phase = table.now.phase
    if phase == PLACE:
        left, top, _ = window_of(table, hand, page)
        x, y = coordinates(table, spot_in(choice))
        face = lowest_bit(bits_of(load(hand.faces, 0) == face_in(choice)))
        action = face * _AREA + (y - top) * WINDOW + x - left
        return action if _shows(left, top, x, y) else NEXT_PAGE
    if choice == NONE or (phase == ACCEPT and not choice):
        return PASS
    if phase == OFFER:
        later = _relative_seat(table, hand, recipient_in(choice))
        return OFFERS + (later - 1) * SLOTS + _slot_of(hand, tile_in(choice))
    if phase == COUNTER:
        return COUNTERS + _slot_of(hand, choice)
    if phase == COLOUR:
        return COLOURS + choice - 1
    return ACCEPTS if phase == ACCEPT else SECURES + choice


@entry
def has_next_page(table: Table, hand: Hand, page: int) -> bool:
    return window_of(table, hand, page)[2]


observe = entry(write_position)
decode = entry(choice_for)
encode = entry(action_for)
