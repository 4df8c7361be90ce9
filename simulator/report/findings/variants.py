"""Which variant is the fairest, and what else the variants change."""

from collections.abc import Iterator
from dataclasses import replace

from simulator.analysis.evidence import Evidence, Family, Reading
from simulator.analysis.evidence.axes import HANDICAP, bot_of, changes, is_named, label, spelt
from simulator.analysis.evidence.claims import Claims
from simulator.analysis.metrics import METRICS
from simulator.records.manifest import VariantEntry
from simulator.report.findings import seats
from simulator.report.findings.finding import MAX_LINES, Finding, Line, Verdict
from simulator.report.phrases import (
    bare,
    change,
    figure,
    name_of,
    roughly,
    seat_name,
    title_of,
)
from simulator.words import counted, listed


def on_fairest(evidence: Evidence, claims: Claims, family: Family) -> Iterator[Finding]:
    # Another bot is no remedy: where it can, this judges the rules with the base's bots.
    bots = {
        e.variant: [bool(bot_of(key)) for key in changes(e, family.base)] for e in family.others
    }
    others = [e for e in family.others if not any(bots[e.variant])] or [
        e for e in family.others if not all(bots[e.variant])
    ]
    if others and not _is_tuned_for_fairness(evidence):
        family = replace(family, others=tuple(others))
        biased = _biased(claims, family, family.base)
        yield (
            _on_remedy(evidence, claims, family, biased)
            if biased
            else _on_harm(evidence, claims, family)
        )


def _is_tuned_for_fairness(evidence: Evidence) -> bool:
    """The search has then judged the variants, and its few games of the others could mislead."""
    standing = evidence.tuning and evidence.tuning.standing
    targets = (reading.target.metric.name for reading in standing.readings) if standing else ()
    return not {"seat_gap", "first_seat_result", "seat_result"}.isdisjoint(targets)


def on_effects(evidence: Evidence, claims: Claims) -> Iterator[Finding]:
    """For each metric, the largest difference that stands."""
    families = [family for family in evidence.families if family.others]
    lines, unmoved = [], []
    for metric in (m for m in (*evidence.metrics, METRICS["skill"]) if m.name != "seat_gap"):
        compared = [
            (reading, entry, family)
            for family in families
            for entry in family.others
            for lineup in (family.mixed if metric.name == "skill" else family.lineups)
            for reading in evidence.readings(entry, lineup, metric.name)
        ]
        if standing := [found for found in compared if found[0] in claims.variants]:
            reading, entry, family = max(standing, key=lambda found: abs(found[0].difference or 0))
            count = len({found[0].variant for found in standing})
            players = f" and {family.players} players" * (len(evidence.families) > 1)
            lines.append(
                Line(
                    f"{title_of(metric)} moves in {counted(count, 'variant')}"
                    f"{', most in' if count > 1 else ','} {_quoted(entry, family)}: with "
                    f"{reading.lineup}{players} it is {bare(reading)}, a change of "
                    f"{change(reading)}."
                )
            )
        elif compared:
            unmoved.append(name_of(metric))
    if lines:
        notes = [f"No change shows in {listed(unmoved)}."] * bool(unmoved)
        yield Finding(
            "Side effects", "found", "What the variants change", lines, notes, is_minor=True
        )


def _on_remedy(evidence: Evidence, claims: Claims, family: Family, biased: list[str]) -> Finding:
    """The base favours a seat with these lineups. Does a variant mend that?"""
    ranked = evidence.by_fairness(family)
    best = next(entry for entry in ranked if entry is not family.base)
    gaps = [gap for lineup in biased if (gap := evidence.reading(best, lineup, "seat_gap"))]
    narrowed = [gap for gap in gaps if gap in claims.variants and (gap.difference or 0) < 0]
    still = _biased(claims, family, best)
    reach = seats.largest_edge(evidence, family, best, list(family.lineups))
    name, notes = _quoted(best, family), []
    verdict: Verdict = "found"
    first = evidence.reading(best, biased[0], "first_seat_result")
    if not narrowed and ranked[0] is best and first and first in claims.variants:
        # A seat's gain is far easier to show than a smaller gap, which it may have overshot.
        verdict, headline = "open", f"the variant {name} looks the fairest so far"
        notes = [
            f"With {first.lineup} it clearly moves {name_of(first.metric)}, by "
            f"{change(first)}, but the gap that is left is uncertain."
        ]
        notes = [*_on_changes(family, best), *notes, *_games_for_gap(evidence, claims, best, gaps)]
    elif not narrowed or ranked[0] is family.base:
        verdict, headline = "open", "no variant is clearly fairer than the base"
        notes = [f"The figures are those of {name}, which comes closest."]
        notes += _games_for_gap(evidence, claims, best, gaps)
    elif still:
        headline = f"the fairest variant is {name}, but the seats are still uneven"
    elif reach <= seats.EVEN_WITHIN and family.self_play:
        headline = f"the variant {name} evens out the seats"
    else:
        headline = f"the variant {name} narrows the gap, and comes closest to fair"
        notes = [seats.games_needed(evidence, claims, family, best, list(family.lineups))]

    shown = list(dict.fromkeys([*still, *biased, *family.lineups]))[:MAX_LINES]
    lines = [_against_base(evidence, family, best, lineup) for lineup in shown]
    if verdict == "found":
        notes = [
            *_on_changes(family, best),
            *_on_choice(evidence, claims, family, best, still),
            *notes,
        ]
        if rivals := _rivals(evidence, family, best):
            verdict = "open"
            headline += f"; these games cannot tell it from {listed(rivals, 2)}"
            notes.insert(0, "That it is fairer than the base is clear.")
    return Finding("Remedy", verdict, seats.for_family(evidence, family, headline), lines, notes)


def _rivals(evidence: Evidence, family: Family, best: VariantEntry) -> list[str]:
    """The other variants that may be as fair."""
    _, most = evidence.worst_gap(best, family.lineups)
    return [
        _quoted(entry, family)
        for entry in evidence.by_fairness(family)
        if entry is not best and entry is not family.base
        if evidence.worst_gap(entry, family.lineups)[0] <= most
    ]


def _on_changes(family: Family, best: VariantEntry) -> Iterator[str]:
    changed = changes(best, family.base)
    if changed and is_named(best):
        yield f"It sets {spelt(changed)}."
    starts = [
        f"{seat_name(family, side)} {counted(points, 'point')}"
        for side, points in enumerate(changed.get(HANDICAP) or ())
        if points
    ]
    if starts:
        yield f"That handicap gives {listed(starts)} from the start."


def _on_choice(
    evidence: Evidence, claims: Claims, family: Family, best: VariantEntry, still: list[str]
) -> Iterator[str]:
    own_best = {lineup: evidence.by_fairness(family, [lineup])[0] for lineup in still[:MAX_LINES]}
    if apart := [
        f"{_quoted(e, family)} with {one}" for one, e in own_best.items() if e is not best
    ]:
        yield f"No one variant suits every bot: the fairest is {listed(apart)}."
    side_effects = [
        f"{name_of(metric)} by {change(reading)}"
        for metric in evidence.metrics
        if metric.name not in ("first_seat_result", "seat_gap")
        and (reading := evidence.reading(best, family.lineups[0], metric.name))
        and reading in claims.variants
    ]
    if side_effects:
        yield f"With {family.lineups[0]} it also moves {listed(side_effects)}."
    if len(family.others) > 1 and evidence.run.folders[0].manifest.command != "tune":
        yield (
            f"Being picked from {len(family.others):,} flatters it a little; the tune command "
            "confirms its pick on fresh deals."
        )


def _on_harm(evidence: Evidence, claims: Claims, family: Family) -> Finding:
    """The base shows no bias. Does a variant bring one in?"""
    worst_first = [e for e in reversed(evidence.by_fairness(family)) if e is not family.base]
    harmful = [(e, biased) for e in worst_first if (biased := _biased(claims, family, e))]
    verdict: Verdict
    if harmful:
        worst, lineups = harmful[0]
        who = seats.favoured(evidence, family, worst, lineups)
        verdict, headline = "found", f"in the variant {_quoted(worst, family)}, {who}"
        others = listed(_quoted(entry, family) for entry, _ in harmful[1:])
        notes = [f"A bias also shows in {others}."] * bool(others)
    else:
        lineups = list(family.lineups)
        measured = (e for e in worst_first if evidence.seats(family, e, lineups[0]))
        worst = next(measured, family.base)
        verdict, headline = "open", "no variant shows a bias"
        notes = [f"The figures are those of {_quoted(worst, family)}, which looks the least even."]
        if seats.largest_edge(evidence, family, worst, lineups) <= seats.EVEN_WITHIN:
            verdict = "absent" if family.self_play else "open"
        else:
            headline = "these games cannot tell whether any variant has a bias"
            notes.append(seats.games_needed(evidence, claims, family, worst, lineups))
    lines = [_against_base(evidence, family, worst, lineup) for lineup in lineups[:MAX_LINES]]
    return Finding("Variants", verdict, seats.for_family(evidence, family, headline), lines, notes)


def _against_base(evidence: Evidence, family: Family, entry: VariantEntry, lineup: str) -> Line:
    metric = "first_seat_result" if family.sides == 2 else "seat_gap"
    now, before = (evidence.reading(e, lineup, metric) for e in (entry, family.base))
    more = ""
    if now and before:
        gap = f"; {name_of(now.metric)} is {figure(now)}" * (family.sides == 3)
        more = f"{gap}, against {bare(before)} in the base"
    return seats.seat_line(evidence, family, entry, lineup, more)


def _games_for_gap(
    evidence: Evidence, claims: Claims, entry: VariantEntry, gaps: list[Reading]
) -> Iterator[str]:
    """What would show that the gap narrows, where it may."""
    open_gaps = (g for g in gaps if g not in claims.variants and (g.difference_low or 0) < 0)
    if gap := next(open_gaps, None):
        effect = max(-(gap.difference or 0), 0.02)
        growth = claims.variants.growth(gap.difference_low or 0, gap.difference_high or 0, effect)
        if growth > 1:
            games = evidence.games[entry.variant]
            yield (
                f"About {roughly(games * growth)} games a variant, where this run has {games:,}, "
                f"would show a gap that is {100 * effect:.1f} percentage points narrower."
            )


def _biased(claims: Claims, family: Family, entry: VariantEntry) -> list[str]:
    return [lineup for lineup in family.lineups if claims.is_biased(family, entry, lineup)]


def _quoted(entry: VariantEntry, family: Family) -> str:
    return f"“{label(entry, family.base)}”"
