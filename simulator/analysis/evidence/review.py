"""The figures of a reviewed game: its table, its worst moves and its turning points."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from simulator.game.notation import Placement
from simulator.game.rules import Rules

_BATCH = 32
#: A fault loses at least this many points, and this many standard errors.
_MIN_LOSS, _MIN_LOSS_ERRORS = 1.0, 2.0
#: A turning point moves a chance or a lead by this much, and by this many standard errors.
_MIN_CHANCE_SWING, _MIN_LEAD_SWING, _MIN_SWING_ERRORS = 0.15, 5.0, 3.0
_MAX_TURNING_POINTS = 3

_PLACEMENT = {"face": pl.String, "x": pl.Int64, "y": pl.Int64, "stacked": pl.Boolean}
_SCHEMA: dict[str, Any] = {
    "turn": pl.Int64,
    "seat": pl.Int64,
    **_PLACEMENT,
    **{f"best_{name}": dtype for name, dtype in _PLACEMENT.items()},
    "loss": pl.Float64,
    "chance": pl.Float64,
    "secured": pl.Int64,
    "best_secured": pl.Int64,
    "secure_loss": pl.Float64,
    "faulted": pl.Boolean,
    "lead": pl.Float64,
}


class Mean(NamedTuple):
    """A mean over worlds, with its standard error."""

    value: float
    error: float = 0.0


class Judgement(NamedTuple):
    """One turn as it was played, beside what `master` would have done. Losses are in points."""

    turn: int
    seat: int
    played: Placement
    secured: int | None
    best: Placement
    best_secured: int | None  # after the placement that was played
    loss: Mean
    secure_loss: Mean
    outlook: tuple[Mean, ...]  # by side, after the turn: its chance, or its expected final lead

    @property
    def fault(self) -> float:
        """The points that the turn clearly lost."""
        return sum(loss.value for loss in (self.loss, self.secure_loss) if is_fault(loss))

    def own_outlook(self, rules: Rules) -> float:
        return self.outlook[rules.side_of(self.seat)].value


class TurningPoint(NamedTuple):
    """A turn, and the side whose outlook it changed most."""

    judgement: Judgement
    side: int
    before: float
    after: float

    @property
    def swing(self) -> float:
        return abs(self.after - self.before)


def sample_worlds(
    play: Callable[[int, int], NDArray[np.float64]], worlds: int, spread: float
) -> list[Mean]:
    """Return the mean of each column of `play(batch, count)`, which has a row for each world.

    `spread` is a large standard deviation for a column. Sampling stops before `worlds` once every
    mean is as exact as that many would make it at such a spread.
    """
    batches = []
    for batch, done in enumerate(range(0, worlds, _BATCH)):
        batches.append(play(batch, min(_BATCH, worlds - done)))
        rows = np.concatenate(batches)
        # A few worlds may agree by luck, so one more counts as being a whole spread off.
        errors = np.sqrt((rows.var(axis=0) + spread**2 / len(rows)) / len(rows))
        if (errors <= spread / math.sqrt(worlds)).all():
            break
    return list(map(Mean, rows.mean(axis=0).tolist(), errors.tolist()))


def is_fault(loss: Mean) -> bool:
    return loss.value >= max(_MIN_LOSS, _MIN_LOSS_ERRORS * loss.error)


def review_table(judgements: Sequence[Judgement], rules: Rules, has_chances: bool) -> pl.DataFrame:
    rows = [
        (
            j.turn,
            j.seat,
            *j.played,
            *j.best,
            round(max(0.0, j.loss.value), 1),
            round(j.own_outlook(rules), 3) if has_chances else None,
            j.secured,
            j.best_secured,
            round(max(0.0, j.secure_loss.value), 1),
            j.fault > 0,
            None if has_chances else round(j.own_outlook(rules), 1),
        )
        for j in judgements
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def find_turning_points(
    judgements: Sequence[Judgement], rules: Rules, has_chances: bool
) -> list[TurningPoint]:
    """Return the turns that changed any side's outlook most, and beyond the noise, in order."""
    points, least = [], _MIN_CHANCE_SWING if has_chances else _MIN_LEAD_SWING
    for previous, j in pairwise(judgements):
        # Of two sides, one gains what the other loses, so the mover's stands for both.
        sides = [rules.side_of(j.seat)] if rules.sides == 2 else range(rules.sides)
        clear = []
        for side in sides:
            before, after = previous.outlook[side], j.outlook[side]
            point = TurningPoint(j, side, before.value, after.value)
            if point.swing >= max(least, _MIN_SWING_ERRORS * math.hypot(before.error, after.error)):
                clear.append(point)
        points += sorted(clear, key=lambda point: -point.swing)[:1]
    largest = sorted(points, key=lambda point: -point.swing)[:_MAX_TURNING_POINTS]
    return sorted(largest, key=lambda point: point.judgement.turn)


def faults_of(judgements: Sequence[Judgement], seat: int) -> list[Judgement]:
    """Return the turns on which a seat clearly lost points, the worst first."""
    return sorted((j for j in judgements if j.seat == seat and j.fault), key=lambda j: -j.fault)


def outlook_margin(judgements: Sequence[Judgement]) -> float:
    """Return the largest 95% margin of error that the playouts leave on any outlook."""
    return 1.96 * max((mean.error for j in judgements for mean in j.outlook), default=0.0)
