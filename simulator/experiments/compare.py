"""Play two bots until a sequential test decides between them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from simulator.analysis.sequential import SequentialTest, elo_interval
from simulator.records.parts import Part
from simulator.tournament.tournament import Tournament


class Comparison:
    """The test, fed deal by deal in the deals' own order, whatever order their parts come in.

    So the deal at which it stops depends on the seed alone.
    """

    def __init__(self, tournament: Tournament, test: SequentialTest) -> None:
        self.test = test
        self.llr = 0.0
        self._tournament = tournament
        self._entry = tournament.manifest.variants[0]
        self._sides = self._entry.parsed_rules().sides
        #: Every result is a whole number of halves, or with three sides of sixths.
        self._grain = 2 if self._sides == 2 else 6
        self._counts = np.zeros(self._entry.games_per_deal * self._grain + 1, np.int64)
        self._early: dict[int, Part] = {}

    @property
    def deals(self) -> int:
        return int(self._counts.sum())

    @property
    def games(self) -> int:
        return self.deals * self._entry.games_per_deal

    @property
    def decided(self) -> bool:
        return self.test.verdict(self.llr) != "undecided"

    def play(self, on_step: Callable[[], None]) -> None:
        """Play to a verdict or the last deal, and keep exactly the games that the test used."""

        def on_part(part: Part) -> bool:
            self._early[part.deals.start] = part
            while not self.decided and self.deals in self._early:
                self._take(self._early.pop(self.deals))
                on_step()
            return self.decided

        self._tournament.play(on_part)
        self._tournament.keep({0: self.deals})

    def outcome(self) -> dict[str, Any]:
        new, old = (bot.name for bot in self._entry.bots)
        elo = elo_interval(self._counts, self._sides)
        return {
            "verdict": self.test.verdict(self.llr),
            "games": self.games,
            **dict(zip(("elo", "elo_low", "elo_high"), elo, strict=True)),
            "llr": self.llr,
            **dict(zip(("llr_lower_bound", "llr_upper_bound"), self.test.bounds, strict=True)),
            "result": self._counts @ np.linspace(0, 1, len(self._counts)) / self.deals,
            "new": new,
            "old": old,
        }

    def _take(self, part: Part) -> None:
        points = (
            pl.scan_parquet(part.scores, glob=False, hive_partitioning=False)
            .filter(pl.col("seat") < self._sides, bot=self._entry.bots[0].name)
            .group_by("deal")
            .agg((pl.sum("result") * self._grain).round().cast(pl.Int64))
            .sort("deal")
            .collect()["result"]
            .to_numpy()
        )
        counts = self._counts + (points[:, None] == np.arange(len(self._counts))).cumsum(axis=0)
        ratios, (low, high) = self.test.llr(counts, self._sides), self.test.bounds
        beyond = np.flatnonzero((ratios <= low) | (ratios >= high))
        last = beyond[0] if len(beyond) else -1
        self._counts, self.llr = counts[last], float(ratios[last])
