"""Which points of a grid a search should play next. Optuna's TPE chooses them.

Nothing is kept from round to round. A round's proposals follow from the trials so far and from a
seed, so a search needs no state besides its records.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from simulator.config.variants import Changes, Point
from simulator.tournament.grid import Grid

#: With several targets, one proposal in so many is for the trade-off between them.
_TRADE_OFF_EVERY = 4
#: A proposal may break a condition, or have been played. Its neighbours are then drawn, nearest
#: first: each step away from it multiplies a point's chance by each of these factors in turn.
_STEP_CHANCES, _DRAWS = (1e-4, 0.01, 0.05, 0.2, 0.5), 8


class Played(NamedTuple):
    point: Point
    rank: int  # against all the targets together, from 0 for the best
    misses: Sequence[float]  # for each target


def proposals(
    grid: Grid,
    axes: Sequence[Sequence[Changes]],
    played: Sequence[Played],
    rng: np.random.Generator,
) -> Iterator[Iterator[Point]]:
    """For each new trial, yield points that meet `require`, the most wanted first.

    Until something has been played they are in random order.
    """
    anywhere = grid.shuffled(rng)
    if not played:
        yield from itertools.repeat(anywhere)
    ordered = list(map(is_ordered, axes))
    overall = _ask(grid.shape, ordered, [(each.point, [each.rank]) for each in played], rng)
    trade_off = _ask(grid.shape, ordered, [(each.point, each.misses) for each in played], rng)
    for count in itertools.count(1):
        for_trade_off = len(played[0].misses) > 1 and not count % _TRADE_OFF_EVERY
        wanted = next(trade_off if for_trade_off else overall)
        yield itertools.chain(_neighbours(grid, ordered, wanted, rng), anywhere)


def is_ordered(steps: Sequence[Changes]) -> bool:
    """Whether steps that stand next to each other are alike, as numbers and handicaps are."""

    def is_amount(value: object) -> bool:
        if isinstance(value, list):
            return bool(value) and all(map(is_amount, value))
        return isinstance(value, int | float)

    values = (value for step in steps for value in step.values())
    return len(steps) > 2 and "rules.turn_order" not in steps[0] and all(map(is_amount, values))


def _ask(
    shape: Sequence[int],
    ordered: Sequence[bool],
    history: Sequence[tuple[Point, Sequence[float]]],
    rng: np.random.Generator,
) -> Iterator[Point]:
    """Yield Optuna's proposals for making these values small. Each avoids those before it."""
    import optuna  # slow to import
    from optuna.distributions import CategoricalDistribution, IntDistribution

    space: dict[str, Any] = {
        str(axis): IntDistribution(0, length - 1)
        if ordered[axis]
        else CategoricalDistribution(range(length))
        for axis, length in enumerate(shape)
    }
    # With noisy trials, a model for each axis finds better variants than one joint model.
    sampler = optuna.samplers.TPESampler(
        seed=int(rng.integers(2**32)), n_startup_trials=1, multivariate=False, constant_liar=True
    )
    verbosity = optuna.logging.get_verbosity()  # the caller may use Optuna too
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        study = optuna.create_study(sampler=sampler, directions=["minimize"] * len(history[0][1]))
    finally:
        optuna.logging.set_verbosity(verbosity)
    study.add_trials(
        optuna.trial.create_trial(
            params=dict(zip(space, point, strict=True)), distributions=space, values=values
        )
        for point, values in history
    )
    while True:
        steps = study.ask(space).params
        yield tuple(steps[axis] for axis in space)


def _neighbours(
    grid: Grid, ordered: Sequence[bool], point: Point, rng: np.random.Generator
) -> Iterator[Point]:
    distances = [
        np.abs(np.arange(length) - step) if has_order else np.arange(length) != step
        for length, has_order, step in zip(grid.shape, ordered, point, strict=True)
    ]
    for chance in _STEP_CHANCES:
        yield from grid.draw([np.maximum(chance**each, 1e-100) for each in distances], _DRAWS, rng)
