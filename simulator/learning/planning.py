"""What a run asks before it learns a variant: whether to, at what cost, and whether it is cached.

This module loads no compiled code.
"""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from simulator.errors import SchokolyError
from simulator.files import write_file
from simulator.game.rules import Rules
from simulator.records.weights import LearntWeights, digest_of
from simulator.shipped_files import STRATEGIES

Learn = bool | Literal["auto"]

_SOURCES = (Path(__file__).parent, STRATEGIES)


def should_learn(learn: Learn, rules: Rules) -> bool:
    unusual = bool(rules.house_rules) or rules.turn_order != "clockwise"
    return unusual if learn == "auto" else learn


def relative_game_cost(rules: Rules) -> float:
    """Estimate the time of a game of `expert`, as a multiple of that under the default rules.

    This is a formula and not a measurement, so that the weights do not depend on the machine.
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
    return length * length * math.prod(factor for factor, applies in factors if applies)


def from_cache(rules: Rules, seed: int) -> LearntWeights | None:
    """Return the weights that were learnt for these rules with this seed, if they are intact."""
    with suppress(OSError, ValidationError):
        if path := _cache_path(rules, seed):
            digest, _, content = path.read_bytes().partition(b"\n")
            if digest == digest_of(content).encode():
                return LearntWeights.model_validate_json(content)
    return None


def save_in_cache(learnt: LearntWeights, rules: Rules, seed: int) -> None:
    """Keep learnt weights for later runs, if the cache can be written."""
    content = learnt.model_dump_json()
    with suppress(SchokolyError):
        if path := _cache_path(rules, seed):
            write_file(path, f"{digest_of(content.encode())}\n{content}")


def _cache_path(rules: Rules, seed: int) -> Path | None:
    """Return a path that changes with the sources of the engine, the bots and this package."""
    from simulator.engine.native import cache

    files = sorted(file for folder in _SOURCES for file in folder.glob("[!.]*.*"))
    sources = digest_of(b"\0".join(file.read_bytes() for file in files))
    path = cache.file_for(f"weights {sources}", json.dumps([rules.settings(), seed]))
    return path and path.with_suffix(".weights")
