"""What a compiled bot's file declares: its functions, its weights and its parameters."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core.limits import MAX_PARAMETERS
from simulator.engine.core.state import Hand, Table
from simulator.engine.kit.mind import Mind
from simulator.game.rules import Rules


class CompiledChoice(NamedTuple):
    """A bot's function that was marked with `compiled`."""

    function: Callable[..., int]


def compiled(
    function: Callable[[Table, Hand, Mind], int] | Callable[[Table, Hand, Mind, int], int],
) -> CompiledChoice:
    """Mark a `choose` function, or `evaluate`, for Numba to compile and the engine to call."""
    return CompiledChoice(function)


class WeightsByRules(NamedTuple):
    """A compiled bot's `WEIGHTS`: a function that takes the rules and returns the bot's weights.

    Its second argument is None, except that a built-in bot gets the weights it has learnt.
    """

    function: Callable[[Rules, Any], Sequence[int] | NDArray[np.int32]]


class Parameter(NamedTuple):
    default: float
    low: float
    high: float


class Parameters:
    """A compiled bot's `PARAMETERS`. Each one has its default's type: bool, int or float."""

    def __init__(self) -> None:
        self.declared: dict[str, Parameter] = {}

    def add(self, name: str, default: float, low: float = -(2**53), high: float = 2**53) -> int:
        """Declare a parameter, and return the index by which `parameter` reads it."""
        if name in self.declared or len(self.declared) == MAX_PARAMETERS:
            raise ValueError(f"a bot has up to {MAX_PARAMETERS} parameters, each with its own name")
        self.declared[name] = Parameter(default, low, high)
        return len(self.declared) - 1
