"""A reviewed game: as a table, in sentences, and on its replay."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from simulator.game.notation import Placement
from simulator.report.pages import Page
from simulator.report.replay.page import story_page
from simulator.report.replay.story import Story
from simulator.report.tables import MISSING, Format, print_frame, print_remarks, print_table
from simulator.words import listed

#: A smaller loss cannot be told from the playouts' chance.
_MIN_LOSS = 1.0
_MAX_TURNING_POINTS = 3
_MIN_SWING = 0.15
_PLACEMENT = {"face": pl.String, "x": pl.Int16, "y": pl.Int16, "stacked": pl.Boolean}
_SCHEMA: dict[str, Any] = {
    "turn": pl.Int16,
    "seat": pl.Int16,
    **_PLACEMENT,
    **{f"best_{name}": kind for name, kind in _PLACEMENT.items()},
    "loss": pl.Float64,
    "chance": pl.Float64,
    "secured": pl.Int16,
    "best_secured": pl.Int16,
    "secure_loss": pl.Float64,
}


class Judgement(NamedTuple):
    turn: int
    seat: int
    played: Placement
    secured: int | None
    best: Placement
    best_secured: int | None  # after the placement that was played
    loss: float
    secure_loss: float
    chances: tuple[float, ...]  # by side, after the turn


@dataclass(frozen=True)
class Review:
    """`table` has a row a turn. A notebook shows the `page`."""

    story: Story = field(repr=False)
    judgements: list[Judgement] = field(repr=False)
    worlds: int
    knows_the_rules: bool

    @cached_property
    def table(self) -> pl.DataFrame:
        rows = [
            (
                *(j.turn, j.seat, *j.played, *j.best, round(j.loss, 1), round(self._chance(j), 3)),
                *(j.secured, j.best_secured, round(j.secure_loss, 1)),
            )
            for j in self.judgements
        ]
        return pl.DataFrame(rows, _SCHEMA, orient="row")

    @cached_property
    def turning_points(self) -> dict[int, str]:
        """By turn, the greatest changes in the chances, of those too great to be noise."""
        least = max(_MIN_SWING, 3.5 * math.sqrt(0.5 / self.worlds))
        swings = {j.turn: abs(self._chance(j) - self._before(j)) for j in self.judgements[1:]}
        turns = sorted((t for t in swings if swings[t] >= least), key=lambda t: -swings[t])
        return {t: self._turning(self.judgements[t]) for t in sorted(turns[:_MAX_TURNING_POINTS])}

    @property
    def remarks(self) -> list[str]:
        return [
            *["No one turn changed the chances much."] * (not self.turning_points),
            "A chance is for strong play from there on, given what the seat on turn knew. It is "
            f"good to ±{98 / math.sqrt(self.worlds):.0f} percentage points.",
            *["master has not learnt these rules, as the run has not, and may misjudge them."]
            * (not self.knows_the_rules),
        ]

    @cached_property
    def page(self) -> Page:
        turns = [
            {
                "chances": [round(chance, 3) for chance in j.chances],
                "better": j.best._asdict() if j.loss >= _MIN_LOSS else None,
                "text": " ".join(self._verdict(j)),
            }
            for j in self.judgements
        ]
        turning = [{"turn": turn, "text": text} for turn, text in self.turning_points.items()]
        review = {"turns": turns, "turningPoints": turning, "remarks": self.remarks}
        return story_page(self.story, review=review)

    def save(self, path: str | PathLike[str]) -> Path:
        return self.page.save(path)

    def _repr_html_(self) -> str:
        return self.page._repr_html_()

    def _chance(self, judged: Judgement) -> float:
        return judged.chances[self.story.rules.side_of(judged.seat)]

    def _before(self, judged: Judgement) -> float:
        return self.judgements[judged.turn - 1].chances[self.story.rules.side_of(judged.seat)]

    def _turning(self, judged: Judgement) -> str:
        before, after, lost = self._before(judged), self._chance(judged), _lost(judged)
        if after > before:
            cause = "with a strong move, or tiles that the others could not see"
        elif lost >= _MIN_LOSS:
            cause = f"with a move that lost {lost:.1f} points"
        else:
            cause = "though its hand allowed little better"
        return (
            f"seat {judged.seat}'s chance {'rose' if after > before else 'fell'} from {before:.0%} "
            f"to {after:.0%}, {cause}."
        )

    def _verdict(self, judged: Judgement) -> Iterator[str]:
        if judged.best == judged.played:
            yield "master would place the same."
        elif judged.loss < _MIN_LOSS:
            yield "That is as good as master's placement, to within a point."
        else:
            yield f"master would {_spelt(judged.best)}, for {judged.loss:.1f} points more."
        if judged.secure_loss >= _MIN_LOSS:
            deed, tiles = "have kept the smartie", self.story.scenes[-1].tiles
            if (turn := judged.best_secured) is not None:
                deed = f"secure the tile at ({tiles[turn].x}, {tiles[turn].y})"
            yield f"After this placement it would {deed}, for {judged.secure_loss:.1f} points more."
        yield f"Seat {judged.seat}'s chance is now {self._chance(judged):.0%}."


def print_review(review: Review, form: Format) -> None:
    if form != "table":
        print_frame(review.table, form)
        print_remarks(review.remarks)
        return
    story, judged = review.story, review.judgements
    columns = {
        "turn": [j.turn for j in judged],
        "seat": [j.seat for j in judged],
        "played": [_spelt(j.played) + ", secure" * (j.secured is not None) for j in judged],
        "best": [_spelt(j.best) if j.best != j.played else "the same" for j in judged],
        "loss": [f"{j.loss:.1f}" for j in judged],
        "securing\nloss": [f"{j.secure_loss:.1f}" if j.secure_loss else MISSING for j in judged],
        "chance": [f"{chance:.0%}" for chance in review.table["chance"]],
    }
    print_table(pl.DataFrame(columns), title=story.title, right=list(columns)[4:])
    losses = (
        f"seat {seat} {sum(_lost(j) for j in judged if j.seat == seat):.0f}"
        for seat in range(story.rules.players)
    )
    turning = (f"Turn {turn}: {text}" for turn, text in review.turning_points.items())
    print_remarks([story.ending, f"Points lost: {listed(losses)}.", *turning, *review.remarks])


def _lost(judged: Judgement) -> float:
    return judged.loss + judged.secure_loss


def _spelt(placement: Placement) -> str:
    face, x, y, stacked = placement
    return f"{'stack' if stacked else 'lay'} {face} at ({x}, {y})"
