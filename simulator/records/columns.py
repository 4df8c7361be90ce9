"""Rows read from a part, turned back into the engine's columns."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from simulator.game.played import MoveColumns, Played, SeatColumns
from simulator.records.tables import NULLS, WORDS, Column

#: By name, with a row for each of a table's. `start_hand` has a column for each tile.
Rows = dict[str, Column]

_WIDE: dict[str, type[np.number]] = {
    **dict.fromkeys(["largest_area", "neutral_points", "score", "x", "y"], np.int16),
    **dict.fromkeys(["score_0", "score_1", "score_2"], np.int16),
    **dict.fromkeys(["house_points", "house_waived"], np.int16),
    **dict.fromkeys(["legal", "house_scored", "house_forbade"], np.int32),
    **dict.fromkeys(["variant", "repeat", "bot", "lineup"], np.int32),
    **dict.fromkeys(["game_id", "deal"], np.int64),
    "result": np.float64,
}


def coded(table: pa.Table, hand_size: int, words: Mapping[str, Sequence[str]] = WORDS) -> Rows:
    """Text becomes its index in `words`. `invalid` finds what the engine has no value for."""
    rows = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        pieces = [
            _hands(piece, hand_size) if name == "start_hand" else _codes(name, piece, words)
            for piece in column.chunks or [column.combine_chunks()]
        ]
        rows[name] = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
    return rows


def invalid(codes: Column) -> Column:
    """Which rows of a `coded` column held no valid value."""
    marked = np.isnan(codes) if codes.dtype.kind == "f" else codes == _invalid_code(codes.dtype)
    return np.asarray(marked.any(axis=1) if marked.ndim > 1 else marked)


def as_played(turns: Column, scores: Rows, moves: Rows) -> Played:
    seats = SeatColumns(*(scores[name].ravel() for name in SeatColumns._fields))
    return Played(turns, seats, MoveColumns(*(moves[name] for name in MoveColumns._fields)))


def _codes(name: str, stored: pa.Array, words: Mapping[str, Sequence[str]] = WORDS) -> Column:
    kind = np.dtype(_WIDE.get(name, np.int8))
    wrong = _invalid_code(kind)
    null = NULLS.get(name, wrong)
    if stored.null_count == len(stored):
        return np.full(len(stored), null, kind)
    if name in words:
        texts, known = stored.dictionary_encode(), {text: n for n, text in enumerate(words[name])}
        lookup = np.array(
            [*(known.get(text, wrong) for text in texts.dictionary.to_pylist()), null]
        )
        return np.asarray(lookup.astype(kind).take(texts.indices.fill_null(-1).to_numpy()))
    if pa.types.is_boolean(stored.type):
        stored = stored.cast(pa.int8())
    values = (stored.fill_null(null) if stored.null_count else stored).to_numpy()
    codes: Column = values.astype(kind)
    if values.dtype != kind:
        codes[codes != values] = wrong
    if name in NULLS and np.count_nonzero(codes == null) > stored.null_count:
        codes[(codes == null) & stored.is_valid().to_numpy(zero_copy_only=False)] = wrong
    return codes


def _hands(stored: pa.Array, size: int) -> Column:
    lengths = stored.value_lengths().fill_null(0).to_numpy()
    hands = np.full((len(stored), size), _invalid_code(np.dtype(np.int8)), np.int8)
    whole = lengths == size
    hands[whole] = _codes("start_hand", stored.flatten())[whole.repeat(lengths)].reshape(-1, size)
    return hands


def _invalid_code(kind: np.dtype[np.number]) -> float:
    """No true value is so large."""
    return np.nan if kind.kind == "f" else np.iinfo(kind.name).max
