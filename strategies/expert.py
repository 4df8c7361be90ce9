"""A fitted evaluation of the areas, the smarties, the tiles kept and both sides' threats."""

from simulator import api
from simulator.api import Hand, Mind, Table
from strategies import _decisions, _weights
from strategies._features import Weights, weights_for

DATA = ["weights.json"]
WEIGHTS = _weights.WEIGHTS


def add_switches(parameters: api.Parameters) -> list[int]:
    """Declare the parameters that every bot with weights has, and return their indices.

    Call this before declaring any others: the bots share functions that read them by index.
    """
    names = ("stack", "secure", "trade", "learn", "give_up")
    return [parameters.add(name, name != "give_up") for name in names]


PARAMETERS = api.Parameters()
STACK, SECURE, TRADE, _, GIVE_UP = add_switches(PARAMETERS)  # the simulator reads `learn` itself
WIDTH = PARAMETERS.add("width", 4, low=1, high=64)  # the most placements evaluated in full
#: The note that is 1 once the seat has given up.
GAVE_UP_NOTE = _decisions.THREAT_NOTE + 1


@api.inline
def stacks(mind: Mind) -> bool:
    return api.parameter(mind, STACK) != 0


@api.inline
def secures(mind: Mind) -> bool:
    return api.parameter(mind, SECURE) != 0 and not api.notes(mind)[GAVE_UP_NOTE]


@api.inline
def given_up(table: Table, hand: Hand, mind: Mind) -> int:
    """Return the placement of a bot with `give_up` that cannot win, or else NONE."""
    if not api.parameter(mind, GIVE_UP):
        return api.NONE
    placement = _decisions.hopeless_placement(table, hand, mind, stacks(mind))
    api.notes(mind)[GAVE_UP_NOTE] = int(placement != api.NONE)
    return placement


@api.inline
def weights_now(table: Table, mind: Mind) -> Weights:
    return weights_for(api.weights(mind), table)


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    placement = given_up(table, hand, mind)
    if placement != api.NONE:
        return placement
    weights, width = weights_now(table, mind), int(api.parameter(mind, WIDTH))
    return _decisions.best_placement(table, hand, mind, weights, stacks(mind), width)


@api.compiled
def evaluate(table: Table, hand: Hand, mind: Mind, placement: int) -> int:
    weights = weights_now(table, mind)
    return _decisions.worth_of(table, hand, mind, weights, placement, stacks(mind))


@api.compiled
def choose_colour(table: Table, hand: Hand, mind: Mind) -> int:
    return _decisions.best_colour(table, hand, mind, weights_now(table, mind), stacks(mind))


@api.compiled
def choose_secure(table: Table, hand: Hand, mind: Mind) -> int:
    if not secures(mind):
        return api.NONE
    return _decisions.best_securing(table, hand, mind, weights_now(table, mind), stacks(mind))


@api.compiled
def choose_offer(table: Table, hand: Hand, mind: Mind) -> int:
    if not api.parameter(mind, TRADE):
        return api.NONE
    return _decisions.best_offer(table, hand, weights_now(table, mind))


@api.compiled
def choose_counter(table: Table, hand: Hand, mind: Mind) -> int:
    if not api.parameter(mind, TRADE):
        return api.NONE
    return _decisions.best_exchange(table, hand, weights_now(table, mind), api.tiles_in(hand))


@api.compiled
def choose_accept(table: Table, hand: Hand, mind: Mind) -> int:
    weights, offered = weights_now(table, mind), 1 << api.tile_offered(hand)
    return int(_decisions.best_exchange(table, hand, weights, offered) != api.NONE)
