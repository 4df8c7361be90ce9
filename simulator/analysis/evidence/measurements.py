"""The rows of a balance table as objects, grouped by the number of players."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property

import polars as pl

from simulator.analysis.measures import Metric
from simulator.game.rules import Rules
from simulator.records.manifest import VariantEntry

_MAX_STRONGEST_BOTS = 4
#: With fewer bots there is no range of skill to speak of.
_MIN_SKILL_LEVELS = 3


@dataclass(eq=False, slots=True)
class Figure:
    """A value of a metric, with its 95% interval."""

    metric: Metric
    value: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        """The distance from the value to the further end of its interval."""
        return max(self.value - self.low, self.high - self.value)

    @property
    def width(self) -> float:
        return self.high - self.low


@dataclass(eq=False, slots=True)
class Measurement(Figure):
    """A row of the balance table. Its difference is from the base of its group."""

    variant: int
    lineup: str
    key: str | None
    difference: float | None
    difference_low: float | None
    difference_high: float | None
    p_value: float | None  # of the difference
    standard_error: float
    difference_error: float | None
    sample_size: float | None  # of a share: the independent trials that its games are worth
    degrees_of_freedom: float
    fit_share: float | None  # of its variance: what more games shrink only by bringing more fits
    #: Set by `Claims`. A seat, opening, colour or tile is clear if it differs from what chance
    #: would give, and anything else if it differs from the base.
    is_clear: bool = field(default=False, init=False)

    @property
    def change(self) -> Figure:
        """The difference from the base, or zero if the two were not compared."""
        value, low, high = self.difference, self.difference_low, self.difference_high
        return Figure(self.metric, value or 0.0, low or 0.0, high or 0.0)


#: By variant, lineup and metric's name. A list has a measurement for each of the metric's keys.
Measurements = dict[tuple[int, str, str], list[Measurement]]


def read_measurements(table: pl.DataFrame, metrics: Mapping[str, Metric]) -> Measurements:
    """Convert the rows of `Balance.detailed`, leaving out those that have no interval."""
    rows = table.select(f.name for f in fields(Measurement) if f.init).drop_nulls(["low", "high"])
    found: Measurements = {}
    for name, *values in rows.iter_rows():
        row = Measurement(metrics[name], *values)
        found.setdefault((row.variant, row.lineup, name), []).append(row)
    return found


def rank_by_seat_gap(table: pl.DataFrame) -> list[int]:
    """Order a balance table's variants by the `seat_gap` of their worst lineup, least first."""
    gaps = table.filter(metric="seat_gap")
    if gaps["self_play"].any():
        gaps = gaps.filter("self_play")
    worst = gaps.group_by("variant").agg(pl.max("value"))
    return worst.sort("value", "variant")["variant"].to_list()


@dataclass(frozen=True)
class VariantGroup:
    """The variants that have the same number of players, and what was measured in them.

    Results are compared only within a group.
    """

    base: VariantEntry
    others: tuple[VariantEntry, ...]
    #: The lineups that fairness is judged on. They are the bots that play themselves, strongest
    #: first; or without self-play, the mixed lineups.
    lineups: tuple[str, ...]
    self_play: bool
    #: The lineups of different bots, the closest first.
    mixed: tuple[str, ...]
    measurements: Measurements

    @property
    def entries(self) -> tuple[VariantEntry, ...]:
        return (self.base, *self.others)

    @cached_property
    def rules(self) -> Rules:
        return self.base.parsed_rules()

    @property
    def players(self) -> int:
        return self.rules.players

    @property
    def sides(self) -> int:
        return self.rules.sides

    @property
    def fair(self) -> float:
        """Each side's share of the wins in a fair game."""
        return 1 / self.sides

    @property
    def strongest_bots(self) -> tuple[str, ...]:
        """The strongest few bots that play themselves.

        Colours and openings are judged on these. In a mixed lineup, the result of a colour would
        only be that of the bot that prefers it.
        """
        return self.lineups[:_MAX_STRONGEST_BOTS] if self.self_play else ()

    @cached_property
    def skill_levels(self) -> list[str]:
        """The bots from `casual` to `master` that play themselves, weakest first, if enough do."""
        bots = (bot for bot in self.base.bots if self.self_play and bot.name in self.lineups)
        names = [name for _, name in sorted((bot.rung, bot.name) for bot in bots if bot.rung)]
        return names if len(names) >= _MIN_SKILL_LEVELS else []

    def lineups_for(self, metric: str) -> tuple[str, ...]:
        """Return the lineups in which a metric is compared across the variants."""
        return self.mixed if metric in ("skill", "skill_margin", "bot_result") else self.lineups

    def get_all(self, entry: VariantEntry, lineup: str, metric: str) -> list[Measurement]:
        """Return a measurement for each key of the metric that has enough games."""
        return self.measurements.get((entry.variant, lineup, metric), [])

    def get(
        self, entry: VariantEntry, lineup: str, metric: str, key: str | None = None
    ) -> Measurement | None:
        return next((m for m in self.get_all(entry, lineup, metric) if key in (None, m.key)), None)

    def by_lineup(
        self, entry: VariantEntry, lineups: Sequence[str], metric: str, key: str | None = None
    ) -> list[Measurement]:
        """Return the metric's measurement in each of the lineups that has one."""
        return [m for lineup in lineups if (m := self.get(entry, lineup, metric, key))]

    def seats(self, entry: VariantEntry, lineup: str) -> list[Measurement]:
        """Return each side's share of the wins."""
        return self.get_all(entry, lineup, "seat_result")[: self.sides]

    def max_edge(self, entry: VariantEntry, lineups: Sequence[str]) -> float:
        """Return how far from the fair share any seat's interval extends, or 1 if none has one."""
        seats = (seat for lineup in lineups for seat in self.seats(entry, lineup))
        return max((max(s.high - self.fair, self.fair - s.low) for s in seats), default=1.0)

    def worst_gap(self, entry: VariantEntry, lineups: Sequence[str]) -> tuple[float, float]:
        """Return an interval for the largest `seat_gap` of these lineups."""
        gaps = [self.get(entry, lineup, "seat_gap") for lineup in lineups]
        return max(g.low if g else 0 for g in gaps), max(g.high if g else 2 for g in gaps)

    def others_by_fairness(self) -> list[VariantEntry]:
        """Order the other variants by the upper end of their worst lineup's seat gap."""
        return sorted(self.others, key=lambda entry: self.worst_gap(entry, self.lineups)[1])
