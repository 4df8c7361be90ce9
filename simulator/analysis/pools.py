"""Which games may be rated together, and their sums.

A pool is the games of one leaderboard: one set of rules, and one identity for each name.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from simulator.analysis.intervals import GROUPS, group_of
from simulator.analysis.variants import batches, parts_by_variant, sides_of
from simulator.records.folder import RunFolder
from simulator.records.manifest import VariantEntry
from simulator.records.parts import Part

#: So many games are summed at a time, which keeps memory flat.
_GAMES_AT_ONCE = 250_000


class Source(NamedTuple):
    """One variant of one run."""

    run: RunFolder
    entry: VariantEntry
    parts: list[Part]


@dataclass
class Pool:
    number: int
    sources: list[Source]
    identities: dict[str, str] = field(default_factory=dict)

    @property
    def entry(self) -> VariantEntry:
        return self.sources[0].entry.model_copy(update={"variant": self.number})

    @property
    def bots(self) -> list[str]:
        return sorted(self.identities)

    def objection(self, source: Source) -> str | None:
        """Why these games cannot join the pool, if they cannot."""
        first = self.sources[0]
        if source.entry.rules != first.entry.rules:
            return "its rules differ"
        if source.run.manifest.engine_behaviour != first.run.manifest.engine_behaviour:
            return "the engine that played it behaves differently"
        for bot in source.entry.bots:
            if self.identities.get(bot.name, bot.identity) != bot.identity:
                return f"its {bot.name} is another bot of the same name"
        if any(other.run is source.run for other in self.sources):
            return "it is another variant"
        return None

    def seconds_per_move(self, name: str) -> float | None:
        timed = [b for s in self.sources for b in s.entry.bots if b.name == name and b.timed_moves]
        seconds = sum((bot.seconds_per_move or 0) * bot.timed_moves for bot in timed)
        return seconds / sum(bot.timed_moves for bot in timed) if timed else None

    @property
    def recorded_games(self) -> int:
        """The games in the parts, counting twice any that two runs hold."""
        return sum(len(p.deals) * s.entry.games_per_deal for s in self.sources for p in s.parts)

    def tally(self) -> pl.DataFrame:
        """Each game once, summed by group of deals, seating and outcome.

        The columns are `group`, `forfeited`, `games`, and for each side N `bot_N` (an index into
        `bots`), `result_N` (of one game) and `score_N` (summed).
        """
        total = pl.DataFrame()
        for place, source in enumerate(self.sources):
            # One deal of one seed is one observation, whichever runs played it.
            seed = source.run.manifest.seed
            earlier = [s for s in self.sources[:place] if s.run.manifest.seed == seed and s.parts]
            fresh = [~_held_by(other) for other in earlier]
            for parts in batches(source.run, source.parts, games=_GAMES_AT_ONCE):
                scores = source.run.scan_scores(parts).filter(*fresh or [pl.lit(True)])
                with source.run.reading():
                    sums = _summed(_by_game(scores, source, self.bots)).collect()
                total = _summed(pl.concat([total, sums]).lazy()).collect() if len(total) else sums
        return total.sort(total.columns) if len(total) else total


def pool_runs(runs: Sequence[RunFolder]) -> tuple[list[Pool], list[str]]:
    """Pool the runs' variants where they agree, with a remark for each run that is kept apart."""
    pools: list[Pool] = []
    remarks = {}
    for run in runs:
        earlier = list(pools)
        for entry, parts in zip(run.manifest.variants, parts_by_variant(run), strict=True):
            source = Source(run, entry, parts)
            alike = [pool for pool in earlier if pool.sources[0].entry.rules == entry.rules]
            pool = next((pool for pool in alike if not pool.objection(source)), None)
            if pool is None:
                pool = Pool(len(pools), [])
                pools.append(pool)
                if earlier and run.path not in remarks:
                    remarks[run.path] = (
                        f"{run.path} is rated apart, as variant {pool.number}: "
                        f"{(alike or earlier)[0].objection(source)}."
                    )
            pool.sources.append(source)
            pool.identities |= {bot.name: bot.identity for bot in entry.bots}
    return pools, list(remarks.values())


def _held_by(source: Source) -> pl.Expr:
    """Whether `source`, of the same seed, rules and bots, holds a row's game too."""
    with source.run.reading():
        scan = source.run.scan_scores(source.parts[:1])
        lineups, repeat = (
            scan.select(pl.col("lineup").unique().implode(), pl.max("repeat")).collect().row(0)
        )
    # A deal is held if an odd number of the parts' ends lie at or below it.
    ends = pl.Series([end for part in source.parts for end in (part.deals.start, part.deals.stop)])
    dealt = pl.lit(ends).search_sorted(pl.col("deal"), side="right") % 2 == 1
    return dealt & pl.col("lineup").is_in(lineups) & pl.col("repeat").le(repeat)


def _by_game(scores: pl.LazyFrame, source: Source, bots: list[str]) -> pl.LazyFrame:
    players = source.entry.rules["players"]

    def of_seat(name: str, seat: int) -> pl.Expr:
        return pl.col(name).gather_every(players, seat)

    sides = range(sides_of(source.entry))
    games = scores.select(
        of_seat("deal", 0),
        *(of_seat(name, n).alias(f"{name}_{n}") for name in ("bot", "result") for n in sides),
        *(of_seat("score", side).cast(pl.Int64).alias(f"score_{side}") for side in sides),
    )
    return games.with_columns(
        pl.col(r"^bot_\d$").cast(pl.Enum(bots)).to_physical(),
        group=(group_of(pl.col("deal")) + source.run.manifest.seed * 633 % GROUPS) % GROUPS,
        forfeited=pl.col("score_0").is_null(),
        games=pl.lit(1, pl.Int64),
    )


def _summed(games: pl.LazyFrame) -> pl.LazyFrame:
    keys = pl.col("group", "forfeited", r"^(bot|result)_\d$")
    return games.group_by(keys).agg(pl.col("games", r"^score_\d$").sum())
