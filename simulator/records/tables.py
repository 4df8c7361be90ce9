"""The engine's columns as Arrow tables, with no Python object made for a game or a move.

Arrays are built from their buffers. That copies least, and `pyarrow.array` would import pandas.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from simulator.engine.core.limits import NO_SCORE
from simulator.game.faces import COLOURS, FACES, rotations
from simulator.game.played import ENDS, HOUSE_COLUMNS, MoveColumns, Played, SeatColumns
from simulator.game.rules import Rules
from simulator.records.schema import MOVES, SCORES

Column = NDArray[Any]

#: The text that a column's codes stand for.
WORDS: dict[str, tuple[str, ...]] = {
    "colour": COLOURS,
    "end": ENDS,
    **dict.fromkeys(["start_hand", "face", "drawn", "trade_offered", "trade_counter"], FACES),
}
#: The value that stands for null, in the columns that may hold one.
NULLS = {
    **dict.fromkeys(["largest_area", "neutral_points", "score", *HOUSE_COLUMNS], NO_SCORE),
    **dict.fromkeys(["score_0", "score_1", "score_2"], NO_SCORE),
    **dict.fromkeys(["colour", "secured", "drawn"], -1),
    **dict.fromkeys(["trade_with", "trade_offered", "trade_counter", "trade_done"], -1),
}


@dataclass(frozen=True)
class Fixtures:
    """What is known of some games before they are played. The arrays have a row for each game."""

    variant: int
    rules: Rules
    ids: range
    deals: Column
    repeats: Column
    bots: tuple[str, ...]
    seatings: Column  # indices into `bots`, a column for each side or else for each seat
    lineup_names: tuple[str, ...]
    lineups: Column

    @property
    def by_seat(self) -> Column:
        return self.seatings[:, np.arange(self.rules.players) % self.seatings.shape[1]]


def scores_table(games: Fixtures, played: Played) -> pa.Table:
    players, count = games.rules.players, len(games.ids)
    seats = np.arange(players, dtype=np.int16)
    sides = np.array(games.rules.side_by_seat, np.int16)
    columns: dict[str, Any] = played.seats._asdict() | {
        "game_id": np.arange(games.ids.start, games.ids.stop).repeat(players),
        "variant": np.full(count * players, games.variant, np.int32),
        "deal": games.deals.repeat(players),
        "repeat": games.repeats.repeat(players),
        "seat": np.tile(seats, count),
        "side": np.tile(sides, count),
        "bot": games.by_seat.ravel(),
        "lineup": games.lineups.repeat(players),
    }
    words = _words(games.rules.tiles) | {"bot": games.bots, "lineup": games.lineup_names}
    arrays = {field.name: _array(field, columns[field.name], words) for field in SCORES}
    hands = np.arange(count * players + 1, dtype=np.int32) * games.rules.hand_size
    arrays["start_hand"] = pa.ListArray.from_arrays(_plain(hands), arrays["start_hand"])
    return pa.Table.from_arrays(list(arrays.values()), SCORES.names)


def moves_table(games: Fixtures, played: Played) -> pa.Table:
    game_ids = np.arange(games.ids.start, games.ids.stop).repeat(played.turns)
    columns: dict[str, Any] = played.moves._asdict() | {
        "game_id": game_ids,
        "variant": np.full(len(game_ids), games.variant, np.int32),
    }
    arrays = [_array(field, columns[field.name], _words(games.rules.tiles)) for field in MOVES]
    return pa.Table.from_arrays(arrays, MOVES.names)


def joined(pieces: Sequence[Played]) -> Played:
    """The columns of several batches as one, without their faults and timings."""
    if len(pieces) == 1:
        return pieces[0]
    return Played(
        np.concatenate([piece.turns for piece in pieces]),
        SeatColumns(*map(np.concatenate, zip(*(piece.seats for piece in pieces), strict=True))),
        MoveColumns(*map(np.concatenate, zip(*(piece.moves for piece in pieces), strict=True))),
    )


def _array(field: pa.Field, values: Column, words: dict[str, tuple[str, ...]]) -> pa.Array:
    present = _bits(values != NULLS[field.name]) if field.name in NULLS else None
    if field.name in words:
        texts = _texts(words[field.name])
        if WORDS.get(field.name) is FACES:
            values = np.frombuffer(
                values.tobytes().translate(_recoding(words[field.name])), np.int8
            )
        return pa.DictionaryArray.from_arrays(_plain(values, present), texts, safe=False)
    if field.type == pa.bool_():
        return pa.Array.from_buffers(field.type, len(values), [present, _bits(values == 1)])
    return _plain(values.astype(str(field.type), copy=False), present)


def _plain(values: Column, present: pa.Buffer | None = None) -> pa.Array:
    buffers = [present, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _bits(flags: Column) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


@lru_cache(maxsize=64)
def _words(deck: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """WORDS with only the faces that this deck can show: a shorter list takes fewer bits."""
    tiles = tuple(dict.fromkeys(deck))
    placed = tuple(face for tile in tiles for face in rotations(tile))
    unplaced = {name: tiles for name, words in WORDS.items() if words is FACES}
    return WORDS | unplaced | {"face": placed}


@lru_cache(maxsize=64)
def _recoding(faces: tuple[str, ...]) -> bytes:
    """For `bytes.translate`, from an index into FACES to one into `faces`."""
    return bytes(faces.index(face) if face in faces else 0 for face in FACES).ljust(256, b"\0")


@lru_cache(maxsize=64)
def _texts(words: tuple[str, ...]) -> pa.Array:
    encoded = [word.encode() for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(words), buffers)
