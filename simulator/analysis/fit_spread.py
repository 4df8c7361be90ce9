"""How much the fits that played add to the uncertainty of a leaderboard's figures.

A leaderboard mixes games that have fits with games that have none, so the fits cannot simply take
the place of the groups of deals, as they do in `intervals`. Here only the excess counts: how much
more the fits differ than their deals would explain.
"""

from typing import NamedTuple

import numpy as np

from simulator.analysis.intervals import GROUPS, Array, Floats, effective_count, ratio


class FitSums(NamedTuple):
    """Each figure's share of the errors of the games that have fits, summed in two ways."""

    by_fit: Floats  # [fit, figure]
    by_group: Floats  # [group of deals, figure]
    fits: int  # the effective number

    def combined(self, matrix: Floats) -> "FitSums":
        """The sums for new figures, one for each row of `matrix`, that are linear in these."""
        return FitSums(self.by_fit @ matrix.T, self.by_group @ matrix.T, self.fits)

    def widen(self, variance: Floats, freedom: int) -> tuple[Floats, Floats]:
        """Given the figures' variance over deals, return the whole one and its degrees of freedom.

        Only the part from games with fits is as uncertain as so few fits make it (Satterthwaite).
        """
        if self.fits < 2:
            return variance, np.full_like(variance, freedom)
        within = np.square(self.by_group).sum(axis=0)
        part = np.maximum(np.square(self.by_fit).sum(axis=0) * self.fits / (self.fits - 1), within)
        total = variance + part - within
        share = np.minimum(np.nan_to_num(ratio(part, total)), 1)
        return total, 1 / np.maximum(share**2 / (self.fits - 1), 1 / freedom)


class FitRows(NamedTuple):
    """Rows of games that share a group of deals, a fit and a seating. Each array has one a row."""

    group: Array
    fit: Array  # -1 if no bot of the seating learns
    seating: Array  # numbered from 0
    games: Array

    def sums(self, key: Array, errors: Floats, keys: int) -> FitSums:
        """Sum `errors[row, column]` for the figures `key[row, column]`, which a seating fixes."""
        rows = self.fit >= 0
        group, fit, seating, games = (each[rows] for each in self)
        key, errors = key[rows], errors[rows]
        # A seating's mean is taken out, or a fit would stand out by merely having more games.
        totals = np.stack([np.bincount(seating, column) for column in errors.T], axis=-1)
        errors = errors - totals[seating] * (games / np.bincount(seating, games)[seating])[:, None]

        def by(index: Array, count: int) -> Floats:
            cells = (index[:, None] * keys + key).ravel()
            return (
                np.bincount(cells, errors.ravel(), count * keys).reshape(count, keys).astype(float)
            )

        games_by_fit = np.bincount(fit, games)
        return FitSums(
            by(fit, len(games_by_fit)),
            by(group, GROUPS if len(fit) else 0),
            effective_count(games_by_fit),
        )


def has_one_fit(fit: Array, key: Array, keys: int) -> Array:
    """For each key, whether just one fit goes with it. The arrays are alike, and -1 is no fit."""
    pairs = np.unique((fit * keys + key)[fit >= 0])
    return np.asarray(np.bincount(pairs % keys, minlength=keys) == 1)
