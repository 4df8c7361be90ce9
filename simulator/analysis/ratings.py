"""Ratings by maximum likelihood: Bradley–Terry with a seat term, and Luce's form for three sides.

A side wins in proportion to exp(its bot's strength + its seat's term). A shared win counts as that
share of a win. Errors come from the sandwich estimator over groups of deals, so they hold however
the games of a deal are correlated.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax, stdtr

from simulator.analysis.intervals import Array, Floats, Interval, are_enough, quantile

ELO = 400 / math.log(10)

#: With less information than this in some direction, the fit is running off to infinity.
_NO_INFORMATION = 1e-5
_MAX_STEPS = 200


@dataclass(frozen=True)
class Ratings:
    elo: Floats  # [bot]
    covariance: Floats  # [bot, bot]
    seat_elo: Floats  # [side], the last being 0
    #: [bot]: the first bot of those linked to it by games. Ratings compare only within a league.
    league: Array
    #: [bot]: the same, of those linked by games on enough deals. Only these have intervals.
    firm_league: Array
    groups: int
    #: No finite ratings fit best, so a drawn game was added to each lineup.
    padded: bool

    def interval(self, anchor: int | None = None, level: float = 0) -> Interval:
        """Ratings that average 0 in each league, or that put `anchor` at `level` in its own."""
        together = self.league[:, None] == self.league
        origin = together / together.sum(axis=1, keepdims=True)
        if anchor is not None:
            origin[together[anchor]] = np.arange(len(self.elo)) == anchor
        contrast = np.eye(len(self.elo)) - origin
        elo = contrast @ self.elo + (0 if anchor is None else level * together[anchor])
        variance = np.einsum("ij,ij->i", contrast @ self.covariance, contrast)
        reach = quantile(self.groups) * np.sqrt(np.maximum(variance, 0))
        reach[((origin > 0) & (self.firm_league[:, None] != self.firm_league)).any(axis=1)] = np.nan
        return Interval(elo, elo - reach, elo + reach)

    def superiority(self, bot: int, other: int) -> float | None:
        """The chance that `bot` is the stronger, or None if too few deals link the two."""
        if self.firm_league[bot] != self.firm_league[other]:
            return None
        spread = self.covariance
        variance = spread[bot, bot] + spread[other, other] - 2 * spread[bot, other]
        lead = self.elo[bot] - self.elo[other]
        return float(stdtr(max(self.groups - 1, 1), lead / math.sqrt(variance)))


def fit_ratings(bots: int, seatings: Array, results: Floats, group: Array) -> Ratings:
    """Fit to rows of a seating `[row, side]`, its summed results `[row, side]` and their group.

    The games of different groups must be independent. A bot's games against itself are ignored.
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

    chances = model.chances(terms)
    _, group = np.unique(group, return_inverse=True)
    groups = int(group.max()) + 1
    surprise = results - results.sum(axis=1, keepdims=True) * chances[cell]
    pulls = np.zeros((groups, model.size))
    np.add.at(pulls, (group[:, None], seatings), surprise)
    np.add.at(pulls, (group[:, None], bots + np.arange(sides)), surprise)
    scatter = pulls.T @ pulls * groups / max(groups - 1, 1)
    # One more game for each lineup, which any side might win: games that all went one way
    # would otherwise claim to leave no doubt.
    for side in range(sides):
        upset = np.eye(sides)[side] - chances
        scatter += model.gather(one_draw[:, :1, None] * upset[:, :, None] * upset[:, None, :])

    free = np.ix_(model.free, model.free)
    inverse = np.zeros_like(scatter)
    inverse[free] = np.linalg.pinv(model.information(terms, totals)[free], hermitian=True)
    covariance = (inverse @ scatter @ inverse)[:bots, :bots] * ELO**2
    firm = _firm_links(bots, cells, lineup, cell, group, results.sum(axis=1))
    return Ratings(terms[:bots] * ELO, covariance, terms[bots:] * ELO, model.league, *firm, padded)


def _firm_links(
    bots: int, cells: Array, lineup: Array, cell: Array, group: Array, games: Floats
) -> tuple[Array, int]:
    """The leagues of the lineups with enough deals, and the fewest groups that one of them has."""
    lineups = int(lineup.max()) + 1
    place = group * lineups + lineup[cell]
    weights = np.bincount(place, games, (int(group.max()) + 1) * lineups).reshape(-1, lineups)
    enough = are_enough(weights)
    groups = np.count_nonzero(weights[:, enough], axis=0).min(initial=len(weights))
    return _leagues(bots, cells[enough[lineup]]), int(groups)


def _leagues(bots: int, seatings: Array) -> Array:
    met = np.zeros((bots, bots), bool)
    met[seatings[:, :, None], seatings[:, None, :]] = True
    return np.asarray(reachable(met).argmax(axis=1))


def reachable(edges: Array) -> Array:
    """`[i, j]` is true if some path of `edges` leads from i to j, or i is j."""
    reach = edges | np.eye(len(edges), dtype=bool)
    for between in range(len(edges)):
        reach |= reach[:, between, None] & reach[between]
    return reach


class _Model:
    """The likelihood of results by distinct seating. Its terms are the bots', then the sides'."""

    def __init__(self, bots: int, cells: Array) -> None:
        sides = cells.shape[1]
        self.size = bots + sides
        self.terms_of = (cells, np.broadcast_to(bots + np.arange(sides), cells.shape))
        self.league = _leagues(bots, cells)
        # Only differences matter, so each league's first bot and the last side stay at 0.
        self.free = np.r_[self.league != np.arange(bots), np.arange(sides) < sides - 1]

    def chances(self, terms: Floats) -> Floats:
        chances: Floats = softmax(self._strengths(terms), axis=1)
        return chances

    def gather(self, by_sides: Floats) -> Floats:
        """Sum matrices `[cell, side, side]` into one over the terms."""
        total = np.zeros((self.size, self.size))
        for rows in self.terms_of:
            for columns in self.terms_of:
                np.add.at(total, (rows[:, :, None], columns[:, None, :]), by_sides)
        return total

    def information(self, terms: Floats, totals: Floats) -> Floats:
        chances = self.chances(terms)
        spread = chances[:, :, None] * (np.eye(chances.shape[1]) - chances[:, None, :])
        return self.gather(totals.sum(axis=1)[:, None, None] * spread)

    def fit(self, totals: Floats, *, finite: bool = False) -> Floats | None:
        """The best terms by Newton's method; None if they are not finite, unless known to be."""
        terms = np.zeros(self.size)
        for _ in range(_MAX_STEPS):
            information = self.information(terms, totals)[np.ix_(self.free, self.free)]
            if not finite and np.linalg.eigvalsh(information)[0] < _NO_INFORMATION:
                return None
            surprise = totals - totals.sum(axis=1, keepdims=True) * self.chances(terms)
            slope = sum(
                np.bincount(at.ravel(), surprise.ravel(), self.size) for at in self.terms_of
            )
            step = np.zeros(self.size)
            step[self.free] = np.linalg.lstsq(information, np.asarray(slope)[self.free])[0]
            floor = self._likelihood(terms, totals) * (1 + 1e-12)
            while self._likelihood(terms + step, totals) < floor:
                step /= 2
            terms = terms + step
            if np.abs(step).max() < 1e-7:
                break
        return terms

    def _strengths(self, terms: Floats) -> Floats:
        strengths: Floats = terms[self.terms_of[0]] + terms[self.terms_of[1]]
        return strengths

    def _likelihood(self, terms: Floats, totals: Floats) -> float:
        return float((totals * log_softmax(self._strengths(terms), axis=1)).sum())


def _distinct(seatings: Array, bots: int) -> tuple[Array, Array]:
    """The distinct rows, and which of them each row is."""
    codes = seatings @ bots ** np.arange(seatings.shape[1])
    _, first, which = np.unique(codes, return_index=True, return_inverse=True)
    return seatings[first], which
