"""The first stage of `tune --trials`: plays some variants of a large grid, and picks finalists.

Trials are played in rounds, each chosen from the results of those before. The rounds' sizes depend
only on the number of trials, so any number of workers give the same search.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from simulator.analysis.targets import Target, TargetReading, standings
from simulator.config.variants import Point, SpecMaker, default_name
from simulator.errors import BadInputError
from simulator.experiments.session import Session
from simulator.experiments.tuning.proposals import Played, proposals
from simulator.experiments.tuning.result import changes_from, rounded
from simulator.progress import Progress
from simulator.records.folder import RunFolder
from simulator.tournament.grid import Grid
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import BaseBots, Variant, meeting_require
from simulator.words import as_duration, listed

#: The first round, which is drawn at random, has this share of the trials, and each later one that.
FIRST_ROUND_SHARE, _ROUND_SHARE = 0.2, 0.08
_MIN_ROUND = 4
#: The last digits of a sum depend on how the games were split into parts, and must decide nothing.
_DIGITS = 9


class Space:
    """The variants that a search may try. Creating it raises BadInputError for a bad config."""

    def __init__(self, maker: SpecMaker, bots: BaseBots, progress: Progress) -> None:
        self._maker, self._bots = maker, bots
        self.house_rules = maker.house_rules()
        self.grid = Grid(maker)
        #: The base and the named variants.
        self.fixed = bots.variants(maker.specs([]), maker.config, progress.warn)
        #: At most so many variants can be tried. Some points may be impossible, or equal.
        self.size = len(self.fixed) + self.grid.size
        self._by_point: dict[Point, Variant | None] = {}
        #: Why the first impossible variant that came up was skipped.
        self.impossible: BadInputError | None = None

    def first_round(self, trials: int) -> list[Variant]:
        """Return the base, the named variants, and points of the grid at random."""
        if trials <= len(self.fixed):
            raise BadInputError(
                f"--trials must be at least {len(self.fixed) + 1}, since the base and any named "
                "variants count too"
            )
        count = max(math.ceil(trials * FIRST_ROUND_SHARE), 2 * _MIN_ROUND)
        if self.size <= trials:  # nothing is left to choose
            count = trials
        if new := self.next_round(self.fixed, [], min(count, trials - len(self.fixed))):
            return [*self.fixed, *new]
        raise self.impossible or BadInputError("there is nothing to tune: the grid is the base")

    def next_round(
        self, tried: Sequence[Variant], played: Sequence[Played], count: int
    ) -> list[Variant]:
        """Return so many possible variants that have not been tried, or all that can be found."""
        rng = np.random.default_rng([self._maker.config.seed or 0, len(tried)])
        seen, names = {each.identity for each in tried}, {each.name for each in tried}
        choices = proposals(self.grid, self._maker.axes, played, rng)
        new: list[Variant] = []
        for number, points in zip(range(len(tried), len(tried) + count), choices, strict=False):
            possible = filter(None, map(self._variant_at, points))
            if not (variant := next((v for v in possible if v.identity not in seen), None)):
                break
            name = f"{variant.name} ({number})" if variant.name in names else variant.name
            new.append(replace(variant, number=number, name=name))
            seen.add(variant.identity)
            names.add(name)
        return new

    def _variant_at(self, point: Point) -> Variant | None:
        """Make a variant if it is possible, and name it by how it differs from the base."""
        if point not in self._by_point:
            maker, self._by_point[point] = self._maker, None
            try:
                [made] = self._bots.variants([maker.spec(maker.changes_at(point))], maker.config)
            except BadInputError as error:
                self.impossible = self.impossible or error
            else:
                name = default_name(changes_from(made, self.fixed[0]))
                self._by_point[point] = replace(made, name=name, steps=point)
        return self._by_point[point]


class Trials:
    """Plays the rounds in `run`, which may already hold some of them."""

    def __init__(
        self, session: Session, run: Tournament, space: Space, targets: Sequence[Target]
    ) -> None:
        self._session, self._run, self._space, self._targets = session, run, space, targets
        #: By variant, for each that may win: the key that sorts it, and its figure for each target.
        self._orders: dict[int, tuple[float, ...]] = {}
        self._readings: dict[int, list[TargetReading]] = {}

    def play(self, trials: int, deals_for: Callable[[Variant], range]) -> None:
        """Play until the run has so many variants, or no new one can be found."""
        run, measured, has_warned = self._run, 0, False
        began, held = time.monotonic(), len(run.variants) - len({s.variant for s in run.missing()})
        while True:
            if (error := self._space.impossible) and not has_warned:
                self._session.progress.warn(f"Impossible variants are skipped. For one, {error}.")
                has_warned = True
            self._session.play(run)
            self._measure(run.variants[measured:])
            measured = len(run.variants)
            seconds_each = (time.monotonic() - began) / (measured - held) if measured > held else 0
            self._say_progress(trials, seconds_each)
            count = min(max(math.ceil(trials * _ROUND_SHARE), _MIN_ROUND), trials - measured)
            if not (new := self._space.next_round(run.variants, list(self._played()), count)):
                return
            run.add(new, list(map(deals_for, new)))

    def finalists(self, count: int) -> list[Variant]:
        """Return so many of the best, and the best for each target alone, without the base."""
        ranking = [number for number in self._ranking() if number]
        best_for_each = (
            min(ranking, key=lambda number: self._misses(number)[target])
            for target in range(len(self._targets) if ranking else 0)
        )
        return [self._run.variants[n] for n in dict.fromkeys([*ranking[:count], *best_for_each])]

    def _measure(self, variants: Sequence[Variant]) -> None:
        numbers = [variant.number for variant in meeting_require(self._run.config, variants)]
        for number, standing in standings(RunFolder.open(self._run.path), numbers, self._targets):
            self._orders[number] = tuple(round(each, _DIGITS) for each in standing.order)
            self._readings[number] = standing.readings

    def _ranking(self) -> list[int]:
        return sorted(self._orders, key=lambda number: (self._orders[number], number))

    def _misses(self, number: int) -> list[float]:
        return [round(reading.miss, _DIGITS) for reading in self._readings[number]]

    def _played(self) -> Iterator[Played]:
        """Yield the trials of the grid. One that cannot win counts as the worst in all ways."""
        ranks = {number: rank for rank, number in enumerate(self._ranking())}
        worst = [max(misses) + 1 for misses in zip(*map(self._misses, ranks), strict=True)]
        for number, entry in enumerate(self._run.manifest.variants):
            if entry.steps and ranks:
                misses = self._misses(number) if number in ranks else worst
                yield Played(tuple(entry.steps), ranks.get(number, len(ranks)), misses)

    def _say_progress(self, trials: int, seconds_each: float) -> None:
        done = len(self._run.variants)
        text = f"{done:,} of {trials:,} trials done"
        if done < trials and seconds_each:
            text += f", about {as_duration(seconds_each * (trials - done))} left before the finals"
        if ranking := self._ranking():
            figures = listed(f"{r.target.name} {rounded(r)}" for r in self._readings[ranking[0]])
            text += f". Best so far, and flattered by luck: {figures}, for "
            text += self._run.variants[ranking[0]].name
        self._session.progress.say(text)
