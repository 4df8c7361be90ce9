"""A model of a person, who overlooks placements and misjudges the rest; `level` is 1 to 5."""

from simulator import api
from simulator.api import Hand, Mind, Table
from strategies import _features as f
from strategies import _planning, _quick, _trading, expert
from strategies._features import Weights
from strategies.expert import stacks

DATA = ["weights.json"]
WEIGHTS = expert.WEIGHTS

PARAMETERS = api.Parameters()
expert.add_switches(PARAMETERS)
LEVEL = PARAMETERS.add("level", 3, low=1, high=5)

#: By level: how many of 100 spots it notices, and its largest error in tenths of a point.
NOTICED = api.Lookup((0, 10, 16, 25, 39, 66))
MISJUDGED = api.Lookup((0, 60, 44, 31, 21, 11))


@api.inline
def _level(mind: Mind) -> int:
    return int(api.parameter(mind, LEVEL))


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    chosen = api.NONE
    if api.turn(table) > 1:
        chosen = _best_noticed(table, hand, mind, f.weights_for(api.weights(mind), table))
    if chosen == api.NONE:
        return api.nth_placement(table, hand, api.draw(mind, api.legal_count(hand)))
    return chosen


@api.kernel
def _best_noticed(table: Table, hand: Hand, mind: Mind, weights: Weights) -> int:
    """It looks on until it has seen a legal placement, and judges by the quick evaluation."""
    seat, fan = api.seat(hand), api.fan_of(table, api.faces_in(hand))
    scales = _quick.scales_for(table, weights, api.side_of(table, seat))
    parting = _quick.parting_costs(table, hand, weights)
    price = _quick.coarse(f.smartie_price(table, weights, seat))
    error = _quick.coarse(MISJUDGED[_level(mind)] * f.POINT // 10)
    spots = api.spot_count(table, stacks(mind) & (api.smarties(table, seat) > 0))
    first, chosen, most = api.draw(mind, max(spots, 1)), api.NONE, 0
    for step in range(spots):
        index = (first + step) % spots
        if chosen != api.NONE and api.draw(mind, 100) >= NOTICED[_level(mind)]:
            continue
        worths = _quick.worths_at(table, hand, mind, weights, fan, scales, parting, price, index)
        if api.highest(worths) > _quick.WORST:
            # Two draws make small errors commoner than large ones.
            worth = api.highest(worths) + api.draw(mind, error + 1) - api.draw(mind, error + 1)
            if chosen == api.NONE or worth > most:
                face = api.lane(fan.faces, _quick.best_lane(worths))
                chosen, most = api.placement_of(api.open_spot(table, index), face), worth
    return chosen


@api.compiled
def choose_secure(table: Table, hand: Hand, mind: Mind) -> int:
    """Now and then it looks for a threat, and then judges it as `expert` does."""
    if not api.parameter(mind, expert.SECURE) or api.draw(mind, 400) >= NOTICED[_level(mind)]:
        return api.NONE
    weights = f.weights_for(api.weights(mind), table)
    return _planning.best_securing(table, hand, mind, weights, stacks(mind))


@api.compiled
def choose_offer(table: Table, hand: Hand, mind: Mind) -> int:
    if not api.parameter(mind, expert.TRADE) or api.draw(mind, 100) >= NOTICED[_level(mind)]:
        return api.NONE
    return _trading.best_offer(table, hand, f.weights_for(api.weights(mind), table))


choose_counter = expert.choose_counter
choose_accept = expert.choose_accept
