"""How the base variant is played: smarties, openings, final scores, and the games to watch."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from simulator.analysis.evidence.measurements import Measurement, VariantGroup
from simulator.analysis.games import Games, read_games
from simulator.analysis.intervals import Array
from simulator.analysis.runs import Runs
from simulator.records.manifest import VariantEntry

_MIN_BINS, _MAX_BINS = 8, 60
#: The typical game is chosen from about this many of the first games.
_TYPICAL_CANDIDATES = 2000
#: A lead is safe if the leader goes on to take this share of the wins.
SAFE_LEAD = 0.8

HighlightKind = Literal["typical", "closest", "comeback"]


class Highlight(NamedTuple):
    """A game to watch. Of two candidates, the one that sorts first is the better."""

    rank: tuple[float, ...]
    game_id: int
    deficit: int  # the most points that the winner was behind after a round


class GameScan:
    """Counts a variant's final scores, and finds its closest game and its greatest comeback.

    Batches of games may be added in any order, and from any thread.
    """

    def __init__(self) -> None:
        #: From self-play, by bot and side.
        self.scores_by_side: dict[tuple[str, int], Counter[int]] = defaultdict(Counter)
        #: From games against other bots.
        self.scores_by_bot: dict[str, Counter[int]] = defaultdict(Counter)
        self.highlights: dict[HighlightKind, Highlight] = {}
        self._lock = threading.Lock()

    def add(self, games: Games) -> None:
        if not len(games):
            return
        scores = games.by_side("score")
        candidates = list(_highlights(games)) if "score_0" in games.columns else []
        with self._lock:
            if len(games.bots) == 1:
                for side, side_scores in enumerate(scores.T):
                    self.scores_by_side[games.lineup, side].update(_count(side_scores))
            else:
                for number, bot in enumerate(games.bots):
                    self.scores_by_bot[bot].update(_count(scores[games.bot == number]))
            for kind, candidate in candidates:
                self.highlights[kind] = min(candidate, self.highlights.get(kind, candidate))


def is_hoarding(late_smarties: Measurement) -> bool:
    """Tell whether the last quarter clearly takes over half: twice what even spending gives it."""
    return late_smarties.low > 0.5


def never_spends(group: VariantGroup, lineup: str) -> bool:
    """Tell whether a lineup spends no smartie under the base's rules, although it may."""
    rules, counts = group.rules, [group.get(group.base, lineup, n) for n in ("stacks", "secures")]
    may_spend = any(rules.smarties) and (rules.stacking or rules.securing)
    return may_spend and all(count and not count.value for count in counts)


def safe_round(group: VariantGroup, entry: VariantEntry, lineup: str) -> tuple[int, int] | None:
    """Return the round from which a lead is safe, at most the last, and a game's mean rounds."""
    results = group.get_all(entry, lineup, "leader_result")
    if not (results and (length := group.get(entry, lineup, "game_length"))):
        return None
    rounds = round(length.value) // group.players
    unsafe = [int(result.key or 0) for result in results if result.value < SAFE_LEAD]
    return min(max(unsafe, default=0) + 1, rounds), rounds


def best_and_worst(measurements: Sequence[Measurement]) -> list[Measurement]:
    """Return the extremes of the clear measurements, or if none is clear, the likeliest ones."""
    if clear := [m for m in measurements if m.is_clear]:
        best, worst = max(clear, key=lambda m: m.value), min(clear, key=lambda m: m.value)
    else:
        best, worst = (
            max(measurements, key=lambda m: m.low),
            min(measurements, key=lambda m: m.high),
        )
    return [best] if best is worst else [best, worst]


def histograms(counts: Sequence[Counter[int]]) -> list[dict[float, float]]:
    """Put several counts of scores into the same bins, with an empty bin at each end.

    Each histogram maps a bin's middle to the percentage of games per point of score.
    """
    low, high = min(map(min, counts)), max(map(max, counts))
    # Few games need wide bins, or the curve is mostly noise.
    bins = round(2 * min(count.total() for count in counts) ** (1 / 3))
    step = (high - low) // min(max(bins, _MIN_BINS), _MAX_BINS) + 1

    def density(count: Counter[int], start: int) -> float:
        games = sum(count[score] for score in range(start, start + step))
        return 100 * games / count.total() / step

    starts = range(low - step, high + step + 1, step)
    return [{start + (step - 1) / 2: density(count, start) for start in starts} for count in counts]


def typical_game(runs: Runs, group: VariantGroup, entry: VariantEntry) -> Highlight | None:
    """Find a game of the first lineup whose winner's lead stays nearest the mean of each round."""
    for batch in runs.batches([entry.variant], games=_TYPICAL_CANDIDATES):
        if not batch.run.has_moves:
            continue
        for games in read_games(batch, ("score_0", "score_1", "score_2")):
            if games.lineup == group.lineups[0] and len(rows := np.flatnonzero(games.decided)):
                leads = games.winners_lead[rows]  # after an early end, a lead stays as it is
                return _best_game(games, rows, ((leads - leads.mean(axis=0)) ** 2).mean(axis=1))
    return None


def _count(scores: Array) -> dict[int, int]:
    values, counts = np.unique(scores, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _highlights(games: Games) -> Iterator[tuple[HighlightKind, Highlight]]:
    margin = games.margin.max(axis=1)
    rows = np.flatnonzero(margin == margin.min())
    leaders_lead = np.maximum.reduce([lead[rows] for lead in games.leads])
    yield "closest", _best_game(games, rows, margin[rows], leaders_lead.mean(axis=1))
    if (worst := games.winners_lead.min()) < 0:
        rows = np.flatnonzero(games.winners_lead == worst) // len(games.rounds)
        yield "comeback", _best_game(games, rows, np.full(len(rows), worst))


def _best_game(games: Games, rows: Array, *sort_keys: Array) -> Highlight:
    """Pick the one of these rows that sorts first. Each key has a value for each of the rows."""
    best = np.lexsort((games.game_id[rows], *reversed(sort_keys)))[0]
    deficit = -games.winners_lead[rows[best]].min(initial=0)
    rank = tuple(float(values[best]) for values in sort_keys)
    return Highlight(rank, int(games.game_id[rows[best]]), int(deficit))
