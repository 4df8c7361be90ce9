"""Information-set Monte Carlo tree search on `expert`'s evaluation, with `iterations` playouts."""

from simulator import api
from simulator.api import Hand, Mind, Row, Table
from strategies import _features as f
from strategies import _halving, _planning, _tree, expert
from strategies._quick import choice_in, worth_in
from strategies.expert import stacks

DATA = ["weights.json"]
WEIGHTS = expert.WEIGHTS

PARAMETERS = api.Parameters()
expert.add_switches(PARAMETERS)
ITERATIONS = PARAMETERS.add("iterations", 80, low=1, high=1_000_000)

#: Only so many last turns are searched. Earlier, a playout is too long and too noisy to pay.
SEARCHED_TURNS = 27
MAX_CANDIDATES = 16
PRIOR = 6  # a candidate's full evaluation counts as so many playouts

choose_colour = expert.choose_colour
choose_secure = expert.choose_secure
choose_offer = expert.choose_offer
choose_counter = expert.choose_counter
choose_accept = expert.choose_accept


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    weights, budget = f.weights_for(api.weights(mind), table), int(api.parameter(mind, ITERATIONS))
    count = 2
    while count < MAX_CANDIDATES and count * count < budget:
        count *= 2
    if api.turn(table) < 2 or not 0 < api.turns_left(table) < SEARCHED_TURNS:
        return _planning.best_placement(table, hand, mind, weights, stacks(mind), 2 * count)
    ranked = api.scratch()
    count = min(count, _planning.rank(table, hand, mind, weights, stacks(mind), ranked, 2 * count))
    api.notes(mind)[_planning.THREAT_LEFT] = 0  # the search may choose another
    return _halve(table, hand, mind, ranked, count, budget)


@api.inline
def _halve(table: Table, hand: Hand, mind: Mind, ranked: Row[int], alive: int, budget: int) -> int:
    """The best of the ranked placements, by sequential halving."""
    tree, nodes, totals = api.workspace(mind), api.scratch(), api.scratch()
    _tree.clear(tree)
    for i in range(alive):
        nodes[i] = _tree.new_node(tree, choice_in(ranked[i]))
        totals[i] = PRIOR * worth_in(ranked[i])
    barred = api.NONE if stacks(mind) else api.side_of(table, api.seat(hand))
    while alive > 1:
        samples = max(1, budget // (alive * _halving.rounds_for(alive)))
        budget -= samples * alive
        for _ in range(samples):
            # All the candidates meet the same hidden tiles, so that luck cancels out.
            world = api.sample(table, hand, mind, 0)
            for i in range(alive):
                copy = api.copy_of(world, mind, 1)
                totals[i] += _tree.iterate(copy, mind, api.weights(mind), nodes[i], barred)
        _halving.sort(nodes, totals, alive)
        alive = (alive + 1) // 2
    return tree[nodes[0] + _tree.PLACEMENT]
