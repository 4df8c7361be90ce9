"""Alpha-beta search of one world to the game's end, in the mind's workspace.

Each level has a world and a *frame*: its bounds, and a stack of the moves yet to try. A level's
*width* is how many placements it lists. The later one comes, the narrower is the search below it,
unless that shows it to be the best. Its *killer*, the placement that was last best there, is tried
before any listing. A securing is tried only against the reply that refuted the bare placement.

With three sides, each rival takes whichever of its own good placements hurts the searcher most.
"""

from simulator import api
from simulator.api import Mind, Row, World
from strategies import _features as f
from strategies import _moves, _playouts, _quick
from strategies._moves import Searcher, answer_in, hand_asked, may_stack, move_of, side_asked
from strategies._planning import UNBEATEN
from strategies._quick import choice_in, worth_in

# A frame's fields, which its moves follow. Worths are for the side on turn there.
_SIGN, _ALPHA, _BETA, _MOST, _BEST, _WIDTH, _KILLER, _LISTED, _TRIED = range(9)
_MOVE, _NARROWED, _MAY_SECURE, _PENDING, _MOVES = range(9, 14)
_WIDEST = 64
_FRAME = _MOVES + _WIDEST + 4
#: For each unit of width, how far behind by quick worth a placement may be.
_REACH = 2 * f.POINT >> _quick.COARSE
_AGAIN = 1 << 48  # marks a move that is to be searched at the full width
_SECURING_SHARE = 6  # one in so many placements is promising enough for any smartie to secure
_FULL_WIDTH = _SECURING_SHARE * _WIDEST  # so wide that every placement listed is promising
#: The most turns that a search can span.
DEEPEST = 14

Worlds = tuple[World, ...]


@api.kernel
def _copy(world: World, mind: Mind, level: int) -> World:
    return api.copy_of(world, mind, level + 1)


@api.inline
def _three_copies(world: World, mind: Mind, level: int) -> Worlds:
    return _copy(world, mind, level), _copy(world, mind, level + 1), _copy(world, mind, level + 2)


@api.kernel
def prepare(world: World, mind: Mind) -> Worlds:
    """Forget the last search, and take hold of worlds 1 to 15: only a copy gives one by number."""
    for level in range(DEEPEST):
        api.workspace(mind)[level * _FRAME + _KILLER] = api.NONE
    worlds = _three_copies(world, mind, 0) + _three_copies(world, mind, 3)
    more = _three_copies(world, mind, 6) + _three_copies(world, mind, 9)
    return worlds + more + _three_copies(world, mind, 12)


@api.inline
def _push(frames: Row[int], at: int, move: int) -> None:
    frames[at + _MOVES + frames[at + _PENDING]] = move
    frames[at + _PENDING] += 1


@api.inline
def _open(frames: Row[int], at: int, sign: int, alpha: int, beta: int, width: int) -> None:
    frames[at + _SIGN], frames[at + _ALPHA], frames[at + _BETA] = sign, alpha, beta
    frames[at + _MOST], frames[at + _WIDTH] = -UNBEATEN, width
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
def _list(world: World, mind: Mind, searcher: Searcher, at: int) -> int:
    """Push the best placements by the quick evaluation, but for the killer. Return the work."""
    table, frames, best = api.table_of(world), api.workspace(mind), api.scratch()
    width, count, work = frames[at + _WIDTH], 1, _moves.LISTING
    if api.turns_left(table) == 0:
        best[0], work = _playouts.quick_placement(world, mind, searcher)
    else:
        weights, stacks = f.weights_for(searcher.fitted, table), may_stack(table, searcher)
        # The last turn needs no listing, so the one before it can afford more.
        room = min(2 * width if api.turns_left(table) == 1 else width, _WIDEST)
        count = _quick.shortlist(table, hand_asked(world), mind, weights, stacks, best, room)
    for i in range(count - 1, -1, -1):
        tried = frames[at + _TRIED] > 0 and choice_in(best[i]) == frames[at + _KILLER]
        if not tried and worth_in(best[0]) - worth_in(best[i]) <= _REACH * width:
            _push(frames, at, move_of(choice_in(best[i]), api.NONE))
    frames[at + _LISTED] = 1
    return work


@api.kernel
def _back_up(frames: Row[int], at: int, worth: int, covered: int) -> None:
    """Note the searcher's worth of a frame's move, whose best reply covers these tiles."""
    worth, move = worth * frames[at + _SIGN], frames[at + _MOVE]
    if frames[at + _NARROWED] and worth > frames[at + _ALPHA]:
        _push(frames, at, move | _AGAIN)
        return
    if worth > frames[at + _MOST]:
        frames[at + _MOST], frames[at + _BEST] = worth, move
        frames[at + _ALPHA] = max(frames[at + _ALPHA], worth)
    while covered and frames[at + _MAY_SECURE]:
        _push(frames, at, move_of(answer_in(move), _moves.first_turn_in(covered)))
        covered >>= 8


@api.inline
def _may_secure(child: World, searcher: Searcher, seat: int, promising: bool) -> bool:
    """For the seat that has just placed. A smartie that could still stack is seldom spent so."""
    table = api.table_of(child)
    side = api.side_of(table, seat)
    if side == side_asked(table) or (side == searcher.side and not searcher.secures):
        return False
    barred = side == searcher.side and not searcher.stacks
    return promising or barred or api.smarties(table, seat) > api.turns_left_to(table, seat)


@api.kernel
def _try_next(world: World, mind: Mind, searcher: Searcher, level: int) -> bool:
    """Make a frame's next move, and open the frame below. False if the game ends instead."""
    frames, at = api.workspace(mind), level * _FRAME
    frames[at + _PENDING] -= 1
    move, width = frames[at + _MOVES + frames[at + _PENDING]], frames[at + _WIDTH]
    again, move = move >= _AGAIN, move & ~_AGAIN
    secured = _moves.secured_in(move) != api.NONE
    frames[at + _TRIED] += int(not again and not secured)
    frames[at + _MOVE], frames[at + _NARROWED] = move, 0
    child, seat = _copy(world, mind, level + 1), api.seat_asked(api.table_of(world))
    table, could_secure = api.table_of(child), _moves.make(child, mind, searcher, move)
    if api.phase(table) == api.OVER:
        _back_up(frames, at, _playouts.outcome(table, searcher.side), 0)
        return False
    promising = _SECURING_SHARE * frames[at + _TRIED] <= width
    frames[at + _MAY_SECURE] = int(could_secure and _may_secure(child, searcher, seat, promising))
    alpha, beta = frames[at + _ALPHA], frames[at + _BETA]
    narrower = max(width // (frames[at + _TRIED] + secured), 1)
    is_late = not again and frames[at + _MOST] > -UNBEATEN
    if is_late and narrower < width and api.turns_left(table) > 0:
        frames[at + _NARROWED], width, beta = 1, narrower, alpha + 1
    sign, below = 1 if side_asked(table) == searcher.side else -1, at + _FRAME
    if sign != frames[at + _SIGN]:
        alpha, beta = -beta, -alpha
    _open(frames, below, sign, alpha, beta, width)
    killer = frames[below + _KILLER]
    # A third side's killer might be mere spite.
    if (sign > 0 or api.sides(table) == 2) and _is_legal(child, killer, may_stack(table, searcher)):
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
    """The best of the moves from `first` to before `end` in `worlds[0]`, its worth, and the work.

    With a `budget` of 0 it takes the moves as they are. With more it also tries securings after
    them, and if the budget runs out it returns the best so far.
    """
    frames, level, work = api.workspace(mind), 0, 0
    _open(frames, 0, 1, -UNBEATEN, UNBEATEN, width)
    for i in range(end - 1, first - 1, -1):
        _push(frames, 0, moves[i])
    frames[_LISTED], frames[_BEST] = 1, moves[first]
    while budget == 0 or work < budget:
        at, world = level * _FRAME, worlds[level]
        undecided = frames[at + _ALPHA] < frames[at + _BETA]
        if undecided and frames[at + _PENDING]:
            level += _try_next(world, mind, searcher, level)
            frames[_MAY_SECURE] &= budget > 0
            work += _moves.MAKING
        elif undecided and not frames[at + _LISTED]:
            work += _list(world, mind, searcher, at)
        elif level > 0:
            frames[at + _KILLER] = reply = answer_in(frames[at + _BEST])
            covered = _moves.tiles_under(api.table_of(world), api.spot_in(reply))
            _back_up(frames, at - _FRAME, frames[at + _MOST] * frames[at + _SIGN], covered)
            level -= 1
        else:
            break
    return frames[_BEST], frames[_MOST], work


@api.kernel
def _sweep(
    worlds: Worlds, mind: Mind, searcher: Searcher, moves: Row[int], chosen: int, budget: int
) -> int:
    """Try every legal placement against the chosen move, a row at a time."""
    table, hand, count = api.table_of(worlds[0]), hand_asked(worlds[0]), 1
    for n in range(api.legal_count(hand)):
        placement = api.nth_placement(table, hand, n)
        moves[count] = move_of(placement, api.NONE)
        count += searcher.stacks or not api.is_stack(table, api.spot_in(placement))
        if budget > 0 and (count == _WIDEST or n == api.legal_count(hand) - 1):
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
    """For a world that is the real game: search it ever wider, the best placement so far first."""
    worlds, chosen = prepare(world, mind), moves[0]
    # With one turn left there is nothing to learn from a narrow search.
    width = _FULL_WIDTH if api.turns_left(api.table_of(world)) == 1 else 2
    while budget > 0 and width <= _FULL_WIDTH:
        end = min(count, 3 * width)
        best, _, work = search(worlds, mind, searcher, moves, 0, end, width, budget)
        budget -= work
        # A search that was cut short may not have come to the securing that the last one chose.
        if budget > 0 or best != moves[0]:
            chosen = best
        at = 0
        while answer_in(moves[at]) != answer_in(best):
            at += 1
        for i in range(at, 0, -1):
            moves[i], moves[i - 1] = moves[i - 1], moves[i]
        width += max(1, width // 2)
    return _sweep(worlds, mind, searcher, moves, chosen, budget)
