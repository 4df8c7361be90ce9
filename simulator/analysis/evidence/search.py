"""What the trials of `tune --trials` show: how the targets trade off, and which keys mattered."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import fdtrc

from simulator.analysis.intervals import Floats
from simulator.analysis.runs import Runs
from simulator.analysis.targets import Target, TargetReading, standings, stored_targets
from simulator.records.folder import RunFolder
from simulator.records.manifest import MANIFEST, TRIALS, VariantEntry
from simulator.typed_values import as_toml

#: The level of each step's test. It is strict because a sum fits a real figure only roughly.
_LEVEL = 0.01
#: A key that explains less of the variation is not worth naming.
_MIN_SHARE = 0.01
#: The trials must outnumber the fitted terms by so many.
_MIN_FREEDOM = 8
#: A key with more values is only tried as a parabola.
_MAX_LEVELS = 40

#: By variant, its figure for each target.
Readings = Mapping[int, Sequence[TargetReading]]


class Influence(NamedTuple):
    """How much a swept key moves a figure, the other keys that matter held equal."""

    key: str
    share: float  # of the figure's variation between the trials
    difference: float  # between the key's two values below
    #: A trial that has the value at which the figure is lowest, and one for the highest.
    lowest: VariantEntry
    highest: VariantEntry


class Search(NamedTuple):
    """A search's trials, and its finalists on deals that had no say in picking them."""

    run: RunFolder  # of the trials
    targets: Sequence[Target]
    trials: Readings
    #: The base, which is variant 0, and the finalists.
    finals: Readings

    @classmethod
    def of(cls, runs: Runs) -> Self | None:
        """Return the search of the first run, if it is one and its targets can be measured."""
        race = runs.folders[0]
        if race.manifest.command != "tune" or not (race.path / TRIALS / MANIFEST).exists():
            return None
        run = RunFolder.open(race.path / TRIALS)
        if not (targets := stored_targets(run, runs.definitions)):
            return None
        trials = _readings(run, targets)
        return cls(run, targets, trials, _readings(race, targets)) if trials else None

    def best_finalist(self, target: int) -> int | None:
        """Return the finalist that comes nearest to the target at this index, ignoring the rest."""
        finalists = [variant for variant in self.finals if variant]
        return min(finalists, key=lambda variant: self.finals[variant][target].miss, default=None)

    def front(self, one: int, other: int) -> list[int]:
        """Return the trials that no other beats on both of these targets."""
        misses = {v: (own[one].miss, own[other].miss) for v, own in self.trials.items()}
        front: list[int] = []
        for variant in sorted(misses, key=misses.__getitem__):
            if not front or misses[variant][1] < misses[front[-1]][1]:
                front.append(variant)
        return front

    def influences(self, target: int) -> list[Influence]:
        """Return the keys that clearly move the figure of the target at this index."""
        # The base and named variants may lie far from the grid, and would bend the fit.
        entries = [e for e in self.run.manifest.variants if e.steps and e.variant in self.trials]
        figures = np.array([self.trials[entry.variant][target].value for entry in entries])
        return list(influences(entries, figures)) if entries else []


def influences(entries: Sequence[VariantEntry], figures: Floats) -> Iterator[Influence]:
    """Explain the variants' figures by a sum with a term for each key that matters.

    Keys are added one by one, while an F-test says that the best of the rest helps. A search moves
    all keys at once, so a key's plain correlation with the figure would credit it for the others.
    """
    options = [
        (key, columns)
        for key in entries[0].swept
        for columns in _terms([entry.swept[key] for entry in entries])
    ]
    chosen: dict[str, Floats] = {}
    shares: dict[str, float] = {}

    def fit(*terms: Floats) -> tuple[Floats, float, int]:
        """Return the coefficients, the sum of the squared errors, and the degrees of freedom."""
        design = np.hstack([*terms, np.ones((len(entries), 1))])
        coefficients, _, rank, _ = np.linalg.lstsq(design, figures, rcond=1e-9)
        errors = figures - design @ coefficients
        return coefficients, max(float(errors @ errors), 1e-18), len(entries) - int(rank)

    _, total, _ = fit()
    while options := [(key, columns) for key, columns in options if key not in chosen]:
        _, before, freedom = fit(*chosen.values())
        tests = []
        for number, (_, columns) in enumerate(options):
            _, after, left = fit(*chosen.values(), columns)
            if _MIN_FREEDOM <= left < freedom and before - after > _MIN_SHARE * total:
                ratio = (before - after) / (freedom - left) / (after / left)
                tests.append((fdtrc(freedom - left, left, ratio), after, number))
        if not tests or min(tests)[0] > _LEVEL / len(options):
            break
        _, after, number = min(tests)
        key, columns = options[number]
        chosen[key], shares[key] = columns, (before - after) / total

    coefficients, _, _ = fit(*chosen.values())
    for key, columns in chosen.items():
        own, coefficients = np.split(coefficients, [columns.shape[1]])
        has_value = [entry.swept[key] is not None for entry in entries]
        effects = np.where(has_value, columns @ own, np.nan)
        low, high = int(np.nanargmin(effects)), int(np.nanargmax(effects))
        yield Influence(key, shares[key], effects[high] - effects[low], entries[low], entries[high])


def _terms(values: Sequence[Any]) -> Iterator[Floats]:
    """Yield the forms that a key's term may take: a level for each value, or a parabola.

    Each is 0 where the key has no value, as for a parameter of a house rule that is off.
    """
    given = [value for value in values if value is not None]
    levels, codes = np.unique(list(map(as_toml, given)), return_inverse=True)
    forms = [np.eye(len(levels))[codes]] if 1 < len(levels) <= _MAX_LEVELS else []
    if len(levels) > 3 and all(type(value) in (int, float) for value in given):
        scaled = (np.array(given, float) - np.mean(given)) / (np.ptp(given) or 1)
        forms.append(np.column_stack([scaled, scaled**2]))
    for columns in forms:
        term = np.zeros((len(values), columns.shape[1]))
        term[[value is not None for value in values]] = columns - columns.mean(axis=0)
        yield term


def _readings(run: RunFolder, targets: Sequence[Target]) -> Readings:
    judged = standings(run, range(len(run.manifest.variants)), targets)
    return {variant: standing.readings for variant, standing in judged}
