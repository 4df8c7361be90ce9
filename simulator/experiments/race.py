"""Finding the best of many variants with few games: a race in rounds, on a budget."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from simulator.experiments.targets import Standing

#: A variant is dropped once it is behind the leader at this level, and at the end is told apart
#: from it at the other.
HOPELESS, TOLD_APART = 0.01, 0.05
#: The first round takes this share of the budget, and no later one but the last over half the rest.
_FIRST_SHARE = 0.25

#: Plays these variants until each has so many games, and gives the standings of those with figures.
Assess = Callable[[Sequence[int], int], Mapping[int, Standing]]


class Place(NamedTuple):
    variant: int
    standing: Standing


def race(
    assess: Assess, changes: Sequence[int], *, budget: int, least: int, most: int
) -> list[Place]:
    """The variants in order, the winner first. `changes` says how many rules each one changes.

    Each gets from `least` to `most` games, and together at most `budget`, if that covers `least`.
    The games of those still in the race double from round to round.
    """
    field = list(range(len(changes)))
    games = min(max(int(budget * _FIRST_SHARE / len(field)), least), most)
    budget -= games * len(field)
    dropped: list[Place] = []
    while True:
        places = sorted(
            map(Place._make, assess(field, games).items()), key=lambda p: p.standing.order
        )
        if not places:
            return dropped
        leader = places[0].standing
        hopeful = [place for place in places if not place.standing.behind(leader, HOPELESS)]
        step = min(games, most - games, budget // 2)
        if len(hopeful) == 1 or step < math.ceil(games / 10):
            break
        allowed = budget if games + step == most else budget // 2
        simplest = {place.variant for place in _simplest(hopeful, changes)}
        hopeful.sort(key=lambda place: place.variant not in simplest)
        field = sorted(place.variant for place in hopeful[: max(2, allowed // step)])
        dropped = [place for place in places if place.variant not in field] + dropped
        games, budget = games + step, budget - step * len(field)
    winner = _simplest(places, changes)[-1]
    return [winner, *(place for place in places if place is not winner), *dropped]


def _simplest(places: Sequence[Place], changes: Sequence[int]) -> list[Place]:
    """The leader, then each place that is its equal so far and changes less than all before it."""
    found = [places[0]]
    for place in places:
        simpler = changes[place.variant] < changes[found[-1].variant]
        if simpler and not place.standing.behind(places[0].standing, TOLD_APART):
            found.append(place)
    return found
