"""A table that DuckDB reads one piece at a time, so that memory stays flat.

This is apart from `sql` because PyArrow's datasets are slow to import, and metrics need none.
"""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem

from simulator.analysis.tables import Piece


class LazyDataset(ds.Dataset):  # type: ignore[misc]
    """LazyFrames of the same columns, as one PyArrow dataset.

    DuckDB would collect a LazyFrame whole, but it asks a dataset for a scanner of what it needs.
    """

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._empty = pieces[0].rows.clear().collect().to_arrow()

    @property
    def schema(self) -> pa.Schema:
        return self._empty.schema

    def scanner(
        self, columns: list[str] | None = None, filter: ds.Expression | None = None
    ) -> SimpleNamespace:
        """Scan these columns of the rows that pass the filter."""
        columns = columns or self.schema.names
        batches = self._batches(columns, filter)
        reader = pa.RecordBatchReader.from_batches(self._empty.select(columns).schema, batches)
        return SimpleNamespace(to_reader=lambda: reader)

    def _batches(self, columns: list[str], keep: ds.Expression | None) -> Iterator[pa.RecordBatch]:
        if keep is None:
            for rows, _ in self._pieces:
                yield from rows.select(columns).collect().to_arrow().to_batches()
            return
        # The filter's columns are read first, and the others only of a piece in which a row passes.
        # PyArrow does not list a filter's columns, but its text names them.
        tested = [name for name in self.schema.names if name in str(keep)] or columns
        others = [name for name in columns if name not in tested]
        for piece in self._pieces_that_may_pass(keep):
            read = piece.select(tested).collect()
            passed = pl.Series(ds.dataset(read.to_arrow()).to_table({"passed": keep})["passed"])
            if passed.any():
                if others:
                    read = read.hstack(piece.select(others).collect())
                yield from read.filter(passed).select(columns).to_arrow().to_batches()

    def _pieces_that_may_pass(self, keep: ds.Expression) -> list[pl.LazyFrame]:
        """Leave out the pieces whose games' ids rule them out, without reading any.

        PyArrow does this for partitions, so each piece poses as one. No such file is opened.
        """
        game_id = ds.field("game_id")
        bounds = [
            (game_id >= ids.start) & (game_id < ids.stop) if ids else ds.scalar(True)
            for _, ids in self._pieces
        ]
        names = [str(number) for number in range(len(bounds))]
        partitions = ds.FileSystemDataset.from_paths(
            names, self.schema, ds.ParquetFileFormat(), LocalFileSystem(), bounds
        )
        return [self._pieces[int(found.path)].rows for found in partitions.get_fragments(keep)]
