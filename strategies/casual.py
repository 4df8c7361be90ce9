"""A model of a person, who overlooks placements and misjudges the rest; `level` is 1 to 5."""

from simulator import api
from simulator.api import Hand, Mind, Table
from strategies import _decisions, _house, _quick, expert
from strategies import _features as f
from strategies._features import Weights
from strategies.expert import stacks, weights_now

DATA = ["weights.json"]
WEIGHTS = expert.WEIGHTS

PARAMETERS = api.Parameters()
expert.add_switches(PARAMETERS)
LEVEL = PARAMETERS.add("level", 3, low=1, high=5)

#: By level: the share of spots that it notices, and its largest error in tenths of a point.
_PERCENT_NOTICED = api.Lookup((0, 10, 16, 25, 39, 66))
_MAX_ERROR = api.Lookup((0, 60, 44, 31, 21, 11))


@api.inline
def _level(mind: Mind) -> int:
    return int(api.parameter(mind, LEVEL))


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    chosen = expert.given_up(table, hand, mind)
    if chosen == api.NONE and api.turn(table) > 1:
        chosen = _best_noticed(table, hand, mind, weights_now(table, mind))
    if chosen == api.NONE:
        return api.nth_placement(table, hand, api.draw(mind, api.legal_count(hand)))
    return chosen


@api.kernel
def _best_noticed(table: Table, hand: Hand, mind: Mind, weights: Weights) -> int:
    """Return the best placement among the spots noticed, by quick worth plus a random error.

    No spot is overlooked until a legal placement has been seen. Returns NONE if there is none.
    """
    seat = api.seat(hand)
    house = _house.weights_for(table, weights, seat)
    valuer = _quick.valuer_for(table, hand, weights, api.tiles_in(hand), house)
    error = f.to_lanes(_MAX_ERROR[_level(mind)] * f.POINT // 10)
    spots = api.spot_count(table, stacks(mind) & (api.smarties(table, seat) > 0))
    first, chosen, best_worth = api.draw(mind, max(spots, 1)), api.NONE, 0
    for step in range(spots):
        index = (first + step) % spots
        if chosen != api.NONE and api.draw(mind, 100) >= _PERCENT_NOTICED[_level(mind)]:
            continue
        worths = _quick.worths_at(table, hand, mind, valuer, index)
        if api.highest(worths) > _quick.WORST:
            # Two draws make small errors commoner than large ones.
            worth = api.highest(worths) + api.draw(mind, error + 1) - api.draw(mind, error + 1)
            if chosen == api.NONE or worth > best_worth:
                face = api.lane(valuer.fan.faces, _quick.best_lane(worths))
                chosen, best_worth = api.placement_of(api.open_spot(table, index), face), worth
    return chosen


@api.compiled
def choose_secure(table: Table, hand: Hand, mind: Mind) -> int:
    """Look for a threat only now and then, and then judge it as `expert` does."""
    if not expert.secures(mind) or api.draw(mind, 400) >= _PERCENT_NOTICED[_level(mind)]:
        return api.NONE
    weights = weights_now(table, mind)
    return _decisions.best_securing(table, hand, mind, weights, stacks(mind))


@api.compiled
def choose_offer(table: Table, hand: Hand, mind: Mind) -> int:
    if (
        not api.parameter(mind, expert.TRADE)
        or api.draw(mind, 100) >= _PERCENT_NOTICED[_level(mind)]
    ):
        return api.NONE
    return _decisions.best_offer(table, hand, weights_now(table, mind))


choose_counter = expert.choose_counter
choose_accept = expert.choose_accept
