"""Findings on how the base of a group of variants is played."""

from collections.abc import Iterator, Sequence

from simulator.analysis.evidence.claims import Claims
from simulator.analysis.evidence.measurements import VariantGroup
from simulator.analysis.evidence.play import clear_tile_effects, compare_openings, late_spending
from simulator.analysis.measures import Metric
from simulator.report.findings.finding import MAX_LINES, Finding, Gauge, Line
from simulator.report.wording import lineup_clause, with_interval
from simulator.words import listed

#: Tension and luck are described for this many lineups.
_MAX_DESCRIBED = 2
_MAX_OWN_METRICS = 12
#: Each metric of tension, the phrase that states it, and its unit.
_TENSION = (
    ("lead_changes", "the lead changes {}", "times a game"),
    ("comeback_rate", "{} were behind at halfway", "of winners"),
    ("mean_margin", "the mean margin is {}", ""),
    ("draw_rate", "{} are drawn", "of games"),
)
_SOURCES_OF_LUCK = {"deal": "the deal", "seating": "who sits where", "rest": "the bots' own dice"}


def own_metric_findings(group: VariantGroup, metrics: Sequence[Metric]) -> Iterator[Finding]:
    lines = []
    for lineup in group.lineups[:MAX_LINES]:
        found = (group.get(group.base, lineup, metric.name) for metric in metrics)
        if phrases := [f"{m.metric.name} is {with_interval(m)}" for m in found if m]:
            lines.append(_line(group, lineup, listed(phrases, _MAX_OWN_METRICS)))
    if lines:
        notes = [f"{m.name}: {m.summary[:300]}." for m in metrics[:_MAX_OWN_METRICS]]
        yield Finding("Own metrics", "measured", "What this run was asked to measure", lines, notes)


def smartie_findings(group: VariantGroup) -> Iterator[Finding]:
    shares, last_turns, even_share, hoarders = late_spending(group)
    if not shares:
        return
    lines = []
    for share in shares[:MAX_LINES]:
        text = (
            f"{with_interval(share, 'of the smarties spent')} go in the last {last_turns} of "
            f"{group.rules.turns} turns"
        )
        stacks = group.get(group.base, share.lineup, "stacks")
        secures = group.get(group.base, share.lineup, "secures")
        if stacks and secures:
            text += f"; a game has {with_interval(stacks, 'stacks')}"
            text += f" and {with_interval(secures, 'securings')}"
        lines.append(_line(group, share.lineup, text, [Gauge.around(even_share, share)]))
    headline = "Smarties are not shown to be hoarded"
    notes = [f"Spent evenly, {even_share:.0%} would go in those turns."]
    if hoarders:
        headline = f"Smarties are hoarded for the end by {listed(hoarders, MAX_LINES)}"
        notes.append(
            "If the strongest players do so, that looks degenerate: when to spend is then no real "
            "choice, and the last turns undo the rest."
        )
    yield Finding("Smarties", "measured", headline, lines, notes, is_minor=not hoarders)


def tension_findings(group: VariantGroup) -> Iterator[Finding]:
    lines = []
    for lineup in group.lineups[:_MAX_DESCRIBED]:
        phrases = [
            phrase.format(with_interval(measurement, unit))
            for metric, phrase, unit in _TENSION
            if (measurement := group.get(group.base, lineup, metric))
        ]
        lines.append(_line(group, lineup, listed(phrases)))
    headline, notes = "How close the games are", []
    if decisive := group.get(group.base, group.lineups[0], "decisive_round"):
        rounds = group.rules.turns // group.players
        headline = (
            f"With {decisive.lineup}, a game is decided around round "
            f"{min(round(decisive.value), rounds)} of {rounds}"
        )
        notes.append(
            f"On average the winner stays ahead from round {with_interval(decisive)}. Leads are "
            "taken after full rounds."
        )
    yield Finding("Tension", "measured", headline, lines, notes)


def opening_findings(group: VariantGroup, claims: Claims) -> Iterator[Finding]:
    by_bot = list(compare_openings(group, claims))
    lines = []
    for extremes, overall, is_clear in by_bot:
        results = listed(
            f"{with_interval(m, 'of its games')} after opening with {m.key}" for m in extremes
        )
        text = f"the first seat wins {results}, against {with_interval(overall)} in all"
        if not is_clear:
            text += ", which may be chance"
        gauges = [Gauge.around(overall.value, opening) for opening in extremes]
        lines.append(_line(group, overall.lineup, text, gauges))
    notes = ["A bot opens with what its hand allows, so the hand may be the cause."]
    if any(openings.is_clear for openings in by_bot):
        yield Finding("Openings", "clear", "Some openings pay more than others", lines, notes)
    elif lines:
        headline = "No opening is shown to pay"
        yield Finding("Openings", "measured", headline, lines, notes, is_minor=True)


def colour_findings(group: VariantGroup, claims: Claims) -> Iterator[Finding]:
    lines, any_clear = [], False
    for bot in group.strongest_bots:
        colours = sorted(group.get_all(group.base, bot, "colour_result"), key=lambda m: -m.value)
        if not colours:
            continue
        best, *others = colours
        results = [f"the side with {best.key} wins {with_interval(best, 'of its games')}"]
        results += [f"{colour.key} {with_interval(colour)}" for colour in others]
        gauges = [Gauge.around(group.fair, colour) for colour in colours]
        lines.append(_line(group, bot, listed(results), gauges))
        any_clear |= any(map(claims.starts.is_clear, colours))
    notes = ["This compares within each seat. Bots pick by their hands, which may be the cause."]
    if any_clear:
        yield Finding("Colours", "clear", "The colours do not win equally often", lines, notes)
    elif lines:
        headline = "No colour is shown to pay"
        yield Finding("Colours", "measured", headline, lines, notes, is_minor=True)


def tile_findings(group: VariantGroup, claims: Claims) -> Iterator[Finding]:
    """Report only clear effects, because nobody chooses their first hand."""
    lines = []
    for tiles in clear_tile_effects(group, claims):
        worth = listed(f"{tile.key} is worth {with_interval(tile)}" for tile in tiles)
        lines.append(_line(group, tiles[0].lineup, f"starting with {worth}"))
    if lines:
        note = "That is a seat's share of the wins with the tile in its first hand, less without."
        yield Finding("Tiles", "clear", "The first hand matters", lines, [note])


def luck_findings(group: VariantGroup) -> Iterator[Finding]:
    lines = []
    for lineup in group.lineups[:_MAX_DESCRIBED]:
        phrases = [
            f"{with_interval(share)} from {_SOURCES_OF_LUCK[share.key or '']}"
            for share in group.get_all(group.base, lineup, "luck")
            if not (group.self_play and share.key == "seating")  # self-play has one seating
        ]
        if phrases:
            lines.append(_line(group, lineup, f"the variance in results is {listed(phrases)}"))
    if lines:
        yield Finding("Luck", "measured", "How much the deal decides", lines)


def _line(group: VariantGroup, lineup: str, text: str, gauges: Sequence[Gauge] = ()) -> Line:
    return Line(f"{lineup_clause(group, lineup)}, {text}.", gauges)
