"""Reads a run's folder. Nothing here writes to it, or executes anything in it."""

import shlex
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import polars as pl

from simulator.errors import BadInputError, SchokolyError
from simulator.game.played import COLUMNS, TABLES, StoredType
from simulator.locations import Location, local_file
from simulator.paths import Given, location
from simulator.records.manifest import IDS_PER_VARIANT, MANIFEST, Manifest, VariantEntry
from simulator.records.parts import EMPTY, Part, Span, spans_in, without_overlaps
from simulator.records.seals import is_intact_file

Item = TypeVar("Item")
Result = TypeVar("Result")

#: What polars raises for a file that is not valid Parquet.
UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)

_POLARS_TYPES: dict[StoredType, pl.DataType] = {
    "bool": pl.Boolean(),
    "int16": pl.Int16(),
    "int32": pl.Int32(),
    "int64": pl.Int64(),
    "float64": pl.Float64(),
    "string": pl.String(),
    "strings": pl.List(pl.String),
}
#: Checking fewer files than this takes less time than starting threads.
_MIN_FILES_FOR_THREADS = 32


class GameRows(NamedTuple):
    """One game's rows, as in the Parquet files. `moves` is None if they were not recorded."""

    variant: VariantEntry
    scores: list[dict[str, Any]]
    moves: list[dict[str, Any]] | None


@dataclass(frozen=True)
class RunFolder:
    """A run as it stood when it was opened: parts that are committed later are not seen.

    A damaged run can be opened. Scanning a damaged file raises SchokolyError.
    """

    path: Location
    manifest: Manifest
    #: In the order of their games' ids. Stray files are left out, and no deal is in two parts.
    parts: tuple[Part, ...]

    @classmethod
    def open(cls, path: Given) -> Self:
        """List a run's parts. Raises BadInputError if it is not a run, or has a newer format."""
        folder = location(path)
        manifest = Manifest.read(folder)
        return cls(folder, manifest, tuple(_committed_parts(folder, manifest)))

    @property
    def is_local(self) -> bool:
        return isinstance(self.path, Path)

    @property
    def has_moves(self) -> bool:
        return "moves" in self.manifest.tables

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @property
    def began(self) -> float:
        """In seconds since 1970. If the manifest does not say, the age of the first file does."""
        first_files = (self.path / "scores" / EMPTY.file_name, self.path / MANIFEST)
        return (
            self.manifest.began
            or next(file for file in first_files if file.is_file()).stat().st_mtime
        )

    @property
    def games(self) -> int:
        """The number of games in the parts."""
        return self.manifest.games_in(part.span for part in self.parts)

    def missing(self) -> list[Span]:
        """Return the deals that the run is meant to hold and does not."""
        return self.manifest.missing(part.span for part in self.parts)

    def unaccounted(self) -> list[Span]:
        """Return the parts on disk whose deals are not all in the manifest."""
        return list(filterfalse(self.manifest.accounts_for, spans_in(self.path / "scores")))

    def check_seals(self, table: str, parts: Sequence[Part]) -> None:
        """Raise SchokolyError if one of these parts' files in `table` is missing or has changed."""

        def is_intact(part: Part) -> bool:
            path = getattr(part, table)
            return path is not None and is_intact_file(self.manifest.seed, part.span, path)

        with ThreadPoolExecutor(4) as threads:
            many = len(parts) >= _MIN_FILES_FOR_THREADS or not self.is_local
            intact = list(threads.map(is_intact, parts) if many else map(is_intact, parts))
        if not all(intact):
            path = self.path / table / parts[intact.index(False)].span.file_name
            state = "damaged" if path.exists() else "missing"
            raise SchokolyError(f"{path} is {state}; {self.repair_advice()}")

    def repair_advice(self) -> str:
        """Say how missing or damaged parts can be replaced."""
        manifest = self.manifest
        if manifest.resume_obstacle():
            return "this schokoly cannot play the run's games again, so restore them from a backup"
        command = "run" if manifest.resumes_as_run else manifest.command
        line = shlex.join(["schokoly", command, "--resume", "--out", str(self.path)])
        return f"`{line}` plays missing and damaged parts"

    def scan_scores(self, parts: Sequence[Part] | None = None) -> pl.LazyFrame:
        """Scan the scores of these parts, or of all."""
        return self._scan("scores", self.parts if parts is None else parts)

    def scan_moves(self, parts: Sequence[Part] | None = None) -> pl.LazyFrame:
        """Scan the moves of these parts, or of all. There are no rows unless `has_moves`."""
        return self._scan("moves", self.parts if parts is None else parts)

    def game_rows(self, game_id: int) -> GameRows:
        """Find a game by reading one part. Raises BadInputError if the run does not hold it."""
        variants = self.manifest.variants
        for part in self.parts:
            if game_id in variants[part.variant].game_ids(part.deals):
                this_game = pl.col("game_id") == game_id
                with self.reading():
                    scores = self.scan_scores([part]).filter(this_game).collect().to_dicts()
                    moves = self.scan_moves([part]).filter(this_game).collect().to_dicts()
                if scores:
                    return GameRows(variants[part.variant], scores, moves if part.moves else None)
        raise self.no_such_game(game_id)

    def no_such_game(self, game_id: int) -> BadInputError:
        return BadInputError(f"{self.path} has no game {game_id}; {self._why_absent(game_id)}")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn polars' errors inside the block into a SchokolyError that names the cause."""
        try:
            yield
        except UNREADABLE:
            for table in self.manifest.tables:
                self.check_seals(table, self.parts)
            raise self.misdescribed() from None

    def misdescribed(self) -> SchokolyError:
        """Return the error for intact parts whose rows do not match the manifest."""
        return SchokolyError(
            f"the rows of {self.path} are not those that its {MANIFEST} describes; "
            "`schokoly verify` tells how they differ"
        )

    def _scan(self, table: str, parts: Sequence[Part]) -> pl.LazyFrame:
        if not parts or table not in self.manifest.tables:
            return no_rows(table)
        self.check_seals(table, parts)
        paths = [local_file(getattr(part, table)) for part in parts]
        rows = pl.scan_parquet(paths, glob=False, hive_partitioning=False)
        absent = self.manifest.absent_columns(table)
        return rows.with_columns(map(self._absent_column, absent)) if absent else rows

    def _absent_column(self, name: str) -> pl.Expr:
        """Work out a column that the run was written without."""
        values = pl.col("score") * 0  # the house columns are 0, or null after a forfeit
        if name == "gained":
            values = pl.lit(0)
        elif name == "fit":
            bots = (bot for entry in self.manifest.variants for bot in entry.bots)
            with_weights = {bot.name for bot in bots if bot.shipped_weights}
            values = pl.when(pl.col("bot").is_in(with_weights)).then(0)
        return values.cast(_POLARS_TYPES[COLUMNS[name].stored]).alias(name)

    def _why_absent(self, game_id: int) -> str:
        variants = self.manifest.variants
        entry = variants[max(0, min(game_id // IDS_PER_VARIANT, len(variants) - 1))]
        ids = entry.game_ids(entry.deals)
        if game_id in ids:
            return "it has not been played yet, or its part is missing"
        games = "its games" if len(variants) == 1 else f"the games of variant {entry.variant}"
        return f"{games} are {ids[0]} to {ids[-1]}" if ids else f"{games} are yet to be played"


def no_rows(table: str) -> pl.LazyFrame:
    """Return an empty frame with the columns of `scores` or `moves`."""
    schema = {name: _POLARS_TYPES[column.stored] for name, column in TABLES[table].items()}
    return pl.LazyFrame(schema=schema)


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, on threads that stay at most one item each ahead of the consumer.

    `Executor.map` would hold the results of all the parts in memory at once.
    """
    with ThreadPoolExecutor(threads) as executor:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _committed_parts(folder: Location, manifest: Manifest) -> Iterator[Part]:
    """Yield the parts that belong to the run, in order. Of two that overlap, the first counts."""
    # Moves are written before scores, so listing scores first never finds them without moves.
    spans = spans_in(folder / "scores")
    with_moves = set(spans_in(folder / "moves")) if "moves" in manifest.tables else set()
    scores, moves = folder.absolute() / "scores", folder.absolute() / "moves"
    for span in without_overlaps(filter(manifest.accounts_for, spans)):
        name = span.file_name
        yield Part(*span, scores / name, moves / name if span in with_moves else None)
