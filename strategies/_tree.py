"""The search tree of `mcts`, kept in the mind's workspace.

A *node* stands for a sequence of placements from the root, which is all that the seats see of one
another. Each hand that has been sampled at a node has a *move list* there: its best placements by
the quick evaluation. Move lists that contain the same placement share its child node.
"""

import math

from simulator import api
from simulator.api import Hand, Mind, Row, Table, World
from strategies import _decisions, _quick, _search
from strategies import _features as f
from strategies._quick import choice_in, worth_in

# The offsets of a node's fields. TOTAL is for the side that placed. A link of 0 means none.
PLACEMENT, VISITS, TOTAL, CHILD, SIBLING, FIRST_LIST, NODE_SIZE = range(7)
# The offsets of a move list's fields. Its entries follow: packed pairs of a prior and a child node.
TILES, LENGTH, NEXT_LIST, LIST_HEADER = range(4)
_FREE = 0  # where the tree keeps the index of its first free slot

_MAX_MOVES = 12
_WIN_BONUS = 6 * f.POINT  # what a win is worth, on top of its margin
_EXPLORATION = 3 * f.POINT


@api.inline
def clear(tree: Row[int]) -> None:
    tree[_FREE] = 1


@api.inline
def _allocate(tree: Row[int], size: int) -> int:
    start = tree[_FREE]
    tree[_FREE] += size
    for i in range(size):
        tree[start + i] = 0
    return start


@api.inline
def new_node(tree: Row[int], placement: int) -> int:
    node = _allocate(tree, NODE_SIZE)
    tree[node + PLACEMENT] = placement
    return node


@api.inline
def _child(tree: Row[int], node: int, placement: int) -> int:
    """Return the node's child for this placement, adding it if it is new."""
    child = tree[node + CHILD]
    while child and tree[child + PLACEMENT] != placement:
        child = tree[child + SIBLING]
    if not child:
        child = new_node(tree, placement)
        tree[child + SIBLING], tree[node + CHILD] = tree[node + CHILD], child
    return child


@api.kernel
def _move_list(
    table: Table, hand: Hand, mind: Mind, all_weights: Row[int], stacks: bool, node: int
) -> int:
    """Return this hand's move list at a node, adding it if it is new; 0 if the tree is full."""
    tree = api.workspace(mind)
    moves = tree[node + FIRST_LIST]
    while moves and tree[moves + TILES] != api.tiles_in(hand):
        moves = tree[moves + NEXT_LIST]
    if moves or tree[_FREE] + LIST_HEADER + _MAX_MOVES * (1 + NODE_SIZE) > api.WORKSPACE:
        return moves
    best, weights = api.scratch(), f.weights_for(all_weights, table)
    count = _quick.shortlist(table, hand, mind, weights, stacks, best, _MAX_MOVES)
    moves = _allocate(tree, LIST_HEADER + count)
    tree[moves + TILES], tree[moves + LENGTH] = api.tiles_in(hand), count
    tree[moves + NEXT_LIST], tree[node + FIRST_LIST] = tree[node + FIRST_LIST], moves
    for i in range(count):
        behind = worth_in(best[i]) - worth_in(best[0]) << f.LANE_SHIFT
        tree[moves + LIST_HEADER + i] = _quick.pack(behind, _child(tree, node, choice_in(best[i])))
    return moves


@api.inline
def _select(tree: Row[int], moves: int, visits: int) -> int:
    """Return the child with the best upper confidence bound, with progressive widening.

    The bound uses square roots because logarithms are not rounded alike on every machine.
    """
    root = math.sqrt(visits)
    exploration, chosen, best_bound = _EXPLORATION * math.sqrt(root), 0, -math.inf
    for i in range(min(tree[moves + LENGTH], 1 + int(root))):
        listed = tree[moves + LIST_HEADER + i]
        child = choice_in(listed)
        child_visits = tree[child + VISITS]
        if child_visits == 0:
            return child
        bound = (tree[child + TOTAL] + worth_in(listed)) / child_visits + exploration / math.sqrt(
            child_visits
        )
        chosen, best_bound = (child, bound) if bound > best_bound else (chosen, best_bound)
    return chosen


@api.kernel
def iterate(world: World, mind: Mind, all_weights: Row[int], node: int, no_stack_side: int) -> int:
    """Descend from a candidate's node to a new one, play to the end, and update the nodes passed.

    Returns the outcome for the searching side. `no_stack_side` does not stack; it may be NONE.
    """
    tree, table, path, length = api.workspace(mind), api.table_of(world), api.scratch(), 0
    searcher = side = api.side_of(table, api.seat_asked(table))
    while node:
        path[length] = node << 2 | side
        length += 1
        api.answer(world, tree[node + PLACEMENT])
        if not _decisions.skip_to_placement(world) or tree[node + VISITS] == 0:
            break
        hand = api.hand_of(world, api.seat_asked(table))
        side = api.side_of(table, api.seat(hand))
        moves = _move_list(table, hand, mind, all_weights, side != no_stack_side, node)
        node = _select(tree, moves, tree[node + VISITS]) if moves else 0
    _decisions.play_until(world, mind, all_weights, no_stack_side, api.NONE, 0)
    for i in range(length):
        tree[(path[i] >> 2) + VISITS] += 1
        tree[(path[i] >> 2) + TOTAL] += _search.outcome(table, path[i] & 3, _WIN_BONUS)
    return _search.outcome(table, searcher, _WIN_BONUS)
