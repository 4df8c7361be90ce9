"""Findings on the seats and the variants: who is favoured, what mends it, and what else changes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.fairness import (
    FAIRNESS_METRICS,
    HOLDS_WITHIN,
    Hold,
    Remedy,
    SeatBalance,
    clear_changes,
    hold_by_skill,
    least_even,
    rule_changes,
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
from simulator.analysis.losers import untested_loser
from simulator.analysis.targets import TargetReading
from simulator.records.manifest import VariantEntry
from simulator.report.findings.finding import (
    MAX_LINES,
    Finding,
    Line,
    Verdict,
    lineup_line,
    more_games,
)
from simulator.report.wording import (
    ORDINALS,
    metric_phrase,
    metric_title,
    percent,
    side_name,
    signed_with_interval,
    value_only,
    with_interval,
)
from simulator.words import capital, counted, listed

_HOLD_WORDS: dict[Hold, str] = {"holds": "holds", "fails": "fails", "unclear": "is unclear"}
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


def fairness_findings(evidence: Evidence, group: VariantGroup) -> Iterator[Finding]:
    """Judge the base's seats, then the fairest variant or the least fair, then skill."""
    base = SeatBalance(group, group.base)
    findings = [_seat_finding(evidence, base)]
    if compared := rule_changes(evidence, group):
        if base.biased:
            findings.append(_remedy_finding(evidence, compared, base.biased))
        else:
            findings.append(_variants_finding(evidence, compared))
    findings += _skill_findings(group)

    def sentence(text: str) -> str:
        return (
            f"With {group.players} players, {text}" if len(evidence.groups) > 1 else capital(text)
        )

    for finding in findings:
        yield replace(finding, headline=sentence(finding.headline))


def _seat_finding(evidence: Evidence, seats: SeatBalance) -> Finding:
    group = seats.group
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

    notes = [f"Fair is {'33.3% each' if group.sides == 3 else '50%'}, and a draw is a shared win."]
    if changed := changes(group.base, evidence.base, ignoring=[PLAYERS]):
        notes.append(f"This is with {format_changes(changed)}.")
    if len(group.lineups) > MAX_LINES:
        notes.append(f"A bias shows in {len(seats.biased)} of {len(group.lineups):,} lineups.")
    if not group.self_play:
        notes.append(
            "Between different bots, strength masks a seat's advantage, as the stronger wins from "
            'any seat. To measure it in full, play with schedule = "self-play" or "all".'
        )
    if seats.needs_games:
        notes += more_games(evidence, seats.games_needed(evidence), "an edge")
    return _with_losers(Finding("Seats", verdict, headline, lines, notes), seats)


def _with_losers(finding: Finding, seats: SeatBalance) -> Finding:
    """Add to a finding about three players whether it survives both kinds of loser."""
    survives = seats.survives_both_losers()
    if survives is None:
        note = untested_loser(seats.entry, seats.group.lineups)
        return replace(finding, notes=[*finding.notes, note]) if note else finding
    loser = "a player who cannot win plays on or gives up"
    if survives:
        suffix = "" if finding.verdict == "unclear" else f", whether {loser}"
        return replace(finding, headline=finding.headline + suffix)
    headline = f"{finding.headline}, but that may depend on whether {loser}"
    return replace(finding, verdict="unclear", headline=headline)


def _remedy_finding(evidence: Evidence, group: VariantGroup, biased_in_base: list[str]) -> Finding:
    remedy = Remedy(group, biased_in_base)
    name = quoted_label(remedy.entry, group.base)
    lineups = list(dict.fromkeys([*remedy.biased, *biased_in_base, *group.lineups]))
    lines = _lines_against_base(group, remedy.entry, lineups)
    if not remedy.is_fairer:
        headline = f"no variant is clearly fairer than the base; the best of them is {name}"
        notes = more_games(evidence, remedy.games_to_narrow(evidence), "a fall in the seat gap")
        return Finding("Remedy", "unclear", headline, lines, notes)

    notes = list(_remedy_notes(evidence, remedy))
    if remedy.biased:
        headline = f"the fairest variant is {name}, but the seats are still uneven"
    elif remedy.is_even:
        headline = f"the variant {name} evens out the seats"
    else:
        headline = f"the variant {name} narrows the gap, and comes closest to fair"
        notes += more_games(evidence, remedy.games_needed(evidence), "an edge")
    if rivals := [quoted_label(entry, group.base) for entry in remedy.rivals]:
        headline += f"; these games cannot tell it from {listed(rivals, 2)}"
        notes.insert(0, "That it is fairer than the base is clear.")
    finding = Finding("Remedy", "unclear" if rivals else "clear", headline, lines, notes)
    return _with_losers(finding, remedy)


def _remedy_notes(evidence: Evidence, remedy: Remedy) -> Iterator[str]:
    """Say what the remedy changes, where its label does not, and what to weigh against it."""
    group, entry = remedy.group, remedy.entry
    changed = changes(entry, group.base)
    if changed and is_named(entry):
        yield f"It sets {format_changes(changed)}."
    head_starts = [
        f"the {side_name(group, side)} {counted(points, 'point')}"
        for side, points in enumerate(changed.get(HANDICAP) or ())
        if points
    ]
    if head_starts:
        yield f"That handicap gives {listed(head_starts)} from the start."
    alternatives = [
        f"{quoted_label(fairest, group.base)} with {lineup}"
        for lineup in remedy.biased[:MAX_LINES]
        if (fairest := group.by_fairness([lineup])[0]) is not entry
    ]
    if alternatives:
        yield f"No one variant suits every bot: the fairest is {listed(alternatives)}."
    measurements = (group.get(entry, group.lineups[0], metric.name) for metric in evidence.metrics)
    effects = [
        f"{metric_phrase(m.metric)} by {signed_with_interval(m.change)}"
        for m in measurements
        if m and m.is_clear and m.metric.name not in FAIRNESS_METRICS
    ]
    if effects:
        yield f"With {group.lineups[0]} it also moves {listed(effects)}."


def _variants_finding(evidence: Evidence, group: VariantGroup) -> Finding:
    worst, *also_biased = least_even(group)
    name = quoted_label(worst.entry, group.base)
    verdict: Verdict
    if worst.biased:
        verdict, headline = "clear", f"in the variant {name}, {_describe_bias(worst)}"
        others = listed(quoted_label(seats.entry, group.base) for seats in also_biased)
        notes = [f"A bias also shows in {others}."] if others else []
    else:
        verdict, headline = "even" if worst.is_even else "unclear", "no variant shows a bias"
        notes = [f"The figures are those of {name}, which looks the least even."]
        if worst.needs_games:
            headline = "these games cannot tell whether any variant has a bias"
            notes += more_games(evidence, worst.games_needed(evidence), "an edge")
    lines = _lines_against_base(group, worst.entry, worst.biased or group.lineups)
    return _with_losers(Finding("Variants", verdict, headline, lines, notes), worst)


def _describe_bias(seats: SeatBalance) -> str:
    (side, is_favoured), *others = seats.outliers()
    if others:
        return "the seats are uneven, in a way that depends on the bots"
    name = side_name(seats.group, side)
    if seats.group.sides == 2:
        return f"the {name} is favoured over the {ORDINALS[1 - side]}"
    return f"the {name} is {'favoured' if is_favoured else 'at a disadvantage'}"


def _seat_line(group: VariantGroup, entry: VariantEntry, lineup: str, ending: str) -> Line:
    """State the seats' shares of the wins. Of two sides, the first's share says it all."""
    if not (seats := group.seats(entry, lineup)):
        return lineup_line(group, lineup, "too few games were played to the end")
    first = f"the {side_name(group, 0)} ({'seats 0 and 2' if group.players == 4 else 'seat 0'})"
    shares = [f"{first} takes {with_interval(seats[0], 'of the wins')}"]
    if group.sides == 3:
        shares += [f"the {ORDINALS[side]} {with_interval(seats[side])}" for side in (1, 2)]
    return lineup_line(group, lineup, listed(shares) + ending, seats[: len(shares)], group.fair)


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


def _skill_findings(group: VariantGroup) -> Iterator[Finding]:
    """Make a headline of the variant that holds most often, and a note of each of the next."""
    if not (judged := hold_by_skill(group)[:MAX_LINES]):
        return
    best, *others = (
        f"{quoted_label(entry, group.base)} {_describe_holds(group, holds)}"
        for entry, holds in judged
    )
    note = (
        f"To hold is to keep every seat's interval within {100 * HOLDS_WITHIN:g} percentage points "
        "of fair. The casual bots are a model, and were not calibrated on people."
    )
    notes = [*(f"{text}." for text in others), note]
    yield Finding("Skill", "measured", f"the variant {best}", [], notes)


def _describe_holds(group: VariantGroup, holds: Sequence[Hold]) -> str:
    """Write, for example, `fails for casual:level=1 and holds from casual:level=3 to master`."""
    spans = []
    for hold, levels in groupby(zip(group.skill_levels, holds, strict=True), lambda pair: pair[1]):
        first, *rest = (bot for bot, _ in levels)
        span = f"from {first} to {rest[-1]}" if rest else f"for {first}"
        spans.append(f"{_HOLD_WORDS[hold]} {span}")
    return listed(spans, len(spans))


# Side effects


def side_effect_findings(evidence: Evidence) -> Iterator[Finding]:
    lines, unchanged = [], []
    for metric, clear in clear_changes(evidence).items():
        if not clear:
            unchanged.append(metric_phrase(metric))
            continue
        largest, count = clear[0], len({measurement.variant for measurement in clear})
        name = quoted_label(evidence.runs.entries[largest.variant], evidence.base)
        text = (
            f"{metric_title(metric)} moves in {counted(count, 'variant')}, "
            f"{f'most in {name}' if count > 1 else name}: with {largest.lineup} it is "
            f"{value_only(largest)}, a change of {signed_with_interval(largest.change)}."
        )
        lines.append(Line(text))
    if lines:
        notes = [f"No change shows in {listed(unchanged)}."] if unchanged else []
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
