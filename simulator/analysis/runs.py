"""One run or several, read as one: equal variants are pooled, and each game counts once."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import polars as pl

from simulator.analysis.pools import Holding, Pool, entries_of, pool_runs
from simulator.analysis.scans import derived, without_rows
from simulator.analysis.variants import find_variant
from simulator.errors import BadInputError
from simulator.game.rules import Rules
from simulator.records.folder import GameRows, RunFolder
from simulator.records.league import Roster
from simulator.records.manifest import IDS_PER_VARIANT, MANIFEST, Forfeit
from simulator.records.parts import Part
from simulator.records.variants import variants_table
from simulator.words import listed

#: A join or pivot is planned for so many games at a time, so that a query can run in flat memory.
_GAMES_AT_ONCE = 200_000
#: In one batch. Each may be of another variant, whose sums are then held at once.
_MAX_PARTS = 16
#: A run of so many games takes no time to check whole, so that is done when it is opened.
_FEW_GAMES = 50_000
#: What polars can count, unless it is the build with 64-bit indices.
_MAX_ROWS = 2**32 - 1 if pl.get_index_type() == pl.UInt32 else 2**63


@dataclass(frozen=True)
class PartBatch:
    """Some parts of one run, to be read together."""

    run: RunFolder
    parts: list[Part]
    holdings: dict[int, Holding]  # by the run's own number for the variant

    @classmethod
    def of(cls, held: Sequence[tuple[Holding, Part]]) -> Self:
        holdings = {part.variant: holding for holding, part in held}
        return cls(held[0][0].run, [part for _, part in held], holdings)

    @cached_property
    def rules(self) -> Rules:
        """Those of its first part."""
        return self.holdings[self.parts[0].variant].entry.parsed_rules()

    @property
    def doubled(self) -> list[pl.Expr]:
        """A stored row of `scores` for which any of these holds has its game in another run."""
        return [
            (pl.col("variant") == variant) & doubled
            for variant, holding in self.holdings.items()
            for doubled in holding.doubled
        ]

    def stored_scores(self) -> pl.LazyFrame:
        """Without the games that another run stands for, but in the run's own numbers."""
        scores, doubled = self.run.scan_scores(self.parts), self.doubled
        return scores.filter(~pl.any_horizontal(doubled)) if doubled else scores

    def table(self, name: str) -> pl.LazyFrame:
        """Its rows of `scores`, `moves` or `games`, in the numbers of all the runs together."""
        rows = derived(
            name, self.stored_scores(), lambda: self.run.scan_moves(self.parts), self.rules
        )
        if name == "moves" and self.doubled:
            rows = rows.drop_nulls("bot")
        holdings, variant = self.holdings.items(), pl.col("variant")
        if not any(holding.id_shift or holding.deal_shift for _, holding in holdings):
            return rows
        id_shifts = {own: holding.id_shift for own, holding in holdings}
        numbers = {own: holding.pool.number for own, holding in holdings}
        return rows.with_columns(
            pl.col("game_id") + variant.replace_strict(id_shifts, return_dtype=pl.Int64),
            variant.replace_strict(numbers, return_dtype=pl.Int32),
            pl.col("^deal$") + self.holdings[self.parts[0].variant].deal_shift,
        )


class Runs:
    """`metrics` are definitions of users' metrics, beside those that the runs store."""

    def __init__(
        self, folders: Sequence[RunFolder], metrics: Mapping[str, Any] | None = None
    ) -> None:
        self.folders = list(folders)
        #: By their folders, the leagues that were opened in place of their runs.
        self.leagues: dict[Path, Roster] = {}
        self.pools, self._apart = pool_runs(folders)
        #: A variant for each pool. The first run's keep their numbers, names and games' ids.
        self.entries = entries_of(self.pools)
        self.definitions: dict[str, Any] = {}
        for folder in folders:
            self.definitions |= {
                n: d for n, d in _stored(folder).items() if n not in self.definitions
            }
        self.definitions |= metrics or {}

    @classmethod
    def open(cls, *paths: str | PathLike[str], metrics: Mapping[str, Any] | None = None) -> Self:
        """A league stands for its runs.

        SchokolyError if a part lacks its moves, or if a small run is damaged anywhere.
        """
        folders, leagues = [], {}
        for path in (Path(path).expanduser() for path in paths):
            if (roster := Roster.read(path)) is None:
                folders.append(RunFolder.open(path))
            elif runs := roster.runs_in(path):
                folders, leagues[path] = folders + runs, roster
            else:
                raise BadInputError(f"the league {path} has no games yet; enter another bot")
        for folder in folders:
            for table in folder.manifest.tables:
                small = folder.games <= _FEW_GAMES
                folder.check_seals(
                    table, [p for p in folder.parts if small or not getattr(p, table)]
                )
        opened = cls(folders, metrics)
        opened.leagues = leagues
        return opened

    @classmethod
    def of(cls, given: "Readable") -> "Runs":
        if isinstance(given, Runs):
            return given
        return cls([given] if isinstance(given, RunFolder) else given)

    @property
    def name(self) -> str:
        """For a heading. It gives away no path."""
        runs = (run.path for run in self.folders if run.path.parent.parent not in self.leagues)
        return listed(dict.fromkeys(path.resolve().name for path in (*self.leagues, *runs)), 4)

    def pools_of(self, variant: int | str | None) -> Sequence[Pool]:
        """That of the variant with this number or name; for None, all."""
        if variant is None:
            return self.pools
        return [self.pools[find_variant(self.entries, variant).variant]]

    @cached_property
    def games(self) -> int:
        return sum(pool.games for pool in self.pools)

    @cached_property
    def has_moves(self) -> bool:
        return all(pool.has_moves for pool in self.pools)

    @cached_property
    def variants(self) -> pl.DataFrame:
        return variants_table(self.entries)

    @property
    def holdings(self) -> Iterator[Holding]:
        return (holding for pool in self.pools for holding in pool.holdings)

    def configured(self, key: str) -> list[Any]:
        """What each run's config has under this key, if anything."""
        configs = (folder.manifest.config for folder in self.folders)
        return [config[key] for config in configs if key in config]

    def batches(
        self, variants: Iterable[int], *, games: int | None, alike: Sequence[str] = ()
    ) -> Iterator[PartBatch]:
        """These variants' parts in order, in batches of up to so many games with rules `alike`."""
        held = (
            (holding, part)
            for variant in variants
            for holding in self.pools[variant].holdings
            for part in holding.parts
        )
        for _, some in itertools.groupby(
            held, lambda own: (id(own[0].run), [own[0].entry.rules[rule] for rule in alike])
        ):
            batch: list[tuple[Holding, Part]] = []
            total = 0
            for holding, part in some:
                size = max(
                    len(part.deals) * holding.entry.games_per_deal, (games or 0) // _MAX_PARTS
                )
                if batch and games and total + size > games:
                    yield PartBatch.of(batch)
                    batch, total = [], 0
                batch.append((holding, part))
                total += size
            yield PartBatch.of(batch)

    def table(self, name: str) -> pl.LazyFrame:
        """`scores`, `moves`, `games` or `variants`, in the order of the games' ids."""
        if name == "variants":
            return self.variants.lazy()
        self._check_size(name)
        every = range(len(self.pools))
        if name == "scores":
            batches = self.batches(every, games=None)
        else:
            batches = self.batches(every, games=_GAMES_AT_ONCE, alike=("players", "deck"))
        tables = [batch.table(name) for batch in batches] or [without_rows(name)]
        return pl.concat(tables, parallel=False)

    def game_rows(self, game_id: int) -> tuple[Holding, GameRows]:
        """Find a game by reading one part. BadInputError if no run holds it."""
        pool = self.pools[max(0, min(game_id // IDS_PER_VARIANT, len(self.pools) - 1))]
        for holding in pool.holdings:
            own_id = game_id - holding.id_shift
            if len(self.folders) == 1 or own_id in holding.entry.game_ids(holding.entry.deals):
                _, scores, moves = holding.run.game_rows(own_id)
                for row in (*scores, *(moves or ())):
                    row.update(game_id=game_id, variant=pool.number)
                for row in scores:
                    row["deal"] += holding.deal_shift
                return holding, GameRows(self.entries[pool.number], scores, moves)
        first, count = pool.number * IDS_PER_VARIANT, sum(h.entry.games for h in pool.holdings)
        ids = f"{first} to {first + count - 1}" if count else "yet to be played"
        raise BadInputError(
            f"these runs have no game {game_id}; the games of variant {pool.number} are {ids}"
        )

    @cached_property
    def first_forfeits(self) -> dict[str, Forfeit]:
        """By bot, as in a manifest."""
        found: dict[str, Forfeit] = {}
        for holding in self.holdings:
            for bot, first in holding.run.manifest.first_forfeits.items():
                if first.game_id // IDS_PER_VARIANT == holding.entry.variant:
                    shifted = {"game_id": first.game_id + holding.id_shift}
                    found.setdefault(bot, first.model_copy(update=shifted))
        return found

    @cached_property
    def remarks(self) -> list[str]:
        """What a reader must know of the games, whatever is made of them."""
        return [*self.on_folders, *self.on_pooling]

    @cached_property
    def on_folders(self) -> list[str]:
        remarks = (r for run in self.folders for r in (*_unfinished(run), *unaccounted(run)))
        return list(dict.fromkeys([*remarks, *self._apart]))

    @cached_property
    def on_pooling(self) -> list[str]:
        """These name no path."""
        remarks = []
        if twice := sum(holding.doubled_games for holding in self.holdings):
            remarks.append(f"{twice:,} games were given twice, and count once.")
        if any(holding.entry.seating for holding in self.holdings):
            remarks.append(
                "People kept their seats from game to game, so a seat's advantage counts as "
                "strength. A mixed team goes by the name of its first seat."
            )
        for pool in self.pools:
            names = defaultdict(set)
            for name, identity in pool.identities.items():
                names[identity].add(name)
            remarks += [
                f"{listed(sorted(own))} are one bot under several names, and are counted apart."
                for own in names.values()
                if not any(own <= {bot.name for bot in h.entry.bots} for h in pool.holdings)
            ]
        stored = [_stored(folder) for folder in self.folders]
        remarks += [
            f"The runs define the metric {name} differently; the first definition is used for all."
            for name in self.definitions
            if len({str(own[name]) for own in stored if name in own}) > 1
        ]
        return list(dict.fromkeys(remarks))

    def _check_size(self, table: str) -> None:
        rows = sum(
            holding.recorded_games * _rows_per_game(holding, table) for holding in self.holdings
        )
        if rows > _MAX_ROWS:
            raise BadInputError(
                f"`{table}` is read from {rows:,} rows, and this build of polars counts only to "
                f"{_MAX_ROWS:,}; `pip install 'polars[rt64]'` lifts the limit"
            )


#: Whatever reads runs also takes their folders.
Readable = Runs | RunFolder | Sequence[RunFolder]


def unaccounted(run: RunFolder) -> list[str]:
    """A remark, if there are parts that the run's manifest knows nothing of."""
    if not (spans := run.unaccounted()):
        return []
    return [
        f"{run.path} has {len(spans):,} part{'s' * (len(spans) > 1)} that its {MANIFEST} does not "
        f"account for, such as {spans[0].file_name}, and their games are left out. "
        f"Was an older {MANIFEST} put back?"
    ]


def _rows_per_game(holding: Holding, table: str) -> int:
    rules = holding.entry.parsed_rules()
    return rules.turns * holding.run.has_moves if table == "moves" else rules.players


def _unfinished(run: RunFolder) -> list[str]:
    if not run.games:
        return [f"{run.path} holds no games yet."]
    if not run.missing():
        return []
    return [
        f"{run.path} is unfinished: these figures rest on {run.games:,} of its "
        f"{run.manifest.games:,} games, in whole blocks."
    ]


def _stored(run: RunFolder) -> dict[str, Any]:
    return dict(run.manifest.config.get("metrics", {}))
