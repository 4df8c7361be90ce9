"""Search from the opening to the end: playouts, then alpha-beta. More `effort` is stronger."""

from simulator import api
from simulator.api import Hand, Mind, Table
from strategies import _alphabeta, _candidates, _decisions, _last_round, _search, _weights, expert
from strategies import _features as f
from strategies._search import Searcher, answer_in, move_of

DATA = ["weights.json"]
WEIGHTS = api.WeightsByRules(_weights.for_search)

PARAMETERS = api.Parameters()
expert.add_switches(PARAMETERS)
EFFORT = PARAMETERS.add("effort", 100, low=1, high=1_000_000)

#: By turns left, a turn's work for each unit of effort. Most games are decided in their last turns.
_WORK = api.Lookup(
    [240] * 6 + [155] * 2 + [32] * 4 + [60] * 6 + [42] * 10 + [7] * (f.MAX_TURNS - 28)
)
_MIN_WORK = 600  # A smaller budget is better spent on evaluating more placements than on searching.
_WORK_PER_ANSWER = 100  # A colour or a trade is searched only with this much for each answer.
_TRADE_DIVISOR = 16  # A step of a trade gets a turn's work divided by this.
#: The note that holds the move that this turn's search chose, or 0 if there was no search.
_MOVE_NOTE = expert.GAVE_UP_NOTE + 1


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    searcher, budget = _searcher(table, hand, mind), _budget(table, mind)
    api.notes(mind)[_MOVE_NOTE] = 0
    placement = expert.given_up(table, hand, mind)
    if placement != api.NONE:
        return placement
    is_endgame = _last_round.has_begun(table) or _can_search_exactly(table, hand)
    if api.turn(table) < 2 or (budget < _MIN_WORK and not is_endgame):
        weights = f.weights_for(searcher.all_weights, table)
        width = 4 + min(budget, _MIN_WORK) // 48
        return _decisions.best_placement(table, hand, mind, weights, searcher.stacks, width)
    api.notes(mind)[_MOVE_NOTE] = move = _best_move(table, hand, mind, searcher, budget)
    return answer_in(move)


@api.compiled
def choose_secure(table: Table, hand: Hand, mind: Mind) -> int:
    if not expert.secures(mind):
        return api.NONE
    if api.notes(mind)[_MOVE_NOTE]:
        turn = _search.secured_in(api.notes(mind)[_MOVE_NOTE])
        # A bot that has loaded this one may have changed the table since the search.
        if turn == api.NONE or api.can_secure(table, turn):
            return turn
    weights = expert.weights_now(table, mind)
    return _decisions.best_securing(table, hand, mind, weights, expert.stacks(mind))


@api.compiled
def choose_colour(table: Table, hand: Hand, mind: Mind) -> int:
    searcher = _searcher(table, hand, mind)
    return _best_answer(table, hand, mind, searcher, _budget(table, mind))


@api.compiled
def choose_offer(table: Table, hand: Hand, mind: Mind) -> int:
    if not api.parameter(mind, expert.TRADE):
        return api.NONE
    searcher = _searcher(table, hand, mind)
    return _best_answer(table, hand, mind, searcher, _budget(table, mind) // _TRADE_DIVISOR)


# One function serves each step of a trade. With `trade=false` there is never anything to accept.
choose_counter = choose_accept = choose_offer
evaluate = expert.evaluate


@api.inline
def _searcher(table: Table, hand: Hand, mind: Mind) -> Searcher:
    seat, gives_up = api.seat(hand), api.parameter(mind, expert.GIVE_UP) != 0
    side, stacks, secures = api.side_of(table, seat), expert.stacks(mind), expert.secures(mind)
    return Searcher(api.weights(mind), seat, side, stacks, secures, gives_up)


@api.inline
def _budget(table: Table, mind: Mind) -> int:
    return int(api.parameter(mind, EFFORT)) * _WORK[api.turns_left(table)]


@api.kernel
def _can_search_exactly(table: Table, hand: Hand) -> bool:
    """Return whether this is the last turn, or two sides are near the end and know the hands."""
    unseen, max_held = 0, 0
    for tile in range(api.TILE_TYPES):
        unseen += api.unseen_copies(table, hand, tile)
    for seat in range(api.players(table)):
        if seat != api.seat(hand):
            max_held = max(max_held, api.tiles_held(table, seat))
    left, is_deducible = api.turns_left(table), api.sides(table) == 2 and unseen == max_held
    return left == 0 or (is_deducible and left < _alphabeta.MAX_DEPTH)


@api.kernel
def _best_move(table: Table, hand: Hand, mind: Mind, searcher: Searcher, budget: int) -> int:
    """Search for the best placement, together with the tile to secure after it."""
    if api.turns_left(table) == 0:
        last = _search.quick_placement(api.sample(table, hand, mind, 0), mind, searcher)[0]
        return move_of(last, api.NONE)
    moves, worths, exact = api.scratch(), api.scratch(), _can_search_exactly(table, hand)
    # A search to the end refutes a poor placement cheaply, so it can afford more of them.
    limit, cost = 4, 6 if exact or _last_round.has_begun(table) else 40
    while limit < _candidates.MAX_PLACEMENTS and limit * limit * cost < budget:
        limit += 1
    count = _candidates.list_placements(table, hand, mind, searcher, moves, worths, limit)
    if exact:
        world = api.sample(table, hand, mind, 0)
        return _alphabeta.best_move(world, mind, searcher, moves, count, budget)
    with_securings = _candidates.add_securings(table, hand, mind, searcher, moves, worths, count)
    _search.sort_by_total(moves, worths, with_securings)
    remaining = min(with_securings, limit)
    return _candidates.best_move(table, hand, mind, searcher, moves, worths, remaining, budget)


@api.kernel
def _best_answer(table: Table, hand: Hand, mind: Mind, searcher: Searcher, budget: int) -> int:
    """Choose a colour or answer a step of a trade as `expert` does, unless playouts find better."""
    if api.phase(table) == api.OFFER:
        default = _decisions.best_offer(table, hand, f.weights_for(searcher.all_weights, table))
    else:
        default = _search.default_answer(table, hand, mind, searcher)
    moves, worths = api.scratch(), api.scratch()
    count = _candidates.list_answers(table, hand, default, moves, worths)
    if budget < _WORK_PER_ANSWER * count:
        return default
    return answer_in(
        _candidates.best_move(table, hand, mind, searcher, moves, worths, count, budget)
    )
