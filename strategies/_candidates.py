"""The moves that a search chooses among, each with its worth before any search."""

from simulator import api
from simulator.api import Hand, Mind, Row, Table
from strategies import _features as f
from strategies import _full, _moves, _planning
from strategies._moves import Searcher, answer_in, move_of
from strategies._quick import choice_in, worth_in

MAX_PLACEMENTS = 48
_SECURED_PLACEMENTS = 4  # each adds up to four moves, and a row holds 64
_HEAD_START = 4 * f.POINT


@api.kernel
def placements(
    table: Table,
    hand: Hand,
    mind: Mind,
    searcher: Searcher,
    moves: Row[int],
    worths: Row[int],
    room: int,
) -> int:
    """The `room` best of twice as many by the full evaluation, in order. Return how many."""
    ranked, weights = api.scratch(), f.weights_for(searcher.fitted, table)
    count = _planning.rank(table, hand, mind, weights, searcher.stacks, ranked, min(2 * room, 64))
    for i in range(min(count, room)):
        moves[i], worths[i] = move_of(choice_in(ranked[i]), api.NONE), worth_in(ranked[i])
    return min(count, room)


@api.kernel
def add_securings(
    table: Table,
    hand: Hand,
    mind: Mind,
    searcher: Searcher,
    moves: Row[int],
    worths: Row[int],
    count: int,
) -> int:
    """Add the first placements again, securing each tile under the next seat's best stack."""
    weights, stacks = f.weights_for(searcher.fitted, table), searcher.stacks
    for i in range(min(count, _SECURED_PLACEMENTS) if searcher.secures else 0):
        world, placement = api.sample(table, hand, mind, 0), answer_in(moves[i])
        api.answer(world, placement)
        after, kept = api.table_of(world), api.hand_of(world, searcher.seat)
        if api.phase(after) != api.SECURE:
            continue
        bare, threat = _full.worth_now(after, kept, mind, weights, stacks)
        serious = threat.spot != api.NONE and threat.excess > 0
        tiles = _moves.tiles_under(after, threat.spot) if serious else 0
        while tiles:
            draft, turn = api.draft_of(after, mind, 0), _moves.first_turn_in(tiles)
            api.secure(draft, turn)
            gain = _full.worth_now(api.table_of(draft), kept, mind, weights, stacks)[0] - bare
            moves[count], worths[count] = move_of(placement, turn), worths[i] + gain
            count, tiles = count + 1, tiles >> 8
    return count


@api.inline
def _is_answer(table: Table, hand: Hand, answer: int) -> bool:
    """Whether it is a free colour, a reply in a trade, or making no offer."""
    if api.phase(table) == api.COLOUR:
        return 1 <= answer <= 3 and api.colour_is_free(table, answer)
    if api.phase(table) == api.ACCEPT:
        return 0 <= answer <= 1
    if answer == api.NONE:
        return True
    return api.phase(table) == api.COUNTER and api.copies_in(hand, answer) > 0


@api.kernel
def answers(table: Table, hand: Hand, usual: int, moves: Row[int], worths: Row[int]) -> int:
    """Every colour, or every answer in a trade. The `usual` one has a head start."""
    count = 0
    for answer in range(api.NONE, api.TILE_TYPES):
        if _is_answer(table, hand, answer):
            moves[count] = move_of(answer, api.NONE)
            count += 1
        elif api.phase(table) == api.OFFER and api.copies_in(hand, answer):
            for partner in range(api.players(table)):
                if api.can_offer_to(table, partner):
                    moves[count] = move_of(api.offer_of(partner, answer), api.NONE)
                    count += 1
    for i in range(count):
        worths[i] = _HEAD_START if answer_in(moves[i]) == usual else 0
    return count
