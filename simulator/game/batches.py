"""Set up the engine's memory for a batch, and the columns that it fills."""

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
from simulator.game.played import Fault, MoveColumns, Played, SeatColumns
from simulator.game.rules import Rules

_DTYPES = {name: getattr(hint, "_type_", None) for name, hint, *_ in Columns._fields_}
_spare: list[Batch] = []


@contextmanager
def batch_for(rules: Rules, seed: int, deals: NDArray[np.int64]) -> Iterator[Batch]:
    """A batch about to start. Its memory is used again, as fresh pages are slow to touch."""
    try:
        batch = _spare.pop()
    except IndexError:
        batch = Batch.allocate()
    batch.rules, batch.seed, batch.games = settings_of(rules), seed, len(deals)
    batch.deals = pointer_to(deals)
    batch.waiting, batch.game.table.now.phase = False, OVER
    try:
        yield batch
    finally:
        _spare.append(batch)


def whole_numbers(values: ArrayLike) -> NDArray[np.int64]:
    return np.ascontiguousarray(values, np.int64)


def pointer_to(array: NDArray[Any]) -> Any:
    """The caller keeps the array alive."""
    return ctypes.cast(array.ctypes.data, ctypes.POINTER(np.ctypeslib.as_ctypes_type(array.dtype)))


def blank_columns(rules: Rules, games: int) -> Played:
    """Room for so many whole games."""
    seats = dict.fromkeys(SeatColumns._fields, games * rules.players)
    seats["start_hand"] *= rules.hand_size
    return Played(
        np.empty(games, np.int8),
        SeatColumns(*(np.empty(rows, _DTYPES[name]) for name, rows in seats.items())),
        MoveColumns(
            *(np.empty(games * rules.turns, _DTYPES[name]) for name in MoveColumns._fields)
        ),
    )


def point_at(columns: Columns, played: Played) -> None:
    columns.games = columns.moves = 0
    for name, array in (
        {"turns": played.turns} | played.seats._asdict() | played.moves._asdict()
    ).items():
        setattr(columns, name, pointer_to(array))


def filled(played: Played, columns: Columns, faults: list[Fault]) -> Played:
    """Without the rows that forfeits left unused."""
    moves = MoveColumns._make(column[: columns.moves] for column in played.moves)
    return Played(played.turns, played.seats, moves, faults)
