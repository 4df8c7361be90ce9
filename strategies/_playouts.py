"""What a world is worth to the searching side, when the quick evaluation plays it on."""

from simulator import api
from simulator.api import Mind, Table, World
from strategies import _features as f
from strategies import _full, _planning, _quick
from strategies._moves import Searcher, knob, side_asked

WIN = 12 * f.POINT  # what a win is worth, beyond its margin
_NEVER = 1 << 30  # a price that no stack is worth


@api.kernel
def outcome(table: Table, side: int) -> int:
    winners = api.winners(table)
    share = WIN * (winners >> side & 1) // api.count_bits(winners)
    return api.lead_now(table, side) * f.POINT + share


@api.kernel
def last_placement(world: World, mind: Mind, searcher: Searcher) -> int:
    """On the game's last turn, the best score is the best move."""
    table = api.table_of(world)
    price = _NEVER if side_asked(table) == searcher.barred else 0
    return api.best_scoring(table, api.hand_of(world, api.seat_asked(table)), mind, price)


@api.inline
def horizon_for(table: Table, seat: int, turns: int) -> int:
    """The seat's first turn that is so many away, or else the game's last."""
    last = api.turn(table) + api.turns_left(table)
    turn = min(api.turn(table) + turns, last)
    while turn < last and api.seat_on(table, turn) != seat:
        turn += 1
    return turn


@api.kernel
def worth_at_horizon(world: World, mind: Mind, searcher: Searcher) -> int:
    """The worth after one more placement: the searcher's own, or the game's last."""
    table = api.table_of(world)
    if api.turns_left(table) == 0:
        api.answer(world, last_placement(world, mind, searcher))
    if api.turns_left(table) <= 0:
        return outcome(table, searcher.side)
    hand, weights = api.hand_of(world, searcher.seat), f.weights_for(searcher.fitted, table)
    best, stacks = api.scratch(), searcher.barred == api.NONE
    _planning.rank(table, hand, mind, weights, stacks, best, 1)
    return _quick.worth_in(best[0])


@api.kernel
def play_out(world: World, mind: Mind, searcher: Searcher, horizon: int) -> int:
    _planning.play_until(world, mind, searcher.fitted, searcher.barred, horizon)
    return worth_at_horizon(world, mind, searcher)
