"""What a batch of games leaves behind: plain NumPy columns, with no object for a move."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

_END_LINES = 30
_LINE_LENGTH = 1000

End = Literal["played", "crash", "timeout", "illegal", "walkover"]
ENDS: tuple[End, ...] = get_args(End)
#: The ends of a seat that forfeited.
FAULTS: tuple[End, ...] = ("illegal", "crash", "timeout")
#: The columns of `scores` that the runs of version 0.1.0 lack.
HOUSE_COLUMNS = ("house_points", "house_scored", "house_forbade", "house_waived")


class SeatColumns(NamedTuple):
    """One row for each game and seat, game by game."""

    colour: NDArray[np.int8]  # an index into COLOURS
    start_hand: NDArray[np.int8]  # indices into FACES, `hand_size` of them for each row, flat
    largest_area: NDArray[np.int16]
    neutral_points: NDArray[np.int16]
    score: NDArray[np.int16]
    result: NDArray[np.float64]
    smarties_left: NDArray[np.int8]
    end: NDArray[np.int8]  # an index into ENDS
    house_points: NDArray[np.int16]
    house_scored: NDArray[np.int32]  # these two have a bit for each house rule
    house_forbade: NDArray[np.int32]
    house_waived: NDArray[np.int16]


class MoveColumns(NamedTuple):
    """One row for each completed turn, game by game. Faces are indices into FACES."""

    turn: NDArray[np.int8]
    seat: NDArray[np.int8]
    face: NDArray[np.int8]
    x: NDArray[np.int16]
    y: NDArray[np.int16]
    stacked: NDArray[np.int8]  # 0 or 1
    secured: NDArray[np.int8]
    drawn: NDArray[np.int8]
    legal: NDArray[np.int32]
    waived: NDArray[np.int8]  # 0 or 1
    score_0: NDArray[np.int16]
    score_1: NDArray[np.int16]
    score_2: NDArray[np.int16]
    trade_with: NDArray[np.int8]
    trade_offered: NDArray[np.int8]
    trade_counter: NDArray[np.int8]
    trade_done: NDArray[np.int8]  # 0, 1 or null


@dataclass(frozen=True)
class Fault:
    """Why a game was forfeited."""

    game: int  # its place in the batch
    seat: int
    turn: int
    end: End
    detail: str  # a traceback, or a sentence


@dataclass(frozen=True)
class Played:
    turns: NDArray[np.int8]  # how many rows of `moves` each game has
    seats: SeatColumns
    moves: MoveColumns
    faults: list[Fault] = field(default_factory=list)
    #: By player, over the sample of games that were timed: all its decisions, and its turns.
    timed_seconds: list[float] = field(default_factory=list)
    timed_moves: list[int] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def storable(text: str) -> str:
    """A bot's own words, short enough to keep, and free of what UTF-8 cannot hold."""
    lines = text.split("\n")
    if len(lines) > 2 * _END_LINES + 1:
        lines[_END_LINES:-_END_LINES] = ["..."]
    short = (line if len(line) <= _LINE_LENGTH else f"{line[:_LINE_LENGTH]}..." for line in lines)
    return "\n".join(short).encode(errors="backslashreplace").decode()
