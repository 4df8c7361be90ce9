"""One pass over a variant's games: how the scores are spread, and which games to watch."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from simulator.analysis.games import Games, read_games
from simulator.analysis.intervals import Array
from simulator.analysis.runs import Runs
from simulator.records.manifest import VariantEntry

Occasion = Literal["typical", "closest", "comeback"]

_GAMES_AT_ONCE = 20_000
_RUNNING_SCORE = ("score_0", "score_1", "score_2")


class Pick(NamedTuple):
    """The least of these is the best for its occasion."""

    rank: tuple[float, ...]
    game_id: int
    deficit: int  # the most that the winner was behind after a round


@dataclass
class Survey:
    #: Counts of final scores: in self-play by bot and side, and against other bots by bot.
    by_side: dict[tuple[str, int], Counter[int]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    by_bot: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    picks: dict[Occasion, Pick] = field(default_factory=dict)


def survey_games(
    runs: Runs, entry: VariantEntry, lineup: str, usual_lead: Sequence[float]
) -> Survey:
    """The typical game is that of `lineup` in which the winner's lead is nearest `usual_lead`."""
    survey = Survey()
    reads = _RUNNING_SCORE if runs.pools[entry.variant].has_moves else ()
    for batch in runs.batches([entry.variant], games=_GAMES_AT_ONCE):
        for games in filter(len, read_games(batch, reads if batch.run.has_moves else ())):
            _count_scores(survey, games)
            usual = usual_lead if games.lineup == lineup else ()
            for occasion, pick in _picks(games, usual) if reads else ():
                survey.picks[occasion] = min(pick, survey.picks.get(occasion, pick))
    return survey


def _count_scores(survey: Survey, games: Games) -> None:
    scores = games.by_side("score")
    if len(games.bots) == 1:
        for side, own in enumerate(scores.T):
            survey.by_side[games.lineup, side].update(_counts(own))
    else:
        for number, bot in enumerate(games.bots):
            survey.by_bot[bot].update(_counts(scores[games.bot == number]))


def _counts(scores: Array) -> dict[int, int]:
    values, counts = np.unique(scores, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _picks(games: Games, usual_lead: Sequence[float]) -> Iterator[tuple[Occasion, Pick]]:
    deficit = -games.winners_lead.min(axis=1, initial=0)

    def least(*ranks: Array) -> Pick:
        best = np.lexsort((games.game_id, *reversed(ranks)))[0]
        rank = tuple(float(values[best]) for values in ranks)
        return Pick(rank, int(games.game_id[best]), int(deficit[best]))

    if len(usual_lead) == len(games.rounds) and games.decided.any():
        distance = ((games.winners_lead - np.array(usual_lead)) ** 2).sum(axis=1)
        yield "typical", least(~games.decided, distance)
    leaders_lead = np.maximum.reduce(games.leads)
    yield "closest", least(games.margin.max(axis=1), leaders_lead.mean(axis=1))
    if deficit.any():
        yield "comeback", least(-deficit)
