"""A position as arrays and a decision as a number, for learning libraries.

The environment, `Run.positions` and `Policy` all speak this encoding.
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
from simulator.game.choices import IllegalMoveError, checked, choice_from, reason
from simulator.game.deciders import Decider, among, by_default, check_asked
from simulator.game.faces import FACES
from simulator.game.game import View
from simulator.game.notation import PHASES

#: A face of each tile, in the order of `unseen`, `known` and the slots of a hand.
TILES = tuple(FACES[TILE_BY_NUMBER.index(tile)] for tile in range(TILE_TYPES))

Position = dict[str, NDArray[Any]]


def observe(view: View, page: int = 0) -> Position:
    """`observation` and `action_mask`. The mask is empty unless this seat must decide."""
    seen, mask = np.zeros(OBSERVATION_SIZE, np.int16), np.zeros(ACTIONS, np.int8)
    kernels.observe(view._table, view._hand, _checked_page(view, page), seen, mask)
    return {"observation": seen, "action_mask": mask}


def parts(observation: NDArray[Any]) -> Position:
    """An observation, or a batch of them, as named arrays that share its memory."""
    ends = np.cumsum([np.prod(shape) for shape in PARTS.values()])
    pieces = zip(PARTS.items(), np.split(observation, ends[:-1], axis=-1), strict=True)
    return {name: each.reshape(*each.shape[:-1], *shape) for (name, shape), each in pieces}


def choice_of(view: View, action: int, page: int = 0) -> Any:
    """What a legal action, other than NEXT_PAGE, stands for, as `Game.answer` takes it."""
    check_asked(view, view._table.now.phase)
    return choice_from(view, number_for(view, action, _checked_page(view, page)))


def action_of(view: View, choice: object, page: int = 0) -> int:
    """The action for a legal choice: NEXT_PAGE for a placement that this page does not show."""
    check_asked(view, view._table.now.phase)
    number = checked(view.rules, view._table, view._hand, choice)
    return kernels.encode(view._table, view._hand, _checked_page(view, page), number)


def turns_page(view: View, action: object, page: int) -> bool:
    return bool(action == NEXT_PAGE) and kernels.has_next_page(view._table, view._hand, page)


def number_for(view: View, action: Any, page: int) -> int:
    """The engine's number for an action of the seat that must decide, if it is legal."""
    try:
        index = operator.index(action)
    except TypeError:
        raise IllegalMoveError(f"an action is a whole number, not {action!r:.100}") from None
    number = kernels.decode(view._table, view._hand, page, index if 0 <= index < ACTIONS else -1)
    if number == kernels.NONSENSE:
        why = f"it is not in the mask of this {view.phase} step"
    elif broken := entries.rule_broken(view._table, view._hand, number):
        why = reason(broken, view.rules)
    else:
        return number
    raise IllegalMoveError(f"action {index} is illegal: {why}")


def load() -> None:
    """Compile now, so that no decision has to wait."""
    for function in (*entries.ALL, kernels.observe, kernels.decode, kernels.has_next_page):
        function.load()


def _checked_page(view: View, page: int) -> int:
    if page and not (0 < page < 64 and kernels.has_next_page(view._table, view._hand, page - 1)):
        raise ValueError(f"this position has no page {page}")
    return page


class Policy(Decider):
    """A bot made of `function(position, rng)`, which is given what `observe` gives, and acts.

    It is asked in these `phases`, by default all, and the other decisions are left to the default.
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
            return by_default(view, rng)
        page = 0
        while turns_page(view, action := self.function(observe(view, page), rng), page):
            page += 1
        if not among(choice := choice_from(view, number_for(view, action, page)), options, view):
            raise IllegalMoveError(f"the policy's {choice!r} is legal, but not among these options")
        return choice
