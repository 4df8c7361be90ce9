"""Pooling the variants of several runs, so that they can be read as one run.

A pool is all the games that were played under one set of rules, with one bot behind each name.
The release that played them does not matter. Each pool is one variant of the combined runs.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import polars as pl

from simulator.errors import BadInputError
from simulator.locations import Location
from simulator.records.folder import RunFolder
from simulator.records.manifest import CONFIRMATION, DEALS_PER_SEED, IDS_PER_VARIANT, VariantEntry
from simulator.records.parts import Part

#: Errors are this much larger where a command chose when to stop by the results. In simulations
#: `compare` needs up to 1.3, and for six looks by `tune` this is Bonferroni's bound.
_STOPPING_ALLOWANCE = 1.35


def _stopped_by_results(run: RunFolder) -> bool:
    """Whether the results decided how many games the run has. A confirmation's size is fixed."""
    return run.manifest.command in ("compare", "tune") and run.name != CONFIRMATION


class _Schedule(NamedTuple):
    lineups: list[str]
    last_repeat: int


@dataclass(eq=False)
class Origin:
    """One variant of one run, as a source of a pool's games."""

    run: RunFolder
    run_name: str  # that of its folder, and of those above it if another run has the same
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
        others = (o for o in self.pool.origins if o is self or o.run is not self.run)
        peers = [o for o in others if o.parts and o._games_key == self._games_key]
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
        """Origins with equal keys have the same game on a deal.

        People never repeat a game. An import's seed is a checksum of its table.
        """
        is_live = self.entry.seating and not self.run.manifest.is_import
        return self.run.path.resolve() if is_live else self.run.manifest.seed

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
    first_id: int  # of its games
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
        """Whether the moves were recorded of every game that counts, imported ones aside."""
        played = [origin for origin in self.origins if not origin.run.manifest.is_import]
        return bool(played) and all(
            origin.run.has_moves or origin.duplicate_games == origin.recorded_games > 0
            for origin in played
        )

    @cached_property
    def error_factor(self) -> float:
        """What its figures' standard errors must be multiplied by."""
        return _STOPPING_ALLOWANCE if any(_stopped_by_results(o.run) for o in self.origins) else 1

    def mismatch(self, run: RunFolder, entry: VariantEntry) -> str | None:
        """The reason why a variant with the same rules cannot join this pool, or None."""
        for bot in entry.bots:
            if self.identities.get(bot.name, bot.identity) != bot.identity:
                return f"its {bot.name} is another bot of the same name"
        if any(origin.run is run for origin in self.origins) and not entry.earlier_bots:
            return "it is another variant"
        return None

    def id_shift(self, run: RunFolder, entry: VariantEntry) -> int:
        """What must be added to the ids of a variant's games, for them to follow the pool's."""
        ids_taken = sum(origin.entry.games for origin in self.origins)
        if ids_taken + entry.games > IDS_PER_VARIANT:
            raise BadInputError(
                f"with {run.path}, a variant has over {IDS_PER_VARIANT:,} games; give fewer runs"
            )
        return self.first_id + ids_taken - entry.variant * IDS_PER_VARIANT

    def add(self, origin: Origin) -> None:
        self.origins.append(origin)
        self.identities |= {bot.name: bot.identity for bot in origin.entry.bots}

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
    """Return the pools of these runs, and a remark on each run whose bots kept it out of one."""
    pools: list[Pool] = []
    by_rules: dict[str, list[Pool]] = defaultdict(list)
    seeds = list(dict.fromkeys(run.manifest.seed for run in runs))
    remarks: dict[Location, str] = {}
    free_id = 0  # no game's id is this high
    for run, name in zip(runs, _run_names(runs), strict=True):
        deal_shift = seeds.index(run.manifest.seed) * DEALS_PER_SEED
        parts = defaultdict(list)
        for part in run.parts:
            parts[part.variant].append(part)
        earlier = len(pools)
        for entry in run.manifest.variants:
            same_rules = by_rules[json.dumps(entry.rules, sort_keys=True)]
            # Within a run, only the entries of bots that were added can join a pool.
            joinable = len(pools) if entry.earlier_bots else earlier
            candidates = [pool for pool in same_rules if pool.number < joinable] if joinable else []
            pool = next((pool for pool in candidates if not pool.mismatch(run, entry)), None)
            if pool is None or not earlier:
                free_id += IDS_PER_VARIANT
            if pool is None:
                pool = Pool(len(pools), free_id - IDS_PER_VARIANT)
                if earlier and candidates:
                    why = candidates[0].mismatch(run, entry)
                    remark = f"{run.path} is kept apart, as variant {pool.number}: {why}."
                    remarks.setdefault(run.path, remark)
                pools.append(pool)
                same_rules.append(pool)
            id_shift = pool.id_shift(run, entry) if earlier else 0  # the first run keeps its ids
            pool.add(Origin(run, name, entry, parts[entry.variant], pool, id_shift, deal_shift))
    return pools, list(remarks.values())


def _run_names(runs: Sequence[RunFolder]) -> list[str]:
    """For each run, the shortest end of its path that no other run's has."""
    paths = [run.path.resolve().parts for run in runs]
    ends = Counter(path[-n:] for path in set(paths) for n in range(1, len(path) + 1))
    own = ((path[-n:] for n in range(1, len(path) + 1) if ends[path[-n:]] == 1) for path in paths)
    return ["/".join(next(each)) for each in own]
