"""Keeping a pool busy with a backlog of deals, in bounded memory."""

from collections import Counter
from collections.abc import Callable, Generator
from concurrent.futures import Future
from queue import Empty, SimpleQueue

from simulator.errors import SchokolyError
from simulator.records.parts import Span
from simulator.tournament.backlog import Backlog
from simulator.tournament.batch import Batch, Outcome
from simulator.tournament.pool import LostBatchError, Pool

#: Machines vanish, but a batch that is lost so often takes them with it.
_MOST_LOSSES = 12
_POLL_SECONDS = 0.1


def outcomes(
    pool: Pool, backlog: Backlog, batch_of: Callable[[Span, float], Batch]
) -> Generator[Outcome, None, None]:
    """Play the whole backlog, and give each deal back once, in whatever order they finish."""
    flying: dict[Future[Outcome], Span] = {}
    landed: SimpleQueue[Future[Outcome]] = SimpleQueue()
    losses: Counter[tuple[int, int]] = Counter()

    def top_up() -> None:
        if backlog:
            pool.expect(backlog.seconds_left())
        room, cores = pool.room(), pool.cores()
        while backlog and len(flying) < room:
            span, seconds = backlog.take(cores)
            future = pool.submit(batch_of(span, seconds))
            flying[future] = span
            future.add_done_callback(landed.put)

    try:
        while backlog or flying:
            top_up()
            try:
                future = landed.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            span = flying.pop(future)
            try:
                outcome = future.result()
            except LostBatchError as lost:
                backlog.put(span)
                _count_loss(losses, span, lost)
                continue
            backlog.learn(outcome.span, outcome.seconds)
            backlog.put(Span(span.variant, span.deals[len(outcome.span.deals) :]))
            top_up()  # before the caller waits for the disk
            yield outcome
    finally:
        for future in flying:
            future.cancel()


def _count_loss(losses: Counter[tuple[int, int]], span: Span, lost: LostBatchError) -> None:
    if cause := lost.args[0]:
        losses[span.variant, span.deals.start] += 1
        if losses[span.variant, span.deals.start] == _MOST_LOSSES:
            raise SchokolyError(
                f"workers were lost {_MOST_LOSSES} times over deal {span.deals.start} of variant "
                f"{span.variant} ({cause}); are they short of memory?"
            )
