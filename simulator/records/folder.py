"""Reading a run's folder. Nothing here writes to it, or executes anything in it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl

from simulator.errors import BadInputError, SchokolyError
from simulator.game.played import HOUSE_COLUMNS
from simulator.records.manifest import IDS_PER_VARIANT, MANIFEST, Manifest, VariantEntry
from simulator.records.parts import Part, Span, spans_in, without_overlaps
from simulator.records.seals import is_intact_file
from simulator.records.variants import variants_table

#: What polars raises for a file that is not sound Parquet.
UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
#: What the columns that older runs lack would hold. Like `score`, they are null after a forfeit.
_NO_HOUSE_RULES = [
    (pl.col("score") * 0).cast(kind).alias(name)
    for name, kind in zip(HOUSE_COLUMNS, (pl.Int16, pl.Int32, pl.Int32, pl.Int16), strict=True)
]
#: Fewer files than this are checked sooner than threads are started.
_MANY_FILES = 32


class GameRows(NamedTuple):
    """One game's rows, as in the Parquet files. `moves` is None if there is no record of them."""

    variant: VariantEntry
    scores: list[dict[str, Any]]
    moves: list[dict[str, Any]] | None


@dataclass(frozen=True)
class RunFolder:
    """A run as it stood when it was opened: parts committed later are not seen.

    A damaged run opens. SchokolyError comes when a damaged file is to be scanned.
    """

    path: Path
    manifest: Manifest
    #: In the order of their games' ids. Stray files are left out, and no deal is in two parts.
    parts: tuple[Part, ...]

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        """BadInputError if `path` is not a run, or is one in a newer format."""
        folder = Path(path).expanduser()
        manifest = Manifest.read(folder)
        return cls(folder, manifest, tuple(committed_parts(folder, manifest)))

    @cached_property
    def variants(self) -> pl.DataFrame:
        """What `variants.parquet` holds."""
        return variants_table(self.manifest.variants)

    @property
    def has_moves(self) -> bool:
        return "moves" in self.manifest.tables

    @property
    def games(self) -> int:
        """How many games the parts hold."""
        return self.manifest.games_in(part.span for part in self.parts)

    def missing(self) -> list[Span]:
        """The deals that the run is meant to hold and does not."""
        return self.manifest.missing(part.span for part in self.parts)

    def unaccounted(self) -> list[Span]:
        """The parts on disk that hold deals which the manifest knows nothing of."""
        return list(filterfalse(self.manifest.accounts_for, spans_in(self.path / "scores")))

    def check_seals(self, table: str, parts: Sequence[Part]) -> None:
        """SchokolyError if one of these parts' files in `table` is missing or has changed."""

        def is_sound(part: Part) -> bool:
            path = getattr(part, table)
            return path is not None and is_intact_file(self.manifest.seed, part.span, path)

        with ThreadPoolExecutor(4) as threads:
            sound = list((map if len(parts) < _MANY_FILES else threads.map)(is_sound, parts))
        if all(sound):
            return
        if (seed := self.manifest.config.get("seed")) not in (None, self.manifest.seed):
            raise BadInputError(
                f"{self.path / MANIFEST} is damaged: it has two seeds, "
                f"{self.manifest.seed} and {seed}"
            )
        path = self.path / table / parts[sound.index(False)].span.file_name
        raise SchokolyError(
            f"{path} is {'damaged' if path.exists() else 'missing'}; `schokoly run --resume` "
            "with this run as --out plays its games again"
        )

    def scan_scores(self, parts: Sequence[Part] | None = None) -> pl.LazyFrame:
        """The scores of these parts, or of all."""
        return self._scan("scores", self.parts if parts is None else parts)

    def scan_moves(self, parts: Sequence[Part] | None = None) -> pl.LazyFrame:
        """The moves of these parts, or of all. There are no rows unless `has_moves`."""
        return self._scan("moves", self.parts if parts is None else parts)

    def game_rows(self, game_id: int) -> GameRows:
        """Find a game by reading one part. BadInputError if the run does not hold it."""
        variants = self.manifest.variants
        for part in self.parts:
            if game_id in variants[part.variant].game_ids(part.deals):
                this_game = pl.col("game_id") == game_id
                with self.reading():
                    scores = self.scan_scores([part]).filter(this_game).collect().to_dicts()
                    moves = self.scan_moves([part]).filter(this_game).collect().to_dicts()
                if scores:
                    return GameRows(variants[part.variant], scores, moves if part.moves else None)
        raise BadInputError(f"{self.path} has no game {game_id}; {self._ids_near(game_id)}")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Collect scans inside this, and whatever polars cannot do with them gives one line."""
        try:
            yield
        except UNREADABLE:
            for table in self.manifest.tables:
                self.check_seals(table, self.parts)
            raise self.misdescribed() from None

    def misdescribed(self) -> SchokolyError:
        """The error for sound parts whose rows are not those that the manifest promises."""
        return SchokolyError(
            f"the rows of {self.path} are not those that its {MANIFEST} describes; "
            "`schokoly verify` tells how they differ"
        )

    def _scan(self, table: str, parts: Sequence[Part]) -> pl.LazyFrame:
        if not parts or table not in self.manifest.tables:
            return no_rows(table)
        self.check_seals(table, parts)
        paths = [getattr(part, table) for part in parts]
        rows = pl.scan_parquet(paths, glob=False, hive_partitioning=False)
        lacks_some = table == "scores" and not self.manifest.house_columns
        return rows.with_columns(_NO_HOUSE_RULES) if lacks_some else rows

    def _ids_near(self, game_id: int) -> str:
        variants = self.manifest.variants
        entry = variants[max(0, min(game_id // IDS_PER_VARIANT, len(variants) - 1))]
        ids = entry.game_ids(entry.deals)
        if game_id in ids:
            return "it has not been played yet, or its part is missing"
        whose = "its games" if len(variants) == 1 else f"the games of variant {entry.variant}"
        return f"{whose} are {ids[0]} to {ids[-1]}" if ids else f"{whose} are yet to be played"


def committed_parts(folder: Path, manifest: Manifest) -> Iterator[Part]:
    """The parts that belong to the run, in order. Of two that overlap, only the first counts."""
    # Scores are listed first: moves are written before them, so theirs are then sure to be seen.
    spans = spans_in(folder / "scores")
    with_moves = set(spans_in(folder / "moves")) if "moves" in manifest.tables else set()
    scores, moves = folder.absolute() / "scores", folder.absolute() / "moves"
    for span in without_overlaps(filter(manifest.accounts_for, spans)):
        name = span.file_name
        yield Part(*span, scores / name, moves / name if span in with_moves else None)


def no_rows(table: str) -> pl.LazyFrame:
    from simulator.records.schema import SCHEMAS  # PyArrow is slow to import, and seldom needed

    return pl.LazyFrame(schema=pl.Schema(SCHEMAS[table]))
