"""The parts that the searches share: moves, playouts, and the steps of sequential halving.

A *move* is one integer that holds an answer and, after a placement, the tile to secure or NONE.
*Sequential halving* finds the best of some candidates in rounds: each round shares its playouts
equally among them, then drops the worse half.
"""

from typing import NamedTuple

from simulator import api
from simulator.api import Hand, Mind, Row, Table, World
from strategies import _decisions, _quick
from strategies import _features as f

_SECURED_SHIFT = 32
_NO_STACK_PRICE = 1 << 30  # a price that no stack is worth

# Budgets are in units of *work*, each about a microsecond. Work is counted rather than timed, so
# that a seed gives the same game on any machine.
MOVE_WORK = 1
LIST_LAYS_WORK = 2
LAST_PLACEMENT_WORK = 5
LIST_WORK = EVALUATION_WORK = 11
#: In a playout, the first and the last turn get the better of two placements by full worth.
_CAREFUL_WIDTH, _CAREFUL_WORK = 2, 30

WIN_BONUS = 12 * f.POINT  # what a win is worth to `master`, on top of its margin
#: A playout considers stacks only if the seat has a smartie for all but this many later turns.
_STACK_SLACK = 1


class Searcher(NamedTuple):
    """The seat that is searching, its weights, and whether its side stacks and secures.

    If it `gives_up` when it cannot win, it expects its rivals to do so too.
    """

    all_weights: Row[int]
    seat: int
    side: int
    stacks: bool
    secures: bool
    gives_up: bool


@api.inline
def move_of(answer: int, secured: int) -> int:
    return secured + 1 << _SECURED_SHIFT | answer + 1


@api.inline
def answer_in(move: int) -> int:
    return (move & (1 << _SECURED_SHIFT) - 1) - 1


@api.inline
def secured_in(move: int) -> int:
    return (move >> _SECURED_SHIFT) - 1


@api.inline
def side_asked(table: Table) -> int:
    return api.side_of(table, api.seat_asked(table))


@api.inline
def hand_asked(world: World) -> Hand:
    return api.hand_of(world, api.seat_asked(api.table_of(world)))


@api.inline
def may_stack(table: Table, searcher: Searcher) -> bool:
    """Return whether the side that must decide considers stacking."""
    return searcher.stacks or side_asked(table) != searcher.side


@api.kernel
def default_answer(table: Table, hand: Hand, mind: Mind, searcher: Searcher) -> int:
    """Return `expert`'s colour or its reply in a trade, or NONE for an offer or a securing."""
    weights, phase = f.weights_for(searcher.all_weights, table), api.phase(table)
    if phase == api.COLOUR:
        return _decisions.best_colour(table, hand, mind, weights, may_stack(table, searcher))
    if phase == api.COUNTER:
        return _decisions.best_exchange(table, hand, weights, api.tiles_in(hand))
    if phase == api.ACCEPT:
        offered = 1 << api.tile_offered(hand)
        return int(_decisions.best_exchange(table, hand, weights, offered) != api.NONE)
    return api.NONE


@api.kernel
def make_move(world: World, mind: Mind, searcher: Searcher, move: int) -> bool:
    """Make a move, and advance to the next placement. Return whether it declined to secure."""
    table = api.table_of(world)
    api.answer(world, answer_in(move))
    could_secure = api.phase(table) == api.SECURE
    if could_secure:
        api.answer(world, secured_in(move))
    while api.phase(table) != api.PLACE and api.phase(table) != api.OVER:
        api.answer(world, default_answer(table, hand_asked(world), mind, searcher))
    return could_secure and secured_in(move) == api.NONE


@api.kernel
def tiles_under(table: Table, spot: int) -> int:
    """Return the tiles that a stack here would cover, one per byte, each as its turn plus 1."""
    tiles = 0
    for corner in range(4):
        tile = api.turn_under(table, spot, corner) + 1
        if tile != tiles & 255 and tile != tiles >> 8 & 255:
            tiles = tiles << 8 | tile
    return tiles


@api.inline
def first_turn_in(tiles: int) -> int:
    """Return the turn of the first tile from `tiles_under`. `tiles >> 8` holds the others."""
    return (tiles & 255) - 1


@api.kernel
def outcome(table: Table, side: int, win_bonus: int) -> int:
    """Return the worth of a finished game to a side: its margin, plus its share of the bonus."""
    winners = api.winners(table)
    share = win_bonus * (winners >> side & 1) // api.count_bits(winners)
    return api.lead_now(table, side) * f.POINT + share


@api.kernel
def quick_placement(world: World, mind: Mind, searcher: Searcher) -> tuple[int, int]:
    """Return a good placement and the work done. On the game's last turn it is the best one."""
    table, hand = api.table_of(world), hand_asked(world)
    weights, stacks = f.weights_for(searcher.all_weights, table), may_stack(table, searcher)
    if api.turns_left(table) == 0:
        price = 0 if stacks else _NO_STACK_PRICE
        return api.best_scoring(table, hand, mind, price), LAST_PLACEMENT_WORK
    if api.turn(table) < 2:
        return _decisions.best_placement(table, hand, mind, weights, stacks, 1), 2 * LIST_WORK
    # Listing the stacks is most of the work, and a smartie is seldom spent while it can wait.
    smarties = api.smarties(table, api.seat(hand))
    stacks &= smarties > 0 and smarties >= api.own_turns_left(table) - _STACK_SLACK
    best = api.scratch()
    _quick.shortlist(table, hand, mind, weights, stacks, best, 1)
    return _quick.choice_in(best[0]), LIST_WORK if stacks else LIST_LAYS_WORK


@api.kernel
def play_out(world: World, mind: Mind, searcher: Searcher, horizon: int) -> tuple[int, int]:
    """Play up to the searcher's first placement from turn `horizon` on, or to the game's end.

    Returns the searcher's worth and the work done.
    """
    table, work, ranked = api.table_of(world), 0, api.scratch()
    while api.phase(table) != api.OVER:
        is_horizon = api.turn(table) >= horizon and api.seat_asked(table) == searcher.seat
        is_careful = work == 0 or is_horizon
        if is_careful and api.turn(table) > 1 and api.turns_left(table) > 0:
            weights, stacks = f.weights_for(searcher.all_weights, table), may_stack(table, searcher)
            _decisions.rank(table, hand_asked(world), mind, weights, stacks, ranked, _CAREFUL_WIDTH)
            placement, listing = _quick.choice_in(ranked[0]), _CAREFUL_WORK
            if is_horizon:
                return _quick.worth_in(ranked[0]), work + listing
        else:
            placement, listing = quick_placement(world, mind, searcher)
        work += listing + MOVE_WORK
        make_move(world, mind, searcher, move_of(placement, api.NONE))
    return outcome(table, searcher.side, WIN_BONUS), work


@api.inline
def halving_rounds(remaining: int) -> int:
    """Return how many rounds it takes to halve this many candidates down to one."""
    rounds = 1
    while remaining > 1 << rounds:
        rounds += 1
    return rounds


@api.kernel
def sort_by_total(candidates: Row[int], totals: Row[int], count: int) -> None:
    """Sort both rows by descending total. Equal totals keep their order."""
    for i in range(1, count):
        while i > 0 and totals[i] > totals[i - 1]:
            candidates[i], candidates[i - 1] = candidates[i - 1], candidates[i]
            totals[i], totals[i - 1] = totals[i - 1], totals[i]
            i -= 1
