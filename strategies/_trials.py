"""Choosing among moves while tiles are hidden: each is tried in the same guessed worlds."""

from simulator import api
from simulator.api import Hand, Mind, Row, Table
from strategies import _alphabeta, _guesses, _halving, _moves, _playouts
from strategies import _features as f
from strategies._moves import Searcher, knob

_PRIOR = 4  # a move's worth before the search counts as so many trials


@api.kernel
def best_move(
    table: Table,
    hand: Hand,
    mind: Mind,
    searcher: Searcher,
    moves: Row[int],
    totals: Row[int],
    alive: int,
    turns: int,
    width: int,
    budget: int,
) -> int:
    """Sequential halving. A trial looks so many turns ahead: a playout, or with `width` a search."""
    horizon, trials = _playouts.horizon_for(table, searcher.seat, turns), _PRIOR
    worlds = _alphabeta.prepare(api.sample(table, hand, mind, 0), mind)
    whole, to_the_end = budget, turns >= api.turns_left(table)
    for i in range(alive - 1, -1, -1):
        totals[i] = _PRIOR * (totals[i] - totals[0])
    while alive > 1:
        for_later = budget - budget // _halving.rounds_for(alive)
        halved = (alive + 1) // 2
        searching = width > 1 and alive <= knob(mind, 18)
        while budget > for_later and alive > halved:
            # All the moves meet the same hidden tiles, so that luck cancels out.
            world = _guesses.guess(table, hand, mind, searcher.fitted)
            for i in range(alive):
                copy = api.copy_of(world, mind, 1)
                if searching:
                    _, worth, work = _alphabeta.search(worlds, mind, searcher, moves, i, i + 1, width, 0)
                else:
                    _moves.make(copy, mind, searcher, moves[i])
                    worth, work = _playouts.play_out(copy, mind, searcher, horizon)
                totals[i] += worth
                budget -= work + _moves.MAKING
            budget -= 2 * knob(mind, 9)
            trials += 1
            _halving.sort(moves, totals, alive)
            while ((totals[0] - totals[alive - 1]) // f.POINT) ** 2 > knob(mind, 11) ** 2 * trials:
                alive -= 1
        alive = min(alive, halved)
        if to_the_end and _playouts.is_settled(mind, totals[0] // max(trials - _PRIOR, 1), whole - budget, whole):
            break
    return moves[0]
