"""The parts of a finding. `report.html` lays them out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from simulator.analysis.evidence.claims import GamesNeeded
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Figure, VariantGroup
from simulator.records.labels import ORDINALS
from simulator.report.wording import percent, rough_count, who_played
from simulator.words import capital

#: "clear" is a claim that survived the correction for many comparisons. "even" says that any effect
#: is small, and "unclear" that the games cannot tell. "measured" describes, and claims nothing.
Verdict = Literal["clear", "even", "unclear", "measured"]

#: A finding mentions at most this many bots or lineups, and leaves the rest to the tables.
MAX_LINES = 4


class Line(NamedTuple):
    """A sentence. Each of its `shares` gets a small gauge, which is centred on `middle`."""

    text: str
    shares: Sequence[Figure] = ()
    middle: float = 0
    names: Sequence[str] = ()  # of the gauges, if there are several


@dataclass(frozen=True)
class Finding:
    topic: str
    verdict: Verdict
    headline: str
    lines: Sequence[Line]
    notes: Sequence[str] = ()
    #: A minor finding is left out of the report's opening sentences.
    is_minor: bool = False


def lineup_line(
    group: VariantGroup,
    lineup: str,
    text: str,
    shares: Sequence[Figure] = (),
    middle: float = 0,
    names: Sequence[str] = (),
) -> Line:
    """Make a sentence of `text`, which is about the games of one lineup."""
    return Line(f"{capital(who_played(group, lineup))}, {text}.", shares, middle, names)


def seat_names(sides: int) -> Sequence[str]:
    """Name the gauges of the seats. Of two sides, only the first has one."""
    return ORDINALS[:3] if sides == 3 else ()


def more_games(evidence: Evidence, size: GamesNeeded | None, effect: str) -> list[str]:
    """Note the games that would show an effect, such as "an edge of {}", if more would."""
    if size is None or not size.played < size.needed < math.inf:
        return []
    games = "games of each set of rules" if len(evidence.games) > 1 else "games"
    return [
        f"About {rough_count(size.needed)} {games}, where this run has {size.played:,}, "
        f"would show {effect.format(f'{percent(size.effect)} wins in 100')}."
    ]
