"""What `tune` picked, and whether fresh deals bear it out."""

from collections.abc import Iterator

from simulator.analysis.evidence import Evidence
from simulator.analysis.evidence.axes import label
from simulator.analysis.standings import Judgement, TargetReading
from simulator.report.findings.finding import Finding, Line, Verdict
from simulator.report.phrases import Estimated, figure, name_of
from simulator.words import counted

_OUTCOMES: dict[Judgement | None, tuple[Verdict, str]] = {
    "meets": ("found", ", and fresh deals confirm that it meets the target"),
    "misses": ("measured", ", but on fresh deals it misses the target"),
    "undecided": ("open", ", but its fresh deals cannot tell whether it meets the target"),
    None: ("measured", " as the best that it found"),
}
_RELATIONS = {"meets": "which meets", "misses": "which misses", "undecided": "too near to judge by"}


def on_tuning(evidence: Evidence) -> Iterator[Finding]:
    if not (tuning := evidence.tuning):
        return
    winner, games, complete, standing = tuning
    verdict, outcome = _OUTCOMES[standing.judgement if standing else None]
    lines = [_target_line(reading) for reading in (standing.readings if standing else ())]
    notes = [
        f"The confirmation has {counted(games, 'game')}{' so far' * (not complete)}, on deals "
        "that had no say in the pick. Each figure is that of the bot furthest from its target."
    ]
    headline = f"The search picked “{label(winner, evidence.run.entries[0])}”{outcome}"
    yield Finding("Tuning", verdict, headline, lines, notes)


def _target_line(reading: TargetReading) -> Line:
    target = reading.target
    of = f" of {reading.key}" * (reading.key is not None)
    shown = figure(Estimated(target.metric, reading.value, reading.low, reading.high))
    within = f", to within {target.tolerance:g}" * bool(target.tolerance and not target.direction)
    relation = _RELATIONS[reading.judgement] if reading.judgement else "for"
    return Line(
        f"With {reading.lineup}, {name_of(target.metric)}{of} is {shown}, {relation} "
        f"{target}{within}."
    )
