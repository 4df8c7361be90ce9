"""The race: variants play in rounds, and those that fall behind get no more games."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from simulator.analysis.targets import Standing

#: The first round gets this share of what is left.
_FIRST_ROUND_SHARE = 0.25
#: The significance level at which a variant that is behind the leader leaves the race.
_DROP_LEVEL = 0.01
#: A variant counts as tied with the leader unless it is behind at this significance level.
TIE_LEVEL = 0.05
#: Variants that lie inside every range by this many margins of error count as equal.
_SAFE_DEPTH = 2.0


class Candidate(NamedTuple):
    """A variant's number, and how its games stand against the targets."""

    variant: int
    standing: Standing


#: Plays the given variants until each has the given number of games, and returns their standings.
#: A variant is left out if its games give no figure for some target, or it may not win.
PlayRound = Callable[[Sequence[int], int], Mapping[int, Standing]]


def race(
    play_round: PlayRound,
    change_counts: Sequence[int],
    *,
    budget: int,
    min_games: int,
    max_games: int,
) -> list[Candidate]:
    """Rank the variants, the winner first, with as few games as possible.

    `change_counts` says how many settings each variant changes, which breaks ties. The games of the
    variants still in the race double with each round. Each variant gets from `min_games` to
    `max_games`, and all together get at most `budget`, unless that is too small for `min_games`.
    """
    racing = list(range(len(change_counts)))
    games = min(max(int(budget * _FIRST_ROUND_SHARE / len(racing)), min_games), max_games)
    budget -= games * len(racing)

    dropped: list[Candidate] = []
    while True:
        ranking = _ranked(play_round(racing, games))
        if not ranking:
            return dropped
        leader = ranking[0].standing
        contenders = [each for each in ranking if not each.standing.behind(leader, _DROP_LEVEL)]
        more_games = min(games, max_games - games, budget // 2)
        if len(contenders) == 1 or more_games < math.ceil(games / 10):
            break
        # Only the last round may spend more than half of what is left.
        round_budget = budget if games + more_games == max_games else budget // 2
        favourites = {each.variant for each in _favourites(contenders, change_counts)}
        contenders.sort(key=lambda each: each.variant not in favourites)
        racing = sorted(each.variant for each in contenders[: max(2, round_budget // more_games)])
        dropped = [each for each in ranking if each.variant not in racing] + dropped
        games += more_games
        budget -= more_games * len(racing)
    winner = _favourites(ranking, change_counts)[-1]
    return [winner, *(each for each in ranking if each is not winner), *dropped]


def _ranked(standings: Mapping[int, Standing]) -> list[Candidate]:
    return sorted(map(Candidate._make, standings.items()), key=lambda each: each.standing.order)


def _favourites(ranking: Sequence[Candidate], change_counts: Sequence[int]) -> list[Candidate]:
    """Return the leader, then each variant tied with it that beats all before it on tie-breaks.

    The first tie-break is lying further inside the target ranges, and the second is changing fewer
    settings. So the last in the list would win if the race ended now.
    """

    def tie_break(candidate: Candidate) -> tuple[float, int]:
        return min(candidate.standing.depth, _SAFE_DEPTH), -change_counts[candidate.variant]

    leader = ranking[0]
    favourites = [leader]
    for candidate in ranking:
        is_better = tie_break(candidate) > tie_break(favourites[-1])
        if is_better and not candidate.standing.behind(leader.standing, TIE_LEVEL):
            favourites.append(candidate)
    return favourites
