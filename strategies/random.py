"""Any legal placement and colour, each as likely as the next; now and then secures or trades."""

from simulator import api
from simulator.api import Hand, Mind, Table

PARAMETERS = api.Parameters()
SECURE = PARAMETERS.add("secure", 0.05, low=0, high=1)
TRADE = PARAMETERS.add("trade", 0.25, low=0, high=1)


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    return api.nth_placement(table, hand, api.draw(mind, api.legal_count(hand)))


@api.compiled
def choose_colour(table: Table, hand: Hand, mind: Mind) -> int:
    free = 0
    for kind in range(1, 4):
        free |= api.colour_is_free(table, kind) << kind
    return api.draw_bit(mind, free)


@api.compiled
def choose_secure(table: Table, hand: Hand, mind: Mind) -> int:
    chosen, count = api.NONE, 0
    if api.chance(mind, api.parameter(mind, SECURE)):
        for turn in range(api.tiles_placed(table)):
            if api.can_secure(table, turn):
                count += 1
                chosen = turn if api.draw(mind, count) == 0 else chosen
    return chosen


@api.compiled
def choose_offer(table: Table, hand: Hand, mind: Mind) -> int:
    if not api.chance(mind, api.parameter(mind, TRADE)):
        return api.NONE
    seats = 0
    for seat in range(api.players(table)):
        seats |= api.can_offer_to(table, seat) << seat
    return api.offer_of(api.draw_bit(mind, seats), api.draw_bit(mind, api.tiles_in(hand)))


@api.compiled
def choose_counter(table: Table, hand: Hand, mind: Mind) -> int:
    return api.draw_bit(mind, api.tiles_in(hand)) if api.draw(mind, 2) else api.NONE


@api.compiled
def choose_accept(table: Table, hand: Hand, mind: Mind) -> int:
    return api.draw(mind, 2)
