"""The legal placements of a turn, as a sequence and as columns."""

from collections.abc import Iterator, Sequence
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import state
from simulator.engine.core.tiles import ANY_FACE, NUMBER_OF
from simulator.engine.kit import entries
from simulator.engine.kit.entries import STACKED
from simulator.game.faces import FACES
from simulator.game.notation import Placement, coordinates_of, placement_from

_FACE_OF_BITS: NDArray[np.str_] = np.array(FACES).take(NUMBER_OF)


class Moves(Sequence[Placement]):
    """Legal placements. Each becomes a Python object only when it is asked for.

    `face`, `x`, `y` and `stacked` are NumPy arrays. A mask or an array of indices selects some.
    """

    __slots__ = ("_left", "_numbers")

    def __init__(self, numbers: NDArray[np.int64], left: int) -> None:
        # The table's leftmost x is needed to turn the engine's numbers into coordinates.
        self._numbers, self._left = numbers, left

    @classmethod
    def _legal(cls, table: state.Table, hand: state.Hand) -> Self:
        numbers = np.empty(hand.legal, np.int64)
        entries.list_placements(table, hand, numbers)
        return cls(numbers, table.now.left)

    @property
    def face(self) -> NDArray[np.str_]:
        return _FACE_OF_BITS.take(self._numbers & ANY_FACE)

    @property
    def x(self) -> NDArray[np.int64]:
        return coordinates_of(self._numbers & STACKED - 1, self._left)[0]

    @property
    def y(self) -> NDArray[np.int64]:
        return coordinates_of(self._numbers & STACKED - 1, self._left)[1]

    @property
    def stacked(self) -> NDArray[np.bool_]:
        return self._numbers >= STACKED

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Placement: ...
    @overload
    def __getitem__(self, index: slice) -> list[Placement]: ...
    @overload
    def __getitem__(self, index: NDArray[Any] | list[int] | list[bool]) -> "Moves": ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(Moves(self._numbers[index], self._left))
        if isinstance(index, list) or getattr(index, "ndim", 0) == 1:
            return Moves(self._numbers[index], self._left)
        return self._placement(self._numbers.item(range(len(self._numbers))[index]))

    def __iter__(self) -> Iterator[Placement]:
        return map(self._placement, self._numbers.tolist())

    def __repr__(self) -> str:
        return f"<{len(self)} placements>"

    def _placement(self, number: int) -> Placement:
        return placement_from(number & STACKED - 1, self._left, number >= STACKED)
