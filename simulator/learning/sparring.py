"""Games between two sets of weights, and which changes those bear out.

Regression predicts values, but a bot picks the best of hundreds of placements, and so the one whose
worth is most overrated. Only play shows what to do about that. Each bout makes several changes at
random, and plays those against their opposites: it takes or leaves what regression proposes for
each part of the game, or it scales each group up or down.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simulator.bots import loading
from simulator.errors import SchokolyError
from simulator.game.rules import Rules
from simulator.learning.evaluation import EXPERT, weights
from simulator.learning.evaluation import features as f
from simulator.learning.regression import KNOTS, Floats, as_fit, at_knots

#: The features that are scaled together, by how their names begin.
_GROUPS = (
    ("own_area", "own_bulk", "own_spread"),
    ("leading_rival", "trailing_rival", "rival_"),
    ("neutral_",),
    ("own_smarties", "own_last", "own_held"),
    ("kept_",),
    ("our_", "again_our"),
    ("their_", "again_their", "twice_"),
)
#: Each group has a scale for each of these numbers of turns left, and is linear in between.
_STAGES = (4, 13, 36)
SCALES = len(_GROUPS) * len(_STAGES)
#: How far a bout scales each way; and the step for a gain of one standard deviation of the margin.
_TRIED, _STEP, _LARGEST_STEP = 0.25, 2.6, 0.25
#: For each knot, the part of the game whose proposal is taken or left as a whole.
_PARTS = np.searchsorted((5, 10, 20), KNOTS)


class Bout(NamedTuple):
    """For the first weights, summed over deals that are played from every side."""

    deals: int
    margin: int
    sixths: int  # of wins, so that every sum is whole
    squares: int  # of each deal's sixths


def bout(rules: Rules, one: weights.Fit, other: weights.Fit, seed: int, deals: range) -> Bout:
    """`expert` plays both. With three sides, `other` has two of them."""
    sides, count = rules.sides, len(deals)
    seatings = np.tile(1 - np.eye(sides, dtype=np.int64), (count, 1))
    dealt = np.repeat(np.array(deals), sides)
    bots = [loading.UnpackedBot("expert", EXPERT, {}, {}, fit) for fit in (one, other)]
    played = loading.play(bots, loading.DealtGames(rules, seed, dealt, 0 * dealt, seatings, None))
    if played.faults:
        raise SchokolyError(f"expert forfeited a game while learning: {played.faults[0].detail}")
    results, scores = (
        column.reshape(len(dealt), -1)[:, :sides]
        for column in (played.seats.result, played.seats.score.astype(int))
    )
    margins = scores[seatings == 0] - scores[seatings == 1].reshape(-1, sides - 1).max(axis=1)
    sixths = np.rint(6 * results[seatings == 0]).astype(int).reshape(count, sides).sum(axis=1)
    return Bout(count, int(margins.sum()), int(sixths.sum()), int((sixths**2).sum()))


def result_of(bouts: Sequence[Bout], sides: int) -> tuple[float, float]:
    """The first weights' mean result, and half of its 95% interval over the deals."""
    deals, _, sixths, squares = map(sum, zip(*bouts, strict=True))
    variance = (squares - sixths**2 / deals) / (deals - 1)
    return sixths / deals / (6 * sides), 1.96 * float(np.sqrt(variance / deals)) / (6 * sides)


def signs_for(seed: int, number: int) -> Floats:
    """Which scales a bout raises. The bits of NumPy's generator never change."""
    bits = int(np.random.PCG64([seed, number]).random_raw())
    return np.array([1.0 if bits >> scale & 1 else -1.0 for scale in range(SCALES)])


def tried(fit: weights.Fit, signs: Floats) -> weights.Fit:
    return _scaled(fit, _TRIED * signs)


def gains_of(signs: Sequence[Floats], bouts: Sequence[Bout], sides: int) -> Floats:
    """What each sign gains in a game, in standard deviations of the margin.

    The mean margin is taken out, since with three sides it is not 0.
    """
    margins, count = np.array([each.margin for each in bouts]), len(bouts)
    apart, games = count * margins - margins.sum(), sides * bouts[0].deals
    deviation = np.sqrt(max((apart @ apart) / count**3 / games, 1e-9))
    return np.array(np.array(signs, int).T @ apart / count**2 / games / deviation)


def improved(fit: weights.Fit, gains: Floats, pace: float) -> weights.Fit:
    return _scaled(fit, np.clip(pace * _STEP * gains, -_LARGEST_STEP, _LARGEST_STEP))


def partly(fit: weights.Fit, proposed: weights.Fit, signs: Floats) -> weights.Fit:
    """With the proposed weights in the parts of the game whose signs are positive."""
    taken = (signs[_PARTS] > 0)[:, None, None]
    return as_fit(np.where(taken, at_knots(proposed), at_knots(fit)))


def _scaled(fit: weights.Fit, changes: Floats) -> weights.Fit:
    table = at_knots(fit)
    for starts, by_stage in zip(_GROUPS, changes.reshape(len(_GROUPS), -1), strict=True):
        # The last turns' weights are near to exact, so they are scaled less and less.
        by_knot = 1 + np.interp(KNOTS, (0, *_STAGES), (0, *by_stage))
        members = [i for i, name in enumerate(f.NAMES) if name.startswith(starts)]
        table[:, :, members] *= by_knot[:, None, None]
    return as_fit(table)
