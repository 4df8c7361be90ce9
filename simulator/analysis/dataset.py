"""A table that DuckDB reads one piece at a time, so that memory stays flat.

This is apart from `sql` because PyArrow's datasets are slow to import, and metrics need none.
"""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds


class LazyDataset(ds.Dataset):  # type: ignore[misc]
    """LazyFrames of the same columns, as one PyArrow dataset.

    DuckDB would collect a LazyFrame whole, but it asks a dataset for a scanner of what it needs.
    """

    def __init__(self, pieces: Sequence[pl.LazyFrame]) -> None:
        self._pieces = pieces
        self._empty = pieces[0].clear().collect().to_arrow()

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
            for piece in self._pieces:
                yield from piece.select(columns).collect().to_arrow().to_batches()
            return
        # The filter's columns are read first, and the others only of a piece in which a row passes.
        # PyArrow does not list a filter's columns, but its text names them.
        tested = [name for name in self.schema.names if name in str(keep)] or columns
        others = [name for name in columns if name not in tested]
        for piece in self._pieces:
            rows = piece.select(tested).collect()
            passed = pl.Series(ds.dataset(rows.to_arrow()).to_table({"passed": keep})["passed"])
            if passed.any():
                if others:
                    rows = rows.hstack(piece.select(others).collect())
                yield from rows.filter(passed).select(columns).to_arrow().to_batches()
