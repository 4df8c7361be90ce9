"""Information-set Monte Carlo tree search on `expert`'s evaluation, with `iterations` playouts."""

from simulator import api
from simulator.api import Hand, Mind, Row, Table
from strategies import _decisions, _search, _tree, expert
from strategies._quick import choice_in, worth_in
from strategies.expert import stacks, weights_now

DATA = ["weights.json"]
WEIGHTS = expert.WEIGHTS

PARAMETERS = api.Parameters()
expert.add_switches(PARAMETERS)
ITERATIONS = PARAMETERS.add("iterations", 80, low=1, high=1_000_000)

#: Only the last turns are searched. Before them, a playout is too long and too noisy to help.
SEARCHED_TURNS = 27
MAX_CANDIDATES = 16
PRIOR = 6  # A candidate's full worth counts as this many playouts.

choose_colour = expert.choose_colour
choose_secure = expert.choose_secure
choose_offer = expert.choose_offer
choose_counter = expert.choose_counter
choose_accept = expert.choose_accept


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    placement = expert.given_up(table, hand, mind)
    if placement != api.NONE:
        return placement
    weights, budget = weights_now(table, mind), int(api.parameter(mind, ITERATIONS))
    count = 2
    while count < MAX_CANDIDATES and count * count < budget:
        count *= 2
    if api.turn(table) < 2 or not 0 < api.turns_left(table) < SEARCHED_TURNS:
        return _decisions.best_placement(table, hand, mind, weights, stacks(mind), 2 * count)
    ranked = api.scratch()
    count = min(count, _decisions.rank(table, hand, mind, weights, stacks(mind), ranked, 2 * count))
    api.notes(mind)[_decisions.THREAT_NOTE] = 0  # it may be for a placement that is not chosen
    return _halve(table, hand, mind, ranked, count, budget)


@api.inline
def _halve(
    table: Table, hand: Hand, mind: Mind, ranked: Row[int], remaining: int, budget: int
) -> int:
    """Return the best of the ranked placements, by sequential halving with `budget` playouts."""
    tree, nodes, totals = api.workspace(mind), api.scratch(), api.scratch()
    _tree.clear(tree)
    for i in range(remaining):
        nodes[i] = _tree.new_node(tree, choice_in(ranked[i]))
        totals[i] = PRIOR * worth_in(ranked[i])
    no_stack_side = api.NONE if stacks(mind) else api.side_of(table, api.seat(hand))
    while remaining > 1:
        samples = max(1, budget // (remaining * _search.halving_rounds(remaining)))
        budget -= samples * remaining
        for _ in range(samples):
            # All the candidates meet the same hidden tiles, so that luck cancels out.
            world = api.sample(table, hand, mind, 0)
            for i in range(remaining):
                copy = api.copy_of(world, mind, 1)
                totals[i] += _tree.iterate(copy, mind, api.weights(mind), nodes[i], no_stack_side)
        _search.sort_by_total(nodes, totals, remaining)
        remaining = (remaining + 1) // 2
    return tree[nodes[0] + _tree.PLACEMENT]
