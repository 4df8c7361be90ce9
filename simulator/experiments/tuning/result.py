"""What `tune` returns: the winner and its verdict on fresh deals, as a table and in words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import polars as pl

from simulator.analysis.targets import Judgement, Standing, TargetReading
from simulator.config.keys import HOUSE_RULE_PREFIX, switch_key
from simulator.config.model import Config
from simulator.experiments.open_run import Run
from simulator.experiments.tuning.race import TIE_LEVEL, Candidate
from simulator.game.rules import Rules
from simulator.locations import Location
from simulator.report.wording import number, table_places
from simulator.tournament.variants import Variant
from simulator.typed_values import as_label
from simulator.words import listed

_MAX_VARIANTS_SHOWN = 5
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
class TuneResult:
    """What `tune` found, and the runs of its stages."""

    #: The variants that a search of a large grid tried. None without `trials`.
    trials: Run | None
    #: The race among the whole grid, or else among the base and the best of the trials.
    search: Run
    #: The winner's games on fresh deals.
    confirmation: Run
    #: The winner as a config.
    config_file: Location
    #: All the games that were played, in every stage.
    games: int
    config: Config
    #: The variants of `search`, and what people call each.
    variants: Sequence[Variant]
    labels: Sequence[str]
    #: The variants as the search ranked them, the winner first.
    ranking: list[Candidate]
    #: The winner's standing on fresh deals.
    confirmed: Standing
    #: Which variants could not win because a challenger beats their bots, or what is provisional.
    doubts: list[str]

    def __repr__(self) -> str:
        return f"<TuneResult: {self.conclusion}>"

    def _repr_html_(self) -> str:
        table = self.table.drop("met", "settings")
        with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3):
            return f"<p>{escape(self.conclusion)}</p>{table._repr_html_()}"

    @property
    def winner(self) -> Variant:
        return self.variants[self.ranking[0].variant]

    @property
    def rules(self) -> Rules:
        """The winner's rules, which `simulator.run(rules=...)` takes."""
        return self.winner.rules

    @property
    def changes(self) -> dict[str, Any]:
        """The winner's value for each swept key that differs from the base, bots' keys included."""
        return changes_from(self.winner, self.variants[0])

    @property
    def verdict(self) -> Judgement | None:
        """Whether the winner meets the targets on fresh deals; None if all are "max" or "min"."""
        return self.confirmed.judgement

    @property
    def table(self) -> pl.DataFrame:
        """A row for each target: of the winner on fresh deals, then of the search's best."""
        rows = list(self._rows(1, self.winner, "confirmation", self.confirmed))
        for rank, (variant, standing) in enumerate(self.ranking[:_MAX_VARIANTS_SHOWN], 1):
            rows += self._rows(rank, self.variants[variant], "search", standing)
        return pl.DataFrame(rows, _COLUMNS).fill_nan(None)

    @property
    def conclusion(self) -> str:
        """The verdict in sentences."""
        return " ".join([*self.doubts, *self._verdict_sentences(), *self._max_and_min_sentences()])

    def settings(self, variant: Variant) -> list[str]:
        """Return the values of `--set` that turn the base into this variant."""
        changes = changes_from(variant, self.variants[0])
        return [f"{key}={as_label(value)}" for key, value in changes.items()]

    def _rows(
        self, rank: int, variant: Variant, stage: str, standing: Standing
    ) -> Iterator[dict[str, Any]]:
        for reading in standing.readings:
            yield {
                "rank": rank,
                "variant": variant.number,
                "variant_name": variant.name,
                "stage": stage,
                "games": standing.games,
                "metric": reading.target.metric.name,
                "lineup": reading.lineup,
                "key": reading.key,
                "value": reading.value,
                "low": reading.low,
                "high": reading.high,
                "met": None if reading.judgement is None else reading.judgement == "meets",
                "settings": " ".join(self.settings(variant)),
                "verdict": reading.judgement,
                "games_to_decide": standing.games_to_decide(reading),
            }

    def _verdict_sentences(self) -> Iterator[str]:
        winner, standing = self._quoted(self.winner.number), self.confirmed
        deciding = [each for each in standing.readings if each.judgement == self.verdict]
        figures = listed(f"{_figure(each)}, against {_target(each)}" for each in deciding)
        if self.verdict == "meets":
            yield f"{winner} meets {listed(map(_target, deciding))}."
        elif self.verdict == "misses":
            nothing = "Nothing that was tried" if self.trials else "Nothing"
            yield f"{nothing} reaches the target: the best, {winner}, has {figures}."
            if others := self._runners_up(lambda other: other.judgement != "misses"):
                yield (
                    f"The search had too few games to rule out {others}; "
                    "--games or --budget adds more."
                )
        elif self.verdict == "undecided":
            yield f"Undecided: {standing.games:,} games of {winner} give {figures}."
            estimates = [standing.games_to_decide(reading) for reading in deciding]
            if None in estimates:
                yield "It lies on the target's edge, or has too few deals to say how many would do."
            else:
                needed = max(filter(None, estimates))
                option = _roughly(self.config.games * needed / standing.games)
                yield f"About {_roughly(needed):,} would decide, as with --games {option}."

    def _max_and_min_sentences(self) -> Iterator[str]:
        if readings := [each for each in self.confirmed.readings if each.target.direction]:
            figures = listed(f"{_figure(each)} for {each.target}" for each in readings)
            best_found = f"{self._quoted(self.winner.number)} is the best found, and"
            yield f"{'The winner' if self.verdict else best_found} has {figures}."
            best = self.ranking[0].standing
            if tied := self._runners_up(lambda other: not other.behind(best, TIE_LEVEL)):
                yield f"The search could not tell it from {tied}."

    def _runners_up(self, condition: Callable[[Standing], bool]) -> str:
        others = (each for each in self.ranking[1:] if condition(each.standing))
        return listed((self._quoted(each.variant) for each in others), 3)

    def _quoted(self, variant: int) -> str:
        return f"“{self.labels[variant]}”"


def rounded(reading: TargetReading) -> str:
    return number(reading.value, table_places(reading.target.metric, [reading.value]))


def _figure(reading: TargetReading) -> str:
    return f"{rounded(reading)} with {reading.lineup}"


def _target(reading: TargetReading) -> str:
    target = reading.target
    return f"{target} to within {target.tolerance:g}" if target.tolerance else str(target)


def _roughly(games: float) -> int:
    """Round to two significant digits."""
    return int(float(f"{games:.2g}"))


def changes_from(variant: Variant, base: Variant) -> dict[str, Any]:
    """Return the swept keys in which a variant differs from the base, with its values."""
    changes = {k: value for k, value in variant.swept.items() if value not in (None, base.swept[k])}
    for rule in variant.rules.house_rules:
        if rule.file and not rule.is_shipped and (key := switch_key(rule.written)) in changes:
            changes[key] = rule.file.path
    if "rules.house_rules" in changes:  # each rule is written with its parameters
        changes = {
            key: value for key, value in changes.items() if not key.startswith(HOUSE_RULE_PREFIX)
        }
        changes["rules.house_rules"] = [rule.written for rule in variant.rules.house_rules]
    if not any(variant.rules.handicap) and not any(base.rules.handicap):
        changes.pop("rules.handicap", None)  # [0, 0, 0] is no change from [0, 0]
    return changes
