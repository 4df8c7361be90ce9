"""Reads fitted weights, and lays them out for compiled code.

A *fit* is a set of weights as weights.json or a run stores it. Its `knots` are numbers of turns
left. Under `quick` and `full` it has, for each feature, one weight per knot; between knots the
weights are linear. A feature that is left out has weight 0, and any other key is ignored.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator import api
from strategies._features import COUNT, MAX_TURNS, NAMES, POINT

Fit = Mapping[str, Any]

_MIDDLE_GAME = slice(5, 31)  # in turns left
_SLOW_ASSETS = ("kept_", "neutral_")


def profile_of(rules: api.Rules) -> str:
    """Return the key in weights.json of the starting weights for these rules."""
    if rules.sides == 2 and not rules.neutral_scoring:
        return "no neutral scoring"
    return f"{rules.players} players"


@cache
def starting_fits() -> Mapping[str, Fit]:
    """Return weights.json: the weights by profile, and the checksum of the shipped fits."""
    fits: Mapping[str, Fit] = json.loads(Path(__file__).with_name("weights.json").read_bytes())
    return fits


def starting_fit(rules: api.Rules) -> Fit:
    """Return the weights from which learning begins, and by which a bot plays without it."""
    return starting_fits()[profile_of(rules)]


def interpolate(fit: Fit) -> NDArray[np.int32]:
    """Return a fit's weights as an array indexed by [turns left, quick or full, feature]."""
    knots, weights = np.array(fit["knots"]), np.zeros((2, COUNT, len(fit["knots"])), np.int64)
    for kind, by_name in enumerate((fit["quick"], fit["full"])):
        for name, values in by_name.items():
            weights[kind, NAMES.index(name)] = values
    turns = np.minimum(np.arange(MAX_TURNS), knots[-1])
    high = np.clip(knots.searchsorted(turns, "right"), 1, len(knots) - 1)
    rise = (weights[..., high] - weights[..., high - 1]) * (turns - knots[high - 1])
    between = weights[..., high - 1] + rise // (knots[high] - knots[high - 1])
    return np.ascontiguousarray(between.transpose(2, 0, 1), np.int32)


def for_rules(rules: api.Rules, learnt: Fit | None) -> NDArray[np.int32]:
    return interpolate(learnt or starting_fit(rules))


def for_search(rules: api.Rules, learnt: Fit | None) -> NDArray[np.int32]:
    """Return the weights as a search in a game of two sides does best with.

    They were fitted for `expert`, which cannot tell when a smartie or a good tile is well spent,
    and so does better to hold on to them. A search can tell.
    """
    weights = for_rules(rules, learnt)
    if rules.sides == 2:
        for feature, name in enumerate(NAMES):
            percent = 75 if "_smarties_" in name else 88 if name.startswith(_SLOW_ASSETS) else 100
            weights[_MIDDLE_GAME, :, feature] = weights[_MIDDLE_GAME, :, feature] * percent // 100
        # A lower quick price gets more stacks onto the shortlist.
        weights[2:20, 0, NAMES.index("own_smarties_12")] -= POINT // 2
    return weights


starting_fits()  # Read the file on import, so that it matches the identity taken from it.
#: The `WEIGHTS` of every built-in bot that has any, except `master`.
WEIGHTS = api.WeightsByRules(for_rules)
