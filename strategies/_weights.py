"""Fitted weights: as a file or a run keeps them, and as `Weights` reads them.

A *fit* has `knots`, the numbers of turns left between which the weights are linear; whether it is
`aware`; and under `quick` and `full`, by feature, a weight for each knot.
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
    """The kind of game whose shipped weights serve these rules."""
    plain = rules.sides == 2 and not rules.neutral_scoring
    return "no neutral scoring" if plain else f"{rules.players} players"


@cache
def load(file: str) -> Mapping[str, Fit]:
    """By profile."""
    fits: Mapping[str, Fit] = json.loads((Path(__file__).parent / file).read_text("utf-8"))
    return fits


def shipped_in(file: str) -> api.WeightsByRules:
    """A bot's `WEIGHTS`: those that it has learnt, or else this file's."""
    fits = load(file)
    return api.WeightsByRules(lambda rules, learnt: flattened(learnt or fits[profile_of(rules)]))


def flattened(fit: Fit) -> NDArray[np.int32]:
    knots, weights = np.array(fit["knots"]), np.zeros((2, COUNT, len(fit["knots"])), np.int64)
    for kind, by_name in enumerate((fit["quick"], fit["full"])):
        for name, values in by_name.items():
            weights[kind, NAMES.index(name)] = values
    turns = np.minimum(np.arange(MAX_TURNS), knots[-1])
    high = np.clip(knots.searchsorted(turns, "right"), 1, len(knots) - 1)
    rise = (weights[..., high] - weights[..., high - 1]) * (turns - knots[high - 1])
    between = weights[..., high - 1] + rise // (knots[high] - knots[high - 1])
    return np.append(between.transpose(2, 0, 1), fit["aware"]).astype(np.int32)
