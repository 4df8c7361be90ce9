"""Which variants of several runs are one, and how their games are numbered together.

A pool is the games of one set of rules and one engine, with one identity for each bot's name.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from simulator.errors import BadInputError
from simulator.records.folder import RunFolder
from simulator.records.manifest import DEALS_PER_SEED, IDS_PER_VARIANT, BotEntry, VariantEntry
from simulator.records.parts import Part


@dataclass(eq=False)
class Holding:
    """What one variant of one run holds of a pool's games."""

    run: RunFolder
    entry: VariantEntry
    parts: list[Part]
    pool: "Pool"
    #: What is added to the run's own ids and deals, so that none means two things.
    id_shift: int
    deal_shift: int

    @property
    def recorded_games(self) -> int:
        return sum(len(part.deals) for part in self.parts) * self.entry.games_per_deal

    @cached_property
    def doubled(self) -> list[pl.Expr]:
        """For rows of its `scores`, as stored: whether each other holding stands for their game.

        A lineup's games on one deal all come from the holding with the most repeats, as that has
        the others' too. Of equals it is the first with moves.
        """
        peers = [h for h in self.pool.holdings if h.parts and h._origin == self._origin]
        if len(peers) < 2 or not self.parts:
            return []
        peers.sort(key=lambda peer: (-peer._schedule[1], not peer.run.has_moves))
        return [peer._holds() for peer in peers[: peers.index(self)]]

    @cached_property
    def doubled_games(self) -> int:
        if not self.doubled:
            return 0
        scores = self.run.scan_scores(self.parts).filter(pl.any_horizontal(self.doubled), seat=0)
        with self.run.reading():
            return int(scores.select(pl.len()).collect(engine="streaming").item())

    @cached_property
    def _origin(self) -> object:
        """What decides its games. People play one deal differently each time."""
        return self.run.path.resolve() if self.entry.seating else self.run.manifest.seed

    @cached_property
    def _schedule(self) -> tuple[list[str], int]:
        """Its lineups, and its last repeat."""
        scan = self.run.scan_scores(self.parts[:1])
        with self.run.reading():
            found = scan.select(pl.col("lineup").unique().implode(), pl.max("repeat")).collect()
        return found["lineup"][0].to_list(), found["repeat"][0]

    def _holds(self) -> pl.Expr:
        # A deal is held if an odd number of the parts' ends lie at or below it.
        ends = pl.Series(
            [end for part in self.parts for end in (part.deals.start, part.deals.stop)]
        )
        dealt = pl.lit(ends).search_sorted(pl.col("deal"), side="right") % 2 == 1
        return dealt & pl.col("lineup").is_in(self._schedule[0])


@dataclass(eq=False)
class Pool:
    number: int
    holdings: list[Holding] = field(default_factory=list)
    identities: dict[str, str] = field(default_factory=dict)

    @property
    def bots(self) -> list[str]:
        return sorted(self.identities)

    @property
    def games(self) -> int:
        return sum(holding.recorded_games - holding.doubled_games for holding in self.holdings)

    @property
    def deals(self) -> int:
        """How many different deals its games are on."""
        ranges = sorted(
            (part.deals.start + holding.deal_shift, part.deals.stop + holding.deal_shift)
            for holding in self.holdings
            for part in holding.parts
        )
        count = reached = 0
        for start, stop in ranges:
            count += max(stop - max(start, reached), 0)
            reached = max(reached, stop)
        return count

    @property
    def has_moves(self) -> bool:
        return all(
            holding.run.has_moves or holding.doubled_games == holding.recorded_games > 0
            for holding in self.holdings
        )

    def objection(self, run: RunFolder, entry: VariantEntry) -> str | None:
        """Why this variant cannot join the pool, if it cannot."""
        first = self.holdings[0]
        if entry.rules != first.entry.rules:
            return "its rules differ"
        if run.manifest.engine_behaviour != first.run.manifest.engine_behaviour:
            return "the engine that played it behaves differently"
        for bot in entry.bots:
            if self.identities.get(bot.name, bot.identity) != bot.identity:
                return f"its {bot.name} is another bot of the same name"
        if any(other.run is run for other in self.holdings):
            return "it is another variant"
        return None

    def spelt_twice(self) -> Iterator[str]:
        """A remark for each bot that has other names in other runs. Within one, that is meant."""
        names = defaultdict(set)
        for name, identity in self.identities.items():
            names[identity].add(name)
        for same in names.values():
            if not any(same <= {bot.name for bot in h.entry.bots} for h in self.holdings):
                yield (
                    f"{' and '.join(sorted(same))} are one bot under different names, and each is "
                    "rated on its own games; give it the same name= in every run."
                )

    def add(self, run: RunFolder, entry: VariantEntry, parts: list[Part], deal_shift: int) -> None:
        before = sum(holding.entry.games for holding in self.holdings)
        if before + entry.games > IDS_PER_VARIANT:
            raise BadInputError(
                f"with {run.path}, a variant has over {IDS_PER_VARIANT:,} games; give fewer runs"
            )
        id_shift = (self.number - entry.variant) * IDS_PER_VARIANT + before
        self.holdings.append(Holding(run, entry, parts, self, id_shift, deal_shift))
        self.identities |= {bot.name: bot.identity for bot in entry.bots}

    def entry(self) -> VariantEntry:
        """Its first variant under the pool's number, with the bots and timings of all."""
        bots: dict[str, BotEntry] = {}
        for bot in (bot for holding in self.holdings for bot in holding.entry.bots):
            if bot.name in bots:
                bots[bot.name].add_timing(
                    (bot.seconds_per_move or 0) * bot.timed_moves, bot.timed_moves
                )
            else:
                bots[bot.name] = bot.model_copy()
        swept: dict[str, Any] = {}
        for holding in self.holdings:
            swept |= {key: value for key, value in holding.entry.swept.items() if key not in swept}
        own = {"variant": self.number, "bots": list(bots.values()), "swept": swept}
        return self.holdings[0].entry.model_copy(update=own)


def pool_runs(runs: Sequence[RunFolder]) -> tuple[list[Pool], list[str]]:
    """Pool the runs' variants where they agree, with a remark for each run that is kept apart."""
    pools: list[Pool] = []
    by_rules: dict[str, list[Pool]] = defaultdict(list)
    seeds = list(dict.fromkeys(run.manifest.seed for run in runs))
    remarks = {}
    for run in runs:
        parts = defaultdict(list)
        for part in run.parts:
            parts[part.variant].append(part)
        earlier = len(pools)
        for entry in run.manifest.variants:
            same_rules = by_rules[json.dumps(entry.rules, sort_keys=True)]
            alike = [pool for pool in same_rules if pool.number < earlier] if earlier else []
            pool = next((pool for pool in alike if not pool.objection(run, entry)), None)
            if pool is None:
                pool = Pool(len(pools))
                if earlier and run.path not in remarks:
                    remarks[run.path] = (
                        f"{run.path} is kept apart, as variant {pool.number}: "
                        f"{(alike or pools)[0].objection(run, entry)}."
                    )
                pools.append(pool)
                same_rules.append(pool)
            pool.add(
                run, entry, parts[entry.variant], seeds.index(run.manifest.seed) * DEALS_PER_SEED
            )
    twice = dict.fromkeys(remark for pool in pools for remark in pool.spelt_twice())
    return pools, [*remarks.values(), *twice]


def entries_of(pools: Sequence[Pool]) -> list[VariantEntry]:
    """A variant for each pool, as one sweep would have them: each name once, and the same keys."""
    entries = [pool.entry() for pool in pools]
    taken: set[str] = set()
    for pool, entry in zip(pools, entries, strict=True):
        if entry.name in taken:
            run = pool.holdings[0].run
            own = run.path.resolve().name + f": {entry.name}" * (len(run.manifest.variants) > 1)
            entry.name = f"{own} ({pool.number})" if own in taken else own
        taken.add(entry.name)
    keys = dict.fromkeys(key for entry in entries for key in entry.swept)
    if len({id(holding.run) for pool in pools for holding in pool.holdings}) > 1:
        keys |= dict.fromkeys(_differing_keys(entries))
    for key in keys:
        if any(key not in entry.swept for entry in entries):
            for entry, value in zip(entries, _values(entries, key), strict=True):
                entry.swept[key] = value
    return entries


def _differing_keys(entries: Sequence[VariantEntry]) -> list[str]:
    """The rules and parameters that set some variants apart, and that not all of them sweep."""
    rules = (f"rules.{rule}" for rule in entries[0].rules)
    bots = (bot for entry in entries for bot in entry.bots)
    keys = [*rules, *dict.fromkeys(f"bots.{b.name}.{name}" for b in bots for name in b.parameters)]
    return [
        key
        for key in keys
        if not all(any(own.startswith(key) for own in entry.swept) for entry in entries)
        and len({json.dumps(v) for v in _values(entries, key) if v is not None}) > 1
    ]


def _values(entries: Sequence[VariantEntry], key: str) -> list[Any]:
    kind, _, name = key.partition(".")
    if kind == "bots":
        bot, _, name = name.rpartition(".")
        given = [next((b.parameters for b in e.bots if b.name == bot), {}) for e in entries]
        return [e.swept.get(key, own.get(name)) for e, own in zip(entries, given, strict=True)]
    values: list[Any] = [entry.rules.get(name, entry.swept.get(key)) for entry in entries]
    if name == "smarties" and all(len(set(by_seat)) == 1 for by_seat in values):
        return [sum(by_seat) for by_seat in values]  # a total, which a chart can put on an axis
    return values
