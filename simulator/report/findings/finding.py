"""The form of a finding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

#: `found` is a claim that survived the correction, `absent` says that any effect is small, `open`
#: that the games cannot tell, and `measured` describes without claiming.
Verdict = Literal["found", "absent", "open", "measured"]

#: A finding speaks of so many bots or lineups, and leaves the rest to the tables.
MAX_LINES = 4


class Gauge(NamedTuple):
    """A share and its interval, beside the share that would be even."""

    value: float
    low: float
    high: float
    even: float


class Line(NamedTuple):
    text: str
    gauges: Sequence[Gauge] = ()  # one, or one for each of three seats


@dataclass(frozen=True)
class Finding:
    topic: str
    verdict: Verdict
    headline: str
    lines: Sequence[Line]
    notes: Sequence[str] = ()
    #: Whether it has too little to say for the report's opening.
    is_minor: bool = False
    #: What the opening says, where the headline and the first line would repeat each other.
    in_brief: str = ""
