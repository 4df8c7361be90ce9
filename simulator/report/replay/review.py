"""A reviewed game: as a table, in sentences, and on its replay."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

import polars as pl

from simulator.analysis.evidence.review import (
    MIN_LOSS,
    Judgement,
    TurningPoint,
    chance_margin,
    find_turning_points,
    losses_by_seat,
    review_table,
)
from simulator.game.notation import Placement
from simulator.report.pages import Page
from simulator.report.replay.game import Replay
from simulator.report.replay.page import render_replay
from simulator.report.tables import MISSING, Format, Table, print_frame, print_remarks
from simulator.words import listed


@dataclass(frozen=True)
class Review:
    """What `master` makes of a game. `table` has a row for each turn; a notebook shows `page`."""

    replay: Replay = field(repr=False)
    judgements: list[Judgement] = field(repr=False)
    worlds: int  # the number of playouts behind each chance
    knows_the_rules: bool  # whether master's weights were made for these rules

    @cached_property
    def table(self) -> pl.DataFrame:
        return review_table(self.judgements, self.replay.rules)

    @cached_property
    def turning_points(self) -> dict[int, str]:
        """A sentence for each of the turns that changed the chances most, by turn."""
        points = find_turning_points(self.judgements, self.replay.rules, self.worlds)
        return {point.judgement.turn: _describe_turning_point(point) for point in points}

    @property
    def remarks(self) -> list[str]:
        remarks = [] if self.turning_points else ["No one turn changed the chances much."]
        remarks.append(
            "A chance is for strong play from there on, given what the seat on turn knew. It is "
            f"good to ±{100 * chance_margin(self.worlds):.0f} percentage points."
        )
        if not self.knows_the_rules:
            remarks.append(
                "Provisional: master has not learnt these rules, as the run was told not to."
            )
        return remarks

    @cached_property
    def page(self) -> Page:
        turns = [
            {
                "chances": [round(chance, 3) for chance in j.chances],
                "better": j.best._asdict() if j.loss >= MIN_LOSS else None,
                "text": " ".join(self._comment_on(j)),
            }
            for j in self.judgements
        ]
        points = [{"turn": turn, "text": text} for turn, text in self.turning_points.items()]
        review = {"turns": turns, "turningPoints": points, "remarks": self.remarks}
        return render_replay(self.replay, review=review)

    def save(self, path: str | PathLike[str]) -> Path:
        return self.page.save(path)

    def _repr_html_(self) -> str:
        return self.page._repr_html_()

    def _comment_on(self, j: Judgement) -> Iterator[str]:
        if j.best == j.played:
            yield "master would place the same."
        elif j.loss < MIN_LOSS:
            yield "That is as good as master's placement, to within a point."
        else:
            yield f"master would {_describe_placement(j.best)}, for {j.loss:.1f} points more."
        if j.secure_loss >= MIN_LOSS:
            action = "have kept the smartie"
            if j.best_secured is not None:
                tile = self.replay.scenes[-1].tiles[j.best_secured]
                action = f"secure the tile at ({tile.x}, {tile.y})"
            yield f"After this placement it would {action}, for {j.secure_loss:.1f} points more."
        yield f"Seat {j.seat}'s chance is now {j.own_chance(self.replay.rules):.0%}."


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
            f"{j.loss:.1f}",
            f"{j.secure_loss:.1f}" if j.secure_loss else MISSING,
            f"{chance:.0%}",
        ]
        for j, chance in zip(review.judgements, review.table["chance"], strict=True)
    ]
    headings = ["turn", "seat", "played", "best", "loss", "securing\nloss", "chance"]
    Table(headings, rows, replay.title, left=[2, 3]).print()
    losses = losses_by_seat(review.judgements, replay.rules)
    lost = listed(f"seat {seat} {loss:.0f}" for seat, loss in enumerate(losses))
    turning_points = (f"Turn {turn}: {text}" for turn, text in review.turning_points.items())
    print_remarks([replay.ending, f"Points lost: {lost}.", *turning_points, *review.remarks])


def _describe_turning_point(point: TurningPoint) -> str:
    j, before, after = point
    if after > before:
        verb, cause = "rose", "with a strong move, or tiles that the others could not see"
    elif j.total_loss >= MIN_LOSS:
        verb, cause = "fell", f"with a move that lost {j.total_loss:.1f} points"
    else:
        verb, cause = "fell", "though its hand allowed little better"
    return f"seat {j.seat}'s chance {verb} from {before:.0%} to {after:.0%}, {cause}."


def _describe_placement(placement: Placement) -> str:
    face, x, y, stacked = placement
    return f"{'stack' if stacked else 'lay'} {face} at ({x}, {y})"
