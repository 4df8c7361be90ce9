"""Which findings a report has and in what order, and the answer that opens it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.ideas import Idea
from simulator.analysis.intervals import MIN_DEALS
from simulator.analysis.learning import is_provisional
from simulator.report.findings import bots, fairness, people, play
from simulator.report.findings.finding import Finding, Line
from simulator.report.findings.ideas import answer_on

#: In a report on ideas, these topics come before the cards, and the others describe the base.
LEADING_TOPICS = ("Caution", "Forfeits", "Tuning", "People", "Parameters")
_OPENING_TOPICS = 3


def all_findings(evidence: Evidence) -> list[Finding]:
    """Return the findings, starting with what the run was played to learn."""
    if findings := list(_findings(evidence)):
        return findings
    advice = Line(f"An interval needs {MIN_DEALS} deals, and about 1,000 give a first look.")
    return [Finding("Games", "unclear", "There are too few games to tell anything", [advice])]


def opening(
    evidence: Evidence, findings: Sequence[Finding], ideas: Sequence[list[Idea]]
) -> list[str]:
    """Return the report's headline, and then the sentences that go with it.

    `ideas` has those of each group that has any.
    """
    by_topic = defaultdict(list)
    for finding in findings:
        if not finding.is_minor:
            by_topic[finding.topic].append(f"{finding.headline}.")
    if not ideas:
        topics = list(by_topic.values())[:_OPENING_TOPICS]
        return [*topics[0], *map(" ".join, topics[1:])]

    answers = [(some[0].group, answer_on(evidence, some)) for some in ideas]
    groups_by_verdict = defaultdict(list)
    for group, (verdict, *_) in answers:
        groups_by_verdict[verdict].append(group)
    verdicts = [f"{fairness.in_groups(evidence, g, v)}." for v, g in groups_by_verdict.items()]
    support = answers[0][1][1:] if len(answers) == 1 else []
    if by_topic["Tuning"]:  # a search's few games of its losers could mislead
        verdicts, support = by_topic["Tuning"], []
    if any(is_provisional(entry) for group in evidence.groups for entry in group.entries):
        verdicts[0] = f"Provisional: {verdicts[0]}"
    beaten = [
        sentence for sentence in by_topic["Caution"] if not sentence.startswith("Provisional")
    ]
    return [
        *verdicts,
        " ".join(by_topic["Seats"] + support[:1]),
        *support[1:],
        *beaten,
        *by_topic["People"],
    ]


def _findings(evidence: Evidence) -> Iterator[Finding]:
    for doubt in evidence.doubts:
        headline, _, rest = doubt.removesuffix(".").partition(". ")
        yield Finding("Caution", "unclear", headline, [], [f"{rest}."] * bool(rest))
    yield from bots.forfeit_findings(evidence)
    if evidence.base.beaten_by:
        return
    yield from fairness.tuning_findings(evidence)

    about_bots = [*bots.parameter_findings(evidence), *bots.ranking_findings(evidence)]
    about_seats = [fairness.seat_finding(evidence, group) for group in evidence.groups]
    about_seats += people.people_findings(evidence)
    if any(group.self_play for group in evidence.groups):
        yield from about_seats + about_bots
    else:
        yield from about_bots + about_seats
    if evidence.base_group:
        yield from play.play_findings(evidence.base_group, evidence.own_metrics)
