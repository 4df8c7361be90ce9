"""The sequential probability ratio test of one bot against another.

One observation is a deal: the share of its games that the new bot won. With two sides that is a
pair of games and one of five values, the "pentanomial" of chess-engine testing. The test is the
generalised one: each hypothesis fixes only the mean share, and takes whichever distribution with
that mean fits the deals best.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.integrate import fixed_quad
from scipy.optimize import brentq
from scipy.optimize.elementwise import find_root
from scipy.special import expit, log_ndtr, logit, ndtri

from simulator.analysis.intervals import (
    DEALS_PER_FIT,
    MIN_DEALS,
    TAIL,
    Array,
    Floats,
    ratio,
    t_quantile,
)
from simulator.analysis.ratings import ELO
from simulator.errors import BadInputError

Verdict = Literal["stronger", "not stronger", "undecided"]

MAX_ELO = 2000
#: Deals wholly won and wholly lost get at least this weight, so that every mean is possible.
_MIN_WEIGHT = 1e-3
#: From so many deals on, the interval is the normal one that chess-engine testers quote.
_MANY_DEALS = 100


@dataclass(frozen=True)
class SequentialTest:
    """A test of whether the new bot leads by `elo1` or only by `elo0`.

    If the true lead is `elo0`, it says "stronger" with the chance `alpha`. If that is `elo1`, it
    says "not stronger" with the chance `beta`.
    """

    elo0: float = 0
    elo1: float = 10
    alpha: float = 0.05
    beta: float = 0.05

    def __post_init__(self) -> None:
        if not -MAX_ELO <= self.elo0 < self.elo1 <= MAX_ELO:
            raise BadInputError(
                f"elo0 must be below elo1, and both within ±{MAX_ELO}, "
                f"not {self.elo0:g} and {self.elo1:g}"
            )
        for name, chance in (("alpha", self.alpha), ("beta", self.beta)):
            if not 0 < chance < 0.5:
                raise BadInputError(f"{name} must be above 0 and below 0.5, not {chance:g}")

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which the test stops."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def verdict(self, llr: float) -> Verdict:
        low, high = self.bounds
        if llr >= high:
            return "stronger"
        return "not stronger" if llr <= low else "undecided"

    def llr(self, counts: Array, sides: int = 2) -> Floats:
        """The log-likelihood ratio for each row of `counts[row, n]`.

        A row counts the deals by the share of their games that the new bot won, in equal steps
        from none to all.
        """
        weights = np.array(counts, float, ndmin=2)
        weights[:, [0, -1]] = np.maximum(weights[:, [0, -1]], _MIN_WEIGHT)
        null, other = (expected_share(elo, sides) for elo in (self.elo0, self.elo1))
        return _likelihood_loss(weights, null) - _likelihood_loss(weights, other)


def expected_share(elo: float, sides: int = 2) -> float:
    """The share of a deal's games that a bot wins if it leads by `elo`.

    With three sides it holds one of them in half of the games, and two in the other half.
    """
    odds = [0.0] if sides == 2 else [-math.log(2), math.log(2)]
    return float(np.mean(expit(elo / ELO + np.array(odds))))


def design_effect(counts: Array, fit_deals: Array, fit_points: Array) -> Floats:
    """For each row, how many times the variance of the mean exceeds that of independent deals.

    `counts` is as `llr` takes it. The other two are `[row, fit]`: the deals that each fit has
    played, and the sum of their indices in `counts`.
    """
    deals, points = counts.sum(axis=1), np.arange(counts.shape[1])
    mean, fits = counts @ points / deals, np.count_nonzero(fit_deals, axis=1)
    within = counts @ points**2 - deals * mean**2
    between = np.square(fit_points - fit_deals * mean[:, None]).sum(axis=1)
    return np.fmax(ratio(between * fits, within * (fits - 1)), 1)


def elo_interval(
    counts: Array,
    sides: int = 2,
    fits: int = 0,
    effect: float = 1,
    stopped: tuple[SequentialTest, float] | None = None,
) -> tuple[float, float, float]:
    """The lead in Elo and its 95% interval, from one row of counts as `llr` takes them.

    With too few deals the ends are NaN. If the bots played by `fits`, `effect` is their
    `design_effect`. `stopped` is the test that chose when to stop, with its last log-likelihood
    ratio. All three figures then allow for that choice.
    """
    weights, played = np.array(counts, float), int(np.sum(counts))
    if np.count_nonzero(weights) < 2:
        # Deals that all went one way have no spread, and perhaps no finite Elo.
        weights[[0, -1]] += 0.5
    shares, deals = np.linspace(0, 1, len(weights)), weights.sum()
    mean = weights @ shares / deals
    if played < MIN_DEALS:
        return _elo(mean, sides), math.nan, math.nan
    quantile = normal = ndtri(1 - TAIL)
    if played < _MANY_DEALS:
        quantile = t_quantile(played) * math.sqrt(deals / (deals - 1))
    if fits > 1:
        quantile = max(quantile, t_quantile(fits))
    elif fits == 1:
        quantile *= math.sqrt(1 + played / DEALS_PER_FIT)
    variance = weights @ (shares - mean) ** 2 / deals
    error = math.sqrt(variance * effect / deals)
    outward = np.array([0, -1, 1])
    found = mean + outward * quantile * error
    if stopped:
        test, llr = stopped
        null, other = (expected_share(elo, sides) for elo in (test.elo0, test.elo1))
        # How far the log-likelihood ratio moves with one standard error of the mean.
        slope = (other - null) / error * variance / (variance + (mean - (null + other) / 2) ** 2)
        steps = _steps_after_stopping(llr, test.bounds, slope) + outward * (quantile - normal)
        # A large lead stops after few losses, whose share is far from normal but for its log odds.
        found = expit(logit(mean) + steps * error / (mean * (1 - mean)))
    value, low, high = (_elo(share, sides) for share in found)
    return value, low, high


def _steps_after_stopping(llr: float, bounds: tuple[float, float], slope: float) -> Floats:
    """How many standard errors from the mean the estimate and its interval's ends lie.

    A test tends to stop on a lucky streak. So its possible outcomes are ranked as the test sees
    them, an earlier verdict being the more extreme (the stagewise ordering). The three figures are
    the leads at which 50%, 2.5% and 97.5% of all tests would end better than this one.
    """
    if llr < 0:
        middle, lower, upper = _steps_after_stopping(-llr, (-bounds[1], -bounds[0]), slope)
        return np.array([-middle, -upper, -lower])
    overshoot = max(llr - bounds[1], 0)
    end, low, high = np.array([llr, bounds[0] - overshoot, bounds[1] + overshoot]) / slope
    reach = 10 + 10 / min(high, -low)

    def step_for(chance: float) -> float:
        def excess(step: float) -> float:
            return _chance_of_better(end + step, end, low, high) - chance

        return float(brentq(excess, -reach, reach, xtol=1e-3))

    return np.array([step_for(chance) for chance in (0.5, TAIL, 1 - TAIL)])


def _chance_of_better(drift: float, end: float, low: float, high: float) -> float:
    """The chance that a Brownian motion has stopped at `high` by time 1, or is then above `end`.

    It begins at 0, and stops at `low` or `high`. Both sums are over the start's mirror images.
    """
    count = math.ceil(5 / (high - low)) + 1
    images = 2 * (high - low) * np.arange(-count, count + 1)
    distance = np.abs(high + images)
    stopped = sum(
        np.exp(drift * (high - way * distance) + log_ndtr(way * drift - distance))
        for way in (1, -1)
    )

    def density(at: Floats) -> Floats:
        starts = np.stack([images, images + 2 * high])[..., None]
        plus, minus = np.exp(drift * starts - (at - starts - drift) ** 2 / 2).sum(axis=1)
        return np.asarray((plus - minus) / math.sqrt(2 * math.pi))

    running, _ = fixed_quad(density, end, min(high, max(end, drift) + 6), n=40)
    return float(np.sign(high + images) @ stopped + running)


def _elo(share: float, sides: int) -> float:
    share = np.clip(share, expected_share(-MAX_ELO, sides), expected_share(MAX_ELO, sides))
    return float(brentq(lambda elo: expected_share(elo, sides) - share, -MAX_ELO, MAX_ELO))


def _likelihood_loss(weights: Floats, mean: float) -> Floats:
    """How much log-likelihood each row loses if the shares must have this mean.

    The best such distribution is the observed one, each share's weight divided by
    1 + tilt * (share - mean), at the tilt that brings the mean there.
    """
    excess = np.linspace(0, 1, weights.shape[1]) - mean

    def imbalance(tilt: Floats, row: Array) -> Array:
        return np.asarray((weights[row] * excess / (1 + tilt[..., None] * excess)).sum(axis=-1))

    inside = 1 - 1e-14
    ends = (-inside / excess[-1], -inside / excess[0])
    tilt = find_root(imbalance, ends, args=(np.arange(len(weights)),)).x
    loss: Floats = (weights * np.log1p(tilt[:, None] * excess)).sum(axis=1)
    return loss
