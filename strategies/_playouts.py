"""What a world is worth to the searching side, when the quick evaluation plays it on."""

from simulator import api
from simulator.api import Mind, Table, World
from strategies import _features as f
from strategies import _full, _moves, _planning, _quick
from strategies._moves import Searcher, hand_asked, may_stack, move_of

_WIN = 12 * f.POINT  # what a win is worth, beyond its margin
_NEVER = 1 << 30  # a price that no stack is worth
_SLACK = 3  # a playout stacks only with a smartie for all but so many of the seat's later turns


@api.kernel
def outcome(table: Table, side: int) -> int:
    winners = api.winners(table)
    share = _WIN * (winners >> side & 1) // api.count_bits(winners)
    return api.lead_now(table, side) * f.POINT + share


@api.inline
def horizon_for(table: Table, seat: int, turns: int) -> int:
    """The seat's first turn that is so many away, or else the game's last."""
    last = api.turn(table) + api.turns_left(table)
    turn = min(api.turn(table) + turns, last)
    while turn < last and api.seat_on(table, turn) != seat:
        turn += 1
    return turn


@api.kernel
def quick_placement(world: World, mind: Mind, searcher: Searcher) -> tuple[int, int]:
    """A good placement, and the work of finding it. On the game's last turn it is the best."""
    table, hand = api.table_of(world), hand_asked(world)
    weights, stacks = f.weights_for(searcher.fitted, table), may_stack(table, searcher)
    if api.turns_left(table) == 0:
        return api.best_scoring(table, hand, mind, 0 if stacks else _NEVER), _moves.LAST_PLACEMENT
    if api.turn(table) < 2:
        return _planning.best_placement(table, hand, mind, weights, stacks, 1), 2 * _moves.LISTING
    # Listing the stacks is most of the work, and a smartie is seldom spent while it can wait.
    smarties = api.smarties(table, api.seat(hand))
    stacks &= 0 < smarties >= api.own_turns_left(table) - _SLACK
    best = api.scratch()
    _quick.shortlist(table, hand, mind, weights, stacks, best, 1)
    return _quick.choice_in(best[0]), _moves.LISTING if stacks else _moves.LISTING_LAYS


@api.kernel
def play_out(world: World, mind: Mind, searcher: Searcher, horizon: int) -> tuple[int, int]:
    """The worth after the placement of the turn `horizon`, and the work done."""
    table, work = api.table_of(world), 0
    while api.phase(table) != api.OVER:
        placement, listing = quick_placement(world, mind, searcher)
        work += listing + _moves.MAKING
        if api.turn(table) == horizon and api.turns_left(table) > 0:
            hand, weights = hand_asked(world), f.weights_for(searcher.fitted, table)
            outlook, stacks = _full.outlook_for(table, hand), searcher.stacks
            worth = _full.worth_after(table, hand, mind, weights, outlook, placement, stacks)[0]
            return worth, work + _moves.EVALUATING
        _moves.make(world, mind, searcher, move_of(placement, api.NONE))
    return outcome(table, searcher.side), work
