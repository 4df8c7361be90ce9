"""Finding the best of many variants with few games: a race in rounds, on a budget."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from simulator.experiments.standings import Standing

#: A variant is dropped once it is behind the leader at this level, and at the end is told apart
#: from it at the other.
HOPELESS, TOLD_APART = 0.01, 0.05
#: The first round takes this share of the budget, and no later one but the last over half the rest.
_FIRST_SHARE = 0.25
#: Variants that lie so many arms of their intervals inside every range are equally sure.
_SURE_DEPTH = 2.0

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
        preferred = {place.variant for place in _preferred(hopeful, changes)}
        hopeful.sort(key=lambda place: place.variant not in preferred)
        field = sorted(place.variant for place in hopeful[: max(2, allowed // step)])
        dropped = [place for place in places if place.variant not in field] + dropped
        games, budget = games + step, budget - step * len(field)
    winner = _preferred(places, changes)[-1]
    return [winner, *(place for place in places if place is not winner), *dropped]


def _preferred(places: Sequence[Place], changes: Sequence[int]) -> list[Place]:
    """The leader, then each of its equals so far that is to be preferred to all before it.

    That is one that is more surely inside the ranges, or as surely and changes less.
    """

    def appeal(place: Place) -> tuple[float, int]:
        return min(place.standing.depth, _SURE_DEPTH), -changes[place.variant]

    found = [places[0]]
    for place in places:
        preferred = appeal(place) > appeal(found[-1])
        if preferred and not place.standing.behind(places[0].standing, TOLD_APART):
            found.append(place)
    return found
