"""Search from the opening to the end: short playouts, then alpha-beta. More `effort` is stronger."""

from simulator import api
from simulator.api import Hand, Mind, Row, Table, World
from strategies import _alphabeta, _full, _moves, _planning, _playouts, _quick, expert, mcts
from strategies import _features as f
from strategies._moves import Searcher, knob, move_of
from strategies._quick import choice_in, worth_in

DATA = ["expert_weights.json"]

PARAMETERS = api.Parameters()
expert.add_switches(PARAMETERS)
EFFORT = PARAMETERS.add("effort", 100, low=1, high=1_000_000)
for _n, _v in dict(early=15, mid=25, late=40, end=50, plies=4, lateplies=4, latewidth=1, prior=4, late2=40, tree=0, cand=12, nsec=3).items():
    PARAMETERS.add(_n, _v, low=0, high=100000)
PLANNED = 1

choose_colour = expert.choose_colour
choose_offer = expert.choose_offer
choose_counter = expert.choose_counter
choose_accept = expert.choose_accept


@api.compiled
def choose_secure(table: Table, hand: Hand, mind: Mind) -> int:
    if not api.parameter(mind, expert.SECURE):
        return api.NONE
    if api.notes(mind)[PLANNED]:
        return _moves.secured_in(api.notes(mind)[PLANNED])
    return _planning.best_securing(table, hand, mind, f.weights_for(expert.FITTED, table), expert.stacks(mind))


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    return _choose(table, hand, mind, expert.FITTED)


@api.kernel
def _choose(table: Table, hand: Hand, mind: Mind, fitted: Row[int]) -> int:
    side, stacks = api.side_of(table, api.seat(hand)), expert.stacks(mind)
    searcher = Searcher(fitted, api.seat(hand), side, api.NONE if stacks else side, api.parameter(mind, expert.SECURE) != 0)
    weights, left = f.weights_for(fitted, table), api.turns_left(table)
    api.notes(mind)[PLANNED] = 0
    share = knob(mind, 3) if left < 8 else knob(mind, 2) if left < 12 else knob(mind, 8) if left < 18 else knob(mind, 1) if left < 28 else knob(mind, 0)
    budget = int(api.parameter(mind, EFFORT)) * share
    if api.turn(table) < 2 or (budget < 150 and left >= 8):
        return _planning.best_placement(table, hand, mind, weights, stacks, min(max(3, budget // 6), 32))
    world = api.sample(table, hand, mind, 0)
    if left == 0:
        api.notes(mind)[PLANNED] = 1
        return _playouts.last_placement(world, mind, searcher)
    count = 4
    while count < 32 and count * count * knob(mind, 10) < budget:
        count += 1
    ranked, moves, totals = api.scratch(), api.scratch(), api.scratch()
    known = left < 8 and api.players(table) == 2
    count = min(count * (2 if known else 1), _planning.rank(table, hand, mind, weights, stacks, ranked, 2 * count))
    for i in range(count):
        moves[i], totals[i] = move_of(choice_in(ranked[i]), api.NONE), worth_in(ranked[i])
    worlds = _alphabeta.prepare(world, mind)
    if known:
        width = 2
        while budget > 0 and width <= 96:
            best, _, work = _alphabeta.search(worlds, mind, searcher, moves, 0, min(count, 3 * width), api.turn(table) + left, width, budget)
            budget -= work
            at = 0
            while _moves.answer_in(moves[at]) != _moves.answer_in(best):
                at += 1
            if budget > 0 or at > 0 or width == 2:
                api.notes(mind)[PLANNED] = best
            for i in range(at, 0, -1):
                moves[i], moves[i - 1] = moves[i - 1], moves[i]
            width += max(1, width // 2)
        return _moves.answer_in(api.notes(mind)[PLANNED])
    if knob(mind, 9) and left < 18:
        return mcts._halve(table, hand, mind, ranked, count, budget // (5 * left))
    alive = count
    for i in range(min(count, knob(mind, 11)) if searcher.secures else 0):
        copy = api.copy_of(world, mind, 1)
        api.answer(copy, _moves.answer_in(moves[i]))
        after, kept = api.table_of(copy), api.hand_of(copy, searcher.seat)
        if api.phase(after) == api.SECURE:
            bare, threat = _full.worth_now(after, kept, mind, weights, stacks)
            tiles = _moves.tiles_under(after, threat.spot) if threat.spot != api.NONE and threat.excess > 0 else 0
            while tiles:
                draft = api.draft_of(after, mind, 0)
                api.secure(draft, (tiles & 255) - 1)
                worth = _full.worth_now(api.table_of(draft), kept, mind, weights, stacks)[0]
                moves[alive], totals[alive] = move_of(_moves.answer_in(moves[i]), (tiles & 255) - 1), totals[i] + worth - bare
                alive += 1
                tiles >>= 8
    mcts._sort(moves, totals, alive)
    alive = min(count, alive)
    for i in range(alive):
        totals[i] *= knob(mind, 7)
    horizon = _playouts.horizon_for(table, searcher.seat, knob(mind, 5) if left < 18 else knob(mind, 4))
    width = knob(mind, 6) if left < 18 and api.sides(table) == 2 else 1
    while alive > 1:
        until = budget - budget // mcts._rounds_for(alive)
        while True:
            world = api.sample(table, hand, mind, 0)
            if width > 1:
                api.copy_of(world, mind, 1)
            for i in range(alive):
                if width > 1:
                    _, worth, work = _alphabeta.search(worlds, mind, searcher, moves, i, i + 1, horizon, width, 0)
                else:
                    copy = api.copy_of(world, mind, 1)
                    _moves.make(copy, moves[i])
                    worth, work = _playouts.play_out(copy, mind, searcher, horizon), 5 * (horizon - api.turn(table) + 1)
                totals[i] += worth
                budget -= work
            if budget <= until:
                break
        mcts._sort(moves, totals, alive)
        alive = (alive + 1) // 2
    api.notes(mind)[PLANNED] = moves[0]
    return _moves.answer_in(moves[0])
