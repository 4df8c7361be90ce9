"""What `tune` found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import polars as pl

from simulator.analysis.standings import Judgement, Standing, TargetReading
from simulator.config.house_rules import PREFIX
from simulator.config.model import Config
from simulator.experiments.race import TOLD_APART, Place
from simulator.experiments.run import Run
from simulator.game.rules import Rules
from simulator.report.balance_table import places
from simulator.report.wording import number
from simulator.tournament.variants import Variant
from simulator.typed_values import as_word
from simulator.words import listed

RUNNERS_UP = 4

_COLUMNS: dict[str, Any] = {
    "rank": int,
    "variant": int,
    "variant_name": str,
    "stage": str,
    "games": int,
    "metric": str,
    "lineup": str,
    "key": str,
    "value": float,
    "low": float,
    "high": float,
    "met": bool,
    "settings": str,
    "verdict": str,
    "games_to_decide": int,
}


@dataclass(frozen=True, repr=False)
class Tuned:
    """`search` holds the games of every variant, and `confirmation` the winner's fresh ones."""

    search: Run
    confirmation: Run
    #: The games of both.
    games: int
    config: Config
    variants: Sequence[Variant]
    #: By the search's games, the winner first.
    places: list[Place]
    #: The winner on fresh deals.
    confirmed: Standing

    def __repr__(self) -> str:
        return f"<Tuned: {self.conclusion}>"

    def _repr_html_(self) -> str:
        table = self.table.drop("met", "settings")
        with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3):
            return f"<p>{escape(self.conclusion)}</p>{table._repr_html_()}"

    @property
    def winner(self) -> Variant:
        return self.variants[self.places[0].variant]

    @property
    def rules(self) -> Rules:
        """The winner's, which `simulator.run(rules=...)` takes."""
        return self.winner.rules

    @property
    def changes(self) -> dict[str, Any]:
        """What sets the winner apart from the base, by swept key: bots' parameters too."""
        return changes_of(self.winner, self.variants[0])

    @property
    def verdict(self) -> Judgement | None:
        """Whether the winner meets every value and range on fresh deals; None if there is none."""
        return self.confirmed.judgement

    @property
    def table(self) -> pl.DataFrame:
        """A row a target: for the winner on fresh deals, then for the best of the search."""
        stages = [(1, self.winner, "confirmation", self.confirmed)] + [
            (rank, self.variants[variant], "search", standing)
            for rank, (variant, standing) in enumerate(self.places[: RUNNERS_UP + 1], 1)
        ]
        rows = [
            reading._asdict()
            | {
                "rank": rank,
                "variant": variant.number,
                "variant_name": variant.name,
                "stage": stage,
                "games": standing.games,
                "metric": reading.target.metric.name,
                "met": reading.judgement and reading.judgement == "meets",
                "settings": " ".join(self.settings(variant)),
                "verdict": reading.judgement,
                "games_to_decide": standing.games_to_decide(reading),
            }
            for rank, variant, stage, standing in stages
            for reading in standing.readings
        ]
        return pl.DataFrame(
            [[row[name] for name in _COLUMNS] for row in rows], _COLUMNS, orient="row"
        ).fill_nan(None)

    @property
    def conclusion(self) -> str:
        return " ".join([*self._on_the_verdict(), *self._on_directions()])

    def settings(self, variant: Variant) -> list[str]:
        """What `--set` takes to turn the base into this variant."""
        changes = changes_of(variant, self.variants[0])
        return [f"{key}={as_word(value)}" for key, value in changes.items()]

    def _on_the_verdict(self) -> Iterator[str]:
        winner, standing = self.winner.name, self.confirmed
        deciding = [r for r in standing.readings if r.judgement == self.verdict]
        figures = listed(f"{_figure(r)}, against {_with_tolerance(r)}" for r in deciding)
        if self.verdict == "meets":
            yield f"{winner} meets {listed(map(_with_tolerance, deciding))}."
        elif self.verdict == "misses":
            yield f"Nothing reaches the target: the best, {winner}, has {figures}."
            hopeful = (v for v, other in self.places[1:] if other.judgement != "misses")
            if others := listed(self.variants[variant].name for variant in hopeful):
                yield (
                    f"The search had too few games to rule out {others}; "
                    "--games or --budget adds more."
                )
        elif self.verdict == "undecided":
            yield f"Undecided: {standing.games:,} games of {winner} give {figures}."
            needed = [standing.games_to_decide(reading) for reading in deciding]
            if None in needed:
                yield "It lies on the target's edge, or has too few deals to say how many would do."
            else:
                most = max(filter(None, needed))
                games = _roughly(self.config.games * most / standing.games)
                yield f"About {_roughly(most):,} would decide, as with --games {games}."

    def _on_directions(self) -> Iterator[str]:
        if readings := [r for r in self.confirmed.readings if r.target.direction]:
            figures = listed(f"{_figure(r)} for {r.target}" for r in readings)
            yield f"{self.winner.name} is the best found, and has {figures}."
            best = self.places[0].standing
            level = (v for v, other in self.places[1:] if not other.behind(best, TOLD_APART))
            if others := listed(self.variants[variant].name for variant in level):
                yield f"The search could not tell it from {others}."


def changes_of(variant: Variant, base: Variant) -> dict[str, Any]:
    """The swept keys in which a variant differs from the base, with its values."""
    changes = {key: value for key, value in variant.swept.items() if value != base.swept[key]}
    if "rules.house_rules" in changes:  # this holds the parameters too
        changes = {key: value for key, value in changes.items() if not key.startswith(PREFIX)}
        changes["rules.house_rules"] = [rule.written for rule in variant.rules.house_rules]
    if not any(variant.rules.handicap) and not any(base.rules.handicap):
        changes.pop("rules.handicap", None)  # no handicap is none, for any number of sides
    return changes


def _figure(reading: TargetReading) -> str:
    shown = places(reading.target.metric, [reading.value])
    return f"{number(reading.value, shown)} with {reading.lineup}"


def _with_tolerance(reading: TargetReading) -> str:
    target = reading.target
    return f"{target} to within {target.tolerance:g}" if target.tolerance else str(target)


def _roughly(games: float) -> int:
    return int(float(f"{games:.2g}"))
