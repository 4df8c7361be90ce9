"""Estimates and 95% intervals that treat all the games of one deal as one observation.

Deals are spread over a fixed number of groups, and only each group's sums are kept, so memory is
flat however long the run. A figure is any function of the sums. Computing it again with each
group left out (the jackknife) gives its standard error. A deal is in the same group in every
variant, so differences between variants are paired.

Where bots play by learnt weights, the games of one fit are alike too. The sums are then also kept
for each fit, and the jackknife is done again with each fit left out. The larger error counts, with
the fits' few degrees of freedom.

Throughout, NaN stands for a number that the games are too few to give.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from simulator.records.fits import default_fit_count

Floats = NDArray[np.float64]
Array = NDArray[Any]

#: A metric's kind decides its interval. A share is a mean of outcomes from 0 to 1, and a portion
#: is any other figure in that range. A gap is the largest of several figures, and has no keys.
#: An amount is never negative.
Kind = Literal["share", "portion", "gap", "amount", "signed"]

GROUPS = 1024
#: A figure that rests on fewer deals has no interval: they cannot show how much deals differ.
MIN_DEALS = 10
#: With fewer deals an interval is a rough guide.
FEW_DEALS = 30
#: One fit cannot show how much fits differ, so they are taken to differ as samples of so many deals
#: do. For a seat's result that is a standard deviation of 0.02, at the upper end of those measured.
DEALS_PER_FIT = 650
#: The chance of error at each end of a 95% interval.
TAIL = 0.025
#: The tail at which the three differences among three sides hold together (Tukey's range).
_TAIL_OF_THREE = 0.009546
#: Anything smaller is a rounding error.
_EPSILON = 1e-11
_BOUNDS = {"portion": (0, 1), "gap": (0, 1), "amount": (0, np.inf), "signed": (-np.inf, np.inf)}


class Interval(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


class Difference(NamedTuple):
    value: Floats
    low: Floats
    high: Floats
    p_value: Floats
    error: Floats


def deal_group(deal: pl.Expr, seed: int = 0) -> pl.Expr:
    """The group of a deal.

    Each lap of `GROUPS` deals fills every group once. Each lap and each seed start at a scattered
    group, so that a pattern in the deals' numbers does not line up with the groups.
    """
    number = deal.cast(pl.Int64)
    lap = number // GROUPS % 65_521
    return ((number + lap * lap * 40_503 % 65_521 + seed * 633 % GROUPS) % GROUPS).cast(pl.Int16)


def degrees_of_freedom(groups: int) -> int:
    return max(groups - 1, 1)


@cache
def t_quantile(groups: int, tail: float = TAIL) -> float:
    """The number of standard errors beyond which Student's t has the probability `tail`."""
    return float(stdtrit(degrees_of_freedom(groups), 1 - tail))


def ratio(total: Array, weight: Array) -> Floats:
    """`total / weight`, and NaN where there is no weight."""
    quotient: Floats = total / np.where(weight > _EPSILON, weight, np.nan)
    return quotient


def has_enough_deals(weights: Array) -> NDArray[np.bool_]:
    """For each column of `weights[group, ...]`, whether its games cover `MIN_DEALS` deals.

    Deals of unequal weight count for fewer (Kish's effective sample size).
    """
    total, squares = weights.sum(axis=0), np.square(weights, dtype=float).sum(axis=0)
    return np.asarray(ratio(np.square(total, dtype=float), squares) > MIN_DEALS - 0.5)


def effective_count(weights: Array) -> int:
    """How many equal groups tell as much as groups of these weights do. Two count as at least 2."""
    total, squares = float(weights.sum()), float(np.square(weights, dtype=float).sum())
    return max(round(total**2 / squares), min(int(np.count_nonzero(weights)), 2)) if total else 0


def growth_needed(shrinkage: float, fit_share: float, deals: int) -> float:
    """The factor by which a run must grow to divide a variance by `shrinkage`; maybe infinity.

    `fit_share` of the variance comes from the fits, whose number grows more slowly than the deals.
    """
    if not fit_share > 0:
        return shrinkage
    growth = 1.05 ** np.arange(300)
    more_fits = default_fit_count(deals * growth) / default_fit_count(deals)
    is_enough = (1 - fit_share) / growth + fit_share / more_fits <= 1 / shrinkage
    return float(growth[is_enough.argmax()]) if is_enough.any() else np.inf


def holm(p_values: Floats, level: float) -> NDArray[np.bool_]:
    """Which tests are significant, by Holm's method. A p-value of NaN does not count as a test.

    The chance that any of them is wrongly significant is at most `level`.
    """
    tests = np.count_nonzero(~np.isnan(p_values))
    order = np.argsort(p_values)[:tests]
    passed = np.zeros(len(p_values), bool)
    passed[order] = np.logical_and.accumulate(p_values[order] * np.arange(tests, 0, -1) <= level)
    return passed


@dataclass(frozen=True)
class Estimate:
    """Some figures with their jackknife deviations, from which errors and intervals follow.

    A leading axis, `...`, may hold several lineups on the same deals, to be computed at once.
    """

    value: Floats  # [..., figure]
    #: [..., row, figure], with a row for each group of deals, and then `fit_rows` for the fits.
    #: Over either kind, the squares sum to the variance.
    deviations: Floats
    groups: int  # how many groups hold a deal
    fit_rows: int = 0
    fits: int = 0  # the effective number of fits that played

    def __getitem__(self, figures: Any) -> "Estimate":
        return replace(
            self, value=self.value[..., figures], deviations=self.deviations[..., figures]
        )

    def times(self, factor: float) -> "Estimate":
        """The same figures, with their errors multiplied by `factor`."""
        return self if factor == 1 else replace(self, deviations=self.deviations * factor)

    @property
    def samples(self) -> int:
        """How many independent observations the error is judged from, for Student's t."""
        return self.fits if self.fits > 1 else self.groups

    @cached_property
    def error(self) -> Floats:
        """Each figure's standard error."""
        return np.maximum(*self._errors(self.deviations))

    @property
    def fit_share(self) -> Floats:
        """The share of each figure's variance that the deals do not explain."""
        return 1 - np.square(ratio(self._errors(self.deviations)[0], self.error))

    def _errors(self, deviations: Floats) -> tuple[Floats, Floats]:
        """The standard errors over the groups of deals, and over the fits."""
        by_group, by_fit = np.split(deviations, [deviations.shape[-2] - self.fit_rows], axis=-2)
        return _standard_error(by_group), _standard_error(by_fit)

    def _paired_error(self, deviations: Floats, base: "Estimate") -> Floats:
        """The standard error of differences from `base`, given their deviations."""
        by_group, by_fit = self._errors(deviations)
        if (self.fits > 1) != (base.fits > 1):  # the fits' rows then miss the other side's luck
            by_fit = np.hypot(by_fit, by_group)
        return np.maximum(by_group, by_fit)

    @property
    def varied(self) -> NDArray[np.bool_]:
        """For each figure, whether the deals differed in it at all."""
        return self.error > _EPSILON

    def interval(self) -> Interval:
        half_width = t_quantile(self.samples) * self.error
        return Interval(self.value, self.value - half_width, self.value + half_width)

    def minus(self, base: "Estimate") -> Difference:
        """Each figure minus the base's, paired on the deals that they share."""
        value = self.value - base.value
        error = self._paired_error(self.deviations - base.deviations, base)
        half_width = t_quantile(min(self.samples, base.samples)) * error
        p_value = self._p_value(_t_statistic(value, error), base)
        return Difference(value, value - half_width, value + half_width, p_value, error)

    def sample_size(self, deals: float | Floats) -> Floats:
        """For shares, the number of independent trials that would give their standard error.

        Where the games never varied, each of the `deals` counts as one trial.
        """
        share, error = np.clip(self.value, 0, 1), self.error
        varied = self.varied & (share > 0) & (share < 1)
        trials = np.where(varied, share * (1 - share) / np.where(varied, error, 1) ** 2, deals)
        return np.where(np.isnan(error), np.nan, trials)

    def share_interval(self, deals: float | Floats) -> Interval:
        """Wilson's interval for shares, at their effective sample size."""
        share = np.clip(self.value, 0, 1)
        shrinkage = ratio(np.array(t_quantile(self.samples) ** 2), self.sample_size(deals))
        centre = (share + shrinkage / 2) / (1 + shrinkage)
        half_width = np.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4) / (1 + shrinkage)
        low, high = np.clip(centre - half_width, 0, share), np.clip(centre + half_width, share, 1)
        return Interval(share, low, high)

    def at_max(self, by_figure: Floats) -> Floats:
        """From an array shaped like `value`, pick the entry that belongs to the largest figure."""
        return np.take_along_axis(by_figure, self.value.argmax(axis=-1, keepdims=True), axis=-1)

    def max_interval(self) -> Interval:
        """One interval for the largest of the figures.

        The largest of noisy figures is biased upward, so the lower end must hold for all of them
        at once. The upper end need only hold for the one that truly is the largest.
        """
        low = self.value - t_quantile(self.samples, self._joint_tail) * self.error
        high = self.value + t_quantile(self.samples) * self.error
        return Interval(*(ends.max(axis=-1, keepdims=True) for ends in (self.value, low, high)))

    def max_minus(self, base: "Estimate") -> Difference:
        """The largest figure minus the base's largest. It holds even where either is a near tie."""
        tail = min(self._joint_tail, base._joint_tail)
        value = self.value[..., None] - base.value  # [..., own figure, base's figure]
        deviations = self.deviations[..., None] - base.deviations[:, None, :]
        pairs_in_a_row = deviations.reshape(*deviations.shape[:-2], -1)
        error = self._paired_error(pairs_in_a_row, base).reshape(value.shape)
        half_width = t_quantile(min(self.samples, base.samples), tail) * error
        # max(a) - max(b) is the maximum over a of the minimum over b of a - b; so are its bounds.
        difference, low, high, t = (
            pairs.min(axis=-1).max(axis=-1, keepdims=True)
            for pairs in (value, value - half_width, value + half_width, _t_statistic(value, error))
        )
        p_value = np.minimum(self._p_value(t, base) * TAIL / tail, 1)
        error_at_max = self.at_max(error[..., base.value.argmax()])
        return Difference(difference, low, high, p_value, error_at_max)

    def _p_value(self, t: Floats, base: "Estimate") -> Floats:
        two_sided = 2 * stdtr(degrees_of_freedom(min(self.samples, base.samples)), -np.abs(t))
        # A few deals that happen to agree have no spread, yet are no surer than as many tosses.
        p_value: Floats = np.maximum(two_sided, 0.5 ** (min(self.groups, base.groups) - 1))
        return p_value

    @property
    def _joint_tail(self) -> float:
        return TAIL if self.value.shape[-1] <= 2 else _TAIL_OF_THREE


def jackknife(
    figure: Callable[[Floats], Floats], sums: Floats, used: Array, enough: Array
) -> Estimate:
    """Estimate some figures from `sums[..., group, column]`, of which the `used` groups count.

    `figure` maps totals `[any, column]` to figures `[any, figure]`. A figure that does not have
    `enough` deals gets NaN for its error, and so for its interval and its p-values.
    """

    def apply(totals: Floats) -> Floats:
        return figure(totals.reshape(-1, totals.shape[-1])).reshape(*totals.shape[:-1], -1)

    used_sums, groups = sums[..., used, :], int(np.count_nonzero(used))
    total = used_sums.sum(axis=-2, keepdims=True)
    value = apply(total)[..., 0, :]
    deviations = np.zeros((*sums.shape[:-1], value.shape[-1]))
    if groups > 1:
        leave_one_out = apply(total - used_sums)
        centred = leave_one_out - leave_one_out.mean(axis=-2, keepdims=True)
        deviations[..., used, :] = centred * np.sqrt(1 - 1 / groups)
    deviations += np.where(np.broadcast_to(enough, value.shape), 0, np.nan)[..., None, :]
    return Estimate(value, deviations, groups)


def allow_for_fits(by_group: Estimate, by_fit: Estimate, fits: int, deals: Array) -> Estimate:
    """Join the jackknife over the groups of deals with that over the `fits` that played them."""
    deviations = by_group.deviations
    if fits == 1:
        deviations = deviations * np.sqrt(1 + deals / DEALS_PER_FIT)[..., None]
    joined = np.concatenate([deviations, by_fit.deviations], axis=-2)
    return Estimate(by_group.value, joined, by_group.groups, by_fit.deviations.shape[-2], fits)


@dataclass(frozen=True)
class Figures:
    """A metric's estimate for each of its keys, with the intervals that suit its kind."""

    kind: Kind
    keys: list[str | None]
    estimate: Estimate
    max_trials: Floats  # by key, how many independent observations there are at most

    def interval(self) -> Interval:
        estimate = self.estimate
        if self.kind == "share":
            return estimate.share_interval(self.max_trials)
        if self.kind == "gap":
            value, low, high = estimate.max_interval()
            # Where all deals agreed, allow for unseen ones, which could move the gap by 2.
            varied = estimate.varied.any(axis=-1, keepdims=True)
            slack = np.where(varied, 0, 2 * _unseen_share(self.max_trials))
            low, high = low - slack, high + slack
        else:
            value, low, high = _allow_for_rare_deals(*estimate.interval(), self.max_trials)
        return Interval(*np.clip((value, low, high), *_BOUNDS[self.kind]))

    def precision(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Each figure's standard error, effective sample size, degrees of freedom and `fit_share`.

        Only a share has a sample size.
        """
        estimate = self.estimate
        error, fit_share = estimate.error, estimate.fit_share
        if self.kind == "gap":
            error, fit_share = estimate.at_max(error), estimate.at_max(fit_share)
        if self.kind == "share":
            size = estimate.sample_size(self.max_trials)
        else:
            size = np.full_like(error, np.nan)
        return error, size, np.full_like(error, degrees_of_freedom(estimate.samples)), fit_share

    def minus(self, base: "Figures") -> Difference:
        """The paired difference for each key, or NaN for a key that the base lacks."""
        value, low, high, p_value, error = self._raw_difference(base)
        deals = np.minimum(self.max_trials, base.max_trials.max())
        return Difference(*_allow_for_rare_deals(value, low, high, deals), p_value, error)

    def _raw_difference(self, base: "Figures") -> Difference:
        if self.kind == "gap":
            return self.estimate.max_minus(base.estimate)
        if self.keys == base.keys:
            return self.estimate.minus(base.estimate)
        shared = np.array([key in base.keys for key in self.keys])
        indices = [base.keys.index(key) if key in base.keys else 0 for key in self.keys]
        difference = self.estimate.minus(base.estimate[indices])
        return Difference(*(np.where(shared, column, np.nan) for column in difference))


def _unseen_share(deals: float | Floats) -> Floats:
    """If so many deals all agreed, the largest share of all deals that might still differ."""
    return np.asarray(1 - TAIL ** (1 / np.maximum(deals, 1)))


def _allow_for_rare_deals(value: Floats, low: Floats, high: Floats, deals: Floats) -> Interval:
    """Widen an interval on which all deals agreed, as if unseen ones differed by 1."""
    slack = np.where(high - low < 1e-9, _unseen_share(deals), 0)
    return Interval(value, low - slack, high + slack)


def _standard_error(deviations: Floats) -> Floats:
    error: Floats = np.sqrt(np.einsum("...gf,...gf->...f", deviations, deviations))
    return error


def _t_statistic(value: Floats, error: Floats) -> Floats:
    """A difference in standard errors. For identical games it is 0, and not 0 / 0."""
    return np.where(np.abs(value) < _EPSILON, 0, value) / np.maximum(error, _EPSILON)
