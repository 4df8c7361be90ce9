"""Ratings by maximum likelihood: Bradley–Terry with a seat term, and Luce's form for three sides.

A side wins in proportion to exp(its bot's strength + its seat's term). A shared win counts as that
share of a win. Errors come from the sandwich estimator over groups of deals, so they hold however
the games of a deal are correlated. The spread between the bots' fits is added to them.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax, stdtr, stdtrit

from simulator.analysis.fit_spread import FitRows, FitSums, has_one_fit
from simulator.analysis.intervals import (
    DEALS_PER_FIT,
    TAIL,
    Array,
    Floats,
    Interval,
    degrees_of_freedom,
    has_enough_deals,
)

ELO = 400 / math.log(10)

#: With less information than this in some direction, the fit is running off to infinity.
_MIN_INFORMATION = 1e-5
_MAX_STEPS = 200


@dataclass(frozen=True)
class Ratings:
    elo: Floats  # [bot]
    covariance: Floats  # [bot, bot]
    seat_elo: Floats  # [side], the last being 0
    #: [bot]: its league, named by the first of the bots that games link to it. Ratings compare
    #: only within a league.
    league: Array
    #: [bot]: its league by the lineups that have enough deals. Intervals hold only within these.
    firm_league: Array
    groups: int  # the number of groups of deals, for Student's t
    #: Whether a drawn game was added to each lineup, because no finite ratings fit best.
    padded: bool
    fit_sums: FitSums | None = None  # with a figure for each bot
    error_factor: float = 1  # as in `Pool`

    def interval(self, anchor: int | None = None, level: float = 0) -> Interval:
        """The ratings, shifted to average 0 in each league, or to put `anchor` at `level`."""
        together = self.league[:, None] == self.league
        origin = together / together.sum(axis=1, keepdims=True)
        if anchor is not None:
            origin[together[anchor]] = np.arange(len(self.elo)) == anchor
        contrast = np.eye(len(self.elo)) - origin
        elo = contrast @ self.elo + (0 if anchor is None else level * together[anchor])
        error, freedom = self._errors(contrast)
        half_width = stdtrit(freedom, 1 - TAIL) * error
        weakly_linked = self.firm_league[:, None] != self.firm_league
        half_width[((origin > 0) & weakly_linked).any(axis=1)] = np.nan
        return Interval(elo, elo - half_width, elo + half_width)

    def superiority(self, bot: int, other: int) -> float | None:
        """The chance that `bot` is the stronger, or None if too few deals link the two."""
        if self.firm_league[bot] != self.firm_league[other]:
            return None
        contrast = np.zeros((1, len(self.elo)))
        contrast[0, [bot, other]] = 1, -1
        error, freedom = self._errors(contrast)
        return float(stdtr(freedom, contrast @ self.elo / error)[0])

    def _errors(self, contrast: Floats) -> tuple[Floats, Floats]:
        """The standard errors of `contrast @ elo`, and their degrees of freedom."""
        variance = np.maximum(np.einsum("ij,ij->i", contrast @ self.covariance, contrast), 0)
        freedom = degrees_of_freedom(self.groups)
        freedoms = np.full_like(variance, freedom)
        if self.fit_sums is not None:
            variance, freedoms = self.fit_sums.combined(contrast).widen(variance, freedom)
        return np.sqrt(variance) * self.error_factor, freedoms


def fit_ratings(
    bots: int, seatings: Array, results: Floats, group: Array, fit: Array | None = None
) -> Ratings:
    """Rate so many bots from `seatings[row, side]`, summed `results[row, side]` and `group[row]`.

    The games of different groups must be independent. A bot's games against itself are ignored.
    `fit[row, side]` is the fit of the weights by which a bot played, or -1 if it does not learn.
    """
    mixed = (seatings != seatings[:, :1]).any(axis=1)
    seatings, results, group = seatings[mixed], results[mixed], group[mixed]
    sides = seatings.shape[1]
    if not len(seatings):
        zeros, alone = np.zeros(bots), np.arange(bots)
        return Ratings(zeros, np.diag(zeros), np.zeros(sides), alone, alone, 0, padded=False)

    cells, cell = _distinct(seatings, bots)
    model = _Model(bots, cells)
    totals = np.zeros(cells.shape)
    np.add.at(totals, cell, results)
    _, lineup = _distinct(np.sort(cells, axis=1), bots)
    one_draw = np.ones(cells.shape) / (sides * np.bincount(lineup)[lineup, None])

    terms = model.fit(totals)
    if padded := terms is None:
        totals = totals + one_draw
        terms = model.fit(totals, finite=True)
    assert terms is not None

    # The sandwich estimator: the covariance of the groups' gradients, between two inverses of
    # the information matrix.
    chances = model.chances(terms)
    _, group = np.unique(group, return_inverse=True)
    groups = int(group.max()) + 1
    residual = results - results.sum(axis=1, keepdims=True) * chances[cell]
    gradients = np.zeros((groups, model.size))
    np.add.at(gradients, (group[:, None], seatings), residual)
    np.add.at(gradients, (group[:, None], bots + np.arange(sides)), residual)
    gradient_covariance = gradients.T @ gradients * groups / max(groups - 1, 1)
    # Add one imagined game for each lineup, which any side might win. Otherwise games that all
    # went one way would seem to leave no doubt.
    for side in range(sides):
        upset = np.eye(sides)[side] - chances
        gradient_covariance += model.sum_into_terms(
            one_draw[:, :1, None] * upset[:, :, None] * upset[:, None, :]
        )

    free = np.ix_(model.free, model.free)
    inverse = np.zeros_like(gradient_covariance)
    inverse[free] = np.linalg.pinv(model.information(terms, totals)[free], hermitian=True)
    covariance = (inverse @ gradient_covariance @ inverse)[:bots, :bots] * ELO**2
    firm = _firm_links(bots, cells, lineup, cell, group, results.sum(axis=1))
    fit_sums = None
    if fit is not None:
        rows = FitRows(group, fit[mixed].max(axis=1), cell, results.sum(axis=1))
        keys = np.hstack([seatings, np.broadcast_to(bots + np.arange(sides), seatings.shape)])
        fit_sums = rows.sums(keys, np.tile(residual, 2), model.size).combined(inverse[:bots] * ELO)
        covariance += np.diag(has_one_fit(fit[mixed], seatings, bots) * 4 / DEALS_PER_FIT * ELO**2)
    elo, seat_elo = terms[:bots] * ELO, terms[bots:] * ELO
    return Ratings(elo, covariance, seat_elo, model.league, *firm, padded, fit_sums)


def _firm_links(
    bots: int, cells: Array, lineup: Array, cell: Array, group: Array, games: Floats
) -> tuple[Array, int]:
    """The leagues formed by the lineups with enough deals, and the fewest groups among those."""
    lineups = int(lineup.max()) + 1
    index = group * lineups + lineup[cell]
    weights = np.bincount(index, games, (int(group.max()) + 1) * lineups).reshape(-1, lineups)
    enough = has_enough_deals(weights)
    groups = np.count_nonzero(weights[:, enough], axis=0).min(initial=len(weights))
    return _leagues(bots, cells[enough[lineup]]), int(groups)


def _leagues(bots: int, seatings: Array) -> Array:
    met = np.zeros((bots, bots), bool)
    met[seatings[:, :, None], seatings[:, None, :]] = True
    return np.asarray(reachable(met).argmax(axis=1))


def reachable(edges: Array) -> Array:
    """`[i, j]` is true if some path of `edges` leads from i to j, or i is j."""
    paths = edges | np.eye(len(edges), dtype=bool)
    for between in range(len(edges)):
        paths |= paths[:, between, None] & paths[between]
    return paths


class _Model:
    """The likelihood of the results in `cells[cell, side]`, which are the distinct seatings.

    Its terms are each bot's strength, followed by each side's advantage.
    """

    def __init__(self, bots: int, cells: Array) -> None:
        sides = cells.shape[1]
        self.size = bots + sides
        self.term_indices = (cells, np.broadcast_to(bots + np.arange(sides), cells.shape))
        self.league = _leagues(bots, cells)
        # Only differences matter, so each league's first bot and the last side stay at 0.
        self.free = np.r_[self.league != np.arange(bots), np.arange(sides) < sides - 1]

    def chances(self, terms: Floats) -> Floats:
        chances: Floats = softmax(self._strengths(terms), axis=1)
        return chances

    def sum_into_terms(self, by_sides: Floats) -> Floats:
        """Sum matrices `[cell, side, side]` into one over the terms."""
        total = np.zeros((self.size, self.size))
        for rows in self.term_indices:
            for columns in self.term_indices:
                np.add.at(total, (rows[:, :, None], columns[:, None, :]), by_sides)
        return total

    def information(self, terms: Floats, totals: Floats) -> Floats:
        chances = self.chances(terms)
        variance = chances[:, :, None] * (np.eye(chances.shape[1]) - chances[:, None, :])
        return self.sum_into_terms(totals.sum(axis=1)[:, None, None] * variance)

    def fit(self, totals: Floats, *, finite: bool = False) -> Floats | None:
        """Maximise the likelihood by Newton's method.

        Returns None if the best terms are infinite. `finite` says that they are known not to be.
        """
        terms = np.zeros(self.size)
        for _ in range(_MAX_STEPS):
            information = self.information(terms, totals)[np.ix_(self.free, self.free)]
            if not finite and np.linalg.eigvalsh(information)[0] < _MIN_INFORMATION:
                return None
            residual = totals - totals.sum(axis=1, keepdims=True) * self.chances(terms)
            gradient = sum(
                np.bincount(at.ravel(), residual.ravel(), self.size) for at in self.term_indices
            )
            step = np.zeros(self.size)
            step[self.free] = np.linalg.lstsq(information, np.asarray(gradient)[self.free])[0]
            floor = self._log_likelihood(terms, totals) * (1 + 1e-12)
            while self._log_likelihood(terms + step, totals) < floor:
                step /= 2
            terms = terms + step
            if np.abs(step).max() < 1e-7:
                break
        return terms

    def _strengths(self, terms: Floats) -> Floats:
        strengths: Floats = terms[self.term_indices[0]] + terms[self.term_indices[1]]
        return strengths

    def _log_likelihood(self, terms: Floats, totals: Floats) -> float:
        return float((totals * log_softmax(self._strengths(terms), axis=1)).sum())


def _distinct(seatings: Array, bots: int) -> tuple[Array, Array]:
    """Return the distinct rows, and for each row its index among them."""
    codes = seatings @ bots ** np.arange(seatings.shape[1])
    _, first, which = np.unique(codes, return_index=True, return_inverse=True)
    return seatings[first], which
