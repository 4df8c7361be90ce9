"""Findings on people's games: whether they bear the bots out, and how little they can show."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Figure
from simulator.analysis.evidence.people import Agreement, Match, Playtest, matches, playtests
from simulator.records.labels import ORDINALS
from simulator.records.manifest import HUMAN, VariantEntry
from simulator.report.findings.finding import MAX_LINES, Finding, Line, Verdict, seat_names
from simulator.report.wording import (
    rough_count,
    roughly,
    rules_name,
    true_minus,
    value_only,
    with_interval,
)
from simulator.words import counted, listed

_AGREEMENTS: dict[Agreement, tuple[Verdict, str]] = {
    "agree": ("measured", "agree with the bots'"),
    "may differ": ("unclear", "look unlike the bots', which may be chance"),
    "differ": ("clear", "differ from the bots'"),
}
_NO_BOTS = "No bot played itself under the same rules, so there is nothing to compare with."


def people_findings(evidence: Evidence) -> Iterator[Finding]:
    # Where only people played, and enough of them, their seats are judged as a bot's are.
    judged = [group.base for group in evidence.groups if HUMAN in group.lineups]
    tests = (test for test in playtests(evidence) if test.entry not in judged)
    yield from (_playtest_finding(evidence, test) for test in islice(tests, MAX_LINES))
    yield from (_match_finding(evidence, match) for match in islice(matches(evidence), MAX_LINES))


def _playtest_finding(evidence: Evidence, test: Playtest) -> Finding:
    rules = test.entry.parsed_rules()
    fair, first = 1 / rules.sides, "first team" if rules.players == 4 else "first seat"
    is_few = test.games < test.games_needed
    verdict: Verdict = "unclear"
    if test.agreement is None:
        headline = f"the {first} took {roughly(test.seats[0])} of the wins"
    elif test.agreement == "agree" and is_few:
        headline = "the seats' wins do not contradict the bots'"
    else:
        verdict, relation = _AGREEMENTS[test.agreement]
        headline = f"the seats' wins {relation}"
    headline += ", but so few games show little" * (is_few and test.agreement in ("agree", None))

    shown, names = slice(1 if rules.sides == 2 else 3), seat_names(rules.sides)
    seats = test.seats[shown]
    shares = [f"the {first} takes {with_interval(seats[0], 'of the wins')}"]
    shares += [f"the {ORDINALS[n]} {with_interval(seats[n])}" for n in range(1, len(seats))]
    lines = [Line(f"Between people, {listed(shares)}.", seats, fair, names)]
    for bot in test.bots[:MAX_LINES]:
        figures = listed(map(value_only, bot.seats[shown]))
        fit = "fits" if bot.has_like_seats else "does not fit"
        text = f"When {bot.name} plays itself: {figures}, which {fit} people's range."
        lines.append(Line(text, bot.seats[shown], fair, names))
    scores = {bot.name: bot.score for bot in test.bots}
    lines.append(_most_like("A side's mean score", test.score, scores))

    notes = []
    if is_few:
        notes.append(
            f"{_how_little(seats[0])} To show a seat that is {test.edge * 100:.0f} wins in 100 "
            f"from fair takes about {rough_count(test.games_needed)} games."
        )
    guide = "A score is only a rough guide to skill, since a good player also spoils the other's."
    notes.append(guide if test.bots else _NO_BOTS)
    opening = _opening(evidence, test.entry, test.games, "between people")
    return Finding("People", verdict, f"{opening}, {headline}", lines, notes)


def _match_finding(evidence: Evidence, match: Match) -> Finding:
    opening = _opening(evidence, match.entry, match.games, f"against {match.opponent}")
    fair = 1 / match.entry.parsed_rules().sides
    lines = [
        Line(f"People take {with_interval(match.share, 'of the wins')}.", [match.share], fair),
        _most_like(f"People's mean lead over {match.opponent}", match.margin, match.bots),
    ]
    notes = [
        _how_little(match.share),
        "Games against a bot mix skill with the seat's advantage, so they do not test the seats.",
    ]
    headline = f"{opening}, people took {roughly(match.share)} of the wins"
    return Finding("People", "measured", headline, lines, notes)


def _opening(evidence: Evidence, entry: VariantEntry, games: int, who: str) -> str:
    alike = next(each for each in (evidence.base, entry) if each.rules == entry.rules)
    under = f" under {rules_name(evidence.runs, alike)}" * (len(evidence.games) > 1)
    return f"In {counted(games, 'game')} {who}{under}"


def _how_little(share: Figure) -> str:
    low, high = (roughly(share, end) for end in (share.low, share.high))
    return f"From these games, the true share may be anything from {low} to {high}."


def _most_like(subject: str, people: Figure, bots: Mapping[str, float]) -> Line:
    """Say which bot people's points are most like. `bots` has their own, the nearest first."""

    def points(value: float) -> str:
        return true_minus(f"{value:z.1f}")

    text = f"{subject} is {points(people.value)} points"
    if math.isfinite(people.low):
        text += f" ({points(people.low)} to {points(people.high)})"
    if not bots:
        return Line(f"{text}.")
    names = {f"{bot} ({points(value)})": value for bot, value in bots.items()}
    nearest, *others = names
    alike = [name for name in names if people.low <= names[name] <= people.high]
    text += f". That is most like {nearest}"
    if not alike:
        text += f", though clearly {'lower' if people.value < names[nearest] else 'higher'}"
    elif alike[1:]:
        text += f", but these games cannot rule out {listed(alike[1:], MAX_LINES)}"
    elif others:
        text += f", and unlike {listed(others, MAX_LINES)}"
    else:
        text += ", the only bot to compare with"
    return Line(f"{text}.")
