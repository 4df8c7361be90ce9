"""Intervals that treat the games of one deal as one observation.

Deals are spread over a fixed number of groups, and only each group's sums are kept, so memory is
flat however long the run. A figure is any function of the sums; computing it again with each
group left out (the jackknife) gives its error. A deal is in the same group in every variant, which
pairs their differences.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

Floats = NDArray[np.float64]
Array = NDArray[Any]

GROUPS = 1024
#: A figure that rests on fewer deals has no interval: they cannot show how much deals differ.
MIN_DEALS = 10
#: With fewer than this an interval is a rough guide, and a rare event may not have come up at all.
FEW_DEALS = 30
#: The chance of error at each end of a 95% interval.
TAIL = 0.025
#: The same for the three differences among three sides to hold together (Tukey's range).
_TAIL_OF_THREE = 0.009546
#: An error below this is rounding.
_NOTHING = 1e-11


def group_of(deal: pl.Expr, seed: int = 0) -> pl.Expr:
    """A deal's group. Each seed and each lap start at a scattered place, to break any period."""
    number = deal.cast(pl.Int64)
    lap = number // GROUPS % 65_521
    return ((number + lap * lap * 40_503 % 65_521 + seed * 633 % GROUPS) % GROUPS).cast(pl.Int16)


@cache
def quantile(groups: int, tail: float = TAIL) -> float:
    """How many standard errors leave `tail` beyond them, by Student's t."""
    return float(stdtrit(max(groups - 1, 1), 1 - tail))


def ratio(total: Array, weight: Array) -> Floats:
    """`total / weight`, and NaN where there is no weight."""
    quotient: Floats = total / np.where(weight > _NOTHING, weight, np.nan)
    return quotient


def are_enough(weights: Array) -> NDArray[np.bool_]:
    """For each column of `[group, ...]`, whether its games are spread over enough deals.

    Deals of unequal weight count for fewer (Kish's effective size).
    """
    total, squares = weights.sum(axis=0), np.square(weights, dtype=float).sum(axis=0)
    return np.asarray(ratio(np.square(total, dtype=float), squares) > MIN_DEALS - 0.5)


def unseen(deals: float | Floats) -> Floats:
    """The share of deals that could be of another kind, though none of so many was."""
    return np.asarray(1 - TAIL ** (1 / np.maximum(deals, 1)))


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


@dataclass(frozen=True)
class Estimate:
    """Some figures, and what is needed for their errors. NaN marks what the games cannot tell.

    A leading axis, `...`, holds several lineups on the same deals, to be worked out at once.
    """

    value: Floats  # [..., figure]
    #: [..., group, figure]. The squares sum to the variance, and the products to a covariance.
    deviations: Floats
    groups: int  # how many hold any deal

    @classmethod
    def of(
        cls, figure: Callable[[Floats], Floats], sums: Floats, used: Array, enough: Array
    ) -> "Estimate":
        """`figure` maps sums `[any, column]` to `[any, figure]`; `sums` are `[..., group, column]`.

        A figure without `enough` deals has NaN for its error, and so for its ends and p-values.
        """

        def figured(rows: Floats) -> Floats:
            return figure(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:-1], -1)

        held, groups = sums[..., used, :], int(np.count_nonzero(used))
        total = held.sum(axis=-2, keepdims=True)
        value = figured(total)[..., 0, :]
        deviations = np.zeros((*sums.shape[:-1], value.shape[-1]))
        if groups > 1:
            without = figured(total - held)
            centred = without - without.mean(axis=-2, keepdims=True)
            deviations[..., used, :] = centred * np.sqrt(1 - 1 / groups)
        deviations += np.where(np.broadcast_to(enough, value.shape), 0, np.nan)[..., None, :]
        return cls(value, deviations, groups)

    def __getitem__(self, figures: Any) -> "Estimate":
        return Estimate(self.value[..., figures], self.deviations[..., figures], self.groups)

    @cached_property
    def error(self) -> Floats:
        return _length(self.deviations)

    @property
    def varied(self) -> NDArray[np.bool_]:
        """For each figure, whether the deals differed in it at all."""
        return self.error > _NOTHING

    def interval(self) -> Interval:
        reach = quantile(self.groups) * self.error
        return Interval(self.value, self.value - reach, self.value + reach)

    def sample_size(self, deals: float | Floats) -> Floats:
        """For shares, the number of independent trials that would give their standard error.

        Where the games never varied, each of the `deals` counts as one trial.
        """
        share, error = np.clip(self.value, 0, 1), self.error
        varied = self.varied & (share > 0) & (share < 1)
        trials = np.where(varied, share * (1 - share) / np.where(varied, error, 1) ** 2, deals)
        return np.where(np.isnan(error), np.nan, trials)

    def share_interval(self, deals: float | Floats) -> Interval:
        """Wilson's interval for figures from 0 to 1, at their effective sample size."""
        share = np.clip(self.value, 0, 1)
        pull = ratio(np.array(quantile(self.groups) ** 2), self.sample_size(deals))
        middle = (share + pull / 2) / (1 + pull)
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return Interval(share, np.clip(middle - reach, 0, share), np.clip(middle + reach, share, 1))

    def of_largest(self, by_figure: Floats) -> Floats:
        """Pick, from an array shaped like `value`, the entry of the largest figure."""
        return np.take_along_axis(by_figure, self.value.argmax(axis=-1, keepdims=True), axis=-1)

    def largest_interval(self) -> Interval:
        """One interval for the largest of the figures.

        The largest of noisy figures is too large, so the lower end must hold for all of them at
        once. The upper end need only hold for the one that truly is the largest.
        """
        error = self.error
        low = self.value - quantile(self.groups, _joint_tail(self)) * error
        high = self.value + quantile(self.groups) * error
        return Interval(*(ends.max(axis=-1, keepdims=True) for ends in (self.value, low, high)))

    def less(self, base: "Estimate") -> Difference:
        """Each figure less the base's, paired on the deals that they share."""
        groups = min(self.groups, base.groups)
        value, error = self.value - base.value, _length(self.deviations - base.deviations)
        reach = quantile(groups) * error
        p_value = _p(_errors(value, error), groups)
        return Difference(value, value - reach, value + reach, p_value, error)

    def largest_less(self, base: "Estimate") -> Difference:
        """The largest figure less the base's largest, sound even where either is a near tie."""
        groups = min(self.groups, base.groups)
        tail = min(_joint_tail(self), _joint_tail(base))
        value = self.value[..., None] - base.value
        apart = self.deviations[..., None] - base.deviations[:, None, :]
        error = _length(apart.reshape(*apart.shape[:-2], -1)).reshape(value.shape)
        reach = quantile(groups, tail) * error
        of_largest = self.of_largest(error[..., base.value.argmax()])
        # max(a) - max(b) is the largest over a of the least over b of a - b; so are its bounds.
        value, low, high, errors = (
            pairs.min(axis=-1).max(axis=-1, keepdims=True)
            for pairs in (value, value - reach, value + reach, _errors(value, error))
        )
        p_value = np.minimum(_p(errors, groups) * TAIL / tail, 1)
        return Difference(value, low, high, p_value, of_largest)


def holm(p_values: Floats, level: float) -> NDArray[np.bool_]:
    """Which tests stand, with a chance of at most `level` that any stands wrongly. NaN is none."""
    tests = np.count_nonzero(~np.isnan(p_values))
    order = np.argsort(p_values)[:tests]
    stands = np.zeros(len(p_values), bool)
    stands[order] = np.logical_and.accumulate(p_values[order] * np.arange(tests, 0, -1) <= level)
    return stands


def _joint_tail(estimate: Estimate) -> float:
    return TAIL if estimate.value.shape[-1] <= 2 else _TAIL_OF_THREE


def _length(deviations: Floats) -> Floats:
    length: Floats = np.sqrt(np.einsum("...gf,...gf->...f", deviations, deviations))
    return length


def _errors(value: Floats, error: Floats) -> Floats:
    """A difference in standard errors. Equal games differ by none, not by 0/0."""
    return np.where(np.abs(value) < _NOTHING, 0, value) / np.maximum(error, _NOTHING)


def _p(errors: Floats, groups: int) -> Floats:
    # A few deals that happen to agree have no spread, yet are no surer than so many coin tosses.
    p_value: Floats = np.maximum(
        2 * stdtr(max(groups - 1, 1), -np.abs(errors)), 0.5 ** (groups - 1)
    )
    return p_value
