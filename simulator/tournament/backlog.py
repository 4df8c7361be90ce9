"""The deals still to be handed out, and how many of them make a job."""

import heapq
import time
from collections.abc import Iterable, Sequence

from simulator.records.parts import Span

#: Bounds the memory that a job takes, and the rows that a reader needs to hold at once.
MAX_PART_GAMES = 20_000
_MAX_BATCHES = 50
#: A job should take this share of the time played so far. An interruption then costs little,
#: and a long run of slow bots does not end up in a million files.
_SHARE_OF_AGE = 0.05
_SECONDS_AT_FIRST, _MAX_SECONDS, _MIN_SECONDS = 1.0, 20.0, 0.1
#: Over less play than this, the cost of a game is mostly that of starting.
_TRUSTED_SECONDS = 0.05
#: No bot plays a game faster, so this stands in until the games have been timed.
_MIN_SECONDS_A_GAME = 1e-5
#: A new node must boot and compile, so a core with less work than this is not worth asking for.
_MIN_SECONDS_A_CORE = 30


class Backlog:
    """Hands out the lowest deals first, in jobs sized by what games have cost so far."""

    def __init__(self, spans: Iterable[Span], games_per_deal: Sequence[int]) -> None:
        self._games_per_deal = games_per_deal
        self._waiting: list[tuple[int, int, int]] = []
        self._games = 0
        self._deals = 0
        self._began: float | None = None
        self._seconds_per_game: dict[int, float] = {}
        self._latest: float | None = None
        self._timed_seconds, self._timed_games = 0.0, 0
        self._trusted = _MIN_SECONDS_A_GAME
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
            self._deals += len(span.deals)

    def take(self, cores: int) -> tuple[list[Span], float]:
        """The next job's deals, and the seconds after which its worker should stop short."""
        self._began = self._began or time.monotonic()
        aged = max(_SECONDS_AT_FIRST, (time.monotonic() - self._began) * _SHARE_OF_AGE)
        seconds = min(aged, _MAX_SECONDS)
        games = 0.0
        # A variant that has not been timed is taken to cost what the last one did.
        if cost := self._seconds_per_game.get(self._waiting[0][0], self._latest):
            if cores > 1:  # jobs shrink towards the end, so that all cores finish together
                seconds = min(seconds, max(_MIN_SECONDS, self._games * cost / (2 * cores)))
            games = min(seconds / cost, MAX_PART_GAMES)
        variant, deals = self._pop()
        count = max(1, int(games / self._games_per_deal[variant]))
        self.put(Span(variant, deals[count:]))
        spans = [Span(variant, deals[:count])]
        games -= self.games_in(spans[0])
        # Small variants travel together, since each job costs Ray some milliseconds.
        while self._waiting and len(spans) < _MAX_BATCHES:
            span = self._pop()
            if (games := games - self.games_in(span)) < 0:
                self.put(span)
                break
            spans.append(span)
        return spans, 2 * seconds

    def learn(self, span: Span, seconds: float) -> None:
        """Take note of how long these deals took to play."""
        self._latest = self._seconds_per_game[span.variant] = seconds / self.games_in(span)
        self._timed_seconds += seconds
        self._timed_games += self.games_in(span)
        if self._timed_seconds >= _TRUSTED_SECONDS:
            self._trusted = self._timed_seconds / self._timed_games
            self._timed_seconds, self._timed_games = 0.0, 0

    def seconds_left(self) -> float:
        """How long one core would take over the backlog, or at first the least it could."""
        return self._games * self._trusted

    def useful_cores(self) -> int:
        return min(self._deals, int(self.seconds_left() / _MIN_SECONDS_A_CORE))

    def _pop(self) -> Span:
        variant, start, stop = heapq.heappop(self._waiting)
        span = Span(variant, range(start, stop))
        self._games -= self.games_in(span)
        self._deals -= len(span.deals)
        return span
