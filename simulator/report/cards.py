"""An idea's card, which sets it beside the base's rules. `report.html` lays it out."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.ideas import ACTIONS, Idea, Outcome, Shift
from simulator.analysis.evidence.measurements import Figure, Measurement
from simulator.analysis.evidence.play import SAFE_LEAD, safe_round
from simulator.analysis.learning import is_provisional
from simulator.game.rules import Rules
from simulator.records.labels import ORDINALS, changes_from, is_named
from simulator.report.charts.drawing import Chart
from simulator.report.charts.variants import leader_chart
from simulator.report.findings.fairness import loser_clause
from simulator.report.findings.finding import MAX_LINES, more_games
from simulator.report.findings.ideas import GRAVE_COSTS, OUTCOMES
from simulator.report.tables import MISSING
from simulator.report.wording import (
    column_heading,
    margin_of,
    roughly,
    rules_name,
    side_name,
    value_only,
    who_played,
    with_unit,
)
from simulator.words import capital, counted, listed

#: A sweep with more ideas than this gets cards only for the best few.
_MAX_CARDS, _BEST_FEW = 8, 5
_MAX_GAUGES = 6
_MAX_OWN_METRICS = 12

#: What a rise and a fall in each metric are called.
_EFFECTS = {
    "comeback_rate": ("more comebacks", "fewer comebacks"),
    "lead_changes": ("more changes of leader", "fewer changes of leader"),
    "relative_margin": ("wider winning margins", "closer finishes"),
    "draw_rate": ("more draws", "fewer draws"),
    "mean_legal": ("more choice", "less choice"),
    "skill": ("the better player wins more often", "the better player wins less often"),
    "skill_margin": ("skill counts for more", "skill counts for less"),
    "lucky_result": ("more luck of the draw", "less luck of the draw"),
    "luck": ("more luck", "less luck"),
    "game_length": ("more turns", "fewer turns"),
    "stacks": ("more stacking", "less stacking"),
    "secures": ("more securing", "less securing"),
    "trades_done": ("more trading", "less trading"),
}
_EFFECT_UNITS = {
    **dict.fromkeys(("lead_changes", *ACTIONS), "a game"),
    "comeback_rate": "of winners",
    "relative_margin": "of the winner's score",
    "mean_legal": "ways to place a tile",
    "lucky_result": "of games go to the side with the better tiles",
}
#: The rows of a card, after those on fairness.
_TOPICS = {
    "Tension": ("comeback_rate", "leader_result", "lead_changes", "relative_margin", "draw_rate"),
    "Choice": ("mean_legal",),
    "Skill": ("skill",),
    "Luck": ("lucky_result", "luck"),
    "Length": ("game_length",),
    "Actions": ("stacks", "secures", "trades_done", "late_smarties"),
}


class Gauge(NamedTuple):
    """A seat's share of the wins under an idea, and under the base's rules."""

    name: str
    share: Figure
    before: Figure | None
    text: str


class Effect(NamedTuple):
    kind: str  # "grave", "cost", "change" or "gain"
    words: str
    figures: str


class Row(NamedTuple):
    """A line of a card's table. Each side of it has a value and its margin of error."""

    topic: str
    what: str
    before: tuple[str, str] = ("", "")
    after: tuple[str, str] = ("", "")
    mark: str = ""  # for a clear change
    kind: str = ""  # of that change, as in `Effect`


@dataclass(frozen=True)
class Card:
    variant: int
    label: str
    name: str  # the user's, or ""
    tried: list[str]  # the changes to the rules, in sentences
    brings: list[str]  # what follows from those, the most telling first
    base: str  # what it is compared with
    players: int
    outcome: Outcome
    is_provisional: bool
    is_pick: bool  # of a `tune`
    fairness: str
    fair: float
    gauge_title: str
    gauges: list[Gauge]
    effects: list[Effect]
    no_cost: str  # what to say if none is a cost
    notes: list[str]
    tables: dict[str, list[Row]]  # by who played, the strongest first
    chart: Chart

    @property
    def mark(self) -> str:
        return OUTCOMES[self.outcome][0]


def best_ideas(by_group: Sequence[Sequence[Idea]]) -> list[Idea]:
    """Choose the ideas that get a card, given those of each number of players."""
    is_small = sum(map(len, by_group)) <= _MAX_CARDS
    each = _MAX_CARDS if is_small else math.ceil(_BEST_FEW / len(by_group))
    return [idea for ideas in by_group for idea in ideas[:each]]


def make_card(evidence: Evidence, idea: Idea) -> Card:
    runs, group, entry = evidence.runs, idea.group, idea.entry
    evidence.measure_by_round(group, entry)
    has_moves = runs.pools[entry.variant].has_moves and runs.pools[group.base.variant].has_moves
    lineups = group.lineups[:MAX_LINES]
    tables = {who_played(group, lineup): list(_rows(evidence, idea, lineup)) for lineup in lineups}
    notes = [f"{capital(clause)}." for clause in [loser_clause(idea, "this")] if clause]
    if idea.outcome == "unclear":
        notes += more_games(evidence, idea.games_to_tell(evidence), "a change this large")
    elif idea.fairness == "may be fair" and idea.needs_games and group.self_play:
        notes += more_games(evidence, idea.games_needed(evidence), "an edge of {}")
    return Card(
        variant=entry.variant,
        label=runs.labels[entry.variant],
        name=runs.labels[entry.variant] if is_named(entry) else "",
        tried=[change.sentence for change in changes_from(group.base, entry, runs.house_rules)],
        brings=list(_consequences(group.rules, entry.parsed_rules())),
        base=rules_name(runs, group.base),
        players=group.players,
        outcome=idea.outcome,
        is_provisional=is_provisional(entry) or is_provisional(group.base),
        is_pick=evidence.tuning is not None and evidence.tuning.winner is entry,
        fairness=_fairness(idea),
        fair=group.fair,
        gauge_title=f"The {side_name(group, 0)}'s wins" if group.sides == 2 else "Each seat's wins",
        gauges=list(_gauges(idea)),
        effects=list(_effects(idea)),
        no_cost="No cost shows." if has_moves else "No cost shows in the final scores.",
        notes=notes,
        tables=tables,
        chart=leader_chart(evidence, group, entry),
    )


def _consequences(old: Rules, new: Rules) -> Iterator[str]:
    """Say what a change brings with it, which may be the true cause of its effect."""
    facts = []
    if len(new.tiles) != len(old.tiles):
        facts.append(f"the deck has {len(new.tiles)} tiles, not {len(old.tiles)}")
    elif new.turns != old.turns:
        facts.append(f"the game has {new.turns} turns, not {old.turns}")
    last, was_last = (rules.seat_on(rules.turns - 1) for rules in (new, old))
    if last != was_last:
        facts.append(f"the {ORDINALS[last]} seat plays last, not the {ORDINALS[was_last]}")
    if facts:
        yield f"So {', and '.join(facts)}."
    turns, old_turns = (Counter(map(r.seat_on, range(r.turns))).values() for r in (new, old))
    if len(set(turns)) > 1 and len(set(old_turns)) == 1:
        yield "The seats no longer have equally many turns."
    pieces, old_pieces = (Counter("".join(rules.tiles)) for rules in (new, old))
    if pieces != old_pieces and len({pieces[kind] for kind in "DMW"}) > 1:
        yield f"There are {pieces['D']} dark, {pieces['M']} milk and {pieces['W']} white pieces."


def _fairness(idea: Idea) -> str:
    """Say how far from fair an idea leaves the game."""
    group = idea.group
    fair = f"{100 * group.fair:.0f}"
    if idea.fairness == "unfair":
        side, _ = idea.outlier(idea.worst_lineup)
        share = group.seats(idea.entry, idea.worst_lineup)[side].value
        whose = f" with {idea.worst_lineup}" * (len(group.lineups) > 1)
        wins = f"the {side_name(group, side)} wins {100 * share:.0f} games in 100"
        text = f"Not fair: {wins}{whose}, where {fair} is fair."
    else:
        seats = [seat for lineup in group.lineups for seat in group.seats(idea.entry, lineup)]
        low = math.floor(100 * min((seat.low for seat in seats), default=0))
        high = math.ceil(100 * max((seat.high for seat in seats), default=1))
        text = f"{capital(idea.fairness)}: every seat wins between {low} and {high} games in 100."
    if idea.outcome == "unclear" and idea.fairness == "unfair" and group.sides == 2:
        gain = math.ceil(100 * idea.greatest_gain / 2)
        text += f" If the idea helps, it is by {counted(gain, 'game')} at most." if gain > 0 else ""
    return text


def _seat_shifts(idea: Idea, lineup: str) -> Iterator[tuple[int, Measurement, Measurement | None]]:
    """Yield each side with its share and the base's. Of two sides, the first's says it all."""
    group = idea.group
    seats, before = (group.seats(entry, lineup) for entry in (idea.entry, group.base))
    for side, seat in enumerate(seats[: 1 if group.sides == 2 else 3]):
        yield side, seat, before[side] if before else None


def _gauges(idea: Idea) -> Iterator[Gauge]:
    group = idea.group
    worst_first = sorted(group.lineups, key=lambda lineup: lineup != idea.worst_lineup)
    shown = worst_first[: _MAX_GAUGES // (1 if group.sides == 2 else 3)]
    for lineup in sorted(shown, key=group.lineups.index):
        for side, seat, before in _seat_shifts(idea, lineup):
            name = lineup if group.sides == 2 else f"{ORDINALS[side]}, {lineup}"
            was = f"{roughly(before)} → " if before else ""
            yield Gauge(name, seat, before, was + roughly(seat))


def _effects(idea: Idea) -> Iterator[Effect]:
    def whose(shift: Shift) -> str:
        is_plain = idea.group.lineups == (shift.after.lineup,)
        return "" if is_plain else f", with {shift.after.lineup}"

    for shift in idea.grave_costs:
        words, unit = GRAVE_COSTS[shift.after.metric.name]
        figures = f"{roughly(shift.after)} {unit}, against {roughly(shift.before)}{whose(shift)}"
        yield Effect("grave", words, figures)
    order = {"cost": 0, "change": 1, "gain": 2}
    for shift in sorted(idea.side_effects, key=lambda shift: order[_kind(shift)]):
        name = shift.after.metric.name
        words, unit = _EFFECTS[name][not shift.is_rise], _EFFECT_UNITS.get(name, "")
        figures = f"{roughly(shift.before)} → {with_unit(roughly(shift.after), unit)}{whose(shift)}"
        yield Effect(_kind(shift), words, figures)


def _kind(shift: Shift) -> str:
    return {True: "gain", False: "cost", None: "change"}[shift.is_for_the_better]


def _rows(evidence: Evidence, idea: Idea, lineup: str) -> Iterator[Row]:
    group = idea.group
    gap = idea.shift(lineup, "seat_gap")
    for side, seat, before in _seat_shifts(idea, lineup):
        what = f"The {side_name(group, side)}'s share of the wins (fair is {group.fair:.0%})"
        row = Row("Fairness", what, _cell(before), _cell(seat))
        if gap and gap.after.is_clear and not side:
            mark, kind = ("less fair", "cost") if gap.is_rise else ("fairer", "gain")
            row = row._replace(mark=mark, kind=kind)
        yield row
    chosen = [metric.name for metric in evidence.chosen_metrics[:_MAX_OWN_METRICS]]
    described = {"first_seat_result", "seat_gap", *(m for each in _TOPICS.values() for m in each)}
    for topic, metrics in (_TOPICS | {"Also": [m for m in chosen if m not in described]}).items():
        for metric in metrics:
            if metric == "skill":
                yield from _skill_rows(idea)
            elif metric == "leader_result":
                yield from _safe_lead_rows(idea, lineup)
            elif shift := idea.shift(lineup, metric):
                yield _row(idea, topic, column_heading(metric), shift)
            elif before := group.get(group.base, lineup, metric):
                yield Row(topic, column_heading(metric), _cell(before), _cell(None))


def _skill_rows(idea: Idea) -> Iterator[Row]:
    if not idea.skill:
        yield Row("Skill", "Not measured: it takes games between two bots of unequal strength")
    for shift in idea.skill:
        stronger = shift.after.key or ""
        weaker = listed(bot for bot in shift.after.lineup.split(" v ") if bot != stronger)
        what = f"Games that the stronger {stronger} wins against {weaker}"
        if shift.after.metric.name == "skill_margin":
            what = "As that is nearly all: its lead, in units of the usual swing from game to game"
        yield _row(idea, "Skill", what, shift)


def _safe_lead_rows(idea: Idea, lineup: str) -> Iterator[Row]:
    before, after = (safe_round(idea.group, e, lineup) for e in (idea.base.entry, idea.entry))
    if before and after:
        what = f"The round from which the leader wins {SAFE_LEAD:.0%} of games"
        cells = (("last", "") if n == of else (str(n), f"of {of}") for n, of in (before, after))
        yield Row("Tension", what, next(cells), next(cells))


def _row(idea: Idea, topic: str, what: str, shift: Shift) -> Row:
    row = Row(topic, what, _cell(shift.before), _cell(shift.after))
    if not shift.after.is_clear:
        return row
    named = {each.after.metric for each in (*idea.grave_costs, *idea.side_effects)}
    kind = _kind(shift) if shift.after.metric in named else "change"
    return row._replace(mark="▲ up" if shift.is_rise else "▼ down", kind=kind)


def _cell(measurement: Measurement | None) -> tuple[str, str]:
    if measurement is None:
        return MISSING, ""
    if measurement.standard_error < 1e-9 and measurement.metric.kind == "amount":
        return f"{measurement.value:,.6g}", ""  # the same in every game
    return value_only(measurement), margin_of(measurement)
