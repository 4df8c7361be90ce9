"""The fitted weights, which training/fit_expert.py writes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from strategies._features import MOST_TURNS, NAMES, PROFILES

FILE = Path(__file__).parent / "expert_weights.json"
#: Weights are fitted at these numbers of turns left, and are linear in between.
KNOTS = (0, 1, 2, 3, 6, 12, 24, 36, 47)

#: By profile, then "quick" or "full", then feature: a weight at each knot.
Fitted = Mapping[str, Mapping[str, Mapping[str, Sequence[int]]]]


def load() -> Fitted:
    fitted: Fitted = json.loads(FILE.read_text(encoding="utf-8"))
    return fitted


def flattened(fitted: Fitted) -> Iterator[int]:
    """In the order in which `Weights` reads them."""
    for profile in PROFILES:
        for turns_left in range(MOST_TURNS):
            for kind in ("quick", "full"):
                by_name = fitted[profile][kind]
                for name in NAMES:
                    yield _between(by_name[name], turns_left) if name in by_name else 0


def _between(weights: Sequence[int], turns_left: int) -> int:
    for i, (low, high) in enumerate(pairwise(KNOTS)):
        if turns_left < high:
            return weights[i] + (weights[i + 1] - weights[i]) * (turns_left - low) // (high - low)
    return weights[-1]
