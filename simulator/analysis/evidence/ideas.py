"""The ideas of a sweep: whether each change of the rules helps, and what it costs."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from simulator.analysis.evidence.claims import GamesNeeded
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.fairness import EVEN_WITHIN, SeatBalance
from simulator.analysis.evidence.measurements import Measurement, VariantGroup
from simulator.analysis.evidence.sweep import changed_bots, changes
from simulator.records.manifest import VariantEntry

#: An idea that is fairer "helps" if it has no cost, "helps at a price" if it has, and "spoils" the
#: game if that cost is grave. It "swaps" if it only hands the advantage to the other side, and is
#: "mixed" if it is fairer for some bots and less fair for others.
Outcome = Literal[
    "helps", "helps at a price", "spoils", "mixed", "swaps", "same", "unclear", "harms"
]
#: How fair a variant is. "may be fair" shows no bias, and has intervals too wide to rule one out.
Fairness = Literal["fair", "nearly fair", "may be fair", "unfair"]

#: A variant is nearly fair if every seat's interval lies within this of the fair share.
NEARLY_WITHIN = 0.05
#: For each metric that can be a cost or a gain, whether more of it makes the better game.
MORE_IS_BETTER = {
    "comeback_rate": True,
    "skill": True,
    "skill_margin": True,
    "mean_legal": True,
    "relative_margin": False,
    "lead_changes": True,
    "lucky_result": False,
    "luck": False,
    "draw_rate": False,
}
#: The metric that counts each action, and the rule that allows it.
ACTIONS = {"stacks": "stacking", "secures": "securing", "trades_done": "trading"}

#: A clear change is worth a word if it is this share of the figure, and for a share also this much.
_NOTABLE_CHANGE, _NOTABLE_SHARE = 0.1, 0.02
#: An action dies out if at most this share of it is left, of at least so many a game.
_DYING_SHARE, _MIN_ACTIONS = 0.25, 0.25
#: A game is over by the middle if at most this share of its comebacks is left.
_FEW_COMEBACKS = 0.6
#: A bot that takes more than this share of the wins can hardly take more under other rules.
_SATURATED = 0.95
#: Two ideas are about as fair if their seat gaps differ by no more than this.
_ABOUT_AS_FAIR = 0.06
#: The games needed are not given for a smaller narrowing of the seat gap.
_MIN_NARROWING = 0.02


class Shift(NamedTuple):
    """A metric in one lineup, before the change of the rules and after it."""

    before: Measurement
    after: Measurement
    chance: float  # a side's fair share

    @property
    def is_rise(self) -> bool:
        return self.after.value > self.before.value

    @property
    def is_notable(self) -> bool:
        """Whether the change is clear, and large enough to matter."""
        before, after, metric = self.before.value, self.after.value, self.after.metric
        if metric.name in ("skill", "lucky_result"):  # only the excess over mere chance counts
            chance = 0.5 if metric.name == "skill" else self.chance
            before, after = (max(value - chance, 0) for value in (before, after))
        floor = _MIN_ACTIONS if metric.name in ACTIONS else _NOTABLE_SHARE * metric.in_hundredths
        least = max(_NOTABLE_CHANGE * abs(before), floor)
        return self.after.is_clear and abs(after - before) >= least

    @property
    def is_for_the_better(self) -> bool | None:
        """None if the metric has no better direction."""
        more_is_better = MORE_IS_BETTER.get(self.after.metric.name)
        return None if more_is_better is None else more_is_better == self.is_rise


class Idea(SeatBalance):
    """A variant that changes the rules, set beside the base of its group."""

    def __init__(self, base: SeatBalance, entry: VariantEntry) -> None:
        super().__init__(base.group, entry)
        self.base = base
        self._gaps = self.group.by_lineup(entry, self.group.lineups, "seat_gap")

    def shift(self, lineup: str, metric: str, key: str | None = None) -> Shift | None:
        before, after = (
            self.group.get(e, lineup, metric, key) for e in (self.base.entry, self.entry)
        )
        return Shift(before, after, self.group.fair) if before and after else None

    @cached_property
    def outcome(self) -> Outcome:
        # Paired games can show one win in 100 for sure, and that must not decide a verdict.
        moved = [g for g in self._gaps if max(-g.change.low, g.change.high) > 2 * EVEN_WITHIN]
        falls = {gap.change.value < 0 for gap in moved if gap.is_clear}
        if falls == {False}:
            return "harms"
        if self._swaps_advantage():
            return "swaps"
        if falls == {True}:
            return "spoils" if self.grave_costs else "helps at a price" if self.costs else "helps"
        if self.grave_costs:
            return "harms"
        if falls:
            return "mixed"
        is_tested = bool(self._gaps) and all(gap.p_value is not None for gap in self._gaps)
        return "same" if is_tested and not moved else "unclear"

    @property
    def helps(self) -> bool:
        return self.outcome in ("helps", "helps at a price")

    @property
    def fairness(self) -> Fairness:
        edge = self.group.max_edge(self.entry, self.group.lineups)
        if self.group.self_play and edge <= NEARLY_WITHIN:
            return "fair" if edge <= EVEN_WITHIN else "nearly fair"
        return "unfair" if self.biased else "may be fair"

    @property
    def worst_lineup(self) -> str:
        """The lineup whose seats are the least even."""
        gap = max(self._gaps, key=lambda gap: (gap.lineup in self.biased, gap.value), default=None)
        return gap.lineup if gap else self.group.lineups[0]

    @cached_property
    def grave_costs(self) -> list[Shift]:
        """A game that is over by the middle, and the actions that die out though still allowed."""
        found = [self._first("comeback_rate", _FEW_COMEBACKS)]
        rules = self.entry.rules
        allowed = [
            metric
            for metric, rule in ACTIONS.items()
            if rules[rule] and (rule == "trading" or any(rules["smarties"]))
        ]
        found += [self._first(metric, _DYING_SHARE, _MIN_ACTIONS) for metric in allowed]
        return [shift for shift in found if shift]

    @cached_property
    def side_effects(self) -> list[Shift]:
        """The other notable changes, each in the strongest lineup that shows it."""
        grave = {shift.after.metric.name for shift in self.grave_costs}
        found = []
        for metric in (*MORE_IS_BETTER, "game_length", *ACTIONS):
            shifts = self.skill if metric.startswith("skill") else self._shifts(metric)
            notable = [s for s in shifts if s.after.metric.name == metric and s.is_notable]
            if metric == "relative_margin":  # points that everybody gets make no game closer
                notable = [shift for shift in notable if self._margin_moves_too(shift)]
            # If bots disagree, the cost is the one to be told of.
            notable.sort(key=lambda shift: bool(shift.is_for_the_better))
            found += notable[:1] if metric not in grave else []
        return found

    @property
    def costs(self) -> list[Shift]:
        return [shift for shift in self.side_effects if shift.is_for_the_better is False]

    @cached_property
    def skill(self) -> list[Shift]:
        """The stronger's wins among the two closest bots, and if that is nearly all, its margin."""
        pairs = (m for lineup in self.group.mixed for m in self._in_base(lineup, "skill"))
        # Two bots that are equally strong have no skill to be rewarded.
        closest = min(pairs, key=lambda m: (m.low <= 0.5, m.value), default=None)
        if closest is None:
            return []
        metrics = ["skill", "skill_margin"] if closest.value > _SATURATED else ["skill"]
        shifts = (self.shift(closest.lineup, metric, closest.key) for metric in metrics)
        return [shift for shift in shifts if shift]

    @property
    def greatest_gain(self) -> float:
        """The most by which the best seat's lead over the worst may have fallen, for any bot."""
        return max((-gap.change.low for gap in self._gaps), default=1)

    def games_to_tell(self, evidence: Evidence) -> GamesNeeded | None:
        """Estimate the games that would show a change in the seat gap as large as it seems."""
        gaps = [gap for gap in self._gaps if gap.p_value is not None]
        if not (gap := min(gaps, key=lambda gap: gap.p_value or 0, default=None)):
            return None
        played, change = evidence.games[gap.variant], max(abs(gap.change.value), _MIN_NARROWING)
        return evidence.claims.games_needed(
            "variants", played, gap.difference_error or 0, change, gap
        )

    def _in_base(self, lineup: str, metric: str) -> list[Measurement]:
        return self.group.get_all(self.base.entry, lineup, metric)

    def _shifts(self, metric: str) -> Iterator[Shift]:
        return filter(None, (self.shift(lineup, metric) for lineup in self.group.lineups))

    def _margin_moves_too(self, relative: Shift) -> bool:
        in_points = self.shift(relative.after.lineup, "mean_margin")
        return bool(in_points and in_points.is_notable and in_points.is_rise == relative.is_rise)

    def _first(self, metric: str, share_left: float, at_least: float = 0) -> Shift | None:
        """Find a clear fall to this share of a figure, which was `at_least` so large."""
        for shift in self._shifts(metric):
            before, after = shift.before.value, shift.after.value
            if shift.after.is_clear and before >= at_least and after <= share_left * before:
                return shift
        return None

    def _swaps_advantage(self) -> bool:
        """Whether the other of two sides now has at least half of the advantage, for every bot."""

        def is_swapped(lineup: str) -> bool:
            shift = self.shift(lineup, "first_seat_result")
            return bool(shift and (shift.after.value - 0.5) / (0.5 - shift.before.value) >= 0.5)

        if self.group.sides != 2:
            return False
        were_biased = [gap.lineup for gap in self._gaps if gap.lineup in self.base.biased]
        return bool(were_biased) and all(
            lineup in self.biased and is_swapped(lineup) for lineup in were_biased
        )


def ideas_in(evidence: Evidence, group: VariantGroup) -> list[Idea]:
    """Return a group's ideas, the best first.

    Those that are about as fair as the fairest lead, with the fewest costs and changes first. Those
    that help or may be fair follow by their fairness, and those that do harm come last.
    The winner of a `tune` goes before all, as its search has judged the rest.
    """
    # A different bot is no idea, so variants that also change a bot count only if all do.
    changed = [(entry, changed_bots(entry, group.base)) for entry in group.others]
    entries = [entry for entry, bots in changed if not any(bots)]
    entries = entries or [entry for entry, bots in changed if not all(bots)]
    base, winner = SeatBalance(group, group.base), evidence.tuning and evidence.tuning.winner
    ideas = [Idea(base, entry) for entry in entries]
    # The interval's upper end counts, so that an idea cannot lead by the luck of a few games.
    gaps = {idea: group.worst_gap(idea.entry, group.lineups)[1] for idea in ideas}
    least = min((gaps[idea] for idea in ideas if not idea.grave_costs), default=0)

    def rank(idea: Idea) -> tuple[object, ...]:
        harm = (idea.outcome == "harms", bool(idea.grave_costs))
        merit = (True, idea.fairness == "unfair" and not idea.helps, 0, 0)
        if idea.fairness != "unfair" and gaps[idea] <= least + _ABOUT_AS_FAIR:
            merit = (False, not idea.helps, len(idea.costs), len(changes(idea.entry, base.entry)))
        return idea.entry is not winner, harm, merit, gaps[idea]

    return sorted(ideas, key=rank)


def rivals_of(best: Idea, ideas: list[Idea]) -> list[Idea]:
    """Return the other ideas without a grave cost that may be as fair as the best."""
    group = best.group
    _, high = group.worst_gap(best.entry, group.lineups)
    others = (idea for idea in ideas if idea is not best and not idea.grave_costs)
    return [idea for idea in others if group.worst_gap(idea.entry, group.lineups)[0] <= high]
