"""The parts of a finding. `report.html` lays them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from simulator.analysis.evidence.claims import GamesNeeded
from simulator.analysis.evidence.measurements import Figure
from simulator.report.wording import rough_count

#: "clear" is a claim that survived the correction for many comparisons. "even" says that any effect
#: is small, and "unclear" that the games cannot tell. "measured" describes, and claims nothing.
Verdict = Literal["clear", "even", "unclear", "measured"]

#: A finding mentions at most this many bots or lineups, and leaves the rest to the tables.
MAX_LINES = 4


class Gauge(NamedTuple):
    """A small picture of a share and its interval, around the share that it is compared with."""

    value: float
    low: float
    high: float
    middle: float

    @classmethod
    def around(cls, middle: float, share: Figure) -> Self:
        return cls(share.value, share.low, share.high, middle)


class Line(NamedTuple):
    text: str
    gauges: Sequence[Gauge] = ()


@dataclass(frozen=True)
class Finding:
    topic: str
    verdict: Verdict
    headline: str
    lines: Sequence[Line]
    notes: Sequence[str] = ()
    #: A minor finding is left out of the report's opening sentences.
    is_minor: bool = False
    #: Its opening sentence, where the headline and the first line would repeat each other.
    in_brief: str = ""


def games_needed_note(size: GamesNeeded, effect: str, per_variant: bool = True) -> str:
    """Say how many games would show an effect, such as "an edge of 2.0 percentage points"."""
    games = "games a variant" if per_variant else "games"
    return (
        f"About {rough_count(size.needed)} {games}, where this run has {size.played:,}, "
        f"would show {effect}."
    )
