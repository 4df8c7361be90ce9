"""What there is to learn of a variant. This loads no compiled code."""

import math
from typing import Literal

from simulator.game.rules import Rules

Learn = bool | Literal["auto"]

#: Learning has the deals from this one on. No run's reach so far.
FIRST_DEAL = 2 * 10**12


def is_to_learn(learn: Learn, rules: Rules) -> bool:
    unusual = bool(rules.house_rules) or rules.turn_order != "clockwise"
    return unusual if learn == "auto" else learn


def work_for(rules: Rules) -> float:
    """About how much dearer a game of `expert` is than under the default rules.

    The budget must not depend on a clock, or the weights would depend on the machine.
    """
    functions = {name for rule in rules.house_rules if rule.file for name in rule.file.takes}
    factors = (
        (1.1, "allowed" in functions),
        (3.2, "points" in functions),
        (1.3, rules.neutral_contacts == "pieces"),
        (1.3, rules.stack_min_tiles == 1),
        (1.2, rules.min_contacts == 1),
        (0.6, not rules.half_offsets),
    )
    length = max(rules.turns / 48, 0.75)  # a longer game also has more spots on each turn
    return length * length * math.prod(factor for factor, holds in factors if holds)
