"""The figures of a reviewed game: its table, the points lost, and the turning points."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import polars as pl

from simulator.game.notation import Placement
from simulator.game.rules import Rules

#: A smaller loss, in points, cannot be told from the noise of the playouts.
MIN_LOSS = 1.0
_MAX_TURNING_POINTS = 3
#: A turning point changes a chance by at least this much, and by this many standard errors.
_MIN_SWING, _MIN_SWING_ERRORS = 0.15, 3.5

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
}


class Judgement(NamedTuple):
    """One turn as it was played, beside what `master` would have done. Losses are in points."""

    turn: int
    seat: int
    played: Placement
    secured: int | None
    best: Placement
    best_secured: int | None  # after the placement that was played
    loss: float
    secure_loss: float
    chances: tuple[float, ...]  # of winning, by side, after the turn

    @property
    def total_loss(self) -> float:
        return self.loss + self.secure_loss

    def own_chance(self, rules: Rules) -> float:
        """Return the chance that the seat on turn wins, after its turn."""
        return self.chances[rules.side_of(self.seat)]


class TurningPoint(NamedTuple):
    """A turn, with the chance of the seat that played it before and after."""

    judgement: Judgement
    before: float
    after: float

    @property
    def swing(self) -> float:
        return abs(self.after - self.before)


def review_table(judgements: Sequence[Judgement], rules: Rules) -> pl.DataFrame:
    rows = [
        (
            j.turn,
            j.seat,
            *j.played,
            *j.best,
            round(j.loss, 1),
            round(j.own_chance(rules), 3),
            j.secured,
            j.best_secured,
            round(j.secure_loss, 1),
        )
        for j in judgements
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def find_turning_points(
    judgements: Sequence[Judgement], rules: Rules, worlds: int
) -> list[TurningPoint]:
    """Return the turns that changed the chances most, and by more than noise, in order of play."""
    min_swing = max(_MIN_SWING, _MIN_SWING_ERRORS * math.sqrt(0.5 / worlds))
    turns = [
        TurningPoint(j, previous.chances[rules.side_of(j.seat)], j.own_chance(rules))
        for previous, j in pairwise(judgements)
    ]
    largest = sorted((t for t in turns if t.swing >= min_swing), key=lambda t: -t.swing)
    return sorted(largest[:_MAX_TURNING_POINTS], key=lambda t: t.judgement.turn)


def chance_margin(worlds: int) -> float:
    """Return the largest 95% margin of error of a chance that comes from this many playouts."""
    return 1.96 * math.sqrt(0.25 / worlds)


def losses_by_seat(judgements: Sequence[Judgement], rules: Rules) -> list[float]:
    return [sum(j.total_loss for j in judgements if j.seat == s) for s in range(rules.players)]
