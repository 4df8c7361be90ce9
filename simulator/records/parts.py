"""A part holds every game of one variant on a range of deals, and its name says which."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from simulator.errors import SchokolyError
from simulator.locations import Location

#: The folders of a run for its copies of bots and house rules, and for learnt weights.
BOTS, RULES, WEIGHTS = "bots", "rules", "weights"
#: The unfinished game in a folder of `play`.
OPEN_GAME = "open-game.json"

_NAME = re.compile(r"v([0-9]{5,})-([0-9]{11,})-([0-9]{11,})\.parquet")


class Span(NamedTuple):
    """A range of deals of one variant."""

    variant: int
    deals: range

    @property
    def file_name(self) -> str:
        """The name of the part with these deals. Names sort as the games' ids do."""
        return f"v{self.variant:05}-{self.deals.start:011}-{self.deals.stop:011}.parquet"

    @classmethod
    def named(cls, file_name: str) -> Self | None:
        """Parse a part's file name. Returns None for any other name."""
        if match := _NAME.fullmatch(file_name):
            variant, start, stop = map(int, match.groups())
            span = cls(variant, range(start, stop))
            return span if span.file_name == file_name else None
        return None


#: The part with no rows, which lets any reader scan a run that has only just begun.
EMPTY = Span(0, range(0))


@dataclass(frozen=True)
class Part:
    """A committed part. `moves` is None if they were not recorded, or their file has gone."""

    variant: int
    deals: range
    scores: Location
    moves: Location | None

    @property
    def span(self) -> Span:
        return Span(self.variant, self.deals)


def spans_in(folder: Location) -> list[Span]:
    """List the spans that the files in `scores/` or `moves/` are named for, in order.

    EMPTY is left out.
    """
    try:
        spans = [Span.named(path.name) for path in folder.iterdir()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise SchokolyError(f"cannot read {folder}: {error.strerror}") from None
    return sorted(
        (span for span in spans if span and span.deals),
        key=lambda span: (span.variant, span.deals.start, -span.deals.stop),
    )


def without_overlaps(spans: Iterable[Span]) -> Iterator[Span]:
    """Yield sorted spans, skipping each that overlaps one that was already yielded."""
    last = Span(-1, range(0))
    for span in spans:
        if span.variant != last.variant or span.deals.start >= last.deals.stop:
            last = span
            yield span


def gaps(wanted: range, held: Iterable[range]) -> Iterator[range]:
    """Yield the ranges within `wanted` that none of the ranges in `held` covers."""
    covered_to = wanted.start
    for deals in sorted(held, key=lambda deals: deals.start):
        if gap := range(covered_to, min(deals.start, wanted.stop)):
            yield gap
        covered_to = max(covered_to, deals.stop)
    if gap := range(covered_to, wanted.stop):
        yield gap
