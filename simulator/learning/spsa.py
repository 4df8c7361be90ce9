"""Tunes weights by their results in matches, with SPSA.

Regression predicts values, but a bot picks the best of hundreds of placements, which tends to be
the most overrated one. Only results in play can correct for that. In SPSA (simultaneous
perturbation stochastic approximation), each match makes many changes at once, each up or down, and
plays them against the opposite changes. A change accepts the regression's proposal for one part of
the game, scales a group of weights, or adds to one.
"""

from collections.abc import Sequence

import numpy as np

from simulator.game.played import Array
from simulator.learning.evaluation import weights
from simulator.learning.matches import Match
from simulator.learning.regression import KNOTS, Floats, named, to_array, to_fit

#: Each knot's part of the game. A part's proposed weights are accepted or rejected together.
_PART_OF_KNOT = np.searchsorted((5, 10, 20), KNOTS)
#: The features that are scaled together, by the prefixes of their names, and by what share. Play
#: is far more sensitive to the price of a smartie than to the rest.
_SCALED = {
    ("own_area", "own_bulk", "own_spread"): 0.25,
    ("leading_rival", "trailing_rival", "rival_"): 0.25,
    ("neutral_",): 0.2,
    ("own_smarties", "own_last", "own_held"): 0.1,
    ("kept_",): 0.2,
    ("our_", "again_our"): 0.25,
    ("their_", "again_their", "twice_"): 0.25,
}
#: Scaling cannot move a weight of 0 or change its sign. These get so many points added.
_SHIFTED = {("house_lead",): 0.1, ("own_hoard",): 0.2}
#: Each group has one change for each of these numbers of turns left, interpolated between.
_STAGES = (4, 13, 36)
#: The signs have a row for each match and a column for each change. They are columns of Hadamard's
#: matrix, which are orthogonal, so a change that matters much does not blur the others.
_HADAMARD = np.array([[(-1) ** (i & j).bit_count() for j in range(32)] for i in range(32)])
PART_SIGNS, GROUP_SIGNS = _HADAMARD[:8, [1, 2, 4, 7]], _HADAMARD[:, 1:28]

#: A part is accepted if it gains so many standard errors.
ACCEPTED_FROM = 0.3
#: A gain of one standard error moves a group by this share of its change, up to the whole change.
_STEP = 0.33
_NOISE = 2.0  # the square of the largest gain that moves nothing


def accept_parts(fit: weights.Fit, proposed: weights.Fit, signs: Floats) -> weights.Fit:
    """Return the fit with the proposed weights in each part of the game whose sign is positive."""
    is_taken = (signs[_PART_OF_KNOT] > 0)[:, None, None]
    return to_fit(np.where(is_taken, to_array(proposed), to_array(fit)))


def perturb(fit: weights.Fit, signs: Floats) -> weights.Fit:
    """Return the fit with each group moved up or down. A fraction gives a part of the change."""
    table, by_group = to_array(fit), signs.reshape(-1, len(_STAGES))
    for (prefixes, size), by_stage in zip((_SCALED | _SHIFTED).items(), by_group, strict=True):
        # The last turns' weights are nearly exact, so each change fades out towards the end.
        change = size * np.interp(KNOTS, (0, *_STAGES), (0, *by_stage))[:, None, None]
        table += change * named(prefixes) * (table if prefixes in _SCALED else 1)
    return to_fit(table)


def estimate_gains(signs: Array, matches: Sequence[Match]) -> Floats:
    """Return what each change gains, in standard errors, from a match for each row of `signs`."""
    gains = np.array([match.gains for match in matches])
    totals, deals = gains.sum(axis=1), gains.shape[1]
    squares = (deals * int((gains * gains).sum()) - int(totals @ totals)) / (deals - 1)
    return np.array(signs.T @ totals / np.sqrt(max(squares, 1)))


def step(fit: weights.Fit, gains: Floats) -> weights.Fit:
    """Return the fit with each group moved as far as its gain warrants.

    Gains that may be noise are shrunk to nothing, or weights that are right would only drift.
    """
    shrunk = gains * np.maximum(1 - _NOISE / np.maximum(gains * gains, _NOISE), 0)
    return perturb(fit, np.clip(_STEP * shrunk, -1, 1))
