"""Lists the moves that `master` chooses among, and finds the best while tiles are hidden.

Candidates are kept in two parallel rows: `moves`, and their `worths` before any search.
"""

from simulator import api
from simulator.api import Hand, Mind, Row, Table
from strategies import _alphabeta, _decisions, _full, _last_round, _search
from strategies import _features as f
from strategies._quick import choice_in, worth_in
from strategies._search import Searcher, answer_in, move_of

MAX_PLACEMENTS = 48
_SECURED_PLACEMENTS = 4  # each adds up to four moves, and a row holds 64
_HEAD_START = 4 * f.POINT

_PRIOR = 20  # A move's worth before the search counts as this many playouts.
_FINALISTS = 4  # Alpha-beta replaces the playouts only once this few moves remain.
_ENDGAME_TURNS = 10  # With fewer turns left, a playout goes to the game's end.
#: With fewer turns left than the first, a playout goes on until only the second are left.
_LATE_TURNS, _LEFT_AFTER_LATE = 28, 11


@api.kernel
def list_placements(
    table: Table,
    hand: Hand,
    mind: Mind,
    searcher: Searcher,
    moves: Row[int],
    worths: Row[int],
    limit: int,
) -> int:
    """List the `limit` best placements by full worth, out of twice as many. Return how many."""
    ranked, weights = api.scratch(), f.weights_for(searcher.all_weights, table)
    count = _decisions.rank(table, hand, mind, weights, searcher.stacks, ranked, min(2 * limit, 64))
    for i in range(min(count, limit)):
        moves[i], worths[i] = move_of(choice_in(ranked[i]), api.NONE), worth_in(ranked[i])
    return min(count, limit)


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
    """Append versions of the best placements that secure a tile under the next rival's best stack.

    Returns the new number of candidates.
    """
    if not searcher.secures:
        return count
    weights, stacks = f.weights_for(searcher.all_weights, table), searcher.stacks
    for i in range(min(count, _SECURED_PLACEMENTS)):
        world, placement = api.sample(table, hand, mind, 0), answer_in(moves[i])
        api.answer(world, placement)
        after, kept = api.table_of(world), api.hand_of(world, searcher.seat)
        if api.phase(after) != api.SECURE:
            continue
        unsecured, threat = _full.worth_now(after, kept, mind, weights, stacks)
        serious = threat.spot != api.NONE and threat.excess > 0
        tiles = _search.tiles_under(after, threat.spot) if serious else 0
        while tiles:
            turn = _search.first_turn_in(tiles)
            gain = _full.worth_secured(after, kept, mind, weights, turn, stacks) - unsecured
            moves[count], worths[count] = move_of(placement, turn), worths[i] + gain
            count, tiles = count + 1, tiles >> 8
    return count


@api.inline
def _is_simple_answer(table: Table, hand: Hand, answer: int) -> bool:
    """Return whether this is a legal colour, a legal reply in a trade, or the answer "no offer"."""
    if api.phase(table) == api.COLOUR:
        return 1 <= answer <= 3 and api.colour_is_free(table, answer)
    if api.phase(table) == api.ACCEPT:
        return 0 <= answer <= 1
    if answer == api.NONE:
        return True
    return api.phase(table) == api.COUNTER and api.copies_in(hand, answer) > 0


@api.kernel
def list_answers(table: Table, hand: Hand, default: int, moves: Row[int], worths: Row[int]) -> int:
    """List every colour, or every answer in a trade, favouring `default`. Return how many."""
    count = 0
    for answer in range(api.NONE, api.TILE_TYPES):
        if _is_simple_answer(table, hand, answer):
            moves[count] = move_of(answer, api.NONE)
            count += 1
        elif api.phase(table) == api.OFFER and api.copies_in(hand, answer):
            for partner in range(api.players(table)):
                if api.can_offer_to(table, partner):
                    moves[count] = move_of(api.offer_of(partner, answer), api.NONE)
                    count += 1
    for i in range(count):
        worths[i] = _HEAD_START if answer_in(moves[i]) == default else 0
    return count


@api.inline
def _turns_ahead(table: Table) -> int:
    """Return a playout's length. Early on, or with three sides, a long one is mostly noise."""
    left = api.turns_left(table)
    if left < _ENDGAME_TURNS:
        return left
    if api.sides(table) == 3:
        return 3
    return max(left - _LEFT_AFTER_LATE, 8) if left < _LATE_TURNS else 4


@api.inline
def _width_for(table: Table, budget: int) -> int:
    """Return a width for alpha-beta that leaves time for many worlds. 1 means a plain playout."""
    left, width = api.turns_left(table), 1
    is_suited = api.phase(table) == api.PLACE and api.sides(table) == 2
    while is_suited and 0 < left < _ENDGAME_TURNS and budget >= 120 * left * left:
        width, budget = width + 1, budget // 4
    return width


@api.kernel
def best_move(
    table: Table,
    hand: Hand,
    mind: Mind,
    searcher: Searcher,
    moves: Row[int],
    worths: Row[int],
    remaining: int,
    budget: int,
) -> int:
    """Return the best of the first `remaining` moves, by sequential halving on sampled worlds.

    Both rows are overwritten.
    """
    horizon = api.turn(table) + _turns_ahead(table)
    worlds = _alphabeta.prepare(api.sample(table, hand, mind, 0), mind)
    is_last_round = _last_round.has_begun(table) and api.phase(table) == api.PLACE
    width = _last_round.width_for(budget) if is_last_round else _width_for(table, budget)
    for i in range(remaining):
        worths[i] = worths[i] // 16 if is_last_round else worths[i] * _PRIOR
    while remaining > 1:
        for_later = budget - budget // _search.halving_rounds(remaining)
        while budget > max(for_later, 0):
            # All the moves meet the same hidden tiles, so that luck cancels out.
            world = api.sample(table, hand, mind, 0)
            for i in range(remaining):
                copy = api.copy_of(world, mind, 1)
                if is_last_round:
                    _search.make_move(copy, mind, searcher, moves[i])
                    worth = _last_round.play_out(copy, mind, searcher, width)
                    work = _last_round.LINE_WORK
                elif width > 1 and remaining <= _FINALISTS:
                    found = _alphabeta.search(worlds, mind, searcher, moves, i, i + 1, width, 0)
                    worth, work = found[1], found[2]
                else:
                    _search.make_move(copy, mind, searcher, moves[i])
                    worth, work = _search.play_out(copy, mind, searcher, horizon)
                worths[i] += worth
                budget -= work + _search.MOVE_WORK
        _search.sort_by_total(moves, worths, remaining)
        remaining = (remaining + 1) // 2
    return moves[0]
