"""The search of the last three turns of a game with three sides, for `master`.

Alpha-beta needs two opposed sides. With three, each seat takes what is best for itself, given what
the seats after it will do (the max^n rule). Who wins is often up to a seat that cannot, so any seat
that searched better than another would seem to be favoured by the game. They all search alike.
"""

from simulator import api
from simulator.api import Mind, Table, World
from strategies import _decisions, _quick, _search
from strategies import _features as f
from strategies._search import Searcher, hand_asked, make_move, may_stack, move_of

#: What one line to the end counts as, however long, so that every seat gets as many lines.
LINE_WORK = 70
_MIN_WIDTH, _MAX_WIDTH = 3, 24


@api.inline
def has_begun(table: Table) -> bool:
    return api.sides(table) == 3 and api.turns_left(table) < 3


@api.inline
def width_for(budget: int) -> int:
    """Return how many placements to try for the seat that moves last but one."""
    return min(_MIN_WIDTH + budget // 256, _MAX_WIDTH)


@api.kernel
def _given_up(world: World, mind: Mind, searcher: Searcher) -> int:
    table = api.table_of(world)
    if not searcher.gives_up:
        return api.NONE
    return _decisions.hopeless_placement(table, hand_asked(world), mind, may_stack(table, searcher))


@api.kernel
def _play_last_turn(world: World, mind: Mind, searcher: Searcher) -> int:
    """Play the game's last turn, and return the tiles that it covered, as `tiles_under` does."""
    if api.phase(api.table_of(world)) == api.OVER:  # a house rule has ended the game
        return 0
    placement = _given_up(world, mind, searcher)
    if placement == api.NONE:
        placement = _search.quick_placement(world, mind, searcher)[0]
    covered = _search.tiles_under(api.table_of(world), api.spot_in(placement))
    make_move(world, mind, searcher, move_of(placement, api.NONE))
    return covered


@api.kernel
def _best_second_last(world: World, mind: Mind, searcher: Searcher, width: int) -> int:
    """Return the move that serves the seat on the last turn but one best. Uses world 2."""
    table, listed = api.table_of(world), api.scratch()
    placement = _given_up(world, mind, searcher)
    if placement != api.NONE:
        return move_of(placement, api.NONE)
    side, weights = _search.side_asked(table), f.weights_for(searcher.all_weights, table)
    stacks, secures = may_stack(table, searcher), searcher.secures or side != searcher.side
    chosen, best_worth = api.NONE, -_decisions.INFINITY
    for i in range(
        _quick.shortlist(table, hand_asked(world), mind, weights, stacks, listed, width)
    ):
        secured, to_secure = api.NONE, 0
        while True:  # first without securing, then securing each tile that the reply covered
            line, move = api.copy_of(world, mind, 2), move_of(_quick.choice_in(listed[i]), secured)
            could_secure = make_move(line, mind, searcher, move)
            covered = _play_last_turn(line, mind, searcher)
            worth = _search.outcome(api.table_of(line), side, _search.WIN_BONUS)
            chosen, best_worth = (move, worth) if worth > best_worth else (chosen, best_worth)
            to_secure = covered if could_secure and secures else to_secure >> 8
            if not to_secure:
                break
            secured = _search.first_turn_in(to_secure)
    return chosen


@api.kernel
def play_out(world: World, mind: Mind, searcher: Searcher, width: int) -> int:
    """Play the last one or two turns, and return the game's worth to the searcher."""
    table = api.table_of(world)
    if api.turns_left(table) == 1:
        make_move(world, mind, searcher, _best_second_last(world, mind, searcher, width))
    _play_last_turn(world, mind, searcher)
    return _search.outcome(table, searcher.side, _search.WIN_BONUS)
