"""Finding the best of many variants with few games: a race in rounds, on a budget."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from simulator.analysis.standings import Standing

#: A variant is dropped once it is behind the leader at this level, and at the end is told apart
#: from it at the other.
HOPELESS, TOLD_APART = 0.01, 0.05
#: The first round takes this share of the budget, and no later one but the last over half the rest.
_FIRST_SHARE = 0.25
#: A screening keeps this share of the variants, if the budget allows, and at least so many.
_SCREENED_IN, _MIN_KEPT = 1 / 3, 3
#: Variants that lie so many arms of their intervals inside every range are equally sure.
_SURE_DEPTH = 2.0

#: Plays these variants until each has so many games, and gives the standings of those with figures.
Assess = Callable[[Sequence[int], int], Mapping[int, Standing]]


class Place(NamedTuple):
    variant: int
    standing: Standing


def race(
    assess: Assess,
    changes: Sequence[int],
    *,
    budget: int,
    least: int,
    most: int,
    screening: bool = False,
) -> list[Place]:
    """The variants in order, the winner first. `changes` says how many rules each one changes.

    Each gets from `least` to `most` games, and together at most `budget`, if that covers `least`.
    The games of those still in the race double from round to round. With `screening`, the first
    round only picks who races: its games are of no use after it, and the others get no place.
    """
    field = list(range(len(changes)))
    games = min(max(int(budget * _FIRST_SHARE / len(field)), least), most)
    budget -= games * len(field)
    dropped: list[Place] = []
    if screening:
        places = _in_order(assess(field, games))
        # Learning can move a figure far, so this keeps a share, however far behind they seem.
        kept = max(min(math.ceil(len(places) * _SCREENED_IN), budget // (2 * games)), _MIN_KEPT)
        field = sorted(place.variant for place in places[:kept])
        budget -= games * len(field)
    while True:
        places = _in_order(assess(field, games))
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


def _in_order(standings: Mapping[int, Standing]) -> list[Place]:
    return sorted(map(Place._make, standings.items()), key=lambda place: place.standing.order)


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
