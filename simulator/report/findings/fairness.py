"""Findings on the seats, and on the winner of a `tune`."""

from collections.abc import Iterator, Sequence

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.fairness import SeatBalance
from simulator.analysis.evidence.measurements import Figure, VariantGroup
from simulator.analysis.losers import untested_loser
from simulator.analysis.targets import TargetReading
from simulator.records.labels import ORDINALS
from simulator.report.findings.finding import (
    MAX_LINES,
    Finding,
    Line,
    Verdict,
    lineup_line,
    more_games,
    seat_names,
)
from simulator.report.wording import metric_phrase, percent, rules_name, side_name, with_interval
from simulator.words import capital, counted, listed

_LOSER = "a player who cannot win plays on or gives up"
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


def seat_finding(evidence: Evidence, group: VariantGroup) -> Finding:
    """Judge the seats of a group's base."""
    seats = SeatBalance(group, group.base)
    verdict: Verdict
    if seats.biased:
        verdict, headline = "clear", _describe_bias(seats)
    elif seats.is_even:
        within = percent(max(seats.max_edge, 0.001))
        verdict, headline = "even", f"the seats are even, to within {within} wins in 100"
    else:
        verdict, headline = "unclear", "these games cannot tell whether the seats are even"
    survives = seats.survives_both_losers()
    if survives is False:
        verdict, headline = "unclear", f"{headline}, but {loser_clause(seats, 'that')}"
    elif survives and verdict != "unclear":
        headline += f", whether {_LOSER}"
    if len(evidence.games) > 1:
        headline = f"under {rules_name(evidence.runs, group.base)}, {headline}"
    lines = [_seat_line(seats, lineup) for lineup in (seats.biased + seats.unclear)[:MAX_LINES]]
    notes = list(_seat_notes(evidence, seats))
    return Finding("Seats", verdict, in_groups(evidence, [group], headline), lines, notes)


def in_groups(evidence: Evidence, groups: Sequence[VariantGroup], text: str) -> str:
    """Begin a sentence with these groups' numbers of players, if the report has several."""
    players = listed(group.players for group in groups)
    return f"With {players} players, {text}" if len(evidence.groups) > 1 else capital(text)


def _describe_bias(seats: SeatBalance) -> str:
    (side, is_favoured), *others = set(map(seats.outlier, seats.biased))
    if others:
        return "the seats are uneven, in a way that depends on the bots"
    name = side_name(seats.group, side)
    return f"the {name} is {'favoured' if is_favoured else 'at a disadvantage'}"


def loser_clause(seats: SeatBalance, subject: str) -> str:
    """Say whether a finding on three players survives both kinds of loser, if both played."""
    survives = seats.survives_both_losers()
    if survives is None:
        return ""
    return f"{subject} {'holds' if survives else 'may depend on'} whether {_LOSER}"


def _seat_notes(evidence: Evidence, seats: SeatBalance) -> Iterator[str]:
    group = seats.group
    yield f"Fair is {'33.3% each' if group.sides == 3 else '50%'}, and a draw is a shared win."
    if len(group.lineups) > MAX_LINES:
        kind = "bots" if group.self_play else "tables of bots"
        yield f"A bias shows for {len(seats.biased)} of {len(group.lineups):,} {kind}."
    if not group.self_play:
        yield (
            "Between different bots, strength masks a seat's advantage, as the stronger wins from "
            'any seat. To measure it in full, play with schedule = "self-play" or "all".'
        )
    if seats.needs_games:
        yield from more_games(evidence, seats.games_needed(evidence), "an edge of {}")
    if note := untested_loser(seats.entry, group.lineups):
        yield note


def _seat_line(balance: SeatBalance, lineup: str) -> Line:
    """State the seats' shares of the wins. Of two sides, the first's share says it all."""
    group = balance.group
    if not (seats := group.seats(balance.entry, lineup)):
        return lineup_line(group, lineup, "too few games were played to the end")
    shares = [f"the {side_name(group, 0)} takes {with_interval(seats[0], 'of the wins')}"]
    if group.sides == 3:
        shares += [f"the {ORDINALS[side]} {with_interval(seats[side])}" for side in (1, 2)]
    text = listed(shares) + ", which these games cannot tell from fair" * (
        lineup in balance.unclear
    )
    names = seat_names(group.sides)
    return lineup_line(group, lineup, text, seats[: len(shares)], group.fair, names)


def tuning_findings(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.tuning:
        return
    winner, games, is_complete, standing = evidence.tuning
    verdict, outcome = _TUNING_OUTCOMES[standing.judgement if standing else None]
    headline = f"The search picked {rules_name(evidence.runs, winner)}{outcome}"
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
