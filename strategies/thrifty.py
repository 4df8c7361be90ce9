"""Greedy, but it stacks only for a gain of `price` points, until it has smarties to spare."""

from simulator import api
from simulator.api import Hand, Mind, Table

PARAMETERS = api.Parameters()
PRICE = PARAMETERS.add("price", 8, low=-1000, high=1000)


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    to_spare = api.smarties(table, api.seat(hand)) > api.own_turns_left(table)
    return api.best_scoring(table, hand, mind, 0 if to_spare else int(api.parameter(mind, PRICE)))
