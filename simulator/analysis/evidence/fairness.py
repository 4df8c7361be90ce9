"""Whether the seats are even, which variant is the fairest, and what else the variants change."""

from dataclasses import replace
from typing import Literal

from simulator.analysis.evidence.claims import GamesNeeded, Topic, share_error
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Measurement, VariantGroup
from simulator.analysis.evidence.sweep import changed_bots
from simulator.analysis.losers import loser_pairs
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
FAIRNESS_METRICS = {"seat_gap", "first_seat_result", "seat_result"}

Hold = Literal["holds", "fails", "unclear"]


class SeatBalance:
    """How even the seats of one variant are."""

    def __init__(self, group: VariantGroup, entry: VariantEntry) -> None:
        self.group, self.entry = group, entry
        #: The lineups in which some seat clearly differs from the fair share.
        self.biased = [
            lineup
            for lineup in group.lineups
            if any(seat.is_clear for seat in group.seats(entry, lineup))
        ]
        #: The other lineups, and how far from fair their intervals extend.
        self.unclear = [lineup for lineup in group.lineups if lineup not in self.biased]
        self.max_edge = group.max_edge(entry, self.unclear)
        #: Whether a lineup shows no bias, but has intervals too wide to rule one out.
        self.needs_games = bool(self.unclear) and self.max_edge > EVEN_WITHIN
        #: Only self-play can show this, because a difference in strength can hide a bias.
        self.is_even = group.self_play and not self.biased and not self.needs_games

    def outliers(self) -> set[tuple[int, bool]]:
        """Return the side that stands out in each biased lineup, and whether it is favoured.

        Of two sides that is the better one. Of three it is the one furthest from the fair share,
        since only that one is sure to differ from it.
        """
        return set(map(self._outlier, self.biased))

    def _outlier(self, lineup: str) -> tuple[int, bool]:
        edges = [seat.value - self.group.fair for seat in self.group.seats(self.entry, lineup)]
        edge = max(edges) if self.group.sides == 2 else max(edges, key=abs)
        return edges.index(edge), edge > 0

    def survives_both_losers(self) -> bool | None:
        """Whether bots that give up and bots that do not lead to one conclusion, if both played."""

        def conclusion(bot: str) -> tuple[int, bool] | None:
            return self._outlier(bot) if bot in self.biased else None

        pairs = loser_pairs(self.entry, self.group.lineups)
        return all(conclusion(a) == conclusion(b) for a, b in pairs) if pairs else None

    def games_needed(self, evidence: Evidence) -> GamesNeeded:
        """Estimate the games that would settle the unclear lineups: at least twice as many."""
        group, played = self.group, evidence.games[self.entry.variant]
        seats = [seat for lineup in self.unclear for seat in group.seats(self.entry, lineup)]
        seen = max(abs(seat.value - group.fair) for seat in seats)
        edge = min(max(seen, _MIN_EDGE), EVEN_WITHIN)
        widest = max(seats, key=lambda seat: share_error(seat, group.fair))
        topic: Topic = "seats" if self.entry is group.base else "variants"
        size = evidence.claims.games_needed(
            topic, played, share_error(widest, group.fair), edge, widest
        )
        return size._replace(needed=max(size.needed, 2 * played))


class Remedy(SeatBalance):
    """The fairest of a group's other variants, where the base is biased in the given lineups."""

    def __init__(self, group: VariantGroup, biased_in_base: list[str]) -> None:
        entry, *runners_up = group.others_by_fairness()
        super().__init__(group, entry)
        self._gaps = group.by_lineup(entry, biased_in_base, "seat_gap")
        #: Whether its seat gap is clearly smaller than the base's.
        self.is_fairer = group.by_fairness()[0] is entry and any(
            gap.is_clear and gap.change.value < 0 for gap in self._gaps
        )
        _, high = group.worst_gap(entry, group.lineups)
        #: The other variants that may be as fair.
        self.rivals = [e for e in runners_up if group.worst_gap(e, group.lineups)[0] <= high]

    def games_to_narrow(self, evidence: Evidence) -> GamesNeeded | None:
        """Estimate the games that would show a narrower gap, if it may be narrower."""
        gap = next((g for g in self._gaps if not g.is_clear and g.change.low < 0), None)
        if gap is None or gap.p_value is None:
            return None
        played, narrowing = evidence.games[gap.variant], max(-gap.change.value, _MIN_NARROWING)
        return evidence.claims.games_needed(
            "variants", played, gap.difference_error or 0, narrowing, gap
        )


def rule_changes(evidence: Evidence, group: VariantGroup) -> VariantGroup | None:
    """Narrow the group to the variants whose fairness is compared with the base's, if any are.

    A different bot is no remedy, so variants that also change a bot count only if all do.
    """
    changed = [(entry, changed_bots(entry, group.base)) for entry in group.others]
    others = [entry for entry, bots in changed if not any(bots)]
    others = others or [entry for entry, bots in changed if not all(bots)]
    # A search for fairness has judged the variants, and its few games of the losers could mislead.
    standing = evidence.tuning and evidence.tuning.standing
    if standing and any(r.target.metric.name in FAIRNESS_METRICS for r in standing.readings):
        return None
    return replace(group, others=tuple(others)) if others else None


def least_even(group: VariantGroup) -> list[SeatBalance]:
    """Return the other variants that are biased, the worst first, or else only the least even."""
    worst_first = [SeatBalance(group, entry) for entry in reversed(group.others_by_fairness())]
    if biased := [seats for seats in worst_first if seats.biased]:
        return biased
    measured = (seats for seats in worst_first if group.seats(seats.entry, group.lineups[0]))
    return [next(measured, SeatBalance(group, group.base))]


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


def clear_changes(evidence: Evidence) -> dict[Metric, list[Measurement]]:
    """Return the clear changes from the base, largest first, in each metric that was compared."""
    found = {}
    for metric in (*evidence.metrics, METRICS["skill"]):
        compared = [
            measurement
            for group in evidence.groups
            for entry in group.others
            for lineup in group.lineups_for(metric.name)
            for measurement in group.get_all(entry, lineup, metric.name)
        ]
        if compared and metric.name != "seat_gap":
            clear = [measurement for measurement in compared if measurement.is_clear]
            found[metric] = sorted(clear, key=lambda m: -abs(m.change.value))
    return found


def _hold(group: VariantGroup, entry: VariantEntry, bot: str) -> Hold:
    if group.max_edge(entry, [bot]) <= HOLDS_WITHIN:
        return "holds"
    min_edges = (max(s.low - group.fair, group.fair - s.high) for s in group.seats(entry, bot))
    return "fails" if any(edge > HOLDS_WITHIN for edge in min_edges) else "unclear"
