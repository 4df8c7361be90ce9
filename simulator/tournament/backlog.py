"""The deals still to be handed out, and how many of them make a job."""

import heapq
import time
from collections.abc import Iterable, Sequence

from simulator.records.parts import Span

#: Bounds the memory that a job takes, and the rows that a reader needs to hold at once.
MAX_PART_GAMES = 20_000
_MAX_BATCHES_PER_JOB = 50
#: A job should take this share of the time played so far. An interruption then costs little,
#: and a long run of slow bots does not end up in a million files.
_SHARE_OF_ELAPSED = 0.05
_FIRST_JOB_SECONDS, _MAX_JOB_SECONDS, _MIN_JOB_SECONDS = 1.0, 20.0, 0.1
#: Over less play than this, the cost of a game is mostly start-up time.
_MIN_SAMPLE_SECONDS = 0.05
#: No bot plays a game faster, so this stands in until the games have been timed.
_MIN_SECONDS_PER_GAME = 1e-5
#: A new node must boot and compile, so a core with less work than this is not worth asking for.
_MIN_SECONDS_PER_CORE = 30


class Backlog:
    """Hands out the lowest deals first, in jobs sized by what games have cost so far."""

    def __init__(self, spans: Iterable[Span], games_per_deal: Sequence[int]) -> None:
        self._games_per_deal = games_per_deal
        self._waiting: list[tuple[int, int, int]] = []  # a heap of (variant, start, stop)
        self._games = 0
        self._deals = 0
        self._began: float | None = None
        # Costs are seconds for a game. Jobs are sized by the latest, and the cluster by a mean.
        self._cost_by_variant: dict[int, float] = {}
        self._latest_cost: float | None = None
        self._sample_seconds, self._sample_games = 0.0, 0
        self._mean_cost = _MIN_SECONDS_PER_GAME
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
        """Return the next job's deals, and the seconds after which its worker should stop."""
        self._began = self._began or time.monotonic()
        elapsed = time.monotonic() - self._began
        seconds = min(max(_FIRST_JOB_SECONDS, elapsed * _SHARE_OF_ELAPSED), _MAX_JOB_SECONDS)
        games = 0.0  # until a cost is known, a job is one deal
        # A variant that has not been timed is taken to cost what the last one did.
        if cost := self._cost_by_variant.get(self._waiting[0][0], self._latest_cost):
            if cores > 1:  # jobs shrink towards the end, so that all cores finish together
                seconds = min(seconds, max(_MIN_JOB_SECONDS, self._games * cost / (2 * cores)))
            games = min(seconds / cost, MAX_PART_GAMES)
        variant, deals = self._pop()
        count = max(1, int(games / self._games_per_deal[variant]))
        self.put(Span(variant, deals[count:]))
        spans = [Span(variant, deals[:count])]
        games -= self.games_in(spans[0])
        # Small variants travel together, since each job costs Ray some milliseconds.
        while self._waiting and len(spans) < _MAX_BATCHES_PER_JOB:
            span = self._pop()
            games -= self.games_in(span)
            if games < 0:
                self.put(span)
                break
            spans.append(span)
        return spans, 2 * seconds

    def record_time(self, span: Span, seconds: float) -> None:
        """Record how long these deals took to play."""
        self._latest_cost = self._cost_by_variant[span.variant] = seconds / self.games_in(span)
        self._sample_seconds += seconds
        self._sample_games += self.games_in(span)
        if self._sample_seconds >= _MIN_SAMPLE_SECONDS:
            self._mean_cost = self._sample_seconds / self._sample_games
            self._sample_seconds, self._sample_games = 0.0, 0

    def seconds_left(self) -> float:
        """Estimate one core's time for the backlog. Before any timing, this is a lower bound."""
        return self._games * self._mean_cost

    def useful_cores(self) -> int:
        """Return how many cores the backlog could keep busy for long enough to be worth it."""
        return min(self._deals, int(self.seconds_left() / _MIN_SECONDS_PER_CORE))

    def _pop(self) -> Span:
        variant, start, stop = heapq.heappop(self._waiting)
        span = Span(variant, range(start, stop))
        self._games -= self.games_in(span)
        self._deals -= len(span.deals)
        return span
