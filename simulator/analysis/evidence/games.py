"""How a variant's scores are spread, and which of its games to watch."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from simulator.analysis.games import Games, read_games
from simulator.analysis.intervals import Array
from simulator.analysis.runs import Runs
from simulator.records.manifest import VariantEntry

Occasion = Literal["typical", "closest", "comeback"]

_GAMES_AT_ONCE = 20_000
_ENOUGH_FOR_A_TYPICAL = 10_000
_RUNNING_SCORE = ("score_0", "score_1", "score_2")


class Pick(NamedTuple):
    """The least of these is the best for its occasion."""

    rank: tuple[float, ...]
    game_id: int
    deficit: int  # the most that the winner was behind after a round


class Survey:
    """It takes a variant's games in any order, and from any thread."""

    def __init__(self, has_moves: bool) -> None:
        #: Counts of final scores: in self-play by bot and side, and against other bots by bot.
        self.by_side: dict[tuple[str, int], Counter[int]] = defaultdict(Counter)
        self.by_bot: dict[str, Counter[int]] = defaultdict(Counter)
        self.picks: dict[Occasion, Pick] = {}
        self._has_moves, self._lock = has_moves, threading.Lock()

    def add(self, games: Games) -> None:
        if not len(games):
            return
        scores, picks = games.by_side("score"), list(_picks(games) if self._has_moves else ())
        with self._lock:
            if len(games.bots) == 1:
                for side, own in enumerate(scores.T):
                    self.by_side[games.lineup, side].update(_counts(own))
            else:
                for number, bot in enumerate(games.bots):
                    self.by_bot[bot].update(_counts(scores[games.bot == number]))
            for occasion, pick in picks:
                self.picks[occasion] = min(pick, self.picks.get(occasion, pick))


def typical_game(
    runs: Runs, entry: VariantEntry, lineup: str, usual_lead: Sequence[float]
) -> Pick | None:
    """Of the first games of `lineup`, that in which the winner's lead is nearest `usual_lead`."""
    batches = runs.batches([entry.variant] if usual_lead else [], games=_GAMES_AT_ONCE)
    picks, wanted = [], _ENOUGH_FOR_A_TYPICAL
    for batch in (batch for batch in batches if batch.run.has_moves):
        for games in (own for own in read_games(batch, _RUNNING_SCORE) if own.lineup == lineup):
            rows = np.flatnonzero(games.decided[:wanted])
            if len(rows) and len(usual_lead) == len(games.rounds):
                distance = ((games.winners_lead[rows] - np.array(usual_lead)) ** 2).sum(axis=1)
                picks.append(_least(games, rows, distance))
            wanted = max(wanted - len(games), 0)
        if not wanted:
            break
    return min(picks, default=None)


def _counts(scores: Array) -> dict[int, int]:
    values, counts = np.unique(scores, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _picks(games: Games) -> Iterator[tuple[Occasion, Pick]]:
    margin = games.margin.max(axis=1)
    rows = np.flatnonzero(margin == margin.min())
    leaders_lead = np.maximum.reduce([lead[rows] for lead in games.leads])
    yield "closest", _least(games, rows, margin[rows], leaders_lead.mean(axis=1))
    if (worst := games.winners_lead.min()) < 0:
        rows = np.flatnonzero(games.winners_lead == worst) // len(games.rounds)
        yield "comeback", _least(games, rows, np.full(len(rows), worst))


def _least(games: Games, rows: Array, *ranks: Array) -> Pick:
    """`ranks` have a value for each of these rows of the games."""
    best = np.lexsort((games.game_id[rows], *reversed(ranks)))[0]
    deficit = -games.winners_lead[rows[best]].min(initial=0)
    rank = tuple(float(values[best]) for values in ranks)
    return Pick(rank, int(games.game_id[rows[best]]), int(deficit))
