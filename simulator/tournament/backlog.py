"""The deals still to be handed out, and how many of them make a batch."""

import heapq
import time
from collections.abc import Iterable, Sequence

from simulator.records.parts import Span

#: Bounds the memory that a batch takes, and the rows that a reader needs to hold at once.
MOST_PART_GAMES = 20_000
#: A batch should take this share of the time played so far. An interruption then costs little,
#: and a long run of slow bots does not end up in a million files.
_SHARE_OF_AGE = 0.05
_SECONDS_AT_FIRST, _MOST_SECONDS, _LEAST_SECONDS = 1.0, 20.0, 0.2
#: Over less play than this, the cost of a game is mostly that of starting.
_TRUSTED_SECONDS = 0.05


class Backlog:
    """Hands out the lowest deals first, in batches sized by what games have cost so far."""

    def __init__(self, spans: Iterable[Span], games_per_deal: Sequence[int]) -> None:
        self._games_per_deal = games_per_deal
        self._waiting: list[tuple[int, int, int]] = []
        self._games = 0
        self._began: float | None = None
        self._seconds_per_game: dict[int, float] = {}
        self._latest: float | None = None
        self._trusted = False
        for span in spans:
            self.put(span)

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def games_in(self, span: Span) -> int:
        return len(span.deals) * self._games_per_deal[span.variant]

    def put(self, span: Span) -> None:
        if span.deals:
            heapq.heappush(self._waiting, (span.variant, span.deals.start, span.deals.stop))
            self._games += self.games_in(span)

    def take(self, cores: int) -> tuple[Span, float]:
        """The next batch's deals, and the seconds after which its worker should stop short."""
        self._began = self._began or time.monotonic()
        aged = max(_SECONDS_AT_FIRST, (time.monotonic() - self._began) * _SHARE_OF_AGE)
        seconds = min(aged, _MOST_SECONDS)
        variant, start, stop = heapq.heappop(self._waiting)
        games = 0.0
        # A variant that has not been timed is taken to cost what the last one did.
        if cost := self._seconds_per_game.get(variant, self._latest):
            if cores > 1:  # batches shrink towards the end, so that all cores finish together
                seconds = min(seconds, max(_LEAST_SECONDS, self._games * cost / (2 * cores)))
            games = min(seconds / cost, MOST_PART_GAMES)
        count = max(1, int(games / self._games_per_deal[variant]))
        deals = range(start, stop)
        self._games -= self.games_in(Span(variant, deals))
        self.put(Span(variant, deals[count:]))
        return Span(variant, deals[:count]), 2 * seconds

    def learn(self, span: Span, seconds: float) -> None:
        """Take note of how long these deals took to play."""
        self._latest = self._seconds_per_game[span.variant] = seconds / self.games_in(span)
        self._trusted = seconds >= _TRUSTED_SECONDS

    def seconds_left(self) -> float:
        """How long one core would take over the backlog; 0 while there is no telling."""
        return self._games * self._latest if self._latest and self._trusted else 0.0
