"""Alpha-beta search of one world to the game's end, for `master` in a game of two sides.

The search is a loop, not a recursion. Each level has a world and a *frame* in the mind's workspace,
which holds its bounds and a stack of moves to try. `at` is where a frame starts.

A level's *width* is how many placements it lists. Later placements get a narrower search, and are
searched again in full if they look best (late move reduction). The *killer*, the placement that was
last best at a level, is tried before any are listed. A securing is tried only against the reply
that refuted the same placement without it.
"""

from simulator import api
from simulator.api import Mind, Row, World
from strategies import _decisions, _quick, _search
from strategies import _features as f
from strategies._decisions import INFINITY
from strategies._quick import choice_in, worth_in
from strategies._search import Searcher, answer_in, hand_asked, may_stack, move_of, side_asked

# The offsets of a frame's fields. Worths are for the side on turn in that frame.
(
    _SIGN,  # 1 if that is the searcher's side, or else -1
    _ALPHA,
    _BETA,
    _BEST_WORTH,
    _BEST_MOVE,
    _WIDTH,
    _KILLER,
    _LISTED,  # whether the placements have been listed
    _TRIED,  # how many placements have been tried
    _MOVE,  # the move that is being searched
    _REDUCED,  # whether that move got a reduced search
    _MAY_SECURE,  # whether to try it again with a securing
    _PENDING,  # how many moves are on the stack
    _MOVES,  # the start of the stack
) = range(14)
_MAX_LISTED = 64
_FRAME_SIZE = _MOVES + _MAX_LISTED + 4
#: Per unit of width, how far a placement's worth may trail the best and still be tried.
_MAX_GAP = 2 * f.POINT
_SEARCH_AGAIN = 1 << 48  # marks a move that is to be searched at the full width
#: A frame's first `width / _SECURING_SHARE` placements are *promising*: see `_may_secure`.
_SECURING_SHARE = 6
_FULL_WIDTH = _SECURING_SHARE * _MAX_LISTED  # so wide that every listed placement is promising
#: The most turns that a search can span.
MAX_DEPTH = 14

Worlds = tuple[World, ...]


@api.kernel
def _copy(world: World, mind: Mind, level: int) -> World:
    return api.copy_of(world, mind, level + 1)


@api.inline
def _three_copies(world: World, mind: Mind, level: int) -> Worlds:
    return _copy(world, mind, level), _copy(world, mind, level + 1), _copy(world, mind, level + 2)


@api.kernel
def prepare(world: World, mind: Mind) -> Worlds:
    """Clear the killers, and return worlds 1 to 15, each a copy of `world`.

    The API gives a world by number only when copying into it, so the search keeps them in a tuple.
    """
    for level in range(MAX_DEPTH):
        api.workspace(mind)[level * _FRAME_SIZE + _KILLER] = api.NONE
    worlds = _three_copies(world, mind, 0) + _three_copies(world, mind, 3)
    more = _three_copies(world, mind, 6) + _three_copies(world, mind, 9)
    return worlds + more + _three_copies(world, mind, 12)


@api.inline
def _push(frames: Row[int], at: int, move: int) -> None:
    frames[at + _MOVES + frames[at + _PENDING]] = move
    frames[at + _PENDING] += 1


@api.inline
def _open_frame(frames: Row[int], at: int, sign: int, alpha: int, beta: int, width: int) -> None:
    frames[at + _SIGN], frames[at + _ALPHA], frames[at + _BETA] = sign, alpha, beta
    frames[at + _BEST_WORTH], frames[at + _WIDTH] = -INFINITY, width
    frames[at + _PENDING] = frames[at + _LISTED] = frames[at + _TRIED] = 0


@api.kernel
def _is_legal(world: World, placement: int, stacks: bool) -> bool:
    table, hand = api.table_of(world), hand_asked(world)
    faces = api.faces_in(hand)
    for index in range(api.spot_count(table, stacks and api.smarties(table, api.seat(hand)) > 0)):
        if api.open_spot(table, index) == api.spot_in(placement):
            legal = api.legal_faces(table, index, faces, api.match_waived(hand))
            return api.bits_of(legal & (faces == api.face_in(placement))) != 0
    return False


@api.kernel
def _push_placements(world: World, mind: Mind, searcher: Searcher, at: int) -> int:
    """Push the best placements, except a killer that has been tried. Return the work."""
    table, frames, best = api.table_of(world), api.workspace(mind), api.scratch()
    weights, stacks = f.weights_for(searcher.all_weights, table), may_stack(table, searcher)
    width, count, work = frames[at + _WIDTH], 1, _search.LIST_WORK
    gap = _MAX_GAP >> f.LANE_SHIFT
    if api.turns_left(table) == 0:
        best[0], work = _search.quick_placement(world, mind, searcher)
    elif width > 1 and api.turns_left(table) > 2:  # High in the tree, a good order repays its cost.
        limit = min(2 * width, _MAX_LISTED)
        count = _decisions.rank(table, hand_asked(world), mind, weights, stacks, best, limit)
        work, count, gap = work + count * _search.EVALUATION_WORK, min(count, width), _MAX_GAP
    else:
        # The last turn needs no listing, so the one before it can afford more.
        limit = min(4 * width if api.turns_left(table) == 1 else width, _MAX_LISTED)
        count = _quick.shortlist(table, hand_asked(world), mind, weights, stacks, best, limit)
    for i in range(count - 1, -1, -1):
        tried = frames[at + _TRIED] > 0 and choice_in(best[i]) == frames[at + _KILLER]
        if not tried and worth_in(best[0]) - worth_in(best[i]) <= gap * width:
            _push(frames, at, move_of(choice_in(best[i]), api.NONE))
    frames[at + _LISTED] = 1
    return work


@api.kernel
def _back_up(frames: Row[int], at: int, worth: int, covered: int) -> None:
    """Record the result of a frame's current move, and push any follow-up searches.

    `worth` is for the searcher. `covered` are the tiles under the best reply, from `tiles_under`.
    """
    worth, move = worth * frames[at + _SIGN], frames[at + _MOVE]
    if frames[at + _REDUCED] and worth > frames[at + _ALPHA]:
        _push(frames, at, move | _SEARCH_AGAIN)
        return
    if worth > frames[at + _BEST_WORTH]:
        frames[at + _BEST_WORTH], frames[at + _BEST_MOVE] = worth, move
        frames[at + _ALPHA] = max(frames[at + _ALPHA], worth)
    while covered and frames[at + _MAY_SECURE]:
        _push(frames, at, move_of(answer_in(move), _search.first_turn_in(covered)))
        covered >>= 8


@api.inline
def _may_secure(child: World, searcher: Searcher, seat: int, promising: bool) -> bool:
    """Return whether to try a securing for the seat that has just placed.

    A smartie that could still be used to stack is spent only after a promising placement.
    """
    table = api.table_of(child)
    side = api.side_of(table, seat)
    if side == side_asked(table) or (side == searcher.side and not searcher.secures):
        return False
    never_stacks = side == searcher.side and not searcher.stacks
    return promising or never_stacks or api.smarties(table, seat) > api.turns_left_to(table, seat)


@api.kernel
def _try_next(world: World, mind: Mind, searcher: Searcher, level: int) -> bool:
    """Make a frame's next move and open the frame below. Return False if the game ends instead."""
    frames, at = api.workspace(mind), level * _FRAME_SIZE
    frames[at + _PENDING] -= 1
    move, width = frames[at + _MOVES + frames[at + _PENDING]], frames[at + _WIDTH]
    again, move = move >= _SEARCH_AGAIN, move & ~_SEARCH_AGAIN
    secured = _search.secured_in(move) != api.NONE
    frames[at + _TRIED] += int(not again and not secured)
    frames[at + _MOVE], frames[at + _REDUCED] = move, 0
    child, seat = _copy(world, mind, level + 1), api.seat_asked(api.table_of(world))
    table, could_secure = api.table_of(child), _search.make_move(child, mind, searcher, move)
    if api.phase(table) == api.OVER:
        _back_up(frames, at, _search.outcome(table, searcher.side, _search.WIN_BONUS), 0)
        return False
    promising = _SECURING_SHARE * frames[at + _TRIED] <= width
    frames[at + _MAY_SECURE] = int(could_secure and _may_secure(child, searcher, seat, promising))
    alpha, beta = frames[at + _ALPHA], frames[at + _BETA]
    narrower = max(2 * width // (frames[at + _TRIED] + secured + 1), 1)
    is_late = not again and frames[at + _BEST_WORTH] > -INFINITY
    if is_late and narrower < width and api.turns_left(table) > 0:
        frames[at + _REDUCED], width, beta = 1, narrower, alpha + 1
    sign, below = 1 if side_asked(table) == searcher.side else -1, at + _FRAME_SIZE
    if sign != frames[at + _SIGN]:
        alpha, beta = -beta, -alpha
    _open_frame(frames, below, sign, alpha, beta, width)
    killer = frames[below + _KILLER]
    if _is_legal(child, killer, may_stack(table, searcher)):
        _push(frames, below, move_of(killer, api.NONE))
    return True


@api.kernel
def search(
    worlds: Worlds,
    mind: Mind,
    searcher: Searcher,
    moves: Row[int],
    first: int,
    end: int,
    width: int,
    budget: int,
) -> tuple[int, int, int]:
    """Search `moves[first:end]` in `worlds[0]`. Return the best move, its worth and the work.

    With a `budget` of 0 there is no limit, and the moves are taken as given. Otherwise they are
    also tried with securings, and if the budget runs out the best move so far is returned.
    """
    frames, level, work = api.workspace(mind), 0, 0
    _open_frame(frames, 0, 1, -INFINITY, INFINITY, width)
    for i in range(end - 1, first - 1, -1):
        _push(frames, 0, moves[i])
    frames[_LISTED], frames[_BEST_MOVE] = 1, moves[first]
    while budget == 0 or work < budget:
        at, world = level * _FRAME_SIZE, worlds[level]
        undecided = frames[at + _ALPHA] < frames[at + _BETA]
        if undecided and frames[at + _PENDING]:
            level += _try_next(world, mind, searcher, level)
            frames[_MAY_SECURE] &= budget > 0
            work += _search.MOVE_WORK
        elif undecided and not frames[at + _LISTED]:
            work += _push_placements(world, mind, searcher, at)
        elif level > 0:
            frames[at + _KILLER] = reply = answer_in(frames[at + _BEST_MOVE])
            covered = _search.tiles_under(api.table_of(world), api.spot_in(reply))
            _back_up(
                frames, at - _FRAME_SIZE, frames[at + _BEST_WORTH] * frames[at + _SIGN], covered
            )
            level -= 1
        else:
            break
    return frames[_BEST_MOVE], frames[_BEST_WORTH], work


@api.kernel
def _try_all_placements(
    worlds: Worlds, mind: Mind, searcher: Searcher, moves: Row[int], chosen: int, budget: int
) -> int:
    """Search every legal placement against `chosen`, a row at a time. Return the best move."""
    table, hand, count = api.table_of(worlds[0]), hand_asked(worlds[0]), 1
    for n in range(api.legal_count(hand)):
        placement = api.nth_placement(table, hand, n)
        moves[count] = move_of(placement, api.NONE)
        count += searcher.stacks or not api.is_stack(table, api.spot_in(placement))
        if budget > 0 and (count == _MAX_LISTED or n == api.legal_count(hand) - 1):
            moves[0] = chosen
            chosen, _, work = search(worlds, mind, searcher, moves, 0, count, _FULL_WIDTH, budget)
            budget, count = budget - work, 1
        if budget <= 0:
            break
    return chosen


@api.kernel
def best_move(
    world: World, mind: Mind, searcher: Searcher, moves: Row[int], count: int, budget: int
) -> int:
    """Return the best move when no tile is hidden, so that `world` is the real game.

    The search is repeated ever wider until the budget is spent, with the best placement so far
    first.
    """
    worlds, chosen = prepare(world, mind), moves[0]
    # With one turn left there is nothing to learn from a narrow search.
    width = _FULL_WIDTH if api.turns_left(api.table_of(world)) == 1 else 2
    while budget > 0 and width <= _FULL_WIDTH:
        end = min(count, 2 * width)
        best, _, work = search(worlds, mind, searcher, moves, 0, end, width, budget)
        budget -= work
        # A search that was cut short may not have reached the securing that the last one chose.
        if budget > 0 or best != moves[0]:
            chosen = best
        at = 0
        while answer_in(moves[at]) != answer_in(best):
            at += 1
        for i in range(at, 0, -1):
            moves[i], moves[i - 1] = moves[i - 1], moves[i]
        width *= 2
    return _try_all_placements(worlds, mind, searcher, moves, chosen, budget)
