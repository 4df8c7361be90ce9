"""Converts rows to Arrow tables and sealed Parquet files, and back.

PyArrow is slow to import, so code that only reads a run through polars must not import this.
Arrays are built from their buffers: that copies least, and `pyarrow.array` would import pandas.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simulator.game.faces import FACES, rotations
from simulator.game.played import COLUMNS, TABLES, Array, Column, PlayedGames, StoredType
from simulator.records.parts import Span
from simulator.records.rows import Rows, ScheduledGames, move_rows, scheduled_rows, seat_rows
from simulator.records.seals import BLANK_SEAL, SEAL_KEY, seal

#: By column, the texts that its indices stand for.
Words = Mapping[str, tuple[str, ...]]

_ARROW_TYPES: dict[StoredType, pa.DataType] = {
    "bool": pa.bool_(),
    "int16": pa.int16(),
    "int32": pa.int32(),
    "int64": pa.int64(),
    "float64": pa.float64(),
    "string": pa.string(),
    "strings": pa.list_(pa.field("element", pa.string())),
}
SCHEMAS = {
    table: pa.schema((name, _ARROW_TYPES[column.stored]) for name, column in columns.items())
    for table, columns in TABLES.items()
}
#: What Arrow raises for a file that is not valid Parquet, or that has other columns.
ARROW_ERRORS = (pa.ArrowException, OSError, LookupError, ValueError)


def _parquet_path(name: str) -> str:
    return f"{name}.list.element" if COLUMNS[name].stored == "strings" else name


# BYTE_STREAM_SPLIT would save 4% more, but for integers it is too new for some readers.
_ENCODINGS = {"delta": "DELTA_BINARY_PACKED", "plain": "PLAIN"}
_WRITER_OPTIONS: dict[str, Any] = {
    "column_encoding": {
        name: _ENCODINGS[column.encoding]
        for name, column in COLUMNS.items()
        if column.encoding != "dictionary"
    },
    "use_dictionary": [
        _parquet_path(name) for name, column in COLUMNS.items() if column.encoding == "dictionary"
    ],
    "compression": "zstd",
    "compression_level": 1,
    "write_batch_size": 2**16,
    "max_rows_per_page": 2**20,  # each page sets up a compressor, to write it and to read it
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
            self._writer = pq.ParquetWriter(self._sink, rows.schema, **_WRITER_OPTIONS)
        self._writer.write_table(rows, row_group_size=max(1, rows.num_rows))

    def finish(self, seed: int, span: Span) -> bytearray:
        """Return the sealed file. Call this once, after at least one `add`."""
        self._writer.add_key_value_metadata({SEAL_KEY: BLANK_SEAL})
        self._writer.close()
        return seal(seed, span, self._sink.getvalue().to_pybytes())


def scores_table(games: ScheduledGames, played: PlayedGames) -> pa.Table:
    return _encode_table("scores", scheduled_rows(games) | seat_rows(games.rules, played), games)


def moves_table(games: ScheduledGames, played: PlayedGames) -> pa.Table:
    return _encode_table("moves", move_rows(games.variant, games.id_array, played), games)


def _encode_table(table: str, rows: Rows, games: ScheduledGames) -> pa.Table:
    words = _deck_words(games.rules.tiles) | games.words
    arrays = [
        _encode_column(column, rows[name], words.get(name, column.words))
        for name, column in TABLES[table].items()
    ]
    return pa.Table.from_arrays(arrays, list(TABLES[table]))


def _encode_column(column: Column, values: Array, words: tuple[str, ...] | None) -> pa.Array:
    if values.ndim == 2:
        offsets = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
        items = _encode_column(column, values.ravel(), words)
        return pa.ListArray.from_arrays(_number_array(offsets), items)
    validity = None if column.null is None else _bitmap(values != column.null)
    if words is not None:
        if column.words is FACES:
            values = np.frombuffer(values.tobytes().translate(_face_translation(words)), np.int8)
        indices = _number_array(values, validity)
        return pa.DictionaryArray.from_arrays(indices, _string_array(words), safe=False)
    if column.stored == "bool":
        return pa.Array.from_buffers(pa.bool_(), len(values), [validity, _bitmap(values == 1)])
    return _number_array(values.astype(column.stored, copy=False), validity)


def _number_array(values: Array, validity: pa.Buffer | None = None) -> pa.Array:
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _bitmap(flags: Array) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


@lru_cache(maxsize=64)
def _string_array(words: tuple[str, ...]) -> pa.Array:
    encoded = [word.encode() for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(words), buffers)


@lru_cache(maxsize=64)
def _deck_words(deck: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """For each column of faces, only those that this deck can show, as they take fewer bits."""
    tiles = tuple(dict.fromkeys(deck))
    unplaced = {name: tiles for name, column in COLUMNS.items() if column.words is FACES}
    return unplaced | {"face": tuple(face for tile in tiles for face in rotations(tile))}


@lru_cache(maxsize=64)
def _face_translation(faces: tuple[str, ...]) -> bytes:
    """Return the table for `bytes.translate` from an index into FACES to one into `faces`."""
    return bytes(faces.index(face) if face in faces else 0 for face in FACES).ljust(256, b"\0")


def read_table(content: bytes, names: Sequence[str]) -> pa.Table:
    """Read these columns from the bytes of a part's file. Raises one of ARROW_ERRORS."""
    # Text stays in its dictionaries, so that each word is looked up once and not once a row.
    texts = [name for name in names if COLUMNS[name].stored in ("string", "strings")]
    file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=list(map(_parquet_path, texts)))
    stored = file.read(list(names), use_threads=False)
    numbers = (name for name in names if name not in texts)
    typed = {name: stored[name].cast(_ARROW_TYPES[COLUMNS[name].stored]) for name in numbers}
    return pa.table({name: typed.get(name, stored[name]) for name in names})


def decode_rows(table: pa.Table, hand_size: int, words: Words | None = None) -> Rows:
    """Convert stored columns to the engine's. `words` gives the texts of `bot` and `lineup`.

    A value that the engine cannot hold is replaced by a marker, which `is_invalid` finds.
    """
    rows = {}
    for name, stored in zip(table.column_names, table.columns, strict=True):
        column = COLUMNS[name]
        if words and name in words:
            column = column._replace(words=words[name])
        chunks = [
            _decode_lists(column, chunk, hand_size)
            if column.stored == "strings"
            else _decode_values(column, chunk)
            for chunk in stored.chunks or [stored.combine_chunks()]
        ]
        rows[name] = np.concatenate(chunks) if len(chunks) > 1 else chunks[0]
    return rows


def is_invalid(values: Array) -> Array:
    """Return a mask of the rows of a decoded column that held no valid value."""
    is_float = values.dtype.kind == "f"
    marked = np.isnan(values) if is_float else values == _invalid_marker(values.dtype.type)
    return np.asarray(marked.any(axis=1) if marked.ndim > 1 else marked)


def _decode_values(column: Column, stored: pa.Array) -> Array:
    invalid = _invalid_marker(column.dtype)
    null = invalid if column.null is None else column.null
    if stored.null_count == len(stored):
        return np.full(len(stored), null, column.dtype)
    if column.words is not None:
        texts = stored.dictionary_encode()
        index_of = {word: index for index, word in enumerate(column.words)}
        indices = [index_of.get(text, invalid) for text in texts.dictionary.to_pylist()]
        lookup = np.array([*indices, null], column.dtype)
        return np.asarray(lookup.take(texts.indices.fill_null(-1).to_numpy()))
    if pa.types.is_boolean(stored.type):
        stored = stored.cast(pa.int8())
    wide = (stored.fill_null(null) if stored.null_count else stored).to_numpy()
    values: Array = wide.astype(column.dtype)
    if wide.dtype != values.dtype:
        values[values != wide] = invalid
    # A stored number must not pass for null by being equal to the engine's value for null.
    if column.null is not None and np.count_nonzero(values == null) > stored.null_count:
        values[(values == null) & stored.is_valid().to_numpy(zero_copy_only=False)] = invalid
    return values


def _decode_lists(column: Column, stored: pa.Array, length: int) -> Array:
    lengths = stored.value_lengths().fill_null(0).to_numpy()
    lists = np.full((len(stored), length), _invalid_marker(column.dtype), column.dtype)
    fits = lengths == length
    items = _decode_values(column, stored.flatten())
    lists[fits] = items[fits.repeat(lengths)].reshape(-1, length)
    return lists


def _invalid_marker(dtype: type[Any]) -> float:
    """Return NaN, or the largest integer of the type, which no true value reaches."""
    return np.nan if issubclass(dtype, np.floating) else np.iinfo(dtype).max
