"""Sequential halving: each round shares its playouts equally, then drops the worse half."""

from simulator import api
from simulator.api import Row


@api.inline
def rounds_for(alive: int) -> int:
    rounds = 1
    while alive > 1 << rounds:
        rounds += 1
    return rounds


@api.kernel
def sort(candidates: Row[int], totals: Row[int], count: int) -> None:
    """The highest total first. Equals keep their order."""
    for i in range(1, count):
        while i > 0 and totals[i] > totals[i - 1]:
            candidates[i], candidates[i - 1] = candidates[i - 1], candidates[i]
            totals[i], totals[i - 1] = totals[i - 1], totals[i]
            i -= 1
