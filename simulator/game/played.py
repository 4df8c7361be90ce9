"""The outcome of a batch of games as NumPy columns, and the one definition of every column.

The columns here are those of format 1: add to them, and change none. The Parquet schemas, the
encoder, the decoder and `verify` all follow from them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Annotated, Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core.limits import NO_SCORE
from simulator.game.faces import COLOURS, FACES

Array = NDArray[Any]

End = Literal["played", "crash", "timeout", "illegal", "walkover"]
ENDS: tuple[End, ...] = get_args(End)
#: The ends of a seat that forfeited.
FAULTS: tuple[End, ...] = ("illegal", "crash", "timeout")

_KEPT_LINES = 30  # at each end of a long text
_MAX_LINE_LENGTH = 1000

#: Parquet stores every width up to 32 bits alike. Readers sum 16 bits into 64 but may keep 32 as
#: 32, so a column that is worth summing is stored with 16 bits or 64.
StoredType = Literal["bool", "int16", "int32", "int64", "float64", "string", "strings"]


class Column(NamedTuple):
    """How one column is held in memory, and how it is stored in Parquet."""

    dtype: type[np.number]
    stored: StoredType
    #: The value in memory that stands for null, if the column can be null.
    null: int | None = None
    #: Text is held as an index into these words. For `bot` and `lineup` the schedule gives them.
    words: tuple[str, ...] | None = None
    #: Chosen column by column, for size and then for speed.
    encoding: Literal["dictionary", "delta", "plain"] = "dictionary"


_SEAT = Column(np.int8, "int16", encoding="delta")
_FLAG = Column(np.int8, "bool", encoding="plain")
_COORDINATE = Column(np.int16, "int16", encoding="delta")
_POINTS = Column(np.int16, "int16", null=NO_SCORE)
_RUNNING_SCORE = Column(np.int16, "int16", null=NO_SCORE, encoding="delta")
_BIT_PER_HOUSE_RULE = Column(np.int32, "int32", null=NO_SCORE)
_TILE_OR_NULL = Column(np.int8, "string", null=-1, words=FACES)


class SeatColumns(NamedTuple):
    """The engine's columns with a row for each game and seat, game by game."""

    colour: Annotated[Array, Column(np.int8, "string", null=-1, words=COLOURS)]
    #: Flat, with `hand_size` values for each row.
    start_hand: Annotated[Array, Column(np.int8, "strings", words=FACES)]
    largest_area: Annotated[Array, _POINTS]
    neutral_points: Annotated[Array, _POINTS]
    score: Annotated[Array, _POINTS]
    result: Annotated[Array, Column(np.float64, "float64")]
    smarties_left: Annotated[Array, Column(np.int8, "int16")]
    end: Annotated[Array, Column(np.int8, "string", words=ENDS)]
    house_points: Annotated[Array, _POINTS]
    house_scored: Annotated[Array, _BIT_PER_HOUSE_RULE]
    house_forbade: Annotated[Array, _BIT_PER_HOUSE_RULE]
    house_waived: Annotated[Array, _POINTS]


class MoveColumns(NamedTuple):
    """The engine's columns with a row for each completed turn, game by game."""

    turn: Annotated[Array, Column(np.int8, "int16", encoding="plain")]
    seat: Annotated[Array, _SEAT]
    face: Annotated[Array, Column(np.int8, "string", words=FACES)]
    x: Annotated[Array, _COORDINATE]
    y: Annotated[Array, _COORDINATE]
    stacked: Annotated[Array, _FLAG]
    secured: Annotated[Array, Column(np.int8, "int16", null=-1)]
    drawn: Annotated[Array, _TILE_OR_NULL]
    legal: Annotated[Array, Column(np.int32, "int64", encoding="delta")]
    waived: Annotated[Array, _FLAG]
    score_0: Annotated[Array, _RUNNING_SCORE]
    score_1: Annotated[Array, _RUNNING_SCORE]
    score_2: Annotated[Array, _RUNNING_SCORE]
    trade_with: Annotated[Array, Column(np.int8, "int16", null=-1)]
    trade_offered: Annotated[Array, _TILE_OR_NULL]
    trade_counter: Annotated[Array, _TILE_OR_NULL]
    trade_done: Annotated[Array, Column(np.int8, "bool", null=-1)]
    gained: Annotated[Array, Column(np.int8, "int16", encoding="plain")]


def _columns_in(group: type) -> dict[str, Column]:
    return {name: get_args(hint)[1] for name, hint in group.__annotations__.items()}


_GAME = {
    "game_id": Column(np.int64, "int64", encoding="plain"),
    "variant": Column(np.int32, "int32", encoding="plain"),
}
_SCHEDULED = {
    "deal": Column(np.int64, "int64", encoding="delta"),
    "repeat": Column(np.int32, "int32", encoding="plain"),
    "seat": _SEAT,
    "side": Column(np.int8, "int16", encoding="plain"),
    "bot": Column(np.int32, "string"),
    "lineup": Column(np.int32, "string"),
}
_FIT = {"fit": Column(np.int16, "int16", null=-1)}
#: The stored tables. The engine fills its own columns, and the schedule the rest.
TABLES = {
    "scores": _GAME | _SCHEDULED | _columns_in(SeatColumns) | _FIT,
    "moves": _GAME | _columns_in(MoveColumns),
}
#: Every column by name. A name means the same in both tables.
COLUMNS = TABLES["scores"] | TABLES["moves"]
#: The columns of `scores` that a run lacks unless its manifest says `house_columns`.
HOUSE_COLUMNS = ("house_points", "house_scored", "house_forbade", "house_waived")


@dataclass(frozen=True)
class Fault:
    """Why a game was forfeited."""

    game: int  # its index in the batch
    seat: int
    turn: int
    end: End
    detail: str  # a traceback, or a sentence


@dataclass(frozen=True)
class PlayedGames:
    """The records of a batch of games, with no Python object for a game or a move."""

    turns: NDArray[np.int8]  # how many rows of `moves` each game has
    seats: SeatColumns
    moves: MoveColumns
    faults: list[Fault] = field(default_factory=list)
    #: For each bot, over the sample of games that were timed: its time to decide, and its turns.
    timed_seconds: list[float] = field(default_factory=list)
    timed_moves: list[int] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def concatenate_games(batches: Sequence[PlayedGames]) -> PlayedGames:
    """Join the columns of several batches. Their faults, timings and remarks are not joined."""
    if len(batches) == 1:
        return batches[0]
    return PlayedGames(
        np.concatenate([batch.turns for batch in batches]),
        SeatColumns(*map(np.concatenate, zip(*(batch.seats for batch in batches), strict=True))),
        MoveColumns(*map(np.concatenate, zip(*(batch.moves for batch in batches), strict=True))),
    )


def interleave_games(batches: Sequence[PlayedGames], places: Sequence[Array]) -> PlayedGames:
    """Merge batches into one. `places` has, for each batch, the index that each game is to get."""
    joined, place = concatenate_games(batches), np.concatenate(places)
    order = place.argsort()
    move_order = place.repeat(joined.turns).argsort(kind="stable")
    faults = (
        replace(fault, game=int(own[fault.game]))
        for batch, own in zip(batches, places, strict=True)
        for fault in batch.faults
    )

    def summed(timings: Iterable[Sequence[Any]]) -> list[Any]:
        return [sum(by_batch) for by_batch in zip_longest(*timings, fillvalue=0)]

    return PlayedGames(
        joined.turns[order],
        SeatColumns(*(column.reshape(len(order), -1)[order].ravel() for column in joined.seats)),
        MoveColumns(*(column[move_order] for column in joined.moves)),
        list(faults),
        summed(batch.timed_seconds for batch in batches),
        summed(batch.timed_moves for batch in batches),
        [remark for batch in batches for remark in batch.remarks],
    )


def storable(text: str) -> str:
    """Shorten a bot's text enough to store it, and escape what UTF-8 cannot encode."""
    lines = text.split("\n")
    if len(lines) > 2 * _KEPT_LINES + 1:
        lines[_KEPT_LINES:-_KEPT_LINES] = ["..."]
    lines = [
        line if len(line) <= _MAX_LINE_LENGTH else f"{line[:_MAX_LINE_LENGTH]}..." for line in lines
    ]
    return "\n".join(lines).encode(errors="backslashreplace").decode()
