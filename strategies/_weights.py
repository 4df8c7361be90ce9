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
from strategies._features import COUNT, MAX_TURNS, NAMES

Fit = Mapping[str, Any]


def profile_of(rules: api.Rules) -> str:
    """Return the key in weights.json of the fit that serves these rules."""
    if rules.sides == 2 and not rules.neutral_scoring:
        return "no neutral scoring"
    return f"{rules.players} players"


@cache
def shipped_fits() -> Mapping[str, Fit]:
    """Return the fits in weights.json, by profile."""
    fits: Mapping[str, Fit] = json.loads(Path(__file__).with_name("weights.json").read_bytes())
    return fits


def shipped_fit(rules: api.Rules) -> Fit:
    """Return the fit that a bot uses for these rules unless it has learnt them."""
    return shipped_fits()[profile_of(rules)]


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


shipped_fits()  # Read the file on import, so that it matches the identity taken from it.
#: The `WEIGHTS` of every built-in bot that has any.
WEIGHTS = api.WeightsByRules(lambda rules, learnt: interpolate(learnt or shipped_fit(rules)))
