"""Over which range of skill a remedy holds."""

from collections.abc import Iterator
from itertools import groupby

from simulator.analysis.evidence import Evidence, Family
from simulator.analysis.evidence.axes import label
from simulator.analysis.evidence.ladder import rungs_of, with_the_same_bots
from simulator.records.manifest import VariantEntry
from simulator.report.findings import seats
from simulator.report.findings.finding import MAX_LINES, Finding, Line
from simulator.words import listed

#: A remedy holds for a bot if every seat's interval lies within this of the fair share, and fails
#: if one lies wholly beyond.
HOLDS_WITHIN = 0.05
_VERDICTS = ("holds", "fails", "cannot be told")


def on_skill(evidence: Evidence, family: Family) -> Iterator[Finding]:
    rungs = rungs_of(family)
    others = [e for e in evidence.by_fairness(family, rungs) if with_the_same_bots(family, e)]
    verdicts = {
        label(entry, family.base): [_verdict(evidence, family, entry, bot) for bot in rungs]
        for entry in others
        if entry is not family.base
    }
    if not rungs or not verdicts:
        return
    shown = sorted(verdicts, key=lambda name: -verdicts[name].count("holds"))[:MAX_LINES]
    lines = []
    for name in shown:
        spans = ((each, _spans(rungs, verdicts[name], each)) for each in _VERDICTS)
        lines.append(Line(f"“{name}” {'; '.join(f'{each} {s}' for each, s in spans if s)}."))
    if holds := _spans(rungs, verdicts[shown[0]], "holds"):
        headline = f"the variant “{shown[0]}” holds {holds}"
    else:
        headline = "no variant is shown to hold at any level of skill"
    notes = [
        f"To hold is to keep every seat's interval within {100 * HOLDS_WITHIN:g} percentage points "
        "of fair. The casual bots are a model, and were not calibrated on people."
    ]
    headline = seats.for_family(evidence, family, headline)
    in_brief = seats.for_family(evidence, family, f"the variant {lines[0].text}") if holds else ""
    yield Finding("Skill", "measured", headline, lines, notes, in_brief=in_brief)


def _verdict(evidence: Evidence, family: Family, entry: VariantEntry, bot: str) -> str:
    each = evidence.seats(family, entry, bot)
    if seats.largest_edge(evidence, family, entry, [bot]) <= HOLDS_WITHIN:
        return "holds"
    beyond = any(max(s.low - family.fair, family.fair - s.high) > HOLDS_WITHIN for s in each)
    return "fails" if beyond else "cannot be told"


def _spans(rungs: list[str], verdicts: list[str], wanted: str) -> str:
    """`from casual:level=1 to expert and for master`."""
    runs = groupby(zip(rungs, verdicts, strict=True), key=lambda rung: rung[1])
    spans = ([bot for bot, _ in run] for verdict, run in runs if verdict == wanted)
    return listed(f"from {s[0]} to {s[-1]}" if s[1:] else f"for {s[0]}" for s in spans)
