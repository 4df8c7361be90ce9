"""From what practice has shown to new weights.

Only operations that IEEE 754 rounds exactly are used, in a fixed order, so every machine finds the
same weights. A library's solver would not.
"""

from bisect import bisect_right
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.learning.evaluation import features as f
from simulator.learning.evaluation import weights
from simulator.learning.practice import SIBLINGS

Floats = NDArray[np.float64]

#: The numbers of turns left at which weights are fitted. The last turns differ most.
KNOTS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 18, 26, 36, 47)
#: How hard the weights are held to those that learning began with, and neighbouring knots'
#: changes to each other, in games' worth of evidence.
_HOLD, _SMOOTHING = 40.0, 600.0
#: With so many turns left or more, regression undervalues the tiles kept, which costs a bot dearly.
#: Those weights are left to sparring.
_KEPT_FROM = KNOTS.index(10)

#: What the game itself counts, and so the exact weights for its last turn.
_SCORE = {"own_area": 1, "leading_rival_area": -1, "neutral_held": 1}


def in_units(sums: NDArray[np.int64]) -> Floats:
    """What `practise` gave, with the features in their own units and the values in points."""
    moments = sums / SIBLINGS**2
    moments[..., -1] /= f.POINT
    return moments


def refitted(start: weights.Fit, moments: Floats, games: float) -> weights.Fit:
    """The weights that best predict the values in so many games, as a change from the start's."""
    table = at_knots(start)
    for kind, count in enumerate((f.QUICK_COUNT, f.COUNT)):
        change = _change(table[:, kind, :count], moments, games)
        change[_KEPT_FROM:, f.KEPT : f.OWN_LAST] = 0
        table[:, kind, :count] += change
    return as_fit(table)


def at_knots(fit: weights.Fit) -> Floats:
    """[knot, quick or full, feature], in points."""
    return weights.flattened(fit)[:-1].reshape(-1, 2, f.COUNT)[list(KNOTS)] / f.POINT


def as_fit(table: Floats) -> weights.Fit:
    whole = np.rint(table * f.POINT).astype(int)
    whole[0] = [_SCORE.get(name, 0) * f.POINT for name in f.NAMES]
    by_name = (
        {
            name: column.tolist()
            for name, column in zip(f.NAMES, kind.T, strict=True)
            if column.any()
        }
        for kind in (whole[:, 0], whole[:, 1])
    )
    return {"knots": list(KNOTS), "aware": True, "quick": next(by_name), "full": next(by_name)}


def _total(values: Floats) -> Any:
    """The sum along the first axis, strictly in order."""
    return values.cumsum(axis=0)[-1]


def _change(before: Floats, moments: Floats, games: float) -> Floats:
    knots, count = before.shape
    left, right = np.zeros((knots, count, knots, count)), np.zeros((knots, count))
    for turns_left, sums in enumerate(moments):
        shares = _shares(turns_left)
        products = sums[:count, :count]
        now = sum(share * before[knot] for knot, share in shares.items())
        unexplained = sums[:count, -1] - _total(products * np.asarray(now)[:, None])
        for knot, share in shares.items():
            right[knot] += share * unexplained
            for other, others_share in shares.items():
                left[knot, :, other] += share * others_share * products
    # How much each feature varies among the siblings of one game's usual turn.
    usual = _total(moments[:, :count, :count]).diagonal() / (games * len(moments))
    each = np.diag(usual + 0.01)
    for knot in range(knots):
        left[knot, :, knot] += _HOLD * each
        if knot > 1:  # the last turn stands apart
            for a, b in ((knot, knot - 1), (knot - 1, knot)):
                left[a, :, a] += _SMOOTHING * each
                left[a, :, b] -= _SMOOTHING * each
    size = knots * count
    return _solve(left.reshape(size, size), right.ravel(), 2 * count).reshape(knots, count)


def _shares(turns_left: int) -> dict[int, float]:
    """How much each knot counts with so many turns left."""
    high = min(bisect_right(KNOTS, turns_left), len(KNOTS) - 1)
    share = min((turns_left - KNOTS[high - 1]) / (KNOTS[high] - KNOTS[high - 1]), 1)
    return {high - 1: 1 - share, high: share}


def _solve(left: Floats, right: Floats, band: int) -> Floats:
    """Gaussian elimination, for a positive definite matrix that is 0 so far off its diagonal."""
    for i in range(len(right)):
        near = slice(i + 1, i + band)
        factors = left[near, i] / left[i, i]
        left[near, near] -= factors[:, None] * left[i, near]
        right[near] -= factors * right[i]
    for i in reversed(range(len(right))):
        near = slice(max(i - band, 0), i)
        right[i] /= left[i, i]
        right[near] -= left[near, i] * right[i]
    return right
