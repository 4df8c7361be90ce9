"""The search tree, in the mind's workspace.

A *node* is a line of placements from the root: all that the seats see of one another, whatever the
hidden tiles. Under a node, each hand that has come up has a *menu*: its best placements by the
quick evaluation, each leading to a node that the menus share.
"""

import math

from simulator import api
from simulator.api import Hand, Mind, Row, Table, World
from strategies import _features as f
from strategies import _planning, _quick
from strategies._quick import choice_in, worth_in

# A node's fields. Its total is for the side that made its placement. Links are 0 for none.
PLACEMENT, VISITS, TOTAL, CHILD, SIBLING, MENU, NODE_SIZE = range(7)
# A menu's fields, which its entries follow.
TILES, LENGTH, NEXT_MENU, MENU_SIZE = range(4)
_FREE = 0  # where the tree keeps the index of its first free slot

MENU_LENGTH = 12
WIN = 6 * f.POINT  # what a win is worth, beyond its margin
CURIOSITY = 3 * f.POINT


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
    child = tree[node + CHILD]
    while child and tree[child + PLACEMENT] != placement:
        child = tree[child + SIBLING]
    if not child:
        child = new_node(tree, placement)
        tree[child + SIBLING], tree[node + CHILD] = tree[node + CHILD], child
    return child


@api.kernel
def _menu(table: Table, hand: Hand, mind: Mind, fitted: Row[int], stacks: bool, node: int) -> int:
    """This hand's menu at a node, or 0 if it is new and the tree is full."""
    tree = api.workspace(mind)
    menu = tree[node + MENU]
    while menu and tree[menu + TILES] != api.tiles_in(hand):
        menu = tree[menu + NEXT_MENU]
    if menu or tree[_FREE] + MENU_SIZE + MENU_LENGTH * (1 + NODE_SIZE) > api.WORKSPACE:
        return menu
    best, weights = api.scratch(), f.weights_for(fitted, table)
    count = _quick.shortlist(table, hand, mind, weights, stacks, best, MENU_LENGTH)
    menu = _allocate(tree, MENU_SIZE + count)
    tree[menu + TILES], tree[menu + LENGTH] = api.tiles_in(hand), count
    tree[menu + NEXT_MENU], tree[node + MENU] = tree[node + MENU], menu
    for i in range(count):
        behind = worth_in(best[i]) - worth_in(best[0]) << _quick.COARSE
        tree[menu + MENU_SIZE + i] = _quick.entry(behind, _child(tree, node, choice_in(best[i])))
    return menu


@api.inline
def _select(tree: Row[int], menu: int, visits: int) -> int:
    """The entry with the best upper bound, among more of them the more the node is visited.

    Square roots and quotients, unlike logarithms, are rounded alike on every machine.
    """
    root = math.sqrt(visits)
    curiosity, chosen, most = CURIOSITY * math.sqrt(root), 0, -math.inf
    for i in range(min(tree[menu + LENGTH], 1 + int(root))):
        listed = tree[menu + MENU_SIZE + i]
        child = choice_in(listed)
        seen = tree[child + VISITS]
        if seen == 0:
            return child
        bound = (tree[child + TOTAL] + worth_in(listed)) / seen + curiosity / math.sqrt(seen)
        chosen, most = (child, bound) if bound > most else (chosen, most)
    return chosen


@api.kernel
def iterate(world: World, mind: Mind, fitted: Row[int], node: int, barred: int) -> int:
    """Go down from a candidate to a new node, play to the end, and credit the line.

    Returns the outcome for the searching side. The side `barred`, if any, never stacks.
    """
    tree, table, line, length = api.workspace(mind), api.table_of(world), api.scratch(), 0
    searcher = side = api.side_of(table, api.seat_asked(table))
    while node:
        line[length] = node << 2 | side
        length += 1
        api.answer(world, tree[node + PLACEMENT])
        if not _planning.to_placement(world) or tree[node + VISITS] == 0:
            break
        hand = api.hand_of(world, api.seat_asked(table))
        side = api.side_of(table, api.seat(hand))
        menu = _menu(table, hand, mind, fitted, side != barred, node)
        node = _select(tree, menu, tree[node + VISITS]) if menu else 0
    _planning.play_until(world, mind, fitted, barred, api.NONE)
    for i in range(length):
        tree[(line[i] >> 2) + VISITS] += 1
        tree[(line[i] >> 2) + TOTAL] += _outcome(table, line[i] & 3)
    return _outcome(table, searcher)


@api.inline
def _outcome(table: Table, side: int) -> int:
    winners = api.winners(table)
    share = WIN * (winners >> side & 1) // api.count_bits(winners)
    return api.lead_now(table, side) * f.POINT + share
