"""Tunes weights by their results in matches, with SPSA.

Regression predicts values, but a bot picks the best of hundreds of placements, which tends to be
the most overrated one. Only results in play can correct for that. In SPSA (simultaneous
perturbation stochastic approximation), each match makes several changes at once, each with a random
sign, and plays them against the opposite changes. A change either scales a group of weights, or
accepts the regression's proposal for one part of the game.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simulator.bots.bot import LocalBot
from simulator.bots.load import jobs
from simulator.bots.load.jobs import DealtGames
from simulator.errors import SchokolyError
from simulator.game.rules import Rules
from simulator.learning.evaluation import EXPERT, weights
from simulator.learning.evaluation import features as f
from simulator.learning.regression import KNOTS, Floats, to_array, to_fit

#: The features that are scaled together, by the prefixes of their names.
_GROUPS = (
    ("own_area", "own_bulk", "own_spread"),
    ("leading_rival", "trailing_rival", "rival_"),
    ("neutral_",),
    ("own_smarties", "own_last", "own_held"),
    ("kept_",),
    ("our_", "again_our"),
    ("their_", "again_their", "twice_"),
)
#: Each group has one scale factor for each of these numbers of turns left, interpolated between.
_STAGES = (4, 13, 36)
SCALES = len(_GROUPS) * len(_STAGES)
_PERTURBATION = 0.25  # how far a match moves each scale factor, up or down
_STEP = 2.6  # for a gain of one standard deviation of the margin
_MAX_STEP = 0.25
#: Each knot's part of the game. A part's proposed weights are accepted or rejected together.
_PARTS = np.searchsorted((5, 10, 20), KNOTS)


class MatchResult(NamedTuple):
    """Totals for the first set of weights, over deals that it has played from every side."""

    deals: int
    margin: int
    sixths: int  # the wins, counted in sixths so that shared wins are whole numbers
    squares: int  # the sum of the squares of each deal's sixths


def play_match(
    rules: Rules, first: weights.Fit, second: weights.Fit, seed: int, deals: range
) -> MatchResult:
    """Play a match of `expert`, with the first weights on one side and the second on the others."""
    sides, count = rules.sides, len(deals)
    seatings = np.tile(1 - np.eye(sides, dtype=np.int64), (count, 1))
    dealt = np.repeat(np.array(deals), sides)
    bots = [LocalBot("expert", EXPERT, {}, {}, fit) for fit in (first, second)]
    played = jobs.play(bots, DealtGames(rules, seed, dealt, np.zeros_like(dealt), seatings, None))
    if played.faults:
        raise SchokolyError(f"expert forfeited a game while learning: {played.faults[0].detail}")
    results, scores = (
        column.reshape(len(dealt), -1)[:, :sides]
        for column in (played.seats.result, played.seats.score.astype(int))
    )
    margins = scores[seatings == 0] - scores[seatings == 1].reshape(-1, sides - 1).max(axis=1)
    sixths = np.rint(6 * results[seatings == 0]).astype(int).reshape(count, sides).sum(axis=1)
    return MatchResult(count, int(margins.sum()), int(sixths.sum()), int((sixths**2).sum()))


def mean_result(matches: Sequence[MatchResult], sides: int) -> tuple[float, float]:
    """Return the first weights' mean result, and the half-width of its 95% interval over deals."""
    deals, _, sixths, squares = map(sum, zip(*matches, strict=True))
    variance = (squares - sixths**2 / deals) / (deals - 1)
    return sixths / deals / (6 * sides), 1.96 * float(np.sqrt(variance / deals)) / (6 * sides)


def random_signs(seed: int, number: int) -> Floats:
    """Return 1 or -1 for each scale factor. PCG64's raw bits are the same in every release."""
    bits = int(np.random.PCG64([seed, number]).random_raw())
    return np.array([1.0 if bits >> scale & 1 else -1.0 for scale in range(SCALES)])


def perturb(fit: weights.Fit, signs: Floats) -> weights.Fit:
    """Return the fit with each scale factor moved up or down by its sign."""
    return _scale(fit, _PERTURBATION * signs)


def estimate_gradient(
    signs: Sequence[Floats], matches: Sequence[MatchResult], sides: int
) -> Floats:
    """Estimate what each positive sign gains per game, in standard deviations of the margin.

    The mean margin is subtracted first, since with three sides it is not 0.
    """
    margins, count = np.array([each.margin for each in matches]), len(matches)
    centred, games = count * margins - margins.sum(), sides * matches[0].deals
    deviation = np.sqrt(max((centred @ centred) / count**3 / games, 1e-9))
    return np.array(np.array(signs, int).T @ centred / count**2 / games / deviation)


def step(fit: weights.Fit, gradient: Floats, rate: float) -> weights.Fit:
    """Return the fit with its scale factors moved along the gradient."""
    return _scale(fit, np.clip(rate * _STEP * gradient, -_MAX_STEP, _MAX_STEP))


def accept_parts(fit: weights.Fit, proposed: weights.Fit, signs: Floats) -> weights.Fit:
    """Return the fit with the proposed weights in each part of the game whose sign is positive."""
    taken = (signs[_PARTS] > 0)[:, None, None]
    return to_fit(np.where(taken, to_array(proposed), to_array(fit)))


def _scale(fit: weights.Fit, changes: Floats) -> weights.Fit:
    table = to_array(fit)
    for prefixes, by_stage in zip(_GROUPS, changes.reshape(len(_GROUPS), -1), strict=True):
        # The last turns' weights are nearly exact, so the change fades out towards the end.
        by_knot = 1 + np.interp(KNOTS, (0, *_STAGES), (0, *by_stage))
        members = [i for i, name in enumerate(f.NAMES) if name.startswith(prefixes)]
        table[:, :, members] *= by_knot[:, None, None]
    return to_fit(table)
