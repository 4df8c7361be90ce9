"""How the base variant is best played: when smarties are spent, and what pays at the start."""

from collections.abc import Iterator, Sequence

from simulator.analysis.evidence import Evidence, Family, Reading
from simulator.analysis.evidence.claims import Claims
from simulator.report.findings.finding import MAX_LINES, Finding, Gauge, Line
from simulator.report.phrases import figure, playing
from simulator.words import listed

#: Smarties are hoarded if the last quarter of the game surely takes more than this share of them,
#: which is twice its due.
HOARDED = 0.5


def on_smarties(evidence: Evidence) -> Iterator[Finding]:
    if not (home := evidence.home):
        return
    found = (evidence.reading(home.base, lineup, "late_smarties") for lineup in home.lineups)
    if not (shares := [reading for reading in found if reading]):
        return
    turns = home.rules.turns
    last, lines = -(-turns // 4), []
    for share in shares[:MAX_LINES]:
        stacks, secures = (
            evidence.reading(home.base, share.lineup, name) for name in ("stacks", "secures")
        )
        text = f"{figure(share, ' of the smarties spent')} go in the last {last} of {turns} turns"
        if stacks and secures:
            text += f"; a game has {figure(stacks, ' stacks')} and {figure(secures, ' securings')}"
        gauge = Gauge(share.value, share.low, share.high, last / turns)
        lines.append(Line(f"{playing(home, share.lineup)}, {text}.", [gauge]))
    notes = [f"Spent evenly, {last / turns:.0%} would go in those turns."]
    headline = "Smarties are not shown to be hoarded"
    if hoarders := [share.lineup for share in shares if share.low > HOARDED]:
        headline = f"Smarties are hoarded for the end by {listed(hoarders, MAX_LINES)}"
        notes.append(
            "If the strongest players do so, that looks degenerate: when to spend is then no real "
            "choice, and the last turns undo the rest."
        )
    yield Finding("Smarties", "measured", headline, lines, notes, is_minor=not hoarders)


def on_openings(evidence: Evidence, claims: Claims) -> Iterator[Finding]:
    lines, clear = [], False
    for home, readings in _by_bot(evidence, "opening_result"):
        standing = [reading for reading in readings if reading in claims.starts]
        usual = evidence.seats(home, home.base, readings[0].lineup)[0]
        best, worst = max(readings, key=lambda r: r.low), min(readings, key=lambda r: r.high)
        shown = list(dict.fromkeys(_ends(standing) if standing else (best, worst)))
        results = listed(f"{figure(r, ' of its games')} after opening with {r.key}" for r in shown)
        doubt = ", which may be chance" * (not standing)
        text = f"the first seat wins {results}, against {figure(usual)} in all{doubt}"
        gauges = [Gauge(r.value, r.low, r.high, usual.value) for r in shown]
        lines.append(Line(f"{playing(home, usual.lineup)}, {text}.", gauges))
        clear |= bool(standing)
    note = "A bot opens with what its hand allows, so the hand may be the cause."
    if clear:
        yield Finding("Openings", "found", "Some openings pay more than others", lines, [note])
    elif lines:
        yield Finding(
            "Openings", "measured", "No opening is shown to pay", lines, [note], is_minor=True
        )


def on_colours(evidence: Evidence, claims: Claims) -> Iterator[Finding]:
    lines, clear = [], False
    for home, readings in _by_bot(evidence, "colour_result"):
        first, *rest = sorted(readings, key=lambda colour: -colour.value)
        results = [f"the side with {first.key} wins {figure(first, ' of its games')}"]
        results += [f"{colour.key} {figure(colour)}" for colour in rest]
        gauges = [Gauge(r.value, r.low, r.high, home.fair) for r in (first, *rest)]
        lines.append(Line(f"{playing(home, first.lineup)}, {listed(results)}.", gauges))
        clear |= any(reading in claims.starts for reading in readings)
    note = "This compares within each seat. Bots pick by their hands, which may be the cause."
    if clear:
        yield Finding("Colours", "found", "The colours do not win equally often", lines, [note])
    elif lines:
        yield Finding(
            "Colours", "measured", "No colour is shown to pay", lines, [note], is_minor=True
        )


def on_tiles(evidence: Evidence, claims: Claims) -> Iterator[Finding]:
    """Only what stands is said: nobody chooses a hand."""
    lines = []
    for home, readings in _by_bot(evidence, "tile_effect"):
        if effects := [reading for reading in readings if reading in claims.starts]:
            worth = listed(f"{tile.key} is worth {figure(tile)}" for tile in _ends(effects))
            lines.append(Line(f"{playing(home, effects[0].lineup)}, starting with {worth}."))
    if lines:
        note = "That is a seat's share of the wins with the tile in its first hand, less without."
        yield Finding("Tiles", "found", "The first hand matters", lines, [note])


def _by_bot(evidence: Evidence, metric: str) -> Iterator[tuple[Family, list[Reading]]]:
    for lineup in evidence.strongest_alone:
        assert evidence.home
        if readings := evidence.readings(evidence.base, lineup, metric):
            yield evidence.home, readings


def _ends(readings: Sequence[Reading]) -> list[Reading]:
    return list(dict.fromkeys(pick(readings, key=lambda r: r.value) for pick in (max, min)))
