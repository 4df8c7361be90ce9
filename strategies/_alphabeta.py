"""Alpha-beta search of one world with two sides, in the mind's workspace.

Each level of the search has a world and a *frame*: its bounds, and a stack of moves yet to try.
A securing is tried only against the reply that refuted the bare placement.
"""

from simulator import api
from simulator.api import Mind, Row, Table, World
from strategies import _features as f
from strategies import _moves, _playouts, _quick
from strategies._moves import Searcher, answer_in, hand_asked, knob, may_stack, move_of, side_asked
from strategies._planning import UNBEATEN
from strategies._quick import choice_in, worth_in

# A frame's fields, which its moves follow. Worths are for the side on turn there.
SIGN, ALPHA, BETA, MOST, BEST, MOVE, MAY_SECURE, KILLER, LISTED, TRIED, PENDING, MOVES = range(12)
WIDEST = 64
_FRAME = MOVES + WIDEST + 4
DEEPEST = 10

Worlds = tuple[World, World, World, World, World, World, World, World, World, World, World]


@api.kernel
def _copy(world: World, mind: Mind, level: int) -> World:
    return api.copy_of(world, mind, level + 1)


@api.kernel
def prepare(world: World, mind: Mind) -> Worlds:
    """Forget the last search, and take hold of a world for each level. World 0 stays free."""
    for level in range(DEEPEST):
        api.workspace(mind)[level * _FRAME + KILLER] = api.NONE
    return (
        _copy(world, mind, 0),
        _copy(world, mind, 1),
        _copy(world, mind, 2),
        _copy(world, mind, 3),
        _copy(world, mind, 4),
        _copy(world, mind, 5),
        _copy(world, mind, 6),
        _copy(world, mind, 7),
        _copy(world, mind, 8),
        _copy(world, mind, 9),
        _copy(world, mind, 10),
    )


@api.inline
def _push(frames: Row[int], at: int, move: int) -> None:
    frames[at + MOVES + frames[at + PENDING]] = move
    frames[at + PENDING] += 1


@api.inline
def _open(frames: Row[int], at: int, sign: int, alpha: int, beta: int) -> None:
    frames[at + SIGN], frames[at + ALPHA], frames[at + BETA] = sign, alpha, beta
    frames[at + MOST] = -UNBEATEN
    frames[at + PENDING] = frames[at + LISTED] = frames[at + TRIED] = 0


@api.kernel
def _is_legal(world: World, placement: int) -> bool:
    table = api.table_of(world)
    hand = api.hand_of(world, api.seat_asked(table))
    faces = api.faces_in(hand)
    for index in range(api.spot_count(table, api.smarties(table, api.seat(hand)) > 0)):
        if api.open_spot(table, index) == api.spot_in(placement):
            legal = api.legal_faces(table, index, faces, api.match_waived(hand))
            return api.bits_of(legal & (faces == api.face_in(placement))) != 0
    return False


@api.kernel
def _list(world: World, mind: Mind, searcher: Searcher, at: int, width: int) -> None:
    """Push the best placements by the quick evaluation, but for the killer."""
    table, frames, best = api.table_of(world), api.workspace(mind), api.scratch()
    hand, weights = api.hand_of(world, api.seat_asked(table)), f.weights_for(searcher.fitted, table)
    stacks = may_stack(table, searcher)
    room = min(width * 2 if api.turns_left(table) == 1 else width, WIDEST)
    count = _quick.shortlist(table, hand, mind, weights, stacks, best, room)
    reach = width * 8 * f.POINT // 4 >> _quick.COARSE
    for i in range(count - 1, -1, -1):
        tried = frames[at + TRIED] > 0 and choice_in(best[i]) == frames[at + KILLER]
        if not tried and worth_in(best[0]) - worth_in(best[i]) <= reach:
            _push(frames, at, move_of(choice_in(best[i]), api.NONE))
    frames[at + LISTED] = 1


@api.kernel
def _back_up(frames: Row[int], at: int, worth: int, covered: int) -> None:
    """Note the searcher's worth of a frame's move, whose best reply covers these tiles."""
    worth, move = worth * frames[at + SIGN], frames[at + MOVE]
    if worth > frames[at + MOST]:
        frames[at + MOST], frames[at + BEST] = worth, move
        frames[at + ALPHA] = max(frames[at + ALPHA], worth)
    while covered and frames[at + MAY_SECURE]:
        _push(frames, at, move_of(answer_in(move), (covered & 255) - 1))
        covered >>= 8


@api.inline
def _worth_securing(table: Table, mind: Mind, searcher: Searcher, seat: int, tried: int, width: int) -> bool:
    """For the seat that has just moved. A smartie that could still stack is seldom spent so."""
    side = api.side_of(table, seat)
    if side == side_asked(table) or (side == searcher.side and not searcher.secures):
        return False
    spare = (side == searcher.side and not searcher.stacks) or api.smarties(table, seat) > api.turns_left_to(table, seat)
    return spare or tried * 3 <= width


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
    """The best of the moves `first` to `end` in `worlds[0]`, its worth, and the work done.

    With no `budget` it takes the moves as they are. With one it adds securings to them, and when
    that runs out it returns the best so far, or the first.
    """
    frames, level, work = api.workspace(mind), 0, 0
    _open(frames, 0, 1, -UNBEATEN, UNBEATEN)
    for i in range(end - 1, first - 1, -1):
        _push(frames, 0, moves[i])
    frames[LISTED], frames[BEST] = 1, moves[first]
    while budget == 0 or work < budget:
        at, world = level * _FRAME, worlds[level]
        is_open = frames[at + ALPHA] < frames[at + BETA]
        if is_open and frames[at + PENDING] == 0 and not frames[at + LISTED]:
            _list(world, mind, searcher, at, width)
            work += _moves.LISTING
        if not is_open or frames[at + PENDING] == 0:
            if level == 0:
                break
            frames[at + KILLER] = reply = answer_in(frames[at + BEST])
            covered = _moves.tiles_under(api.table_of(world), api.spot_in(reply))
            _back_up(frames, at - _FRAME, frames[at + MOST] * frames[at + SIGN], covered)
            level -= 1
            continue
        frames[at + PENDING] -= 1
        frames[at + MOVE] = move = frames[at + MOVES + frames[at + PENDING]]
        frames[at + TRIED] += int(_moves.secured_in(move) == api.NONE)
        child, seat = _copy(world, mind, level + 1), api.seat_asked(api.table_of(world))
        table = api.table_of(child)
        frames[at + MAY_SECURE] = int(
            _moves.make(child, mind, searcher, move)
            and (level > 0 or budget > 0)
            and _worth_securing(table, mind, searcher, seat, frames[at + TRIED], width)
        )
        work += _moves.MAKING
        if api.turns_left(table) == 0:
            reply, listing = _playouts.quick_placement(child, mind, searcher)
            covered = _moves.tiles_under(table, api.spot_in(reply))
            api.place(child, reply)
            _back_up(frames, at, _playouts.outcome(table, searcher.side), covered)
            work += listing
        else:
            sign, below = 1 if side_asked(table) == searcher.side else -1, at + _FRAME
            alpha, beta = frames[at + ALPHA], frames[at + BETA]
            if sign != frames[at + SIGN]:
                alpha, beta = -beta, -alpha
            _open(frames, below, sign, alpha, beta)
            killer = frames[below + KILLER]
            if width > 1 and killer != api.NONE and _is_legal(child, killer):
                if may_stack(table, searcher) or not api.is_stack(table, api.spot_in(killer)):
                    _push(frames, below, move_of(killer, api.NONE))
            level += 1
    return frames[BEST], frames[MOST], work


@api.kernel
def best_move(
    world: World, mind: Mind, searcher: Searcher, moves: Row[int], count: int, budget: int
) -> int:
    """For a world that is the real game: search it ever wider, the best placement so far first."""
    worlds, chosen, width = prepare(world, mind), moves[0], 2
    while budget > 0 and width < 2 * WIDEST:
        best, _, work = search(worlds, mind, searcher, moves, 0, min(count, 3 * width), width, budget)
        budget -= work
        at = 0
        while answer_in(moves[at]) != answer_in(best):
            at += 1
        # A search that was cut short may not have come to the last one's securing.
        if budget > 0 or best != moves[0]:
            chosen = best
        for i in range(at, 0, -1):
            moves[i], moves[i - 1] = moves[i - 1], moves[i]
        width += max(1, width // 2)
    return chosen
