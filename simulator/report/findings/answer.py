"""The three sentences with which a report opens."""

from collections import defaultdict
from collections.abc import Sequence

from simulator.analysis.evidence import Evidence
from simulator.report.findings.finding import Finding
from simulator.words import counted, listed

_SENTENCES = 3


def answer_of(evidence: Evidence, findings: Sequence[Finding]) -> list[str]:
    """One for each of the first topics. Where they are too few, what the report rests on."""
    by_topic = defaultdict(list)
    for finding in findings:
        if not finding.is_minor:
            by_topic[finding.topic].append(finding)
    bots = listed((bot.name for bot in evidence.base.bots), 4)
    grounds = [
        f"This rests on {counted(evidence.games.total(), 'game')} of {bots}.",
        "Other players may give another answer.",
    ]
    return [*map(_sentence, by_topic.values()), *grounds][:_SENTENCES]


def _sentence(findings: Sequence[Finding]) -> str:
    first, *rest = findings
    if rest:  # one for each number of players, or for each bot
        return "; ".join([first.headline, *(_within(each.headline) for each in rest)]) + "."
    if first.in_brief:
        return first.in_brief
    if not first.lines:
        return f"{first.headline}."
    return f"{first.headline}: {_within(first.lines[0].text)}"


def _within(sentence: str) -> str:
    """A name keeps its capital."""
    is_ours = sentence.startswith(("When ", "With ", "In ", "An "))
    return sentence[0].lower() + sentence[1:] if is_ours else sentence
