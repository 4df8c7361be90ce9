"""Whether a seat is favoured."""

from collections.abc import Iterator

from simulator.analysis.evidence import Evidence, Family, Reading
from simulator.analysis.evidence.axes import PLAYERS, changes, spelt
from simulator.analysis.evidence.claims import Claims
from simulator.records.manifest import VariantEntry
from simulator.report.findings.finding import MAX_LINES, Finding, Gauge, Line, Verdict
from simulator.report.phrases import figure, percent, playing, roughly, seat_name, seat_numbers
from simulator.words import capital, counted, listed

#: Seats are called even when every interval lies within this of the fair share.
EVEN_WITHIN = 0.02


def on_seats(evidence: Evidence, claims: Claims, family: Family) -> Finding:
    base, lineups = family.base, family.lineups
    biased = [lineup for lineup in lineups if claims.is_biased(family, base, lineup)]
    unclear = [lineup for lineup in lineups if lineup not in biased]
    reach = largest_edge(evidence, family, base, unclear)
    verdict: Verdict
    if biased:
        verdict, headline = "found", favoured(evidence, family, base, biased)
    elif reach <= EVEN_WITHIN and family.self_play:
        within = percent(max(reach, 0.001))
        verdict, headline = "absent", f"the seats are even, to within {within} percentage points"
    else:
        verdict, headline = "open", "these games cannot tell whether the seats are even"

    shown = (biased + unclear)[:MAX_LINES]
    lines = []
    for lineup in shown:
        doubt = ", which these games cannot tell from fair" * (lineup in unclear)
        lines.append(seat_line(evidence, family, base, lineup, doubt))
    notes = list(_notes(evidence, family, len(biased)))
    if unclear and reach > EVEN_WITHIN:
        notes.append(games_needed(evidence, claims, family, base, unclear))
    return Finding("Seats", verdict, for_family(evidence, family, headline), lines, notes)


def for_family(evidence: Evidence, family: Family, headline: str) -> str:
    """A headline, with the number of players where the run has several."""
    return (
        f"With {family.players} players, {headline}" if evidence.families[1:] else capital(headline)
    )


def favoured(evidence: Evidence, family: Family, entry: VariantEntry, biased: list[str]) -> str:
    """Who gains and who loses, where these lineups have shown a bias."""
    results = [[seat.value for seat in evidence.seats(family, entry, one)] for one in biased]
    best, worst = ({own.index(pick(own)) for own in results} for pick in (max, min))
    if len(best) > 1 and len(worst) > 1:
        return "which seat is favoured depends on the bots"
    if family.sides == 2:
        return (
            f"{seat_name(family, min(best))} is favoured over the {('second', 'first')[min(best)]}"
        )
    # Of three seats, only the one that lies furthest from fair is sure to differ from it.
    edges = [max(enumerate(own), key=lambda seat: abs(seat[1] - family.fair)) for own in results]
    if len(found := {(side, value > family.fair) for side, value in edges}) > 1:
        return "the seats are not even"
    side, gains = found.pop()
    return f"{seat_name(family, side)} is {'favoured' if gains else 'at a disadvantage'}"


def seat_line(
    evidence: Evidence, family: Family, entry: VariantEntry, lineup: str, more: str = ""
) -> Line:
    if not (seats := evidence.seats(family, entry, lineup)):
        return Line(f"{playing(family, lineup)}, too few games were played to the end.")
    first = f"{seat_name(family, 0)} ({seat_numbers(family, 0)})"
    shares = [f"{first} takes {figure(seats[0], ' of the wins')}"]
    if family.sides == 3:
        shares += [f"the second {figure(seats[1])}", f"the third {figure(seats[2])}"]
    shown = seats[:1] if family.sides == 2 else seats
    gauges = [Gauge(seat.value, seat.low, seat.high, family.fair) for seat in shown]
    return Line(f"{playing(family, lineup)}, {listed(shares)}{more}.", gauges)


def largest_edge(
    evidence: Evidence, family: Family, entry: VariantEntry, lineups: list[str]
) -> float:
    """How far from fair any seat's interval reaches."""
    seats = (seat for lineup in lineups for seat in evidence.seats(family, entry, lineup))
    return max((max(s.high - family.fair, family.fair - s.low) for s in seats), default=1.0)


def games_needed(
    evidence: Evidence, claims: Claims, family: Family, entry: VariantEntry, lineups: list[str]
) -> str:
    """What would settle the seats for these lineups."""
    seats = [seat for lineup in lineups for seat in evidence.seats(family, entry, lineup)]
    widest = max(seats, key=lambda seat: seat.high - seat.low)
    edge = min(max(abs(_furthest(family, seats).value - family.fair), 0.01), EVEN_WITHIN)
    games = evidence.games[entry.variant]
    growth = max(claims.on_seats(family, entry).growth(widest.low, widest.high, edge), 2)
    each = " a variant" * (len(evidence.games) > 1)
    return (
        f"About {roughly(games * growth)} games{each}, where this run has {games:,}, would show an "
        f"edge of {percent(edge)} percentage points."
    )


def _furthest(family: Family, seats: list[Reading]) -> Reading:
    return max(seats, key=lambda seat: abs(seat.value - family.fair))


def _notes(evidence: Evidence, family: Family, biased: int) -> Iterator[str]:
    yield f"Fair is {'33.3% each' if family.sides == 3 else '50%'}, and a draw is a shared win."
    if others := {k: v for k, v in changes(family.base, evidence.base).items() if k != PLAYERS}:
        yield f"This is with {spelt(others)}."
    if len(family.lineups) > MAX_LINES:
        lineups = counted(len(family.lineups), "bot" if family.self_play else "lineup")
        yield f"A bias shows with {biased or 'none'} of the {lineups}."
    if not family.self_play:
        yield (
            "Between different bots, strength masks a seat's advantage, as the stronger wins from "
            'any seat. To measure it in full, play with schedule = "self-play" or "all".'
        )
