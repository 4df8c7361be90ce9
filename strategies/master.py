"""Search from the opening to the end: playouts, then alpha-beta. More `effort` is stronger."""

from simulator import api
from simulator.api import Hand, Mind, Table
from strategies import (
    _alphabeta,
    _candidates,
    _halving,
    _moves,
    _planning,
    _playouts,
    _trading,
    _trials,
    expert,
)
from strategies import _features as f
from strategies._moves import Searcher, answer_in, move_of

DATA = ["weights.json"]
WEIGHTS = expert.WEIGHTS

PARAMETERS = api.Parameters()
expert.add_switches(PARAMETERS)
EFFORT = PARAMETERS.add("effort", 100, low=1, high=1_000_000)

#: By turns left, a turn's work for each unit of effort. Most games are decided in their last turns.
_WORK = api.Lookup([140] * 8 + [80] * 4 + [100] * 6 + [60] * 10 + [6] * (f.MAX_TURNS - 28))
_MIN_WORK = 600  # with less, it is better spent on evaluating more placements
_WORK_PER_ANSWER = 100  # the least with which a colour or a trade is searched
_TRADE_SHARE = 16  # a step of a trade gets this part of a turn's work
#: A note of the move that this turn's search chose, or 0 if there was no search.
_CHOSEN = _planning.THREAT_LEFT + 1


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    searcher, budget = _searcher(table, hand, mind), _budget(table, mind)
    api.notes(mind)[_CHOSEN] = 0
    if api.turn(table) < 2 or (budget < _MIN_WORK and not _sees_the_end(table, hand)):
        weights = f.weights_for(searcher.fitted, table)
        width = 4 + min(budget, _MIN_WORK) // 48
        return _planning.best_placement(table, hand, mind, weights, searcher.stacks, width)
    api.notes(mind)[_CHOSEN] = move = _best_move(table, hand, mind, searcher, budget)
    return answer_in(move)


@api.compiled
def choose_secure(table: Table, hand: Hand, mind: Mind) -> int:
    if not api.parameter(mind, expert.SECURE):
        return api.NONE
    if api.notes(mind)[_CHOSEN]:
        turn = _moves.secured_in(api.notes(mind)[_CHOSEN])
        if turn == api.NONE or api.can_secure(table, turn):  # a host may have changed the table
            return turn
    weights = f.weights_for(api.weights(mind), table)
    return _planning.best_securing(table, hand, mind, weights, expert.stacks(mind))


@api.compiled
def choose_colour(table: Table, hand: Hand, mind: Mind) -> int:
    searcher = _searcher(table, hand, mind)
    return _best_answer(table, hand, mind, searcher, _budget(table, mind))


@api.compiled
def choose_offer(table: Table, hand: Hand, mind: Mind) -> int:
    if not api.parameter(mind, expert.TRADE):
        return api.NONE
    searcher = _searcher(table, hand, mind)
    return _best_answer(table, hand, mind, searcher, _budget(table, mind) // _TRADE_SHARE)


# The search finds each step's answers from the phase. Without `trade`, nothing comes up to accept.
choose_counter = choose_accept = choose_offer
evaluate = expert.evaluate


@api.inline
def _searcher(table: Table, hand: Hand, mind: Mind) -> Searcher:
    seat, secures = api.seat(hand), api.parameter(mind, expert.SECURE) != 0
    return Searcher(api.weights(mind), seat, api.side_of(table, seat), expert.stacks(mind), secures)


@api.inline
def _budget(table: Table, mind: Mind) -> int:
    return int(api.parameter(mind, EFFORT)) * _WORK[api.turns_left(table)]


@api.kernel
def _sees_the_end(table: Table, hand: Hand) -> bool:
    """Whether the end is near, and no hidden tile matters: one seat holds them all."""
    unseen, most_held = 0, 0
    for tile in range(api.TILE_TYPES):
        unseen += api.unseen_copies(table, hand, tile)
    for seat in range(api.players(table)):
        most_held = max(most_held, api.tiles_held(table, seat) * (seat != api.seat(hand)))
    left = api.turns_left(table)
    return left == 0 or (unseen == most_held and left < _alphabeta.DEEPEST)


@api.kernel
def _best_move(table: Table, hand: Hand, mind: Mind, searcher: Searcher, budget: int) -> int:
    """A placement, and the securing after it."""
    if api.turns_left(table) == 0:
        last = _playouts.quick_placement(api.sample(table, hand, mind, 0), mind, searcher)[0]
        return move_of(last, api.NONE)
    moves, worths, exact = api.scratch(), api.scratch(), _sees_the_end(table, hand)
    room = 4
    # Alpha-beta refutes a poor placement cheaply, so it can afford more of them.
    while room < _candidates.MAX_PLACEMENTS and room * room * (6 if exact else 40) < budget:
        room += 1
    count = _candidates.placements(table, hand, mind, searcher, moves, worths, room)
    if exact:
        world = api.sample(table, hand, mind, 0)
        return _alphabeta.best_move(world, mind, searcher, moves, count, budget)
    with_securings = _candidates.add_securings(table, hand, mind, searcher, moves, worths, count)
    _halving.sort(moves, worths, with_securings)
    alive = min(with_securings, room)
    return _trials.best_move(table, hand, mind, searcher, moves, worths, alive, budget)


@api.kernel
def _best_answer(table: Table, hand: Hand, mind: Mind, searcher: Searcher, budget: int) -> int:
    """A colour or a step of a trade: `expert`'s, unless playouts find a better one."""
    if api.phase(table) == api.OFFER:
        usual = _trading.best_offer(table, hand, f.weights_for(searcher.fitted, table))
    else:
        usual = _moves.usual_answer(table, hand, mind, searcher)
    moves, worths = api.scratch(), api.scratch()
    count = _candidates.answers(table, hand, usual, moves, worths)
    if budget < _WORK_PER_ANSWER * count:
        return usual
    return answer_in(_trials.best_move(table, hand, mind, searcher, moves, worths, count, budget))
