"""Findings on how the base of a group of variants is played."""

import math
from collections.abc import Iterator, Sequence

from simulator.analysis.evidence.measurements import Measurement, VariantGroup
from simulator.analysis.evidence.play import (
    SAFE_LEAD,
    best_and_worst,
    is_hoarding,
    never_spends,
    safe_round,
)
from simulator.analysis.measures import Metric
from simulator.report.findings.finding import MAX_LINES, Finding, Line, lineup_line
from simulator.report.wording import who_played, with_interval
from simulator.words import capital, listed

#: Tension and luck are described for this many lineups.
_MAX_DESCRIBED = 2
_MAX_OWN_METRICS = 12
#: By metric: the phrase that states a figure, and the figure's unit.
_PHRASES = {
    "lead_changes": ("the lead changes {}", "times a game"),
    "comeback_rate": ("{} were behind at half-time", "of winners"),
    "mean_margin": ("the winner leads by {}", ""),
    "draw_rate": ("{} are drawn", "of games"),
    "stacks": ("a game has {}", "stacks"),
    "secures": ("{}", "tiles secured"),
}
_TENSION = ("lead_changes", "comeback_rate", "mean_margin", "draw_rate")
_SOURCES_OF_LUCK = {"deal": "the deal", "seating": "who sits where", "rest": "the bots' own dice"}


def play_findings(group: VariantGroup, own_metrics: Sequence[Metric]) -> list[Finding]:
    """Return those of the findings that the run has figures for."""
    findings = [_own_metrics(group, own_metrics)]
    findings += [make(group) for make in (_smarties, _tension, _openings, _colours, _tiles, _luck)]
    return [finding for finding in findings if finding.lines]


def _own_metrics(group: VariantGroup, metrics: Sequence[Metric]) -> Finding:
    lines = []
    for lineup in group.lineups[:MAX_LINES]:
        found = (group.get(group.base, lineup, metric.name) for metric in metrics)
        if phrases := [f"{m.metric.name} is {with_interval(m)}" for m in found if m]:
            lines.append(lineup_line(group, lineup, listed(phrases, _MAX_OWN_METRICS)))
    notes = [f"{m.name}: {m.summary[:300]}." for m in metrics[:_MAX_OWN_METRICS]]
    return Finding("Own metrics", "measured", "What this run was asked to measure", lines, notes)


def _shortened(group: VariantGroup, lineup: str) -> Measurement | None:
    """Return the length of a lineup's games, if a house rule has ended some early."""
    length = group.get(group.base, lineup, "game_length")
    return length if length and length.value < group.rules.turns - 1e-6 else None


def _smarties(group: VariantGroup) -> Finding:
    shares, turns = group.by_lineup(group.base, group.lineups, "late_smarties"), group.rules.turns
    last_turns = math.ceil(turns / 4)
    late, even = f"the last {last_turns} of {turns} turns", last_turns / turns
    if any(_shortened(group, lineup) for lineup in group.lineups):
        late, even = "the last quarter of a game's turns", 1 / 4
    lines = []
    for share in shares[:MAX_LINES]:
        text = (
            f"{with_interval(share, 'of the smarties spent')} go in {late}; "
            f"{_describe(group, share.lineup, ('stacks', 'secures'))}"
        )
        lines.append(lineup_line(group, share.lineup, text, [share], even))
    unused = [lineup for lineup in group.lineups if never_spends(group, lineup)]
    lines += [lineup_line(group, lineup, "no smartie is spent") for lineup in unused[:MAX_LINES]]
    if len(unused) == len(group.lineups):
        return Finding("Smarties", "measured", "Stacking and securing die out", lines)
    headline = "Smarties are not shown to be hoarded"
    notes = [f"Spent evenly, {even:.0%} would go in those turns."]
    if hoarders := [share.lineup for share in shares if is_hoarding(share)]:
        headline = "Smarties are hoarded for the end"
        if group.self_play:
            headline += f" by {listed(hoarders, MAX_LINES)}"
        notes.append(
            "If the strongest players do so, when to spend is no real choice, and the last turns "
            "undo the rest."
        )
    return Finding("Smarties", "measured", headline, lines, notes, is_minor=not hoarders)


def _tension(group: VariantGroup) -> Finding:
    lines = [
        lineup_line(group, lineup, _describe(group, lineup, _TENSION))
        for lineup in group.lineups[:_MAX_DESCRIBED]
    ]
    headline, notes = "How close the games are", []
    lineup = group.lineups[0]
    if found := safe_round(group, group.base, lineup):
        safe, rounds = found
        when = f"a lead is safe from round {safe} of {rounds}"
        if safe == rounds:
            when = "no lead is safe until the last round"
        elif 2 * safe <= rounds:
            when = f"the game is over by the middle: {when}"
        headline = f"{capital(who_played(group, lineup))}, {when}"
        notes.append(f"A lead is safe if the leader goes on to win {SAFE_LEAD:.0%} of games.")
    if length := _shortened(group, lineup):
        notes.append(f"A game lasts {with_interval(length, 'turns')}, of {group.rules.turns}.")
    return Finding("Tension", "measured", headline, lines, notes, is_minor=not found)


def _openings(group: VariantGroup) -> Finding:
    lines, any_clear = [], False
    for bot, openings in _by_strong_bot(group, "opening_result"):
        shown, overall = best_and_worst(openings), group.seats(group.base, bot)[0]
        results = listed(
            f"{with_interval(m, 'of its games')} after opening with {m.key}" for m in shown
        )
        text = f"the first seat wins {results}, against {with_interval(overall)} in all"
        if shown[0].is_clear:
            any_clear = True
        else:
            text += ", which may be chance"
        lines.append(
            lineup_line(group, bot, text, shown, overall.value, [m.key or "" for m in shown])
        )
    note = "A bot opens with what its hand allows, so the hand may be the cause."
    return _choice_finding("opening", any_clear, lines, note)


def _colours(group: VariantGroup) -> Finding:
    lines, any_clear = [], False
    for bot, colours in _by_strong_bot(group, "colour_result"):
        best, *others = sorted(colours, key=lambda m: -m.value)
        results = [f"the side with {best.key} wins {with_interval(best, 'of its games')}"]
        results += [f"{colour.key} {with_interval(colour)}" for colour in others]
        lines.append(
            lineup_line(
                group,
                bot,
                listed(results),
                [best, *others],
                group.fair,
                [m.key or "" for m in (best, *others)],
            )
        )
        any_clear |= any(colour.is_clear for colour in colours)
    note = "This compares within each seat. Bots pick by their hands, which may be the cause."
    return _choice_finding("colour", any_clear, lines, note)


def _tiles(group: VariantGroup) -> Finding:
    """State only clear effects, because nobody chooses their first hand."""
    lines = []
    for bot, tiles in _by_strong_bot(group, "tile_effect"):
        shown = [tile for tile in best_and_worst(tiles) if tile.is_clear]
        if worth := listed(f"{tile.key} is worth {with_interval(tile)}" for tile in shown):
            lines.append(lineup_line(group, bot, f"starting with {worth}"))
    note = "That is a seat's share of the wins with the tile in its first hand, less without."
    return Finding("Tiles", "clear", "The first hand matters", lines, [note])


def _luck(group: VariantGroup) -> Finding:
    lines = []
    for lineup in group.lineups[:_MAX_DESCRIBED]:
        phrases = [
            f"{with_interval(share)} from {_SOURCES_OF_LUCK[share.key or '']}"
            for share in group.get_all(group.base, lineup, "luck")
            if not (group.self_play and share.key == "seating")  # self-play has one seating
        ]
        if phrases:
            text = f"the differences between results come {listed(phrases)}"
            lines.append(lineup_line(group, lineup, text))
    return Finding("Luck", "measured", "How much the deal decides", lines)


def _describe(group: VariantGroup, lineup: str, metrics: Sequence[str]) -> str:
    phrases = []
    for metric in metrics:
        if measurement := group.get(group.base, lineup, metric):
            phrase, unit = _PHRASES[metric]
            phrases.append(phrase.format(with_interval(measurement, unit)))
    return listed(phrases)


def _by_strong_bot(group: VariantGroup, metric: str) -> Iterator[tuple[str, list[Measurement]]]:
    for bot in group.strongest_bots:
        if measurements := group.get_all(group.base, bot, metric):
            yield bot, measurements


def _choice_finding(choice: str, is_clear: bool, lines: Sequence[Line], note: str) -> Finding:
    """Say whether a choice, "opening" or "colour", pays."""
    topic = f"{choice.capitalize()}s"
    if is_clear:
        return Finding(topic, "clear", f"Some {choice}s pay more than others", lines, [note])
    return Finding(topic, "measured", f"No {choice} is shown to pay", lines, [note], is_minor=True)
