"""Whether the seats are even, which variant is the fairest, and what else the variants change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from simulator.analysis.evidence.claims import GamesNeeded, share_error
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Measurement, VariantGroup
from simulator.analysis.evidence.sweep import changed_bots
from simulator.analysis.measures import Metric
from simulator.analysis.metrics import METRICS
from simulator.records.manifest import VariantEntry

#: The seats are even if every interval lies within this of the fair share.
EVEN_WITHIN = 0.02
#: A variant holds for a bot if every seat's interval lies within this of the fair share. It fails
#: if one interval lies wholly beyond.
HOLDS_WITHIN = 0.05
#: The games needed are not given for an edge, or a narrowing of the seat gap, smaller than these.
_MIN_EDGE, _MIN_NARROWING = 0.01, 0.02
_FAIRNESS_METRICS = {"seat_gap", "first_seat_result", "seat_result"}

Hold = Literal["holds", "fails", "unclear"]


class Bias(NamedTuple):
    """What the biased lineups agree on. `side` applies to "favoured" and "disadvantaged"."""

    kind: Literal["favoured", "disadvantaged", "uneven", "depends on bots"]
    side: int = 0


class SeatBalance:
    """How even the seats of one variant are."""

    def __init__(self, evidence: Evidence, group: VariantGroup, entry: VariantEntry) -> None:
        self.group, self.entry = group, entry
        self._games = evidence.games[entry.variant]
        self._comparisons = evidence.claims.seats(group, entry)
        #: The lineups in which some seat clearly differs from the fair share.
        self.biased = [
            lineup
            for lineup in group.lineups
            if any(map(self._comparisons.is_clear, group.seats(entry, lineup)))
        ]
        #: The other lineups, and how far from fair their intervals extend.
        self.unclear = [lineup for lineup in group.lineups if lineup not in self.biased]
        self.max_edge = group.max_edge(entry, self.unclear)

    @property
    def needs_games(self) -> bool:
        """Whether a lineup shows no bias, but has intervals too wide to rule one out."""
        return bool(self.unclear) and self.max_edge > EVEN_WITHIN

    @property
    def is_even(self) -> bool:
        """Only self-play can show this, because a difference in strength can hide a bias."""
        return self.group.self_play and not self.biased and not self.needs_games

    def bias(self) -> Bias:
        """Tell which side gains or loses in the biased lineups. There must be some."""
        group = self.group
        edges = [list(map(group.edge, group.seats(self.entry, one))) for one in self.biased]
        best = {by_side.index(max(by_side)) for by_side in edges}
        worst = {by_side.index(min(by_side)) for by_side in edges}
        if len(best) > 1 and len(worst) > 1:
            return Bias("depends on bots")
        if group.sides == 2:
            return Bias("favoured", min(best))
        # Of three seats, only the one furthest from the fair share is sure to differ from it.
        furthest = (max(enumerate(by_side), key=lambda seat: abs(seat[1])) for by_side in edges)
        biases = {Bias("favoured" if edge > 0 else "disadvantaged", s) for s, edge in furthest}
        return biases.pop() if len(biases) == 1 else Bias("uneven")

    def games_needed(self) -> GamesNeeded:
        """Estimate the games that would settle the unclear lineups: at least twice as many."""
        seats = [seat for lineup in self.unclear for seat in self.group.seats(self.entry, lineup)]
        seen = max(abs(self.group.edge(seat)) for seat in seats)
        edge = min(max(seen, _MIN_EDGE), EVEN_WITHIN)
        error = max(share_error(seat, self.group.fair) for seat in seats)
        size = self._comparisons.games_needed(self._games, error, edge)
        return size._replace(needed=max(size.needed, 2 * self._games))


class Remedy:
    """The fairest of a group's other variants, where the base is biased.

    `outcome` is "clear" if its seat gap is clearly smaller than the base's. It is "likely" if only
    the change in the first seat's result is clear, and otherwise "none".
    """

    outcome: Literal["clear", "likely", "none"]

    def __init__(self, evidence: Evidence, base: SeatBalance) -> None:
        self._evidence, self._is_clear = evidence, evidence.claims.variants.is_clear
        self.group = group = base.group
        self.base = base
        ranked = group.by_fairness()
        self.entry, *self._runners_up = (entry for entry in ranked if entry is not group.base)
        self.seats = SeatBalance(evidence, group, self.entry)
        self.first_seat = group.get(self.entry, base.biased[0], "first_seat_result")
        self._gaps = group.by_lineup(self.entry, base.biased, "seat_gap")

        if ranked[0] is group.base:
            self.outcome = "none"
        elif any(self._is_clear(gap) and gap.change.value < 0 for gap in self._gaps):
            self.outcome = "clear"
        elif self.first_seat and self._is_clear(self.first_seat):
            # A seat's gain is far easier to show than a smaller gap, and it may have overshot.
            self.outcome = "likely"
        else:
            self.outcome = "none"

    def rivals(self) -> list[VariantEntry]:
        """Return the other variants that may be as fair."""
        group = self.group
        _, high = group.worst_gap(self.entry, group.lineups)
        return [e for e in self._runners_up if group.worst_gap(e, group.lineups)[0] <= high]

    def side_effects(self) -> list[Measurement]:
        """Return what else the remedy clearly changes, in the first lineup."""
        names = [m.name for m in self._evidence.metrics if m.name not in _FAIRNESS_METRICS]
        found = (self.group.get(self.entry, self.group.lineups[0], name) for name in names)
        return [m for m in found if m and self._is_clear(m)]

    def games_needed(self) -> GamesNeeded | None:
        """Estimate the games that would show a narrower gap, if it may be so and more would."""
        gap = next((g for g in self._gaps if not self._is_clear(g) and g.change.low < 0), None)
        if gap is None:
            return None
        size = self._evidence.claims.variants.games_needed(
            self._evidence.games[self.entry.variant],
            gap.difference_error or 0,
            max(-gap.change.value, _MIN_NARROWING),
        )
        return size if size.needed > size.played else None


class Harm(NamedTuple):
    """The least even of a group's other variants, where the base shows no bias."""

    worst: SeatBalance
    also_biased: list[VariantEntry]


class Effect(NamedTuple):
    """The largest clear change in a metric, and the number of variants that clearly change it."""

    largest: Measurement
    entry: VariantEntry
    group: VariantGroup
    variants: int


def compare_fairness(evidence: Evidence, group: VariantGroup) -> Remedy | Harm | None:
    """Compare the variants that change a rule with the base. Return None if there are none.

    A different bot is no remedy, so variants that also change a bot count only if all do.
    """
    changed = [(entry, changed_bots(entry, group.base)) for entry in group.others]
    others = [entry for entry, bots in changed if not any(bots)]
    others = others or [entry for entry, bots in changed if not all(bots)]
    # A search for fairness has judged the variants, and its few games of the losers could mislead.
    if not others or _was_tuned_for_fairness(evidence):
        return None
    base = SeatBalance(evidence, replace(group, others=tuple(others)), group.base)
    return Remedy(evidence, base) if base.biased else _find_harm(evidence, base)


def variants_with_same_bots(group: VariantGroup) -> list[VariantEntry]:
    """Return the other variants that change no bot, the fairest across the skill levels first."""
    ranked = group.others_by_fairness(group.skill_levels)
    return [entry for entry in ranked if not any(changed_bots(entry, group.base))]


def hold_by_skill(group: VariantGroup) -> list[tuple[VariantEntry, list[Hold]]]:
    """Judge each variant at each of `group.skill_levels`. Those that hold most often come first."""
    if not group.skill_levels:
        return []
    judged = [
        (entry, [_hold(group, entry, bot) for bot in group.skill_levels])
        for entry in variants_with_same_bots(group)
    ]
    return sorted(judged, key=lambda pair: -pair[1].count("holds"))


def side_effects(evidence: Evidence) -> tuple[list[Effect], list[Metric]]:
    """Return the largest clear change in each metric, and the metrics that show none."""
    effects, unchanged = [], []
    for metric in (*evidence.metrics, METRICS["skill"]):
        if metric.name == "seat_gap":
            continue
        compared = list(_compared(evidence.groups, metric.name))
        if clear := [found for found in compared if evidence.claims.variants.is_clear(found[0])]:
            largest = max(clear, key=lambda found: abs(found[0].change.value))
            effects.append(Effect(*largest, len({entry.variant for _, entry, _ in clear})))
        elif compared:
            unchanged.append(metric)
    return effects, unchanged


def _compared(
    groups: Sequence[VariantGroup], metric: str
) -> Iterator[tuple[Measurement, VariantEntry, VariantGroup]]:
    for group in groups:
        for entry in group.others:
            for lineup in group.mixed if metric == "skill" else group.lineups:
                for measurement in group.get_all(entry, lineup, metric):
                    yield measurement, entry, group


def _was_tuned_for_fairness(evidence: Evidence) -> bool:
    standing = evidence.tuning.standing if evidence.tuning else None
    return standing is not None and any(
        result.target.metric.name in _FAIRNESS_METRICS for result in standing.readings
    )


def _find_harm(evidence: Evidence, base: SeatBalance) -> Harm:
    group = base.group
    worst_first = [SeatBalance(evidence, group, e) for e in reversed(group.others_by_fairness())]
    if biased := [seats for seats in worst_first if seats.biased]:
        return Harm(biased[0], [seats.entry for seats in biased[1:]])
    measured = (seats for seats in worst_first if group.seats(seats.entry, group.lineups[0]))
    return Harm(next(measured, base), [])


def _hold(group: VariantGroup, entry: VariantEntry, bot: str) -> Hold:
    if group.max_edge(entry, [bot]) <= HOLDS_WITHIN:
        return "holds"
    min_edges = (max(s.low - group.fair, group.fair - s.high) for s in group.seats(entry, bot))
    return "fails" if any(edge > HOLDS_WITHIN for edge in min_edges) else "unclear"
