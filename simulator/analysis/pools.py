"""Pooling the variants of several runs, so that they can be read as one run.

A pool is all the games that were played under one set of rules, with one bot behind each name.
The release that played them does not matter. Each pool is one variant of the combined runs.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import polars as pl

from simulator.errors import BadInputError
from simulator.records.folder import RunFolder
from simulator.records.manifest import CONFIRMATION, DEALS_PER_SEED, IDS_PER_VARIANT, VariantEntry
from simulator.records.parts import Part

#: Errors are this much larger where a command chose when to stop by the results. In simulations
#: `compare` needs up to 1.3, and for six looks by `tune` this is Bonferroni's bound.
_STOPPING_ALLOWANCE = 1.35


def _stopped_by_results(run: RunFolder) -> bool:
    """Whether the results decided how many games the run has. A confirmation's size is fixed."""
    return run.manifest.command in ("compare", "tune") and run.path.resolve().name != CONFIRMATION


class _Schedule(NamedTuple):
    lineups: list[str]
    last_repeat: int


@dataclass(eq=False)
class Origin:
    """One variant of one run, as a source of a pool's games."""

    run: RunFolder
    entry: VariantEntry
    parts: list[Part]
    pool: "Pool"
    #: These are added to the run's own game ids and deals, to keep them unique among all runs.
    id_shift: int
    deal_shift: int

    @property
    def recorded_games(self) -> int:
        return self.games_in(self.parts)

    def games_in(self, parts: Sequence[Part]) -> int:
        return sum(len(part.deals) for part in parts) * self.entry.games_per_deal

    @cached_property
    def may_end_early(self) -> bool:
        """Whether a house rule can end its games before every tile is placed."""
        entries = self.run.manifest.house_rules
        versions = (rule.version for rule in self.entry.parsed_rules().house_rules)
        return any("game_over" in entries[each].functions for each in versions if each in entries)

    @cached_property
    def is_duplicate(self) -> pl.Expr | None:
        """For a stored row of `scores`, whether its game is counted in another origin instead.

        None if no other origin takes precedence. A lineup's games on a deal all count in the
        origin with the most repeats, since that has the others' games too. Among equals it is the
        first that has moves.
        """
        peers = [o for o in self.pool.origins if o.parts and o._games_key == self._games_key]
        if len(peers) < 2 or not self.parts:
            return None
        peers.sort(key=lambda peer: (-peer._schedule.last_repeat, not peer.run.has_moves))
        preferred = peers[: peers.index(self)]
        return pl.any_horizontal(peer._has_game() for peer in preferred) if preferred else None

    @cached_property
    def duplicate_games(self) -> int:
        if self.is_duplicate is None:
            return 0
        scores = self.run.scan_scores(self.parts).filter(self.is_duplicate, seat=0)
        with self.run.reading():
            return int(scores.select(pl.len()).collect(engine="streaming").item())

    @cached_property
    def _games_key(self) -> object:
        """Origins with equal keys play the same game on a deal. People never repeat a game."""
        return self.run.path.resolve() if self.entry.seating else self.run.manifest.seed

    @cached_property
    def _schedule(self) -> _Schedule:
        scan = self.run.scan_scores(self.parts[:1])
        with self.run.reading():
            found = scan.select(pl.col("lineup").unique().implode(), pl.max("repeat")).collect()
        return _Schedule(*found.row(0))

    def _has_game(self) -> pl.Expr:
        """For a row of another run's `scores`, whether this origin has its deal and lineup."""
        # A deal lies in a part if an odd number of the parts' ends are at or below it.
        ends = pl.Series([end for p in self.parts for end in (p.deals.start, p.deals.stop)])
        has_deal = pl.lit(ends).search_sorted(pl.col("deal"), side="right") % 2 == 1
        return has_deal & pl.col("lineup").is_in(self._schedule.lineups)


@dataclass(eq=False)
class Pool:
    number: int  # its variant's number in the combined runs
    origins: list[Origin] = field(default_factory=list)
    identities: dict[str, str] = field(default_factory=dict)  # by the bots' names

    @property
    def bots(self) -> list[str]:
        return sorted(self.identities)

    @property
    def games(self) -> int:
        return sum(origin.recorded_games - origin.duplicate_games for origin in self.origins)

    @property
    def deals(self) -> int:
        """The number of different deals that its games were played on."""
        ranges = sorted(
            (part.deals.start + origin.deal_shift, part.deals.stop + origin.deal_shift)
            for origin in self.origins
            for part in origin.parts
        )
        count = end = 0
        for start, stop in ranges:
            count += max(stop - max(start, end), 0)
            end = max(end, stop)
        return count

    @property
    def has_moves(self) -> bool:
        """Whether the moves were recorded of every game that counts."""
        return all(
            origin.run.has_moves or origin.duplicate_games == origin.recorded_games > 0
            for origin in self.origins
        )

    @cached_property
    def error_factor(self) -> float:
        """What its figures' standard errors must be multiplied by."""
        return _STOPPING_ALLOWANCE if any(_stopped_by_results(o.run) for o in self.origins) else 1

    def mismatch(self, run: RunFolder, entry: VariantEntry) -> str | None:
        """The reason why a run's variant cannot join this pool, or None if it can."""
        if entry.rules != self.origins[0].entry.rules:
            return "its rules differ"
        for bot in entry.bots:
            if self.identities.get(bot.name, bot.identity) != bot.identity:
                return f"its {bot.name} is another bot of the same name"
        if any(origin.run is run for origin in self.origins):
            return "it is another variant"
        return None

    def add(self, run: RunFolder, entry: VariantEntry, parts: list[Part], deal_shift: int) -> None:
        ids_taken = sum(origin.entry.games for origin in self.origins)
        if ids_taken + entry.games > IDS_PER_VARIANT:
            raise BadInputError(
                f"with {run.path}, a variant has over {IDS_PER_VARIANT:,} games; give fewer runs"
            )
        id_shift = (self.number - entry.variant) * IDS_PER_VARIANT + ids_taken
        self.origins.append(Origin(run, entry, parts, self, id_shift, deal_shift))
        self.identities |= {bot.name: bot.identity for bot in entry.bots}

    def aliases(self) -> list[list[str]]:
        """The names of each bot that different runs call differently.

        Several names within one run are taken to be deliberate, and are not listed.
        """
        names = defaultdict(set)
        for name, identity in self.identities.items():
            names[identity].add(name)
        by_run = [{bot.name for bot in origin.entry.bots} for origin in self.origins]
        return [sorted(same) for same in names.values() if not any(same <= own for own in by_run)]


def pool_runs(runs: Sequence[RunFolder]) -> tuple[list[Pool], list[str]]:
    """Return the pools of these runs, and a remark for each later run that starts a new one."""
    pools: list[Pool] = []
    by_rules: dict[str, list[Pool]] = defaultdict(list)
    seeds = list(dict.fromkeys(run.manifest.seed for run in runs))
    remarks = {}
    for run in runs:
        deal_shift = seeds.index(run.manifest.seed) * DEALS_PER_SEED
        parts = defaultdict(list)
        for part in run.parts:
            parts[part.variant].append(part)
        earlier = len(pools)  # only the pools of earlier runs can be joined
        for entry in run.manifest.variants:
            same_rules = by_rules[json.dumps(entry.rules, sort_keys=True)]
            candidates = [pool for pool in same_rules if pool.number < earlier] if earlier else []
            pool = next((pool for pool in candidates if not pool.mismatch(run, entry)), None)
            if pool is None:
                pool = Pool(len(pools))
                if earlier and run.path not in remarks:
                    why = (candidates or pools)[0].mismatch(run, entry)
                    remarks[run.path] = (
                        f"{run.path} is kept apart, as variant {pool.number}: {why}."
                    )
                pools.append(pool)
                same_rules.append(pool)
            pool.add(run, entry, parts[entry.variant], deal_shift)
    return pools, list(remarks.values())
