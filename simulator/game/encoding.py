"""Encodes a position as arrays and a decision as a number, for machine-learning libraries.

The environment, `Run.positions` and `Policy` all use this encoding.
"""

import operator
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import state
from simulator.engine.core.tiles import TILE_BY_NUMBER, TILE_TYPES
from simulator.engine.kit import encoding as kernels
from simulator.engine.kit import entries
from simulator.engine.kit.encoding import ACCEPTS as ACCEPTS
from simulator.engine.kit.encoding import ACTIONS as ACTIONS
from simulator.engine.kit.encoding import COLOURS as COLOURS
from simulator.engine.kit.encoding import COUNTERS as COUNTERS
from simulator.engine.kit.encoding import NEXT_PAGE as NEXT_PAGE
from simulator.engine.kit.encoding import OBSERVATION_SIZE as OBSERVATION_SIZE
from simulator.engine.kit.encoding import OFFERS as OFFERS
from simulator.engine.kit.encoding import PARTS as PARTS
from simulator.engine.kit.encoding import PASS as PASS
from simulator.engine.kit.encoding import SECURES as SECURES
from simulator.engine.kit.encoding import WINDOW as WINDOW
from simulator.game.choices import (
    IllegalMoveError,
    choice_from_number,
    explain_refusal,
    to_legal_number,
)
from simulator.game.deciders import Decider, check_asked, default_answer, is_among
from simulator.game.faces import FACES
from simulator.game.game import View
from simulator.game.notation import PHASES

#: A face of each tile, in the order of `unseen`, `known` and the slots of a hand.
TILES = tuple(FACES[TILE_BY_NUMBER.index(tile)] for tile in range(TILE_TYPES))

Position = dict[str, NDArray[Any]]


def observe(view: View, page: int = 0) -> Position:
    """Return `observation` and `action_mask`. The mask is all 0 unless this seat must decide."""
    observation, mask = np.zeros(OBSERVATION_SIZE, np.int16), np.zeros(ACTIONS, np.int8)
    kernels.observe(view._table, view._hand, _checked_page(view, page), observation, mask)
    return {"observation": observation, "action_mask": mask}


def parts(observation: NDArray[Any]) -> Position:
    """Split an observation, or a batch of them, into named arrays that share its memory."""
    ends = np.cumsum([np.prod(shape) for shape in PARTS.values()])
    pieces = zip(PARTS.items(), np.split(observation, ends[:-1], axis=-1), strict=True)
    return {name: each.reshape(*each.shape[:-1], *shape) for (name, shape), each in pieces}


def choice_of(view: View, action: int, page: int = 0) -> Any:
    """Convert a legal action, other than NEXT_PAGE, to a choice that `Game.answer` takes."""
    check_asked(view)
    return choice_from_number(view, number_for(view, action, _checked_page(view, page)))


def action_of(view: View, choice: object, page: int = 0) -> int:
    """Return the action for a legal choice, or NEXT_PAGE if this page does not show it."""
    check_asked(view)
    number = to_legal_number(view.rules, view._table, view._hand, choice)
    return kernels.encode(view._table, view._hand, _checked_page(view, page), number)


def turns_page(view: View, action: object, page: int) -> bool:
    """Return whether the action is NEXT_PAGE, and there is a next page."""
    return bool(action == NEXT_PAGE) and kernels.has_next_page(view._table, view._hand, page)


def number_for(view: View, action: Any, page: int) -> int:
    """Return the engine's number for an action of the seat to decide, or raise IllegalMoveError."""
    try:
        index = operator.index(action)
    except TypeError:
        raise IllegalMoveError(f"an action is a whole number, not {action!r:.100}") from None
    number = kernels.decode(view._table, view._hand, page, index if 0 <= index < ACTIONS else -1)
    if number == kernels.INVALID:
        why = f"it is not in the mask of this {view.phase} step"
    elif broken := entries.rule_broken(view._table, view._hand, number):
        why = explain_refusal(broken, view.rules)
    else:
        return number
    raise IllegalMoveError(f"action {index} is illegal: {why}")


def load() -> None:
    """Compile or load the encoding's code now, so that no decision has to wait for it."""
    for function in (*entries.ALL, kernels.observe, kernels.decode, kernels.has_next_page):
        function.load()


def _checked_page(view: View, page: int) -> int:
    if page and not (0 < page < 64 and kernels.has_next_page(view._table, view._hand, page - 1)):
        raise ValueError(f"this position has no page {page}")
    return page


class Policy(Decider):
    """A bot made from a `function(position, rng)` that returns an action.

    `position` is what `observe` returns. The function is asked in the given `phases`, by default
    all; other decisions get the default answer.
    """

    def __init__(
        self, function: Callable[[Position, random.Random], Any], phases: Sequence[str] = PHASES
    ) -> None:
        if "place" not in phases or not set(phases) <= set(PHASES):
            raise ValueError(f"phases are place and any of {', '.join(PHASES[: state.OVER])}")
        self.function, self.phases = function, tuple(phases)
        load()

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self.function, self.phases)

    def makes(self, phase: int) -> bool:
        return PHASES[phase] in self.phases

    def _answer(self, view: View, options: Sequence[Any], rng: random.Random) -> Any:
        if view.phase not in self.phases:
            return default_answer(view, rng)
        page = 0
        while turns_page(view, action := self.function(observe(view, page), rng), page):
            page += 1
        if not is_among(
            choice := choice_from_number(view, number_for(view, action, page)), options, view
        ):
            raise IllegalMoveError(f"the policy's {choice!r} is legal, but not among these options")
        return choice
