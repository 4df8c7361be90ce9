"""A reviewed game: as a table, in sentences, and on its replay."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from simulator.analysis.evidence.review import (
    Judgement,
    TurningPoint,
    faults_of,
    find_turning_points,
    is_fault,
    outlook_margin,
    review_table,
)
from simulator.game.notation import Placement
from simulator.report.pages import Page
from simulator.report.replay.game import Replay
from simulator.report.replay.page import render_replay
from simulator.report.tables import MISSING, Format, Table, print_frame, print_remarks
from simulator.words import capital, counted, listed, printable

_WORST_MOVES_A_SEAT = 3


@dataclass(frozen=True)
class Review:
    """What `master` makes of a game. `table` has a row for each turn; a notebook shows `page`."""

    replay: Replay = field(repr=False)
    judgements: list[Judgement] = field(repr=False)
    unknown_seats: tuple[int, ...]  # those whose play no bot can imitate
    has_stand_in: bool  # whether a quick master plays on for the full one
    knows_the_rules: bool  # whether master's weights were made for these rules

    @property
    def has_chances(self) -> bool:
        """Whether the outlook is a chance of winning, and not a lead in points."""
        return not self.unknown_seats

    @cached_property
    def table(self) -> pl.DataFrame:
        return review_table(self.judgements, self.replay.rules, self.has_chances)

    @cached_property
    def turning_points(self) -> dict[int, str]:
        """A sentence for each of the turns that changed the outlook most, by turn."""
        return {point.judgement.turn: self._describe(point) for point in self._turning_points}

    @cached_property
    def worst_moves(self) -> list[list[Judgement]]:
        """For each seat, the turns on which it lost most points."""
        seats = range(self.replay.rules.players)
        return [faults_of(self.judgements, seat)[:_WORST_MOVES_A_SEAT] for seat in seats]

    @property
    def remarks(self) -> list[str]:
        what = "chances" if self.has_chances else "expected leads"
        remarks = [] if self.turning_points else [f"No one turn clearly changed the {what} much."]
        remarks.append(" ".join(self._explain_outlook()))
        if not self.knows_the_rules:
            remarks.append(
                "Provisional: master has not learnt these rules, as the run was told not to."
            )
        return remarks

    @cached_property
    def page(self) -> Page:
        unit = 100 if self.has_chances else 1
        turns = [
            {
                "outlook": [round(unit * mean.value, 1) for mean in j.outlook],
                "advice": _advice(j),
                "text": " ".join(self._comment_on(j)),
            }
            for j in self.judgements
        ]
        points = [
            {"turn": point.judgement.turn, "side": point.side, "text": self._describe(point)}
            for point in self._turning_points
        ]
        worst = [
            {"text": printable(self._sum_up(seat)), "moves": [(j.turn, _cost(j)) for j in moves]}
            for seat, moves in enumerate(self.worst_moves)
        ]
        review = {
            "hasChances": self.has_chances,
            "turns": turns,
            "turningPoints": points,
            "worstMoves": worst,
            "remarks": list(map(printable, self.remarks)),
        }
        return render_replay(self.replay, review=review)

    def save(self, path: str | PathLike[str]) -> Path:
        return self.page.save(path)

    def _repr_html_(self) -> str:
        return self.page._repr_html_()

    @cached_property
    def _turning_points(self) -> list[TurningPoint]:
        return find_turning_points(self.judgements, self.replay.rules, self.has_chances)

    def _explain_outlook(self) -> Iterator[str]:
        margin = outlook_margin(self.judgements)
        if not self.has_chances:
            unknown = listed(dict.fromkeys(self.replay.bots[seat] for seat in self.unknown_seats))
            yield f"There are no percentages, since a review cannot play on as {unknown} would."
            yield (
                "In their place is the lead that a side can expect at the end, if equal, strong "
                f"players took over all the hands. Its noise is up to ±{margin:.1f} points."
            )
            return
        yield "A chance is for these players and rules, from the hands as they were."
        if self.has_stand_in:
            yield "A quicker master plays on for master, with a correction fitted to its games."
        yield f"Its noise is up to ±{min(100 * margin, 100):.0f} percentage points."

    def _sum_up(self, seat: int) -> str:
        who, faults = f"Seat {seat} ({self.replay.bots[seat]})", faults_of(self.judgements, seat)
        if not faults:
            return f"{who} made no clear mistake."
        lost = counted(round(sum(j.fault for j in faults)), "point")
        return f"{who} lost {lost} on {counted(len(faults), 'turn')}."

    def _describe(self, point: TurningPoint) -> str:
        j, side, before, after = point
        change = f"{'rose' if after > before else 'fell'} from {self._figure(before)}"
        move = f"; master finds no fault with seat {j.seat}'s move"
        if j.fault:
            goes_with_it = (after < before) == (side == self.replay.rules.side_of(j.seat))
            move = f", {'and' if goes_with_it else 'though'} seat {j.seat}'s move {_cost(j)}"
        return f"{self._outlook_of(side)} {change} to {self._figure(after)}{move}."

    def _comment_on(self, j: Judgement) -> Iterator[str]:
        if j.best == j.played:
            yield "master would place the same."
        elif not is_fault(j.loss):
            yield "master would place otherwise, but for no clear gain."
        else:
            verb = "stack" if j.best.stacked else "lay"
            yield f"master would {verb} the faint tile in the dashed frame, {_gain(j.loss.value)}."
        if is_fault(j.secure_loss):
            action = "secure the tile with the yellow smartie"
            if j.best_secured is None:
                action = "have kept the smartie"
            yield f"After the placement played it would {action}, {_gain(j.secure_loss.value)}."
        rules = self.replay.rules
        own = capital(self._outlook_of(rules.side_of(j.seat)))
        yield f"{own} is now {self._figure(j.own_outlook(rules))}."

    def _outlook_of(self, side: int) -> str:
        what = "chance" if self.has_chances else "expected lead"
        if self.replay.rules.players == 4:
            return f"the {what} of seats {side} and {side + 2}"
        return f"seat {side}'s {what}"

    def _figure(self, outlook: float) -> str:
        return f"{outlook:.0%}" if self.has_chances else f"{outlook:+z.0f}"


def print_review(review: Review, form: Format) -> None:
    if form != "table":
        print_frame(review.table, form)
        print_remarks(review.remarks)
        return
    replay = review.replay
    rows = [
        [
            str(j.turn),
            str(j.seat),
            _describe_placement(j.played) + ("" if j.secured is None else ", secure"),
            "the same" if j.best == j.played else _describe_placement(j.best),
            *(f"{x.value:.1f}" if is_fault(x) else MISSING for x in (j.loss, j.secure_loss)),
            review._figure(j.own_outlook(replay.rules)),
        ]
        for j in review.judgements
    ]
    outlook = "chance" if review.has_chances else "expected\nlead"
    headings = ["turn", "seat", "played", "best", "loss", "securing\nloss", outlook]
    Table(headings, rows, replay.title, left=[2, 3]).print()
    lines = [replay.subtitle, *replay.unusual_rules, replay.ending]
    for seat, moves in enumerate(review.worst_moves):
        lines.append(review._sum_up(seat))
        lines += (f"  Turn {j.turn} {_cost(j)}: {_better(j, replay)}." for j in moves)
    lines += (f"Turn {turn}: {text}" for turn, text in review.turning_points.items())
    print_remarks([*lines, *review.remarks])


def _advice(j: Judgement) -> dict[str, Any]:
    """Return what `board.js` is to draw of `master`'s turn: only what is clearly better."""
    return {
        "placement": j.best._asdict() if is_fault(j.loss) else None,
        "secure": j.best_secured if is_fault(j.secure_loss) else None,
    }


def _better(j: Judgement, replay: Replay) -> str:
    """Say what would have mended the greater of a turn's two losses."""
    if j.loss.value * is_fault(j.loss) >= j.secure_loss.value * is_fault(j.secure_loss):
        return f"master would {_describe_placement(j.best)}"
    if j.best_secured is None:
        return "master would have kept the smartie"
    tile = replay.scenes[-1].tiles[j.best_secured]
    return f"master would secure the tile at ({tile.x}, {tile.y})"


def _cost(j: Judgement) -> str:
    return f"lost {j.fault:.1f} points"


def _gain(points: float) -> str:
    return f"for {points:.1f} points more"


def _describe_placement(placement: Placement) -> str:
    face, x, y, stacked = placement
    return f"{'stack' if stacked else 'lay'} {face} at ({x}, {y})"
