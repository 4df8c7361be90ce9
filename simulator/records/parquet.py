"""Arrow tables to the bytes of a part's file, sealed with a checksum."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from simulator.records.parts import Span
from simulator.records.schema import MOVES, SCORES
from simulator.records.seals import BLANK_SEAL, SEAL_KEY, seal

# Chosen column by column, for size and then for speed. The rest have dictionaries.
# BYTE_STREAM_SPLIT would save 4% more, but for integers it is too new for some readers.
_ENCODINGS = {
    **dict.fromkeys(["deal", "seat", "legal"], "DELTA_BINARY_PACKED"),
    **dict.fromkeys(["score_0", "score_1", "score_2"], "DELTA_BINARY_PACKED"),
    **dict.fromkeys(["game_id", "variant", "repeat", "turn", "side"], "PLAIN"),
}
_COLUMNS = {"start_hand.list.element", *SCORES.names, *MOVES.names}
_OPTIONS: dict[str, Any] = {
    "column_encoding": _ENCODINGS,
    "use_dictionary": sorted(_COLUMNS - _ENCODINGS.keys()),
    "compression": "zstd",
    "compression_level": 1,
    "write_batch_size": 2**16,
    "write_statistics": ["game_id", "variant", "deal"],
    # Without Arrow's own schema in the file, every reader sees a dictionary column as plain text.
    "store_schema": False,
}


class PartFile:
    """One file of a part, built in memory a row group at a time."""

    def __init__(self) -> None:
        self._sink = pa.BufferOutputStream()
        self._writer: Any = None

    def add(self, rows: pa.Table) -> None:
        if self._writer is None:
            self._writer = pq.ParquetWriter(self._sink, rows.schema, **_OPTIONS)
        self._writer.write_table(rows, row_group_size=max(1, rows.num_rows))

    def sealed(self, seed: int, span: Span) -> bytearray:
        """The finished file. Call it once, after at least one `add`."""
        self._writer.add_key_value_metadata({SEAL_KEY: BLANK_SEAL})
        self._writer.close()
        return seal(seed, span, self._sink.getvalue().to_pybytes())


def part_file(seed: int, span: Span, rows: pa.Table) -> bytearray:
    file = PartFile()
    file.add(rows)
    return file.sealed(seed, span)
