"""What a run shows, in sentences. Nothing here knows how they are laid out."""

from simulator.analysis.evidence import Evidence
from simulator.analysis.evidence.claims import Claims
from simulator.analysis.intervals import MIN_DEALS
from simulator.report.findings import bots, ladder, play, seats, tactics, tuning, variants
from simulator.report.findings.finding import Finding, Line


def findings_of(evidence: Evidence, claims: Claims) -> list[Finding]:
    """What the run was played to learn comes first."""
    on_bots = [*bots.on_parameters(evidence, claims), *bots.on_ranking(evidence, claims)]
    on_fairness = [
        finding
        for family in evidence.families
        for finding in (
            seats.on_seats(evidence, claims, family),
            *variants.on_fairest(evidence, claims, family),
            *ladder.on_skill(evidence, family),
        )
    ]
    self_play = any(family.self_play for family in evidence.families)
    found = [
        *bots.on_forfeits(evidence),
        *tuning.on_tuning(evidence),
        *(on_fairness + on_bots if self_play else on_bots + on_fairness),
        *variants.on_effects(evidence, claims),
        *play.on_own_metrics(evidence),
        *tactics.on_smarties(evidence),
        *play.on_tension(evidence),
        *tactics.on_openings(evidence, claims),
        *tactics.on_colours(evidence, claims),
        *tactics.on_tiles(evidence, claims),
        *play.on_luck(evidence),
    ]
    too_few = Line(f"An interval needs {MIN_DEALS} deals, and about 1,000 give a first look.")
    return found or [
        Finding("Games", "open", "There are too few games to tell anything", [too_few])
    ]
