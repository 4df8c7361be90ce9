"""The placement that leaves it furthest ahead at once, stacks included."""

from simulator import api
from simulator.api import Hand, Mind, Table


@api.compiled
def choose(table: Table, hand: Hand, mind: Mind) -> int:
    return api.best_scoring(table, hand, mind, 0)
