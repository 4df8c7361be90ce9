"""Sets up the engine's memory for a batch of games, and the columns that the engine fills."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.engine.core.columns import Columns
from simulator.engine.core.state import OVER
from simulator.engine.kit.batch import Batch
from simulator.game.notation import settings_of
from simulator.game.played import COLUMNS, Array, Fault, MoveColumns, PlayedGames, SeatColumns
from simulator.game.rules import Rules

#: Batches are reused, because fresh pages of memory are slow to touch.
_free_batches: list[Batch] = []


@contextmanager
def batch_for(rules: Rules, seed: int, deals: NDArray[np.int64]) -> Iterator[Batch]:
    """Lend a batch that is ready to play one game on each of these deals."""
    try:
        batch = _free_batches.pop()
    except IndexError:
        batch = Batch.allocate()
    batch.rules, batch.seed, batch.games = settings_of(rules), seed, len(deals)
    batch.deals = pointer_to(deals)
    batch.waiting, batch.game.table.now.phase = False, OVER
    try:
        yield batch
    finally:
        _free_batches.append(batch)


def as_int64(values: ArrayLike) -> NDArray[np.int64]:
    return np.ascontiguousarray(values, np.int64)


def pointer_to(array: Array) -> Any:
    """Return a ctypes pointer to the array's data. The caller must keep the array alive."""
    return ctypes.cast(array.ctypes.data, ctypes.POINTER(np.ctypeslib.as_ctypes_type(array.dtype)))


def blank_columns(rules: Rules, games: int) -> PlayedGames:
    """Allocate uninitialised columns for this number of complete games."""
    lengths = dict.fromkeys(SeatColumns._fields, games * rules.players)
    lengths["start_hand"] *= rules.hand_size
    seats = (np.empty(length, COLUMNS[name].dtype) for name, length in lengths.items())
    moves = (np.empty(games * rules.turns, COLUMNS[name].dtype) for name in MoveColumns._fields)
    return PlayedGames(np.empty(games, np.int8), SeatColumns(*seats), MoveColumns(*moves))


def point_at(columns: Columns, played: PlayedGames) -> None:
    """Point the engine's columns at the start of these arrays. ctypes checks their types."""
    columns.games = columns.moves = 0
    arrays = {"turns": played.turns} | played.seats._asdict() | played.moves._asdict()
    for name, array in arrays.items():
        setattr(columns, name, pointer_to(array))


def trim_columns(played: PlayedGames, columns: Columns, faults: list[Fault]) -> PlayedGames:
    """Return the games with their faults, without the rows of moves that forfeits left unused."""
    moves = MoveColumns._make(column[: columns.moves] for column in played.moves)
    return PlayedGames(played.turns, played.seats, moves, faults)
