"""Findings on the seats and the variants: who is favoured, what mends it, and what else changes."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.fairness import (
    HOLDS_WITHIN,
    Harm,
    Hold,
    Remedy,
    SeatBalance,
    compare_fairness,
    hold_by_skill,
    side_effects,
)
from simulator.analysis.evidence.measurements import Figure, VariantGroup
from simulator.analysis.evidence.sweep import (
    HANDICAP,
    PLAYERS,
    changes,
    format_changes,
    is_named,
    quoted_label,
)
from simulator.analysis.targets import TargetReading
from simulator.records.manifest import VariantEntry
from simulator.report.findings.finding import (
    MAX_LINES,
    Finding,
    Gauge,
    Line,
    Verdict,
    games_needed_note,
)
from simulator.report.wording import (
    ORDINALS,
    lineup_clause,
    metric_phrase,
    metric_title,
    percent,
    side_name,
    signed_with_interval,
    value_only,
    with_interval,
)
from simulator.words import capital, counted, listed

_HOLD_WORDS: dict[Hold, str] = {"holds": "holds", "fails": "fails", "unclear": "cannot be told"}
#: By how the winner of a `tune` did against its targets: the verdict, and the end of the headline.
_TUNING_OUTCOMES: dict[str | None, tuple[Verdict, str]] = {
    "meets": ("clear", ", and fresh deals confirm that it meets the target"),
    "misses": ("measured", ", but on fresh deals it misses the target"),
    "undecided": ("unclear", ", but its fresh deals cannot tell whether it meets the target"),
    None: ("measured", " as the best that it found"),
}
_TARGET_WORDS = {
    "meets": "which meets",
    "misses": "which misses",
    "undecided": "too near to judge by",
    None: "for",
}


# The base's seats


def seat_findings(evidence: Evidence, group: VariantGroup) -> Iterator[Finding]:
    seats = SeatBalance(evidence, group, group.base)
    verdict: Verdict
    if seats.biased:
        verdict, headline = "clear", _describe_bias(seats)
    elif seats.is_even:
        within = percent(max(seats.max_edge, 0.001))
        verdict, headline = "even", f"the seats are even, to within {within} percentage points"
    else:
        verdict, headline = "unclear", "these games cannot tell whether the seats are even"
    lines = []
    for lineup in (seats.biased + seats.unclear)[:MAX_LINES]:
        ending = "" if lineup in seats.biased else ", which these games cannot tell from fair"
        lines.append(_seat_line(group, group.base, lineup, ending))
    notes = list(_seat_notes(evidence, seats))
    yield Finding("Seats", verdict, _headline(evidence, group, headline), lines, notes)


def _seat_notes(evidence: Evidence, seats: SeatBalance) -> Iterator[str]:
    group = seats.group
    yield f"Fair is {'33.3% each' if group.sides == 3 else '50%'}, and a draw is a shared win."
    if changed := changes(group.base, evidence.base, ignoring=[PLAYERS]):
        yield f"This is with {format_changes(changed)}."
    if len(group.lineups) > MAX_LINES:
        lineups = counted(len(group.lineups), "bot" if group.self_play else "lineup")
        yield f"A bias shows with {len(seats.biased) or 'none'} of the {lineups}."
    if not group.self_play:
        yield (
            "Between different bots, strength masks a seat's advantage, as the stronger wins from "
            'any seat. To measure it in full, play with schedule = "self-play" or "all".'
        )
    if seats.needs_games:
        yield _games_for_seats(evidence, seats)


def _headline(evidence: Evidence, group: VariantGroup, text: str) -> str:
    """Start a sentence with `text`, after the number of players if the run has several."""
    return f"With {group.players} players, {text}" if len(evidence.groups) > 1 else capital(text)


def _describe_bias(seats: SeatBalance) -> str:
    kind, side = seats.bias()
    if kind == "depends on bots":
        return "which seat is favoured depends on the bots"
    if kind == "uneven":
        return "the seats are not even"
    name = side_name(seats.group, side)
    if seats.group.sides == 2:
        return f"the {name} is favoured over the {ORDINALS[1 - side]}"
    return f"the {name} is {'favoured' if kind == 'favoured' else 'at a disadvantage'}"


def _seat_line(group: VariantGroup, entry: VariantEntry, lineup: str, ending: str) -> Line:
    """State the seats' shares of the wins. Of two sides, the first's share says it all."""
    opening = lineup_clause(group, lineup)
    if not (seats := group.seats(entry, lineup)):
        return Line(f"{opening}, too few games were played to the end.")
    numbers = [seat for seat, side in enumerate(group.rules.side_by_seat) if side == 0]
    first = (
        f"the {side_name(group, 0)} ({'seats' if len(numbers) > 1 else 'seat'} {listed(numbers)})"
    )
    shares = [f"{first} takes {with_interval(seats[0], 'of the wins')}"]
    if group.sides == 3:
        shares += [f"the {ORDINALS[side]} {with_interval(seats[side])}" for side in (1, 2)]
    gauges = [Gauge.around(group.fair, seat) for seat in seats[: len(shares)]]
    return Line(f"{opening}, {listed(shares)}{ending}.", gauges)


def _games_for_seats(evidence: Evidence, seats: SeatBalance) -> str:
    size = seats.games_needed()
    effect = f"an edge of {percent(size.effect)} percentage points"
    return games_needed_note(size, effect, per_variant=len(evidence.games) > 1)


# The fairest variant, or the least fair


def variant_findings(evidence: Evidence, group: VariantGroup) -> Iterator[Finding]:
    comparison = compare_fairness(evidence, group)
    if isinstance(comparison, Remedy):
        yield _remedy_finding(evidence, comparison)
    elif isinstance(comparison, Harm):
        yield _harm_finding(evidence, comparison)


def _remedy_finding(evidence: Evidence, remedy: Remedy) -> Finding:
    group, seats = remedy.group, remedy.seats
    name = quoted_label(remedy.entry, group.base)
    verdict: Verdict = "unclear"
    if remedy.outcome == "clear":
        notes = [*_change_notes(remedy), *_choice_notes(evidence, remedy)]
        if seats.biased:
            headline = f"the fairest variant is {name}, but the seats are still uneven"
        elif seats.is_even:
            headline = f"the variant {name} evens out the seats"
        else:
            headline = f"the variant {name} narrows the gap, and comes closest to fair"
            notes.append(_games_for_seats(evidence, seats))
        if rivals := [quoted_label(entry, group.base) for entry in remedy.rivals()]:
            headline += f"; these games cannot tell it from {listed(rivals, 2)}"
            notes.insert(0, "That it is fairer than the base is clear.")
        else:
            verdict = "clear"
    elif remedy.outcome == "likely" and (first := remedy.first_seat):
        headline = f"the variant {name} looks the fairest so far"
        moves = (
            f"With {first.lineup} it clearly moves {metric_phrase(first.metric)}, by "
            f"{signed_with_interval(first.change)}, but the gap that is left is uncertain."
        )
        notes = [*_change_notes(remedy), moves, *_games_for_gap(remedy)]
    else:
        headline = "no variant is clearly fairer than the base"
        notes = [f"The figures are those of {name}, which comes closest.", *_games_for_gap(remedy)]
    lineups = list(dict.fromkeys([*seats.biased, *remedy.base.biased, *group.lineups]))
    lines = _lines_against_base(group, remedy.entry, lineups)
    return Finding("Remedy", verdict, _headline(evidence, group, headline), lines, notes)


def _change_notes(remedy: Remedy) -> Iterator[str]:
    """Say what the remedy changes, where its label does not."""
    changed = changes(remedy.entry, remedy.group.base)
    if changed and is_named(remedy.entry):
        yield f"It sets {format_changes(changed)}."
    head_starts = [
        f"the {side_name(remedy.group, side)} {counted(points, 'point')}"
        for side, points in enumerate(changed.get(HANDICAP) or ())
        if points
    ]
    if head_starts:
        yield f"That handicap gives {listed(head_starts)} from the start."


def _choice_notes(evidence: Evidence, remedy: Remedy) -> Iterator[str]:
    """Say what to weigh before adopting the remedy."""
    group = remedy.group
    alternatives = [
        f"{quoted_label(fairest, group.base)} with {lineup}"
        for lineup in remedy.seats.biased[:MAX_LINES]
        if (fairest := group.by_fairness([lineup])[0]) is not remedy.entry
    ]
    if alternatives:
        yield f"No one variant suits every bot: the fairest is {listed(alternatives)}."
    effects = [
        f"{metric_phrase(m.metric)} by {signed_with_interval(m.change)}"
        for m in remedy.side_effects()
    ]
    if effects:
        yield f"With {group.lineups[0]} it also moves {listed(effects)}."
    if len(group.others) > 1 and evidence.runs.folders[0].manifest.command != "tune":
        yield (
            f"Being picked from {len(group.others):,} flatters it a little; the tune command "
            "confirms its pick on fresh deals."
        )


def _games_for_gap(remedy: Remedy) -> Iterator[str]:
    if size := remedy.games_needed():
        effect = f"a gap that is {100 * size.effect:.1f} percentage points narrower"
        yield games_needed_note(size, effect)


def _harm_finding(evidence: Evidence, harm: Harm) -> Finding:
    worst, group = harm.worst, harm.worst.group
    name = quoted_label(worst.entry, group.base)
    verdict: Verdict
    if worst.biased:
        verdict, headline = "clear", f"in the variant {name}, {_describe_bias(worst)}"
        others = listed(quoted_label(entry, group.base) for entry in harm.also_biased)
        notes = [f"A bias also shows in {others}."] if others else []
    else:
        verdict, headline = "even" if worst.is_even else "unclear", "no variant shows a bias"
        notes = [f"The figures are those of {name}, which looks the least even."]
        if worst.needs_games:
            headline = "these games cannot tell whether any variant has a bias"
            notes.append(_games_for_seats(evidence, worst))
    lines = _lines_against_base(group, worst.entry, worst.biased or group.lineups)
    return Finding("Variants", verdict, _headline(evidence, group, headline), lines, notes)


def _lines_against_base(
    group: VariantGroup, entry: VariantEntry, lineups: Sequence[str]
) -> list[Line]:
    metric = "first_seat_result" if group.sides == 2 else "seat_gap"
    lines = []
    for lineup in lineups[:MAX_LINES]:
        here, in_base = group.get(entry, lineup, metric), group.get(group.base, lineup, metric)
        ending = ""
        if here and in_base:
            if group.sides == 3:
                ending = f"; {metric_phrase(here.metric)} is {with_interval(here)}"
            ending += f", against {value_only(in_base)} in the base"
        lines.append(_seat_line(group, entry, lineup, ending))
    return lines


# The range of skill over which a variant holds


def skill_findings(evidence: Evidence, group: VariantGroup) -> Iterator[Finding]:
    if not (judged := hold_by_skill(group)[:MAX_LINES]):
        return
    lines = []
    for entry, holds in judged:
        spans = {words: _skill_spans(group, holds, hold) for hold, words in _HOLD_WORDS.items()}
        text = "; ".join(f"{words} {span}" for words, span in spans.items() if span)
        lines.append(Line(f"{quoted_label(entry, group.base)} {text}."))
    headline, in_brief = "no variant is shown to hold at any level of skill", ""
    best, holds = judged[0]
    if span := _skill_spans(group, holds, "holds"):
        headline = f"the variant {quoted_label(best, group.base)} holds {span}"
        in_brief = _headline(evidence, group, f"the variant {lines[0].text}")
    note = (
        f"To hold is to keep every seat's interval within {100 * HOLDS_WITHIN:g} percentage points "
        "of fair. The casual bots are a model, and were not calibrated on people."
    )
    headline = _headline(evidence, group, headline)
    yield Finding("Skill", "measured", headline, lines, [note], in_brief=in_brief)


def _skill_spans(group: VariantGroup, holds: Sequence[Hold], wanted: Hold) -> str:
    """Name the levels that got `wanted`, as in `from casual:level=1 to expert and for master`."""
    spans = []
    for hold, levels in groupby(zip(group.skill_levels, holds, strict=True), lambda pair: pair[1]):
        if hold == wanted:
            first, *rest = (bot for bot, _ in levels)
            spans.append(f"from {first} to {rest[-1]}" if rest else f"for {first}")
    return listed(spans)


# Side effects


def side_effect_findings(evidence: Evidence) -> Iterator[Finding]:
    effects, unchanged = side_effects(evidence)
    lines = []
    for largest, entry, group, count in effects:
        name = quoted_label(entry, group.base)
        where = f"most in {name}" if count > 1 else name
        players = f" and {group.players} players" if len(evidence.groups) > 1 else ""
        lines.append(
            Line(
                f"{metric_title(largest.metric)} moves in {counted(count, 'variant')}, {where}: "
                f"with {largest.lineup}{players} it is {value_only(largest)}, a change of "
                f"{signed_with_interval(largest.change)}."
            )
        )
    if lines:
        notes = (
            [f"No change shows in {listed(map(metric_phrase, unchanged))}."] if unchanged else []
        )
        headline = "What the variants change"
        yield Finding("Side effects", "clear", headline, lines, notes, is_minor=True)


# The winner of a `tune`


def tuning_findings(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.tuning:
        return
    winner, games, is_complete, standing = evidence.tuning
    verdict, outcome = _TUNING_OUTCOMES[standing.judgement if standing else None]
    headline = f"The search picked {quoted_label(winner, evidence.runs.entries[0])}{outcome}"
    lines = [_target_line(result) for result in standing.readings] if standing else []
    note = (
        f"The confirmation has {counted(games, 'game')}{'' if is_complete else ' so far'}, on "
        "deals that had no say in the pick. Each figure is that of the bot furthest from its "
        "target."
    )
    yield Finding("Tuning", verdict, headline, lines, [note])


def _target_line(result: TargetReading) -> Line:
    target = result.target
    subject = metric_phrase(target.metric)
    if result.key is not None:
        subject += f" of {result.key}"
    figure = with_interval(Figure(target.metric, result.value, result.low, result.high))
    goal = str(target)
    if target.tolerance and not target.direction:
        goal += f", to within {target.tolerance:g}"
    relation = _TARGET_WORDS[result.judgement]
    return Line(f"With {result.lineup}, {subject} is {figure}, {relation} {goal}.")
