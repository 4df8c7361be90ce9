"""Choosing among moves while tiles are hidden, by trying each in the same sampled worlds."""

from simulator import api
from simulator.api import Hand, Mind, Row, Table
from strategies import _alphabeta, _halving, _moves, _playouts
from strategies._moves import Searcher

_PRIOR = 5  # a move's worth before the search counts as so many trials
_FINALISTS = 8  # only so many moves are worth a search in each world
_LAST_TURNS = 10  # a trial in these goes to the game's end
_LATE_TURNS = 28


@api.inline
def _turns_ahead(table: Table) -> int:
    """Early on, and among three sides, a long playout adds more noise than news."""
    left = api.turns_left(table)
    if left < _LAST_TURNS:
        return left
    return 3 if api.sides(table) == 3 else 8 if left < _LATE_TURNS else 4


@api.inline
def _width_for(table: Table, budget: int) -> int:
    """Of the search in each world, leaving time for many worlds. 1 is a playout."""
    left, width = api.turns_left(table), 1
    while api.phase(table) == api.PLACE and 0 < left < _LAST_TURNS and budget >= 120 * left * left:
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
    alive: int,
    budget: int,
) -> int:
    """The best of the first `alive` moves, by sequential halving. It overwrites both rows."""
    horizon = _playouts.horizon_for(table, searcher.seat, _turns_ahead(table))
    worlds = _alphabeta.prepare(api.sample(table, hand, mind, 0), mind)
    width = _width_for(table, budget)
    for i in range(alive):
        worths[i] *= _PRIOR
    while alive > 1:
        for_later = budget - budget // _halving.rounds_for(alive)
        while budget > max(for_later, 0):
            # All the moves meet the same hidden tiles, so that luck cancels out.
            world = api.sample(table, hand, mind, 0)
            for i in range(alive):
                copy = api.copy_of(world, mind, 1)
                if width > 1 and alive <= _FINALISTS:
                    found = _alphabeta.search(worlds, mind, searcher, moves, i, i + 1, width, 0)
                    worth, work = found[1], found[2]
                else:
                    _moves.make(copy, mind, searcher, moves[i])
                    worth, work = _playouts.play_out(copy, mind, searcher, horizon)
                worths[i] += worth
                budget -= work + _moves.MAKING
        _halving.sort(moves, worths, alive)
        alive = (alive + 1) // 2
    return moves[0]
