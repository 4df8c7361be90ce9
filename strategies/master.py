"""Search from the opening to the end: playouts, then alpha-beta. More `effort` is stronger."""

from simulator import api
from simulator.api import Hand, Mind, Row, Table
from strategies import _alphabeta, _candidates, _halving, _moves, _planning, _trading, _trials, _playouts, expert
from strategies import _features as f
from strategies._moves import Searcher, knob

DATA = ["expert_weights.json"]

PARAMETERS = api.Parameters()
expert.add_switches(PARAMETERS)
EFFORT = PARAMETERS.add("effort", 100, low=1, high=1_000_000)
K = dict(early=4, mid=8, late=140, end=200, plies=4, lateplies=8, width=1, other=0, wait=3, guess=3, cand=15, race=20, pen=2, sec=3, lmr=2, least=1, settle=1000, deep=10, finals=4, late2=100)
for _i in range(10):
    PARAMETERS.add(f"k{_i}", 0, low=0, high=2**53)
_PLANNED = 1


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    return _placement(table, hand, mind, expert.FITTED)


@api.compiled
def choose_secure(table: Table, hand: Hand, mind: Mind) -> int:
    if not api.parameter(mind, expert.SECURE):
        return api.NONE
    if api.notes(mind)[_PLANNED]:
        return _moves.secured_in(api.notes(mind)[_PLANNED])
    return _planning.best_securing(table, hand, mind, f.weights_for(expert.FITTED, table), expert.stacks(mind))


@api.compiled
def choose_colour(table: Table, hand: Hand, mind: Mind) -> int:
    if api.phase(table) != api.COLOUR and not api.parameter(mind, expert.TRADE):
        return api.NONE
    return _answer(table, hand, mind, expert.FITTED)

choose_offer = choose_counter = choose_accept = choose_colour


@api.inline
def _searcher(table: Table, hand: Hand, mind: Mind, fitted: Row[int]) -> Searcher:
    seat, secures = api.seat(hand), api.parameter(mind, expert.SECURE) != 0
    return Searcher(fitted, seat, api.side_of(table, seat), expert.stacks(mind), secures)


@api.inline
def _budget(table: Table, mind: Mind) -> int:
    left = api.turns_left(table)
    share = knob(mind, 3) if left < 8 else knob(mind, 2) if left < 12 else knob(mind, 19) if left < 18 else knob(mind, 1) if left < 28 else knob(mind, 0)
    return int(api.parameter(mind, EFFORT)) * share


@api.inline
def _turns_ahead(table: Table, mind: Mind) -> int:
    left = api.turns_left(table)
    return left if left < max(10, knob(mind, 17)) else knob(mind, 5) if left < 18 else knob(mind, 4)


@api.kernel
def _answer(table: Table, hand: Hand, mind: Mind, fitted: Row[int]) -> int:
    searcher, budget = _searcher(table, hand, mind, fitted), _budget(table, mind) * knob(mind, 7) // 100
    if api.phase(table) == api.OFFER:
        usual = _trading.best_offer(table, hand, f.weights_for(fitted, table))
    else:
        usual = _moves.usual_answer(table, hand, mind, searcher)
    moves, worths = api.scratch(), api.scratch()
    count = _candidates.answers(table, hand, usual, moves, worths)
    if budget < 100 * count:
        return usual
    turns = _turns_ahead(table, mind)
    return _moves.answer_in(_trials.best_move(table, hand, mind, searcher, moves, worths, count, turns, 1, budget))


@api.kernel
def _placement(table: Table, hand: Hand, mind: Mind, fitted: Row[int]) -> int:
    searcher, budget = _searcher(table, hand, mind, fitted), _budget(table, mind)
    weights, left = f.weights_for(fitted, table), api.turns_left(table)
    api.notes(mind)[_PLANNED] = 0
    known = left < 8 and api.players(table) == 2
    if api.turn(table) < 2 or (budget < 400 and not known and left > 0):
        return _planning.best_placement(table, hand, mind, weights, searcher.stacks, min(max(3, budget // 11), 32))
    if left == 0:
        api.notes(mind)[_PLANNED] = 1
        return _playouts.quick_placement(api.sample(table, hand, mind, 0), mind, searcher)[0]
    room = 4
    while room < (32 if known else 48) and room * room * knob(mind, 10) < budget:
        room += 1
    moves, worths = api.scratch(), api.scratch()
    count = _candidates.placements(table, hand, mind, searcher, moves, worths, min(2 * room, 64) if known else room)
    if known:
        move = _alphabeta.best_move(api.sample(table, hand, mind, 0), mind, searcher, moves, count, budget)
    else:
        _halving.sort(moves, worths, _candidates.add_securings(table, hand, mind, searcher, moves, worths, count))
        width = knob(mind, 6) if left < knob(mind, 17) else 1
        move = _trials.best_move(table, hand, mind, searcher, moves, worths, count, _turns_ahead(table, mind), width, budget)
    api.notes(mind)[_PLANNED] = move
    return _moves.answer_in(move)
