"""One run or several, read as one: equal variants are pooled, and each game counts once."""

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import polars as pl

from simulator.analysis.pools import Origin, Pool, pool_runs
from simulator.analysis.tables import PartBatch, Piece, empty_table, tables_in, widened
from simulator.analysis.variants import default_base, find_variant, pooled_entries
from simulator.errors import BadInputError
from simulator.locations import Location
from simulator.paths import Given, location
from simulator.records.catalogue import open_experiments
from simulator.records.folder import GameRows, RunFolder
from simulator.records.labels import variant_labels
from simulator.records.league import LeagueManifest
from simulator.records.manifest import IDS_PER_VARIANT, MANIFEST, Forfeit, RuleEntry
from simulator.records.parts import Part
from simulator.records.variants import variants_table
from simulator.words import counted, listed

#: Joins and sums are planned for so many games at a time, so that they run in flat memory.
_GAMES_PER_BATCH = 250_000
#: A query holds the moves of so many games in memory, with all their columns at worst.
_GAMES_PER_MOVES_PIECE = 10_000
#: Each part of a batch may be of another variant, and all their sums are in memory at once.
_MAX_PARTS = 16
#: A local run of at most so many games is quick to check for damage, so that is done on opening it.
_FEW_GAMES = 50_000
#: Polars counts rows in 32 bits, unless it is the build with 64-bit indices.
_MAX_ROWS = 2**32 - 1 if pl.get_index_type() == pl.UInt32 else 2**63


class Runs:
    """The records of one run or several.

    The first run keeps its variants' numbers and its games' ids, and later runs follow
    on from those. `metrics` defines users' metrics, in addition to those that the runs store.
    """

    def __init__(
        self, folders: Sequence[RunFolder], metrics: Mapping[str, Any] | None = None
    ) -> None:
        self.folders = list(folders)
        #: The leagues whose runs these are, by their folders.
        self.leagues: dict[Location, LeagueManifest] = {}
        self._names = [folder.name for folder in folders]
        #: `pools` and `entries` are both indexed by a variant's number.
        self.pools, self._kept_apart = pool_runs(folders)
        #: The variant that the others are compared with, unless the user picks one.
        self.base = default_base(self.pools)
        self.entries = pooled_entries(self.pools, self.base)
        #: The users' metrics by name, as `[metrics]` holds them.
        self.definitions: dict[str, Any] = {}
        for stored in self.configured("metrics"):
            for name, definition in stored.items():
                self.definitions.setdefault(name, definition)
        self.definitions |= metrics or {}
        titles = (folder.manifest.config.get("title") or folder.name for folder in folders)
        #: The runs' titles and notes, or "" if none has any.
        self.title = listed(dict.fromkeys(titles), 4) if any(self.configured("title")) else ""
        self.note = "\n\n".join(dict.fromkeys(filter(None, self.configured("note"))))

    @classmethod
    def open(cls, *paths: Given, metrics: Mapping[str, Any] | None = None) -> Self:
        """Open runs, leagues, or folders that hold them.

        SchokolyError if a part lacks its moves, or if a small run is damaged anywhere.
        """
        given = list(map(location, paths))
        experiments = [each for path in given for each in open_experiments(path)]
        folders = [run for each in experiments for run in each.runs]
        for folder in folders:
            is_small = folder.games <= _FEW_GAMES and folder.is_local
            for table in folder.manifest.tables:
                parts = [part for part in folder.parts if is_small or not getattr(part, table)]
                folder.check_seals(table, parts)
        opened = cls(folders, metrics)
        opened.leagues = {each.path: each.league for each in experiments if each.league}
        opened._names = [path.resolve().name for path in given]
        return opened

    def titled(self, title: str | None, note: str | None) -> Self:
        """Return the same runs under another title or note. None keeps the runs' own."""
        runs = copy.copy(self)
        runs.title = self.title if title is None else title
        runs.note = self.note if note is None else note
        return runs

    @cached_property
    def house_rules(self) -> dict[str, RuleEntry]:
        """The entry of every house rule of these runs, by its version."""
        return {v: rule for run in self.folders for v, rule in run.manifest.house_rules.items()}

    @cached_property
    def labels(self) -> list[str]:
        """What people call each variant, by its number."""
        entries = list(self.entries)
        for pool, entry in zip(self.pools, self.entries, strict=True):
            first = pool.origins[0]
            # Other rules, in words, say more than the name of a folder.
            is_folder = entry.name.partition(": ")[0] == first.run_name
            if is_folder and entry.rules != entries[self.base].rules:
                entries[pool.number] = entry.model_copy(update={"name": first.entry.name})
        return variant_labels(entries, self.house_rules, self.base)

    @property
    def name(self) -> str:
        """The title, or else the folders' names, for a heading. It gives away no path."""
        return self.title or listed(dict.fromkeys(self._names), 4)

    @cached_property
    def games(self) -> int:
        return sum(pool.games for pool in self.pools)

    @cached_property
    def has_moves(self) -> bool:
        return all(pool.has_moves for pool in self.pools)

    @property
    def origins(self) -> list[Origin]:
        return [origin for pool in self.pools for origin in pool.origins]

    def pools_of(self, variant: int | str | None) -> Sequence[Pool]:
        """The pool of the variant with this number or name, or all pools for None."""
        if variant is None:
            return self.pools
        return [self.pools[find_variant(self.entries, variant).variant]]

    def configured(self, key: str) -> list[Any]:
        """The value of this key in each run's config that has it."""
        configs = (folder.manifest.config for folder in self.folders)
        return [config[key] for config in configs if key in config]

    def batches(
        self, variants: Iterable[int], *, games: int | None, same_rules: Sequence[str] = ()
    ) -> Iterator[PartBatch]:
        """These variants' parts in order, in batches that are of one run and agree in `same_rules`.

        A batch has at most so many games, unless a single part has more.
        """

        def key(pair: tuple[Origin, Part]) -> object:
            origin, _ = pair
            return id(origin.run), [origin.entry.rules[rule] for rule in same_rules]

        origins = (origin for variant in variants for origin in self.pools[variant].origins)
        parts = ((origin, part) for origin in origins for part in origin.parts)
        for _, compatible in itertools.groupby(parts, key):
            batch: list[tuple[Origin, Part]] = []
            total = 0
            for origin, part in compatible:
                if games:
                    size = max(origin.games_in([part]), games // _MAX_PARTS)
                    if batch and total + size > games:
                        yield PartBatch(batch)
                        batch, total = [], 0
                    total += size
                batch.append((origin, part))
            yield PartBatch(batch)

    def totals(
        self, variants: Iterable[int], rows: Callable[[PartBatch], pl.LazyFrame], by: Sequence[str]
    ) -> pl.DataFrame:
        """Sum over these variants' games in flat memory, with a row for each value of `by`.

        `rows` gives a batch's rows: the columns `by`, and those to be summed. Without any games,
        the result has no columns.
        """
        total = pl.DataFrame()
        for batch in self.batches(variants, games=_GAMES_PER_BATCH):
            with batch.run.reading():
                sums = rows(batch).group_by(by).sum().collect()
            total = pl.concat([total, sums]).group_by(by).sum() if len(total) else sums
        return total.sort(by) if len(total) else total

    def table(self, name: str) -> pl.LazyFrame:
        """`scores`, `moves`, `games` or `variants`, in the order of the games' ids."""
        rows = sum(origin.recorded_games * _rows_per_game(origin, name) for origin in self.origins)
        if name != "variants" and rows > _MAX_ROWS:
            raise BadInputError(
                f"`{name}` is read from {rows:,} rows, and this build of polars counts only to "
                f"{_MAX_ROWS:,}; `pip install 'polars[rt64]'` lifts the limit"
            )
        games = None if name == "scores" else _GAMES_PER_BATCH  # `scores` needs no join
        return pl.concat((piece.rows for piece in self.table_pieces(name, games)), parallel=False)

    def table_pieces(self, name: str, games: int | None) -> list[Piece]:
        """A table with 64-bit integers, in one or more pieces of about so many games at most."""
        if name == "variants":
            runs = pl.Series("run", [pool.origins[0].run_name for pool in self.pools])
            table = variants_table(self.entries, self.labels, self.house_rules).with_columns(runs)
            return [Piece(widened(table.lazy()))]
        same_rules = () if name == "scores" else ("players", "deck")
        batches = self.batches(range(len(self.pools)), games=games, same_rules=same_rules)
        pieces = [Piece(widened(batch.table(name)), batch.game_ids) for batch in batches]
        return pieces or [Piece(widened(empty_table(name)))]

    def game_rows(self, game_id: int) -> tuple[Origin, GameRows]:
        """Find a game by reading one part. BadInputError if no run holds it."""
        for origin in self.origins:
            own_id = game_id - origin.id_shift
            if own_id in origin.entry.game_ids(origin.entry.deals):
                _, scores, moves = origin.run.game_rows(own_id)
                for row in (*scores, *(moves or ())):
                    row.update(game_id=game_id, variant=origin.pool.number)
                for row in scores:
                    row["deal"] += origin.deal_shift
                return origin, GameRows(self.entries[origin.pool.number], scores, moves)
        if len(self.folders) == 1:
            raise self.folders[0].no_such_game(game_id)
        pool = next((p for p in reversed(self.pools) if p.first_id <= game_id), self.pools[0])
        first, count = pool.first_id, sum(origin.entry.games for origin in pool.origins)
        ids = f"{first} to {first + count - 1}" if count else "yet to be played"
        raise BadInputError(
            f"these runs have no game {game_id}; the games of variant {pool.number} are {ids}"
        )

    @cached_property
    def first_forfeits(self) -> dict[str, Forfeit]:
        """Each bot's first forfeit, as in a manifest."""
        found: dict[str, Forfeit] = {}
        for origin in self.origins:
            for bot, first in origin.run.manifest.first_forfeits.items():
                if first.game_id // IDS_PER_VARIANT == origin.entry.variant:
                    shifted = {"game_id": first.game_id + origin.id_shift}
                    found.setdefault(bot, first.model_copy(update=shifted))
        return found

    @cached_property
    def remarks(self) -> list[str]:
        """What a reader of any table must know about these games, in sentences."""
        remarks = []
        for run in self.folders:
            if not run.games:
                remarks.append(f"{run.path} holds no games yet.")
            elif run.missing():
                remarks.append(
                    f"{run.path} is unfinished: these figures rest on {run.games:,} of its "
                    f"{run.manifest.games:,} games, in whole blocks."
                )
            remarks += stray_part_remarks(run)
        return list(dict.fromkeys([*remarks, *self._kept_apart, *self.pooling_remarks]))

    @cached_property
    def pooling_remarks(self) -> list[str]:
        """The remarks about how games were counted. They name no path, so they suit a report."""
        remarks = []
        if duplicates := sum(origin.duplicate_games for origin in self.origins):
            remarks.append(f"{duplicates:,} games were given twice, and count once.")
        if any(len(set(origin.entry.seating or ())) > 1 for origin in self.origins):
            remarks.append(
                "People kept their seats from game to game, so a seat's advantage counts as "
                "strength. A mixed team goes by the name of its first seat."
            )
        remarks += [
            f"{listed(names)} are one bot under different names, and each is rated on its own "
            "games; give it the same name= in every run."
            for pool in self.pools
            for names in pool.aliases()
        ]
        stored = self.configured("metrics")
        remarks += [
            f"The runs define the metric {name} differently; the first definition is used for all."
            for name in self.definitions
            if len({str(metrics[name]) for metrics in stored if name in metrics}) > 1
        ]
        return list(dict.fromkeys(remarks))


def query_runs(runs: Runs, query: str, rows: int) -> Iterator[pl.DataFrame]:
    """Answer a SQL query, in at least one frame of up to so many rows each.

    BadInputError if the query fails.
    """
    from simulator.analysis.dataset import LazyDataset  # PyArrow and DuckDB are slow to import
    from simulator.analysis.sql import run_query

    tables = {}
    for name in tables_in(query):
        games = _GAMES_PER_MOVES_PIECE if name == "moves" else _GAMES_PER_BATCH
        tables[name] = LazyDataset(runs.table_pieces(name, games))
    return run_query(query, tables, rows)


def stray_part_remarks(run: RunFolder) -> list[str]:
    """A remark if the run's folder has parts that its manifest does not account for."""
    if not (spans := run.unaccounted()):
        return []
    return [
        f"{run.path} has {counted(len(spans), 'part')} that its {MANIFEST} does not "
        f"account for, such as {spans[0].file_name}, and their games are left out. "
        f"Was an older {MANIFEST} put back?"
    ]


def _rows_per_game(origin: Origin, table: str) -> int:
    """The number of stored rows that are read for each game of a table."""
    rules = origin.entry.parsed_rules()
    if table != "moves":
        return rules.players
    return rules.turns if origin.run.has_moves else 0
