"""Which findings a report has and in what order, and the three sentences that open it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.intervals import MIN_DEALS
from simulator.report.findings import bots, fairness, play
from simulator.report.findings.finding import Finding, Line
from simulator.words import counted, listed

_OPENING_SENTENCES = 3


def all_findings(evidence: Evidence) -> list[Finding]:
    """Return the findings, starting with what the run was played to learn."""
    if findings := list(_findings(evidence)):
        return findings
    advice = Line(f"An interval needs {MIN_DEALS} deals, and about 1,000 give a first look.")
    return [Finding("Games", "unclear", "There are too few games to tell anything", [advice])]


def opening_sentences(evidence: Evidence, findings: Sequence[Finding]) -> list[str]:
    """Sum up the first topics in a sentence each. If they are few, say what the report rests on."""
    by_topic = defaultdict(list)
    for finding in findings:
        if not finding.is_minor:
            by_topic[finding.topic].append(finding)
    names = listed((bot.name for bot in evidence.base.bots), 4)
    sentences = [
        *map(_sum_up, by_topic.values()),
        f"This rests on {counted(evidence.games.total(), 'game')} of {names}.",
        "Other players may give another answer.",
    ]
    return sentences[:_OPENING_SENTENCES]


def _findings(evidence: Evidence) -> Iterator[Finding]:
    for doubt in evidence.doubts:
        headline, _, rest = doubt.removesuffix(".").partition(". ")
        yield Finding("Bots' skill", "unclear", headline, [], [f"{rest}."] * bool(rest))
    yield from bots.forfeit_findings(evidence)
    if evidence.base.beaten_by:
        return
    yield from fairness.tuning_findings(evidence)

    about_bots = [*bots.parameter_findings(evidence), *bots.ranking_findings(evidence)]
    about_fairness = [
        finding
        for group in evidence.groups
        for finding in fairness.fairness_findings(evidence, group)
    ]
    if any(group.self_play for group in evidence.groups):
        yield from about_fairness + about_bots
    else:
        yield from about_bots + about_fairness

    yield from fairness.side_effect_findings(evidence)
    if evidence.base_group:
        yield from play.play_findings(evidence.base_group, evidence.own_metrics)


def _sum_up(findings: Sequence[Finding]) -> str:
    """Make one sentence of a topic's findings. It has one for each number of players, or bot."""
    first, *rest = findings
    if rest or not first.lines:
        return "; ".join([first.headline, *(_as_clause(other.headline) for other in rest)]) + "."
    return f"{first.headline}: {_as_clause(first.lines[0].text)}"


def _as_clause(sentence: str) -> str:
    """Put the first letter in lower case, unless it may belong to a bot's name."""
    if sentence.startswith(("When ", "With ", "In ", "An ")):
        return sentence[0].lower() + sentence[1:]
    return sentence
