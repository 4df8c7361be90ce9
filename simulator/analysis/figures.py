"""A metric's figures, with the intervals and differences that suit its kind."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from simulator.analysis.intervals import FEW_DEALS, Difference, Estimate, Floats, Interval, unseen

#: A share is a mean of outcomes from 0 to 1, and a portion any other figure in that range. An
#: amount is never negative. A gap is the largest of its figures, and has no keys.
Kind = Literal["share", "portion", "gap", "amount", "signed"]
_LIMITS = {"portion": (0, 1), "gap": (0, 1), "amount": (0, np.inf), "signed": (-np.inf, np.inf)}


@dataclass(frozen=True)
class Figures:
    """One metric of one lineup in one variant; or of several, along a leading axis."""

    kind: Kind
    keys: list[str | None]
    estimate: Estimate
    trials: Floats  # how many independent observations there are at most, by key

    def interval(self) -> Interval:
        if self.kind == "share":
            return self.estimate.share_interval(self.trials)
        if self.kind != "gap":
            ends = _allowing_for_the_rare(*self.estimate.interval(), self.estimate.groups)
            return Interval(*np.clip(ends, *_LIMITS[self.kind]))
        value, low, high = self.estimate.largest_interval()
        # Where no deal differed, each one of another kind would move the gap by 2.
        reach = 2 * unseen(self.trials) * ~self.estimate.varied.any(axis=-1, keepdims=True)
        return Interval(*np.clip((value, low - reach, high + reach), *_LIMITS["gap"]))

    def precision(self) -> tuple[Floats, Floats, Floats]:
        """Each figure's standard error, effective sample size and degrees of freedom."""
        estimate = self.estimate
        error = estimate.of_largest(estimate.error) if self.kind == "gap" else estimate.error
        size = estimate.sample_size(self.trials) if self.kind == "share" else error * np.nan
        return error, size, np.full(error.shape, max(estimate.groups - 1, 1), float)

    def less(self, base: "Figures") -> Difference:
        """The paired difference for each key; NaN for one that the base lacks."""
        value, low, high, p_value, error = self._less(base)
        groups = min(self.estimate.groups, base.estimate.groups)
        return Difference(*_allowing_for_the_rare(value, low, high, groups), p_value, error)

    def _less(self, base: "Figures") -> Difference:
        if self.kind == "gap":
            return self.estimate.largest_less(base.estimate)
        if self.keys == base.keys:
            return self.estimate.less(base.estimate)
        shared = np.array([key in base.keys for key in self.keys])
        places = [base.keys.index(key) if key in base.keys else 0 for key in self.keys]
        difference = self.estimate.less(base.estimate[places])
        return Difference(*(np.where(shared, column, np.nan) for column in difference))


def _allowing_for_the_rare(value: Floats, low: Floats, high: Floats, deals: int) -> Interval:
    """A few deals that all agree do not rule out others, which are taken to differ by 1."""
    reach = unseen(deals) * (high - low < 1e-9) * (deals < FEW_DEALS)
    return Interval(value, low - reach, high + reach)
