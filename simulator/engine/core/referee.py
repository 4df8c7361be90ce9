"""Decide whether a choice is legal, and if not, which rule it breaks.

A choice may come from any bot or record, so it may be any integer at all. `game/choices.py` has the
message for each code.
"""

from simulator.engine.core.grid import CELLS, ORIGIN, contacts_in, covered_in, kinds_beside
from simulator.engine.core.house import rules_against
from simulator.engine.core.placements import face_in, spot_in, stack_match_bits
from simulator.engine.core.state import ACCEPT, COLOUR, COUNTER, OFFER, PLACE, SECURE, Hand, Table
from simulator.engine.core.table import colour_is_free, coordinates, tiles_under
from simulator.engine.core.tiles import NONE, NUMBER_OF, TILE_TYPES, tile_of
from simulator.engine.core.trades import recipient_in, tile_in
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.primitives import lowest_bit

(
    LEGAL,
    GAME_OVER,
    NOT_A_CHOICE,
    NOT_IN_HAND,
    NOT_AT_ORIGIN,
    OVERHANG,
    HALF_OFFSET,
    FEW_CONTACTS,
    NO_MATCH_BESIDE,
    STACKING_OFF,
    NO_SMARTIE,
    ON_A_SMARTIE,
    FEW_TILES_UNDER,
    NO_STACK_MATCH,
    COLOUR_TAKEN,
    NO_SUCH_TILE,
    ALREADY_MARKED,
    HIDDEN_TILE,
    NOT_ANOTHER_SEAT,
    EMPTY_HANDED,
    FORBIDDEN,  # FORBIDDEN + n means that house rule n forbids it
) = range(21)


@kernel
def rule_broken(table: Table, hand: Hand, choice: int) -> int:
    """Return LEGAL, or the code of the rule that this answer to the current phase would break."""
    phase = table.now.phase
    if phase == PLACE:
        return _check_placement(table, hand, spot_in(choice), face_in(choice))
    if phase == SECURE:
        return LEGAL if choice == NONE else _check_securing(table, choice)
    if phase == COLOUR:
        free = colour_is_free(table, choice)
        return NOT_A_CHOICE if not 1 <= choice <= 3 else LEGAL if free else COLOUR_TAKEN
    if phase == OFFER:
        return LEGAL if choice == NONE else _check_offer(table, hand, choice)
    if phase == COUNTER:
        return LEGAL if choice == NONE or _holds(hand, choice) else NOT_IN_HAND
    if phase == ACCEPT:
        return LEGAL if 0 <= choice <= 1 else NOT_A_CHOICE
    return GAME_OVER


@inline
def _holds(hand: Hand, tile: int) -> bool:
    return 0 <= tile < TILE_TYPES and hand.tiles.copies[tile] > 0


@inline
def _check_placement(table: Table, hand: Hand, spot: int, face: int) -> int:
    if NUMBER_OF[face] == NONE or not 0 <= spot < CELLS:
        return NOT_A_CHOICE
    if not _holds(hand, tile_of(face)):
        return NOT_IN_HAND
    word = table.words[spot]
    stacked = covered_in(word) % 8 == 4
    if stacked and not table.rules.stacking:
        return STACKING_OFF
    if stacked and table.now.smarties[table.now.seat] <= 0:
        return NO_SMARTIE
    closed = why_closed(table, spot)
    if closed != LEGAL:
        return closed
    if stacked and not face & stack_match_bits(table, spot):
        return NO_STACK_MATCH
    if not (stacked or hand.waived or face & kinds_beside(word)):
        return NO_MATCH_BESIDE
    against = rules_against(table, spot, face)
    return FORBIDDEN + lowest_bit(against) if against else LEGAL


@inline
def why_closed(table: Table, spot: int) -> int:
    """Return the code of the rule that keeps every tile out of a spot, or LEGAL if it is open."""
    word = table.words[spot]
    if covered_in(word) == 4:
        return FEW_TILES_UNDER if tiles_under(table, spot) < table.rules.stack_min_tiles else LEGAL
    if covered_in(word):
        return ON_A_SMARTIE if covered_in(word) % 8 == 4 else OVERHANG
    if not table.rules.half_offsets:
        x, y = coordinates(table, spot)
        if (x | y) & 1 and contacts_in(word):
            return HALF_OFFSET
    if contacts_in(word) >= table.rules.min_contacts:
        return LEGAL
    return FEW_CONTACTS if table.now.placed else LEGAL if spot == ORIGIN else NOT_AT_ORIGIN


@inline
def _check_securing(table: Table, turn: int) -> int:
    if not 0 <= turn < table.now.placed:
        return NO_SUCH_TILE
    if table.history.marked[turn]:
        return ALREADY_MARKED
    return LEGAL if table.history.visible[turn] else HIDDEN_TILE


@inline
def _check_offer(table: Table, hand: Hand, offer: int) -> int:
    recipient = recipient_in(offer)
    if not 0 <= recipient < table.rules.players or recipient == table.now.seat:
        return NOT_ANOTHER_SEAT
    if table.now.held[recipient] == 0:
        return EMPTY_HANDED
    return LEGAL if _holds(hand, tile_in(offer)) else NOT_IN_HAND
