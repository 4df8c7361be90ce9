"""Ridge regression, from the data of self-play to new weights.

It uses only operations that IEEE 754 rounds exactly, in a fixed order, so that every machine finds
the same weights. A library's solver would not guarantee that.
"""

from bisect import bisect_right
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.learning.evaluation import features as f
from simulator.learning.evaluation import weights
from simulator.learning.self_play import SIBLINGS

Floats = NDArray[np.float64]

#: The numbers of turns left at which weights are fitted. The last turns differ most.
KNOTS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 18, 26, 36, 47)
#: The penalties on a weight's change, and on the difference between neighbouring knots' changes.
#: Each counts as much as the data of this many games.
_RIDGE, _SMOOTHING = 40.0, 600.0
#: From this knot on, regression undervalues the tiles kept, and a bot would play much worse.
#: Those weights are left to SPSA.
_KEPT_FROM = KNOTS.index(10)

#: The weights for the last turn are not fitted: they are the game's own scoring.
_SCORE = {"own_area": 1, "leading_rival_area": -1, "neutral_held": 1}


def to_moments(sums: NDArray[np.int64]) -> Floats:
    """Convert the sums from `self_play` to the features' own units, with values in points."""
    moments = sums / SIBLINGS**2
    moments[..., -1] /= f.POINT
    return moments


def refit(start: weights.Fit, moments: Floats, games: float) -> weights.Fit:
    """Return the weights near `start` that best predict the values behind `moments`.

    `games` is how many games the moments amount to.
    """
    table = to_array(start)
    for kind, count in enumerate((f.QUICK_COUNT, f.COUNT)):
        change = _best_change(table[:, kind, :count], moments, games)
        change[_KEPT_FROM:, f.KEPT : f.OWN_LAST] = 0
        table[:, kind, :count] += change
    return to_fit(table)


def to_array(fit: weights.Fit) -> Floats:
    """Return a fit's weights in points, indexed by [knot, quick or full, feature]."""
    return weights.interpolate(fit)[list(KNOTS)] / f.POINT


def to_fit(table: Floats) -> weights.Fit:
    """Round an array like that of `to_array` to a fit, with the exact weights for the last turn."""
    rounded = np.rint(table * f.POINT).astype(int)
    rounded[0] = [_SCORE.get(name, 0) * f.POINT for name in f.NAMES]

    def by_name(columns: NDArray[Any]) -> dict[str, list[int]]:
        pairs = zip(f.NAMES, columns, strict=True)
        return {name: column.tolist() for name, column in pairs if column.any()}

    return {
        "knots": list(KNOTS),
        "quick": by_name(rounded[:, 0].T),
        "full": by_name(rounded[:, 1].T),
    }


def named(prefixes: tuple[str, ...]) -> NDArray[np.bool_]:
    """Return which features have a name that begins with one of these."""
    return np.array([name.startswith(prefixes) for name in f.NAMES])


def _ordered_sum(values: Floats) -> Any:
    """Sum along the first axis, strictly in order."""
    return values.cumsum(axis=0)[-1]


def _best_change(before: Floats, moments: Floats, games: float) -> Floats:
    """Solve the penalised normal equations for the change to each [knot, feature] of `before`."""
    knots, count = before.shape
    left, right = np.zeros((knots, count, knots, count)), np.zeros((knots, count))
    for turns_left, sums in enumerate(moments):
        shares = _knot_shares(turns_left)
        products = sums[:count, :count]
        current = sum(share * before[knot] for knot, share in shares.items())
        residual = sums[:count, -1] - _ordered_sum(products * np.asarray(current)[:, None])
        for knot, share in shares.items():
            right[knot] += share * residual
            for other, others_share in shares.items():
                left[knot, :, other] += share * others_share * products
    # Scale the penalties by how much each feature varies among the siblings of an average turn.
    variance = _ordered_sum(moments[:, :count, :count]).diagonal() / (games * len(moments))
    penalty = np.diag(variance + 0.01)
    for knot in range(knots):
        left[knot, :, knot] += _RIDGE * penalty
        if knot > 1:  # The last turn is not smoothed.
            for a, b in ((knot, knot - 1), (knot - 1, knot)):
                left[a, :, a] += _SMOOTHING * penalty
                left[a, :, b] -= _SMOOTHING * penalty
    size = knots * count
    return _solve(left.reshape(size, size), right.ravel(), 2 * count).reshape(knots, count)


def _knot_shares(turns_left: int) -> dict[int, float]:
    """Return the two knots that a weight is interpolated from, each with its share."""
    high = min(bisect_right(KNOTS, turns_left), len(KNOTS) - 1)
    share = min((turns_left - KNOTS[high - 1]) / (KNOTS[high] - KNOTS[high - 1]), 1)
    return {high - 1: 1 - share, high: share}


def _solve(left: Floats, right: Floats, band: int) -> Floats:
    """Solve a banded, positive definite system by Gaussian elimination, overwriting the inputs."""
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
